package dev.stichtag.change;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One version of a row, or one truncate, as its contract admitted it.
 *
 * @param position present for every change from the log
 * @param seen of a repair: the transactions that it outranks
 * @param values canonical text by slot (see {@code Column}); for a delete, the key alone
 * @param unavailable slots that the connector left out because they did not change
 */
public record Change(
        String key,
        Op op,
        Origin origin,
        @Nullable Position position,
        long eventMicros,
        long ingestionMicros,
        @Nullable String transaction,
        @Nullable Seen seen,
        Map<String, @Nullable String> values,
        Set<String> unavailable) {

    public boolean fromLog() {
        return origin == Origin.LOG;
    }

    public boolean isImported() {
        return origin == Origin.IMPORT;
    }

    /** Whether it is a row from a reading of the whole table, by the connector or by a poll. */
    public boolean isSnapshotRow() {
        return (origin == Origin.SNAPSHOT || origin == Origin.POLL) && !op.removes();
    }

    public Position logPosition() {
        return requireNonNull(position, "A change from the log has a position");
    }

    /** A row that a key change created takes its unavailable values from the old key. */
    public boolean inherits() {
        return op == Op.CREATE && !isImported() && !unavailable.isEmpty();
    }

    /** Whether two deliveries of one identity agree, as far as both have values. */
    public boolean agreesWith(Change other) {
        if (op != other.op) {
            return false;
        }
        for (Map.Entry<String, @Nullable String> value : values.entrySet()) {
            if (other.values.containsKey(value.getKey())
                    && !Objects.equals(value.getValue(), other.values.get(value.getKey()))) {
                return false;
            }
        }
        return true;
    }

    /** Bare values, for reading them in a contract's shape. */
    public static Change ofValues(Map<String, @Nullable String> values) {
        return new Change("", Op.READ, Origin.SNAPSHOT, null, 0, 0, null, null, values, Set.of());
    }
}
