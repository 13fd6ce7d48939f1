package dev.stichtag.history;

import dev.stichtag.change.Change;
import dev.stichtag.change.Keys;
import dev.stichtag.change.Seen;
import dev.stichtag.store.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The order of one table's versions, given the truncates and epochs that were known at some batch. */
final class Ranking {
    private static final Comparator<Change> BY_READING =
            Comparator.comparingLong(Change::ingestionMicros).thenComparingLong(Change::eventMicros);

    private final List<Version> truncates;
    private final List<Epoch> epochs;

    /** An event time from which the source's positions started again. */
    record Epoch(long startMicros, long batchId, long number) {}

    Ranking(List<Version> truncates, List<Epoch> epochs) {
        this.truncates = truncates;
        this.epochs = epochs;
    }

    static Ranking load(Sql sql, StoredTable table) {
        Uni<List<Row>> epochs = sql.ask(
                "SELECT e.start_us, e.batch_id, (SELECT number FROM batch WHERE id = e.batch_id) FROM epoch e WHERE source_id = $1",
                table.sourceId());
        Uni<List<Row>> truncates = sql.ask(
                "SELECT " + Version.COLUMNS + " FROM " + table.history() + " h WHERE key = $1 ORDER BY seq",
                Keys.TABLE);
        return Uni.combine()
                .all()
                .unis(truncates, epochs)
                .with((truncateRows, epochRows) -> new Ranking(
                        truncateRows.stream().map(Version::of).toList(),
                        epochRows.stream()
                                .map(row -> new Epoch(
                                        row.getLong(0),
                                        row.getLong(1),
                                        row.getLong(2) == null ? Version.PENDING : row.getLong(2)))
                                .toList()))
                .await()
                .indefinitely();
    }

    Ranking knownBy(long number) {
        if (truncates.isEmpty() && epochs.isEmpty()) {
            return this;
        }
        return new Ranking(
                truncates.stream()
                        .filter(truncate -> truncate.number() <= number)
                        .toList(),
                epochs.stream().filter(epoch -> epoch.number <= number).toList());
    }

    List<Version> truncates() {
        return truncates;
    }

    /** Ids by number of the batches that changed the ranking of every key. */
    SortedMap<Long, Long> batches() {
        SortedMap<Long, Long> batches = new TreeMap<>();
        truncates.forEach(truncate -> batches.put(truncate.number(), truncate.batchId()));
        epochs.forEach(epoch -> batches.put(epoch.number, epoch.batchId));
        return batches;
    }

    int epochOf(Change change) {
        int epoch = 0;
        for (Epoch each : epochs) {
            epoch += each.startMicros <= change.eventMicros() ? 1 : 0;
        }
        return epoch;
    }

    /** Compares two changes from the log. */
    int compare(Change left, Change right) {
        int byEpoch = Integer.compare(epochOf(left), epochOf(right));
        return byEpoch != 0 ? byEpoch : left.logPosition().compareTo(right.logPosition());
    }

    /**
     * One key's versions and the table's truncates, lowest first. An observation stands just below the first change from
     * the log whose ingestion time is not earlier than its own; a repair, just below the first that its snapshot did not see.
     */
    List<Version> rank(List<Version> versions) {
        if (versions.size() <= 1 && truncates.isEmpty()) {
            return versions;
        }
        List<Version> logged = new ArrayList<>(truncates);
        List<Version> observed = new ArrayList<>();
        versions.forEach(version -> (version.change().fromLog() ? logged : observed).add(version));
        logged.sort(Comparator.comparing(Version::change, this::compare));
        observed.sort(Comparator.comparing(Version::change, BY_READING));
        List<Version> ranked = new ArrayList<>(logged.size() + observed.size());
        Deque<Version> waiting = observed.stream()
                .filter(each -> each.change().seen() == null)
                .collect(Collectors.toCollection(ArrayDeque::new));
        List<Version> repairs = observed.stream()
                .filter(each -> each.change().seen() != null)
                .collect(Collectors.toCollection(ArrayList::new));
        for (Version version : logged) {
            int start = ranked.size();
            while (!waiting.isEmpty() && !outranks(waiting.getFirst().change(), version.change())) {
                ranked.add(waiting.removeFirst());
            }
            repairs.removeIf(repair -> !outranks(repair.change(), version.change()) && ranked.add(repair));
            ranked.subList(start, ranked.size()).sort(Comparator.comparing(Version::change, BY_READING));
            ranked.add(version);
        }
        Stream.concat(waiting.stream(), repairs.stream())
                .sorted(Comparator.comparing(Version::change, BY_READING))
                .forEach(ranked::add);
        return ranked;
    }

    /** Whether an observation came after a change from the log. Transaction ids mean nothing across epochs. */
    boolean outranks(Change observation, Change logged) {
        Seen seen = observation.seen();
        if (seen == null) {
            return observation.ingestionMicros() > logged.ingestionMicros();
        }
        if (epochOf(logged) != epochOf(observation) || logged.transaction() == null) {
            return logged.eventMicros() < observation.eventMicros();
        }
        return seen.includes(logged);
    }
}
