package dev.stichtag.history;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.Catalog;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.EntityTable;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Joins;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.view.Reference;
import dev.stichtag.project.view.View;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * An entity index that a view needs.
 *
 * @param name under which a definition records the entity index's id
 * @param entity with roles, the columns of each after those of the one before
 */
public record IndexSpec(
        String name,
        String table,
        Purpose purpose,
        List<String> entity,
        List<ComparisonKey> keys,
        Set<String> columns,
        List<String> roles) {
    public IndexSpec(
            String name,
            String table,
            Purpose purpose,
            List<String> entity,
            List<ComparisonKey> keys,
            Set<String> columns) {
        this(name, table, purpose, entity, keys, columns, List.of());
    }

    /** Whether an entity index that was built for this one serves another, under the same contract. */
    public boolean serves(IndexSpec other) {
        return table.equals(other.table)
                && purpose == other.purpose
                && entity.equals(other.entity)
                && keys.equals(other.keys)
                && roles.equals(other.roles)
                && columns.containsAll(other.columns);
    }

    /** What it is read for. */
    public enum Purpose {
        /** All deltas of an entity. */
        FEATURES,
        /** The version of a key at an instant. */
        ROWS,
        /** The keys that have entered an entity. */
        MEMBERS,
        /** The rows that name a row of another table. See {@link Reference}. */
        REFERRERS
    }

    public static List<IndexSpec> of(Catalog catalog) {
        List<IndexSpec> all = new ArrayList<>();
        Set<String> watched = new HashSet<>();
        catalog.views().values().stream().filter(View::events).forEach(view -> watch(catalog, view, watched));
        for (View view : catalog.views().values()) {
            all.addAll(of(view));
            List<Feature> followed = view.features().values().stream()
                    .filter(feature -> watched.contains(view.name()) || feature.tumbling() != null)
                    .toList();
            Stream.concat(
                            (followed.isEmpty()
                                            ? List.<Lookup>of()
                                            : view.joins().lookups(followed))
                                    .stream().map(lookup -> Reference.of(view, lookup)),
                            view.inputs().uses().values().stream()
                                    .filter(use -> watched.contains(view.name()))
                                    .map(use -> Reference.of(
                                            view,
                                            use,
                                            requireNonNull(catalog.views().get(use.view())))))
                    .filter(reference ->
                            reference != null && !reference.columns().isEmpty())
                    .forEach(reference -> all.add(of(view, requireNonNull(reference))));
        }
        return all;
    }

    private static void watch(Catalog catalog, View view, Set<String> watched) {
        if (watched.add(view.name())) {
            view.inputs()
                    .uses()
                    .values()
                    .forEach(
                            use -> watch(catalog, requireNonNull(catalog.views().get(use.view())), watched));
        }
    }

    private static IndexSpec of(View view, Reference reference) {
        Lookup holder = reference.holder();
        String time = reference.at() == null ? null : reference.at().column().name();
        Set<String> columns = new TreeSet<>(holder == null ? view.joins().groupingNames() : List.of());
        Stream.ofNullable(time).forEach(columns::add);
        return new IndexSpec(
                reference.name(),
                (holder == null ? view.table() : holder.table()).name(),
                Purpose.REFERRERS,
                names(reference.columns()),
                reference.keys(),
                columns);
    }

    public static List<IndexSpec> of(View view) {
        Joins joins = view.joins();
        List<IndexSpec> all = new ArrayList<>();
        all.add(new IndexSpec(
                view.name(),
                view.table().name(),
                Purpose.FEATURES,
                joins.groupingNames(),
                joins.groupedByKeys(),
                view.columns(),
                joins.roles().names()));
        for (Lookup lookup : view.lookups()) {
            all.add(new IndexSpec(
                    name(view, lookup, Purpose.ROWS),
                    lookup.table().name(),
                    Purpose.ROWS,
                    lookup.targets().stream().map(Column::name).toList(),
                    lookup.comparisonKeys(),
                    joins.columnsOf(lookup, view.features().values())));
        }
        for (Lookup lookup : joins.path()) {
            all.add(new IndexSpec(
                    name(view, lookup, Purpose.MEMBERS),
                    lookup.table().name(),
                    Purpose.MEMBERS,
                    names(joins.foundBy(lookup)),
                    joins.foundByKeys(lookup),
                    Set.of()));
        }
        for (EntityTable table : view.entityTables()) {
            if (table.hasSeveralSpellings()) {
                all.add(new IndexSpec(
                        name(view, table),
                        table.table().name(),
                        Purpose.MEMBERS,
                        table.table().contract().key().stream()
                                .map(Column::name)
                                .toList(),
                        table.comparisonKeys(),
                        Set.of()));
            }
        }
        return all;
    }

    public static String name(View view, EntityTable table) {
        return view.name() + "//" + table.table().name();
    }

    public static String name(View view, Lookup lookup, Purpose purpose) {
        return view.name() + "/" + lookup.name() + "/" + Words.of(purpose);
    }

    private static List<String> names(List<ColumnReference> columns) {
        return columns.stream().map(column -> column.column().name()).toList();
    }
}
