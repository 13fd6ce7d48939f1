package dev.stichtag.feature.engine.timeline;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.history.index.DeltaWriter;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.Touches;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.sqlclient.Row;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collector;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the timelines of some entities of one entity index, or only what they lack, in one statement. */
final class TimelineLoader {
    /** Sealed rows of one entity in one statement, which has a time limit. */
    private static final int PAGE = 2000;

    /**
     * For each entity its deltas, its marks, of which most indexes have none, and as mark −1 a batch that has rewritten it. A page ends with a batch number, which
     * holds whatever is sealed or merged before the next one.
     */
    private static final String LOAD = """
            SELECT q.i::int, p.last_number, d.*
            FROM unnest($1::text[], $2::int[], $3::bigint[], $4::bigint[], $7::bigint[], $8::int[]) WITH ORDINALITY q (entity, bucket, first_id, after, since, hash, i)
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
                    OR EXISTS (SELECT FROM contradiction WHERE scope = %2$d))
                UNION ALL SELECT until_number, NULL, 4, from_us, until_us FROM erasure_mark
                    WHERE $5 AND EXISTS (SELECT FROM erasure_mark WHERE scope = %2$d) AND scope = %2$d AND hash = %5$s AND kind <> $6
                UNION ALL (SELECT number, NULL, -1, NULL, NULL FROM batch
                    WHERE rewrote AND number > q.since AND (position(int4send(q.hash) IN touched) = 0) IS NOT TRUE ORDER BY number DESC LIMIT 1)) d""";

    private static final Map<Integer, String> STATEMENTS = new ConcurrentHashMap<>();

    private TimelineLoader() {}

    /** One entity's part in a load. */
    static final class Load {
        private final EntityTimeline.Builder timeline;
        private final long firstId;
        private long afterNumber;
        private @Nullable Long endOfPage;

        /** The batch up to which its start was loaded; null without one. */
        private final @Nullable Long since;

        /** For its start and each page, the last batch that had rewritten its deltas. Parts with others do not fit together. */
        private final Set<Long> rewrites = new HashSet<>(2);

        private long rewrite;

        /** @param firstId no batch after that of the start has a lower id */
        Load(TimelineKey key, @Nullable EntityTimeline start, long firstId) {
            timeline = new EntityTimeline.Builder(key, start);
            afterNumber = start == null ? 0 : start.loaded.number();
            this.firstId = firstId;
            since = start == null ? null : start.loaded.number();
            if (start != null) {
                rewrites.add(0L);
            }
        }
    }

    /** @param loads all of one entity index and kind */
    static Uni<List<EntityTimeline>> load(
            StoreReader sql, Generation generation, List<Load> loads, StoreHead.Position through) {
        return generation
                .columns(sql, loads.get(0).timeline.key.entityIndexId())
                .chain(columns -> pages(sql, loads, columns, through.number(), true))
                .chain(() -> {
                    List<Load> again = loads.stream()
                            .filter(load -> load.rewrites.size() > 1)
                            .map(load -> new Load(load.timeline.key, null, 0))
                            .toList();
                    return again.isEmpty()
                            ? Uni.createFrom().item(List.<EntityTimeline>of())
                            : load(sql, generation, again, through);
                })
                .map(anew -> Stream.concat(
                                anew.stream(),
                                loads.stream()
                                        .filter(load -> load.rewrites.size() == 1)
                                        .map(load -> load.timeline.build(through)))
                        .toList());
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
                        withMarks,
                        Words.of(
                                loads.get(0).timeline.key.kind() == TimelineKey.Kind.CHANGES
                                        ? ErasureMarks.Kind.ROWS
                                        : ErasureMarks.Kind.CHANGES),
                        loads.stream()
                                .map(load -> requireNonNullElse(load.since, throughNumber))
                                .toArray(Long[]::new),
                        loads.stream()
                                .map(load ->
                                        Touches.hash(load.timeline.key.entityIndexId(), load.timeline.key.entity()))
                                .toArray(Integer[]::new))
                .chain(() -> {
                    loads.forEach(load -> load.rewrites.add(load.rewrite));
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
                PAGE,
                ErasureMarks.hash("q.entity"));
    }

    /** By place, since this runs for every row. */
    private static void take(Load load, Row row, List<String> columns, long throughNumber) {
        EntityTimeline.Builder timeline = load.timeline;
        Buffer deltas = row.getBuffer(3);
        if (deltas == null) {
            int mark = row.getInteger(4);
            if (mark < 0) {
                load.rewrite = row.getLong(2);
            } else if (mark == Mark.ERASED.ordinal()) {
                timeline.marks.addErased(row.getLong(5), row.getLong(6), row.getLong(2));
            } else {
                timeline.marks.add(Mark.values()[mark], row.getLong(5), row.getLong(2), row.getLong(6));
            }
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
