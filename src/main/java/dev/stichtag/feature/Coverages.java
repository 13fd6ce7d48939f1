package dev.stichtag.feature;

import dev.stichtag.feature.engine.timeline.StoreHead;
import dev.stichtag.history.Horizon;
import dev.stichtag.history.ImportBounds;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.StreamTraits;
import dev.stichtag.history.quarantine.QuarantineImpact;
import dev.stichtag.history.watermark.OffsetGaps;
import dev.stichtag.history.watermark.Staleness;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.source.debezium.StreamTrait;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.SqlQuoting;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Reads the {@link Coverage} of tables at a batch. Only a later batch changes that, so the newest batch's is kept for the next read. */
final class Coverages {
    private static final int KEPT = 1000;

    private static final String COVERAGE = """
            SELECT b.number, b.stored_us, micros(clock_timestamp()), t.id,
                   (SELECT %1$s FROM watermark w WHERE w.source_id = t.source_id AND w.number <= b.number ORDER BY w.number DESC LIMIT 1),
                   CASE WHEN c.number IS NOT NULL THEN c.start_us ELSE
                   (SELECT coalesce(CASE WHEN bool_or(observed AND table_id = t.id) THEN min(start_us) FILTER (WHERE table_id = t.id) END, min(start_us))
                    FROM history_start s WHERE s.source_id = t.source_id AND %2$s) END,
                   least(%3$s, %4$s),
                   EXISTS (SELECT FROM grouping g WHERE g.id = ANY($4) AND g.retired_after < b.number),
                   (SELECT l.loss FROM lossy_source l WHERE l.source_id = t.source_id AND l.number <= b.number AND (l.ended_by > b.number) IS NOT FALSE),
                   %5$s, %6$s, %7$s AS fresh_through_us, %8$s AS dated_by_start, %9$s AS horizon
            FROM (SELECT number, stored_us, known_floor(number) AS floor FROM batch
                  WHERE number = ANY($1) OFFSET 0) b,
                 unnest($2::int[], $3::int[]) t (id, source_id)
                 LEFT JOIN LATERAL (SELECT * FROM capture_start WHERE table_id = t.id AND number <= b.number ORDER BY number DESC LIMIT 1) c ON true""".formatted(
            Watermarks.ofTable("w", "t.id"),
            KnownAt.by("s.batch_id", "b.number", "b.floor"),
            QuarantineImpact.since("-t.id", SqlQuoting.literal(QuarantineImpact.BROKEN), "b.number", "b.floor"),
            QuarantineImpact.since("-t.id", SqlQuoting.literal(QuarantineImpact.UNPLACED), "b.number", "b.floor"),
            OffsetGaps.knownAt("t.source_id", "b.number"),
            ImportBounds.knownAt("t.id", "b.number", "b.floor"),
            Staleness.freshThrough("t.source_id", "b.number"),
            StreamTraits.knownAt(StreamTrait.DATED_BY_START, "t.id", "b.number", "b.floor"),
            Horizon.ofTable("t.id"));

    private final StoreReader store;
    private final Map<Asked, Kept> newest = new ConcurrentHashMap<>();

    /**
     * @param clockMicros the store's time when it was asked
     * @param retired whether an entity index of the definition was no longer kept up by then
     */
    record AtBatch(long number, long storedMicros, long clockMicros, boolean retired, Map<Integer, Coverage> byTable) {
        AtBatch askedAt(long micros) {
            return new AtBatch(number, storedMicros, micros, retired, byTable);
        }
    }

    /**
     * Readers of one batch share one statement. A memoized {@link Uni} would not do: it can give its item to a second thread
     * before its subscription, and a {@code chain} then takes that item for its own input.
     */
    private record Kept(long number, long storedMicros, CompletableFuture<@Nullable AtBatch> read) {
        boolean isOf(StoreHead.Newest head) {
            return number == head.number() && storedMicros == head.storedMicros() && !read.isCompletedExceptionally();
        }
    }

    private record Asked(int definitionId, List<Integer> tableIds) {}

    Coverages(StoreReader store) {
        this.store = store;
    }

    /** Its stored time tells a batch from one of the same number before a restore. */
    Uni<@Nullable AtBatch> newest(StoreHead.Newest head, Definition definition, List<StoredTable> tables) {
        Asked asked =
                new Asked(definition.id(), tables.stream().map(StoredTable::id).toList());
        Kept kept = newest.get(asked);
        if (kept == null || !kept.isOf(head)) {
            if (newest.size() >= KEPT) {
                newest.clear();
            }
            kept = new Kept(head.number(), head.storedMicros(), new CompletableFuture<>());
            at(head.number(), definition, tables)
                    .subscribe()
                    .with(kept.read::complete, kept.read::completeExceptionally);
            newest.put(asked, kept);
        }
        // A copy, since a reader that gives up cancels it.
        return Uni.createFrom()
                .completionStage(kept.read::copy)
                .map(batch -> batch == null ? null : batch.askedAt(head.clockMicros()));
    }

    /** Null if the store has no such batch. */
    Uni<@Nullable AtBatch> at(long number, Definition definition, List<StoredTable> tables) {
        return read(store, List.of(number), definition, tables).map(batches -> batches.get(number));
    }

    /** By number, for those that the store has. */
    static Uni<Map<Long, AtBatch>> read(
            StoreReader sql, Collection<Long> numbers, Definition definition, List<StoredTable> tables) {
        return sql.ask(
                        COVERAGE,
                        numbers.toArray(Long[]::new),
                        tables.stream().map(StoredTable::id).toArray(Integer[]::new),
                        tables.stream().map(StoredTable::sourceId).toArray(Integer[]::new),
                        definition.entityIndexIds().toArray(Integer[]::new))
                .map(rows -> {
                    Map<Long, AtBatch> batches = new HashMap<>();
                    for (Row row : rows) {
                        batches.computeIfAbsent(
                                        row.getLong(0),
                                        number -> new AtBatch(
                                                number,
                                                row.getLong(1),
                                                row.getLong(2),
                                                row.getBoolean(7),
                                                new HashMap<>()))
                                .byTable
                                .put(row.getInteger(3), coverage(row, tables));
                    }
                    return batches;
                });
    }

    private static Coverage coverage(Row row, List<StoredTable> tables) {
        String name = tables.stream()
                .filter(table -> table.id() == row.getInteger(3))
                .findFirst()
                .orElseThrow()
                .name();
        ImportBounds imported = ImportBounds.of(row, 10);
        return new Coverage(
                name,
                row.getLong(4),
                imported.startWith(row.getLong(5)),
                row.getLong(6),
                row.getString(8),
                OffsetGaps.spans(row.getArrayOfLongs(9)),
                imported,
                row.getBoolean("dated_by_start"),
                row.getLong("fresh_through_us"),
                false,
                Horizon.of(row, "horizon"));
    }
}
