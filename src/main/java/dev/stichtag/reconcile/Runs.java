package dev.stichtag.reconcile;

import dev.stichtag.history.StoredTable;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.store.outbox.Outbox;
import dev.stichtag.store.outbox.OutboxEvent;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The record of runs and their differences. A source has one running run at most, across all pods. */
public final class Runs {
    /** A run whose pod has been silent so long was killed. */
    private static final Duration ABANDONED = Duration.ofSeconds(20);

    private static final String COLUMNS = "r.*, (SELECT name FROM source WHERE id = r.source_id) AS source";
    private static final String SELECT = "SELECT " + COLUMNS + " FROM reconciliation r ";

    private final StoreWriter store;

    enum State {
        RUNNING,
        SUCCEEDED,
        /** It has held back repairs of some tables, and made the others. */
        NEEDS_FORCE,
        FAILED
    }

    /** @param key of a row that differs */
    record Difference(StoredTable table, @Nullable String key, Fields content) {}

    public record RunPage(
            List<Reconciliation> reconciliations, @Nullable String next) {}

    Runs(StoreWriter store) {
        this.store = store;
    }

    /** Returns the new run's id, or null if one is running. */
    @Nullable
    Long begin(int sourceId, Reconciler.Order order) {
        buryAbandoned();
        return store.batch(batch -> batch.first(
                        row -> row.getLong(0),
                        """
                        INSERT INTO reconciliation (source_id, scheduled, dry_run, forced, state, started_us, alive_us, report)
                        VALUES ($1, $2, $3, $4, 'running', micros(now()), micros(now()), $5) ON CONFLICT DO NOTHING RETURNING id""",
                        sourceId,
                        order.scheduled(),
                        order.dryRun(),
                        !order.forcedTables().isEmpty(),
                        new RunReport().toJson()))
                .orElse(null);
    }

    /** Returns false if the run has ended, or was taken for abandoned. */
    boolean update(long id, State state, RunReport report) {
        return !change(
                        "state = $2, alive_us = micros(now()), report = $3 WHERE id = $1 AND state = 'running'",
                        id,
                        Words.of(state),
                        report.toJson())
                .isEmpty();
    }

    private void buryAbandoned() {
        String abandoned = "WHERE state = 'running' AND alive_us < micros(now()) - " + Micros.of(ABANDONED);
        if (store.anyRow("SELECT id FROM reconciliation " + abandoned)) {
            change("""
                    state = 'failed', report = (report::jsonb || '{"problem": "Its pod went away. It is safe to run again."}')::text
                    """ + abandoned).forEach(run -> dropStaged(run.getLong("id")));
        }
    }

    /** Updates running runs, writes the event of each that ends thereby, and returns them all. */
    private List<Row> change(String assignments, Object... parameters) {
        return store.batch(batch -> {
            List<Row> runs =
                    batch.rows("UPDATE reconciliation r SET " + assignments + " RETURNING " + COLUMNS, parameters);
            Outbox.write(
                    batch, runs.stream().filter(Runs::hasEnded).map(Runs::event).toList());
            return runs;
        });
    }

    private static boolean hasEnded(Row run) {
        return !run.getString("state").equals(Words.of(State.RUNNING));
    }

    private static OutboxEvent event(Row run) {
        Fields members = Fields.of("run", run.getLong("id")).and(Json.members(describe(run)));
        members.keySet().removeAll(Set.of("id", "phase", "done"));
        return OutboxEvent.of(
                OutboxEvent.Type.RECONCILIATION_FINISHED,
                run.getString("source"),
                List.of(run.getLong("id"), run.getLong("started_us")),
                members);
    }

    public boolean isAnyRunning() {
        buryAbandoned();
        return store.anyRow("SELECT FROM reconciliation WHERE state = 'running' LIMIT 1");
    }

    void dropStaged(long id) {
        store.inBatch(batch -> batch.rows(
                        "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema() AND starts_with(tablename, $1)",
                        "staged_" + id + "_")
                .forEach(row -> batch.execute("DROP TABLE IF EXISTS " + SqlQuoting.identifier(row.getString(0)))));
    }

    void log(long id, List<Difference> differences) {
        if (!differences.isEmpty()) {
            store.await(store.transact(batch -> log(batch, id, differences)));
        }
    }

    static Uni<List<Row>> log(Batch batch, long id, List<Difference> differences) {
        return new BulkRows<>(differences, id)
                .integer("table_id", each -> each.table.id())
                .text("key", Difference::key)
                .text("content", each -> Json.write(each.content))
                .ask(batch, "INSERT INTO difference (run_id, table_id, key, content) SELECT $1, * FROM <rows>");
    }

    public Reconciliation show(long id) {
        buryAbandoned();
        return store.first(Runs::describe, SELECT + "WHERE id = $1", id)
                .orElseThrow(() -> UserError.notFound(
                        "unknown_reconciliation",
                        "the id of a run",
                        Long.toString(id),
                        "List them at /v1/reconciliations."));
    }

    /** Newest first. */
    public RunPage list(long beforeId, int limit) {
        buryAbandoned();
        List<Row> rows = store.rows(
                SELECT + "WHERE id < $1 ORDER BY id DESC LIMIT $2",
                beforeId == 0 ? Long.MAX_VALUE : beforeId,
                limit + 1L);
        return new RunPage(rows.stream().limit(limit).map(Runs::describe).toList(), next(rows, limit));
    }

    /** Which of a source's runs that have ended. */
    public enum Kind {
        REAL("NOT dry_run"),
        DRY("dry_run"),
        REAL_SUCCESS("NOT dry_run AND state = 'succeeded'");

        private final String condition;

        Kind(String condition) {
            this.condition = condition;
        }
    }

    public @Nullable Reconciliation last(int sourceId, Kind kind) {
        return store.first(
                        Runs::describe,
                        SELECT + "WHERE source_id = $1 AND state <> 'running' AND " + kind.condition
                                + " ORDER BY id DESC LIMIT 1",
                        sourceId)
                .orElse(null);
    }

    private static @Nullable String next(List<Row> rows, int limit) {
        return rows.size() > limit ? rows.get(limit - 1).getLong("id").toString() : null;
    }

    private static Reconciliation describe(Row row) {
        Reconciliation.Findings report = Json.read(row.getString("report"), Reconciliation.Findings.class);
        return new Reconciliation(
                row.getLong("id"),
                row.getString("source"),
                row.getString("state"),
                row.getBoolean("scheduled"),
                row.getBoolean("dry_run"),
                row.getBoolean("forced"),
                Micros.instant(row.getLong("started_us")),
                hasEnded(row) ? Micros.instant(row.getLong("alive_us")) : null,
                summary(row, report),
                report);
    }

    /** What a run came to, in words. */
    private static String summary(Row run, Reconciliation.Findings report) {
        boolean found = report.rowDifferences() + report.featureDifferences() + report.derivedFaults() > 0;
        String findings = found
                ? "found differences in %s row(s), %s value(s) and %s view(s)"
                        .formatted(report.rowDifferences(), report.featureDifferences(), report.derivedFaults())
                : "found no differences";
        String repairs = found ? ", and repaired " + report.repairedRows() + " row(s)" : "";
        return switch (Words.parse(State.class, run.getString("state"))) {
            case RUNNING, FAILED -> run.getString("state");
            case NEEDS_FORCE -> "needs_force: " + findings + repairs;
            case SUCCEEDED ->
                run.getBoolean("dry_run")
                        ? "a dry run " + findings + ", and changed nothing"
                        : "succeeded: " + findings + repairs;
        };
    }
}
