package dev.stichtag.ingest.kafka;

import dev.stichtag.history.watermark.Partition;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.KafkaCoordinates;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;

/** What a poll of Kafka holds, in our own terms. */
public final class PolledRecords {
    private PolledRecords() {}

    static Map<Partition, Long> nextOffsets(ConsumerRecords<?, ?> polled) {
        Map<Partition, Long> next = new HashMap<>();
        for (TopicPartition partition : polled.partitions()) {
            List<? extends ConsumerRecord<?, ?>> records = polled.records(partition);
            if (!records.isEmpty()) {
                next.put(
                        Assignment.partition(partition),
                        records.get(records.size() - 1).offset() + 1);
            }
        }
        return next;
    }

    public static List<InputRecord> records(ConsumerRecords<?, ?> polled) {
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
                    new KafkaCoordinates(record.topic(), record.partition(), record.offset()),
                    record.timestamp(),
                    headers,
                    (byte[]) record.key(),
                    (byte[]) record.value()));
        }
        return records;
    }
}
