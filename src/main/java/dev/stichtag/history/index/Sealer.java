package dev.stichtag.history.index;

import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.ByteWriter;
import dev.stichtag.value.Json;
import io.vertx.core.buffer.Buffer;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import org.jspecify.annotations.Nullable;

/**
 * Moves deltas from the rows that batches append into rows by entity, which are compressed and quick to load. No answer
 * depends on what is sealed, and several pods may do it at once.
 */
public final class Sealer {
    /** A load that misses the cache looks at one in {@link DeltaWriter#BUCKETS} of the unsealed rows. */
    private static final int MOST_UNSEALED_ROWS = 50_000;

    private static final int ROWS_AT_ONCE = 1000;
    private static final int BYTES_AT_ONCE = 1 << 20;
    /** Before it is deflated. */
    private static final int FULL_BYTES = 16 << 10;
    /** An entity's newest rows are merged once so many of them are not full. */
    private static final int MERGED = 7;

    private static final String TAKE = """
            DELETE FROM unsealed_delta WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM (
                    SELECT ctid, sum(bytes) OVER (ROWS UNBOUNDED PRECEDING) - bytes AS earlier FROM (
                        SELECT ctid, pg_column_size(deltas) AS bytes FROM unsealed_delta
                        WHERE grouping_id = $1 AND bucket >= $2 ORDER BY bucket, batch_id LIMIT %d) u) u
                WHERE earlier < %d))
            RETURNING bucket, entities, entering, deltas, pg_column_size(deltas) AS bytes,
                (SELECT number FROM batch WHERE id = batch_id)""".formatted(ROWS_AT_ONCE, BYTES_AT_ONCE);

    private static final String TAKE_SMALL = """
            DELETE FROM %1$s WHERE ctid = ANY(ARRAY(
                SELECT unnest(places) FROM <rows>, LATERAL (
                    SELECT array_agg(ctid) AS places FROM (
                        SELECT ctid, is_full FROM %1$s WHERE entity = r.entity ORDER BY last_number DESC LIMIT %2$d) newest
                    HAVING count(*) FILTER (WHERE NOT is_full) = %2$d) small))
            RETURNING entity, first_number, last_number, entered, deltas""";

    private final StoreWriter store;
    private Map<Integer, Long> unsealedBefore = Map.of();

    /** A series of runs of one entity. */
    static final class Part {
        final String entity;
        final ByteWriter series = new ByteWriter();
        long firstNumber = Long.MAX_VALUE;
        long lastNumber;
        long entered = Long.MAX_VALUE;

        Part(String entity) {
            this.entity = entity;
        }

        void cover(long first, long last, @Nullable Long entering) {
            firstNumber = Math.min(firstNumber, first);
            lastNumber = Math.max(lastNumber, last);
            entered = entering == null ? entered : Math.min(entered, entering);
        }
    }

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Sealed(Part part, boolean full, @Nullable String highest, byte[] deltas) {}

    public Sealer(StoreWriter store) {
        this.store = store;
    }

    /** Held by whoever removes rows of an entity index. */
    public static void lock(Batch batch, int entityIndexId) {
        batch.lock("sealing " + entityIndexId);
    }

    /**
     * Seals the entity indexes that have gathered many rows, or none since the last call. Waiting for that makes a backlog
     * cost one row for each entity. For one thread.
     */
    public void sealDue() {
        Map<Integer, Long> unsealed = new HashMap<>();
        for (Row row : store.rows(
                "SELECT id, (SELECT count(*) FROM (SELECT FROM unsealed_delta WHERE grouping_id = g.id LIMIT $1) u) FROM grouping g",
                (long) MOST_UNSEALED_ROWS)) {
            int id = row.getInteger("id");
            long count = row.getLong("count");
            if (count == MOST_UNSEALED_ROWS || (count > 0 && count == unsealedBefore.getOrDefault(id, 0L))) {
                seal(id);
            } else {
                unsealed.put(id, count);
            }
        }
        unsealedBefore = unsealed;
    }

    /** Goes through each bucket once. */
    public void seal(int entityIndexId) {
        int ranked = ranked(store, entityIndexId);
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        try {
            for (int next = 0; next < DeltaWriter.BUCKETS; ) {
                int bucket = next;
                next = store.batch(batch -> {
                    lock(batch, entityIndexId);
                    List<Row> taken = new ArrayList<>(batch.rows(TAKE, entityIndexId, bucket));
                    taken.sort(Comparator.comparing(row -> row.getLong("number")));
                    String relation = new DeltaReader(entityIndexId).relation();
                    insert(
                            batch,
                            relation,
                            parts(batch, relation, taken).stream()
                                    .map(part -> seal(part, ranked, deflater))
                                    .toList());
                    boolean more = taken.size() == ROWS_AT_ONCE
                            || taken.stream()
                                            .mapToLong(row -> row.getInteger("bytes"))
                                            .sum()
                                    >= BYTES_AT_ONCE;
                    return more
                            ? taken.stream()
                                    .mapToInt(row -> row.getInteger("bucket"))
                                    .max()
                                    .orElseThrow()
                            : DeltaWriter.BUCKETS;
                });
            }
        } finally {
            deflater.end();
        }
    }

    /** Of how many columns the greatest text is noted. */
    static int ranked(StoreReader sql, int entityIndexId) {
        return sql.row(
                        "SELECT CASE WHEN purpose = 'referrers' THEN cardinality(columns) ELSE 0 END FROM grouping WHERE id = $1",
                        entityIndexId)
                .getInteger(0);
    }

    /** A merged row is never cut, so that a delta's row only ever gets a higher last number. */
    private static List<Part> parts(Batch batch, String relation, List<Row> taken) {
        List<Part> parts = new ArrayList<>();
        Map<String, Part> open = new HashMap<>();
        Function<String, Part> partOf = entity -> open.compute(entity, (same, part) -> {
            if (part == null || part.series.size() >= FULL_BYTES) {
                parts.add(new Part(entity));
                return parts.get(parts.size() - 1);
            }
            return part;
        });
        List<Row> small = new ArrayList<>(new BulkRows<>(taken.stream()
                        .flatMap(row -> Stream.of(row.getArrayOfStrings("entities")))
                        .distinct()
                        .toList())
                .text("entity", entity -> entity)
                .run(batch, TAKE_SMALL.formatted(relation, MERGED)));
        small.sort(Comparator.comparing(row -> row.getLong("last_number")));
        for (Row row : small) {
            Part part = partOf.apply(row.getString("entity"));
            byte[] series = DeltaCodec.inflate(row.getBuffer("deltas").getBytes());
            part.series.raw(series, series.length);
            part.cover(row.getLong("first_number"), row.getLong("last_number"), row.getLong("entered"));
        }
        for (Row row : taken) {
            Long number = row.getLong("number");
            String[] entities = row.getArrayOfStrings("entities");
            Boolean[] entering = row.getArrayOfBooleans("entering");
            Buffer[] runs = row.getArrayOfBuffers("deltas");
            for (int i = 0; i < entities.length; i++) {
                Part part = partOf.apply(entities[i]);
                DeltaCodec.appendRun(part.series, number, runs[i].getBytes());
                part.cover(number, number, entering[i] ? number : null);
            }
        }
        parts.sort(Comparator.comparing(part -> part.entity));
        return parts;
    }

    static Sealed seal(Part part, int ranked, Deflater deflater) {
        byte[] series = part.series.take();
        String[] highest = new String[ranked];
        if (ranked > 0) {
            Arrays.fill(highest, "");
            DeltaCodec.readSeries(series, 0, Long.MAX_VALUE, (delta, number) -> {
                for (int i = 0; i < ranked && delta.after() != null; i++) {
                    String value = delta.after().value(i);
                    highest[i] = value != null && value.compareTo(highest[i]) > 0 ? value : highest[i];
                }
            });
        }
        return new Sealed(
                part,
                series.length >= FULL_BYTES,
                ranked == 0 ? null : Json.write(List.of(highest)),
                DeltaCodec.deflate(series, deflater));
    }

    static void insert(Batch batch, String relation, List<Sealed> rows) {
        new BulkRows<>(rows)
                .text("entity", row -> row.part.entity)
                .bigint("first_number", row -> row.part.firstNumber)
                .bigint("last_number", row -> row.part.lastNumber)
                .bigint("entered", row -> row.part.entered == Long.MAX_VALUE ? null : row.part.entered)
                .flag("is_full", Sealed::full)
                .text("highest", Sealed::highest)
                .bytes("deltas", Sealed::deltas)
                .send(
                        batch,
                        "INSERT INTO " + relation + " SELECT first_number, last_number, entered, is_full, entity, "
                                + BulkRows.texts("highest") + ", deltas FROM <rows>");
    }
}
