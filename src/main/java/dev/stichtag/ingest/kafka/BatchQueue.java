package dev.stichtag.ingest.kafka;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.watermark.Partition;
import dev.stichtag.ingest.BatchSpan;
import dev.stichtag.ingest.ValidatedRecord;
import dev.stichtag.source.debezium.InputRecord;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Writes the records of some partitions in their order, one batch at a time. Whatever has become ready while a batch was
 * written is the next: small ones when the stream is calm, and large ones when it is behind.
 */
final class BatchQueue {
    private static final int BATCH_RECORDS = 1500;
    private static final long BATCH_BYTES = 16 << 20;

    private final BiFunction<List<ValidatedRecord>, SortedMap<Partition, Long>, Uni<Void>> store;
    private final Deque<Turn> waiting = new ArrayDeque<>();
    private CompletableFuture<Boolean> running = CompletableFuture.completedFuture(true);
    private boolean closed;

    /** A place in the queue. */
    final class Turn {
        private final List<InputRecord> records;
        private final CompletableFuture<Boolean> stored = new CompletableFuture<>();
        private final Instant arrived = Instant.now();
        private @Nullable List<ValidatedRecord> ready;

        private Turn(List<InputRecord> records) {
            this.records = records;
        }

        List<InputRecord> records() {
            return records;
        }

        /** Ends once its records and all before them are stored. */
        Uni<Void> write(List<ValidatedRecord> validated) {
            synchronized (BatchQueue.this) {
                ready = validated;
            }
            writeNext();
            return Uni.createFrom().completionStage(stored).replaceWithVoid();
        }
    }

    /** @param store writes records, with the offset that follows them in each partition */
    BatchQueue(BiFunction<List<ValidatedRecord>, SortedMap<Partition, Long>, Uni<Void>> store) {
        this.store = store;
    }

    synchronized Turn takeTurn(List<InputRecord> records) {
        waiting.add(new Turn(records));
        return waiting.getLast();
    }

    private void writeNext() {
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        List<Turn> turns = takeReady(ended);
        if (turns.isEmpty()) {
            return;
        }
        List<ValidatedRecord> records = new ArrayList<>();
        Map<Partition, Long> next = new HashMap<>();
        List<InputRecord> read = new ArrayList<>();
        for (Turn turn : turns) {
            read.addAll(turn.records);
            records.addAll(requireNonNull(turn.ready));
            turn.records.stream()
                    .map(InputRecord::coordinates)
                    .forEach(at -> next.merge(
                            new Partition(requireNonNull(at.topic()), requireNonNull(at.partition())),
                            requireNonNull(at.offset()) + 1,
                            Math::max));
        }
        BatchSpan.around(read, turns.get(0).arrived, store.apply(records, new TreeMap<>(next)))
                .subscribe()
                .with(
                        done -> {
                            turns.forEach(turn -> turn.stored.complete(true));
                            ended.complete(true);
                            writeNext();
                        },
                        failure -> {
                            close();
                            turns.forEach(turn -> turn.stored.completeExceptionally(failure));
                            ended.complete(false);
                        });
    }

    /** None while a batch is under way, or while a small one is about to grow, since every batch has a cost of its own. */
    private synchronized List<Turn> takeReady(CompletableFuture<Boolean> ended) {
        List<Turn> turns = new ArrayList<>();
        int count = 0;
        long bytes = 0;
        for (Turn turn : closed || !running.isDone() ? List.<Turn>of() : waiting) {
            if (count >= BATCH_RECORDS || bytes >= BATCH_BYTES) {
                break;
            }
            if (turn.ready == null) {
                return List.of();
            }
            turns.add(turn);
            count += turn.records.size();
            bytes += turn.records.stream().mapToLong(InputRecord::size).sum();
        }
        turns.forEach(turn -> waiting.removeFirst());
        running = turns.isEmpty() ? running : ended;
        return turns;
    }

    /** It starts no further batch. */
    synchronized void close() {
        closed = true;
    }

    /** The end of the batch under way. */
    synchronized CompletableFuture<Boolean> running() {
        return running;
    }
}
