package dev.stichtag.history.watermark;

import dev.stichtag.history.StoredCatalog;
import dev.stichtag.project.Source;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Micros;
import io.vertx.sqlclient.Row;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Offsets that Kafka dropped before they were read, and stretches of a captured log that were not read. A gap holds its source's watermark, until a reconciliation or an
 * operator moves that past the time at which the gap was noticed.
 */
public final class OffsetGaps {
    private final StoreWriter store;
    private final StoredCatalog catalog;
    private final List<Source> sources;

    /**
     * The instants at which history may lack changes: after the first, and before the second.
     *
     * @param passedMicros {@link Long#MAX_VALUE} while the gap holds the watermark
     */
    public record Span(long afterMicros, long passedMicros, boolean inKafka) {
        /** Whether an answer that depends on the commits from one instant through another may lack any. */
        public boolean touches(long fromMicros, long throughMicros) {
            return throughMicros > afterMicros && (fromMicros < passedMicros || passedMicros == Long.MAX_VALUE);
        }
    }

    OffsetGaps(StoreWriter store, StoredCatalog catalog, Collection<Source> sources) {
        this.store = store;
        this.catalog = catalog;
        this.sources = List.copyOf(sources);
    }

    /** The SQL for a source's gaps as known at a batch, which {@link #spans} reads. */
    public static String knownAt(String sourceId, String number) {
        return """
                ARRAY(SELECT unnest(ARRAY[coalesce(kg.after_us, %3$d), coalesce((
                          SELECT min(kw.watermark_us) FROM watermark kw
                          WHERE kw.source_id = kg.source_id AND kw.watermark_us >= kg.noticed_us AND kw.number <= %2$s), %4$d), (kg.topic IS NOT NULL)::int])
                      FROM kafka_gap kg WHERE kg.source_id = %1$s AND kg.number <= %2$s)""".formatted(sourceId, number, -Long.MAX_VALUE, Long.MAX_VALUE);
    }

    public static List<Span> spans(Long[] known) {
        return IntStream.range(0, known.length / 3)
                .mapToObj(i -> new Span(known[3 * i], known[3 * i + 1], known[3 * i + 2] == 1))
                .toList();
    }

    /**
     * Records that the offsets from {@code next} on are gone, and moves the stored offset to the first that Kafka has. A batch may
     * have stored a few more meanwhile.
     *
     * @return the first offset that is lost; null if none is, or if that is on record already
     */
    public @Nullable Long skip(Partition partition, long next, long resumed) {
        return store.batch(batch -> {
                    Optional<Long> lost = batch.first(
                            row -> row.getLong(0), """
                    SELECT greatest(next_offset, $4) FROM kafka_offset
                    WHERE topic = $1 AND partition = $2 AND next_offset <> $3 AND (next_offset <= $4 OR next_offset < $3) FOR UPDATE""", partition.topic(), partition.number(), resumed, next);
                    lost.ifPresent(first -> {
                        batch.rows(
                                "UPDATE kafka_offset SET next_offset = $3 WHERE topic = $1 AND partition = $2",
                                partition.topic(),
                                partition.number(),
                                resumed);
                        record(batch, partition, first, resumed, false);
                    });
                    return lost;
                })
                .orElse(null);
    }

    /**
     * Records that a topic was made anew, and moves the stored offset to the new one's first. Nothing says what the old
     * one held beyond that offset.
     *
     * @return false if that is on record already
     */
    public boolean restart(Partition partition, String topicId, long first) {
        return store.batch(batch -> {
            List<Row> before = batch.rows(
                    "SELECT coalesce(next_offset, 0) FROM kafka_offset WHERE topic = $1 AND partition = $2 AND topic_id <> $3 FOR UPDATE",
                    partition.topic(),
                    partition.number(),
                    topicId);
            if (!before.isEmpty()) {
                batch.rows(
                        "UPDATE kafka_offset SET topic_id = $3, next_offset = $4 WHERE topic = $1 AND partition = $2",
                        partition.topic(),
                        partition.number(),
                        topicId,
                        first);
                record(batch, partition, before.get(0).getLong(0), first, true);
            }
            return !before.isEmpty();
        });
    }

    private void record(Batch batch, Partition partition, long next, long resumed, boolean recreated) {
        // Heartbeats and markers hold no rows, and a transaction that lacks its END holds the watermark by itself.
        Integer sourceId = sources.stream()
                .filter(source ->
                        partition.topic().matches(source.topicPattern()) && !source.isControlTopic(partition.topic()))
                .map(source -> catalog.sourceId(source.name()))
                .findFirst()
                .orElse(null);
        batch.rows("""
                INSERT INTO kafka_gap VALUES ($1, $2, $3, $4, micros(clock_timestamp()), $5, $6,
                    (SELECT max(watermark_us) FROM watermark WHERE source_id = $5), $7)""", partition.topic(), partition.number(), next, resumed, sourceId, batch.number(), recreated);
    }

    /** @param always whether it reaches back to the start of history, and not only to the watermark */
    public static void recordInLog(Batch batch, int sourceId, boolean always) {
        batch.rows("""
                INSERT INTO kafka_gap (noticed_us, source_id, number, after_us)
                VALUES (micros(clock_timestamp()), $1, $2, (SELECT max(watermark_us) FROM watermark WHERE source_id = $1 AND NOT $3))""", sourceId, batch.number(), always);
    }

    /** If a gap holds the source's watermark. */
    public static void askForReconciliation(Batch batch, int sourceId) {
        batch.send("""
                UPDATE reconciliation_schedule SET asked_us = greatest(micros(clock_timestamp()), done_us + 1) WHERE source_id = $1 AND EXISTS (
                    SELECT FROM kafka_gap WHERE source_id = $1 AND noticed_us > coalesce((SELECT max(watermark_us) FROM watermark WHERE source_id = $1), 0))""", sourceId);
    }

    /** Why a watermark must stay where it is, or null. */
    static @Nullable String holding(StoreReader sql, int sourceId, @Nullable Long watermarkMicros) {
        return sql.first(
                        OffsetGaps::describe,
                        "SELECT topic, partition, stored_next, noticed_us, recreated FROM kafka_gap WHERE source_id = $1 AND noticed_us > $2 ORDER BY noticed_us DESC LIMIT 1",
                        sourceId,
                        watermarkMicros == null ? 0L : watermarkMicros)
                .orElse(null);
    }

    private static String describe(Row row) {
        return (row.getString(0) == null
                        ? "the snapshot shows no deletes from before it"
                        : row.getBoolean(4)
                                ? "the topic " + row.getString(0)
                                        + " was made anew, and the old one may have held more than was read"
                                : "Kafka lost offset " + row.getLong(2) + " of "
                                        + new Partition(row.getString(0), row.getInteger(1))
                                        + " before it was read")
                + "; reconcile, or force the watermark through "
                + Micros.text(row.getLong(3));
    }
}
