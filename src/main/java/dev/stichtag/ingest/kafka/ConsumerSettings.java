package dev.stichtag.ingest.kafka;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.RoundRobinAssignor;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** How {@link KafkaStream}'s connector and its consumer are set up. */
public final class ConsumerSettings {
    static final Duration POLL_TIMEOUT = Duration.ofMillis(100);
    private static final Duration SESSION_TIMEOUT = Duration.ofSeconds(10);

    /** Settings that a user's {@code KAFKA_…} variables may override. */
    private static final Map<String, String> DEFAULTS = Map.of(
            "group.id", "stichtag",
            "max.poll.records", "1500",
            "max.partition.fetch.bytes", "1500000",
            "fetch.max.bytes", Integer.toString(8 << 20),
            "receive.buffer.bytes", "-1",
            "session.timeout.ms", Long.toString(SESSION_TIMEOUT.toMillis()),
            // Also how long a rebalance waits for a member that is gone. No pod needs more: a pod that cannot write
            // goes on polling with its partitions paused, and one that the group drops is fenced in the store.
            "max.poll.interval.ms", "45000",
            // Kafka's default, the range assignor, gives partition 0 of every topic to one pod. It stays as the second
            // choice, since a group admits only members that share an assignor with all the others.
            "partition.assignment.strategy", RoundRobinAssignor.class.getName() + "," + RangeAssignor.class.getName(),
            // Debezium creates a topic with its first record.
            "metadata.max.age.ms", "2000");

    private ConsumerSettings() {}

    /** How long the group waits for a pod that is silent. */
    public static Duration sessionTimeout(Map<String, Object> client) {
        String millis = String.valueOf(client.get("session.timeout.ms")).strip();
        return millis.matches("\\d{1,9}") ? Duration.ofMillis(Long.parseLong(millis)) : SESSION_TIMEOUT;
    }

    static Map<String, String> of(String channel, String topicPattern, Map<String, Object> client) {
        Map<String, String> settings = new HashMap<>(DEFAULTS);
        client.forEach((name, value) -> settings.put(name, value.toString()));
        settings.putAll(Map.of(
                "channel-name",
                channel,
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
                KafkaStream.CHANNEL));
        // The store's offsets are the ones that count. Kafka's are committed after them, for those who read lag there.
        settings.putAll(Map.of(
                "commit-strategy",
                "latest",
                "enable.auto.commit",
                "false",
                "auto.offset.reset",
                "none",
                "retry-max-wait",
                "2",
                "isolation.level",
                "read_committed",
                "allow.auto.create.topics",
                "false",
                "poll-timeout",
                Long.toString(POLL_TIMEOUT.toMillis()),
                "key.deserializer",
                ByteArrayDeserializer.class.getName(),
                "value.deserializer",
                ByteArrayDeserializer.class.getName()));
        return settings;
    }
}
