package dev.stichtag.history;

import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import org.jspecify.annotations.Nullable;

/**
 * What one version does to its row.
 *
 * @param atMicros from when the row shows it: its event time, or an earlier one of a version that ranks higher
 * @param before the last version that had values, even if the row was deleted since
 * @param after null for a delete
 * @param update whether it is one whatever its record says: a pair of delete and create, or the end of one of several rows
 */
public record Step(
        Version version,
        long atMicros,
        @Nullable Held before,
        @Nullable RowImage after,
        boolean update) {
    Step(Version version, long atMicros, @Nullable Held before, @Nullable RowImage after) {
        this(version, atMicros, before, after, false);
    }

    /** A version's values, and whether the row still lives. */
    public record Held(Version version, RowImage image, boolean alive) {}

    public @Nullable RowImage aliveBefore() {
        return before != null && before.alive ? before.image : null;
    }

    /** What the step is for features over changes, or null if it is no change. */
    public @Nullable Op op() {
        Change change = version.change();
        if (change.isErasedWhole()) {
            return null;
        }
        if (update) {
            return Op.UPDATE;
        }
        if (change.isImported() && change.op() == Op.TRUNCATE) {
            // The row may be in the snapshot a moment later. If not, nothing says when it was deleted.
            return null;
        }
        if (after == null) {
            return change.fromLog() || aliveBefore() != null ? Op.DELETE : null;
        }
        if (change.fromLog()) {
            return change.op();
        }
        if (before == null || (change.isSnapshotRow() && before.version.change().isImported())) {
            // A row that a repair or an import brings stands for its create. A snapshot's was there all along.
            return change.isSnapshotRow() ? null : Op.CREATE;
        }
        return !before.alive ? Op.CREATE : after.differsFrom(before.image) ? Op.UPDATE : null;
    }
}
