package dev.stichtag.history.index;

import static java.util.Objects.requireNonNull;

import dev.stichtag.store.BulkRows;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.sqlclient.Row;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collector;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one entity index. A statement sees each delta once, whether it is sealed or not. */
public record DeltaReader(int entityIndexId) {
    private static final int SEALED_PAGE = 2000;
    private static final int UNSEALED_PAGE = 500;

    /** Takes deltas with their entities, and the numbers of their batches. */
    public interface Sink {
        void accept(String entity, Delta delta, long number);
    }

    /** The relation that holds its sealed deltas. */
    public String relation() {
        return "delta_" + entityIndexId;
    }

    /** The names of the values in its rows. */
    public Uni<List<String>> columns(StoreReader sql) {
        return sql.ask("SELECT columns FROM grouping WHERE id = $1", entityIndexId)
                .map(rows -> List.of(rows.get(0).getArrayOfStrings(0)));
    }

    /**
     * SQL for the rows with one entity's deltas, oldest first, as {@link #read} takes them: {@code number, deltas}.
     *
     * @param asked has an {@code entity} and its {@code bucket}
     * @param sealed a condition on a row of {@code delta}
     * @param unsealed one on a row of {@code unsealed_delta}
     */
    public String rowsOf(String asked, String sealed, String unsealed) {
        return """
                ((SELECT NULL::bigint AS number, deltas FROM %1$s WHERE entity = %3$s.entity AND %4$s ORDER BY last_number)
                UNION ALL
                (SELECT (SELECT number FROM batch WHERE id = batch_id), deltas[array_position(entities, %3$s.entity)]
                 FROM unsealed_delta
                 WHERE grouping_id = %2$d AND bucket = %3$s.bucket AND %3$s.entity = ANY(entities) AND %5$s ORDER BY batch_id))""".formatted(relation(), entityIndexId, asked, sealed, unsealed);
    }

    /**
     * Those of a row's deltas whose batches have numbers in (after, through].
     *
     * @param number null for a sealed row
     */
    public static void read(@Nullable Long number, Buffer deltas, long after, long through, DeltaCodec.Sink sink) {
        if (number == null) {
            DeltaCodec.readSeries(DeltaCodec.inflate(deltas.getBytes()), after, through, sink);
        } else if (number > after && number <= through) {
            DeltaCodec.readRun(deltas.getBytes(), number, sink);
        }
    }

    /** SQL for whether a row had entered an entity by the batch with a number. */
    public String wasEntered(String entity, String bucket, String known) {
        return """
                (EXISTS (SELECT FROM %1$s WHERE entity = %3$s AND entered <= %5$s OFFSET 0)
                OR EXISTS (SELECT FROM unsealed_delta WHERE grouping_id = %2$d AND bucket = %4$s
                           AND entering[array_position(entities, %3$s)] AND %6$s OFFSET 0))""".formatted(relation(), entityIndexId, entity, bucket, known, KnownAt.by("batch_id", known, "0"));
    }

    /** Some entities' deltas, of the batches after one. The sink runs on the event loop. */
    public Uni<Void> ofEntities(StoreReader sql, Collection<String> entities, long after, Sink sink) {
        return ofEntities(sql, entities, entity -> "", "last_number > $4", after, sink);
    }

    /**
     * In an index of referrers: at least those deltas of each entity whose rows have a text in a column that does not sort
     * before the entity's own.
     */
    public Uni<Void> since(StoreReader sql, Map<String, String> least, int column, Sink sink) {
        return ofEntities(
                sql,
                least.keySet(),
                entity -> requireNonNull(least.get(entity)),
                "highest[" + (column + 1) + "] >= q.least",
                0,
                sink);
    }

    /** At least each entity's deltas of the first batch in which a row entered it. */
    public Uni<Void> firstEntries(StoreReader sql, Collection<String> entities, Sink sink) {
        return ofEntities(
                sql,
                entities,
                entity -> "",
                "entered = (SELECT min(entered) FROM " + relation() + " WHERE entity = q.entity)",
                0,
                sink);
    }

    private Uni<Void> ofEntities(
            StoreReader sql,
            Collection<String> entities,
            UnaryOperator<String> least,
            String sealed,
            long after,
            Sink sink) {
        Collector<Row, Sink, Sink> passing = Collector.of(
                () -> sink,
                (same, row) -> read(
                        row.getLong("number"),
                        row.getBuffer("deltas"),
                        after,
                        Long.MAX_VALUE,
                        (delta, number) -> sink.accept(row.getString("entity"), delta, number)),
                (one, same) -> one);
        return entities.isEmpty()
                ? Sequence.done()
                : sql.collect(
                                "SELECT q.entity, d.* FROM unnest($1::text[], $2::int[], $3::text[]) q (entity, bucket, least), LATERAL "
                                        + rowsOf(
                                                "q",
                                                sealed,
                                                "batch_id >= (SELECT CASE WHEN $4::bigint > 0 THEN (SELECT min(id + 0) FROM batch WHERE number > $4) ELSE 0 END)")
                                        + " d",
                                passing,
                                entities.toArray(String[]::new),
                                entities.stream().map(DeltaWriter::bucket).toArray(Integer[]::new),
                                entities.stream().map(least).toArray(String[]::new),
                                after)
                        .replaceWithVoid();
    }

    /**
     * All deltas of the batches with numbers in (after, through], a page at a time. Sealing moves deltas only to rows that
     * come later here, so none is missed, but one that is moved meanwhile may come twice. Not for the event loop.
     */
    public void ofBatches(StoreReader sql, long after, long through, Sink sink) {
        Row ids = sql.row(
                "SELECT min(id + 0) AS first, max(id + 0) AS last FROM batch WHERE number > $1 AND number <= $2",
                after,
                through);
        for (Object[] last = {0, -1L}; last != null; ) {
            List<Row> page = sql.rows(
                    """
                    SELECT u.*, (SELECT number FROM batch WHERE id = batch_id) FROM unsealed_delta u
                    WHERE grouping_id = $1 AND (grouping_id, bucket, batch_id) > ($1, $2, $3) AND batch_id BETWEEN $4 AND $5
                    ORDER BY bucket, batch_id FETCH FIRST %d ROWS WITH TIES""".formatted(UNSEALED_PAGE),
                    entityIndexId,
                    last[0],
                    last[1],
                    ids.getLong("first"),
                    ids.getLong("last"));
            for (Row row : page) {
                String[] entities = row.getArrayOfStrings("entities");
                Buffer[] runs = row.getArrayOfBuffers("deltas");
                IntStream.range(0, entities.length)
                        .forEach(i -> read(
                                row.getLong("number"),
                                runs[i],
                                after,
                                through,
                                (delta, number) -> sink.accept(entities[i], delta, number)));
            }
            last = lastOf(page, UNSEALED_PAGE, "bucket", "batch_id");
        }
        for (Object[] last = {after + 1, null}; last != null; ) {
            List<Row> page = sql.rows("""
                    SELECT entity, last_number, deltas FROM %s
                    WHERE last_number >= $1 AND (last_number > $1 OR entity > $2) IS NOT FALSE AND first_number <= $3
                    ORDER BY last_number, entity FETCH FIRST %d ROWS WITH TIES""".formatted(relation(), SEALED_PAGE), last[0], last[1], through);
            page.forEach(row -> read(
                    null,
                    row.getBuffer("deltas"),
                    after,
                    through,
                    (delta, number) -> sink.accept(row.getString("entity"), delta, number)));
            last = lastOf(page, SEALED_PAGE, "last_number", "entity");
        }
    }

    /** Where the next page goes on, or null if there is none. */
    private static Object @Nullable [] lastOf(List<Row> page, int size, String... columns) {
        return page.size() < size
                ? null
                : Stream.of(columns).map(page.get(page.size() - 1)::getValue).toArray();
    }

    /** Those of these entities that have no delta. Not for the event loop. */
    public List<String> emptyAmong(StoreReader sql, Collection<String> entities) {
        return new BulkRows<>(List.copyOf(entities))
                .text("entity", entity -> entity)
                .integer("bucket", DeltaWriter::bucket)
                .strings(sql, """
                        SELECT entity FROM <rows> WHERE NOT EXISTS (SELECT FROM %s WHERE entity = r.entity OFFSET 0)
                        AND NOT EXISTS (SELECT FROM unsealed_delta WHERE grouping_id = %d AND bucket = r.bucket AND r.entity = ANY(entities) OFFSET 0)""".formatted(relation(), entityIndexId));
    }

    /** Each entity that has a delta. Not for the event loop. */
    public List<String> entities(StoreReader sql) {
        return sql.strings(
                "SELECT entity FROM " + relation()
                        + " UNION SELECT unnest(entities) FROM unsealed_delta WHERE grouping_id = $1",
                entityIndexId);
    }
}
