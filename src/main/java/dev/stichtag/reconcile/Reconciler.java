package dev.stichtag.reconcile;

import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.history.EntityIndexes;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.source.database.SourceFailure;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.vertx.core.Vertx;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Starts reconciliations, on request and on schedule, and sees each to its end on a thread of its own. */
public final class Reconciler implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(Reconciler.class);
    private static final Duration HEARTBEAT = Duration.ofMillis(500);

    private final Parts parts;
    private final Project project;
    private final StoredCatalog catalog;
    private final ExecutorService threads =
            Executors.newCachedThreadPool(work -> new Thread(work, "stichtag-reconciliation"));
    private volatile boolean closing;

    /** @param forcedTables those in which {@link RepairGuard} holds nothing back */
    public record Order(boolean dryRun, Set<String> forcedTables, boolean scheduled) {}

    /** What a run works with. */
    public record Parts(
            Vertx vertx,
            StoreWriter store,
            Definitions definitions,
            ChangeWriter writer,
            Watermarks watermarks,
            Evaluator evaluator,

            EntityIndexes entityIndexes) {
        Runs runs() {
            return new Runs(store);
        }
    }

    public Reconciler(Parts parts, Project project, StoredCatalog catalog) {
        this.parts = parts;
        this.project = project;
        this.catalog = catalog;
        // A new source has missed no run.
        sources()
                .forEach(source -> parts.store.write(
                        "INSERT INTO reconciliation_schedule VALUES ($1, micros(now())) ON CONFLICT DO NOTHING",
                        catalog.sourceId(source.name())));
    }

    /** Those that can be reconciled. */
    public List<Source> sources() {
        return project.sources().values().stream()
                .filter(source -> source.url() != null && source.wire().dialect() != Dialect.SQLSERVER)
                .toList();
    }

    public Runs runs() {
        return parts.runs();
    }

    /**
     * Starts a run, and returns its id.
     *
     * @param sourceName may be null if only one source can be reconciled
     */
    public long start(@Nullable String sourceName, Order order) {
        List<Source> candidates = sources().stream()
                .filter(source -> sourceName == null || source.equals(project.source(sourceName)))
                .toList();
        if (candidates.size() != 1) {
            throw UserError.invalid(
                    "no_source_to_reconcile",
                    "one PostgreSQL or MySQL source with a url",
                    candidates.isEmpty() ? "none" : candidates.toString(),
                    candidates.isEmpty()
                            ? "Add 'url' to the source in stichtag.yaml. Read access is enough."
                            : "Name one as the source.");
        }
        Long id = runs().begin(catalog.sourceId(candidates.get(0).name()), order);
        if (id == null) {
            throw UserError.conflict(
                    "reconciliation_running",
                    "no reconciliation of " + candidates.get(0) + " under way",
                    "one",
                    "Follow it at /v1/reconciliations.");
        }
        threads.execute(() -> see(candidates.get(0), order, id, null));
        return id;
    }

    /** Starts a run for each source that has a scheduled time since its last one. Every pod may call it, at any rate. */
    public void startDue(Instant now) {
        for (Source source : parts.definitions.isBuilding() ? List.<Source>of() : sources()) {
            Order order = new Order(false, Set.of(), true);
            Long id = isDue(source, now) ? runs().begin(catalog.sourceId(source.name()), order) : null;
            if (id != null && !isDue(source, now)) {
                // Another pod's run ended between the question and the start.
                parts.store.write("DELETE FROM reconciliation WHERE id = $1", id);
            } else if (id != null) {
                threads.execute(() -> see(source, order, id, now));
            }
        }
    }

    private boolean isDue(Source source, Instant now) {
        Instant due = due(source);
        return due != null && !due.isAfter(now);
    }

    /** The first time, scheduled or asked for after a gap, for which no run has ended. Null if there is none. */
    public @Nullable Instant due(Source source) {
        Row row = parts.store.row(
                "SELECT done_us, CASE WHEN asked_us > done_us THEN asked_us END FROM reconciliation_schedule WHERE source_id = $1",
                catalog.sourceId(source.name()));
        return Stream.of(
                        source.reconciling().next(Micros.instant(row.getLong(0))), Micros.instantOrNull(row.getLong(1)))
                .filter(Objects::nonNull)
                .min(Comparator.naturalOrder())
                .orElse(null);
    }

    /** Reports the run's progress until it ends. A scheduled one counts as made unless its pod stopped it. */
    private void see(Source source, Order order, long id, @Nullable Instant scheduledAt) {
        RunReport report = new RunReport();
        AtomicBoolean ours = new AtomicBoolean(true);
        try {
            Future<Runs.State> run = threads.submit(() -> execute(
                    new Run(
                            parts,
                            source,
                            project.archives(),
                            order,
                            id,
                            report,
                            new Throttle(() -> ours.get() && !closing)),
                    report));
            Runs.State state = follow(run, () -> ours.set(runs().update(id, Runs.State.RUNNING, report)));
            runs().dropStaged(id);
            if (scheduledAt != null && !closing && ours.get()) {
                parts.store.write(
                        "UPDATE reconciliation_schedule SET done_us = greatest(done_us, $2) WHERE source_id = $1",
                        catalog.sourceId(source.name()),
                        Micros.of(scheduledAt));
            }
            report.phase("ended");
            runs().update(id, state, report);
            long differences = report.total(RunReport.Count.ROW_DIFFERENCES)
                    + report.total(RunReport.Count.FEATURE_DIFFERENCES)
                    + report.total(RunReport.Count.DERIVED_FAULTS);
            LOG.logf(
                    state != Runs.State.SUCCEEDED
                            ? Logger.Level.ERROR
                            : differences > 0 ? Logger.Level.WARN : Logger.Level.INFO,
                    "Reconciliation %d of %s: %s, with %d difference(s). %s",
                    id,
                    source,
                    Words.of(state),
                    differences,
                    Objects.requireNonNullElse(report.problem(), ""));
        } catch (ExecutionException | RuntimeException e) {
            LOG.errorf(e, "Reconciliation %d of %s could not be seen to its end", id, source);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            ours.set(false);
        }
    }

    private static Runs.State follow(Future<Runs.State> run, Runnable heartbeat)
            throws ExecutionException, InterruptedException {
        while (true) {
            try {
                return run.get(HEARTBEAT.toMillis(), TimeUnit.MILLISECONDS);
            } catch (TimeoutException e) {
                heartbeat.run();
            }
        }
    }

    private static Runs.State execute(Run run, RunReport report) {
        try {
            return run.execute();
        } catch (RunFailure | SourceFailure | StoreFailures.Outage e) {
            report.problem(String.valueOf(e.getMessage()));
            return Runs.State.FAILED;
        } catch (RuntimeException e) {
            // A refusal may name an entity, which the log must not.
            report.problem(
                    e instanceof UserError refusal
                            ? "A read failed with " + refusal.code() + ". " + refusal.next()
                            : "A fault of the service; the log has it.");
            if (!(e instanceof UserError)) {
                LOG.error("A reconciliation failed", e);
            }
            return Runs.State.FAILED;
        }
    }

    @Override
    public void close() {
        closing = true;
        threads.shutdown();
        try {
            threads.awaitTermination(5, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
