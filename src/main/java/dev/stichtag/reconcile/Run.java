package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;

import dev.stichtag.change.Fields;
import dev.stichtag.change.InputRecord;
import dev.stichtag.change.Json;
import dev.stichtag.change.Micros;
import dev.stichtag.change.Observation;
import dev.stichtag.change.Op;
import dev.stichtag.change.Origin;
import dev.stichtag.contract.Cause;
import dev.stichtag.contract.Image;
import dev.stichtag.contract.Verdict;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.ServedView;
import dev.stichtag.feature.TypedFeature;
import dev.stichtag.history.Doubts;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Source;
import dev.stichtag.source.Snapshot;
import dev.stichtag.source.SourceDatabase;
import dev.stichtag.store.Store;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** One reconciliation of one source. It changes nothing until every table has been compared. */
final class Run {
    private static final int PAGE = 2000;
    private static final int MAX_REFUSED_KEPT = 10_000;

    /** After so long the rows are compared even if the stream has not caught up, as that of a quiet source never does. */
    private static final Duration FIRST_WAIT = Duration.ofSeconds(3);

    private final Reconciler.Parts parts;
    private final Source source;
    private final Reconciler.Order order;
    private final long id;
    private final Report report;
    private final BooleanSupplier alive;
    private final Store store;
    private final List<Stage> stages = new ArrayList<>();
    private final Map<StoredTable, List<InputRecord>> refused = new HashMap<>();

    /** The run cannot go on. The message is for the user. */
    static final class Stop extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final Runs.State state;

        Stop(Runs.State state, String message) {
            super(message, null, false, false);
            this.state = state;
        }

        Runs.State state() {
            return state;
        }
    }

    /** @param alive false once the pod stops, or another has taken the run for abandoned */
    Run(Reconciler.Parts parts, Source source, Reconciler.Order order, long id, Report report, BooleanSupplier alive) {
        this.parts = parts;
        this.source = source;
        this.order = order;
        this.id = id;
        this.report = report;
        this.alive = alive;
        store = parts.store();
    }

    void execute() {
        Definition definition = parts.definitions().serving();
        if (parts.definitions().isBuilding()) {
            throw new Stop(Runs.State.FAILED, "New views are being built. Run it again when that is done.");
        }
        List<StoredTable> tables = definition.catalog().tablesOf(source.name());
        List<String> broken = tables.stream()
                .filter(table -> Doubts.isBroken(store, table.id()))
                .map(StoredTable::name)
                .toList();
        Point point = snapshot(
                definition,
                tables.stream().filter(table -> !broken.contains(table.name())).toList());
        long known = compareRows(point);
        for (Stage stage : stages) {
            checkShare(stage);
        }
        Set<Integer> wrongGroupings = compareFeatures(point, known);
        for (Stage stage : stages) {
            checkDerived(stage, wrongGroupings);
            settle(stage, point);
        }
        if (!broken.isEmpty()) {
            throw new Stop(
                    Runs.State.FAILED,
                    "The contract of " + String.join(", ", broken)
                            + " is broken, so only the other tables were reconciled. See the quarantine.");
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
    }

    private Point snapshot(Definition definition, List<StoredTable> tables) {
        try (SourceDatabase database =
                        SourceDatabase.connect(parts.vertx(), source.wire(), requireNonNull(source.url()));
                Snapshot snapshot = database.snapshot()) {
            Point point = Point.of(snapshot, source);
            report.snapshot(point.readMicros());
            for (StoredTable table : tables) {
                report.phase("reading " + table.name());
                Stage stage = new Stage(
                        store,
                        id,
                        table,
                        definition.views().values().stream()
                                .filter(view -> view.table().id() == table.id())
                                .toList());
                Observation reading = new Observation(
                        source.topicPrefix(),
                        table.contract().heading().physicalName(),
                        Origin.REPAIR,
                        point.readMicros(),
                        Objects.toString(point.surely(), null));
                int rate = source.reconciling().rowsPerSecond();
                long started = System.nanoTime();
                report.set(table, Report.Count.SOURCE_ROWS, 0);
                snapshot.scan(table.contract(), rate == 0 ? PAGE : Math.min(PAGE, rate), rows -> {
                    stage.add(rows.stream()
                            .map(row -> admit(table, reading.present(row)))
                            .toList());
                    report.add(table, Report.Count.SOURCE_ROWS, rows.size());
                    report.advance(rows.size());
                    pause(
                            rate == 0
                                    ? Duration.ZERO
                                    : Duration.ofSeconds(report.get(table, Report.Count.SOURCE_ROWS))
                                            .dividedBy(rate)
                                            .minusNanos(System.nanoTime() - started));
                });
                stages.add(stage);
            }
            return point;
        }
    }

    private Stage.SourceRow admit(StoredTable table, InputRecord record) {
        Verdict verdict = parts.writer().preview(record);
        if (verdict instanceof Verdict.Admitted admitted) {
            return new Stage.SourceRow(
                    admitted.change().key(),
                    admitted.contract(),
                    admitted.change().values(),
                    Image.of(table.contract(), admitted.change()));
        }
        Verdict.Rejected rejected = (Verdict.Rejected) verdict;
        if (rejected.readable() == null || rejected.cause() == Cause.COLUMN_GONE) {
            throw new Stop(
                    Runs.State.FAILED,
                    "The source's " + table.name() + " does not fit its contract: " + rejected.detail()
                            + ". See 'stichtag contract diff'.");
        }
        List<InputRecord> kept = refused.computeIfAbsent(table, none -> new ArrayList<>());
        if (kept.size() < MAX_REFUSED_KEPT) {
            kept.add(record);
        }
        return new Stage.SourceRow(rejected.readable().key(), null, null, null);
    }

    /** Returns the number of the batch that was compared. */
    private long compareRows(Point point) {
        for (Stage stage : stages) {
            if (!stage.seal()) {
                throw new Stop(
                        Runs.State.FAILED,
                        "Two rows of the source's " + stage.table().name()
                                + " have the same key. The contract's key is not the table's.");
            }
        }
        Duration patience = source.reconciling().catchUp();
        boolean caughtUp = awaitStream(point, patience.compareTo(FIRST_WAIT) < 0 ? patience : FIRST_WAIT);
        long known = compareOnce(point);
        if (caughtUp || report.total(Report.Count.ROW_DIFFERENCES) == 0) {
            return known;
        }
        stages.forEach(stage -> report.set(stage.table(), Report.Count.ROW_DIFFERENCES, 0));
        if (!awaitStream(point, patience.minus(FIRST_WAIT))) {
            throw new Stop(
                    Runs.State.FAILED,
                    "The stream did not reach the snapshot of " + Micros.text(point.lastCommitMicros()) + " within "
                            + patience.toSeconds() + " seconds: "
                            + parts.watermarks().state(source).holding() + ". Nothing was changed.");
        }
        return compareOnce(point);
    }

    private boolean awaitStream(Point point, Duration patience) {
        report.phase("waiting for the stream");
        long deadline = System.nanoTime() + patience.toNanos();
        while (!parts.watermarks().hasReached(source, point.lastCommitMicros())) {
            if (System.nanoTime() - deadline > 0) {
                return false;
            }
            pause(Duration.ofMillis(100));
        }
        return true;
    }

    private long compareOnce(Point point) {
        long known = store.row("SELECT number FROM head").getLong(0);
        for (Stage stage : stages) {
            report.phase("comparing the rows of " + stage.table().name());
            long staged =
                    new RowComparison(stage, point, new HistoryReader(store, stage.table(), known), report).compare();
            if (staged != report.get(stage.table(), Report.Count.SOURCE_ROWS)) {
                throw new Stop(
                        Runs.State.FAILED,
                        "The store restarted and lost the snapshot. Nothing was changed; run it again.");
            }
            pause(Duration.ZERO);
        }
        return known;
    }

    /** Half of a small table, a tenth of a large one, or all rows of one that the source has none of. */
    private void checkShare(Stage stage) {
        long sourceRows = report.get(stage.table(), Report.Count.SOURCE_ROWS);
        long rows = Math.max(sourceRows, report.get(stage.table(), Report.Count.STREAM_ROWS));
        long repairs =
                store.row("SELECT count(op) FROM " + stage.name() + "_odd").getLong(0);
        if (!order.force()
                && (repairs > Math.max(Math.max(10, rows / 10), Math.min(rows / 2, 1000))
                        || (sourceRows == 0 && repairs > 1))) {
            String problem = "It would rewrite " + repairs + " of the " + rows + " rows of "
                    + stage.table().name()
                    + ". Check that the source's url is the right database, and run it with --force if it is.";
            report.problem(problem);
            if (!order.dryRun()) {
                throw new Stop(Runs.State.NEEDS_FORCE, problem);
            }
        }
    }

    private Set<Integer> compareFeatures(Point point, long known) {
        Set<Integer> wrongGroupings = new HashSet<>();
        for (Stage stage : stages) {
            for (ServedView view : stage.views()) {
                report.phase("comparing the features of " + view.name());
                boolean wrong = new FeatureComparison(store, parts.evaluator(), stage, view, report)
                        .compare(point.readMicros(), known, differences -> {
                            parts.runs().log(id, differences);
                            pause(Duration.ZERO);
                        });
                if (wrong) {
                    wrongGroupings.add(view.groupingId());
                }
            }
        }
        return wrongGroupings;
    }

    private void checkDerived(Stage stage, Set<Integer> wrongGroupings) {
        report.phase("checking the rollups of " + stage.table().name());
        List<Fields> faults = new ArrayList<>();
        for (ServedView view : stage.views()) {
            if (wrongGroupings.remove(view.groupingId())) {
                faults.add(Fields.of("kind", "deltas").and("view", view.name()));
                if (!order.dryRun()) {
                    parts.groupings().rebuild(stage.table(), view.groupingId());
                }
            }
            for (TypedFeature feature : view.features()) {
                parts.rollups()
                        .audit(view, feature, !order.dryRun())
                        .forEach(entity -> faults.add(Fields.of("kind", "rollup")
                                .and("view", view.name())
                                .and("entity", entity)
                                .and("feature", feature.name())));
            }
        }
        report.add(stage.table(), Report.Count.DERIVED_FAULTS, faults.size());
        parts.runs()
                .log(
                        id,
                        faults.stream()
                                .map(fault -> new Runs.Difference(
                                        stage.table(), null, fault.and("action", order.dryRun() ? "none" : "rebuilt")))
                                .toList());
    }

    /** Logs the rows that differ, and repairs those that no tolerance covers, each page with its log in one batch. */
    private void settle(Stage stage, Point point) {
        StoredTable table = stage.table();
        report.phase("repairing " + table.name());
        String page = "SELECT key, difference, op, version, repair, tolerated AND NOT exceeded FROM " + stage.name()
                + "_odd WHERE difference IS NOT NULL AND key %s $1 ORDER BY key LIMIT " + PAGE;
        for (List<Row> rows = store.rows(page.formatted(">="), "");
                !rows.isEmpty();
                rows = store.rows(page.formatted(">"), rows.get(rows.size() - 1).getString(0))) {
            pause(Duration.ZERO);
            List<Verdict.Admitted> repairs = new ArrayList<>();
            List<Runs.Difference> differences = new ArrayList<>();
            for (Row row : rows) {
                Op op = Op.ofCode(row.getString(2));
                String action = op == null
                        ? "quarantined"
                        : row.getBoolean(5) ? "tolerated" : order.dryRun() ? "none" : "repaired";
                if (op != null && action.equals("repaired")) {
                    repairs.add(new Verdict.Admitted(
                            requireNonNull(stage.contract(row.getString(3))),
                            point.repair(row.getString(0), op, Json.parseTexts(row.getString(4))),
                            List.of()));
                }
                differences.add(new Runs.Difference(
                        table,
                        row.getString(0),
                        Fields.copyOf(requireNonNull(Json.object(Json.parse(row.getString(1)))))
                                .and("action", action)));
            }
            parts.writer().repair(table, repairs, batch -> Runs.log(batch, id, differences));
            report.add(table, Report.Count.REPAIRED_ROWS, repairs.size());
            report.advance(rows.size());
        }
        if (!order.dryRun()) {
            quarantineRefused(table);
        }
    }

    /** A row that breaks its contract, and whose change never came, must still cast doubt on its entity. */
    private void quarantineRefused(StoredTable table) {
        Map<String, InputRecord> byKey = new HashMap<>();
        for (InputRecord record : refused.getOrDefault(table, List.of())) {
            byKey.put(
                    requireNonNull(((Verdict.Rejected) parts.writer().preview(record)).readable())
                            .key(),
                    record);
        }
        if (!byKey.isEmpty()) {
            byKey.keySet()
                    .removeAll(new HistoryReader(
                                    store,
                                    table,
                                    store.row("SELECT number FROM head").getLong(0))
                            .quarantined(byKey.keySet(), Long.MAX_VALUE));
            parts.writer().observe(List.copyOf(byKey.values()), batch -> {});
        }
    }

    /** Also the place where a run learns that it is to stop. */
    private void pause(Duration length) {
        long deadline = System.nanoTime() + length.toNanos();
        while (alive.getAsBoolean()) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                return;
            }
            java.util.concurrent.locks.LockSupport.parkNanos(
                    Math.min(left, Duration.ofMillis(100).toNanos()));
        }
        throw new Stop(Runs.State.FAILED, "Its pod was stopped. It is safe to run again.");
    }
}
