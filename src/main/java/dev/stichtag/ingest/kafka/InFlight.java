package dev.stichtag.ingest.kafka;

import dev.stichtag.history.watermark.Partition;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The work that the pipeline has begun and not finished: polls on their way to the store, and errands to Kafka's thread. */
final class InFlight {
    /** The connector hands over a queued poll within this time, if there is room. */
    private static final Duration HANDOVER = Duration.ofMillis(200);

    private final NavigableSet<Long> tickets = new TreeSet<>();
    private final NavigableMap<Long, Map<Partition, Long>> polls = new TreeMap<>();
    private final Map<Partition, Long> written = new HashMap<>();
    private final Map<Long, Integer> weights = new HashMap<>();
    private long lastTicket;

    private synchronized long begin() {
        tickets.add(++lastTicket);
        return lastTicket;
    }

    /**
     * @param next for each of the poll's partitions, the offset after its last record
     * @param weight see {@link PollBudget}
     */
    synchronized long beginPoll(Map<Partition, Long> next, int weight) {
        long ticket = begin();
        weights.put(ticket, weight);
        polls.put(ticket, next);
        return ticket;
    }

    synchronized void finish(long ticket) {
        tickets.remove(ticket);
        weights.remove(ticket);
        Map<Partition, Long> next = polls.remove(ticket);
        if (next != null) {
            next.forEach((partition, offset) -> written.merge(partition, offset, Math::max));
            notifyAll();
        }
    }

    <T> T during(Supplier<T> errand) {
        long ticket = begin();
        try {
            return errand.get();
        } finally {
            finish(ticket);
        }
    }

    synchronized @Nullable Long oldest() {
        return tickets.isEmpty() ? null : tickets.first();
    }

    synchronized boolean isFull() {
        return weights.values().stream().mapToInt(Integer::intValue).sum() >= PollBudget.FULL;
    }

    /** While it is full, further polls wait in the connector's queue. */
    synchronized boolean mayHold(Partition partition) {
        return isFull() || polls.values().stream().anyMatch(poll -> poll.containsKey(partition));
    }

    /** The offsets up to which this pod has stored every record that it read. */
    synchronized Map<Partition, Long> written() {
        return Map.copyOf(written);
    }

    synchronized void forget(Partition partition) {
        written.remove(partition);
    }

    /** Waits until the connector has handed over all that it has queued, and that is stored. For a consumer that stands still. */
    synchronized boolean awaitDrained(Duration patience) {
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        try {
            while (System.nanoTime() - deadlineNanos < 0) {
                boolean wasEmpty = polls.isEmpty();
                long before = lastTicket;
                TimeUnit.NANOSECONDS.timedWait(this, HANDOVER.toNanos());
                if (wasEmpty && lastTicket == before) {
                    return true;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return false;
    }

    synchronized void awaitRoom(Duration patience) {
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        try {
            for (long left = patience.toNanos(); isFull() && left > 0; left = deadlineNanos - System.nanoTime()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
