package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The edge of a set of changes in rank, event time and ingestion time. It answers whether another change lies wholly
 * beyond the set, so that a key with a long history can be extended from its last few records.
 */
final class ChangeBounds {
    private final VersionOrder ranking;
    private final List<Change> repairs = new ArrayList<>(0);
    private @Nullable Change highest;
    private @Nullable Change lowest;
    private boolean imported;
    private @Nullable String shard;
    private boolean sharded;

    /** The transactions with a change that says which of a key's rows it means. */
    private final Set<String> naming = new HashSet<>();

    private long latestEvent = Long.MIN_VALUE;
    private long earliestEvent = Long.MAX_VALUE;
    private long latestIngestion = Long.MIN_VALUE;
    private long earliestObservation = Long.MAX_VALUE;

    ChangeBounds(VersionOrder ranking) {
        this.ranking = ranking;
    }

    void add(Change change) {
        imported |= change.isImported();
        String table = change.evidence().table();
        if (table != null) {
            sharded |= shard != null && !shard.equals(table);
            shard = table;
        }
        if (change.evidence().before() != null && change.transaction() != null) {
            naming.add(change.transaction());
        }
        if (change.ranksBySight()) {
            repairs.add(change);
        }
        if (change.fromLog()) {
            highest = highest == null || ranking.compare(change, highest) > 0 ? change : highest;
            lowest = lowest == null || ranking.compare(change, lowest) < 0 ? change : lowest;
        } else {
            earliestObservation = Math.min(earliestObservation, change.ingestionMicros());
        }
        latestEvent = Math.max(latestEvent, change.eventMicros());
        earliestEvent = Math.min(earliestEvent, change.eventMicros());
        latestIngestion = Math.max(latestIngestion, change.ingestionMicros());
    }

    /** The {@link Version#top} of a change that arrives after this set. */
    boolean isBelow(Change change) {
        if (change.eventMicros() < latestEvent || change.isImported() || mayLeaveAnother(change)) {
            return false;
        }
        if (!change.fromLog()) {
            return change.ingestionMicros() > latestIngestion && !change.ranksBySight() && repairs.isEmpty();
        }
        return change.ingestionMicros() >= latestIngestion
                && repairs.stream().noneMatch(repair -> ranking.outranks(repair, change))
                && (highest == null || ranking.compare(change, highest) > 0);
    }

    /** Whether the key may have a row after the change that the change does not tell. */
    private boolean mayLeaveAnother(Change change) {
        String table = change.evidence().table();
        return sharded
                || (table != null && shard != null && !shard.equals(table))
                || (highest != null
                        && (change.repeats(highest)
                                || (change.op() == Op.DELETE && change.sharesTransactionWith(highest))));
    }

    /**
     * The index of the newest version that hides all earlier ones from the later ones and from the arriving changes:
     * the timeline from there on is the same without them. Returns -1 if there is none.
     *
     * @param selfContained whether a change has all the values that deltas need
     */
    static int anchor(
            List<Version> versions, List<Change> arriving, VersionOrder ranking, Predicate<Change> selfContained) {
        return anchor(versions, arriving, ranking, selfContained, version -> true);
    }

    /** The newest such version among the eligible ones. */
    static int anchor(
            List<Version> versions,
            List<Change> arriving,
            VersionOrder ranking,
            Predicate<Change> selfContained,
            Predicate<Version> eligible) {
        ChangeBounds later = new ChangeBounds(ranking);
        arriving.forEach(later::add);
        for (int i = versions.size() - 1; i >= 0; i--) {
            Change change = versions.get(i).change();
            if (eligible.test(versions.get(i))
                    && versions.get(i).top()
                    && !change.op().removes()
                    && later.isAbove(change)
                    && (change.fromLog() ? later.truncatesAgreeWith(change) : later.areAllReadAfter(change))
                    && (change.unavailable().isEmpty()
                            || (later.earliestObservation == Long.MAX_VALUE && selfContained.test(change)))) {
                return i;
            }
            later.add(change);
        }
        return -1;
    }

    private boolean isAbove(Change change) {
        return !imported
                && !naming.contains(change.transaction())
                && earliestEvent >= change.eventMicros()
                && earliestObservation > change.ingestionMicros()
                && repairs.isEmpty()
                && (lowest == null || (change.fromLog() && ranking.comparePlace(lowest, change) > 0));
    }

    /** A change from the log that arrives later can move an observation down, so only other observations may follow it. */
    private boolean areAllReadAfter(Change observation) {
        return observation.unavailable().isEmpty()
                && ranking.truncates().stream().allMatch(truncate -> ranking.outranks(observation, truncate.change()));
    }

    private boolean truncatesAgreeWith(Change change) {
        if (earliestObservation == Long.MAX_VALUE) {
            return true;
        }
        for (Version truncate : ranking.truncates()) {
            if (ranking.compare(truncate.change(), change) < 0
                    && truncate.change().ingestionMicros() >= earliestObservation) {
                return false;
            }
        }
        return true;
    }
}
