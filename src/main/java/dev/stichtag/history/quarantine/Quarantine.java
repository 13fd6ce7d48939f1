package dev.stichtag.history.quarantine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.HistoryAppender;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.QuarantineCause;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.LogPosition;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps the records that could not be applied, whole, until an operator or a new contract version decides on them. */
public final class Quarantine {
    /** The reason for discarding an erased subject's record. */
    public static final String ERASED = "Erased";

    private Quarantine() {}

    /**
     * A record and why it was not applied.
     *
     * @param change as much of it as could be read; null if the record is none
     * @param keyed whether that includes the key of a row
     */
    public record Entry(
            InputRecord record,
            @Nullable StoredTable table,
            QuarantineCause cause,
            String detail,
            @Nullable Change change,
            boolean keyed) {

        /** The same record, delivered again, is kept once. */
        public byte[] digest() {
            return Digest.of(
                    String.valueOf(record.topic()).getBytes(StandardCharsets.UTF_8),
                    Json.write(record.headers()).getBytes(StandardCharsets.UTF_8),
                    Objects.requireNonNullElse(record.key(), new byte[0]),
                    Objects.requireNonNullElse(record.value(), new byte[0]));
        }
    }

    public enum Decision {
        RELEASED,
        DISCARDED
    }

    /**
     * Adds entries, and returns those that were not there yet.
     *
     * @param appenders of the entries' tables
     */
    public static Uni<List<Entry>> add(
            Batch batch, List<Entry> entries, Function<StoredTable, HistoryAppender> appenders) {
        if (entries.isEmpty()) {
            return Uni.createFrom().item(entries);
        }
        Map<String, Entry> byDigest = new LinkedHashMap<>();
        entries.forEach(entry -> byDigest.putIfAbsent(HexFormat.of().formatHex(entry.digest()), entry));
        Map<Long, Entry> added = new LinkedHashMap<>();
        return insert(batch, List.copyOf(byDigest.values()))
                .invoke(rows ->
                        rows.forEach(row -> added.put(row.getLong(0), requireNonNull(byDigest.get(row.getString(1))))))
                .chain(() -> castDoubt(batch, added, appenders))
                .invoke(() -> count(batch, added.keySet(), 1))
                .call(() -> decide(
                        batch,
                        added.keySet().stream()
                                .filter(id -> requireNonNull(added.get(id)).cause == QuarantineCause.ERASED)
                                .toList(),
                        Decision.DISCARDED,
                        ERASED,
                        null))
                .map(counted -> List.copyOf(added.values()));
    }

    private static Uni<Void> castDoubt(
            Batch batch, Map<Long, Entry> added, Function<StoredTable, HistoryAppender> appenders) {
        new BulkRows<>(List.copyOf(added.entrySet()), batch.id())
                .bigint("id", Map.Entry::getKey)
                .text("entity", each -> doubt(each.getValue()))
                .send(batch, """
                        INSERT INTO doubt (quarantine_id, event_us, batch_id, scope, entity)
                        SELECT q.id, coalesce(q.event_us, 0), $1, -q.table_id, r.entity FROM <rows> JOIN quarantine q USING (id) WHERE q.table_id IS NOT NULL""");
        Map<StoredTable, List<Long>> byTable = new HashMap<>();
        added.forEach((id, entry) -> {
            if (entry.table != null && doubt(entry).equals(QuarantineImpact.KEYED)) {
                byTable.computeIfAbsent(entry.table, table -> new ArrayList<>()).add(id);
            }
        });
        return Sequence.each(
                byTable.entrySet(),
                each -> QuarantineImpact.mark(
                        batch, each.getKey(), appenders.apply(each.getKey()).entityIndexes(), each.getValue()));
    }

    private static String doubt(Entry entry) {
        return entry.cause.breaksTable()
                ? QuarantineImpact.BROKEN
                : entry.keyed ? QuarantineImpact.KEYED : QuarantineImpact.UNPLACED;
    }

    private static Uni<List<Row>> insert(Batch batch, List<Entry> entries) {
        return new BulkRows<>(entries, batch.id())
                .bytes("digest", Entry::digest)
                .integer("table_id", entry -> entry.table == null ? null : entry.table.id())
                .text("key", entry -> entry.change == null || !entry.keyed ? null : entry.change.key())
                .text("cause", entry -> Words.of(entry.cause))
                .text("detail", entry -> entry.detail.replace('\0', '?'))
                .bigint("event_us", entry -> entry.change == null ? null : entry.change.eventMicros())
                .bytes("position", entry -> entry.change == null ? null : LogPosition.bytesOf(entry.change.position()))
                .text("transaction", entry -> entry.change == null ? null : entry.change.transaction())
                .text("row_values", entry -> entry.change == null ? null : Json.write(entry.change.values()))
                .text("kafka_topic", entry -> entry.record.topic())
                .integer("kafka_partition", entry -> entry.record.coordinates().partition())
                .bigint("kafka_offset", entry -> entry.record.coordinates().offset())
                .bigint("kafka_ms", entry -> entry.record.timestampMillis())
                .text("headers", entry -> Json.write(entry.record.headers()))
                .bytes("record_key", entry -> entry.record.key())
                .bytes("record_value", entry -> entry.record.value())
                .ask(batch, """
                        INSERT INTO quarantine (batch_id, digest, table_id, key, cause, detail, event_us, position, transaction, row_values,
                                                kafka_topic, kafka_partition, kafka_offset, kafka_ms, headers, record_key, record_value)
                        SELECT $1, digest, table_id, key, cause, detail, event_us, position, transaction, row_values::json,
                               kafka_topic, kafka_partition, kafka_offset, kafka_ms, headers, record_key, record_value
                        FROM <rows> ON CONFLICT (digest) DO NOTHING RETURNING id, encode(digest, 'hex')""");
    }

    /** Records a decision on those entries that have none yet, and returns how many. Their tables must be held alone. */
    public static Uni<Integer> decide(
            Batch batch, Collection<Long> ids, Decision decision, String reason, @Nullable String caller) {
        return ids.isEmpty()
                ? Uni.createFrom().item(0)
                : batch.ask("""
                        INSERT INTO quarantine_decision SELECT unnest($1::bigint[]), $2, $3, $4, $5
                        ON CONFLICT DO NOTHING RETURNING quarantine_id""", ids.toArray(Long[]::new), batch.id(), Words.of(decision), reason, caller)
                        .map(rows -> {
                            List<Long> decided =
                                    rows.stream().map(row -> row.getLong(0)).toList();
                            batch.touches().addAll();
                            batch.send(
                                    "UPDATE doubt SET closed_by = $2 WHERE quarantine_id = ANY($1)",
                                    decided.toArray(Long[]::new),
                                    batch.id());
                            count(batch, decided, -1);
                            return decided.size();
                        });
    }

    private static void count(Batch batch, Collection<Long> ids, long sign) {
        batch.send("""
                INSERT INTO quarantine_count AS c
                SELECT coalesce(table_id, 0), cause, $2 * count(*) FROM quarantine WHERE id = ANY($1) GROUP BY 1, 2 ORDER BY 1, 2
                ON CONFLICT (table_id, cause) DO UPDATE SET waiting = c.waiting + excluded.waiting""", ids.toArray(Long[]::new), sign);
    }
}
