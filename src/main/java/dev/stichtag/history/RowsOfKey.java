package dev.stichtag.history;

import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.source.debezium.RowEvidence;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The source's rows that have one key, as its changes are taken in their order. There are several where shards share the
 * key, or inside a transaction if the key is unique only at commit. The one that was written last is served.
 */
final class RowsOfKey {
    private final Contract contract;
    private final List<LiveRow> alive = new ArrayList<>(2);
    private final List<Contradiction> contradictions = new ArrayList<>(0);
    private @Nullable Change previous;
    private long previousMicros;

    /** @param table see {@link RowEvidence#table} */
    record LiveRow(Change change, @Nullable String table, RowImage image, long atMicros) {
        private boolean mayBeIn(@Nullable String other) {
            return table == null || other == null || table.equals(other);
        }
    }

    RowsOfKey(Contract contract) {
        this.contract = contract;
    }

    @Nullable
    LiveRow served() {
        return alive.isEmpty() ? null : alive.get(alive.size() - 1);
    }

    /** Goes on to the next change, and takes out the rows that it ends. Returns the one that it says it changed. */
    @Nullable
    LiveRow take(Change change, long atMicros) {
        noteSharing(atMicros);
        dropReplaced(change);
        LiveRow taken = null;
        if (change.op() == Op.TRUNCATE) {
            truncate(change.evidence().table(), atMicros);
        } else if (change.op() != Op.CREATE || !change.fromLog()) {
            taken = remove(change);
            check(change, taken, atMicros);
        } else if (previous != null && previous.sharesPlaceWith(change) && served() != null) {
            check(change, served(), atMicros);
        }
        previous = change;
        previousMicros = atMicros;
        return taken;
    }

    /** @param replaced what {@link #take} returned */
    void put(Change change, RowImage image, long atMicros, @Nullable LiveRow replaced) {
        String table = change.evidence().table();
        alive.add(new LiveRow(
                change,
                table == null && replaced != null && !change.fromLog() ? replaced.table : table,
                image,
                atMicros));
    }

    /** To be asked once, after the last change. */
    List<Contradiction> contradictions() {
        noteSharing(Contradiction.OPEN);
        return contradictions;
    }

    /** A row that a create has covered is gone once that transaction ends: its delete is late, or it was that row. */
    private void dropReplaced(Change next) {
        for (int i = alive.size() - 1; i > 0; i--) {
            LiveRow later = alive.get(i);
            if (!later.change.sharesTransactionWith(next)) {
                int size = alive.size();
                alive.subList(0, i).removeIf(earlier -> earlier.mayBeIn(later.table));
                i -= size - alive.size();
            }
        }
    }

    private void noteSharing(long untilMicros) {
        LiveRow served = served();
        if (alive.size() > 1
                && served != null
                && previousMicros < untilMicros
                && alive.stream().anyMatch(other -> !other.mayBeIn(served.table))) {
            alive.forEach(each -> contradictions.add(new Contradiction(previousMicros, untilMicros, each.image)));
        }
    }

    /** A row stays if it is not known to be in that table. That is certain only if the log has put it in another. */
    private void truncate(@Nullable String table, long atMicros) {
        alive.removeIf(
                row -> Objects.equals(row.table, table) || (table == null && RowEvidence.OWN_TABLE.equals(row.table)));
        for (LiveRow row : alive) {
            if (row.table == null || (table == null && !row.change.fromLog())) {
                contradictions.add(new Contradiction(atMicros, Contradiction.OPEN, row.image));
            }
        }
    }

    private @Nullable LiveRow remove(Change change) {
        String table = change.evidence().table();
        LiveRow named = alive.size() > 1 && change.evidence().before() != null ? named(change) : null;
        if (named != null) {
            alive.remove(named);
            return named;
        }
        LiveRow last = null;
        for (int i = alive.size() - 1; i >= 0; i--) {
            if (alive.get(i).mayBeIn(table)) {
                LiveRow removed = alive.remove(i);
                last = last == null ? removed : last;
            }
        }
        return last;
    }

    /** The oldest row that has the values of the change's {@code before}; failing that, those that are not blank. */
    private @Nullable LiveRow named(Change change) {
        Map<String, @Nullable String> before = change.rowBefore();
        RowImage whole = RowImage.of(contract, Change.ofValues(before));
        RowImage stated = RowImage.of(contract, Change.ofStated(before));
        for (RowImage image : List.of(whole, stated)) {
            for (LiveRow row : alive) {
                if (row.mayBeIn(change.evidence().table()) && !row.image.differsFrom(image)) {
                    return row;
                }
            }
        }
        return null;
    }

    /** Notes it if the change does not follow from the row that it replaces. */
    private void check(Change change, @Nullable LiveRow row, long atMicros) {
        if (row == null) {
            boolean followsDelete =
                    previous != null && previous.fromLog() && previous.op() == Op.DELETE && !previous.isErasedWhole();
            if (change.evidence().before() != null && followsDelete) {
                doubt(previousMicros, RowImage.of(contract, Change.ofStated(change.rowBefore())));
            }
            if (change.origin() == Origin.TOMBSTONE) {
                alive.forEach(other -> doubt(atMicros, other.image));
            }
        } else if (change.origin() == Origin.TOMBSTONE) {
            // The row was deleted at some time before Kafka got the tombstone.
            if (row.atMicros + 1 < atMicros) {
                contradictions.add(new Contradiction(row.atMicros + 1, atMicros, row.image));
            }
        } else if (change.op() == Op.CREATE) {
            doubt(row.atMicros, RowImage.of(contract, row.change));
        } else if (change.statesRowBefore() && !row.change.hasErasedValues() && precedes(row.change, change)) {
            // Only what that version itself says counts, so that the verdict needs no earlier ones.
            RowImage ours = RowImage.of(contract, row.change);
            if (ours.differsFrom(RowImage.of(contract, Change.ofValues(change.rowBefore())))) {
                RowImage theirs = RowImage.of(contract, Change.ofStated(change.rowBefore()));
                if (ours.differsFrom(theirs)) {
                    doubt(row.atMicros, ours);
                    doubt(row.atMicros, theirs);
                }
            }
        }
    }

    /** A snapshot may show changes that are streamed after it, and our own readings may be more exact than the log. */
    private static boolean precedes(Change version, Change change) {
        return version.fromLog()
                || (version.origin() == Origin.SNAPSHOT && version.ingestionMicros() < change.eventMicros());
    }

    private void doubt(long afterMicros, RowImage row) {
        contradictions.add(new Contradiction(afterMicros + 1, Contradiction.OPEN, row));
    }
}
