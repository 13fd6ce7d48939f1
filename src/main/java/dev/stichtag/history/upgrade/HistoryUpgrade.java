package dev.stichtag.history.upgrade;

import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.history.index.Sealer;
import dev.stichtag.store.Store;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies each table of the form before, reads the copy back, and drops the old tables once every count and digest agrees.
 * Each step is a transaction, so it goes on where it was killed. Not for the event loop.
 */
public final class HistoryUpgrade {
    private static final Duration REPORTS = Duration.ofSeconds(5);
    private static final String RELATION = "'old_' || kind || '_' || id";

    private final Store store;
    private final Consumer<String> report;
    private long reportedNanos = System.nanoTime();

    /** @param report takes lines for the operator */
    public HistoryUpgrade(Store store, Consumer<String> report) {
        this.store = store;
        this.report = report;
    }

    /** What an upgrade would take, in words. Null if the store needs none. It changes nothing. */
    public static @Nullable String plan(StoreReader sql) {
        Row old = sql.row("""
                SELECT to_regclass('head') IS NOT NULL OR to_regclass('upgrade') IS NOT NULL AS needed, count(*) AS tables,
                    coalesce(sum(pg_total_relation_size(oid)), 0)::bigint AS bytes
                FROM pg_class WHERE relnamespace = to_regnamespace(current_schema()) AND relkind = 'r'
                AND relname ~ (CASE WHEN to_regclass('head') IS NULL THEN '^old_' ELSE '^' END || '(history|delta)_[0-9]+$')""");
        long megabytes = (old.getLong("bytes") >> 20) + 1;
        return !old.getBoolean("needed")
                ? null
                : "The store's %d table(s) of history and entity indexes take %d MB, and are moved to a packed form. Until the end, that needs up to %d MB more, beside the room for WAL."
                        .formatted(old.getLong("tables"), megabytes, megabytes);
    }

    /** Does what is left to do. Of several pods, one does it and the others wait. */
    public void run() {
        String plan = plan(store);
        if (plan == null) {
            return;
        }
        report.accept(plan);
        store.alone("upgrade", () -> {
            if (plan(store) != null) {
                store.rows("SELECT *, " + RELATION
                                + " AS relation FROM upgrade WHERE NOT checked ORDER BY kind DESC, id")
                        .forEach(this::move);
                store.batch(batch -> batch.rows("SELECT finish_upgrade()::text"));
            }
        });
        report.accept("The store is upgraded. Every count and digest agreed, and the old tables are dropped.");
    }

    private void move(Row state) {
        String kind = state.getString("kind");
        int id = state.getInteger("id");
        String relation = state.getString("relation");
        OldTable table = kind.equals("history")
                ? new OldHistory(id)
                : new OldDeltas(id, store.await(new DeltaReader(id).columns(store)));
        // A dump and restore, or a VACUUM FULL, has moved the rows to other blocks.
        if (store.row(
                        "SELECT file IS DISTINCT FROM pg_relation_filenode($3::text::regclass) FROM upgrade WHERE kind = $1 AND id = $2",
                        kind,
                        id,
                        relation)
                .getBoolean(0)) {
            startAnew(kind, id, relation);
        }
        copy(table, kind, id, relation);
        report.accept("Reading " + kind + "_" + id + " back.");
        OldTable.Tally found = new OldTable.Tally();
        table.readBack(store, found);
        Row copied = store.batch(batch -> batch.row(
                "SELECT copied_rows, copied_digest, (SELECT count(*) FROM " + relation
                        + ") FROM upgrade WHERE kind = $1 AND id = $2",
                kind,
                id));
        if (found.rows != copied.getLong("count")
                || found.rows != copied.getLong("copied_rows")
                || found.digest != copied.getLong("copied_digest")) {
            startAnew(kind, id, relation);
            throw UserError.conflict(
                    "upgrade_mismatch",
                    "a copy of the " + copied.getLong("count") + " rows of " + relation,
                    found.rows + " rows"
                            + (found.digest == copied.getLong("copied_digest") ? "" : " with another digest"),
                    "Nothing was dropped. Run it again, which copies that table anew.");
        }
        store.write("UPDATE upgrade SET checked = true WHERE kind = $1 AND id = $2", kind, id);
        report.accept(kind + "_" + id + " has its " + found.rows + " rows, with the same digest.");
    }

    private void startAnew(String kind, int id, String relation) {
        store.batch(batch -> {
            batch.execute("TRUNCATE " + kind + "_" + id);
            batch.send("DELETE FROM unsealed_delta WHERE $1 = 'delta' AND grouping_id = $2", kind, id);
            return batch.rows("""
                    UPDATE upgrade SET file = pg_relation_filenode($3::text::regclass), copied_blocks = 0, copied_rows = 0, copied_digest = 0
                    WHERE kind = $1 AND id = $2""", kind, id, relation);
        });
    }

    private void copy(OldTable table, String kind, int id, String relation) {
        long blocks = Blocks.count(store, relation);
        Sealer sealer = new Sealer(store);
        long done = store.row("SELECT copied_blocks FROM upgrade WHERE kind = $1 AND id = $2", kind, id)
                .getLong(0);
        Blocks.forEach(
                store,
                relation,
                table.bytes(),
                done,
                (batch, range) -> {
                    Row state = batch.row("SELECT * FROM upgrade WHERE kind = $1 AND id = $2 FOR UPDATE", kind, id);
                    if (state.getLong("copied_blocks") != range.first()) {
                        throw new IllegalStateException("Another process copies " + relation + " too");
                    }
                    OldTable.Tally tally = new OldTable.Tally();
                    table.copy(
                            batch,
                            batch.rows(
                                    "SELECT " + table.columns() + " FROM " + relation + " WHERE " + range.condition()),
                            tally);
                    batch.send(
                            "UPDATE upgrade SET copied_blocks = $3, copied_rows = copied_rows + $4, copied_digest = $5 WHERE kind = $1 AND id = $2",
                            kind,
                            id,
                            range.end(),
                            tally.rows,
                            state.getLong("copied_digest") + tally.digest);
                    if (System.nanoTime() - reportedNanos > REPORTS.toNanos()) {
                        reportedNanos = System.nanoTime();
                        report.accept("Copied " + 100 * range.end() / blocks + "% of " + kind + "_" + id + ".");
                    }
                },
                sealer::sealDue);
    }
}
