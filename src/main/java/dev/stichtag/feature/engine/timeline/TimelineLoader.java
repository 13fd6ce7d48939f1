package dev.stichtag.feature.engine.timeline;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.history.index.DeltaWriter;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collector;
import org.jspecify.annotations.Nullable;

/** Reads the timelines of some entities of one entity index, or only what they lack, in one statement. */
final class TimelineLoader {
    /** Sealed rows of one entity in one statement, which has a time limit. */
    private static final int PAGE = 2000;

    /**
     * For each entity its deltas, and its marks, of which most indexes have none. A page ends with a batch number, which
     * holds whatever is sealed or merged before the next one.
     */
    private static final String LOAD = """
            SELECT q.i::int, p.last_number, d.*
            FROM unnest($1::text[], $2::int[], $3::bigint[], $4::bigint[])
                WITH ORDINALITY q (entity, bucket, first_id, after, i)
            LEFT JOIN LATERAL (
                SELECT last_number FROM %1$s WHERE entity = q.entity AND last_number > q.after
                ORDER BY last_number OFFSET %4$d LIMIT 1) p ON true,
            LATERAL (
                SELECT number, deltas, NULL::int AS mark, NULL::bigint AS at_us, NULL::bigint AS detail FROM %3$s d
                UNION ALL
                SELECT (SELECT number FROM batch WHERE id = batch_id), NULL, mark, at_us, detail FROM (
                    SELECT batch_id, min(event_us), 0, (SELECT number FROM batch WHERE id = closed_by) FROM doubt
                    WHERE scope = %2$d AND entity = q.entity GROUP BY batch_id, closed_by
                    UNION ALL
                    SELECT batch_id, at_us, 1, min(wrong_from_us) FROM repair_mark
                    WHERE grouping_id = %2$d AND entity = q.entity GROUP BY batch_id, at_us
                    UNION ALL
                    SELECT batch_id, at_us, 3, sign FROM contradiction WHERE scope = %2$d AND entity = q.entity
                    OFFSET 0) m (batch_id, at_us, mark, detail)
                WHERE $5 AND (
                    EXISTS (SELECT FROM doubt WHERE scope = %2$d)
                    OR EXISTS (SELECT FROM repair_mark WHERE grouping_id = %2$d)
                    OR EXISTS (SELECT FROM contradiction WHERE scope = %2$d))) d""";

    private static final Map<Integer, String> STATEMENTS = new ConcurrentHashMap<>();

    private TimelineLoader() {}

    /** One entity's part in a load. */
    static final class Load {
        private final EntityTimeline.Builder timeline;
        private final long firstId;
        private long afterNumber;
        private @Nullable Long endOfPage;

        /** @param firstId no batch after that of the start has a lower id */
        Load(TimelineKey key, @Nullable EntityTimeline start, long firstId) {
            timeline = new EntityTimeline.Builder(key, start);
            afterNumber = start == null ? 0 : start.loaded.number();
            this.firstId = firstId;
        }
    }

    /** @param loads all of one entity index and kind */
    static Uni<List<EntityTimeline>> load(
            StoreReader sql, Generation generation, List<Load> loads, StoreHead.Position through) {
        return generation
                .columns(sql, loads.get(0).timeline.key.entityIndexId())
                .chain(columns -> pages(sql, loads, columns, through.number(), true))
                .map(done ->
                        loads.stream().map(load -> load.timeline.build(through)).toList());
    }

    private static Uni<Void> pages(
            StoreReader sql, List<Load> loads, List<String> columns, long throughNumber, boolean withMarks) {
        Collector<Row, List<Load>, List<Load>> taking = Collector.of(
                () -> loads,
                (all, row) -> take(all.get(row.getInteger(0) - 1), row, columns, throughNumber),
                (one, same) -> one);
        return sql.collect(
                        STATEMENTS.computeIfAbsent(
                                loads.get(0).timeline.key.entityIndexId(), TimelineLoader::statement),
                        taking,
                        loads.stream().map(load -> load.timeline.key.entity()).toArray(String[]::new),
                        loads.stream()
                                .map(load -> DeltaWriter.bucket(load.timeline.key.entity()))
                                .toArray(Integer[]::new),
                        loads.stream().map(load -> load.firstId).toArray(Long[]::new),
                        loads.stream().map(load -> load.afterNumber).toArray(Long[]::new),
                        withMarks)
                .chain(() -> {
                    List<Load> unfinished = loads.stream()
                            .filter(load -> load.endOfPage != null && load.endOfPage < throughNumber)
                            .toList();
                    unfinished.forEach(load -> {
                        load.afterNumber = requireNonNull(load.endOfPage);
                        load.endOfPage = null;
                    });
                    return unfinished.isEmpty()
                            ? Sequence.done()
                            : pages(sql, unfinished, columns, throughNumber, false);
                });
    }

    private static String statement(int entityIndexId) {
        DeltaReader index = new DeltaReader(entityIndexId);
        return LOAD.formatted(
                index.relation(),
                entityIndexId,
                index.rowsOf(
                        "q",
                        "last_number > q.after AND (first_number > p.last_number) IS NOT TRUE",
                        "batch_id >= q.first_id"),
                PAGE);
    }

    /** By place, since this runs for every row. */
    private static void take(Load load, Row row, List<String> columns, long throughNumber) {
        EntityTimeline.Builder timeline = load.timeline;
        Buffer deltas = row.getBuffer(3);
        if (deltas == null) {
            timeline.marks.add(Mark.values()[row.getInteger(4)], row.getLong(5), row.getLong(2), row.getLong(6));
            return;
        }
        load.endOfPage = row.getLong(1);
        DeltaReader.read(
                row.getLong(2),
                deltas,
                load.afterNumber,
                Math.min(throughNumber, Objects.requireNonNullElse(load.endOfPage, throughNumber)),
                (delta, number) -> Moves.of(
                        delta,
                        timeline.key.kind(),
                        columns,
                        (moved, at, weight) -> timeline.chunk(columns)
                                .add(moved, at, number, delta.seq(), weight, delta.takenBack())));
    }
}
