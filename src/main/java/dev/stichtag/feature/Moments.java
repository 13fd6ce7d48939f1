package dev.stichtag.feature;

import dev.stichtag.change.Micros;
import dev.stichtag.change.Refusal;
import dev.stichtag.history.Doubts;
import dev.stichtag.history.Reconstruction;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Quoting;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Bulk;
import dev.stichtag.store.Known;
import dev.stichtag.store.Sql;
import dev.stichtag.store.Store;
import dev.stichtag.watermark.Gaps;
import dev.stichtag.watermark.Watermarks;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns the time that a request asks about into a {@link Moment}. Writes nothing. */
public final class Moments {
    /** The batch that was the newest at a stored time. */
    private static final String STORED_BY =
            "(SELECT number FROM batch WHERE stored_us <= %s ORDER BY stored_us DESC LIMIT 1)";

    private static final String COVERAGE = """
            SELECT b.number, b.stored_us, micros(clock_timestamp()), t.id,
                   (SELECT %1$s FROM watermark w WHERE w.source_id = t.source_id AND w.number <= b.number ORDER BY w.number DESC LIMIT 1),
                   (SELECT coalesce(CASE WHEN bool_or(observed AND table_id = t.id) THEN min(start_us) FILTER (WHERE table_id = t.id) END, min(start_us))
                    FROM history_start s WHERE s.source_id = t.source_id AND %2$s),
                   least(%3$s, %4$s),
                   EXISTS (SELECT FROM grouping g WHERE g.id = ANY($4) AND g.retired_after < b.number),
                   (SELECT l.loss FROM lossy_source l WHERE l.source_id = t.source_id AND l.number <= b.number),
                   %5$s, %6$s
            FROM (SELECT number, stored_us, known_floor(number) AS floor FROM batch
                  WHERE number IN (SELECT coalesce(n, (SELECT number FROM head WHERE only_row)) FROM unnest($1::bigint[]) n) OFFSET 0) b,
                 unnest($2::int[], $3::int[]) t (id, source_id)""".formatted(
                    Watermarks.ofTable("w", "t.id"),
                    Known.by("s.batch_id", "b.number", "b.floor"),
                    Doubts.since("-t.id", Quoting.literal(Doubts.BROKEN), "b.number", "b.floor"),
                    Doubts.since("-t.id", Quoting.literal(Doubts.UNPLACED), "b.number", "b.floor"),
                    Gaps.knownAt("t.source_id", "b.number"),
                    Reconstruction.knownAt("t.id", "b.number", "b.floor"));

    private final Store store;
    private final Definitions definitions;
    private final long storeId;

    public Moments(Store store, Definitions definitions) {
        this.store = store;
        this.definitions = definitions;
        UUID id = store.row("SELECT store_id FROM head").getUUID(0);
        storeId = id.getMostSignificantBits() ^ id.getLeastSignificantBits();
    }

    /** @param tables those that the answer will read, given the definition; at least one */
    public Uni<Moment> resolve(When when, Function<Definition, List<StoredTable>> tables) {
        Receipt receipt = when.receipt();
        if (receipt != null) {
            return receipt.storeId() != storeId
                    ? Uni.createFrom().failure(Receipt.fromAnotherStore())
                    : definitions
                            .find(receipt.definitionId())
                            .flatMap(definition -> at(receipt.number(), when, definition, tables.apply(definition)));
        }
        Long knownAt = when.knownAtMicros();
        if (knownAt == null) {
            return Uni.createFrom()
                    .item(definitions::serving)
                    .flatMap(definition -> at(null, when, definition, tables.apply(definition)));
        }
        return store.ask(
                        "SELECT k.number, d.id FROM " + STORED_BY.formatted("$1")
                                + " k JOIN definition d ON d.number <= k.number ORDER BY d.number DESC LIMIT 1",
                        knownAt)
                .flatMap(rows -> rows.isEmpty()
                        ? Uni.createFrom()
                                .failure(new Refusal(
                                        Refusal.Kind.NOT_FOUND,
                                        "known_at_before_store",
                                        "a known_at at which this store was serving",
                                        Micros.text(knownAt),
                                        "Ask about a later time, or with as_of alone."))
                        : definitions
                                .find(rows.get(0).getInteger(1))
                                .flatMap(definition ->
                                        at(rows.get(0).getLong(0), when, definition, tables.apply(definition))));
    }

    private Uni<Moment> at(@Nullable Long number, When when, Definition definition, List<StoredTable> tables) {
        return coverage(store, new @Nullable Long[] {number}, definition, tables)
                .map(rows -> {
                    Receipt given = when.receipt();
                    if (rows.isEmpty()
                            || (given != null
                                    && given.storedMicros() != rows.get(0).getLong(1))) {
                        throw Receipt.fromLostFuture();
                    }
                    Row first = rows.get(0);
                    if (first.getBoolean(7)) {
                        throw Definitions.stillBuilding("this pod's project");
                    }
                    Map<Integer, Coverage> coverages = new HashMap<>();
                    rows.forEach(row -> coverages.put(row.getInteger(3), coverage(row, tables)));
                    if (given != null && given.time() != Receipt.Time.OF_EACH_LABEL) {
                        return new Moment(definition, given, coverages);
                    }
                    Long asOf = when.atWatermark() ? Long.valueOf(watermark(coverages.values())) : when.asOfMicros();
                    // What was the latest at some time has that time's window edges.
                    long clock = given != null
                            ? given.storedMicros()
                            : Math.min(
                                    first.getLong(2), Objects.requireNonNullElse(when.knownAtMicros(), Long.MAX_VALUE));
                    return new Moment(
                            definition,
                            new Receipt(
                                    storeId,
                                    first.getLong(0),
                                    first.getLong(1),
                                    definition.id(),
                                    asOf == null ? Receipt.Time.LATEST : Receipt.Time.INSTANT,
                                    asOf == null ? clock : asOf),
                            coverages);
                });
    }

    private static long watermark(Collection<Coverage> coverages) {
        Long watermark = Moment.watermarkMicros(coverages);
        if (watermark == null) {
            throw new Refusal(
                    Refusal.Kind.CONFLICT,
                    "no_watermark",
                    "a source with a watermark",
                    "one that has none yet",
                    "See /v1/status for what it waits for, or ask with as_of=latest.");
        }
        return watermark;
    }

    /** For each stored time, the number of the batch that was then the newest, but none beyond the moment's. */
    public List<Long> numbersAt(Moment moment, List<Long> storedMicros) {
        return new Bulk<>(storedMicros, moment.known())
                        .bigint("at_us", micros -> micros)
                        .run(store, "SELECT least(coalesce(" + STORED_BY.formatted("r.at_us") + ", 0), $1) FROM <rows>")
                        .stream()
                        .map(row -> row.getLong(0))
                        .toList();
    }

    /** A table's coverage at each of these batches. Number 0, before the first batch, is left out. */
    public Map<Long, Coverage> coverages(Definition definition, StoredTable table, Collection<Long> numbers) {
        Map<Long, Coverage> byNumber = new HashMap<>();
        coverage(store, numbers.toArray(Long[]::new), definition, List.of(table))
                .await()
                .indefinitely()
                .forEach(row -> byNumber.put(row.getLong(0), coverage(row, List.of(table))));
        return byNumber;
    }

    /** The latest, as it will be once this batch has committed. The batch takes its number here. */
    public Moment within(Batch batch, Definition definition, List<StoredTable> tables, long edgeMicros) {
        Batch.Stamp stamp = batch.stamp();
        Map<Integer, Coverage> coverages = new HashMap<>();
        coverage(batch, new Long[] {stamp.number()}, definition, tables)
                .await()
                .indefinitely()
                .forEach(row -> coverages.put(row.getInteger(3), coverage(row, tables)));
        return new Moment(
                definition,
                new Receipt(
                        storeId,
                        stamp.number(),
                        stamp.storedMicros(),
                        definition.id(),
                        Receipt.Time.LATEST,
                        edgeMicros),
                coverages);
    }

    private static Uni<List<Row>> coverage(
            Sql sql, @Nullable Long[] numbers, Definition definition, List<StoredTable> tables) {
        return sql.ask(
                COVERAGE,
                numbers,
                tables.stream().map(StoredTable::id).toArray(Integer[]::new),
                tables.stream().map(StoredTable::sourceId).toArray(Integer[]::new),
                definition.groupingIds().toArray(Integer[]::new));
    }

    private static Coverage coverage(Row row, List<StoredTable> tables) {
        String name = tables.stream()
                .filter(table -> table.id() == row.getInteger(3))
                .findFirst()
                .orElseThrow()
                .name();
        Reconstruction imported = Reconstruction.of(row, 10);
        return new Coverage(
                name,
                row.getLong(4),
                imported.startWith(row.getLong(5)),
                row.getLong(6),
                row.getString(8),
                Gaps.spans(row.getArrayOfLongs(9)),
                imported);
    }
}
