package dev.stichtag.feature.engine.timeline;

import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.EntityIndexes;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Packs the deltas of entities that have gathered some, in the background, so that loading one takes a row and not
 * hundreds. No answer depends on what is packed. For one thread.
 */
public final class Packer {
    /** An entity with fewer deltas beyond its chunks is left alone. */
    private static final int FEWEST_DELTAS = 12;

    private static final int ENTITIES_AT_ONCE = 100;
    private static final int CHUNKS_AT_ONCE = 100;

    /** One delta in eight has its entity looked at, which spares a probe for nearly every change. */
    private static final String CHANGED =
            "SELECT DISTINCT entity FROM %s WHERE batch_id > $1 AND batch_id <= $2 AND (hashtext(key) # seq) & 7 = 0";

    private static final String WORTH_PACKING = """
            SELECT entity FROM <rows>, LATERAL (SELECT coalesce((SELECT through_id FROM packed_chunk
              WHERE grouping_id = $1 AND kind = $2 AND entity = r.entity ORDER BY place DESC LIMIT 1), 0) AS through_id OFFSET 0) p
            WHERE EXISTS (SELECT FROM %s d WHERE d.entity = r.entity AND d.batch_id > p.through_id AND d.batch_id <= $3 OFFSET %d)""";

    private final StoreWriter store;
    private final EntityIndexes entityIndexes;

    /** Timelines of one kind in one entity index. */
    public record Timelines(int tableId, int entityIndexId, TimelineKey.Kind kind) {}

    private record Packed(String entity, int place, byte[] chunk) {}

    public Packer(StoreWriter store, EntityIndexes entityIndexes) {
        this.store = store;
        this.entityIndexes = entityIndexes;
    }

    /** Goes through all that has been written since the last round. */
    public void pack(Collection<Timelines> all) {
        Map<Integer, EntityIndexes.Horizon> horizons = new HashMap<>();
        long newestId = store.row("SELECT last_value FROM batch_id").getLong(0);
        for (Timelines each : all) {
            long after = store.row(
                            "SELECT coalesce(max(through_id), 0) FROM packing WHERE grouping_id = $1 AND kind = $2",
                            each.entityIndexId,
                            each.kind.ordinal())
                    .getLong(0);
            if (after < newestId) {
                pack(each, after, horizons.computeIfAbsent(each.tableId, entityIndexes::horizon));
            }
        }
    }

    private void pack(Timelines timelines, long after, EntityIndexes.Horizon horizon) {
        List<String> changed = store
                .batch(batch -> EntityIndex.byBatch(
                        batch,
                        timelines.entityIndexId,
                        CHANGED.formatted(EntityIndex.deltas(timelines.entityIndexId)),
                        after,
                        horizon.batchId()))
                .stream()
                .map(row -> row.getString(0))
                .sorted()
                .toList();
        for (int from = 0; from < changed.size(); from += ENTITIES_AT_ONCE) {
            List<String> page = changed.subList(from, Math.min(changed.size(), from + ENTITIES_AT_ONCE));
            store.batch(batch -> pack(batch, timelines, page, horizon));
        }
        store.write(
                "INSERT INTO packing VALUES ($1, $2, $3) ON CONFLICT (grouping_id, kind) DO UPDATE SET through_id = excluded.through_id",
                timelines.entityIndexId,
                timelines.kind.ordinal(),
                horizon.batchId());
    }

    private boolean pack(Batch batch, Timelines timelines, List<String> entities, EntityIndexes.Horizon horizon) {
        EntityIndexes.lockPacking(batch, timelines.entityIndexId);
        List<TimelineLoader.Load> loads = new BulkRows<>(
                        entities, timelines.entityIndexId, timelines.kind.ordinal(), horizon.batchId())
                        .text("entity", entity -> entity)
                        .run(
                                batch,
                                WORTH_PACKING.formatted(EntityIndex.deltas(timelines.entityIndexId), FEWEST_DELTAS - 1))
                        .stream()
                        .map(row -> TimelineLoader.Load.ofEnd(
                                new TimelineKey(timelines.entityIndexId, timelines.kind, row.getString(0)),
                                horizon.batchId()))
                        .toList();
        List<EntityTimeline> ends = loads.isEmpty()
                ? List.of()
                : TimelineLoader.load(batch, loads, new StoreHead.Position(Long.MAX_VALUE, 0))
                        .await()
                        .indefinitely();
        List<Packed> chunks = new ArrayList<>();
        for (int i = 0; i < ends.size(); i++) {
            TimelineLoader.Load load = loads.get(i);
            String entity = ends.get(i).key().entity();
            ends.get(i)
                    .segments()
                    .forEach(segment -> segment.forEachLeaf(leaf -> {
                        chunks.add(new Packed(
                                entity,
                                load.place++,
                                leaf.chunk(ChunkFile.Place::read).toBytes()));
                        if (chunks.size() >= CHUNKS_AT_ONCE) {
                            write(batch, timelines, chunks, horizon);
                        }
                    }));
        }
        write(batch, timelines, chunks, horizon);
        return true;
    }

    private static void write(Batch batch, Timelines timelines, List<Packed> chunks, EntityIndexes.Horizon horizon) {
        new BulkRows<>(
                        List.copyOf(chunks),
                        horizon.batchId(),
                        horizon.number(),
                        timelines.entityIndexId,
                        timelines.kind.ordinal())
                .integer("place", Packed::place)
                .text("entity", Packed::entity)
                .bytes("chunk", Packed::chunk)
                .run(batch, """
                INSERT INTO packed_chunk SELECT $1, $2, $3, $4, * FROM <rows> ON CONFLICT (grouping_id, kind, entity, place)
                DO UPDATE SET through_id = excluded.through_id, through_number = excluded.through_number, chunk = excluded.chunk""");
        chunks.clear();
    }
}
