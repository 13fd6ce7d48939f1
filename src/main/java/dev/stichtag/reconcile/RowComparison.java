package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.erasure.ErasureFilter;
import dev.stichtag.project.ArchiveHorizon;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Keys;
import io.vertx.sqlclient.Row;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares one table's rows, key by key, with what the stream held at the snapshot's point of the log. */
final class RowComparison {
    private static final int PAGE = 5000;

    /** The last of the next keys, such that neither side has more than a page up to it. */
    private static final String PAGE_END = """
            SELECT coalesce(min(key) FILTER (WHERE count = $2), max(key)) FROM (
                SELECT max(key) AS key, count(*) FROM (SELECT key FROM %1$s WHERE key %3$s $1 ORDER BY key LIMIT $2) s
                UNION ALL
                SELECT max(key), count(*) FROM (SELECT key FROM %2$s WHERE key %3$s $1 AND seq = 1 ORDER BY key LIMIT $2) h) sides""";

    /**
     * Of the keys of either side up to one: how many the source has, how many of those are stored with the very same values,
     * and the keys that need a closer look.
     */
    private static final String SIFT = """
            SELECT count(*) FILTER (WHERE staged) AS staged, count(*) FILTER (WHERE staged AND same) AS same,
                array_agg(key) FILTER (WHERE same IS NOT TRUE) AS open
            FROM (
                SELECT key, staged, plain = CASE WHEN staged THEN row_values ELSE '' END AS same
                FROM (SELECT key, true AS staged, CASE WHEN slots IS NULL THEN row_values END AS row_values FROM %s WHERE %s) s
                FULL JOIN %s h USING (key) OFFSET 0) k""";

    private final StoreWriter store;
    private final long known;
    private final StagingTable stage;
    private final SnapshotPosition point;
    private final HistoryReader history;
    private final Long[] layoutIds;
    private final RunReport report;
    private final StoredTable table;
    private final @Nullable ArchiveHorizon archive;
    private final ErasureFilter erasures;

    /** @param known the number of the last batch that counts */
    RowComparison(
            StoreWriter store,
            StagingTable stage,
            SnapshotPosition point,
            long known,
            @Nullable ArchiveHorizon archive,
            RunReport report) {
        this.archive = archive;
        this.store = store;
        this.known = known;
        this.stage = stage;
        this.point = point;
        history = new HistoryReader(store, stage.table(), known);
        layoutIds = history.layoutsOf(stage.usualSlots());
        this.report = report;
        table = stage.table();
        erasures = store.await(ErasureFilter.load(store, table));
    }

    /** Returns how many of the source's rows it has seen. */
    long compare() {
        stage.clearOdd();
        report.reset(table, RunReport.Count.STREAM_ROWS);
        report.reset(table, RunReport.Count.ROW_DIFFERENCES);
        report.reset(table, RunReport.Count.ARCHIVED_ROWS);
        AtomicLong sourceRows = new AtomicLong();
        try (PageWorker worker = new PageWorker()) {
            String after = null;
            for (String last = pageEnd(null); last != null; last = pageEnd(last)) {
                String from = after;
                String through = last;
                worker.start(() -> sift(from, through), page -> {
                    sourceRows.addAndGet(page.getLong("staged"));
                    report.add(table, RunReport.Count.STREAM_ROWS, page.getLong("same"));
                    Stream.<String[]>ofNullable(page.getArrayOfStrings("open"))
                            .forEach(open -> compare(
                                    Stream.of(open).sorted(Keys::compare).toList()));
                    report.advance(page.getLong("staged"));
                });
                after = last;
            }
        }
        return sourceRows.get();
    }

    private @Nullable String pageEnd(@Nullable String after) {
        return store.row(
                        PAGE_END.formatted(stage.name(), table.history(), after == null ? ">=" : ">"),
                        after == null ? "" : after,
                        (long) PAGE)
                .getString(0);
    }

    /**
     * A row that the stream had at the snapshot's instant just as the source shows it needs no place in the log: if the
     * snapshot did not see its change, a repair would rank below that change, and never show.
     */
    private Row sift(@Nullable String after, String through) {
        String keys = "key " + (after == null ? ">=" : ">") + " $1 AND key <= $2 AND key <> $3";
        return store.row(
                SIFT.formatted(stage.name(), keys, history.plainRows(keys, "$4", "$5", "$6")),
                after == null ? "" : after,
                through,
                Keys.TABLE,
                point.readMicros(),
                known,
                layoutIds);
    }

    private void compare(List<String> keys) {
        Map<String, StagingTable.SourceRow> source = stage.rows(keys);
        Map<String, List<Step>> timelines = history.timelinesBack(keys, point.probe(point.surely()));
        Map<String, StagingTable.Odd> odd = new LinkedHashMap<>();
        long alive = 0;
        for (String key : keys) {
            List<Step> steps = timelines.getOrDefault(key, List.of());
            Step seen = history.lastSeen(steps, point.probe(point.surely()));
            alive += image(seen) == null ? 0 : 1;
            StagingTable.Odd row = compare(key, source.get(key), steps, seen);
            if (row != null) {
                odd.put(key, row);
            }
        }
        // The source's row may be the very change that waits there.
        for (String key : odd.isEmpty() ? Set.<String>of() : history.quarantined(odd.keySet())) {
            odd.computeIfPresent(
                    key, (same, row) -> new StagingTable.Odd(key, row.difference(), row.batch(), row.stream(), null));
        }
        report.add(table, RunReport.Count.STREAM_ROWS, alive);
        report.add(
                table,
                RunReport.Count.ROW_DIFFERENCES,
                odd.values().stream().filter(row -> row.difference() != null).count());
        stage.addOdd(List.copyOf(odd.values()));
    }

    private StagingTable.@Nullable Odd compare(
            String key, StagingTable.@Nullable SourceRow source, List<Step> steps, @Nullable Step seen) {
        Step atThatTime = steps.stream()
                .filter(step -> step.atMicros() <= point.readMicros())
                .reduce((earlier, later) -> later)
                .orElse(null);
        RowImage stream = image(seen);
        RowImage timed = image(atThatTime);
        RowImage batch = source == null ? null : source.image();
        if (source == null
                && stream != null
                && archive != null
                && archive.covers(table.contract(), stream, point.readMicros())) {
            report.add(table, RunReport.Count.ARCHIVED_ROWS, 1);
            return new StagingTable.Odd(key, null, timed, timed, null);
        }
        if (source == null && stream != null && erasures.hasExpired(stream)) {
            return new StagingTable.Odd(key, null, timed, timed, null);
        }
        boolean refused = source != null && batch == null;
        Fields difference = source != null && refused
                ? describe(key, "refused", stream, null).and("refusal", source.refusal())
                : difference(key, stream, batch);
        if (difference == null || (!refused && isUndecided(steps, seen))) {
            return difference == null && Objects.equals(seen, atThatTime)
                    ? null
                    : new StagingTable.Odd(key, null, timed, timed, null);
        }
        if (refused) {
            return new StagingTable.Odd(key, difference, timed, timed, null);
        }
        RowImage counted = Objects.equals(seen, atThatTime) ? batch : timed;
        boolean onlyLacked = stream != null && batch != null && !stream.differsFrom(batch);
        Long wrongFrom = onlyLacked ? null : Long.valueOf(seen == null ? Long.MIN_VALUE : seen.atMicros());
        StagingTable.Repair repair = source != null
                ? new StagingTable.Repair(
                        Op.READ, requireNonNull(source.contract()), requireNonNull(source.values()), wrongFrom)
                : new StagingTable.Repair(Op.DELETE, table.contract(), keyValues(requireNonNull(stream)), wrongFrom);
        return new StagingTable.Odd(key, difference, counted, timed, repair);
    }

    /** Whether nobody can tell which of the key's versions the snapshot should show. */
    private boolean isUndecided(List<Step> steps, @Nullable Step seen) {
        boolean observedSince = steps.stream()
                .map(step -> step.version().change())
                .anyMatch(change -> !change.fromLog() && change.ingestionMicros() > point.lastCommitMicros());
        return observedSince || !Objects.equals(seen, history.lastSeen(steps, point.probe(point.atMost())));
    }

    private @Nullable Fields difference(String key, @Nullable RowImage stream, @Nullable RowImage batch) {
        if (stream == null || batch == null) {
            return stream == null && batch == null
                    ? null
                    : describe(key, stream == null ? "missing" : "extra", stream, batch);
        }
        boolean fillsUnknown = IntStream.range(0, table.contract().columns().size())
                .anyMatch(i -> !stream.isKnown(i) && batch.value(i) != null);
        return fillsUnknown || stream.differsFrom(batch) ? describe(key, "different", stream, batch) : null;
    }

    private Fields describe(String key, String fault, @Nullable RowImage stream, @Nullable RowImage batch) {
        return Fields.of("kind", "row")
                .and("table", table.name())
                .and("key", key)
                .and("fault", fault)
                .and("stream_value", stream == null ? null : stream.toJson())
                .and("batch_value", batch == null ? null : batch.toJson())
                .and("unavailable", stream == null ? List.of() : stream.unknownColumns());
    }

    private Map<String, @Nullable String> keyValues(RowImage image) {
        Map<String, @Nullable String> values = new LinkedHashMap<>();
        table.contract()
                .key()
                .forEach(column ->
                        values.put(column.slot(), image.value(table.contract().indexOf(column.name()))));
        return values;
    }

    private static @Nullable RowImage image(@Nullable Step step) {
        return step == null ? null : step.after();
    }
}
