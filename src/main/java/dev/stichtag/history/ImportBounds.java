package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.Batch;
import dev.stichtag.store.KnownAt;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The instants that bound a table's imported history, each {@link #NEVER} until it has one. They only move back, so
 * they end up the same in any order of arrival. The columns of the table {@code reconstruction} say what they mean.
 */
public record ImportBounds(long earliestMicros, long startMicros, long streamMicros, long snapshotMicros) {
    static final long NEVER = Long.MAX_VALUE;

    /** Of a table without imported versions. */
    public static final ImportBounds NONE = new ImportBounds(NEVER, NEVER, NEVER, NEVER);

    /** The SQL for a table's bounds as known at a batch, which {@link #of} reads. */
    public static String knownAt(String tableId, String number, String floor) {
        return "(SELECT ARRAY[min(earliest_us), min(start_us), min(stream_us), min(snapshot_us)] FROM reconstruction r WHERE r.table_id = %s AND %s)"
                .formatted(tableId, KnownAt.by("r.batch_id", number, floor));
    }

    public static ImportBounds of(Row row, int column) {
        Long[] bounds = row.getArrayOfLongs(column);
        return new ImportBounds(orNever(bounds[0]), orNever(bounds[1]), orNever(bounds[2]), orNever(bounds[3]));
    }

    private static long orNever(@Nullable Long micros) {
        return micros == null ? NEVER : micros;
    }

    /** Whether an imported version may have been a row at some instant of [from, through]. */
    public boolean touches(long fromMicros, long throughMicros) {
        return earliestMicros < streamMicros
                && earliestMicros <= throughMicros
                && (fromMicros < snapshotMicros || snapshotMicros == NEVER);
    }

    /** The start of the table's history, given that of what was streamed. Null if it has none. */
    public @Nullable Long startWith(@Nullable Long streamedMicros) {
        long start = Math.min(startMicros, orNever(streamedMicros));
        return start == NEVER ? null : start;
    }

    /** Says that a table's history now starts at this instant, or earlier. */
    public static void noteStart(Batch batch, StoredTable table, long startMicros) {
        batch.send("""
                INSERT INTO reconstruction (table_id, batch_id, start_us) SELECT $1, $2, $3
                WHERE NOT EXISTS (SELECT FROM reconstruction WHERE table_id = $1 AND start_us <= $3)""", table.id(), batch.id(), startMicros);
    }

    boolean exists() {
        return earliestMicros != NEVER;
    }

    ImportBounds and(ImportBounds other) {
        return new ImportBounds(
                Math.min(earliestMicros, other.earliestMicros),
                Math.min(startMicros, other.startMicros),
                Math.min(streamMicros, other.streamMicros),
                Math.min(snapshotMicros, other.snapshotMicros));
    }

    /** What these changes alone show. */
    static ImportBounds shownBy(List<Change> changes) {
        long snapshot = earliest(changes, Change::isSnapshotRow);
        return new ImportBounds(
                earliest(changes, change -> change.isImported() && change.op() != Op.DELETE),
                NEVER,
                Math.min(snapshot, earliest(changes, Change::fromLog)),
                snapshot);
    }

    /** What was streamed before a table's first import. It reads all the table's records. */
    static Uni<ImportBounds> streamed(Batch batch, StoredTable table) {
        return batch.ask("SELECT min(event_us), min(event_us) FILTER (WHERE origin <> 'l') FROM " + table.history()
                        + " WHERE origin = 'l' OR (origin IN ('s', 'p') AND op <> 'd')")
                .map(rows -> new ImportBounds(
                        NEVER,
                        NEVER,
                        orNever(rows.get(0).getLong(0)),
                        orNever(rows.get(0).getLong(1))));
    }

    private static long earliest(List<Change> changes, Predicate<Change> which) {
        return changes.stream()
                .filter(which)
                .mapToLong(Change::eventMicros)
                .min()
                .orElse(NEVER);
    }

    /** Whether this alters the timelines of keys that its batch has no record of. */
    boolean cutsEarlierThan(ImportBounds before) {
        return streamMicros < before.streamMicros || snapshotMicros < before.snapshotMicros;
    }

    /** Stores the instants that have moved. */
    void record(Batch batch, StoredTable table, ImportBounds before) {
        batch.send(
                "INSERT INTO reconstruction (table_id, batch_id, earliest_us, stream_us, snapshot_us) VALUES ($1, $2, $3, $4, $5)",
                table.id(),
                batch.id(),
                earliestMicros < before.earliestMicros ? earliestMicros : null,
                streamMicros < before.streamMicros ? streamMicros : null,
                snapshotMicros < before.snapshotMicros ? snapshotMicros : null);
    }
}
