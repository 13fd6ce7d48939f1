package dev.stichtag.server;

import dev.stichtag.feature.Definitions;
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
import dev.stichtag.store.Store;
import dev.stichtag.value.UserError;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Vertx;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The parts of one instance of the service, serving one project from one store. It holds nothing that the store cannot give back. */
public final class Services implements AutoCloseable {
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
        new Schedule(this, tasks, backfill, closer, pollers, captures, gauges).start(settings.workload);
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
