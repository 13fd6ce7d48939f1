package dev.stichtag.feature.decision;

import dev.stichtag.store.Workers;
import dev.stichtag.value.UserError;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Gathers decisions into groups that share a commit, which costs the store far more than a row does. A group waits for the
 * one before it, and a small one briefly for the decisions that are still being read. No thread waits.
 */
final class DecisionQueue {
    private static final int MOST_IN_GROUP = 500;
    /** So many are worth a commit, and the others are read while it lasts. */
    private static final int ENOUGH_FOR_GROUP = 8;
    /** Beyond what a healthy store ever leaves waiting. */
    private static final int MOST_WAITING = 5000;

    private final Vertx vertx;
    private final Duration linger;
    private final Function<List<DecisionWriter.Entry>, Uni<Set<String>>> insert;
    private final Set<DecisionLog.Announced> expected = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Deque<Waiting> waiting = new ArrayDeque<>();
    private boolean writing;
    private boolean timerSet;

    private record Waiting(DecisionWriter.Entry entry, long sinceNanos, UniEmitter<? super Boolean> stored) {
        String id() {
            return entry.decision().id();
        }
    }

    /**
     * @param linger the longest that a decision waits for those that are expected
     * @param insert stores a group, and gives the ids that it has stored
     */
    DecisionQueue(Vertx vertx, Duration linger, Function<List<DecisionWriter.Entry>, Uni<Set<String>>> insert) {
        this.vertx = vertx;
        this.linger = linger;
        this.insert = insert;
    }

    /** Runs work that will probably {@link #write} this decision. */
    <T> Uni<T> expecting(DecisionLog.Announced decision, Supplier<Uni<T>> work) {
        return Uni.createFrom()
                .<T>deferred(() -> {
                    expect(decision);
                    return work.get();
                })
                .onTermination()
                .invoke(() -> {
                    if (stopExpecting(decision)) {
                        writeNext();
                    }
                });
    }

    /** Gives true once it is durable, or false if it was not stored. */
    Uni<Boolean> write(DecisionWriter.Entry entry) {
        return Workers.onCallersEventLoop(Uni.createFrom().emitter(stored -> {
            if (!enqueue(new Waiting(entry, System.nanoTime(), stored))) {
                stored.fail(UserError.unavailable(
                        "busy", "a store that keeps up with the decisions", "one that does not", "Try again shortly."));
            }
            Workers.afterReadyRequests(this::writeNext);
        }));
    }

    private synchronized void expect(DecisionLog.Announced decision) {
        expected.add(decision);
    }

    private synchronized boolean stopExpecting(DecisionLog.Announced decision) {
        return expected.remove(decision);
    }

    private synchronized boolean enqueue(Waiting one) {
        expected.remove(one.entry.decision());
        return waiting.size() < MOST_WAITING && waiting.add(one);
    }

    private void writeNext() {
        List<Waiting> group = takeGroup();
        if (group.isEmpty()) {
            return;
        }
        Uni.createFrom()
                .deferred(() -> insert.apply(group.stream().map(Waiting::entry).toList()))
                .onTermination()
                .invoke(() -> {
                    endGroup();
                    writeNext();
                })
                .subscribe()
                .with(
                        ids -> group.forEach(each -> each.stored.complete(ids.contains(each.id()))),
                        failure -> group.forEach(each -> each.stored.fail(failure)));
    }

    /** In the order of their ids, so that two pods do not wait for each other. The second of one id waits for the next group. */
    private synchronized List<Waiting> takeGroup() {
        if (writing || waiting.isEmpty()) {
            return List.of();
        }
        long leftNanos = waiting.getFirst().sinceNanos + linger.toNanos() - System.nanoTime();
        if (leftNanos > 0 && !expected.isEmpty() && waiting.size() < ENOUGH_FOR_GROUP) {
            tryAgainIn(leftNanos);
            return List.of();
        }
        SortedMap<String, Waiting> group = new TreeMap<>();
        while (!waiting.isEmpty()
                && group.size() < MOST_IN_GROUP
                && !group.containsKey(waiting.getFirst().id())) {
            group.put(waiting.getFirst().id(), waiting.removeFirst());
        }
        writing = true;
        return List.copyOf(group.values());
    }

    private synchronized void tryAgainIn(long nanos) {
        if (!timerSet) {
            vertx.setTimer(Duration.ofNanos(nanos).toMillis() + 1, timer -> {
                endTimer();
                writeNext();
            });
            timerSet = true;
        }
    }

    private synchronized void endTimer() {
        timerSet = false;
    }

    private synchronized void endGroup() {
        writing = false;
    }
}
