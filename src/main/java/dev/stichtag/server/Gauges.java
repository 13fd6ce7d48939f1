package dev.stichtag.server;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.timeline.TimelineCache;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.history.watermark.StoredOffsets;
import dev.stichtag.ingest.capture.CaptureStatus;
import dev.stichtag.ingest.capture.CapturedSource;
import dev.stichtag.project.Source;
import dev.stichtag.reconcile.Reconciler;
import dev.stichtag.reconcile.Reconciliation;
import dev.stichtag.reconcile.Runs;
import dev.stichtag.store.StoreReader;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The state of every source and table as metrics. A scrape gets what was read last, so it never waits for the store. */
final class Gauges implements AutoCloseable {
    private final StoreReader store;
    private final StoredCatalog catalog;
    private final StoredOffsets offsets;
    private final Map<String, CapturedSource> captures;
    private final Map<String, CaptureStatus> captured = new ConcurrentHashMap<>();
    private final Reconciler reconciler;
    private final MeterRegistry meters;
    private final List<Meter> registered = new ArrayList<>();
    private final Map<String, Reconciled> sources = new ConcurrentHashMap<>();
    private final Map<String, TableState> tables = new ConcurrentHashMap<>();
    private volatile double gaps;
    private volatile double waitingWithoutTable;
    private volatile double refreshedSeconds;

    /** A source's last real run that has ended, its last that succeeded, and the first scheduled time without one. */
    private record Reconciled(
            @Nullable Reconciliation last,
            @Nullable Reconciliation success,
            @Nullable Instant due) {
        double successSeconds() {
            return success == null ? 0 : requireNonNull(success.ended()).getEpochSecond();
        }

        double dueSeconds() {
            return due == null ? Double.NaN : due.getEpochSecond();
        }

        double failed() {
            return last == null || last.state().equals("succeeded") ? 0 : 1;
        }

        double count(ToDoubleFunction<Reconciliation.Findings> member) {
            return last == null ? 0 : member.applyAsDouble(last.findings());
        }
    }

    Gauges(
            StoreReader store,
            StoredCatalog catalog,
            StoredOffsets offsets,
            Map<String, CapturedSource> captures,
            Reconciler reconciler,
            TimelineCache cache,
            MeterRegistry meters) {
        this.store = store;
        this.catalog = catalog;
        this.offsets = offsets;
        this.captures = captures;
        this.reconciler = reconciler;
        this.meters = meters;
        perTable(
                "stichtag.watermark.seconds",
                state -> state.watermarkMicros() == null ? 0 : state.watermarkMicros() / 1e6);
        perTable("stichtag.contract.broken", state -> state.breakDetail() == null ? 0 : 1);
        perTable(
                "stichtag.contract.undeclared.columns",
                state -> state.undeclared().size());
        perTable("stichtag.quarantine.waiting", TableState::waiting);
        register("stichtag.quarantine.waiting", () -> waitingWithoutTable, "table", "");
        perSource("stichtag.reconciliation.success.seconds", Reconciled::successSeconds);
        perSource("stichtag.reconciliation.due.seconds", Reconciled::dueSeconds);
        perSource("stichtag.reconciliation.failed", Reconciled::failed);
        perSource(
                "stichtag.reconciliation.row.differences",
                state -> state.count(Reconciliation.Findings::rowDifferences));
        perSource(
                "stichtag.reconciliation.feature.differences",
                state -> state.count(Reconciliation.Findings::featureDifferences));
        perSource(
                "stichtag.reconciliation.derived.faults", state -> state.count(Reconciliation.Findings::derivedFaults));
        perCapture("stichtag.capture.retained.bytes", status -> Objects.requireNonNullElse(status.retainedBytes(), 0L));
        perCapture("stichtag.capture.failing", status -> status.state().equals("failing") ? 1 : 0);
        perCapture("stichtag.capture.lost", status -> status.state().equals("lost") ? 1 : 0);
        register("stichtag.cache.bytes", cache::bytes);
        register("stichtag.kafka.gaps", () -> gaps);
        register("stichtag.status.refreshed.seconds", () -> refreshedSeconds);
    }

    private void perTable(String name, ToDoubleFunction<TableState> value) {
        for (String table : catalog.tables().keySet()) {
            register(name, () -> orNaN(tables.get(table), value), "table", table);
        }
    }

    private void perSource(String name, ToDoubleFunction<Reconciled> value) {
        for (Source source : reconciler.sources()) {
            register(name, () -> orNaN(sources.get(source.name()), value), "source", source.name());
        }
    }

    private void perCapture(String name, ToDoubleFunction<CaptureStatus> value) {
        captures.keySet().forEach(source -> register(name, () -> orNaN(captured.get(source), value), "source", source));
    }

    private static <T> double orNaN(@Nullable T state, ToDoubleFunction<T> value) {
        return state == null ? Double.NaN : value.applyAsDouble(state);
    }

    private void register(String name, Supplier<Number> value, String... tags) {
        registered.add(Gauge.builder(name, value).tags(tags).register(meters));
    }

    /** Not for the event loop. */
    void refresh() {
        List<QuarantineReader.Count> counts = new QuarantineReader(store).counts();
        tables.putAll(TableState.ofAll(store, catalog, counts));
        waitingWithoutTable = counts.stream()
                .filter(count -> count.table() == null)
                .mapToLong(QuarantineReader.Count::waiting)
                .sum();
        gaps = offsets.gaps().size();
        captures.forEach((name, capture) -> captured.put(name, capture.status()));
        for (Source source : reconciler.sources()) {
            int id = catalog.sourceId(source.name());
            sources.put(
                    source.name(),
                    new Reconciled(
                            reconciler.runs().last(id, Runs.Kind.REAL),
                            reconciler.runs().last(id, Runs.Kind.REAL_SUCCESS),
                            reconciler.due(source)));
        }
        // While the store is down, the others keep their last values, and only this one tells.
        refreshedSeconds = Instant.now().getEpochSecond();
    }

    @Override
    public void close() {
        registered.forEach(meters::remove);
    }
}
