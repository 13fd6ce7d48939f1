package dev.stichtag.history.watermark;

import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Micros;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeSet;
import java.util.UUID;

/**
 * The Kafka offsets in the store, which outrank those of the consumer group. A pod claims a partition when Kafka
 * assigns it, and from then on no earlier owner can move its offset.
 */
public final class StoredOffsets {
    private final StoreWriter store;
    private final UUID owner = UUID.randomUUID();

    public StoredOffsets(StoreWriter store) {
        this.store = store;
    }

    /** Returns the next offset to read, for the partitions that have one. */
    public Map<Partition, Long> claim(Collection<Partition> partitions) {
        return byPartition(
                store.batch(batch -> rows(new TreeSet<>(partitions), owner).run(batch, """
                INSERT INTO kafka_offset (topic, partition, owner) SELECT topic, partition, $1 FROM <rows>
                ON CONFLICT (topic, partition) DO UPDATE SET owner = excluded.owner RETURNING topic, partition, next_offset""")));
    }

    /** Moves offsets forward with a batch. Returns the partitions that another pod has claimed since. */
    public Uni<Set<Partition>> advance(Batch batch, SortedMap<Partition, Long> next) {
        return rows(next.keySet(), owner)
                .bigint("next_offset", next::get)
                .ask(batch, """
                        UPDATE kafka_offset k SET next_offset = greatest(k.next_offset, r.next_offset) FROM <rows>
                        WHERE k.topic = r.topic AND k.partition = r.partition AND k.owner = $1
                        RETURNING k.topic, k.partition, k.next_offset""")
                .map(moved -> {
                    Set<Partition> fenced = new HashSet<>(next.keySet());
                    fenced.removeAll(byPartition(moved).keySet());
                    return fenced;
                });
    }

    /** Moves an offset forward, whoever owns it. Every record before it must be stored. */
    public void raise(Partition partition, long next) {
        store.write(
                "UPDATE kafka_offset SET next_offset = greatest(next_offset, $3) WHERE topic = $1 AND partition = $2",
                partition.topic(),
                partition.number(),
                next);
    }

    /**
     * Those of these partitions whose stored offset counts the records of an earlier topic of the same name. An offset
     * that has no topic id yet gets the present one.
     *
     * @param topicIds as Kafka has them now, by name
     */
    public Set<Partition> recreated(Collection<Partition> partitions, Map<String, String> topicIds) {
        Set<Partition> recreated = new TreeSet<>();
        for (Row row : new BulkRows<>(partitions.stream()
                        .filter(partition -> topicIds.containsKey(partition.topic()))
                        .toList())
                .text("topic", Partition::topic)
                .integer("partition", Partition::number)
                .text("topic_id", partition -> topicIds.get(partition.topic()))
                .run(store, """
                        SELECT k.topic, k.partition, k.topic_id FROM <rows>, kafka_offset k
                        WHERE k.topic = r.topic AND k.partition = r.partition AND k.topic_id IS DISTINCT FROM r.topic_id""")) {
            Partition partition = new Partition(row.getString("topic"), row.getInteger("partition"));
            if (row.getString("topic_id") == null) {
                store.write(
                        "UPDATE kafka_offset SET topic_id = coalesce(topic_id, $3) WHERE topic = $1 AND partition = $2",
                        partition.topic(),
                        partition.number(),
                        topicIds.get(partition.topic()));
            } else {
                recreated.add(partition);
            }
        }
        return recreated;
    }

    public record KafkaGap(
            String topic,
            int partition,
            long storedOffset,
            long resumedFrom,
            Instant noticed,
            boolean topicRecreated) {}

    public List<KafkaGap> gaps() {
        return store.list(
                row -> new KafkaGap(
                        row.getString("topic"),
                        row.getInteger("partition"),
                        row.getLong("stored_next"),
                        row.getLong("resumed_from"),
                        Micros.instant(row.getLong("noticed_us")),
                        row.getBoolean("recreated")),
                "SELECT * FROM kafka_gap WHERE topic IS NOT NULL ORDER BY noticed_us DESC LIMIT 100");
    }

    public Map<Partition, Long> stored() {
        return byPartition(store.rows("SELECT topic, partition, next_offset FROM kafka_offset"));
    }

    private static BulkRows<Partition> rows(Collection<Partition> partitions, UUID owner) {
        return new BulkRows<>(List.copyOf(partitions), owner)
                .text("topic", Partition::topic)
                .integer("partition", Partition::number);
    }

    private static Map<Partition, Long> byPartition(List<Row> rows) {
        Map<Partition, Long> offsets = new HashMap<>();
        rows.stream()
                .filter(row -> row.getLong(2) != null)
                .forEach(row -> offsets.put(new Partition(row.getString(0), row.getInteger(1)), row.getLong(2)));
        return offsets;
    }
}
