package dev.stichtag.feature.training;

import dev.stichtag.feature.Receipt;
import dev.stichtag.files.ReadOptions;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a training set is to hold, and how its labels are read.
 *
 * @param features each {@code view} or {@code view:feature}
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
        @Nullable Receipt receipt) {
    TrainingSetSpec of(Receipt batch, String timeColumn) {
        return new TrainingSetSpec(
                features, entities, request, exclude, timeColumn, knownAt, effectiveAt, options, batch);
    }
}
