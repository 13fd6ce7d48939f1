package dev.stichtag.ingest.kafka;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.watermark.OffsetGaps;
import dev.stichtag.history.watermark.Partition;
import dev.stichtag.history.watermark.StoredOffsets;
import dev.stichtag.history.watermark.Topics;
import dev.stichtag.store.StoreFailures;
import io.micrometer.core.instrument.Counter;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jboss.logging.Logger;

/**
 * This pod's partitions, and where it reads them. The consumer never moves by itself: where Kafka no longer has the
 * next offset, it stops until the gap is on record. Methods that take the consumer are for its thread.
 */
final class Assignment {
    private static final Logger LOG = Logger.getLogger(Assignment.class);
    private static final Duration BROKER_PATIENCE = Duration.ofSeconds(10);
    private static final Duration POSITION_PATIENCE = Duration.ofMillis(50);

    private final Topics log;
    private final StoredOffsets offsets;
    private final OffsetGaps gaps;
    private final InFlight inFlight;
    private final Counter lost;
    private final Set<Partition> assigned = ConcurrentHashMap.newKeySet();

    /** @param rewritten those whose log Kafka has cut back and written anew, as after an unclean election */
    record Positions(Map<Partition, Long> next, Set<Partition> rewritten) {
        boolean isLost(Partition partition, Topics.Range range) {
            return rewritten.contains(partition) || !range.admits(requireNonNull(next.get(partition)));
        }
    }

    Assignment(Topics log, StoredOffsets offsets, OffsetGaps gaps, InFlight inFlight, Counter lost) {
        this.log = log;
        this.offsets = offsets;
        this.gaps = gaps;
        this.inFlight = inFlight;
        this.lost = lost;
    }

    /** Takes the partitions over in the store, and goes to their offsets there. May be run again after an outage. */
    Map<Partition, Long> take(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        List<Partition> claimed = partitions.stream().map(Assignment::partition).toList();
        Map<Partition, Long> stored = claim(claimed);
        assigned.addAll(claimed);
        // First, since a question to the broker can fail, and the group's own offset must never be used.
        for (TopicPartition partition : partitions) {
            inFlight.forget(partition(partition));
            Long offset = stored.get(partition(partition));
            if (offset == null) {
                consumer.seekToBeginning(List.of(partition));
            } else {
                consumer.seek(partition, offset);
            }
        }
        try {
            checkRanges(consumer, partitions, stored);
        } catch (TimeoutException e) {
            LOG.debug("Kafka does not tell its offsets. The next patrol asks again", e);
        }
        return stored;
    }

    /** A claim locks rows of all queues at once, so PostgreSQL may pick it to end a deadlock. */
    private Map<Partition, Long> claim(List<Partition> partitions) {
        while (true) {
            try {
                return offsets.claim(partitions);
            } catch (StoreFailures.Rejected e) {
                if (!e.isContention()) {
                    throw e;
                }
            }
        }
    }

    private void checkRanges(
            Consumer<?, ?> consumer, Collection<TopicPartition> partitions, Map<Partition, Long> stored) {
        Map<TopicPartition, Long> firsts = consumer.beginningOffsets(partitions, BROKER_PATIENCE);
        Map<TopicPartition, Long> ends = consumer.endOffsets(partitions, BROKER_PATIENCE);
        Map<Partition, String> recreated = recreated(
                log, offsets, partitions.stream().map(Assignment::partition).toList());
        Map<TopicPartition, OffsetAndMetadata> resumed = new HashMap<>();
        ends.forEach((partition, end) -> {
            Topics.Range range = new Topics.Range(requireNonNull(firsts.get(partition)), end);
            Long next = stored.get(partition(partition));
            String newId = recreated.get(partition(partition));
            if (newId != null) {
                restart(consumer, partition(partition), newId, range);
            } else if (next == null) {
                // So that a later owner notices if these records go before any of them is stored.
                offsets.raise(partition(partition), range.first());
                consumer.seek(partition, range.first());
            } else if (!range.admits(next)) {
                skip(consumer, partition(partition), next, range);
            }
            resumed.put(
                    partition,
                    new OffsetAndMetadata(newId == null && next != null && range.admits(next) ? next : range.first()));
        });
        consumer.commitAsync(resumed, (committed, failure) -> {});
    }

    void give(Collection<TopicPartition> partitions) {
        partitions.forEach(partition -> assigned.remove(partition(partition)));
    }

    /** A pod that woke from a long pause may have claimed what Kafka has since given to us. */
    Map<Partition, Long> reclaim(Set<Partition> fenced) {
        List<Partition> ours = fenced.stream().filter(assigned::contains).toList();
        return ours.isEmpty() ? Map.of() : claim(ours);
    }

    /** A batch that was fenced is stored without its offsets. On a partition that then stays idle, no other moves them. */
    void catchUpOffsets() {
        Map<Partition, Long> written = inFlight.written();
        offsets.stored().forEach((partition, stored) -> {
            Long next = written.get(partition);
            if (next != null && next > stored && assigned.contains(partition)) {
                offsets.raise(partition, next);
            }
        });
    }

    Positions positions(Consumer<?, ?> consumer) {
        Positions positions = new Positions(new HashMap<>(), new HashSet<>());
        try {
            for (TopicPartition partition : consumer.assignment()) {
                positions.next.put(partition(partition), consumer.position(partition, POSITION_PATIENCE));
            }
        } catch (OffsetOutOfRangeException e) {
            e.offsetOutOfRangePartitions().forEach((partition, next) -> {
                positions.next.put(partition(partition), next);
                positions.rewritten.add(partition(partition));
            });
        } catch (TimeoutException e) {
            LOG.debug("A partition waits for its leader", e);
        }
        return positions;
    }

    /**
     * Goes on beyond a gap, once all that was read before it is stored.
     *
     * @param range taken after the positions
     */
    boolean skipIfStuck(Consumer<?, ?> consumer, Positions before, Partition partition, Topics.Range range) {
        TopicPartition kafkaPartition = inKafka(partition);
        long next = requireNonNull(before.next.get(partition));
        // A consumer that is paused or still moving may hold records that the broker no longer has.
        boolean stuck = assigned.contains(partition)
                && !consumer.paused().contains(kafkaPartition)
                && !inFlight.mayHold(partition)
                && (before.rewritten.contains(partition)
                        || consumer.position(kafkaPartition, POSITION_PATIENCE) == next);
        if (stuck) {
            skip(consumer, partition, next, range);
        }
        return stuck;
    }

    /**
     * The new topic id of each of these partitions whose topic was made anew. Ask after their ranges, so that no range
     * of a new topic is taken for one of the old.
     */
    static Map<Partition, String> recreated(Topics log, StoredOffsets offsets, Collection<Partition> partitions) {
        Map<String, String> ids = log.topicIds(partitions);
        return offsets.recreated(partitions, ids).stream()
                .collect(Collectors.toMap(
                        partition -> partition, partition -> requireNonNull(ids.get(partition.topic()))));
    }

    /** Goes to the start of a topic that was made anew, once no record that is still on its way can move the offset. */
    boolean restartOnceDrained(Consumer<?, ?> consumer, Partition partition, String topicId, Topics.Range range) {
        boolean drained = assigned.contains(partition) && inFlight.awaitDrained(BROKER_PATIENCE);
        if (drained) {
            restart(consumer, partition, topicId, range);
        }
        return drained;
    }

    private void restart(Consumer<?, ?> consumer, Partition partition, String topicId, Topics.Range range) {
        inFlight.forget(partition);
        recordRecreation(gaps, lost, partition, topicId, range);
        consumer.seek(inKafka(partition), range.first());
    }

    /** Moves the stored offset to the first of the new topic. */
    static void recordRecreation(
            OffsetGaps gaps, Counter lost, Partition partition, String topicId, Topics.Range range) {
        if (gaps.restart(partition, topicId, range.first())) {
            LOG.errorf(
                    "The topic of %s was made anew, and is read from its start. Changes may be lost: reconcile, or take a new snapshot.",
                    partition);
            lost.increment();
        }
    }

    private void skip(Consumer<?, ?> consumer, Partition partition, long next, Topics.Range range) {
        inFlight.forget(partition);
        recordLoss(gaps, lost, partition, next, range);
        consumer.seek(inKafka(partition), range.first());
    }

    /** Moves the stored offset to the first that Kafka has. */
    static void recordLoss(OffsetGaps gaps, Counter lost, Partition partition, long next, Topics.Range range) {
        Long first = gaps.skip(partition, next, range.first());
        if (first != null) {
            LOG.errorf(
                    "Kafka no longer has offset %d of %s, only %d to %d. Changes may be lost: reconcile, or take a new snapshot.",
                    first, partition, range.first(), range.end());
            lost.increment((double) Math.max(1, Math.max(range.first() - first, first - range.end())));
        }
    }

    static TopicPartition inKafka(Partition partition) {
        return new TopicPartition(partition.topic(), partition.number());
    }

    static Partition partition(TopicPartition partition) {
        return new Partition(partition.topic(), partition.partition());
    }
}
