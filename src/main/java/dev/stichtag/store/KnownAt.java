package dev.stichtag.store;

import dev.stichtag.value.UserError;
import java.util.function.Supplier;

/** The SQL for "what we knew at batch N". */
public final class KnownAt {
    private static final int MOST_ATTEMPTS = 5;

    private KnownAt() {}

    /** The number of the newest batch. Not for the event loop. */
    public static long newest(StoreReader sql) {
        return sql.row("SELECT number FROM newest_batch WHERE only_row").getLong(0);
    }

    /**
     * Whether the batch with this id has a number up to {@code number}.
     *
     * @param floor {@link #floor} of that number or a lower one, in the same statement
     */
    public static String by(String batchId, String number, String floor) {
        return "(%1$s <= %3$s OR (SELECT kb.number FROM batch kb WHERE kb.id = %1$s) <= %2$s)"
                .formatted(batchId, number, floor);
    }

    /** As the other form, for a number that is the same in the whole statement. */
    public static String by(String batchId, String number) {
        return by(batchId, number, floor(number));
    }

    public static String floor(String number) {
        return "(SELECT known_floor(" + number + "))";
    }

    /** A read of several statements can find a record gone that an erasure has taken meanwhile. It then starts again. */
    public static <T> T despiteRewrites(StoreReader sql, Supplier<T> read) {
        for (int attempt = 1; ; attempt++) {
            long started = System.nanoTime();
            try {
                return read.get();
            } catch (UserError | StoreFailures.Outage | StoreFailures.Rejected e) {
                throw e;
            } catch (RuntimeException e) {
                if (attempt == MOST_ATTEMPTS
                        || !sql.row("""
                        SELECT coalesce((SELECT coalesce(committed_us, micros(now())) > micros(now()) - $1 FROM batch WHERE rewrote ORDER BY number DESC LIMIT 1), false)""", (System.nanoTime() - started) / 1000).getBoolean(0)) {
                    throw e;
                }
            }
        }
    }
}
