package dev.stichtag.history;

import dev.stichtag.project.KnownSince;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.StoreWriter;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A table's known-since column as the store has it, so that every pod's writers follow it. It dates a snapshot's row
 * back by adding an imported version with the same values.
 *
 * @param doneThrough the last key that is dated back, of those that were stored before the declaration
 */
public record Backdating(
        StoredTable table,
        Column column,
        ZoneId zone,
        @Nullable String doneThrough,
        boolean done) {

    /** @param lastKey null at the end of the table */
    public record Page(List<Change> versions, @Nullable String lastKey) {}

    /** @throws Mistakes.Found if the store has another declaration */
    public static void declare(StoreWriter store, StoredTable table, KnownSince declared) {
        String select = "SELECT identity, zone FROM known_since WHERE table_id = $1";
        if (!store.anyRow(select, table.id())) {
            store.batch(batch -> {
                batch.lockTables(List.of(table.id()), true);
                return batch.rows(
                        """
                        INSERT INTO known_since (table_id, identity, zone, done)
                        SELECT $1, $2, $3, NOT EXISTS (SELECT FROM history_start WHERE table_id = $1 AND observed)
                        ON CONFLICT DO NOTHING""",
                        table.id(),
                        declared.column().identity(),
                        declared.zone().getId());
            });
        }
        Row row = store.row(select, table.id());
        if (!row.getString(0).equals(declared.column().identity())
                || !row.getString(1).equals(declared.zone().getId())) {
            Mistakes mistakes = new Mistakes();
            mistakes.add(
                    declared.place(),
                    "The store has dated the rows of " + table.name() + " back by " + row.getString(0) + " in "
                            + row.getString(1),
                    "Undo the edit, or load a new store.");
            mistakes.throwIfAny();
        }
    }

    /** Nothing if the table has none, or its contract no longer has the column. */
    public static Uni<Optional<Backdating>> load(StoreReader sql, StoredTable table) {
        return sql.ask("SELECT identity, zone, done_through, done FROM known_since WHERE table_id = $1", table.id())
                .map(rows -> rows.stream()
                        .flatMap(row -> table.contract().columns().stream()
                                .filter(column -> column.identity().equals(row.getString("identity")))
                                .map(column -> new Backdating(
                                        table,
                                        column,
                                        ZoneId.of(row.getString("zone")),
                                        row.getString("done_through"),
                                        row.getBoolean("done"))))
                        .findFirst());
    }

    /**
     * The imported version for a snapshot's row. Null for any other change, and where it could never count.
     *
     * @param others of its key
     */
    @Nullable
    Change versionFor(Change read, List<Change> others) {
        if (!read.isSnapshotRow()
                || others.stream().anyMatch(other -> ImportedVersions.precedes(other, read.eventMicros()))) {
            return null;
        }
        Contract contract = table.contract();
        String value = RowImage.of(contract, read).value(contract.indexOf(column.name()));
        Long since = value == null ? null : KnownSince.micros(column.type(), value, zone);
        return since == null || since >= read.eventMicros()
                ? null
                : new Change(
                        read.key(),
                        Op.CREATE,
                        Origin.IMPORT,
                        null,
                        since,
                        read.eventMicros(),
                        null,
                        null,
                        read.values(),
                        read.unavailable());
    }

    /** The versions for the next keys that were stored before the declaration. */
    public Page next(StoreReader sql) {
        HistoryRecords history = new HistoryRecords(sql, table);
        HistoryRecords.Page page = sql.await(history.pageAfter(doneThrough));
        // Only what is earliest can be dated back.
        Map<String, List<Version>> keys = page.busy() == null
                ? page.keys()
                : sql.await(history.byKey(
                        "%s h WHERE key = $1 AND origin <> 'i' ORDER BY event_us FETCH FIRST ROW WITH TIES",
                        page.busy()));
        List<Change> versions = new ArrayList<>();
        for (List<Version> records : keys.values()) {
            List<Change> changes = records.stream().map(Version::change).toList();
            for (Change change : changes) {
                Change version = versionFor(change, changes);
                if (version != null) {
                    versions.add(version);
                }
            }
        }
        return new Page(versions, page.lastKey());
    }

    public void advance(StoreWriter store, String lastKey) {
        store.write(
                "UPDATE known_since SET done_through = greatest(done_through, $2) WHERE table_id = $1",
                table.id(),
                lastKey);
    }

    /** Only now does the table's history start earlier. Until then, some rows were dated back and others not. */
    public boolean finish(Batch batch) {
        batch.lockTables(List.of(table.id()), true);
        Long earliest = batch.row("SELECT min(earliest_us) FROM reconstruction WHERE table_id = $1", table.id())
                .getLong(0);
        if (earliest != null) {
            ImportBounds.noteStart(batch, table, earliest);
        }
        return batch.anyRow("UPDATE known_since SET done = true WHERE table_id = $1 RETURNING done", table.id());
    }
}
