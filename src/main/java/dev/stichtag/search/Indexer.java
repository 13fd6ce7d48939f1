package dev.stichtag.search;

import dev.stichtag.history.StoredTable;
import dev.stichtag.history.ValiditySpans;
import dev.stichtag.store.Batch;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Micros;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Brings indexes up to the newest batch, in the order of the batches' numbers. Writers know nothing of it. Every pod
 * tries, and the one that locks an index's row does the step.
 */
final class Indexer {
    static final Duration CLOSE = Duration.ofSeconds(2);

    private static final Duration PAUSE = Duration.ofMillis(200);
    private static final int BATCHES_AT_ONCE = 1024;
    private static final int RECORDS_AT_ONCE = 20_000;

    /** Every look at the newest batches reads all that BRIN has not summarised. */
    private static final int SUMMARISE_AFTER_RECORDS = 1000;

    /** The records of a table in the batches with numbers in ($1, $2]. */
    private static final String RECORDS = """
            (SELECT min(id) AS low, max(id) AS high, array_agg(id) AS ids FROM batch WHERE number > $1 AND number <= $2) b,
            LATERAL (SELECT key FROM %s WHERE batch_id BETWEEN b.low AND b.high AND batch_id = ANY(b.ids) OFFSET 0) h""";

    private final StoreWriter store;
    private final StoredIndexes indexes;
    private final Map<String, StoredIndex> own;
    private final Set<StoredIndex> building;
    private final Set<Integer> prepared = new HashSet<>();
    private final Map<Integer, Integer> unsummarised = new HashMap<>();
    private final Semaphore wanted = new Semaphore(0);

    /**
     * How far an index is.
     *
     * @param storedMicros of the last batch that it reflects; null until it is built
     * @param lagMicros for how long it may have lacked a change of its table; null if it lacks none
     */
    record Progress(
            long through,
            @Nullable Long storedMicros,
            @Nullable Long lagMicros) {
        /** Whether a search would wait for it. */
        boolean isClose() {
            return lagMicros == null || lagMicros < Micros.of(CLOSE);
        }
    }

    /** @param own this pod's indexes by name, each of which is put in force once it is built */
    Indexer(StoreWriter store, StoredIndexes indexes, Map<String, StoredIndex> own) {
        this.store = store;
        this.indexes = indexes;
        this.own = own;
        building = ConcurrentHashMap.newKeySet();
        building.addAll(own.values());
    }

    boolean isBuilding(StoredIndex index) {
        return building.contains(index);
    }

    /** Ends the pause, for a search that waits. */
    void hurry() {
        wanted.release();
    }

    /** Does one step for each index that is behind, and pauses if that was all. For one thread. */
    void work() {
        wanted.drainPermits();
        boolean more = false;
        RuntimeException failure = null;
        for (StoredIndex index : indexes.behind(
                own.keySet(), building.stream().map(StoredIndex::id).toList())) {
            try {
                prepare(index.table());
                more |= store.batch(batch -> step(batch, index));
                summarise(index.table());
            } catch (StoreFailures.Rejected e) {
                // The other indexes go on.
                failure = e;
            }
        }
        for (StoredIndex index : building) {
            Progress progress = progress(index, Long.MAX_VALUE);
            if (progress.storedMicros != null && (progress.isClose() || isFirst(index))) {
                indexes.putInForce(index);
                building.remove(index);
            }
        }
        if (failure != null) {
            throw failure;
        }
        if (!more) {
            pause();
        }
    }

    private boolean isFirst(StoredIndex index) {
        return indexes.inForce(index.index().name(), Long.MAX_VALUE) == null;
    }

    @SuppressWarnings("ReturnValueIgnored") // Being hurried and waiting in vain both lead to the next look.
    private void pause() {
        try {
            wanted.tryAcquire(PAUSE.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** BRIN finds the records of recent batches, and costs writers next to nothing. */
    private void prepare(StoredTable table) {
        if (!prepared.contains(table.id())) {
            store.inBatch(batch -> {
                batch.lock("indexes");
                if (batch.row("SELECT to_regclass($1) IS NULL", brin(table)).getBoolean(0)) {
                    batch.execute("CREATE INDEX %s ON %s USING brin (batch_id) WITH (pages_per_range = 32)"
                            .formatted(brin(table), table.history()));
                }
            });
            prepared.add(table.id());
        }
    }

    private static String brin(StoredTable table) {
        return table.history() + "_batches";
    }

    /** Waiting for the lock would cancel a vacuum, which summarises too. */
    private void summarise(StoredTable table) {
        if (unsummarised.getOrDefault(table.id(), 0) >= SUMMARISE_AFTER_RECORDS) {
            unsummarised.remove(table.id());
            store.inBatch(batch -> batch.execute("""
                        DO $$ BEGIN
                            LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE NOWAIT;
                            PERFORM brin_summarize_new_values('%s');
                        EXCEPTION WHEN lock_not_available THEN NULL;
                        END $$""".formatted(table.history(), brin(table))));
        }
    }

    /** Returns whether it left something to do. */
    private boolean step(Batch batch, StoredIndex index) {
        List<Row> locked = batch.rows(
                "SELECT through, pass_to, pass_key FROM search_index WHERE id = $1 FOR NO KEY UPDATE SKIP LOCKED",
                index.id());
        if (locked.isEmpty()) {
            return false;
        }
        Row state = locked.get(0);
        long through = state.getLong(0);
        long head = KnownAt.newest(batch);
        if (state.getLong(1) != null || through == 0) {
            pass(batch, index, through, Objects.requireNonNullElse(state.getLong(1), head), state.getString(2));
            return true;
        }
        long target = Math.min(head, through + BATCHES_AT_ONCE);
        List<Row> records = records(batch, index, through, target);
        while (records.size() > RECORDS_AT_ONCE && target > through + 1) {
            target = through + Math.max(1, (target - through) / 4);
            records = records(batch, index, through, target);
        }
        ValiditySpans spans = spans(batch, index, through, target);
        if (spans.concernEveryKey()) {
            pass(batch, index, through, target, null);
            return true;
        }
        Set<String> keys = records.stream().map(row -> row.getString(0)).collect(Collectors.toSet());
        spans.of(keys, (some, all) -> Documents.write(batch, index, some, all ? null : through + 1));
        advance(batch, index, target, null, null);
        unsummarised.merge(index.table().id(), records.size(), Integer::sum);
        return target < head;
    }

    /** The key of each record. Of several batches, it stops once they are too many. */
    private static List<Row> records(Batch batch, StoredIndex index, long after, long through) {
        return batch.rows(
                "SELECT h.key FROM " + RECORDS.formatted(index.table().history()) + " LIMIT $3",
                after,
                through,
                through > after + 1 ? RECORDS_AT_ONCE + 1L : Long.MAX_VALUE);
    }

    /** One page of a pass over all keys. No read sees what it writes before its end, since all of it has later numbers. */
    private static void pass(Batch batch, StoredIndex index, long through, long target, @Nullable String afterKey) {
        String lastKey = spans(batch, index, through, target)
                .page(afterKey, (some, all) -> Documents.write(batch, index, some, through + 1));
        if (lastKey == null) {
            advance(batch, index, target, null, null);
        } else {
            advance(batch, index, through, target, lastKey);
        }
    }

    private static ValiditySpans spans(StoreReader sql, StoredIndex index, long after, long through) {
        return new ValiditySpans(sql, index.table(), index.index().columns(), after, through);
    }

    private static void advance(
            Batch batch, StoredIndex index, long through, @Nullable Long passTo, @Nullable String passKey) {
        batch.rows(
                "UPDATE search_index SET through = $2, pass_to = $3, pass_key = $4 WHERE id = $1",
                index.id(),
                through,
                passTo,
                passKey);
    }

    /** Towards the batch with this number, or the newest if there is none yet. */
    Progress progress(StoredIndex index, long number) {
        Row row = store.row("""
                SELECT i.through, (SELECT stored_us FROM batch WHERE number = i.through),
                       micros(clock_timestamp()) - (SELECT stored_us FROM batch WHERE number = i.through + 1),
                       (SELECT least(number, $2) FROM newest_batch WHERE only_row)
                FROM search_index i WHERE id = $1""", index.id(), number);
        long through = row.getLong(0);
        long target = row.getLong(3);
        boolean lacks = through < target
                && (through == 0 || target - through > BATCHES_AT_ONCE || hasChanged(index, through, target));
        return new Progress(through, row.getLong(1), lacks ? row.getLong(2) : null);
    }

    private boolean hasChanged(StoredIndex index, long after, long through) {
        return store.row(
                        """
                        SELECT EXISTS (SELECT FROM %s) OR EXISTS (
                            SELECT FROM epoch e WHERE source_id = $3 AND (SELECT number FROM batch WHERE id = e.batch_id) BETWEEN $1 + 1 AND $2)""".formatted(RECORDS.formatted(index.table().history())),
                        after,
                        through,
                        index.table().sourceId())
                .getBoolean(0);
    }
}
