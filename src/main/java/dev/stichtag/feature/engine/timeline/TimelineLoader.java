package dev.stichtag.feature.engine.timeline;

import dev.stichtag.history.EntityIndex;
import dev.stichtag.store.StoreReader;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collector;
import org.jspecify.annotations.Nullable;

/** Reads the timelines of some entities of one entity index, or only what they lack, in one statement. */
final class TimelineLoader {
    /** Of one entity in one statement, which has a time limit. */
    private static final int PAGE = 200_000;

    /**
     * For each entity its packed chunks, its deltas beyond them, and its marks, which have no sign and say in {@code was}
     * which they are. Sorting by time keeps each chunk's instants close together. Most indexes have no mark at all.
     */
    private static final String LOAD = """
            SELECT q.i::int, d.* FROM unnest($1::text[], $2::bigint[], $3::boolean[]) WITH ORDINALITY q (entity, first_id, marks, i)
            LEFT JOIN LATERAL (SELECT * FROM (SELECT through_id, through_number, place FROM packed_chunk
                                              WHERE q.first_id = 0 AND grouping_id = %2$d AND kind = %6$d AND entity = q.entity
                                              ORDER BY place DESC LIMIT 1) p WHERE through_number <= $4) p ON true, LATERAL (
              (SELECT through_id, NULL::bigint, NULL::bigint, NULL::smallint, NULL::smallint, NULL::smallint, NULL::text, place, NULL::bigint,
                 NULL::int, NULL::bigint, NULL::text, NULL::text, NULL::text, NULL::text, chunk
               FROM packed_chunk WHERE p.place IS NOT NULL AND grouping_id = %2$d AND kind = %6$d AND entity = q.entity
                 AND place >= CASE WHEN $5 THEN p.place ELSE 0 END ORDER BY place)
              UNION ALL
              (SELECT batch_id, (SELECT number FROM batch WHERE id = batch_id), at_us, sign, was, becomes, key, seq, event_us,
                 before_seq, before_us, before::text, after::text, op::text, %4$s, NULL
               FROM (SELECT * FROM %1$s WHERE entity = q.entity AND batch_id >= coalesce(p.through_id + 1, q.first_id) AND %3$s
                     ORDER BY batch_id FETCH FIRST %5$d ROWS WITH TIES) d ORDER BY at_us)
              UNION ALL
              SELECT batch_id, (SELECT number FROM batch WHERE id = batch_id), at_us, 0::smallint, mark::smallint, NULL, NULL, NULL, detail,
                NULL, NULL, NULL, NULL, NULL, NULL, NULL
              FROM (SELECT batch_id, min(event_us), 0, (SELECT number FROM batch WHERE id = closed_by) FROM doubt
                    WHERE scope = %2$d AND entity = q.entity GROUP BY batch_id, closed_by
                    UNION ALL SELECT batch_id, at_us, 1, min(wrong_from_us) FROM repair_mark
                    WHERE grouping_id = %2$d AND entity = q.entity GROUP BY batch_id, at_us
                    UNION ALL SELECT batch_id, at_us, 3, sign FROM contradiction
                    WHERE scope = %2$d AND entity = q.entity OFFSET 0) m (batch_id, at_us, mark, detail)
              WHERE q.marks AND (EXISTS (SELECT FROM doubt WHERE scope = %2$d) OR EXISTS (SELECT FROM repair_mark WHERE grouping_id = %2$d)
                OR EXISTS (SELECT FROM contradiction WHERE scope = %2$d))) d""";

    private static final Map<List<Object>, String> STATEMENTS = new ConcurrentHashMap<>();

    private static final int ALIVE = 1;
    private static final int DELETED = 2;
    private static final int ELSEWHERE = 3;

    private TimelineLoader() {}

    /** One entity's part in a load. */
    static final class Load {
        private final EntityTimeline.Builder timeline;
        private final long afterNumber;
        private long firstId;
        private int rowsOfPage;
        private boolean needsMarks = true;
        private long throughId = Long.MAX_VALUE;

        /** Of the last packed chunk that it has read. */
        int place;

        /** @param firstId no batch after that of the start has a lower id */
        Load(TimelineKey key, @Nullable EntityTimeline start, long firstId) {
            timeline = new EntityTimeline.Builder(key, start);
            afterNumber = start == null ? 0 : start.loaded.number();
            this.firstId = firstId;
        }

        /** For the packer: only the last packed chunk, and the deltas up to an id. */
        static Load ofEnd(TimelineKey key, long throughId) {
            Load load = new Load(key, null, 0);
            load.throughId = throughId;
            load.needsMarks = false;
            return load;
        }
    }

    /** @param loads all of one entity index and kind */
    static Uni<List<EntityTimeline>> load(StoreReader sql, List<Load> loads, StoreHead.Position through) {
        return pages(sql, loads, through.number())
                .map(done ->
                        loads.stream().map(load -> load.timeline.build(through)).toList());
    }

    private static Uni<Void> pages(StoreReader sql, List<Load> loads, long throughNumber) {
        TimelineKey any = loads.get(0).timeline.key;
        Collector<Row, List<Load>, List<Load>> taking = Collector.of(
                () -> loads,
                (all, row) -> take(all.get(row.getInteger(0) - 1), row, throughNumber),
                (one, same) -> one);
        return sql.collect(
                        STATEMENTS.computeIfAbsent(List.of(any.entityIndexId(), any.kind()), none -> statement(any)),
                        taking,
                        loads.stream().map(load -> load.timeline.key.entity()).toArray(String[]::new),
                        loads.stream().map(load -> load.firstId).toArray(Long[]::new),
                        loads.stream().map(load -> load.needsMarks).toArray(Boolean[]::new),
                        throughNumber,
                        loads.get(0).throughId < Long.MAX_VALUE)
                .chain(() -> {
                    List<Load> unfinished = loads.stream()
                            .filter(load -> load.rowsOfPage >= PAGE)
                            .toList();
                    unfinished.forEach(load -> {
                        load.rowsOfPage = 0;
                        load.needsMarks = false;
                    });
                    return unfinished.isEmpty() ? Uni.createFrom().voidItem() : pages(sql, unfinished, throughNumber);
                });
    }

    private static String statement(TimelineKey key) {
        return LOAD.formatted(
                EntityIndex.deltas(key.entityIndexId()),
                key.entityIndexId(),
                switch (key.kind()) {
                    case VERSIONS -> "true";
                    case CHANGES -> "op IS NOT NULL";
                    case ENTRIES -> "becomes = 1 AND was <> 1";
                },
                key.kind() == TimelineKey.Kind.CHANGES ? "encode(position, 'hex')" : "NULL::text",
                PAGE,
                key.kind().ordinal());
    }

    /** By place, since this runs for every delta. */
    private static void take(Load load, Row row, long throughNumber) {
        Buffer packed = row.getBuffer(16);
        if (packed != null) {
            load.timeline.add(Chunk.fromBytes(packed.getBytes()));
            load.place = row.getInteger(8);
            return;
        }
        long number = row.getLong(2);
        long at = row.getLong(3);
        int sign = row.getShort(4);
        int was = row.getShort(5);
        if (sign == 0) {
            load.timeline.marks.add(Mark.values()[was], at, number, row.getLong(9));
            return;
        }
        load.rowsOfPage++;
        load.firstId = Math.max(load.firstId, row.getLong(1) + 1);
        if (number <= load.afterNumber || number > throughNumber || row.getLong(1) > load.throughId) {
            return;
        }
        int becomes = row.getShort(6);
        String key = row.getString(7);
        int seq = row.getInteger(8);
        long event = row.getLong(9);
        TimelineRow.Image before = TimelineRow.Image.parse(row.getString(12));
        TimelineRow.Image after = TimelineRow.Image.parse(row.getString(13));
        EntityTimeline.Builder timeline = load.timeline;
        switch (timeline.key.kind()) {
            case ENTRIES ->
                timeline.chunk()
                        .add(
                                new TimelineRow(key, 0, 0, false, null, null, null, null),
                                at,
                                number,
                                seq,
                                sign,
                                sign < 0);
            case CHANGES ->
                timeline.chunk()
                        .add(
                                new TimelineRow(
                                        key,
                                        seq,
                                        event,
                                        false,
                                        row.getString(14),
                                        row.getString(15),
                                        was == ALIVE || was == ELSEWHERE ? before : null,
                                        after),
                                event,
                                number,
                                seq,
                                sign,
                                sign < 0);
            case VERSIONS -> {
                if (was == ALIVE || was == DELETED) {
                    timeline.chunk()
                            .add(
                                    version(key, row.getInteger(10), row.getLong(11), was, before),
                                    at,
                                    number,
                                    seq,
                                    -sign,
                                    sign < 0);
                }
                if (becomes == ALIVE) {
                    timeline.chunk().add(version(key, seq, event, ALIVE, after), at, number, seq, sign, sign < 0);
                } else if (becomes == DELETED) {
                    timeline.chunk()
                            .add(
                                    version(key, row.getInteger(10), row.getLong(11), DELETED, before),
                                    at,
                                    number,
                                    seq,
                                    sign,
                                    sign < 0);
                }
            }
        }
    }

    private static TimelineRow version(
            String key, int seq, long eventMicros, int state, TimelineRow.@Nullable Image image) {
        return new TimelineRow(key, seq, eventMicros, state == DELETED, null, null, null, image);
    }
}
