package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Validation;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.Json;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.List;

/** The last step of a run, and the only one that adds to history. */
record Repairs(Reconciler.Parts parts, long id, boolean dryRun, RunReport report, Throttle throttle) {
    private static final int PAGE = 2000;

    /** Logs the rows that differ, and repairs those that no tolerance covers, each page with its log in one batch. */
    void settle(StagingTable stage, SnapshotPosition point) {
        StoredTable table = stage.table();
        report.phase("repairing " + table.name());
        String page =
                "SELECT key, difference, op, version, repair, tolerated AND NOT exceeded AS tolerated, held, wrong_from_us FROM "
                        + stage.name() + "_odd WHERE difference IS NOT NULL AND key %s $1 ORDER BY key LIMIT " + PAGE;
        for (List<Row> rows = parts.store().rows(page.formatted(">="), "");
                !rows.isEmpty();
                rows = parts.store()
                        .rows(page.formatted(">"), rows.get(rows.size() - 1).getString(0))) {
            throttle.check();
            List<Row> repaired = new ArrayList<>();
            List<Validation.Admitted> repairs = new ArrayList<>();
            List<Runs.Difference> differences = new ArrayList<>();
            for (Row row : rows) {
                Op op = Op.ofCode(row.getString("op"));
                String action = op == null ? "quarantined" : action(row);
                report.add(table, RunReport.Count.HELD_ROWS, action.equals("held") ? 1 : 0);
                if (op != null && action.equals("repaired")) {
                    repaired.add(row);
                    repairs.add(new Validation.Admitted(
                            requireNonNull(stage.contract(row.getString("version"))),
                            point.repair(row.getString("key"), op, Json.parseTexts(row.getString("repair"))),
                            List.of()));
                }
                differences.add(new Runs.Difference(
                        table,
                        row.getString(0),
                        Differences.parse(row.getString(1)).and("action", action)));
            }
            recordSpans(table, repaired, point);
            parts.writer().writeAdmitted(table, repairs, batch -> Runs.log(batch, id, differences));
            report.add(table, RunReport.Count.REPAIRED_ROWS, repairs.size());
            report.advance(rows.size());
        }
        if (report.get(table, RunReport.Count.ROW_DIFFERENCES) == report.get(table, RunReport.Count.REPAIRED_ROWS)) {
            parts.store()
                    .batch(batch -> batch.rows(
                            "UPDATE source_table SET agreed_us = greatest(agreed_us, $2) WHERE id = $1",
                            table.id(),
                            point.lastCommitMicros()));
        }
    }

    private String action(Row row) {
        return row.getBoolean("tolerated")
                ? "tolerated"
                : row.getBoolean("held") ? "held" : dryRun ? "none" : "repaired";
    }

    /** Before the repairs, whose deltas pass the spans on to entities. No row was wrong when the whole table last agreed. */
    private void recordSpans(StoredTable table, List<Row> repaired, SnapshotPosition point) {
        List<Row> wrong = repaired.stream()
                .filter(row -> row.getLong("wrong_from_us") != null)
                .toList();
        if (!wrong.isEmpty()) {
            parts.store()
                    .batch(batch -> new BulkRows<>(wrong, table.id(), point.readMicros(), batch.id())
                            .text("key", row -> row.getString("key"))
                            .bigint("from_us", row -> row.getLong("wrong_from_us"))
                            .run(batch, """
                            INSERT INTO wrong_span SELECT $1::int, key, greatest(from_us, (SELECT agreed_us + 1 FROM source_table WHERE id = $1)), $2::bigint, $3::bigint
                            FROM <rows> ON CONFLICT DO NOTHING"""));
        }
    }
}
