package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;

import dev.stichtag.change.Fields;
import dev.stichtag.change.Json;
import dev.stichtag.change.Op;
import dev.stichtag.contract.Verdict;
import dev.stichtag.history.StoredTable;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.List;

/** The last step of a run, and the only one that adds to history. */
record Repairs(Reconciler.Parts parts, long id, boolean dryRun, Report report, Pace pace) {
    private static final int PAGE = 2000;

    /** Logs the rows that differ, and repairs those that no tolerance covers, each page with its log in one batch. */
    void settle(Stage stage, Point point) {
        StoredTable table = stage.table();
        report.phase("repairing " + table.name());
        String page = "SELECT key, difference, op, version, repair, tolerated AND NOT exceeded FROM " + stage.name()
                + "_odd WHERE difference IS NOT NULL AND key %s $1 ORDER BY key LIMIT " + PAGE;
        for (List<Row> rows = parts.store().rows(page.formatted(">="), "");
                !rows.isEmpty();
                rows = parts.store()
                        .rows(page.formatted(">"), rows.get(rows.size() - 1).getString(0))) {
            pace.check();
            List<Verdict.Admitted> repairs = new ArrayList<>();
            List<Runs.Difference> differences = new ArrayList<>();
            for (Row row : rows) {
                Op op = Op.ofCode(row.getString(2));
                String action =
                        op == null ? "quarantined" : row.getBoolean(5) ? "tolerated" : dryRun ? "none" : "repaired";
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
            parts.writer().writeAdmitted(table, repairs, batch -> Runs.log(batch, id, differences));
            report.add(table, Report.Count.REPAIRED_ROWS, repairs.size());
            report.advance(rows.size());
        }
    }
}
