package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Goes through all records of some keys in bounded memory, in the order of their keys and their arrival. */
public record RecordScan(StoreReader sql, StoredTable table) {
    private static final long SLICE = 2000;

    /** The step may change or delete the records that it is given. */
    public Uni<Void> slices(Collection<String> keys, Function<List<StoredRecord>, Uni<?>> step) {
        NavigableSet<String> open = new TreeSet<>(Keys::compare);
        open.addAll(keys);
        AtomicInteger doneSeq = new AtomicInteger();
        return keys.isEmpty()
                ? Sequence.done()
                : Sequence.repeat(() -> StoredRecord.select(
                                sql,
                                """
                        SELECT %s FROM unnest($1::text[]) WITH ORDINALITY k (key, i), LATERAL
                            (SELECT * FROM %s WHERE key = k.key AND seq > CASE WHEN k.i = 1 THEN $2 ELSE 0 END ORDER BY seq LIMIT $3) h LIMIT $3""".formatted(StoredRecord.COLUMNS, table.history()),
                                open.toArray(String[]::new),
                                doneSeq.get(),
                                SLICE)
                        .call(step::apply)
                        .map(slice -> {
                            if (slice.size() == SLICE) {
                                Version last = slice.get(slice.size() - 1).version();
                                open.headSet(last.change().key()).clear();
                                doneSeq.set(last.seq());
                            }
                            return slice.size() == SLICE;
                        }));
    }

    /** Not for the event loop. */
    public void forEach(Collection<String> keys, Consumer<List<Change>> action) {
        for (List<String> some : Sequence.pages(keys, (int) SLICE)) {
            sql.await(slices(some, slice -> Uni.createFrom().voidItem().invoke(() -> action.accept(changes(slice)))));
        }
    }

    public static List<Change> changes(List<StoredRecord> records) {
        return records.stream().map(record -> record.version().change()).toList();
    }

    /** The next keys of the table, in the order of their text. Not for the event loop. */
    public List<String> keysAfter(@Nullable String after, int limit) {
        return sql.strings(
                "SELECT key FROM " + table.history() + " WHERE key " + (after == null ? ">=" : ">")
                        + " $1 AND key <> $2 AND seq = 1 ORDER BY key LIMIT $3",
                after == null ? "" : after,
                Keys.TABLE,
                (long) limit);
    }

    /** Those of these keys that have a record. */
    public Uni<Set<String>> storedAmong(Collection<String> keys) {
        return new BulkRows<>(List.copyOf(keys))
                .text("key", key -> key)
                .ask(
                        sql,
                        "SELECT key FROM <rows> WHERE EXISTS (SELECT FROM " + table.history()
                                + " WHERE key = r.key AND seq = 1 OFFSET 0)")
                .map(rows -> rows.stream().map(row -> row.getString(0)).collect(Collectors.toSet()));
    }
}
