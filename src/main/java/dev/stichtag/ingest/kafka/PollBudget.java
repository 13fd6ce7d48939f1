package dev.stichtag.ingest.kafka;

import dev.stichtag.source.debezium.InputRecord;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Bounds the polls that are on their way to the store: five large ones, or many small ones. A calm stream gives a poll for each
 * commit, and those that had to wait in the connector could not share a batch.
 */
final class PollBudget {
    /** From this weight on, no further poll is asked for. */
    static final int FULL = 21;

    private static final int HEAVIEST = 5;
    private static final int RECORDS_PER_WEIGHT = 250;
    private static final int BYTES_PER_WEIGHT = 1 << 20;

    private int taken;
    private CompletableFuture<Boolean> room = CompletableFuture.completedFuture(true);

    static int weightOf(List<InputRecord> poll) {
        long bytes = poll.stream().mapToLong(InputRecord::size).sum();
        return (int) Math.min(HEAVIEST, 1 + Math.max(poll.size() / RECORDS_PER_WEIGHT, bytes / BYTES_PER_WEIGHT));
    }

    /** Ends once there is room for the next poll. For one caller at a time. */
    synchronized Uni<Boolean> take(int weight) {
        taken += weight;
        room = taken >= FULL ? new CompletableFuture<>() : CompletableFuture.completedFuture(true);
        return Uni.createFrom().completionStage(room);
    }

    void release(int weight) {
        CompletableFuture<Boolean> freed;
        synchronized (this) {
            taken -= weight;
            freed = taken < FULL ? room : null;
        }
        if (freed != null) {
            freed.complete(true);
        }
    }
}
