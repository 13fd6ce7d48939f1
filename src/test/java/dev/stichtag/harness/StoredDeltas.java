package dev.stichtag.harness;

import dev.stichtag.history.index.Delta;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.history.index.DeltaWriter;
import dev.stichtag.history.index.PackedRow;
import dev.stichtag.history.index.Sealer;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.ByteWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads and corrupts entity indexes, as no part of the service does. */
public final class StoredDeltas {
    private StoredDeltas() {}

    /** A delta with its entity and the number of its batch. */
    public record Entry(String entity, Delta delta, long number) {}

    public static List<Entry> of(StoreWriter store, int entityIndexId) {
        List<Entry> all = new ArrayList<>();
        store.batch(batch -> {
            Sealer.lock(batch, entityIndexId);
            new DeltaReader(entityIndexId)
                    .ofBatches(
                            batch,
                            0,
                            Long.MAX_VALUE,
                            (entity, delta, number) -> all.add(new Entry(entity, delta, number)));
            return all;
        });
        return all;
    }

    /** Each with its values by name, in an order that depends on nothing else. */
    public static List<String> described(StoreWriter store, int entityIndexId) {
        List<String> columns = store.await(new DeltaReader(entityIndexId).columns(store));
        return of(store, entityIndexId).stream()
                .map(entry -> {
                    Delta delta = entry.delta;
                    return Arrays.asList(
                                    entry.number,
                                    entry.entity,
                                    delta.key(),
                                    delta.seq(),
                                    delta.sign(),
                                    delta.atMicros(),
                                    delta.was(),
                                    delta.becomes(),
                                    delta.op(),
                                    values(
                                            delta.before() == null
                                                    ? null
                                                    : delta.before().row(),
                                            columns),
                                    values(delta.after(), columns))
                            .toString();
                })
                .sorted()
                .toList();
    }

    private static @Nullable Map<String, String> values(@Nullable PackedRow row, List<String> columns) {
        if (row == null) {
            return null;
        }
        Map<String, String> values = new TreeMap<>();
        IntStream.range(0, columns.size())
                .forEach(
                        i -> values.computeIfAbsent(columns.get(i), name -> row.isKnown(i) ? row.value(i) : "unknown"));
        return values;
    }

    public static List<Integer> indexIds(StoreWriter store) {
        return store.rows("SELECT id FROM grouping ORDER BY id").stream()
                .map(row -> row.getInteger(0))
                .toList();
    }

    public static void sealAll(StoreWriter store) {
        indexIds(store).forEach(new Sealer(store)::seal);
    }

    /** Gives a column one value, in every entity index that has it, for the deltas of some keys. */
    public static void overwrite(StoreWriter store, Predicate<String> keys, String column, String value) {
        rewrite(store, (entry, columns) -> {
            UnaryOperator<PackedRow> changed = row -> {
                ByteWriter out = new ByteWriter();
                IntStream.range(0, columns.size())
                        .forEach(i -> out.text(columns.get(i).equals(column) ? value : row.value(i)));
                return new PackedRow(out.take());
            };
            Delta old = entry.delta;
            Delta.Before before = old.before();
            return !keys.test(old.key()) || !columns.contains(column)
                    ? old
                    : new Delta(
                            old.takenBack(),
                            old.key(),
                            old.seq(),
                            old.atMicros(),
                            old.eventMicros(),
                            old.op(),
                            old.position(),
                            old.was(),
                            old.becomes(),
                            before == null
                                    ? null
                                    : new Delta.Before(before.seq(), before.eventMicros(), changed.apply(before.row())),
                            old.after() == null ? null : changed.apply(old.after()));
        });
    }

    /** @param change takes a delta and the columns of its index, and gives null to drop it */
    public static void rewrite(StoreWriter store, BiFunction<Entry, List<String>, @Nullable Delta> change) {
        for (int id : indexIds(store)) {
            DeltaReader index = new DeltaReader(id);
            List<String> columns = store.await(index.columns(store));
            List<Entry> entries = of(store, id);
            store.batch(batch -> {
                Sealer.lock(batch, id);
                batch.execute(
                        "DELETE FROM " + index.relation() + "; DELETE FROM unsealed_delta WHERE grouping_id = " + id);
                DeltaWriter writer = new DeltaWriter(id);
                Map<Long, Long> ids = batch.rows("SELECT number, id FROM batch").stream()
                        .collect(Collectors.toMap(row -> row.getLong(0), row -> row.getLong(1)));
                entries.forEach(entry -> Stream.ofNullable(change.apply(entry, columns))
                        .forEach(delta -> writer.add(entry.entity, ids.get(entry.number), delta)));
                writer.flush(batch);
                return writer;
            });
        }
    }
}
