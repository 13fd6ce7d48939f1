package dev.stichtag.cli.demo;

import dev.stichtag.store.embedded.LocalServerFailure;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Fetches single records from Kafka. */
final class KafkaRecords {
    private KafkaRecords() {}

    /** The record at an offset, as a line for {@code POST /v1/changes}. */
    static byte[] line(String bootstrapServers, String topic, int partition, long offset) {
        try (KafkaConsumer<String, String> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", bootstrapServers), new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(new TopicPartition(topic, partition)));
            consumer.seek(new TopicPartition(topic, partition), offset);
            for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(30))) {
                return Json.write(Fields.of("topic", topic)
                                .and("key", record.key())
                                .and("payload", record.value()))
                        .getBytes(StandardCharsets.UTF_8);
            }
        }
        throw new LocalServerFailure("Kafka did not give offset " + offset + " of " + topic + ".");
    }
}
