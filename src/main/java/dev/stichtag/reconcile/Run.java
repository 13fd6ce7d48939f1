package dev.stichtag.reconcile;

import dev.stichtag.feature.Definition;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.erasure.Erasures;
import dev.stichtag.history.quarantine.QuarantineImpact;
import dev.stichtag.project.ArchiveHorizon;
import dev.stichtag.project.Source;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One reconciliation of one source. It changes nothing until every table has been compared. */
final class Run {

    /** So long after the start, the rows are compared even if the stream has not caught up, as that of a quiet source never does. */
    private static final Duration FIRST_WAIT = Duration.ofSeconds(3);

    private final Reconciler.Parts parts;
    private final Source source;
    private final Map<String, ArchiveHorizon> archives;
    private final Reconciler.Order order;
    private final long id;
    private final RunReport report;
    private final Throttle throttle;
    private final StoreWriter store;
    private final long startedNanos = System.nanoTime();
    private final List<StagingTable> stages = new ArrayList<>();

    Run(
            Reconciler.Parts parts,
            Source source,
            Map<String, ArchiveHorizon> archives,
            Reconciler.Order order,
            long id,
            RunReport report,
            Throttle throttle) {
        this.parts = parts;
        this.source = source;
        this.archives = archives;
        this.order = order;
        this.id = id;
        this.report = report;
        this.throttle = throttle;
        store = parts.store();
    }

    Runs.State execute() {
        Definition definition = parts.definitions().serving();
        if (parts.definitions().isBuilding()) {
            throw new RunFailure("New views are being built. Run it again when that is done.");
        }
        while (Erasures.isAnyRunning(store)) {
            report.phase("waiting for an erasure");
            throttle.pause(Duration.ofMillis(200));
        }
        List<StoredTable> tables = definition.catalog().tablesOf(source.name());
        List<String> broken = tables.stream()
                .filter(table -> store.await(QuarantineImpact.isBroken(store, table.id())))
                .map(StoredTable::name)
                .toList();
        SnapshotLoader loader = new SnapshotLoader(parts, source, report, throttle);
        SnapshotPosition point = loader.snapshot(
                id,
                stages::add,
                definition,
                tables.stream().filter(table -> !broken.contains(table.name())).toList());
        long known = compareRows(point);
        List<String> held = stages.stream()
                .filter(stage -> !order.forcedTables().contains(stage.table().name()))
                .flatMap(stage -> new RepairGuard(store, stage, report).hold(point.readMicros()).stream())
                .toList();
        held.forEach(report::problem);
        Set<ServedView> wrongViews = compareFeatures(point, known);
        Set<Integer> rebuilt = new HashSet<>();
        for (StagingTable stage : stages) {
            checkDerived(stage, wrongViews, rebuilt);
            new Repairs(parts, id, order.dryRun(), report, throttle).settle(stage, point);
            if (!order.dryRun() && report.get(stage.table(), RunReport.Count.HELD_ROWS) == 0) {
                loader.quarantineRefused(stage.table());
            }
        }
        if (!broken.isEmpty()) {
            throw new RunFailure("The contract of " + String.join(", ", broken)
                    + " is broken, so only the other tables were reconciled. See the quarantine.");
        }
        if (!order.dryRun() && !held.isEmpty()) {
            return Runs.State.NEEDS_FORCE;
        }
        if (!order.dryRun() && parts.watermarks().hasReached(source, point.lastCommitMicros())) {
            parts.watermarks()
                    .vouch(
                            source,
                            Math.min(
                                    point.lastCommitMicros(),
                                    store.row("SELECT micros(now())").getLong(0)),
                            "reconciliation " + id);
        }
        return Runs.State.SUCCEEDED;
    }

    /** Returns the number of the batch that was compared. */
    private long compareRows(SnapshotPosition point) {
        for (StagingTable stage : stages) {
            if (!stage.seal()) {
                throw new RunFailure("Two rows of the source's " + stage.table().name()
                        + " have the same key. The contract's key is not the table's.");
            }
        }
        Duration patience = source.reconciling().catchUp();
        boolean caughtUp = awaitStream(
                point, Collections.min(List.of(patience, FIRST_WAIT.minusNanos(System.nanoTime() - startedNanos))));
        long known = compareOnce(point);
        if (caughtUp || report.total(RunReport.Count.ROW_DIFFERENCES) == 0) {
            return known;
        }
        stages.forEach(stage -> report.reset(stage.table(), RunReport.Count.ROW_DIFFERENCES));
        if (!awaitStream(point, patience.minus(FIRST_WAIT))) {
            throw new RunFailure(
                    "The stream did not reach the snapshot of " + Micros.text(point.lastCommitMicros()) + " within "
                            + patience.toSeconds() + " seconds: "
                            + parts.watermarks().state(source).holding() + ". Nothing was changed.");
        }
        return compareOnce(point);
    }

    private boolean awaitStream(SnapshotPosition point, Duration patience) {
        report.phase("waiting for the stream");
        long deadline = System.nanoTime() + patience.toNanos();
        while (!parts.watermarks().hasReached(source, point.lastCommitMicros())) {
            if (System.nanoTime() - deadline > 0) {
                return false;
            }
            throttle.pause(Duration.ofMillis(100));
        }
        return true;
    }

    private long compareOnce(SnapshotPosition point) {
        long known = KnownAt.newest(store);
        for (StagingTable stage : stages) {
            report.phase("comparing the rows of " + stage.table().name());
            long staged = new RowComparison(
                            store,
                            stage,
                            point,
                            known,
                            archives.get(stage.table().name()),
                            report)
                    .compare();
            if (staged != report.get(stage.table(), RunReport.Count.SOURCE_ROWS)) {
                throw new RunFailure("The store restarted and lost the snapshot. Nothing was changed; run it again.");
            }
            throttle.check();
        }
        return known;
    }

    private Set<ServedView> compareFeatures(SnapshotPosition point, long known) {
        Set<ServedView> wrongViews = new HashSet<>();
        for (StagingTable stage : stages) {
            for (ServedView view : stage.views()) {
                report.phase("comparing the features of " + view.name());
                boolean wrong = new FeatureComparison(store, parts.evaluator(), stage, view, report)
                        .compare(point.readMicros(), known, differences -> {
                            parts.runs().log(id, differences);
                            throttle.check();
                        });
                if (wrong) {
                    wrongViews.add(view);
                }
            }
        }
        return wrongViews;
    }

    private void checkDerived(StagingTable stage, Set<ServedView> wrongViews, Set<Integer> rebuilt) {
        report.phase("checking the entity indexes of " + stage.table().name());
        List<Fields> faults = new ArrayList<>();
        for (ServedView view : stage.views()) {
            Map<Integer, StoredTable> entityIndexes = view.entityIndexes();
            entityIndexes.keySet().removeAll(rebuilt);
            if (wrongViews.contains(view) && rebuilt.addAll(entityIndexes.keySet())) {
                faults.add(Fields.of("kind", "deltas").and("view", view.name()));
                if (!order.dryRun()) {
                    entityIndexes.forEach(
                            (entityIndexId, table) -> parts.entityIndexes().rebuild(table, entityIndexId));
                }
            }
        }
        report.add(stage.table(), RunReport.Count.DERIVED_FAULTS, faults.size());
        parts.runs()
                .log(
                        id,
                        faults.stream()
                                .map(fault -> new Runs.Difference(
                                        stage.table(), null, fault.and("action", order.dryRun() ? "none" : "rebuilt")))
                                .toList());
    }
}
