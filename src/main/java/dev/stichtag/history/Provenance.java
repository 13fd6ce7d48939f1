package dev.stichtag.history;

import dev.stichtag.source.debezium.KafkaCoordinates;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.ByteReader;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Words;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where a change came from: its source transaction, log position, three times, Kafka coordinates and batch. */
public record Provenance(
        String table,
        @Nullable String key,
        String op,
        String origin,
        @Nullable String transaction,
        @Nullable String position,
        Instant eventTime,
        Instant ingestionTime,
        Instant storedTime,
        long batch,
        @Nullable KafkaCoordinates kafka,
        String contractVersion) {
    public static ChangeId idOf(String key, Step step) {
        return new ChangeId(key, step.version().stepSeq());
    }

    public static Map<ChangeId, Provenance> of(StoreReader sql, StoredTable table, Collection<ChangeId> ids) {
        List<ChangeId> distinct = ids.stream().distinct().toList();
        Map<ChangeId, Provenance> described = new HashMap<>();
        List<Row> rows = new BulkRows<>(distinct)
                .text("step_key", ChangeId::key)
                .integer("step_seq", ChangeId::seq)
                .text("key", ChangeId::recordKey)
                .run(sql, """
                        SELECT r.step_key, r.step_seq, h.op::text, h.origin::text, h.transaction, h.position, h.event_us, h.event_us + h.delay_us::bigint,
                               b.stored_us, b.number, l.kafka_topic, h.details, (SELECT version FROM contract WHERE id = l.contract_id)
                        FROM <rows>, LATERAL (SELECT * FROM %s WHERE key = r.key AND seq = abs(r.step_seq) OFFSET 0) h,
                             LATERAL (SELECT * FROM batch WHERE id = h.batch_id OFFSET 0) b,
                            LATERAL (SELECT * FROM layout WHERE id = h.layout_id OFFSET 0) l""".formatted(table.history()));
        for (Row row : rows) {
            String key = row.getString(0);
            described.put(
                    new ChangeId(key, row.getInteger(1)),
                    new Provenance(
                            table.name(),
                            key.equals(Keys.TABLE) ? null : key,
                            row.getString(2),
                            Words.of(Origin.ofCode(row.getString(3))),
                            row.getString(4),
                            Objects.toString(StoredRecord.position(row.getBuffer(5)), null),
                            Micros.instant(row.getLong(6)),
                            Micros.instant(row.getLong(7)),
                            Micros.instant(row.getLong(8)),
                            row.getLong(9),
                            StoredRecord.coordinates(
                                            row.getString(10),
                                            new ByteReader(row.getBuffer(11).getBytes()))
                                    .orNull(),
                            row.getString(12)));
        }
        return described;
    }
}
