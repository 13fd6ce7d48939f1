package dev.stichtag.source.debezium;

import static java.util.Objects.requireNonNull;

import dev.stichtag.value.CompactMap;
import dev.stichtag.value.Keys;
import java.util.Collections;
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
 * @param unavailable slots that the connector left out because they did not change. One that is null among the
 *     values too was either left out or set to null
 */
public record Change(
        String key,
        Op op,
        Origin origin,
        @Nullable LogPosition position,
        long eventMicros,
        long ingestionMicros,
        @Nullable String transaction,
        @Nullable SnapshotVisibility seen,
        Map<String, @Nullable String> values,
        Set<String> unavailable,
        RowEvidence evidence) {
    /**
     * A slot that no column has. It lists the identities of the erased columns, with a tab after each. If it is the only
     * one, the whole version is erased, and only its rank is left.
     */
    public static final String ERASED = "\terased";

    /** For a reading of our own, which says nothing beyond its key. */
    public Change(
            String key,
            Op op,
            Origin origin,
            @Nullable LogPosition position,
            long eventMicros,
            long ingestionMicros,
            @Nullable String transaction,
            @Nullable SnapshotVisibility seen,
            Map<String, @Nullable String> values,
            Set<String> unavailable) {
        this(
                key,
                op,
                origin,
                position,
                eventMicros,
                ingestionMicros,
                transaction,
                seen,
                values,
                unavailable,
                RowEvidence.NONE);
    }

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

    public LogPosition logPosition() {
        return requireNonNull(position, "A change from the log has a position");
    }

    /** A row that a key change created takes its unavailable values from the old key. */
    public boolean inherits() {
        return op == Op.CREATE && !isImported() && !unavailable.isEmpty();
    }

    /** Whether its rank follows from something other than its position or its ingestion time. */
    public boolean ranksBySight() {
        return seen != null || origin == Origin.TOMBSTONE;
    }

    public boolean sharesTransactionWith(Change other) {
        return transaction != null && transaction.equals(other.transaction);
    }

    /** Whether both are from one place of a log whose positions are no order there. */
    public boolean sharesPlaceWith(Change other) {
        return evidence.order() != null
                && other.evidence.order() != null
                && logPosition().comparePlace(other.logPosition()) == 0;
    }

    /** Whether it only says again what the change just below it said. */
    public boolean repeats(Change below) {
        return sharesPlaceWith(below)
                && logPosition().equals(below.position)
                && agreesWith(below)
                && Objects.equals(evidence.table(), below.evidence.table());
    }

    /** Whether this delete and that create are one update. */
    public boolean isFirstHalfOf(Change create) {
        return op == Op.DELETE
                && create.op == Op.CREATE
                && fromLog()
                && logPosition().equals(create.position)
                && (evidence.order() == null || evidence.form() != RowEvidence.Form.WHOLE);
    }

    /** What the record says of the row before it, by slot. */
    public Map<String, @Nullable String> rowBefore() {
        Map<String, @Nullable String> row = new CompactMap<>(values.size());
        values.forEach(row::put);
        if (evidence.before() != null) {
            evidence.before().forEach(row::put);
        }
        return row;
    }

    /** A delete from PostgreSQL does not: where the log has no value, it holds the column's default. */
    public boolean statesRowBefore() {
        return evidence.before() != null && (op == Op.UPDATE || !logPosition().isPostgres());
    }

    /** Whether it is a delete that has blanks in its key, and values beside them. */
    public boolean mayLackKey() {
        Map<String, @Nullable String> before = evidence.before();
        return op == Op.DELETE
                && before != null
                && logPosition().isPostgres()
                && (key.equals(Keys.TABLE) || values.values().stream().anyMatch(RowEvidence::isBlank))
                && !before.values().stream().allMatch(RowEvidence::isBlank);
    }

    public boolean hasErasedValues() {
        return values.containsKey(ERASED);
    }

    public boolean isErasedWhole() {
        return values.size() == 1 && hasErasedValues();
    }

    /** Whether it has lost the value of the column with this identity, or all. */
    public boolean hasErased(String identity) {
        return isErasedWhole() || (hasErasedValues() && ("\t" + values.get(ERASED)).contains("\t" + identity + "\t"));
    }

    public Change erasedWhole() {
        return with(Collections.singletonMap(ERASED, null), Set.of(), null);
    }

    /** @param before see {@link RowEvidence#before} */
    public Change with(
            Map<String, @Nullable String> otherValues,
            Set<String> otherUnavailable,
            @Nullable Map<String, @Nullable String> before) {
        return new Change(
                key,
                op,
                origin,
                position,
                eventMicros,
                ingestionMicros,
                transaction,
                seen,
                otherValues,
                otherUnavailable,
                new RowEvidence(evidence.table(), evidence.order(), evidence.offset(), before, evidence.form()));
    }

    /** This change, of another key. */
    public Change ofRow(String otherKey, Map<String, @Nullable String> keyValues) {
        return new Change(
                otherKey,
                op,
                origin,
                position,
                eventMicros,
                ingestionMicros,
                transaction,
                seen,
                keyValues,
                unavailable,
                evidence);
    }

    /** Whether two deliveries of one identity agree, as far as both have values. */
    public boolean agreesWith(Change other) {
        return (op == other.op || (isUpdate() && other.isUpdate()))
                && agree(values, other.values)
                && (evidence.before() == null
                        || other.evidence.before() == null
                        || evidence.order() == null
                        || agree(rowBefore(), other.rowBefore()));
    }

    private boolean isUpdate() {
        return op == Op.UPDATE || (op == Op.CREATE && evidence.form() == RowEvidence.Form.SPLIT);
    }

    private static boolean agree(Map<String, @Nullable String> values, Map<String, @Nullable String> others) {
        for (Map.Entry<String, @Nullable String> value : values.entrySet()) {
            if (others.containsKey(value.getKey())
                    && !Objects.equals(value.getValue(), others.get(value.getKey()))
                    && !mayBeErased(values, value.getKey())
                    && !mayBeErased(others, value.getKey())) {
                return false;
            }
        }
        return true;
    }

    private static boolean mayBeErased(Map<String, @Nullable String> values, String slot) {
        return values.containsKey(ERASED) && (slot.equals(ERASED) || values.get(slot) == null);
    }

    /** Those of these bare values that are not {@linkplain RowEvidence#isBlank blank}. */
    public static Change ofStated(Map<String, @Nullable String> values) {
        Map<String, @Nullable String> stated = new CompactMap<>(values.size());
        values.forEach((slot, value) -> {
            if (!RowEvidence.isBlank(value)) {
                stated.put(slot, value);
            }
        });
        return ofValues(stated);
    }

    /** Bare values, for reading them in a contract's shape. */
    public static Change ofValues(Map<String, @Nullable String> values) {
        return new Change("", Op.READ, Origin.SNAPSHOT, null, 0, 0, null, null, values, Set.of());
    }
}
