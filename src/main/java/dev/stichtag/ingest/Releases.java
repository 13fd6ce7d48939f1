package dev.stichtag.ingest;

import dev.stichtag.change.Micros;
import dev.stichtag.contract.Cause;
import dev.stichtag.history.Activity;
import dev.stichtag.history.Appender;
import dev.stichtag.history.Groupings;
import dev.stichtag.history.Quarantine;
import dev.stichtag.history.QuarantineReader;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Source;
import dev.stichtag.store.Store;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Takes records out of the quarantine: into history if they pass now, or for good. Not for the event loop. */
public final class Releases {
    private static final int PAGE = 2000;

    private final Store store;
    private final StoredCatalog catalog;
    private final Writer writer;
    private final Groupings groupings;
    private final Activity activity;
    private final QuarantineReader reader;

    /** @param remaining how many of the selected entries still wait */
    public record Result(long decided, long remaining) {}

    public Releases(Store store, StoredCatalog catalog, Writer writer, Groupings groupings, Activity activity) {
        this.store = store;
        this.catalog = catalog;
        this.writer = writer;
        this.groupings = groupings;
        this.activity = activity;
        reader = new QuarantineReader(store);
    }

    /** Sends the records down the one path again, with their own event times. Those that fail again stay. */
    public Result release(QuarantineReader.Selection selection, String reason) {
        return eachPage(selection, page -> {
            List<Judged> judged = writer.judgeAgain(
                    page.stream().map(QuarantineReader.Waiting::record).toList());
            // A record whose table has lost its contract would be ignored, and so lost.
            List<Integer> passing = IntStream.range(0, page.size())
                    .filter(i -> !(judged.get(i) instanceof Judged.Rejected)
                            && (judged.get(i) instanceof Judged.Admitted
                                    || page.get(i).tableId() == null))
                    .boxed()
                    .toList();
            AtomicInteger released = new AtomicInteger();
            if (!passing.isEmpty()) {
                writer.write(
                        passing.stream().map(judged::get).toList(),
                        new Writer.Delivery(false, tableIds(page), (batch, outcomes) -> {
                            List<Long> ids = IntStream.range(0, passing.size())
                                    .filter(i -> outcomes.get(i) != Outcome.QUARANTINED)
                                    .mapToObj(i -> page.get(passing.get(i)).id())
                                    .toList();
                            released.set(Quarantine.decide(batch, ids, Quarantine.Decision.RELEASED, reason));
                        }));
            }
            return released.get();
        });
    }

    /** The records stay readable in the quarantine, and no longer cast doubt or hold a watermark. */
    public Result discard(QuarantineReader.Selection selection, String reason) {
        return eachPage(
                selection,
                page -> store.batch(batch -> {
                    batch.lockTables(tableIds(page), true);
                    return Quarantine.decide(
                            batch,
                            page.stream().map(QuarantineReader.Waiting::id).toList(),
                            Quarantine.Decision.DISCARDED,
                            reason);
                }));
    }

    /** Releases what a contract version accepts that is newer than the one which refused it. */
    public long releaseUnderNewContracts() {
        long released = 0;
        for (StoredTable table : catalog.tables().values()) {
            if (table.table().versions().size() > 1) {
                released += release(
                                new QuarantineReader.Selection(null, table, null),
                                "Admitted by contract version "
                                        + table.contract().version())
                        .decided;
            }
        }
        return released;
    }

    /** Records that a source's positions started again at an event time, and releases the changes that showed it. */
    public long startEpoch(Source source, long startMicros) {
        int sourceId = catalog.sourceId(source.name());
        List<StoredTable> tables = catalog.tablesOf(source.name());
        store.batch(batch -> {
            batch.lockTables(tables.stream().map(StoredTable::id).toList(), true);
            if (!batch.rows(
                            "INSERT INTO epoch VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING start_us",
                            sourceId,
                            startMicros,
                            batch.id())
                    .isEmpty()) {
                tables.forEach(table -> new Appender(batch, table, groupings, activity).rerank());
            }
            return true;
        });
        long released = 0;
        for (StoredTable table : tables) {
            for (Cause cause : List.of(Cause.POSITION_RESET, Cause.CONFLICT)) {
                released += release(
                                new QuarantineReader.Selection(null, table, cause),
                                "An epoch started at " + Micros.text(startMicros))
                        .decided;
            }
        }
        return released;
    }

    private Result eachPage(
            QuarantineReader.Selection selection, Function<List<QuarantineReader.Waiting>, Integer> decide) {
        long seen = 0;
        long decided = 0;
        for (List<QuarantineReader.Waiting> page = reader.waiting(selection, 0, PAGE);
                !page.isEmpty();
                page = reader.waiting(selection, page.get(page.size() - 1).id(), PAGE)) {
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
