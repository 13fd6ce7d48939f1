package dev.stichtag.ingest.kafka;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.watermark.Partition;
import dev.stichtag.history.watermark.Topics;
import dev.stichtag.project.Source;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/** Asks Kafka how far its partitions go, through a consumer of no group, and for its topics' ids. */
public final class KafkaTopics implements Topics, AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(3);

    private final Map<String, Object> settings = new HashMap<>();
    private @Nullable KafkaConsumer<byte[], byte[]> consumer;
    private @Nullable Admin admin;

    /** @param client the addresses and credentials of Kafka clients */
    public KafkaTopics(Map<String, Object> client) {
        settings.putAll(client);
        settings.remove(ConsumerConfig.GROUP_ID_CONFIG);
        settings.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
        settings.putAll(Map.of(
                ConsumerConfig.CLIENT_ID_CONFIG, "stichtag-watermark-" + UUID.randomUUID(),
                ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed",
                ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, "false",
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none",
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG, "1",
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, "10",
                ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG, "65536"));
    }

    /** Those of a consumer that joins no group, and never moves by itself. */
    Map<String, Object> settings() {
        return new HashMap<>(settings);
    }

    @Override
    public synchronized Map<Partition, Range> ranges(Source source) {
        Pattern topics = Pattern.compile(source.topicPattern());
        return ranges(consumer().listTopics(PATIENCE).entrySet().stream()
                .filter(topic -> topics.matcher(topic.getKey()).matches())
                .flatMap(topic -> topic.getValue().stream())
                .map(partition -> new Partition(partition.topic(), partition.partition()))
                .toList());
    }

    synchronized Map<Partition, Range> ranges(Collection<Partition> wanted) {
        List<TopicPartition> partitions =
                wanted.stream().map(Assignment::inKafka).toList();
        // The client warns of each offset that it learns of a partition which is not assigned. Nothing is fetched.
        consumer().assign(partitions);
        Map<TopicPartition, Long> firsts = consumer().beginningOffsets(partitions, PATIENCE);
        Map<Partition, Range> ranges = new TreeMap<>();
        consumer()
                .endOffsets(partitions, PATIENCE)
                .forEach((partition, end) -> ranges.put(
                        Assignment.partition(partition), new Range(requireNonNull(firsts.get(partition)), end)));
        return ranges;
    }

    @Override
    public Map<String, String> topicIds(Collection<Partition> partitions) {
        Map<String, String> ids = new HashMap<>();
        admin().describeTopics(
                        partitions.stream().map(Partition::topic).distinct().toList(),
                        new DescribeTopicsOptions().timeoutMs((int) PATIENCE.toMillis()))
                .topicNameValues()
                .forEach((topic, described) -> {
                    try {
                        Uuid id = described
                                .toCompletionStage()
                                .toCompletableFuture()
                                .join()
                                .topicId();
                        // Brokers before 2.8 give no ids.
                        if (id != null && !id.equals(Uuid.ZERO_UUID)) {
                            ids.put(topic, id.toString());
                        }
                    } catch (CompletionException e) {
                        if (!(e.getCause() instanceof UnknownTopicOrPartitionException)) {
                            throw e.getCause() instanceof KafkaException cause ? cause : e;
                        }
                    }
                });
        return ids;
    }

    @Override
    public synchronized boolean isEmpty(Partition partition, Range range) {
        TopicPartition kafkaPartition = Assignment.inKafka(partition);
        consumer().assign(List.of(kafkaPartition));
        try {
            consumer().seek(kafkaPartition, range.first());
            for (int poll = 0; poll < 10 && consumer().position(kafkaPartition, PATIENCE) < range.end(); poll++) {
                for (ConsumerRecord<byte[], byte[]> record : consumer().poll(Duration.ofMillis(100))) {
                    return record.offset() >= range.end();
                }
            }
            return consumer().position(kafkaPartition, PATIENCE) >= range.end();
        } finally {
            consumer().unsubscribe();
        }
    }

    /** Made on first use, since a broker's name may not resolve while it is down. */
    private KafkaConsumer<byte[], byte[]> consumer() {
        if (consumer == null) {
            consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        }
        return consumer;
    }

    private synchronized Admin admin() {
        if (admin == null) {
            Map<String, Object> own = settings();
            own.keySet().retainAll(AdminClientConfig.configNames());
            admin = Admin.create(own);
        }
        return admin;
    }

    @Override
    public synchronized void close() {
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
        if (consumer != null) {
            consumer.close();
        }
    }
}
