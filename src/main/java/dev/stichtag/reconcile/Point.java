package dev.stichtag.reconcile;

import dev.stichtag.change.Change;
import dev.stichtag.change.Op;
import dev.stichtag.change.Origin;
import dev.stichtag.change.Seen;
import dev.stichtag.project.Source;
import dev.stichtag.source.Snapshot;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where a snapshot stands in its source's log.
 *
 * @param readMicros the source's clock at the snapshot
 * @param lastCommitMicros no transaction that it saw was committed later
 * @param surely the transactions that it saw; null for a polled source, which has no log
 * @param atMost those that it may have seen. More than {@code surely} only where a busy MySQL could not tell
 */
record Point(
        long readMicros,
        long lastCommitMicros,
        @Nullable Seen surely,
        @Nullable Seen atMost) {

    static Point of(Snapshot snapshot, Source source) {
        long lastCommit = Math.min(
                snapshot.readMicros(), Objects.requireNonNullElse(snapshot.lastCommitMicros(), Long.MAX_VALUE));
        if (source.polling() != null) {
            // A replica shows the source as it was at its last commit, and must not outrank a later poll.
            return new Point(lastCommit, lastCommit, null, null);
        }
        String[] bounds = snapshot.seen().split("\\|", -1);
        return new Point(
                snapshot.readMicros(), lastCommit, Seen.parse(bounds[0]), Seen.parse(bounds[bounds.length - 1]));
    }

    /** A repair made from this snapshot. */
    Change repair(String key, Op op, Map<String, @Nullable String> values) {
        return observation(key, op, values, surely);
    }

    /** Stands for any repair, to ask which versions it would outrank. */
    Change probe(@Nullable Seen seen) {
        return observation("", Op.READ, Map.of(), seen);
    }

    private Change observation(String key, Op op, Map<String, @Nullable String> values, @Nullable Seen seen) {
        return new Change(key, op, Origin.REPAIR, null, readMicros, readMicros, null, seen, values, Set.of());
    }
}
