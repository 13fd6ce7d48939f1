package dev.stichtag.feature.training;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.files.ReadOptions;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.view.FeatureSet;
import dev.stichtag.value.Spelling;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a training set is to hold, and how its labels are read.
 *
 * @param features each {@code view}, {@code view:feature} or {@code set@version}
 * @param entities the label column for an entity column ({@code id}) or for one view's ({@code customer.id}), where the
 *     names differ
 * @param request the label column for a request value, where the names differ
 * @param exclude for a table ({@code payments}) or a column of its key ({@code payments.id}), the label column that
 *     names the row which the label leaves out
 * @param time the label column with the time; without one, a column with a usual name
 * @param effectiveAt the label column with the business date
 * @param knownAt the label column with the stored time up to which that label may see
 */
public record TrainingSetSpec(
        List<String> features,
        Map<String, String> entities,
        Map<String, String> request,
        Map<String, String> exclude,
        @Nullable String time,
        @Nullable String knownAt,
        @Nullable String effectiveAt,
        ReadOptions options,
        DecimalForm decimals,
        @Nullable Receipt receipt) {
    TrainingSetSpec of(Receipt batch, String timeColumn) {
        return new TrainingSetSpec(
                features, entities, request, exclude, timeColumn, knownAt, effectiveAt, options, decimals, batch);
    }

    /** With the members of its feature sets in their place, and those sets' names for entity columns. */
    TrainingSetSpec expanded(Definition definition) {
        return expanded(definition.catalog().catalog());
    }

    private TrainingSetSpec expanded(Catalog catalog) {
        List<String> members = new ArrayList<>();
        Map<String, String> columns = new LinkedHashMap<>(entities);
        for (String reference : features) {
            if (!reference.contains(FeatureSet.VERSION_MARK)) {
                members.add(reference);
                continue;
            }
            FeatureSet set = catalog.featureSet(reference);
            members.addAll(set.members());
            for (String view : set.features().keySet()) {
                for (String column : requireNonNull(catalog.views().get(view)).entityNames()) {
                    String name = set.entityName(view, column);
                    if (Spelling.lookUp(entities, view + "." + column) == null) {
                        columns.put(view + "." + column, requireNonNullElse(Spelling.lookUp(entities, name), name));
                    }
                }
            }
        }
        return with(members, columns);
    }

    TrainingSetSpec with(List<String> otherFeatures, Map<String, String> otherEntities) {
        return new TrainingSetSpec(
                otherFeatures, otherEntities, request, exclude, time, knownAt, effectiveAt, options, decimals, receipt);
    }

    /** The label columns that hold a view's entity. */
    List<String> entityColumns(ServedView view) {
        return view.view().entityNames().stream()
                .map(column -> entityColumn(view, column))
                .toList();
    }

    private String entityColumn(ServedView view, String column) {
        String forView = Spelling.lookUp(entities, view.name() + "." + column);
        return forView != null ? forView : requireNonNullElse(Spelling.lookUp(entities, column), column);
    }

    /** The label column that holds a request value. */
    String requestColumn(String value) {
        return requireNonNullElse(Spelling.lookUp(request, value), value);
    }

    /** Those that it reads, as they are spelled. */
    public List<String> views(Catalog catalog) {
        return expanded(catalog).features.stream()
                .map(reference -> reference.strip().split(":", 2)[0])
                .distinct()
                .toList();
    }
}
