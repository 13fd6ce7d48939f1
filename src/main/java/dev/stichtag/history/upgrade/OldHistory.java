package dev.stichtag.history.upgrade;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.StoredRecord;
import dev.stichtag.history.Version;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.KafkaCoordinates;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.source.debezium.RowEvidence;
import dev.stichtag.source.debezium.SnapshotVisibility;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Json;
import dev.stichtag.value.Words;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** One table's records, with their values as JSON. */
record OldHistory(int tableId) implements OldTable {
    @Override
    public String columns() {
        return """
                batch_id, event_us, ingestion_us, kafka_topic, kafka_partition, kafka_offset, seq, contract_id, op::text, origin::text,
                top, key, position, transaction, row_values::text, unavailable::text, seen, physical_table, transaction_order,
                before_values::text, form""";
    }

    @Override
    public String bytes() {
        return "octet_length(row_values::text) + coalesce(octet_length(before_values::text), 0)";
    }

    @Override
    public void copy(Batch batch, List<Row> rows, Tally tally) {
        List<StoredRecord> records = rows.stream().map(OldHistory::read).toList();
        records.forEach(record -> count(record, tally));
        StoredRecord.insert(batch, "history_" + tableId, records);
    }

    private static StoredRecord read(Row row) {
        KafkaCoordinates coordinates = new KafkaCoordinates(
                row.getString("kafka_topic"), row.getInteger("kafka_partition"), row.getLong("kafka_offset"));
        String unavailable = Objects.requireNonNullElse(row.getString("unavailable"), "[]");
        String before = row.getString("before_values");
        String seen = row.getString("seen");
        Change change = new Change(
                row.getString("key"),
                requireNonNull(Op.ofCode(row.getString("op"))),
                Origin.ofCode(row.getString("origin")),
                StoredRecord.position(row.getBuffer("position")),
                row.getLong("event_us"),
                row.getLong("ingestion_us"),
                row.getString("transaction"),
                seen == null ? null : SnapshotVisibility.parse(seen),
                Json.parseTexts(row.getString("row_values")),
                ((List<?>) requireNonNull(Json.parse(unavailable)))
                        .stream().map(String::valueOf).collect(Collectors.toSet()),
                new RowEvidence(
                        row.getString("physical_table"),
                        row.getInteger("transaction_order"),
                        Objects.requireNonNullElse(coordinates.offset(), RowEvidence.NO_OFFSET),
                        before == null ? null : Json.parseTexts(before),
                        Words.parse(
                                RowEvidence.Form.class, Objects.requireNonNullElse(row.getString("form"), "whole"))));
        return new StoredRecord(
                new Version(
                        change, row.getInteger("seq"), row.getBoolean("top"), row.getLong("batch_id"), Version.PENDING),
                row.getInteger("contract_id"),
                coordinates);
    }

    @Override
    public void readBack(StoreWriter store, Tally tally) {
        String relation = "history_" + tableId;
        Blocks.forEach(
                store,
                relation,
                "octet_length(row_values) + octet_length(before_values)",
                0,
                (batch, range) -> batch.await(StoredRecord.select(
                                batch,
                                "SELECT " + StoredRecord.COLUMNS + " FROM " + relation + " h WHERE "
                                        + range.condition()))
                        .forEach(record -> count(record, tally)),
                () -> {});
    }

    private static void count(StoredRecord record, Tally tally) {
        Version version = record.version();
        Change change = version.change();
        RowEvidence evidence = change.evidence();
        KafkaCoordinates kafka = record.coordinates();
        tally.add(
                version.batchId(),
                version.seq(),
                version.top(),
                record.contractId(),
                kafka.topic(),
                kafka.partition(),
                kafka.offset(),
                change.key(),
                change.op(),
                change.origin(),
                change.position(),
                change.eventMicros(),
                change.ingestionMicros(),
                change.transaction(),
                change.seen(),
                change.values(),
                new TreeSet<>(change.unavailable()),
                evidence.table(),
                evidence.order(),
                evidence.before(),
                evidence.form());
    }
}
