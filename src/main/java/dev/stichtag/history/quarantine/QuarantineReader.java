package dev.stichtag.history.quarantine;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.QuarantineCause;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.KafkaCoordinates;
import dev.stichtag.store.PageOfRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Lists and shows what the quarantine holds. */
public record QuarantineReader(StoreReader sql) {
    /**
     * Whether the record of {@code q} was kept before a column was protected whose values it may hold: one of its own
     * table, or of any if it names none. MySQL's {@code source.query} can quote every table of its source.
     */
    private static final String UNPROTECTED = """
            EXISTS (SELECT FROM protection p JOIN source_table t ON t.id = p.table_id JOIN source s ON s.id = t.source_id
                    WHERE p.batch_id > q.batch_id AND p.treatment <> 'plain'
                    AND NOT EXISTS (SELECT FROM protection l WHERE (l.table_id, l.slot) = (p.table_id, p.slot) AND l.id > p.id AND l.treatment = 'plain')
                    AND (q.table_id IS NULL OR q.table_id = t.id OR (
                        s.id = (SELECT source_id FROM source_table WHERE id = q.table_id)
                        AND (SELECT content::json -> 'dialects' ->> s.name FROM catalog ORDER BY id DESC LIMIT 1) = 'mysql')))""";

    private static final String WITHHELD =
            Json.write(Map.of("withheld", "It may hold columns that are protected by now"));

    private static final String FROM = """
            FROM quarantine q LEFT JOIN quarantine_decision d ON d.quarantine_id = q.id
            WHERE q.id > $1 AND q.id <= $2 AND ($3::int IS NULL OR q.table_id = $3) AND ($4::text IS NULL OR q.cause = $4)""";
    private static final String SUMMARY = """
            SELECT q.id, (SELECT name FROM source_table WHERE id = q.table_id), q.key, q.cause, q.detail, q.event_us, q.transaction,
                   q.kafka_topic, q.kafka_partition, q.kafka_offset, (SELECT stored_us FROM batch WHERE id = q.batch_id), d.decision, d.reason,
                   d.caller, (SELECT stored_us FROM batch WHERE id = d.batch_id)""";

    /** Which entries are meant. Each part that is null selects all. */
    public record Selection(
            @Nullable Long id,
            @Nullable StoredTable table,
            @Nullable QuarantineCause cause) {
        private @Nullable Object[] parameters(long after, long limit) {
            return new @Nullable Object[] {
                id == null ? after : Math.max(after, id - 1),
                id == null ? Long.MAX_VALUE : id,
                table == null ? null : table.id(),
                cause == null ? null : Words.of(cause),
                limit
            };
        }
    }

    public record Waiting(long id, @Nullable Integer tableId, QuarantineCause cause, InputRecord record) {}

    public record QuarantineEntry(
            long id,
            @Nullable String table,
            @Nullable String key,
            String cause,
            String detail,
            @Nullable Instant eventTime,
            @Nullable String transaction,
            @Nullable KafkaCoordinates kafka,
            @Nullable Instant storedTime,
            @Nullable String decision,
            @Nullable String reason,
            @Nullable String decidedBy,
            @Nullable Instant decidedTime) {}

    public record QuarantinePage(
            List<QuarantineEntry> entries, @Nullable String next) {}

    /** The bytes in base64, and as text where they are text. */
    public record RawRecord(
            Map<String, @Nullable String> headers,
            @Nullable String key,
            @Nullable String keyBase64,
            @Nullable String value,
            @Nullable String valueBase64) {}

    public record QuarantineDetail(@JsonUnwrapped QuarantineEntry entry, RawRecord record) {}

    public QuarantinePage list(Selection selection, boolean decidedToo, long after, int limit) {
        PageOfRows page = PageOfRows.read(
                sql,
                SUMMARY + "\n" + FROM + (decidedToo ? "" : " AND d.decision IS NULL") + " ORDER BY q.id LIMIT $5",
                PageOfRows.WHOLE_ROW,
                limit,
                selection.parameters(after, limit + 1L));
        return new QuarantinePage(
                page.rows().stream().map(QuarantineReader::summary).toList(), page.nextId());
    }

    public QuarantineDetail show(long id) {
        List<Row> rows = sql.rows(
                SUMMARY + ", q.headers, q.record_key, q.record_value, " + UNPROTECTED + " AS withheld\n" + FROM
                        + " LIMIT $5",
                new Selection(id, null, null).parameters(0, 1));
        if (rows.isEmpty()) {
            throw UserError.notFound(
                    "unknown_entry",
                    "the id of an entry of the quarantine",
                    Long.toString(id),
                    "List them at /v1/quarantine.");
        }
        Row row = rows.get(0);
        boolean withheld = row.getBoolean("withheld");
        byte[] key = withheld ? null : bytes(row, "record_key");
        byte[] value = withheld ? WITHHELD.getBytes(StandardCharsets.UTF_8) : bytes(row, "record_value");
        return new QuarantineDetail(
                summary(row),
                new RawRecord(
                        withheld ? Map.of() : Json.parseTexts(row.getString("headers")),
                        text(key),
                        base64(key),
                        text(value),
                        base64(value)));
    }

    private static @Nullable String text(byte @Nullable [] bytes) {
        String text = bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
        return text == null || text.indexOf('\uFFFD') >= 0 ? null : text;
    }

    private static @Nullable String base64(byte @Nullable [] bytes) {
        return bytes == null ? null : Base64.getEncoder().encodeToString(bytes);
    }

    /** The next entries without a decision, with their records. */
    public Uni<List<Waiting>> waiting(Selection selection, long after, int limit) {
        return PageOfRows.ask(
                        sql,
                        "SELECT q.* " + FROM + " AND d.decision IS NULL ORDER BY q.id LIMIT $5",
                        "coalesce(octet_length(p.record_value), 0)",
                        limit,
                        selection.parameters(after, limit))
                .map(page -> page.rows().stream().map(QuarantineReader::waiting).toList());
    }

    /** From all columns of an entry. */
    public static Waiting waiting(Row row) {
        Map<String, String> headers = new LinkedHashMap<>();
        Json.parseTexts(row.getString("headers")).forEach((name, value) -> headers.put(name, String.valueOf(value)));
        KafkaCoordinates coordinates = new KafkaCoordinates(
                row.getString("kafka_topic"), row.getInteger("kafka_partition"), row.getLong("kafka_offset"));
        return new Waiting(
                row.getLong("id"),
                row.getInteger("table_id"),
                Words.parse(QuarantineCause.class, row.getString("cause")),
                new InputRecord(
                        coordinates,
                        row.getLong("kafka_ms"),
                        headers,
                        bytes(row, "record_key"),
                        bytes(row, "record_value")));
    }

    /** The highest id of any entry, or 0. */
    public long newestId() {
        return sql.row("SELECT coalesce(max(id), 0) FROM quarantine").getLong(0);
    }

    /** How many entries wait, by table and cause. The table is null for records that name none. */
    public record Count(@Nullable String table, QuarantineCause cause, long waiting) {}

    public List<Count> counts() {
        return sql.list(
                row -> new Count(
                        row.getString(0), Words.parse(QuarantineCause.class, row.getString(1)), row.getLong(2)),
                "SELECT t.name, c.cause, c.waiting FROM quarantine_count c LEFT JOIN source_table t ON t.id = c.table_id WHERE waiting > 0 ORDER BY 1, 2");
    }

    private static byte @Nullable [] bytes(Row row, String column) {
        return row.getBuffer(column) == null ? null : row.getBuffer(column).getBytes();
    }

    private static QuarantineEntry summary(Row row) {
        return new QuarantineEntry(
                row.getLong(0),
                row.getString(1),
                row.getString(2),
                row.getString(3),
                row.getString(4),
                Micros.instantOrNull(row.getLong(5)),
                row.getString(6),
                new KafkaCoordinates(row.getString(7), row.getInteger(8), row.getLong(9)).orNull(),
                Micros.instantOrNull(row.getLong(10)),
                row.getString(11),
                row.getString(12),
                row.getString(13),
                Micros.instantOrNull(row.getLong(14)));
    }
}
