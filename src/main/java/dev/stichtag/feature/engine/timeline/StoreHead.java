package dev.stichtag.feature.engine.timeline;

import dev.stichtag.store.StoreReader;
import dev.stichtag.store.Workers;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Follows the store's newest batch, and what the batches up to it have touched. Readers share a round trip, but only
 * one that starts after they came, so each sees every batch that had committed by then.
 */
public final class StoreHead {
    /** From further behind, it takes less to start anew. */
    private static final int MOST_BATCHES = 100_000;

    /** Of more than these, the touches are not read, and every timeline is checked. */
    private static final int MOST_TOUCHES = 500;

    private static final String HEAD = """
            SELECT h.number, h.stored_us, micros(clock_timestamp()) AS clock_us, b.*,
              CASE WHEN h.number <> $1 THEN (SELECT id FROM batch WHERE number = h.number) END AS head_id,
              h.number <= $1 + %1$d AND $2 = CASE WHEN h.number = $1 THEN h.stored_us ELSE (SELECT stored_us FROM batch WHERE number = $1) END AS continues
            FROM newest_batch h LEFT JOIN LATERAL (
              SELECT min(id) AS first_id, max(id) AS last_id, bool_or(rewrote AND touched IS NULL) AS rewrote, bool_and(touched IS NOT NULL AND h.number <= $1 + %2$d) AS listed,
                string_agg(touched, '') FILTER (WHERE h.number <= $1 + %2$d) AS touched
              FROM batch WHERE h.number > $1 AND h.number <= $1 + %1$d AND number > $1 AND number <= h.number) b ON true WHERE only_row""".formatted(MOST_BATCHES, MOST_TOUCHES);

    private final StoreReader store;
    private final Supplier<Generation> generations;
    private volatile Generation generation;
    private List<UniEmitter<? super Newest>> waiting = new ArrayList<>();
    private boolean asking;
    private volatile @Nullable Seen seen;

    /** @param clockMicros the store's time when it was asked */
    public record Newest(long number, long storedMicros, long clockMicros) {}

    /** @param highestId of the batches that had been seen by then. Ids are not in commit order */
    record Position(long number, long highestId) {}

    private record Seen(Newest newest, long askedNanos, long answeredNanos) {}

    StoreHead(StoreReader store, Supplier<Generation> generations) {
        this.store = store;
        this.generations = generations;
        generation = generations.get();
    }

    Generation generation() {
        return generation;
    }

    Uni<Newest> read() {
        return Workers.onCallersEventLoop(Uni.createFrom().emitter(emitter -> {
            boolean first;
            synchronized (this) {
                waiting.add(emitter);
                first = !asking;
                asking = true;
            }
            if (first) {
                Workers.afterReadyRequests(this::ask);
            }
        }));
    }

    /** The last answer, with its clock moved on. Null if it was asked for longer ago; it asks again before that. */
    @Nullable
    Newest seenWithin(Duration age) {
        Seen last = seen;
        long now = System.nanoTime();
        if (last == null || now - last.askedNanos > age.toNanos()) {
            return null;
        }
        if (now - last.askedNanos > age.toNanos() / 2 && !isAsking()) {
            read().onFailure().recoverWithNull().subscribe().with(newest -> {});
        }
        return new Newest(
                last.newest.number,
                last.newest.storedMicros,
                last.newest.clockMicros + (now - last.answeredNanos) / 1000);
    }

    private synchronized boolean isAsking() {
        return asking;
    }

    private void ask() {
        List<UniEmitter<? super Newest>> readers;
        synchronized (this) {
            readers = waiting;
            waiting = new ArrayList<>();
            asking = !readers.isEmpty();
        }
        if (!readers.isEmpty()) {
            long askedNanos = System.nanoTime();
            Seen last = seen;
            store.ask(HEAD, generation.position().number(), last == null ? -1L : last.newest.storedMicros)
                    .map(rows -> follow(rows.get(0)))
                    .subscribe()
                    .with(
                            newest -> {
                                seen = new Seen(newest, askedNanos, System.nanoTime());
                                readers.forEach(reader -> reader.complete(newest));
                                ask();
                            },
                            failure -> {
                                readers.forEach(reader -> reader.fail(failure));
                                ask();
                            });
        }
    }

    /** A restore shows in the stored time of the last batch that was seen. */
    private Newest follow(Row row) {
        long number = row.getLong("number");
        if (!Boolean.TRUE.equals(row.getBoolean("continues")) || Boolean.TRUE.equals(row.getBoolean("rewrote"))) {
            Generation fresh = generations.get();
            fresh.startAt(new Position(number, Objects.requireNonNullElse(row.getLong("head_id"), 0L)));
            generation = fresh;
        } else if (number > generation.position().number()) {
            generation.advance(
                    number,
                    row.getLong("first_id"),
                    row.getLong("last_id"),
                    row.getBoolean("listed") ? row.getBuffer("touched") : null);
        }
        return new Newest(number, row.getLong("stored_us"), row.getLong("clock_us"));
    }
}
