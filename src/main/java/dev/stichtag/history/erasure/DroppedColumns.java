package dev.stichtag.history.erasure;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.RecordScan;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.store.Batch;
import io.vertx.sqlclient.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Erases the values that were stored before their columns were dropped, once no pod reads or writes them. For one thread. */
final class DroppedColumns {
    private static final String REASON = "The columns are listed under 'drop' in stichtag.yaml";

    private final ErasureParts parts;
    private boolean planned;

    DroppedColumns(ErasureParts parts) {
        this.parts = parts;
    }

    private ErasedColumns of(StoredTable table) {
        return new ErasedColumns(parts.project().droppedColumns(table.table()).toList());
    }

    /** Records an erasure for each table that may have such values. */
    void plan() {
        List<StoredTable> tables = planned
                ? List.of()
                : parts.catalog().tables().values().stream()
                        .filter(table -> !of(table).columns().isEmpty())
                        .toList();
        if (tables.isEmpty() || !parts.settled().getAsBoolean()) {
            return;
        }
        planned = parts.inTurn(batch -> {
            tables.forEach(table -> batch.send(
                    """
                    WITH fresh AS (UPDATE protection SET purged = true WHERE table_id = $1 AND treatment = 'dropped' AND NOT purged RETURNING slot, batch_id)
                    INSERT INTO erasure (table_id, columns, reason, caller, requested_us) SELECT $1, $2, $3, 'stichtag', micros(clock_timestamp())
                    WHERE EXISTS (SELECT FROM layout l JOIN contract c ON c.id = l.contract_id WHERE c.table_id = $1 AND (l.slots || l.before_slots) && ARRAY(SELECT slot FROM fresh))
                       OR EXISTS (SELECT FROM quarantine WHERE coalesce(table_id, $1) = $1 AND batch_id < (SELECT max(batch_id) FROM fresh))""",
                    table.id(),
                    of(table).columns().stream().map(ProtectedColumn::name).toArray(String[]::new),
                    REASON));
            return true;
        });
    }

    /** Does a page of keys. A column that is no longer dropped keeps what is left of it. Returns whether it did any. */
    boolean step() {
        List<Row> open = parts.store()
                .rows(
                        "SELECT * FROM erasure WHERE state <> 'done' AND state <> 'held' AND table_id = ANY($1) ORDER BY id LIMIT 1",
                        (Object) parts.catalog().tables().values().stream()
                                .map(StoredTable::id)
                                .toArray(Integer[]::new));
        if (open.isEmpty() || !parts.settled().getAsBoolean()) {
            return false;
        }
        Row erasure = open.get(0);
        long id = erasure.getLong("id");
        StoredTable table =
                parts.catalog().tableWithId(erasure.getInteger("table_id")).orElseThrow();
        List<String> keys = new RecordScan(parts.store(), table)
                .keysAfter(erasure.getString("done_through"), TableRewrite.KEYS_AT_ONCE);
        if (erasure.getString("state").equals("planned") || !keys.isEmpty()) {
            return parts.inTurn(batch -> (erasure.getString("state").equals("running")
                            || !parts.reconciling().getAsBoolean())
                    && erase(batch, id, table, keys));
        }
        if (!of(table).columns().isEmpty()) {
            new QuarantineEraser(parts, table).eraseDropped(of(table));
        }
        parts.derived().forEach(each -> each.finish(List.of(table)));
        parts.store()
                .write(
                        "UPDATE erasure SET state = 'done', done_through = NULL, ended_us = micros(clock_timestamp()) WHERE id = $1",
                        id);
        return true;
    }

    private boolean erase(Batch batch, long id, StoredTable table, List<String> keys) {
        ErasedColumns columns = of(table);
        Map<String, Long> counts = new HashMap<>();
        new RecordScan(batch, table)
                .forEach(
                        keys,
                        changes -> changes.stream()
                                .filter(change -> !columns.drop(change).equals(change))
                                .forEach(change -> counts.merge(change.key(), 1L, Long::sum)));
        HeldRows held = new HeldRows(parts, batch);
        Long whole = held.onTable(table.id());
        Long hold = whole != null ? whole : held.oldestCovering(table, counts.keySet());
        if (hold == null && !counts.isEmpty()) {
            // No answer shows a dropped column, so none is marked.
            new TableRewrite(parts, batch, table).erase(counts.keySet(), columns::drop, new ErasureMarks());
        }
        if (hold == null && !keys.isEmpty()) {
            batch.send("UPDATE erasure SET done_through = $2 WHERE id = $1", id, keys.get(keys.size() - 1));
            Erasures.count(
                    batch,
                    id,
                    table,
                    counts.values().stream().mapToLong(Long::longValue).sum());
        }
        Eraser.enter(batch, id, hold);
        return true;
    }
}
