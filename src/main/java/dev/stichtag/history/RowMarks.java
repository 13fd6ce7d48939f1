package dev.stichtag.history;

import dev.stichtag.history.quarantine.QuarantineImpact;
import dev.stichtag.store.KnownAt;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.Words;
import io.vertx.sqlclient.Row;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the store has noted against one row, or against any of a table, at an instant.
 *
 * @param quarantined whether a change that was committed by then is in the quarantine
 * @param beforeRepair whether a later repair has shown that it may have been wrong then
 * @param contradicted whether its records contradict each other
 */
public record RowMarks(
        boolean quarantined, boolean beforeRepair, boolean contradicted, Set<ErasureMarks.Kind> erasures) {
    /** This and the statements below take the keys, the table's id, the instant and the batch's number. */
    static final String FROM_KEYS = " FROM unnest($1::text[]) k";

    static final String IS_QUARANTINED = """
            EXISTS (SELECT FROM quarantine q WHERE q.table_id = $2::int AND q.key = k AND q.event_us <= $3::bigint AND %s
                    AND NOT EXISTS (SELECT FROM quarantine_decision d WHERE d.quarantine_id = q.id AND %s) OFFSET 0)""".formatted(KnownAt.by("q.batch_id", "$4"), KnownAt.by("d.batch_id", "$4"));

    static final String OF_KEYS = statement(IS_QUARANTINED, "w.key = k", "k");

    /** For the key of the table. */
    static final String OF_TABLE = statement(
            QuarantineImpact.since("-$2::int", SqlQuoting.literal(QuarantineImpact.KEYED), "$4", KnownAt.floor("$4"))
                    + " <= $3::bigint",
            "true",
            "c.entity");

    /** The latest rows are the repaired ones, so they are before no repair. */
    private static String statement(String quarantined, String ofWrongSpan, String contradictedKey) {
        return """
                SELECT k, (%s) IS TRUE AS quarantined,
                       $3 < %d AND EXISTS (SELECT FROM wrong_span w WHERE w.table_id = $2 AND %s AND w.from_us <= $3 AND w.until_us > $3 AND %s OFFSET 0) AS before_repair,
                       %s IS TRUE AS contradicted,
                       ARRAY(SELECT kind::text FROM erasure_mark WHERE scope = -$2 AND hash = %s AND from_us <= $3 AND until_number > $4) AS erasures""".formatted(
                                quarantined,
                                Long.MAX_VALUE,
                                ofWrongSpan,
                                KnownAt.by("w.batch_id", "$4"),
                                Contradictions.at("-$2", contradictedKey, "$3", "$4", KnownAt.floor("$4")),
                                ErasureMarks.hash("k"))
                + FROM_KEYS;
    }

    static RowMarks of(Row row) {
        return new RowMarks(
                row.getBoolean("quarantined"),
                row.getBoolean("before_repair"),
                row.getBoolean("contradicted"),
                Stream.of(row.getArrayOfStrings("erasures"))
                        .map(kind -> Words.parse(ErasureMarks.Kind.class, kind))
                        .collect(Collectors.toSet()));
    }
}
