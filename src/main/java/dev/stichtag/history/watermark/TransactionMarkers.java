package dev.stichtag.history.watermark;

import dev.stichtag.history.StoredTable;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Micros;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.Words;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Checks a source's transactions against the counts in their markers. */
final class TransactionMarkers {
    /** Markers that are checked at once. A watermark that is held back costs one page, however large the backlog. */
    private static final int PAGE = 1000;

    private static final String PAGE_END = """
            SELECT coalesce((SELECT commit_us FROM marker WHERE source_id = $1 AND commit_us > $2 AND commit_us <= $3
                ORDER BY commit_us OFFSET %d LIMIT 1), $3)""".formatted(PAGE);

    private static final String FIRST_INCOMPLETE = """
            WITH page AS MATERIALIZED (
                SELECT b.transaction, b.commit_us, e.ended IS NOT NULL AS ended, CASE WHEN b.ended OR $5 THEN e.counts END AS counts
                FROM marker b LEFT JOIN LATERAL (
                    SELECT * FROM marker e WHERE e.source_id = $1 AND e.commit_us BETWEEN b.commit_us AND $4 AND e.transaction = b.transaction AND e.ended
                    ORDER BY e.commit_us LIMIT 1) e ON true
                WHERE b.source_id = $1 AND b.commit_us > $2 AND b.commit_us <= $3)
            SELECT transaction, commit_us, ended FROM (SELECT * FROM page ORDER BY commit_us OFFSET 0) m
            WHERE NOT ended%s ORDER BY commit_us LIMIT 1""";

    /** The index has one entry for a group of transactions, so each group is read once for the whole page. */
    private static final String LACKS_CHANGES = """
            CASE WHEN (m.counts ? %1$s) IS NOT TRUE THEN false
                 WHEN (m.counts ->> %1$s)::bigint <= ((
                     SELECT jsonb_object_agg(h.transaction, h.changes)
                     FROM (SELECT DISTINCT transaction_group(transaction) AS id FROM page WHERE counts ? %1$s) g, LATERAL (
                         SELECT transaction, count(*) AS changes FROM %2$s
                         WHERE transaction_group(transaction) = g.id AND transaction IS NOT NULL GROUP BY 1) h
                     ) ->> m.transaction)::bigint THEN false
                 ELSE (m.counts ->> %1$s)::bigint > (SELECT count(*) FROM (
                     SELECT key, position FROM %2$s WHERE transaction_group(transaction) = transaction_group(m.transaction) AND transaction = m.transaction
                     UNION SELECT coalesce(key, id || '%%'), position FROM quarantine WHERE transaction = m.transaction AND table_id + 0 = %3$d) c) END""";

    private TransactionMarkers() {}

    /** A transaction that is not whole in the store. */
    record Incomplete(String transaction, long commitMicros, boolean ended) {
        String reason() {
            return "transaction " + Words.printable(transaction) + " of " + Micros.text(commitMicros)
                    + (ended ? " has fewer changes in the store than its END marker counts" : " has no END marker yet");
        }
    }

    /**
     * The first in (after, through]. A change in the quarantine counts, since its own caveat tells of it.
     *
     * @param endsAreLate whether an END bears the time of a later transaction, so that its BEGIN dates it
     */
    static @Nullable Incomplete firstIncomplete(
            StoreReader sql,
            int sourceId,
            List<StoredTable> tables,
            long afterMicros,
            long throughMicros,
            boolean endsAreLate) {
        String statement = FIRST_INCOMPLETE.formatted(tables.stream()
                .map(table ->
                        " OR " + LACKS_CHANGES.formatted(SqlQuoting.literal(table.name()), table.history(), table.id()))
                .collect(Collectors.joining()));
        long checked = afterMicros;
        while (checked < throughMicros) {
            long pageEnd = sql.row(PAGE_END, sourceId, checked, throughMicros).getLong(0);
            List<Row> first = sql.rows(
                    statement, sourceId, checked, pageEnd, endsAreLate ? Long.MAX_VALUE : throughMicros, endsAreLate);
            if (!first.isEmpty()) {
                Row row = first.get(0);
                return new Incomplete(row.getString(0), row.getLong(1), row.getBoolean(2));
            }
            checked = pageEnd;
        }
        return null;
    }

    /** The last instant up to {@code throughMicros} that cuts into no transaction begun after {@code afterMicros}. */
    static long lastBetweenTransactions(StoreReader sql, int sourceId, long afterMicros, long throughMicros) {
        long instant = throughMicros;
        for (Row span : sql.rows("""
                SELECT m.commit_us, e.commit_us FROM marker m, LATERAL (
                    SELECT commit_us FROM marker WHERE source_id = $1 AND commit_us >= m.commit_us AND transaction = m.transaction AND ended
                    ORDER BY commit_us LIMIT 1) e
                WHERE m.source_id = $1 AND m.commit_us > $2 AND m.commit_us <= $3 AND NOT m.ended AND e.commit_us > m.commit_us
                ORDER BY m.commit_us DESC""", sourceId, afterMicros, throughMicros)) {
            if (span.getLong(0) <= instant && instant < span.getLong(1)) {
                instant = span.getLong(0) - 1;
            }
        }
        return instant;
    }

    /** No marker at or before the watermark is looked at again. The newest stays, since it shows that markers are sent. */
    static void prune(StoreWriter store, int sourceId, long throughMicros) {
        store.batch(batch -> batch.rows("""
                DELETE FROM marker WHERE source_id = $1 AND commit_us <= $2
                AND commit_us < (SELECT max(commit_us) FROM marker WHERE source_id = $1 AND commit_us <= micros(now()))""", sourceId, throughMicros));
    }
}
