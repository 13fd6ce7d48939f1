package dev.stichtag.ingest;

import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.project.contract.Protection;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jboss.logging.Logger;

/**
 * Records how each column is protected. A column that held hashes of two keys, or hashes beside real values, would
 * split its rows and entities without a sign, so a project that would lead there is refused.
 */
record ProtectionLog(Batch batch, StoredTable table) {
    private static final Logger LOG = Logger.getLogger(ProtectionLog.class);
    private static final String DROPPED = "dropped";
    private static final String PLAIN = "plain";
    private static final String HASHED = "hashed with ";
    private static final String ANEW = "give the table a new 'name' in its contract, and take a new snapshot.";

    static void record(StoreWriter store, StoredCatalog catalog, Map<String, Protection> byTable) {
        if (byTable.isEmpty() && !store.anyRow("SELECT 1 FROM protection LIMIT 1")) {
            return;
        }
        store.inBatch(batch -> {
            batch.lock("protection");
            for (StoredTable table : catalog.tables().values()) {
                Protection protection = byTable.get(table.name());
                new ProtectionLog(batch, table).record(protection == null ? List.of() : protection.columns());
            }
        });
    }

    private void record(List<ProtectedColumn> columns) {
        Map<String, String> recorded = new TreeMap<>();
        batch.rows("SELECT slot, treatment FROM protection WHERE table_id = $1 ORDER BY id", table.id())
                .forEach(row -> recorded.put(row.getString(0), row.getString(1)));
        for (ProtectedColumn column : columns) {
            String treatment =
                    column.key() == null ? DROPPED : HASHED + column.key().fingerprint();
            for (String slot : column.slots()) {
                change(column.name(), slot, Objects.requireNonNullElse(recorded.remove(slot), PLAIN), treatment);
            }
        }
        recorded.forEach((slot, before) -> change(slot.replaceFirst("^\\+", ""), slot, before, PLAIN));
    }

    private void change(String column, String slot, String before, String now) {
        if (before.equals(now)) {
            return;
        }
        String name = table.name() + "." + column;
        if (now.equals(DROPPED)) {
            if (before.equals(PLAIN) && holdsValues(slot)) {
                LOG.warnf(
                        "%s is dropped from now on. The values from before are not served, and are erased once no pod keeps them.",
                        name);
            }
        } else {
            // Dropping a column for a while changes nothing about the values from before.
            String stored = before.equals(DROPPED) ? beforeDropping(slot) : before;
            if (!stored.equals(now) && (holdsValues(slot) || (stored.startsWith(HASHED) && hasQuarantined()))) {
                throw refusal(name, stored, now);
            }
        }
        batch.rows(
                "INSERT INTO protection (batch_id, table_id, slot, treatment) VALUES ($1, $2, $3, $4)",
                batch.id(),
                table.id(),
                slot,
                now);
    }

    private String beforeDropping(String slot) {
        List<Row> rows = batch.rows(
                "SELECT treatment FROM protection WHERE table_id = $1 AND slot = $2 AND treatment <> $3 ORDER BY id DESC LIMIT 1",
                table.id(),
                slot,
                DROPPED);
        return rows.isEmpty() ? PLAIN : rows.get(0).getString(0);
    }

    private boolean holdsValues(String slot) {
        return batch.anyRow(
                "SELECT 1 FROM " + table.history()
                        + " WHERE layout_id = ANY(ARRAY(SELECT id FROM layout WHERE $1 = ANY(slots)))"
                        + " AND row_of(layout_id, row_values, key) ->> $1::text IS NOT NULL LIMIT 1",
                slot);
    }

    private boolean hasQuarantined() {
        return batch.anyRow("SELECT 1 FROM quarantine_count WHERE table_id = $1 AND waiting > 0", table.id());
    }

    private static UserError refusal(String column, String stored, String now) {
        if (now.equals(PLAIN)) {
            return UserError.conflict(
                    "hash_removed",
                    column + " under 'hash' in stichtag.yaml, since the store holds its hashes",
                    "it unprotected",
                    "List it again. To store its real values, " + ANEW);
        }
        if (stored.equals(PLAIN)) {
            return UserError.conflict(
                    "hash_added",
                    "no stored values of " + column + ", which stichtag.yaml lists under 'hash'",
                    "real ones",
                    "Start with a new store to be rid of them. Or " + ANEW);
        }
        return UserError.conflict(
                "hash_key_changed",
                "the hash_key that " + column + " was hashed with",
                "another one",
                "Set the earlier key again. To change it, " + ANEW);
    }
}
