package dev.stichtag.server;

import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.HistoryViews;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.TableRows;
import dev.stichtag.feature.decision.DecisionLog;
import dev.stichtag.feature.decision.DecisionReader;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.TypeChecker;
import dev.stichtag.feature.engine.timeline.TimelineCache;
import dev.stichtag.feature.export.VersionExport;
import dev.stichtag.feature.lineage.Lineage;
import dev.stichtag.feature.lineage.MissedChanges;
import dev.stichtag.feature.lineage.TransactionImpact;
import dev.stichtag.feature.training.TrainingSets;
import dev.stichtag.feature.window.WindowCloser;
import dev.stichtag.feature.window.WindowListings;
import dev.stichtag.history.Catalogs;
import dev.stichtag.history.EntityIndexes;
import dev.stichtag.history.LossySources;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.index.Sealer;
import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.history.upgrade.HistoryUpgrade;
import dev.stichtag.history.watermark.StoredOffsets;
import dev.stichtag.history.watermark.Topics;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.ingest.Backfill;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.ingest.QuarantineReplay;
import dev.stichtag.ingest.capture.CapturedSource;
import dev.stichtag.ingest.poll.Pollers;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.reconcile.Reconciler;
import dev.stichtag.search.Search;
import dev.stichtag.server.access.Actions;
import dev.stichtag.store.Leases;
import dev.stichtag.store.Store;
import dev.stichtag.value.UserError;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The parts of one instance of the service, serving one project from one store. It holds nothing that the store cannot give back. */
public final class Services implements AutoCloseable {
    /** A project that is built sooner is in force before the pod is ready. */
    private static final Duration BUILD_BEFORE_READY = Duration.ofSeconds(10);

    private static final int LONG_READS = 8;

    private final Store store;
    private final Project project;
    private final StoredCatalog catalog;
    private final Definitions definitions;
    private final ChangeWriter writer;
    private final QuarantineReplay quarantineReplay;
    private final StoredOffsets offsets;
    private final Watermarks watermarks;
    private final ReadSnapshots snapshots;
    private final Evaluator evaluator;
    private final WindowCloser closer;
    private final ExecutorService longReads = Executors.newFixedThreadPool(LONG_READS, work -> {
        Thread thread = new Thread(work, "stichtag-read");
        thread.setDaemon(true);
        return thread;
    });
    private final Reads reads;
    private final Search search;
    private final Pollers pollers;
    private final Map<String, CapturedSource> captures = new TreeMap<>();
    private final Reconciler reconciler;
    private final ErasureServices erasure;
    private final DecisionLog decisionLog;
    private final Status status;
    private final Gauges gauges;
    private final BackgroundTasks tasks = new BackgroundTasks();

    /**
     * What a pod is started with.
     *
     * @param log null without Kafka
     */
    public record Settings(@Nullable Topics log, long cacheBytes, Workload workload) {}

    /** Everything that answers and writes nothing but what is derived. */
    public record Reads(
            Serving features,
            TableRows rows,
            Lineage lineage,
            MissedChanges missedChanges,
            TransactionImpact transactionImpact,
            WindowListings windows,
            TrainingSets trainingSets,
            DecisionReader decisions,
            VersionExport export,
            QuarantineReader quarantine) {}

    /**
     * Checks the project against the store, records it, and starts the background work.
     *
     * @param store already migrated. It is closed with these, or if they fail to start
     * @throws Mistakes.Found if the project must not be served
     */
    public static Services start(Vertx vertx, Store store, Project project, Settings settings, MeterRegistry meters) {
        try {
            new HistoryUpgrade(store, Logger.getLogger(HistoryUpgrade.class)::info).run();
            Mistakes mistakes = new Mistakes();
            new TypeChecker(store, mistakes).check(project.catalog());
            mistakes.throwIfAny();
            return new Services(vertx, store, project, settings, meters);
        } catch (RuntimeException e) {
            store.close();
            throw e;
        }
    }

    private Services(Vertx vertx, Store store, Project project, Settings settings, MeterRegistry meters) {
        this.store = store;
        this.project = project;
        Catalogs catalogs = new Catalogs(store);

        EntityIndexes entityIndexes = new EntityIndexes(store, catalogs);
        catalog = catalogs.record(project.catalog());
        LossySources.record(store, project, catalog);
        definitions = new Definitions(store, catalogs, entityIndexes, catalog, project.tableOptions());
        TimelineCache cache = new TimelineCache(store, settings.cacheBytes, meters);
        evaluator = new Evaluator(store, cache, longReads);
        snapshots = new ReadSnapshots(store, cache, definitions);
        writer = new ChangeWriter(store, project, catalog, entityIndexes, evaluator, definitions, snapshots, meters);
        Backfill backfill = new Backfill(store, project, catalog, writer);
        quarantineReplay = new QuarantineReplay(store, catalog, writer);
        offsets = new StoredOffsets(store);
        watermarks = new Watermarks(store, catalog, project.sources().values(), settings.log, offsets);

        Serving serving = new Serving(definitions, snapshots, evaluator);
        closer = new WindowCloser(store, evaluator, definitions, snapshots, meters);
        reads = new Reads(
                serving,
                new TableRows(store, snapshots),
                new Lineage(store, serving, evaluator),
                new MissedChanges(store, snapshots, serving, evaluator),
                new TransactionImpact(store, snapshots, evaluator),
                new WindowListings(store, definitions, snapshots, closer, evaluator),
                new TrainingSets(store, definitions, snapshots, evaluator),
                new DecisionReader(store, definitions, snapshots, serving, evaluator),
                new VersionExport(store, snapshots),
                new QuarantineReader(store));
        search = new Search(store, project, catalogs, catalog, snapshots, meters);
        pollers = new Pollers(vertx, store, project, catalog, writer, watermarks, meters);

        project.sources().values().stream()
                .filter(Source::captured)
                .forEach(source -> captures.put(
                        source.name(), new CapturedSource(vertx, store, source, catalog, writer, watermarks)));
        reconciler = new Reconciler(
                new Reconciler.Parts(vertx, store, definitions, writer, watermarks, evaluator, entityIndexes),
                project,
                catalog);
        status = new Status(store, project, catalog, definitions, watermarks, offsets, pollers, captures, reconciler);
        gauges = new Gauges(store, catalog, offsets, captures, reconciler, cache, meters);
        erasure = ErasureServices.of(this, entityIndexes);
        decisionLog = new DecisionLog(vertx, store, cache, erasure.mentions());
        startTasks(backfill, settings.workload);
    }

    private void startIngest(Backfill backfill, CountDownLatch inForce) {
        Leases leases = new Leases(store);
        tasks.every("releases", Duration.ofSeconds(2), () -> {
            if (inForce.getCount() == 0) {
                quarantineReplay.releaseUnderNewContracts();
            }
        });
        tasks.repeat(
                "backfill",
                Duration.ofSeconds(1),
                () -> !backfill.isDone() && leases.hold("backfill") && backfill.step());
        tasks.every("watermarks", Duration.ofMillis(500), () -> {
            if (leases.hold("watermarks")) {
                project.sources().values().forEach(watermarks::advance);
            }
        });

        AtomicBoolean viewsInstalled = new AtomicBoolean();
        tasks.every("history views", Duration.ofMillis(200), () -> {
            if (inForce.getCount() == 0 && !viewsInstalled.get()) {
                HistoryViews.install(store, project, catalog);
                viewsInstalled.set(true);
            }
        });
        Sealer sealer = new Sealer(store);
        tasks.every("upkeep", Duration.ofSeconds(3), () -> {
            if (leases.hold("upkeep")) {
                sealer.sealDue();
                project.sources().values().forEach(watermarks::pruneMarkers);
            }
        });
        tasks.repeat(
                "windows",
                Duration.ofSeconds(1),
                () -> definitions.servingOrNull() != null
                        && leases.hold(WindowCloser.lease(definitions.serving().id()))
                        && closer.catchUp(definitions.serving()));
        for (Source source : project.sources().values()) {
            if (source.polling() != null) {
                tasks.repeat("polling " + source.name(), source.polling().pause(), () -> pollers.poll(source));
            }
        }
        captures.forEach((name, capture) -> tasks.every("capture " + name, Duration.ofMillis(500), capture::watch));
    }

    private void startTasks(Backfill backfill, Workload workload) {
        CountDownLatch inForce = new CountDownLatch(1);
        tasks.repeat("definitions", Duration.ofSeconds(30), () -> {
            definitions.keep();
            if (!definitions.build()) {
                return true;
            }
            if (inForce.getCount() > 0) {
                quarantineReplay.releaseUnderNewContracts();
                inForce.countDown();
            }
            return false;
        });
        if (workload.ingests()) {
            startIngest(backfill, inForce);
        }
        search.tasks().forEach(task -> tasks.repeat(task.name(), task.pause(), task.step()));
        erasure.start(tasks, evaluator, workload);
        tasks.every("gauges", Duration.ofSeconds(2), gauges::refresh);
        try {
            if (!inForce.await(BUILD_BEFORE_READY.toMillis(), TimeUnit.MILLISECONDS)) {
                Logger.getLogger(Services.class)
                        .info(
                                "Building the project's views from history. Until that is done, the definitions before them answer.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    public Store store() {
        return store;
    }

    public Project project() {
        return project;
    }

    public StoredCatalog catalog() {
        return catalog;
    }

    public Definitions definitions() {
        return definitions;
    }

    public ChangeWriter writer() {
        return writer;
    }

    public QuarantineReplay quarantineReplay() {
        return quarantineReplay;
    }

    public StoredOffsets offsets() {
        return offsets;
    }

    public Watermarks watermarks() {
        return watermarks;
    }

    public ReadSnapshots snapshots() {
        return snapshots;
    }

    public Evaluator evaluator() {
        return evaluator;
    }

    public Reads reads() {
        return reads;
    }

    public CapturedSource capture(Source source) {
        CapturedSource capture = captures.get(source.name());
        if (capture == null) {
            throw UserError.conflict(
                    "source_not_captured",
                    "a source with 'capture: log'",
                    source + ", which has none",
                    "Ask its own connector for a snapshot.");
        }
        return capture;
    }

    public Search search() {
        return search;
    }

    public Reconciler reconciler() {
        return reconciler;
    }

    public ErasureServices erasure() {
        return erasure;
    }

    public DecisionLog decisionLog() {
        return decisionLog;
    }

    public Actions actions() {
        return new Actions(store);
    }

    public Status status() {
        return status;
    }

    @Override
    public void close() {
        reconciler.close();
        search.close();
        tasks.close();
        closer.close();
        longReads.shutdown();
        pollers.close();
        captures.values().forEach(CapturedSource::close);
        gauges.close();
        store.close();
    }
}
