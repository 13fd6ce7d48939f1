package dev.stichtag.source.debezium;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What one record says. */
public sealed interface Message {

    /** A tombstone, heartbeat or schema record. It changes no row. */
    record Control(boolean tombstone) implements Message {}

    /** A logical decoding message. It changes no row, but it was committed, which a quiet source uses. */
    record Commit(@Nullable String sourceName, long commitMicros) implements Message {}

    /**
     * The {@code BEGIN} or {@code END} of a source transaction.
     *
     * @param counts of an {@code END}: the transaction's changes by qualified table name
     */
    record Marker(String transaction, boolean end, @Nullable Long commitMicros, Map<String, Long> counts)
            implements Message {}

    /** The reason never quotes the record. */
    record Unreadable(String reason) implements Message {}

    /**
     * A change of a row or table, with its values still as Debezium spelled them.
     *
     * @param sourceName the connector's topic prefix
     * @param tableNames the table's qualified names, the longest first; none if the record does not say
     * @param row the row after the change; for a delete, what is known of the row before
     * @param schema types by column, where the record has a schema
     */
    record Envelope(
            Op op,
            Origin origin,
            @Nullable String sourceName,
            List<String> tableNames,
            @Nullable LogPosition position,
            long eventMicros,
            long ingestionMicros,
            @Nullable String transaction,
            @Nullable SnapshotVisibility seen,
            @Nullable Map<String, @Nullable Object> key,
            Map<String, @Nullable Object> row,
            Map<String, FieldSchema> schema,
            RecordMetadata metadata)
            implements Message {
        /** For a reading of our own. */
        public static Envelope observed(
                Op op,
                Origin origin,
                @Nullable String sourceName,
                long readMicros,
                @Nullable SnapshotVisibility seen,
                Map<String, @Nullable Object> row) {
            return new Envelope(
                    op,
                    origin,
                    sourceName,
                    List.of(),
                    null,
                    readMicros,
                    readMicros,
                    null,
                    seen,
                    null,
                    row,
                    Map.of(),
                    RecordMetadata.NONE);
        }

        public Envelope withoutBefore() {
            return with(key, row, metadata.withBefore(null));
        }

        /** This change with its key, its row and the row before rewritten. */
        public Envelope withValues(UnaryOperator<Map<String, @Nullable Object>> rewrite) {
            Map<String, @Nullable Object> before = metadata.before();
            return with(
                    key == null ? null : rewrite.apply(key),
                    rewrite.apply(row),
                    before == null ? metadata : metadata.withBefore(rewrite.apply(before)));
        }

        private Envelope with(
                @Nullable Map<String, @Nullable Object> otherKey,
                Map<String, @Nullable Object> otherRow,
                RecordMetadata otherMetadata) {
            return new Envelope(
                    op,
                    origin,
                    sourceName,
                    tableNames,
                    position,
                    eventMicros,
                    ingestionMicros,
                    transaction,
                    seen,
                    otherKey,
                    otherRow,
                    schema,
                    otherMetadata);
        }

        /** The change that a contract has read from it. */
        public Change toChange(
                String rowKey,
                Op rowOp,
                Map<String, @Nullable String> values,
                Set<String> unavailable,
                RowEvidence evidence) {
            return new Change(
                    rowKey,
                    rowOp,
                    origin,
                    position,
                    eventMicros,
                    ingestionMicros,
                    transaction,
                    seen,
                    values,
                    unavailable,
                    evidence);
        }
    }
}
