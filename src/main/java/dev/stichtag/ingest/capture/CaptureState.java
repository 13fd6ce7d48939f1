package dev.stichtag.ingest.capture;

import dev.stichtag.history.LossySources;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.watermark.OffsetGaps;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the store holds of one source's capture. */
final class CaptureState {
    private final StoreWriter store;
    private final int sourceId;
    private final List<StoredTable> tables;

    /** Another run has claimed the source, or the store has lost what this one wrote. */
    static final class Fenced extends RuntimeException {}

    /** @param captured the physical names of the tables whose snapshot is whole */
    record Claim(
            UUID holder,
            @Nullable String position,
            Set<String> captured,
            @Nullable String slot) {}

    CaptureState(StoreWriter store, int sourceId, List<StoredTable> tables) {
        this.store = store;
        this.sourceId = sourceId;
        this.tables = tables;
        store.write("INSERT INTO capture (source_id) VALUES ($1) ON CONFLICT DO NOTHING", sourceId);
    }

    static String physicalName(StoredTable table) {
        return table.contract().heading().physicalName();
    }

    /**
     * Fences every earlier run. A table that the project no longer has misses changes from here on, and needs a new snapshot.
     *
     * @return null if the log is lost
     */
    @Nullable
    Claim claim() {
        UUID holder = UUID.randomUUID();
        return store.write("""
                UPDATE capture SET holder = $2, step = 0, tables = ARRAY(SELECT unnest(tables) INTERSECT SELECT unnest($3::text[]))
                WHERE source_id = $1 AND lost IS NULL RETURNING position, tables, slot""", sourceId, holder, names(tables)).stream()
                .map(row -> new Claim(holder, row.getString(0), Set.of(row.getArrayOfStrings(1)), row.getString(2)))
                .findFirst()
                .orElse(null);
    }

    private static String[] names(List<StoredTable> tables) {
        return tables.stream().map(CaptureState::physicalName).toArray(String[]::new);
    }

    List<String> schemaHistory() {
        return store.strings("SELECT record FROM capture_schema WHERE source_id = $1 ORDER BY number", sourceId);
    }

    private void change(Claim claim, Consumer<Batch> work) {
        store.inBatch(batch -> {
            if (!batch.anyRow(
                    "SELECT FROM capture WHERE source_id = $1 AND holder = $2 FOR UPDATE", sourceId, claim.holder)) {
                throw new Fenced();
            }
            work.accept(batch);
        });
    }

    /**
     * A snapshot shows no deletes. So of a table that has history, it leaves a gap that only a reconciliation closes.
     *
     * @param slot the one that is about to be made, if any
     */
    void beginSnapshot(Claim claim, List<StoredTable> some, @Nullable String slot) {
        change(claim, batch -> {
            if (claim.position == null) {
                batch.rows("UPDATE capture SET slot = $2 WHERE source_id = $1", sourceId, slot);
                batch.rows("DELETE FROM capture_schema WHERE source_id = $1", sourceId);
            }
            List<StoredTable> fresh = some.stream()
                    .filter(table -> !batch.anyRow(
                            "SELECT FROM history_start WHERE source_id = $1 AND table_id = $2 LIMIT 1",
                            sourceId,
                            table.id()))
                    .toList();
            if (fresh.size() < some.size()) {
                OffsetGaps.recordInLog(batch, sourceId, claim.position != null || LossySources.end(batch, sourceId));
            }
            if (claim.position != null) {
                fresh.forEach(table ->
                        batch.rows("INSERT INTO capture_start VALUES ($1, $2, NULL)", table.id(), batch.number()));
            }
        });
    }

    /** The part of a batch that makes its records the last ones read. It may run again after an outage. */
    Uni<Void> advance(
            Batch batch, Claim claim, long step, @Nullable String position, List<String> history, int historyFrom) {
        return batch.ask("""
                UPDATE capture SET step = $3, position = coalesce($4, position), problem = NULL
                WHERE source_id = $1 AND holder = $2 AND step >= $3::bigint - 1 RETURNING 1""", sourceId, claim.holder, step, position)
                .invoke(rows -> {
                    if (rows.isEmpty()) {
                        throw new Fenced();
                    }
                    if (!history.isEmpty()) {
                        batch.send("""
                                INSERT INTO capture_schema SELECT $1, $2::int + place - 1, record FROM unnest($3::text[]) WITH ORDINALITY r (record, place)
                                ON CONFLICT DO NOTHING""", sourceId, historyFrom, history.toArray(String[]::new));
                    }
                })
                .replaceWithVoid();
    }

    /** The part of a batch that makes these tables' snapshot whole. */
    Uni<Void> endSnapshot(Batch batch, List<StoredTable> some) {
        batch.send(
                "UPDATE capture SET tables = ARRAY(SELECT unnest(tables) UNION SELECT unnest($2::text[])) WHERE source_id = $1",
                sourceId,
                names(some));
        OffsetGaps.askForReconciliation(batch, sourceId);
        return batch.takeNumber()
                .invoke(stamp -> batch.send(
                        """
                INSERT INTO capture_start
                SELECT id, $2, coalesce((SELECT min(start_us) FROM history_start WHERE source_id = $1 AND table_id = id AND observed), $3)
                FROM unnest($4::int[]) id WHERE (SELECT start_us IS NULL FROM capture_start WHERE table_id = id ORDER BY number DESC LIMIT 1)""",
                        sourceId,
                        stamp.number(),
                        stamp.storedMicros(),
                        some.stream().map(StoredTable::id).toArray(Integer[]::new)))
                .replaceWithVoid();
    }

    void lose(Claim claim, String why) {
        change(claim, batch -> {
            batch.rows("UPDATE capture SET lost = $2, problem = NULL WHERE source_id = $1", sourceId, why);
            OffsetGaps.recordInLog(batch, sourceId, false);
        });
    }

    /** Ends the run under way, so that the next one starts with a snapshot of all tables. */
    void forgetPosition() {
        store.write(
                "UPDATE capture SET holder = NULL, position = NULL, tables = '{}', lost = NULL, problem = NULL WHERE source_id = $1",
                sourceId);
    }

    /** These need a new snapshot. */
    void forgetTables(List<StoredTable> some) {
        store.write(
                "UPDATE capture SET tables = ARRAY(SELECT unnest(tables) EXCEPT SELECT unnest($2::text[])) WHERE source_id = $1",
                sourceId,
                names(some));
    }

    /** Returns whether that is news. */
    boolean fail(String problem) {
        return !store.write(
                        "UPDATE capture SET problem = $2 WHERE source_id = $1 AND problem IS DISTINCT FROM $2 RETURNING 1",
                        sourceId,
                        problem)
                .isEmpty();
    }

    void noteRetained(@Nullable Long bytes) {
        store.write(
                "UPDATE capture SET retained_bytes = $2 WHERE source_id = $1 AND retained_bytes IS DISTINCT FROM $2",
                sourceId,
                bytes);
    }

    CaptureStatus status() {
        Row row = store.row(
                "SELECT lost, problem, slot, retained_bytes, position IS NOT NULL AND tables @> $2 FROM capture WHERE source_id = $1",
                sourceId,
                names(tables));
        String lost = row.getString(0);
        String problem = row.getString(1);
        return new CaptureStatus(
                lost != null ? "lost" : problem != null ? "failing" : row.getBoolean(4) ? "streaming" : "snapshot",
                lost != null ? lost : problem,
                row.getString(2),
                row.getLong(3));
    }
}
