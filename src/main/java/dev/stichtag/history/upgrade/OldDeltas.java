package dev.stichtag.history.upgrade;

import dev.stichtag.history.StoredRecord;
import dev.stichtag.history.index.Delta;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.history.index.DeltaWriter;
import dev.stichtag.history.index.PackedRow;
import dev.stichtag.history.index.Sealer;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.ByteWriter;
import dev.stichtag.value.Json;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One entity index, with a row for each delta. It is copied and not derived anew, since a retired one serves receipts
 * with what its time meant.
 */
record OldDeltas(int entityIndexId, List<String> names) implements OldTable {
    /** The member of an old row that lists the columns whose values are not known. */
    private static final String UNKNOWN = "+";

    @Override
    public String columns() {
        return """
                batch_id, (SELECT number FROM batch WHERE id = batch_id), at_us, event_us, before_us, seq, before_seq, sign, was, becomes,
                op::text, entity, key, position, before::text, after::text""";
    }

    @Override
    public String bytes() {
        return "coalesce(pg_column_size(before), 0) + coalesce(pg_column_size(after), 0)";
    }

    @Override
    public void copy(Batch batch, List<Row> rows, Tally tally) {
        DeltaWriter writer = new DeltaWriter(entityIndexId);
        ByteWriter out = new ByteWriter();
        for (Row row : rows) {
            Map<String, @Nullable Object> before = members(row.getString("before"));
            Map<String, @Nullable Object> after = members(row.getString("after"));
            Delta delta = new Delta(
                    row.getShort("sign") < 0,
                    row.getString("key"),
                    row.getInteger("seq"),
                    row.getLong("at_us"),
                    row.getLong("event_us"),
                    Op.ofCode(row.getString("op")),
                    StoredRecord.position(row.getBuffer("position")),
                    Delta.State.values()[row.getShort("was")],
                    Delta.State.values()[row.getShort("becomes")],
                    before == null
                            ? null
                            : new Delta.Before(
                                    row.getInteger("before_seq"), row.getLong("before_us"), pack(before, out)),
                    after == null ? null : pack(after, out));
            writer.add(row.getString("entity"), row.getLong("batch_id"), delta);
            count(row.getString("entity"), delta, row.getLong("number"), before, after, tally);
        }
        writer.flush(batch);
    }

    private static @Nullable Map<String, @Nullable Object> members(@Nullable String json) {
        return json == null ? null : new TreeMap<>(Json.parseObject(json));
    }

    private PackedRow pack(Map<String, @Nullable Object> row, ByteWriter out) {
        for (String name : names) {
            if (row.get(UNKNOWN) instanceof List<?> unknown && unknown.contains(name)) {
                out.mark();
            } else {
                out.text((String) row.get(name));
            }
        }
        return new PackedRow(out.take());
    }

    @Override
    public void readBack(StoreWriter store, Tally tally) {
        new Sealer(store).seal(entityIndexId);
        new DeltaReader(entityIndexId)
                .ofBatches(
                        store,
                        0,
                        Long.MAX_VALUE,
                        (entity, delta, number) -> count(
                                entity,
                                delta,
                                number,
                                members(
                                        delta.before() == null
                                                ? null
                                                : delta.before().row()),
                                members(delta.after()),
                                tally));
    }

    private @Nullable Map<String, @Nullable Object> members(@Nullable PackedRow row) {
        if (row == null) {
            return null;
        }
        Map<String, @Nullable Object> members = new TreeMap<>();
        IntStream.range(0, names.size()).forEach(i -> members.computeIfAbsent(names.get(i), name -> row.value(i)));
        if (row.lacksAny()) {
            members.put(
                    UNKNOWN,
                    IntStream.range(0, names.size())
                            .filter(i -> !row.isKnown(i))
                            .mapToObj(names::get)
                            .toList());
        }
        return members;
    }

    private static void count(
            String entity,
            Delta delta,
            long number,
            @Nullable Map<String, @Nullable Object> before,
            @Nullable Map<String, @Nullable Object> after,
            Tally tally) {
        Delta.Before version = delta.before();
        tally.add(
                entity,
                number,
                delta.sign(),
                delta.key(),
                delta.seq(),
                delta.atMicros(),
                delta.eventMicros(),
                delta.op(),
                delta.position(),
                delta.was(),
                delta.becomes(),
                version == null ? null : List.of(version.seq(), version.eventMicros()),
                before,
                after);
    }
}
