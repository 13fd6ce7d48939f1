package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Micros;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The changes that one batch brings for one key, checked against as many of the key's records as that takes. */
final class KeyChanges {
    /** Commit times stray from log order by microseconds. MySQL's may be a statement's start, and older by a lock wait. */
    private static final long POSTGRES_SLACK_MICROS = 10 * Micros.PER_SECOND;

    private static final long OTHER_SLACK_MICROS = 300 * Micros.PER_SECOND;

    private static final int FIRST_WIDTH = 8;

    private static final Comparator<IncomingChange> LIKELY_ORDER = Comparator.comparing(
            IncomingChange::change,
            Comparator.comparingLong(Change::eventMicros)
                    .thenComparingLong(Change::ingestionMicros)
                    .thenComparing(VersionOrder.AS_SENT)
                    .thenComparing(Change::position, Comparator.nullsFirst(Comparator.naturalOrder())));

    private final VersionOrder ranking;
    private final Dialect dialect;
    private final long slackMicros;
    private final List<Integer> indexes = new ArrayList<>(1);
    private final List<IncomingChange> arrivals = new ArrayList<>(1);
    private List<IncomingChange> fresh = List.of();
    private List<Version> stored = List.of();
    /** They stand for the records that are not among the stored ones here. */
    private List<Change> omitted = List.of();

    private int lastSeq;

    KeyChanges(VersionOrder ranking, Dialect dialect) {
        this.ranking = ranking;
        this.dialect = dialect;
        slackMicros = dialect == Dialect.POSTGRES ? POSTGRES_SLACK_MICROS : OTHER_SLACK_MICROS;
    }

    void add(int index, IncomingChange arrival) {
        indexes.add(index);
        arrivals.add(arrival);
    }

    boolean startsWithCreate() {
        return arrivals.get(0).change().op() == Op.CREATE;
    }

    /**
     * Classifies the arrivals against the key's newest records. Returns false if older ones are needed.
     *
     * @param results takes each arrival's result at its index
     */
    boolean classify(List<Version> newest, Predicate<Change> selfContained, IncomingChange.Result[] results) {
        stored = newest;
        if (newest.isEmpty() && arrivals.size() == 1 && ranking.truncates().isEmpty()) {
            fresh = arrivals;
            results[indexes.get(0)] = IncomingChange.Result.APPLIED;
            return true;
        }
        lastSeq = newest.isEmpty() ? 0 : newest.get(newest.size() - 1).seq();
        sift(newest, results);
        if (fresh.isEmpty() || newest.isEmpty() || newest.get(0).seq() == 1) {
            return true;
        }
        int anchor = ChangeBounds.anchor(newest, freshChanges(), ranking, selfContained);
        stored = anchor < 0
                ? newest.subList(newest.size() - 1, newest.size())
                : List.copyOf(newest.subList(anchor, newest.size()));
        return anchor >= 0;
    }

    /** Where its newest records do not suffice: classifies the arrivals against those that lie near them in time. */
    Uni<Void> classify(HistoryRecords records, Predicate<Change> selfContained, IncomingChange.Result[] results) {
        Version newest = stored.get(0);
        Excerpt.Focus focus = new Excerpt.Focus(
                newest.change().key(),
                lastSeq,
                arrivals.stream().map(arrival -> TimeOrder.of(arrival.change())).toList(),
                false);
        return Excerpt.widen(records, ranking, focus, FIRST_WIDTH, excerpt -> {
            sift(
                    Stream.concat(excerpt.versions().stream(), Stream.of(newest))
                            .distinct()
                            .toList(),
                    results);
            return fresh.isEmpty()
                    ? Uni.createFrom().item(true)
                    : excerpt.pivots(freshChanges(), selfContained).map(pivots -> {
                        List<Version> near = pivots.enclosing(
                                freshChanges().stream().map(TimeOrder::of).toList());
                        stored = near == null ? List.of() : near;
                        omitted = Stream.concat(
                                        pivots.omitted().stream(),
                                        excerpt.versions().stream().map(Version::change))
                                .toList();
                        return near != null;
                    });
        });
    }

    /** Finds the arrivals that are new. */
    private void sift(List<Version> versions, IncomingChange.Result[] results) {
        Deduplicator seen = new Deduplicator(ranking, dialect);
        NavigableMap<Change, Change> logged = new TreeMap<>(ranking::compare);
        for (IncomingChange arrival : ranking.truncates().isEmpty() ? List.<IncomingChange>of() : arrivals) {
            if (arrival.change().fromLog()) {
                ranking.truncatesAround(arrival.change()).forEach(truncate -> note(truncate.change(), logged));
            }
        }
        for (Version version : versions) {
            seen.add(version.change());
            note(version.change(), logged);
        }
        fresh = new ArrayList<>(arrivals.size());
        for (int i = 0; i < arrivals.size(); i++) {
            Change change = arrivals.get(i).change();
            if (contradicts(change, logged)) {
                results[indexes.get(i)] = IncomingChange.Result.POSITION_RESET;
                continue;
            }
            Deduplicator.Result kinship = seen.classify(change);
            results[indexes.get(i)] = switch (kinship) {
                case NEW -> IncomingChange.Result.APPLIED;
                case DUPLICATE, REPEAT -> IncomingChange.Result.DUPLICATE;
                case CONFLICT -> IncomingChange.Result.CONFLICT;
            };
            if (kinship == Deduplicator.Result.NEW || kinship == Deduplicator.Result.REPEAT) {
                seen.add(change);
                note(change, logged);
                fresh.add(arrivals.get(i));
            }
        }
    }

    private void note(Change change, Map<Change, Change> logged) {
        if (hasCredibleTime(change)) {
            logged.put(change, change);
        }
    }

    private boolean contradicts(Change change, NavigableMap<Change, Change> logged) {
        if (!hasCredibleTime(change)) {
            return false;
        }
        Change above = logged.ceilingKey(change);
        Change below = logged.floorKey(change);
        return (above != null && above.eventMicros() < change.eventMicros() - slackMicros)
                || (below != null && below.eventMicros() > change.eventMicros() + slackMicros);
    }

    /** A commit dated long after the connector saw it shows a wrong clock, not a new log. */
    private boolean hasCredibleTime(Change change) {
        return change.fromLog()
                && change.eventMicros()
                        <= Math.min(change.ingestionMicros(), System.currentTimeMillis() * 1000) + OTHER_SLACK_MICROS;
    }

    List<Change> freshChanges() {
        return fresh.stream().map(IncomingChange::change).toList();
    }

    /** Adds the imported version that a new snapshot row brings with it. */
    void backdate(Backdating backdating) {
        List<Change> known = Stream.concat(stored.stream().map(Version::change), freshChanges().stream())
                .toList();
        List<IncomingChange> all = new ArrayList<>(fresh);
        for (IncomingChange arrival : fresh) {
            Change version = backdating.versionFor(arrival.change(), known);
            if (version != null
                    && version.eventMicros() < ranking.reconstruction().streamMicros()) {
                all.add(new IncomingChange(version, arrival.contractId(), arrival.coordinates()));
            }
        }
        fresh = all;
    }

    /** Numbers the new records, and returns them after the stored ones that they can affect. Empty if nothing is new. */
    List<Version> extend(long batchId, BiConsumer<IncomingChange, Version> sink) {
        if (fresh.isEmpty()) {
            return List.of();
        }
        fresh.sort(LIKELY_ORDER);
        List<Version> versions = new ArrayList<>(stored);
        ChangeBounds bounds = new ChangeBounds(ranking);
        omitted.forEach(bounds::add);
        stored.forEach(version -> bounds.add(version.change()));
        int seq = lastSeq;
        for (IncomingChange arrival : fresh) {
            Version version = new Version(
                    arrival.change(),
                    Math.incrementExact(seq++),
                    bounds.isBelow(arrival.change()),
                    batchId,
                    Version.PENDING);
            bounds.add(arrival.change());
            versions.add(version);
            sink.accept(arrival, version);
        }
        return versions;
    }
}
