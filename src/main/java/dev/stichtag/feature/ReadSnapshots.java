package dev.stichtag.feature;

import dev.stichtag.feature.engine.timeline.StoreHead;
import dev.stichtag.feature.engine.timeline.TimelineCache;
import dev.stichtag.history.Horizon;
import dev.stichtag.history.StoredTable;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns the time that a request asks about into a {@link ReadSnapshot}. Writes nothing. */
public final class ReadSnapshots {
    /**
     * The newest batch that a read could see at an instant. One whose commit had not ended by then does not count, unless
     * the instant is its very stored time, which names it.
     */
    private static final String STORED_BY = """
            (SELECT number - (stored_us < %1$s AND coalesce(committed_us, 0) > %1$s)::int AS number FROM batch
             WHERE stored_us <= %1$s ORDER BY stored_us DESC LIMIT 1)""";

    private final StoreReader store;
    private final TimelineCache cache;
    private final Coverages coverages;
    private final Definitions definitions;
    private final long storeId;

    public ReadSnapshots(StoreReader store, TimelineCache cache, Definitions definitions) {
        this.store = store;
        this.cache = cache;
        this.definitions = definitions;
        coverages = new Coverages(store);
        UUID id = store.row("SELECT store_id FROM newest_batch").getUUID(0);
        storeId = id.getMostSignificantBits() ^ id.getLeastSignificantBits();
    }

    /** @param tables those that the answer will read, given the definition; at least one */
    public Uni<ReadSnapshot> resolve(ReadTime when, Function<Definition, List<StoredTable>> tables) {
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
                                .failure(UserError.notFound(
                                        "known_at_before_store",
                                        "a known_at at which this store was serving",
                                        Micros.text(knownAt),
                                        "Ask about a later time, or with as_of alone."))
                        : definitions
                                .find(rows.get(0).getInteger(1))
                                .flatMap(definition ->
                                        at(rows.get(0).getLong(0), when, definition, tables.apply(definition))));
    }

    /** Waits for {@link #resolve}. Not for the event loop. */
    public ReadSnapshot await(ReadTime when, Function<Definition, List<StoredTable>> tables) {
        return store.await(resolve(when, tables));
    }

    /** Not for the event loop. */
    public ReadSnapshot ofTable(ReadTime when, String name) {
        return await(when, definition -> List.of(definition.catalog().table(name)));
    }

    /** Not for the event loop. */
    public ReadSnapshot ofAllTables(ReadTime when) {
        return await(
                when, definition -> List.copyOf(definition.catalog().tables().values()));
    }

    private Uni<ReadSnapshot> at(
            @Nullable Long number, ReadTime when, Definition definition, List<StoredTable> tables) {
        StoreHead.Newest assumed = when.assumed();
        Uni<StoreHead.Newest> newest =
                assumed == null ? cache.newest() : Uni.createFrom().item(assumed);
        return newest.flatMap(head -> number == null || number == head.number()
                        ? coverages.newest(head, definition, tables)
                        : coverages.at(number, definition, tables))
                .map(batch -> retained(snapshot(batch, when, definition)));
    }

    private ReadSnapshot snapshot(Coverages.@Nullable AtBatch batch, ReadTime when, Definition definition) {
        Receipt given = when.receipt();
        if (batch == null || (given != null && given.storedMicros() != batch.storedMicros())) {
            throw Receipt.fromLostFuture();
        }
        if (batch.retired()) {
            throw Definitions.stillBuilding("this pod's project");
        }
        if (given != null && given.time() != Receipt.Time.OF_EACH_LABEL) {
            return snapshot(
                    batch,
                    definition,
                    given.time(),
                    given.asOfMicros(),
                    given.effectiveMicros() == null ? when.effectiveMicros() : given.effectiveMicros());
        }
        Long asOf = when.atWatermark() ? Long.valueOf(watermark(batch.byTable().values())) : when.asOfMicros();
        // What was the latest at some time has that time's window edges.
        long clock = given != null
                ? given.storedMicros()
                : Math.min(batch.clockMicros(), Objects.requireNonNullElse(when.knownAtMicros(), Long.MAX_VALUE));
        if (given == null && when.stale() == ReadTime.Stale.REFUSE) {
            refuseStale(
                    batch.byTable().values(), Math.min(clock, Objects.requireNonNullElse(when.asOfMicros(), clock)));
        }
        return asOf == null
                ? snapshot(batch, definition, Receipt.Time.LATEST, clock, when.effectiveMicros())
                : snapshot(batch, definition, Receipt.Time.INSTANT, asOf, when.effectiveMicros());
    }

    private ReadSnapshot snapshot(
            Coverages.AtBatch batch,
            Definition definition,
            Receipt.Time time,
            long micros,
            @Nullable Long effectiveMicros) {
        return new ReadSnapshot(
                definition,
                new Receipt(
                        storeId, batch.number(), batch.storedMicros(), definition.id(), time, micros, effectiveMicros),
                batch.byTable());
    }

    private static ReadSnapshot retained(ReadSnapshot snapshot) {
        snapshot.coverages()
                .values()
                .forEach(coverage ->
                        coverage.horizon().require(coverage.table(), snapshot.edgeMicros(), snapshot.known()));
        return snapshot;
    }

    /**
     * For a long read, whose tables' horizons may have moved since it began.
     *
     * @throws UserError unless they are answered for that instant and batch
     */
    public void requireRetained(List<StoredTable> tables, long asOfMicros, long known) {
        tables.forEach(table -> Horizon.load(store, table).require(table.name(), asOfMicros, known));
    }

    private static void refuseStale(Collection<Coverage> coverages, long micros) {
        for (Coverage coverage : coverages) {
            if (coverage.isStaleAt(micros)) {
                throw UserError.unavailable(
                        "stale_source",
                        "sources within their watermark.stale_after",
                        "one beyond it. " + coverage.staleness(),
                        "See /v1/status for what holds its watermark.");
            }
        }
    }

    private static long watermark(Collection<Coverage> coverages) {
        Long watermark = ReadSnapshot.watermarkMicros(coverages);
        if (watermark == null) {
            throw UserError.conflict(
                    "no_watermark",
                    "a source with a watermark",
                    "one that has none yet",
                    "See /v1/status for what it waits for, or ask with as_of=latest.");
        }
        return watermark;
    }

    /** For each stored time, the number of the batch that was then the newest, but none beyond the moment's. */
    public List<Long> numbersAt(ReadSnapshot snapshot, List<Long> storedMicros) {
        return new BulkRows<>(storedMicros, snapshot.known())
                        .bigint("at_us", micros -> micros)
                        .run(store, "SELECT least(coalesce(" + STORED_BY.formatted("r.at_us") + ", 0), $1) FROM <rows>")
                        .stream()
                        .map(row -> row.getLong(0))
                        .toList();
    }

    /** A table's coverage at each of these batches. Number 0, before the first batch, is left out. */
    public Map<Long, Coverage> coverages(Definition definition, StoredTable table, Collection<Long> numbers) {
        Map<Long, Coverage> byNumber = new HashMap<>();
        store.await(Coverages.read(store, numbers, definition, List.of(table)))
                .forEach((number, batch) -> byNumber.put(number, batch.byTable().get(table.id())));
        return byNumber;
    }

    /** The latest, as it will be once this batch has committed. The batch takes its number here. */
    public ReadSnapshot within(Batch batch, Definition definition, List<StoredTable> tables, long edgeMicros) {
        long number = batch.number();
        Map<Long, Coverages.AtBatch> read = Coverages.read(batch, List.of(number), definition, tables)
                .await()
                .indefinitely();
        return snapshot(Objects.requireNonNull(read.get(number)), definition, Receipt.Time.LATEST, edgeMicros, null);
    }
}
