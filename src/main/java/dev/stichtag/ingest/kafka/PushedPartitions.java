package dev.stichtag.ingest.kafka;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.watermark.Partition;
import dev.stichtag.history.watermark.Topics;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.project.Source;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.store.Leases;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.UserError;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Takes Kafka's records from a consumer that pushes them, such as Knative's {@code KafkaSource}. That one commits what it
 * failed to deliver, so its offsets prove nothing. The store's offset moves only over an unbroken run of records, and
 * where it stands still, the records are fetched from Kafka. So the watermark means what it does for our own consumer.
 */
public final class PushedPartitions implements AutoCloseable {
    /** How long the sender has to deliver a partition's next record. */
    public static final Duration PATIENCE = Duration.ofSeconds(2);

    private static final Logger LOG = Logger.getLogger(PushedPartitions.class);

    private final StoreWriter store;
    private final Collection<Source> sources;
    private final KafkaStream.Parts parts;
    private final Leases leases;
    private final Counter fetched;
    private final Counter lost;
    private final Map<String, Object> settings;
    private final Map<Partition, Topics.Range> toFetch = new TreeMap<>();
    private Map<Partition, Topics.Range> awaited = Map.of();
    private @Nullable KafkaConsumer<byte[], byte[]> consumer;

    public PushedPartitions(
            StoreWriter store, Collection<Source> sources, KafkaStream.Parts parts, MeterRegistry meters) {
        this.store = store;
        this.sources = sources;
        this.parts = parts;
        leases = new Leases(store);
        fetched = meters.counter("stichtag.relay.fetched");
        lost = meters.counter("stichtag.offsets.lost");
        settings = parts.log().settings();
        settings.putAll(Map.of(
                ConsumerConfig.CLIENT_ID_CONFIG,
                "stichtag-relay-" + UUID.randomUUID(),
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                "5000",
                ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG,
                Integer.toString(3 << 20)));
    }

    /** @param setting the value of {@code STICHTAG_KAFKA_DELIVERY} */
    public static boolean isChosen(@Nullable String setting, boolean withKafka) {
        String delivery = setting == null ? "" : setting.strip().toLowerCase(Locale.ROOT);
        boolean pushed = delivery.equals("pushed");
        if (pushed ? withKafka : delivery.isEmpty() || delivery.equals("consumed")) {
            return pushed;
        }
        throw UserError.invalidSetting(
                "STICHTAG_KAFKA_DELIVERY as consumed, or as pushed beside KAFKA_BOOTSTRAP_SERVERS",
                UserError.quote(delivery),
                pushed ? "Set Kafka's address: the watermark needs its end offsets." : "Correct it, or leave it out.");
    }

    /** @param record with its topic, partition and offset */
    public List<Outcome> accept(InputRecord record) {
        long offset = requireNonNull(record.coordinates().offset());
        Partition partition = new Partition(
                requireNonNull(record.topic()),
                requireNonNull(record.coordinates().partition()));
        return write(List.of(record), partition, new Topics.Range(offset, offset + 1));
    }

    /** @param run the offsets of which these are all the records */
    private List<Outcome> write(List<InputRecord> records, Partition partition, Topics.Range run) {
        ChangeWriter writer = parts.writer();
        return store.await(writer.write(
                writer.validate(records),
                new ChangeWriter.Delivery(
                        true,
                        Set.of(),
                        (batch, outcomes) -> batch.ask(
                                "UPDATE kafka_offset SET next_offset = $4 WHERE topic = $1 AND partition = $2 AND next_offset >= $3 AND next_offset < $4",
                                partition.topic(),
                                partition.number(),
                                run.first(),
                                run.end()))));
    }

    /** Fetches some of what the sender has left out. Returns whether more is waiting; if not, wait {@link #PATIENCE}. */
    public synchronized boolean sweep() {
        try {
            if (leases.hold("relay")) {
                if (toFetch.isEmpty()) {
                    survey();
                }
                Map.copyOf(toFetch).forEach(this::fetch);
                return !toFetch.isEmpty();
            }
        } catch (KafkaException e) {
            // The watermark tells of an outage, and the next survey of offsets that are gone.
            LOG.debug("Kafka does not give the records that were not pushed", e);
        }
        toFetch.clear();
        awaited = Map.of();
        return false;
    }

    private void survey() {
        // Before Kafka is asked, so that a stored offset lies beyond the end only if the topic has lost records.
        Map<Partition, Long> stored = parts.offsets().stored();
        Map<Partition, Topics.Range> ranges = new HashMap<>();
        sources.forEach(source -> ranges.putAll(parts.log().ranges(source)));
        Assignment.recreated(parts.log(), parts.offsets(), ranges.keySet()).forEach((partition, topicId) -> {
            Topics.Range range = requireNonNull(ranges.get(partition));
            Assignment.recordRecreation(parts.gaps(), lost, partition, topicId, range);
            stored.put(partition, range.first());
        });
        Map<Partition, Topics.Range> before = awaited;
        awaited = new HashMap<>();
        ranges.forEach((partition, range) -> {
            long next = next(partition, stored.get(partition), range);
            if (next < range.end()) {
                Topics.Range earlier = before.get(partition);
                (earlier != null && earlier.first() == next ? toFetch : awaited)
                        .put(partition, new Topics.Range(next, range.end()));
            }
        });
    }

    private long next(Partition partition, @Nullable Long stored, Topics.Range range) {
        if (stored == null) {
            store.write("""
                    INSERT INTO kafka_offset AS k (topic, partition, next_offset, owner) VALUES ($1, $2, $3, $4)
                    ON CONFLICT (topic, partition) DO UPDATE SET next_offset = coalesce(k.next_offset, $3)""", partition.topic(), partition.number(), range.first(), UUID.randomUUID());
            return range.first();
        }
        if (range.admits(stored)) {
            return stored;
        }
        Assignment.recordLoss(parts.gaps(), lost, partition, stored, range);
        return range.first();
    }

    private void fetch(Partition partition, Topics.Range missing) {
        if (consumer == null) {
            consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        }
        TopicPartition assigned = Assignment.inKafka(partition);
        consumer.assign(List.of(assigned));
        consumer.seek(assigned, missing.first());
        List<InputRecord> records = PolledRecords.records(consumer.poll(PATIENCE));
        long reached = consumer.position(assigned, PATIENCE);
        toFetch.remove(partition);
        if (reached > missing.first()) {
            write(records, partition, new Topics.Range(missing.first(), reached));
            fetched.increment(records.size());
            if (reached < missing.end()) {
                toFetch.put(partition, new Topics.Range(reached, missing.end()));
            }
        }
    }

    @Override
    public synchronized void close() {
        if (consumer != null) {
            consumer.close();
        }
    }
}
