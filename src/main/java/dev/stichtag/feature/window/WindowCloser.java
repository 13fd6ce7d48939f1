package dev.stichtag.feature.window;

import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.Store;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.UserError;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records the closing of windows and their late changes. What it records follows from deltas and watermarks, which
 * carry batch numbers, so it does not matter when it runs or on which pod; and no read of a feature waits for it.
 */
public final class WindowCloser implements AutoCloseable {
    private static final long WINDOWS_PER_BATCH = 1000;
    private static final long BATCHES_PER_SCAN = 500;

    private final StoreWriter store;
    private final ExecutorService onRequest = Executors.newSingleThreadExecutor(work -> {
        Thread thread = new Thread(work, "stichtag-asked-windows");
        thread.setDaemon(true);
        return thread;
    });
    private final Definitions definitions;
    private final Evaluator evaluator;
    private final WindowEvents events;
    private final MeterRegistry meters;

    private @Nullable Round finished;

    /** A look at every feature of a definition, after the batch with this number. */
    private record Round(int definitionId, long newest) {}

    public WindowCloser(
            StoreWriter store,
            Evaluator evaluator,
            Definitions definitions,
            ReadSnapshots snapshots,
            MeterRegistry meters) {
        this.store = store;
        this.definitions = definitions;
        this.evaluator = evaluator;
        this.meters = meters;
        events = new WindowEvents(definitions, snapshots, evaluator);
    }

    /** The name of the lease under which a pod closes a definition's windows on schedule. */
    public static String lease(int definitionId) {
        return "windows " + definitionId;
    }

    /** Does a bounded amount of work for every tumbling feature. Returns whether more is waiting. For one thread. */
    public boolean catchUp(Definition definition) {
        // Without a new batch nothing can be due, and a round costs a transaction for each feature.
        Round round = new Round(definition.id(), evaluator.newest());
        if (round.equals(finished)) {
            return false;
        }
        boolean more = false;
        Set<Integer> done = new HashSet<>();

        for (WindowSeries series : WindowSeries.of(definition.views().values())) {
            if (done.add(series.id())) {
                more |= step(series, null, round.newest);
            }
        }
        finished = more ? null : round;
        return more;
    }

    /**
     * Waits until all is recorded of one feature up to a batch, and of one entity if one is named. The caller only reads.
     * What is left is done by one thread of the closer's own, so no number of callers can hold up the writers.
     */
    void await(WindowSeries series, @Nullable String entity, long known) {
        if (store.row(
                        "SELECT scanned_through >= $3 AND NOT EXISTS (SELECT FROM window_state w WHERE "
                                + series.due(entity)
                                + ") AND NOT EXISTS (SELECT FROM window_state WHERE series_id = $1 AND stale) FROM window_series WHERE id = $1",
                        series.id(),
                        entity,
                        known)
                .getBoolean(0)) {
            return;
        }
        // A view in force has an entity index that is still kept up.
        WindowSeries current = Stream.of(definitions.serving().views().values(), List.of(series.view()))
                .flatMap(views -> WindowSeries.of(views).stream())
                .filter(each ->
                        each.feature().fingerprint().equals(series.feature().fingerprint()))
                .findFirst()
                .orElse(series);
        Sequence.repeat(() -> Uni.createFrom()
                        .item(() -> step(current, entity, known))
                        .runSubscriptionOn(onRequest))
                .ifNoItem()
                .after(Store.READ_LIMIT)
                .failWith(() -> UserError.unavailable(
                        "windows_closing",
                        "the windows of " + series.feature().name() + " to be up to date",
                        "a backlog that is still being closed",
                        "Try again shortly."))
                .await()
                .indefinitely();
    }

    /** Returns whether more is waiting. */
    private boolean step(WindowSeries series, @Nullable String entity, long known) {
        List<WindowEntry> written = new ArrayList<>();
        boolean more = store.batch(batch -> {
            series.lock(batch);
            // An erasure that has held the lock must have reached the cache.
            evaluator.newest();
            if (new StaleWindows(batch, evaluator, series).refresh()) {
                return true;
            }
            long scanned = batch.row("SELECT scanned_through FROM window_series WHERE id = $1", series.id())
                    .getLong(0);
            if (scanned < known) {
                // A new series reads an entity index that was built in the order of keys, where ranges of batches save
                // nothing.
                long through = scanned == 0
                        ? known
                        : Math.min(known, scanned + Math.max(BATCHES_PER_SCAN, (known - scanned) / 10));
                new WindowScan(batch, series, scanned, through).run(evaluator);
                batch.rows("UPDATE window_series SET scanned_through = $2 WHERE id = $1", series.id(), through);
                if (through < known) {
                    return true;
                }
            }
            // Another pod may have marked windows for later batches.
            return close(batch, series, entity, Math.max(known, scanned), written);
        });
        count(series, written);
        return more;
    }

    private boolean close(
            Batch batch, WindowSeries series, @Nullable String entity, long known, List<WindowEntry> written) {
        long grace = series.graceMicros();
        List<ClosedWindow> windows = batch
                .rows(
                        """
                UPDATE window_state w SET due = false WHERE ctid = ANY(ARRAY(SELECT ctid FROM window_state w WHERE %s ORDER BY end_us LIMIT $4))
                RETURNING entity, start_us, end_us, %s AS closed_by""".formatted(series.due(entity), series.plan().closedBySql("(w.end_us + " + grace + ")")),
                        series.id(),
                        entity,
                        known,
                        WINDOWS_PER_BATCH)
                .stream()
                .map(row -> new ClosedWindow(
                        row.getString("entity"),
                        row.getLong("start_us"),
                        row.getLong("end_us"),
                        row.getLong("end_us") + grace,
                        row.getLong("closed_by")))
                .sorted(Comparator.comparing(ClosedWindow::entity).thenComparingLong(ClosedWindow::startMicros))
                .toList();
        if (!windows.isEmpty()) {
            written.addAll(new WindowRevisions(batch, evaluator, series).record(windows, known));
            events.write(batch, series, written);
        }
        return windows.size() == WINDOWS_PER_BATCH;
    }

    @Override
    public void close() {
        onRequest.shutdownNow();
    }

    private void count(WindowSeries series, List<WindowEntry> written) {
        Tags tags = Tags.of(
                "view", series.view().name(), "feature", series.feature().name());
        List<WindowEntry> late =
                written.stream().filter(entry -> entry.number() > 1).toList();
        meters.counter("stichtag.windows.closed", tags).increment(written.size() - late.size());
        meters.counter("stichtag.window.revisions", tags).increment(series.revises() ? late.size() : 0);
        meters.counter("stichtag.late.changes", tags)
                .increment(
                        late.stream().mapToInt(entry -> entry.causes().size()).sum());
    }
}
