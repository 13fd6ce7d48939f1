package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Values;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row of a view's table, with what it has looked up.
 *
 * @param found by the index of the lookup; null for one that was not needed
 * @param atMicros for each, see {@link LookupPlan.Sought#atMicros}
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record JoinedRow(@Nullable TimelineRow own, @Nullable FoundRow[] found, long[] atMicros) {
    private static final @Nullable FoundRow[] NO_ROWS = {};
    private static final long[] NO_INSTANTS = {};

    static JoinedRow of(@Nullable TimelineRow own) {
        return new JoinedRow(own, NO_ROWS, NO_INSTANTS);
    }

    /** With room for what these lookups will find. */
    static JoinedRow of(@Nullable TimelineRow own, List<LookupPlan> lookups) {
        int count =
                lookups.isEmpty() ? 0 : lookups.get(lookups.size() - 1).lookup().index() + 1;
        return count == 0 ? of(own) : new JoinedRow(own, new FoundRow[count], new long[count]);
    }

    /** As an expression reads it: of a delete, the row's own columns are null. */
    @Nullable
    String value(ColumnReference column) {
        return column.lookup() == null
                ? requireNonNull(own).value(column.column().name())
                : lastValue(column);
    }

    /** As a lookup and an entity read it. */
    @Nullable
    String lastValue(ColumnReference column) {
        Lookup lookup = column.lookup();
        FoundRow looked = lookup == null ? null : found[lookup.index()];
        TimelineRow row = lookup == null ? own : looked == null ? null : looked.row();
        return row == null ? null : row.lastValue(column.column().name());
    }

    /** The text of these columns, by their comparison keys. Null if one of them is. */
    @Nullable
    String entity(List<ColumnReference> columns) {
        List<String> parts = new ArrayList<>(columns.size());
        for (ColumnReference column : columns) {
            String value = lastValue(column);
            if (value == null) {
                return null;
            }
            parts.add(column.column().comparison().key().of(Values.keyPart(column.type(), value)));
        }
        return Keys.join(parts);
    }
}
