package dev.stichtag.ingest;

import static java.util.Objects.requireNonNull;

import dev.stichtag.change.Coordinates;
import dev.stichtag.change.InputRecord;
import dev.stichtag.watermark.Offsets;
import dev.stichtag.watermark.Partition;
import io.smallrye.common.annotation.Identifier;
import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfigBuilder;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.smallrye.reactive.messaging.kafka.KafkaConnector;
import io.smallrye.reactive.messaging.kafka.KafkaConsumerRebalanceListener;
import io.smallrye.reactive.messaging.kafka.api.IncomingKafkaRecordBatchMetadata;
import jakarta.enterprise.context.ApplicationScoped;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.eclipse.microprofile.reactive.messaging.Message;
import org.eclipse.microprofile.reactive.messaging.spi.Connector;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The pipeline from Quarkus's Kafka connector to the store. Only so many polls are in flight; beyond that the connector
 * pauses its partitions and stays in its group, which is also what happens while the store is down.
 */
@ApplicationScoped
@Identifier(KafkaStream.CHANNEL)
public class KafkaStream implements KafkaConsumerRebalanceListener {
    static final String CHANNEL = "changes";

    private static final Logger LOG = Logger.getLogger(KafkaStream.class);
    private static final int POLLS_IN_FLIGHT = 8;

    /** Settings that a user's {@code KAFKA_…} variables may override. */
    private static final Map<String, String> DEFAULTS = Map.of(
            "group.id", "stichtag",
            "max.poll.records", "5000",
            "fetch.max.bytes", Integer.toString(8 << 20),
            "max.partition.fetch.bytes", Integer.toString(3 << 20),
            "receive.buffer.bytes", "-1",
            "session.timeout.ms", "10000",
            // Debezium creates a topic with its first record.
            "metadata.max.age.ms", "2000");

    private final KafkaConnector connector;
    private final Set<Partition> assigned = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Running running;
    private volatile @Nullable Throwable halt;

    private record Running(Offsets offsets, Lanes lanes, AtomicReference<@Nullable Cancellable> subscription) {}

    KafkaStream(@Connector(KafkaConnector.CONNECTOR_NAME) KafkaConnector connector) {
        this.connector = connector;
    }

    /** @param client the addresses and credentials of Kafka clients */
    public void start(String topicPattern, Map<String, Object> client, Writer writer, Offsets offsets) {
        Lanes lanes = new Lanes(writer, offsets, this::reclaim);
        Running started = new Running(offsets, lanes, new AtomicReference<>());
        running = started;
        Map<String, String> settings = settings(topicPattern, client);
        started.subscription.set(Multi.createFrom()
                .publisher(connector.getPublisher(new SmallRyeConfigBuilder()
                        .withSources(new PropertiesConfigSource(settings, CHANNEL, 100))
                        .build()))
                .onItem()
                .transformToUni(poll ->
                        lanes.submit(records(poll)).chain(() -> Uni.createFrom().completionStage(poll.ack())))
                .merge(POLLS_IN_FLIGHT)
                .subscribe()
                .with(stored -> {}, failure -> {
                    halt = failure;
                    LOG.error("The Kafka consumer has failed", failure);
                }));
    }

    private static Map<String, String> settings(String topicPattern, Map<String, Object> client) {
        Map<String, String> settings = new HashMap<>(DEFAULTS);
        client.forEach((name, value) -> settings.put(name, value.toString()));
        settings.putAll(Map.of(
                "channel-name",
                CHANNEL,
                "topic",
                topicPattern,
                "pattern",
                "true",
                "batch",
                "true",
                "cloud-events",
                "false",
                "health-enabled",
                "false",
                "tracing-enabled",
                "false",
                "lazy-client",
                "true",
                "consumer-rebalance-listener.name",
                CHANNEL));
        // The store's offsets are the ones that count. Kafka's are committed after them, for those who read lag there.
        settings.putAll(Map.of(
                "commit-strategy",
                "latest",
                "enable.auto.commit",
                "false",
                "auto.offset.reset",
                "earliest",
                "isolation.level",
                "read_committed",
                "allow.auto.create.topics",
                "false",
                "poll-timeout",
                "100",
                "key.deserializer",
                ByteArrayDeserializer.class.getName(),
                "value.deserializer",
                ByteArrayDeserializer.class.getName()));
        return settings;
    }

    private static List<InputRecord> records(Message<?> poll) {
        ConsumerRecords<?, ?> polled = poll.getMetadata(IncomingKafkaRecordBatchMetadata.class)
                .orElseThrow()
                .getRecords();
        List<InputRecord> records = new ArrayList<>(polled.count());
        for (ConsumerRecord<?, ?> record : polled) {
            Map<String, String> headers = Map.of();
            for (Header header : record.headers()) {
                if (InputRecord.keepsHeader(header.key()) && header.value() != null) {
                    headers = new LinkedHashMap<>(headers);
                    headers.put(header.key(), InputRecord.headerText(header.key(), header.value()));
                }
            }
            records.add(new InputRecord(
                    new Coordinates(record.topic(), record.partition(), record.offset()),
                    record.timestamp(),
                    headers,
                    (byte[]) record.key(),
                    (byte[]) record.value()));
        }
        return records;
    }

    /** Runs on the polling thread, and holds it until the store has answered. */
    @Override
    public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        Running current = running;
        if (current == null || partitions.isEmpty()) {
            return;
        }
        List<Partition> claimed =
                partitions.stream().map(KafkaStream::partition).toList();
        Map<Partition, Long> stored = current.lanes.despiteOutage(() -> current.offsets.claim(claimed));
        if (stored == null) {
            return;
        }
        assigned.addAll(claimed);
        // First, since a question to the broker can fail, and the group's own offset must never be used.
        for (TopicPartition partition : partitions) {
            Long offset = stored.get(partition(partition));
            if (offset == null) {
                consumer.seekToBeginning(List.of(partition));
            } else {
                consumer.seek(partition, offset);
            }
        }
        Map<TopicPartition, Long> firsts = consumer.beginningOffsets(partitions);
        Map<TopicPartition, OffsetAndMetadata> resumed = new HashMap<>();
        consumer.endOffsets(partitions).forEach((partition, end) -> {
            long first = requireNonNull(firsts.get(partition));
            long offset = stored.getOrDefault(partition(partition), first);
            if (offset < first || offset > end) {
                LOG.errorf(
                        "Kafka no longer has offset %d of %s, only %d to %d. Changes may be lost: take a new snapshot.",
                        offset, partition(partition), first, end);
                current.lanes.despiteOutage(() -> current.offsets.skipGap(partition(partition), offset, first));
                consumer.seek(partition, first);
            }
            resumed.put(partition, new OffsetAndMetadata(offset < first || offset > end ? first : offset));
        });
        consumer.commitAsync(resumed, (committed, failure) -> {});
    }

    @Override
    public void onPartitionsRevoked(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        partitions.forEach(partition -> assigned.remove(partition(partition)));
    }

    /** A pod that woke from a long pause may have claimed what Kafka has since given to us. */
    private void reclaim(Set<Partition> fenced) {
        Running current = running;
        List<Partition> ours = fenced.stream().filter(assigned::contains).toList();
        if (current != null && !ours.isEmpty()) {
            current.lanes.despiteOutage(() -> current.offsets.claim(ours));
        }
    }

    /** Why consumption has stopped for good, or null. */
    public @Nullable Throwable halt() {
        Running current = running;
        return halt != null || current == null ? halt : current.lanes.halt();
    }

    public void stop() {
        Running current = running;
        running = null;
        if (current != null) {
            current.lanes.close();
            Cancellable subscription = current.subscription.get();
            if (subscription != null) {
                subscription.cancel();
            }
        }
    }

    private static Partition partition(TopicPartition partition) {
        return new Partition(partition.topic(), partition.partition());
    }
}
