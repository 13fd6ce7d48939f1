package dev.stichtag.cli.scaffold;

import dev.stichtag.project.Catalog;
import dev.stichtag.project.Project;
import dev.stichtag.project.SearchIndex;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.FeatureSet;
import dev.stichtag.project.view.View;
import dev.stichtag.project.yaml.Mistakes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Finds the features, feature sets and indexes that read a column or a table. */
final class ColumnUsers {
    private final List<View> views = new ArrayList<>();
    private final Collection<SearchIndex> indexes;
    private final Catalog catalog;

    /** A project's views may be written for either side of a comparison, so they are read against each. */
    ColumnUsers(Project project, List<ContractFile> sides) {
        indexes = project.indexes().values();
        catalog = project.catalog();
        views.addAll(project.catalog().views().values());
        for (ContractFile side : sides) {
            SortedMap<String, String> files =
                    new TreeMap<>(project.catalog().files().tailMap(Catalog.FEATURES + "/"));
            files.put(Catalog.CONTRACTS + "/side/contract.yaml", side.text());
            views.addAll(Catalog.read(Map.of("side", side.wire().dialect()), files, new Mistakes())
                    .views()
                    .values());
        }
    }

    /** Each as {@code view.feature}. */
    Set<String> affectedBy(Difference difference) {
        Set<String> features = new TreeSet<>();
        for (View view : views) {
            for (Feature feature : view.features().values()) {
                boolean affected = difference.column() == null
                        ? difference.breaking()
                                && view.tables(List.of(feature)).stream()
                                        .anyMatch(table -> table.name().equalsIgnoreCase(difference.table()))
                        : !Collections.disjoint(view.entityColumnsIn(difference.table()), difference.readAs());
                if (affected
                        || !Collections.disjoint(view.columnsIn(difference.table(), feature), difference.readAs())) {
                    features.add(view.name() + "." + feature.name());
                }
            }
        }
        return features;
    }

    /** Each as {@code name@version}. */
    Set<String> featureSetsAffectedBy(Difference difference) {
        Set<String> features = affectedBy(difference);
        return catalog.featureSets().values().stream()
                .filter(set -> set.inputs(catalog.views()).stream()
                        .anyMatch(input -> features.contains(input.replace(':', '.'))))
                .map(FeatureSet::reference)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** The indexes with the column among their text or filters. */
    Set<String> indexesAffectedBy(Difference difference) {
        return indexes.stream()
                .filter(index -> index.table().equalsIgnoreCase(difference.table()))
                .filter(index -> difference.column() == null
                        ? difference.breaking()
                        : index.columns().stream()
                                .anyMatch(column -> difference.readAs().stream().anyMatch(column::equalsIgnoreCase)))
                .map(SearchIndex::name)
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
