package dev.stichtag.history.index;

import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.ByteWriter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Appends deltas to one entity index. They go into one row for each bucket of entities, so the larger a batch is, the
 * less each costs. {@link Sealer} gathers them by entity later.
 */
public final class DeltaWriter {
    static final int BUCKETS = 64;

    private final int entityIndexId;
    private final Map<RunKey, List<Delta>> runs = new HashMap<>();
    private int size;

    private record RunKey(String entity, long batchId) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Run(RunKey key, boolean entering, byte[] deltas) {}

    public DeltaWriter(int entityIndexId) {
        this.entityIndexId = entityIndexId;
    }

    /** Stable, since the store holds it. */
    public static int bucket(String entity) {
        return (entity.hashCode() * 0x9e3779b9 >>> Short.SIZE) % BUCKETS;
    }

    public void add(String entity, long batchId, Delta delta) {
        runs.computeIfAbsent(new RunKey(entity, batchId), none -> new ArrayList<>(2))
                .add(delta);
        size++;
    }

    /** How many deltas wait to be sent. */
    public int size() {
        return size;
    }

    public void flush(Batch batch) {
        runs.keySet().forEach(key -> batch.touches().add(entityIndexId, key.entity));
        write(batch);
    }

    /** For deltas that were stored already, and so touch no timeline. */
    void write(Batch batch) {
        ByteWriter out = new ByteWriter();
        List<Run> packed = new ArrayList<>(runs.size());
        runs.forEach((key, deltas) -> {
            // Readers cut an entity's deltas into chunks, each of which should span a short time.
            deltas.sort(Comparator.comparingLong(Delta::atMicros));
            boolean entering = false;
            for (Delta delta : deltas) {
                DeltaCodec.write(out, delta);
                entering |= delta.enters();
            }
            packed.add(new Run(key, entering, out.take()));
        });
        new BulkRows<>(packed, entityIndexId)
                .text("entity", run -> run.key.entity)
                .bigint("batch_id", run -> run.key.batchId)
                .integer("bucket", run -> bucket(run.key.entity))
                .flag("entering", Run::entering)
                .bytes("deltas", Run::deltas)
                .send(batch, """
                        INSERT INTO unsealed_delta
                        SELECT batch_id, $1, bucket, array_agg(entity), array_agg(entering), array_agg(deltas)
                        FROM <rows> GROUP BY bucket, batch_id""");
        runs.clear();
        size = 0;
    }
}
