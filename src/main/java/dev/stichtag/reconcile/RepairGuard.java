package dev.stichtag.reconcile;

import dev.stichtag.history.StoredTable;
import dev.stichtag.store.StoreWriter;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.List;

/** Holds back those repairs of one table that would more likely do harm than good. Its texts name no row's value. */
record RepairGuard(StoreWriter store, StagingTable stage, RunReport report) {
    private static final long LARGE_TABLE = 10_000;
    private static final long ALWAYS_ALLOWED = 10;

    /** A repair that only fills in values that were not known overwrites nothing. */
    private static final String REWRITES = "op IS NOT NULL AND NOT held AND wrong_from_us IS NOT NULL";

    /** Half of a table, but a tenth of a large one, where that is already far more than a stream loses. */
    static long repairLimit(long rows) {
        return rows > LARGE_TABLE ? rows / 10 : Math.max(ALWAYS_ALLOWED, rows / 2);
    }

    /** Marks the repairs that wait for force, and returns why. */
    List<String> hold(long snapshotMicros) {
        StoredTable table = stage.table();
        String force = "--force " + table.name();
        List<String> reasons = new ArrayList<>();
        String range = OldRange.hold(store, stage, snapshotMicros);
        if (range != null) {
            reasons.add(
                    table.name() + ": " + range + ", and were kept. If they were archived, give tables." + table.name()
                            + ".archive a time column and an age that they have passed. If they were deleted, run it with "
                            + force + ".");
        }
        long sourceRows = report.get(table, RunReport.Count.SOURCE_ROWS);
        long rows = Math.max(sourceRows, report.get(table, RunReport.Count.STREAM_ROWS));
        Row faults = store.row("""
                SELECT count(*) AS rewritten, count(*) FILTER (WHERE fault = 'missing') AS missing,
                       count(*) FILTER (WHERE fault = 'extra') AS extra, count(*) FILTER (WHERE fault = 'different') AS different
                FROM (SELECT difference::json ->> 'fault' AS fault FROM %s_odd WHERE %s) o""".formatted(stage.name(), REWRITES));
        long rewritten = faults.getLong("rewritten");
        boolean emptied = sourceRows == 0 && rewritten > 1;
        if (emptied || rewritten > repairLimit(rows)) {
            reasons.add(table.name() + ": " + rewritten + " of its " + rows + " rows would be rewritten, "
                    + (emptied
                            ? "since the source has none. Check the source's url, and whether the table was truncated"
                            : "and the limit is " + repairLimit(rows) + ". " + cause(faults))
                    + ". If the source is right, run it with " + force + ".");
            stage.execute("UPDATE " + stage.name() + "_odd SET held = true WHERE op IS NOT NULL");
        }
        return reasons;
    }

    private String cause(Row faults) {
        long missing = faults.getLong("missing");
        long extra = faults.getLong("extra");
        long different = faults.getLong("different");
        if (different >= missing + extra) {
            return different + " differ in " + differingColumns()
                    + ". ALTER TABLE changes rows without a record in the log";
        }
        return missing > 2 * extra
                ? missing
                        + " are only at the source. The connector may have taken no snapshot of the table, or filter its rows"
                : extra + " are only in the stream, and " + missing
                        + " only at the source. Check that the source's url is the connector's database";
    }

    private String differingColumns() {
        return String.join(", ", store.strings("""
                        SELECT s.key FROM %s_odd, jsonb_each(nullif(difference::jsonb -> 'stream_value', 'null')) s
                        WHERE %s AND s.value <> difference::jsonb -> 'batch_value' -> s.key GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 5""".formatted(stage.name(), REWRITES)));
    }
}
