package dev.stichtag.history.upgrade;

import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.StoreWriter;
import java.util.function.BiConsumer;

/** Goes through a table in the order in which it lies on disk, which for history is that of its batches. */
record Blocks(long first, long end) {
    private static final int AT_ONCE = 512;
    private static final int MOST_BYTES = 16 << 20;

    String condition() {
        return "ctid >= '(%d,0)' AND ctid < '(%d,0)'".formatted(first, end);
    }

    static long count(StoreReader sql, String relation) {
        return sql.row("SELECT pg_relation_size($1::text::regclass) / current_setting('block_size')::bigint", relation)
                .getLong(0);
    }

    /**
     * Runs a step for each range from a block on, each in a transaction of its own.
     *
     * @param bytes SQL for the size of a row's values, which may lie outside its block
     */
    static void forEach(
            StoreWriter store,
            String relation,
            String bytes,
            long from,
            BiConsumer<Batch, Blocks> step,
            Runnable between) {
        long count = count(store, relation);
        for (long next = from; next < count; ) {
            Blocks offered = new Blocks(next, Math.min(count, next + AT_ONCE));
            next = store.batch(batch -> {
                Blocks range = offered;
                while (range.end - range.first > 1
                        && batch.row("SELECT coalesce(sum(" + bytes + "), 0) FROM " + relation + " WHERE "
                                                + range.condition())
                                        .getLong(0)
                                > MOST_BYTES) {
                    range = new Blocks(range.first, (range.first + range.end) / 2);
                }
                step.accept(batch, range);
                return range.end;
            });
            between.run();
        }
    }
}
