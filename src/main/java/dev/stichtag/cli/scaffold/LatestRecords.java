package dev.stichtag.cli.scaffold;

import static java.util.Objects.requireNonNull;

import dev.stichtag.ingest.kafka.PolledRecords;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.value.UserError;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads the newest records of Kafka topics. It joins no group and commits nothing. */
public final class LatestRecords {
    private static final String SERVERS = "KAFKA_BOOTSTRAP_SERVERS";
    private static final Duration PATIENCE = Duration.ofSeconds(15);

    /** Enough to see past tombstones, and to meet each table of a merged topic that is in use. */
    private static final int RECORDS_PER_PARTITION = 1000;

    private LatestRecords() {}

    /** @param environment where {@code KAFKA_SASL_MECHANISM} is the client's {@code sasl.mechanism}, and so on */
    public static void read(List<Pattern> topics, Map<String, String> environment, Consumer<InputRecord> each) {
        try (KafkaConsumer<byte[], byte[]> consumer =
                new KafkaConsumer<>(settings(environment), new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = partitions(consumer.listTopics(PATIENCE), topics);
            consumer.assign(partitions);
            Map<TopicPartition, Long> ends = new HashMap<>(consumer.endOffsets(partitions, PATIENCE));
            consumer.beginningOffsets(partitions, PATIENCE)
                    .forEach((partition, first) -> consumer.seek(
                            partition, Math.max(first, requireNonNull(ends.get(partition)) - RECORDS_PER_PARTITION)));
            long lastHeard = System.nanoTime();
            while (!ends.isEmpty()) {
                for (InputRecord record : PolledRecords.records(consumer.poll(Duration.ofMillis(100)))) {
                    each.accept(record);
                    lastHeard = System.nanoTime();
                }
                List<TopicPartition> done = ends.keySet().stream()
                        .filter(partition ->
                                consumer.position(partition, PATIENCE) >= requireNonNull(ends.get(partition)))
                        .toList();
                consumer.pause(done);
                done.forEach(ends::remove);
                if (System.nanoTime() - lastHeard > PATIENCE.toNanos()) {
                    throw unavailable("no more records of " + ends.keySet());
                }
            }
        } catch (KafkaException e) {
            // Only the kind of failure is named, since a message about the settings may quote a password.
            throw unavailable(
                    (e.getCause() == null ? e : e.getCause()).getClass().getSimpleName());
        }
    }

    private static Map<String, Object> settings(Map<String, String> environment) {
        if (environment.getOrDefault(SERVERS, "").isBlank()) {
            throw UserError.invalid(
                    "no_kafka", "Kafka's address in " + SERVERS, "none", "Set it, such as to 127.0.0.1:9092.");
        }
        Map<String, Object> settings = new HashMap<>();
        for (String name : ConsumerConfig.configNames()) {
            String value =
                    environment.get("KAFKA_" + name.toUpperCase(Locale.ROOT).replace('.', '_'));
            if (value != null && !name.startsWith("group.")) {
                settings.put(name, value);
            }
        }
        settings.putAll(Map.of(
                ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, "false",
                ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, "false",
                ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed",
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest"));
        return settings;
    }

    private static List<TopicPartition> partitions(Map<String, List<PartitionInfo>> existing, List<Pattern> topics) {
        for (Pattern topic : topics) {
            if (existing.keySet().stream().noneMatch(topic.asMatchPredicate())) {
                throw UserError.unknown("topic", topic.pattern(), existing.keySet());
            }
        }
        return existing.values().stream()
                .flatMap(List::stream)
                .filter(partition -> topics.stream()
                        .anyMatch(topic -> topic.matcher(partition.topic()).matches()))
                .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                .toList();
    }

    private static UserError unavailable(String found) {
        return UserError.unavailable(
                "kafka_unavailable",
                "an answer from Kafka",
                found,
                "Check " + SERVERS + " and the other KAFKA_ settings.");
    }
}
