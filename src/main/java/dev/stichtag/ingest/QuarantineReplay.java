package dev.stichtag.ingest;

import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.quarantine.Quarantine;
import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.project.Source;
import dev.stichtag.project.contract.QuarantineCause;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Micros;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Takes records out of the quarantine: into history if they pass now, or for good. Not for the event loop. */
public final class QuarantineReplay {
    private static final int PAGE = 2000;
    private static final String FORMER_ENTRY = "stichtag.former_entry";
    private static final String REFILED = "Its shape is accepted now, and it has a new entry for another cause";

    private final StoreWriter store;
    private final StoredCatalog catalog;
    private final ChangeWriter writer;
    private final QuarantineReader reader;

    /** By table: the entries up to this id have been tried under this pod's contracts. */
    private final Map<Integer, Long> triedThrough = new HashMap<>();

    /** @param remaining how many of the selected entries still wait */
    public record Result(long decided, long remaining) {}

    public QuarantineReplay(StoreWriter store, StoredCatalog catalog, ChangeWriter writer) {
        this.store = store;
        this.catalog = catalog;
        this.writer = writer;
        reader = new QuarantineReader(store);
    }

    /**
     * Sends the records down the one path again, with their own event times. Those that fail again stay. One that had
     * the wrong shape and now fails by itself gets a new entry, so that it no longer holds up its whole table.
     */
    public Result release(QuarantineReader.Selection selection, String reason, @Nullable String caller) {
        return eachPage(selection, 0, page -> release(page, reason, caller));
    }

    private int release(List<QuarantineReader.Waiting> page, String reason, @Nullable String caller) {
        List<ValidatedRecord> validated =
                writer.validate(page.stream().map(QuarantineReplay::resent).toList());
        List<Integer> moving = IntStream.range(0, page.size())
                .filter(i -> moves(page.get(i), validated.get(i)))
                .boxed()
                .toList();
        AtomicInteger released = new AtomicInteger();
        if (!moving.isEmpty()) {
            store.await(writer.write(
                    moving.stream().map(validated::get).toList(),
                    new ChangeWriter.Delivery(false, tableIds(page), (batch, outcomes) -> {
                        List<Long> passed = new ArrayList<>();
                        List<Long> refiled = new ArrayList<>();
                        for (int i = 0; i < moving.size(); i++) {
                            QuarantineReader.Waiting entry = page.get(moving.get(i));
                            if (outcomes.get(i) != Outcome.QUARANTINED) {
                                passed.add(entry.id());
                            } else if (hadWrongShape(entry)) {
                                refiled.add(entry.id());
                            }
                        }

                        return Quarantine.decide(batch, refiled, Quarantine.Decision.RELEASED, REFILED, caller)
                                .chain(() ->
                                        Quarantine.decide(batch, passed, Quarantine.Decision.RELEASED, reason, caller))
                                .invoke(released::set);
                    })));
        }
        return released.get();
    }

    private static boolean moves(QuarantineReader.Waiting entry, ValidatedRecord validated) {
        if (validated instanceof ValidatedRecord.Rejected rejected) {
            return hadWrongShape(entry) && !rejected.entry().cause().breaksTable();
        }
        // A record whose table has lost its contract would be ignored, and so lost.
        return validated instanceof ValidatedRecord.Admitted || entry.tableId() == null;
    }

    private static boolean hadWrongShape(QuarantineReader.Waiting entry) {
        return entry.cause().breaksTable() && entry.cause() != QuarantineCause.POSITION_RESET;
    }

    /** The quarantine keeps the same record once, so one that may need a new entry names its old one in a header. */
    private static InputRecord resent(QuarantineReader.Waiting entry) {
        InputRecord record = entry.record();
        if (!hadWrongShape(entry)) {
            return record;
        }
        Map<String, String> headers = new LinkedHashMap<>(record.headers());
        headers.put(FORMER_ENTRY, Long.toString(entry.id()));
        return new InputRecord(record.coordinates(), record.timestampMillis(), headers, record.key(), record.value());
    }

    /** The records stay readable in the quarantine, and no longer cast doubt or hold a watermark. */
    public Result discard(QuarantineReader.Selection selection, String reason, @Nullable String caller) {
        return eachPage(
                selection,
                0,
                page -> store.batch(batch -> {
                    batch.lockTables(tableIds(page), true);
                    return batch.await(Quarantine.decide(
                            batch,
                            page.stream().map(QuarantineReader.Waiting::id).toList(),
                            Quarantine.Decision.DISCARDED,
                            reason,
                            caller));
                }));
    }

    /**
     * Releases what this pod's contracts accept and an older version refused. During a rolling update, old pods go on
     * refusing after the new ones have started, so this is called again and again. It tries each entry about once.
     */
    public synchronized void releaseUnderNewContracts() {
        for (StoredTable table : catalog.tables().values()) {
            long after = triedThrough.getOrDefault(table.id(), 0L);
            QuarantineReader.Selection selection = new QuarantineReader.Selection(null, table, null);
            if (table.table().versions().size() == 1 || reader.newestId() <= after) {
                continue;
            }
            // Ids are not in commit order. With the table held alone, none of its lower ones is still to come.
            long newest = store.batch(batch -> {
                batch.lockTables(List.of(table.id()), true);
                return new QuarantineReader(batch).newestId();
            });
            String reason = "Admitted by contract version " + table.contract().version();
            eachPage(selection, after, page -> release(page, reason, null));
            triedThrough.put(table.id(), newest);
        }
    }

    /** Records that a source's positions started again at an event time, and releases the changes that showed it. */
    public long startEpoch(Source source, long startMicros) {
        int sourceId = catalog.sourceId(source.name());
        List<StoredTable> tables = catalog.tablesOf(source.name());
        store.inBatch(batch -> {
            batch.lockTables(tables.stream().map(StoredTable::id).toList(), true);
            if (batch.anyRow(
                    "INSERT INTO epoch VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING start_us",
                    sourceId,
                    startMicros,
                    batch.id())) {
                batch.await(writer.rerank(batch, tables));
            }
        });
        long released = 0;
        for (StoredTable table : tables) {
            for (QuarantineCause cause : List.of(QuarantineCause.POSITION_RESET, QuarantineCause.CONFLICT)) {
                released += release(
                                new QuarantineReader.Selection(null, table, cause),
                                "An epoch started at " + Micros.text(startMicros),
                                null)
                        .decided;
            }
        }
        return released;
    }

    private Result eachPage(
            QuarantineReader.Selection selection,
            long after,
            Function<List<QuarantineReader.Waiting>, Integer> decide) {
        long seen = 0;
        long decided = 0;
        for (List<QuarantineReader.Waiting> page = store.await(reader.waiting(selection, after, PAGE));
                !page.isEmpty();
                page = store.await(
                        reader.waiting(selection, page.get(page.size() - 1).id(), PAGE))) {
            seen += page.size();
            decided += decide.apply(page);
        }
        return new Result(decided, seen - decided);
    }

    private static Set<Integer> tableIds(List<QuarantineReader.Waiting> page) {
        return page.stream()
                .map(QuarantineReader.Waiting::tableId)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
    }
}
