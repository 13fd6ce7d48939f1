package dev.stichtag.history.index;

import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.ByteWriter;
import io.vertx.core.buffer.Buffer;
import io.vertx.sqlclient.Row;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.Deflater;

/**
 * Takes some keys' deltas out of one entity index. It reads only the rows that can have them, so a key costs little even
 * in an entity that has most of the table. The {@link Sealer}'s lock must be held.
 */
public final class DeltaRemoval {
    /** Beyond these, all batches of an entity are looked at. */
    private static final int MOST_BATCHES = 1000;

    private static final int ROWS_AT_ONCE = 100;

    /** The entities {@code r}, each with the ids of its batches, or null for all. */
    private static final String SOUGHT = "(SELECT entity, bucket, ids::bigint[] FROM <rows>) r";

    private final int entityIndexId;
    private final Map<String, Set<Long>> batchIds = new HashMap<>();

    public DeltaRemoval(int entityIndexId) {
        this.entityIndexId = entityIndexId;
    }

    /** Says where a delta is. */
    public void expect(String entity, long batchId) {
        Set<Long> ids = batchIds.computeIfAbsent(entity, none -> new HashSet<>());
        if (ids.size() <= MOST_BATCHES) {
            ids.add(batchId);
        }
    }

    public Set<String> entities() {
        return batchIds.keySet();
    }

    /** Removes those of the batches up to a number, and hands them to the sink. Not for the event loop. */
    public void run(Batch batch, Set<String> keys, long through, DeltaReader.Sink removed) {
        batchIds.keySet().forEach(entity -> batch.touches().add(entityIndexId, entity));
        Function<DeltaReader.Sink, DeltaReader.Sink> sifting = kept -> (entity, delta, number) ->
                (number <= through && keys.contains(delta.key()) ? removed : kept).accept(entity, delta, number);
        unsealed(batch, sifting);
        sealed(batch, sifting);
    }

    private void unsealed(Batch batch, Function<DeltaReader.Sink, DeltaReader.Sink> sifting) {
        DeltaWriter writer = new DeltaWriter(entityIndexId);
        take(
                batch,
                "unsealed_delta",
                "grouping_id = " + entityIndexId
                        + " AND bucket = r.bucket AND (r.ids IS NULL OR batch_id = ANY(r.ids)) AND r.entity = ANY(entities)",
                "batch_id, (SELECT number FROM batch WHERE id = batch_id), entities, deltas",
                rows -> {
                    for (Row row : rows) {
                        String[] entities = row.getArrayOfStrings("entities");
                        Buffer[] runs = row.getArrayOfBuffers("deltas");
                        DeltaReader.Sink sink = sifting.apply(
                                (entity, delta, number) -> writer.add(entity, row.getLong("batch_id"), delta));
                        IntStream.range(0, entities.length)
                                .forEach(i -> DeltaCodec.readRun(
                                        runs[i].getBytes(),
                                        row.getLong("number"),
                                        (delta, number) -> sink.accept(entities[i], delta, number)));
                    }
                    writer.write(batch);
                });
    }

    private void sealed(Batch batch, Function<DeltaReader.Sink, DeltaReader.Sink> sifting) {
        String relation = new DeltaReader(entityIndexId).relation();
        int ranked = Sealer.ranked(batch, entityIndexId);
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        try {
            take(
                    batch,
                    relation,
                    """
                    entity = r.entity AND last_number >= coalesce((SELECT min(number + 0) FROM batch WHERE id = ANY(r.ids)), 0)
                    AND (r.ids IS NULL OR EXISTS (SELECT FROM unnest(ARRAY(SELECT number FROM batch WHERE id = ANY(r.ids))) n WHERE n BETWEEN first_number AND last_number))""",
                    "entity, deltas",
                    rows -> Sealer.insert(
                            batch,
                            relation,
                            rows.stream()
                                    .map(row -> rest(row, sifting))
                                    .filter(part -> part.series.size() > 0)
                                    .map(part -> Sealer.seal(part, ranked, deflater))
                                    .toList()));
        } finally {
            deflater.end();
        }
    }

    private static Sealer.Part rest(Row sealed, Function<DeltaReader.Sink, DeltaReader.Sink> sifting) {
        Sealer.Part part = new Sealer.Part(sealed.getString("entity"));
        Map<Long, ByteWriter> runs = new LinkedHashMap<>();
        DeltaReader.Sink sink = sifting.apply((entity, delta, number) -> {
            DeltaCodec.write(runs.computeIfAbsent(number, none -> new ByteWriter()), delta);
            part.cover(number, number, delta.enters() ? number : null);
        });
        DeltaReader.read(
                null,
                sealed.getBuffer("deltas"),
                0,
                Long.MAX_VALUE,
                (delta, number) -> sink.accept(part.entity, delta, number));
        runs.forEach((number, run) -> DeltaCodec.appendRun(part.series, number, run.take()));
        return part;
    }

    /** Deletes the rows that meet a condition for some entity {@code r}, a few at a time. */
    private void take(Batch batch, String relation, String condition, String columns, Consumer<List<Row>> taken) {
        List<String> places = new BulkRows<>(List.copyOf(batchIds.entrySet()))
                .text("entity", Map.Entry::getKey)
                .integer("bucket", each -> DeltaWriter.bucket(each.getKey()))
                .text(
                        "ids",
                        each -> each.getValue().size() > MOST_BATCHES
                                ? null
                                : each.getValue().stream()
                                        .map(String::valueOf)
                                        .collect(Collectors.joining(",", "{", "}")))
                .strings(
                        batch,
                        "SELECT DISTINCT d.place::text FROM " + SOUGHT + ", LATERAL (SELECT ctid AS place FROM "
                                + relation + " WHERE " + condition + " OFFSET 0) d");
        for (List<String> some : Sequence.pages(places, ROWS_AT_ONCE)) {
            taken.accept(batch.rows(
                    "DELETE FROM " + relation + " WHERE ctid = ANY($1::text[]::tid[]) RETURNING " + columns,
                    (Object) some.toArray(String[]::new)));
        }
    }
}
