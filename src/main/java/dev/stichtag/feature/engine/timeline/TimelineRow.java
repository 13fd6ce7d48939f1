package dev.stichtag.feature.engine.timeline;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.EntityIndex;
import dev.stichtag.value.Json;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One row of a timeline, with the columns of its entity index as canonical text.
 *
 * @param seq of the record that has its values
 * @param op of a change
 * @param position of a change in the source's log
 * @param before of a change; null for a create
 * @param after null for a delete
 */
public record TimelineRow(
        String key,
        int seq,
        long eventMicros,
        boolean superseded,
        @Nullable String op,
        @Nullable String position,
        @Nullable Image before,
        @Nullable Image after) {
    /** A column that is null has no value, and one that is not known is listed as unknown too. */
    public record Image(Map<String, @Nullable String> values, List<String> unknown) {
        static @Nullable Image parse(@Nullable String json) {
            if (json == null) {
                return null;
            }
            Map<String, @Nullable String> values = Json.parseTexts(json);
            Map<String, @Nullable Object> members = requireNonNull(Json.object(values));
            List<?> unknown = (List<?>) members.get(EntityIndex.UNKNOWN);
            if (unknown == null) {
                return new Image(values, List.of());
            }
            members.keySet().remove(EntityIndex.UNKNOWN);
            return new Image(values, unknown.stream().map(String::valueOf).toList());
        }
    }

    public @Nullable String value(String column) {
        return after == null ? null : after.values.get(column);
    }

    public @Nullable String valueBefore(String column) {
        return before == null ? null : before.values.get(column);
    }

    /** What a lookup goes by: a delete has only the row before. */
    public @Nullable String lastValue(String column) {
        return after == null ? valueBefore(column) : value(column);
    }

    public boolean lacksAnyOf(Set<String> columns) {
        return lacks(before, columns) || lacks(after, columns);
    }

    boolean lacksAny() {
        return (before != null && !before.unknown.isEmpty()) || (after != null && !after.unknown.isEmpty());
    }

    private static boolean lacks(@Nullable Image image, Set<String> columns) {
        return image != null && !image.unknown.isEmpty() && !Collections.disjoint(image.unknown, columns);
    }
}
