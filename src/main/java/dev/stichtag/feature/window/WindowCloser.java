package dev.stichtag.feature.window;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.project.view.Window;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Store;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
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

    /** Does a bounded amount of work for every tumbling feature. Returns whether more is waiting. For one thread. */
    public boolean catchUp(Definition definition) {
        // Without a new batch nothing can be due, and a round costs a transaction for each feature.
        Round round = new Round(definition.id(), evaluator.newest());
        if (round.equals(finished)) {
            return false;
        }
        boolean more = false;
        Set<Integer> done = new HashSet<>();

        for (ServedView view : definition.views().values()) {
            for (TypedFeature feature : view.features()) {
                if (view.recordsWindows(feature)
                        && done.add(view.series(feature).id())) {
                    more |= step(view, feature, null, round.newest);
                }
            }
        }
        finished = more ? null : round;
        return more;
    }

    /**
     * Waits until all is recorded of one feature up to a batch, and of one entity if one is named. The caller only reads.
     * What is left is done by one thread of the closer's own, so no number of callers can hold up the writers.
     */
    void await(ServedView view, TypedFeature feature, @Nullable String entity, long known) {
        if (store.row(
                        "SELECT scanned_through >= $3 AND NOT EXISTS (SELECT FROM window_state w WHERE "
                                + due(view, feature, entity)
                                + ") AND NOT EXISTS (SELECT FROM window_state WHERE series_id = $1 AND stale) FROM window_series WHERE id = $1",
                        view.series(feature).id(),
                        entity,
                        known)
                .getBoolean(0)) {
            return;
        }
        // A view in force has an entity index that is still kept up.
        ServedView current = definitions.serving().views().values().stream()
                .filter(each -> sameSeries(each, feature) != null)
                .findFirst()
                .orElse(view);
        TypedFeature same = Objects.requireNonNullElse(sameSeries(current, feature), feature);
        Uni.createFrom()
                .item(() -> step(current, same, entity, known))
                .runSubscriptionOn(onRequest)
                .repeat()
                .until(more -> !more)
                .collect()
                .last()
                .ifNoItem()
                .after(Store.READ_LIMIT)
                .failWith(() -> new UserError(
                        UserError.Kind.UNAVAILABLE,
                        "windows_closing",
                        "the windows of " + feature.name() + " to be up to date",
                        "a backlog that is still being closed",
                        "Try again shortly."))
                .await()
                .indefinitely();
    }

    private static @Nullable TypedFeature sameSeries(ServedView view, TypedFeature feature) {
        return view.features().stream()
                .filter(each -> each.fingerprint().equals(feature.fingerprint()) && view.recordsWindows(each))
                .findFirst()
                .orElse(null);
    }

    /** SQL for the windows {@code w} of series $1 and entity $2 that are due, and closed by batch $3. */
    private static String due(ServedView view, TypedFeature feature, @Nullable String entity) {
        StringBuilder condition = new StringBuilder(
                "w.series_id = $1 AND w.due AND " + (entity == null ? "$2::text IS NULL" : "w.entity = $2"));
        for (StoredTable table : view.plan(feature).tables()) {
            condition.append(
                    " AND w.end_us <= (SELECT %s FROM watermark m WHERE m.source_id = %d AND m.number <= $3 ORDER BY m.number DESC LIMIT 1) - %d"
                            .formatted(
                                    Watermarks.ofTable("m", Integer.toString(table.id())),
                                    table.sourceId(),
                                    graceMicros(feature)));
        }
        return condition + " AND NOT " + expired(view, feature);
    }

    /** SQL for whether retention has dropped what the window {@code w} is made of. */
    static String expired(ServedView view, TypedFeature feature) {
        return "EXISTS (SELECT FROM horizon h WHERE h.table_id IN (%s) AND (w.%s < h.versions_us OR w.start_us < h.rows_us))"
                .formatted(
                        view.plan(feature).tables().stream()
                                .map(table -> Integer.toString(table.id()))
                                .collect(Collectors.joining(", ")),
                        feature.feature().remembers() ? "start_us" : "end_us");
    }

    static void lock(Batch batch, int seriesId) {
        batch.lock("windows " + seriesId);
    }

    private static long graceMicros(TypedFeature feature) {
        return Micros.of(requireNonNull(feature.feature().tumbling()).grace());
    }

    /** Returns whether more is waiting. */
    private boolean step(ServedView view, TypedFeature feature, @Nullable String entity, long known) {
        List<WindowEntry> written = new ArrayList<>();
        boolean more = store.batch(batch -> {
            int seriesId = view.series(feature).id();
            lock(batch, seriesId);
            // An erasure that has held the lock must have reached the cache.
            evaluator.newest();
            if (new StaleWindows(batch, evaluator, view, feature).refresh()) {
                return true;
            }
            long scanned = batch.row("SELECT scanned_through FROM window_series WHERE id = $1", seriesId)
                    .getLong(0);
            if (scanned < known) {
                // A new series reads an entity index that was built in the order of keys, where ranges of batches save
                // nothing.
                long through = scanned == 0
                        ? known
                        : Math.min(known, scanned + Math.max(BATCHES_PER_SCAN, (known - scanned) / 10));
                new WindowScan(batch, view, feature, scanned, through).run(evaluator);
                batch.rows("UPDATE window_series SET scanned_through = $2 WHERE id = $1", seriesId, through);
                if (through < known) {
                    return true;
                }
            }
            // Another pod may have marked windows for later batches.
            return close(batch, view, feature, entity, Math.max(known, scanned), written);
        });
        count(view, feature, written);
        return more;
    }

    private boolean close(
            Batch batch,
            ServedView view,
            TypedFeature feature,
            @Nullable String entity,
            long known,
            List<WindowEntry> written) {
        long grace = graceMicros(feature);
        List<ClosedWindow> windows = batch
                .rows(
                        """
                UPDATE window_state w SET due = false WHERE ctid = ANY(ARRAY(SELECT ctid FROM window_state w WHERE %s ORDER BY end_us LIMIT $4))
                RETURNING entity, start_us, end_us, %s AS closed_by""".formatted(
                                        due(view, feature, entity),
                                        view.plan(feature).closedBySql("(w.end_us + " + grace + ")")),
                        view.series(feature).id(),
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
            written.addAll(new WindowRevisions(batch, evaluator, view, feature).record(windows, known));
            events.write(batch, feature, written);
        }
        return windows.size() == WINDOWS_PER_BATCH;
    }

    @Override
    public void close() {
        onRequest.shutdownNow();
    }

    private void count(ServedView view, TypedFeature feature, List<WindowEntry> written) {
        Tags tags = Tags.of("view", view.name(), "feature", feature.name());
        List<WindowEntry> late =
                written.stream().filter(entry -> entry.number() > 1).toList();
        boolean revises = requireNonNull(feature.feature().tumbling()).late() == Window.Late.REVISE;
        meters.counter("stichtag.windows.closed", tags).increment(written.size() - late.size());
        meters.counter("stichtag.window.revisions", tags).increment(revises ? late.size() : 0);
        meters.counter("stichtag.late.changes", tags)
                .increment(
                        late.stream().mapToInt(entry -> entry.causes().size()).sum());
    }
}
