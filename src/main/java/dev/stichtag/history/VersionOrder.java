package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.source.debezium.RowEvidence;
import dev.stichtag.source.debezium.SnapshotVisibility;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.Workers;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The order of one table's versions, given the truncates, epochs and imports that were known at some batch. */
final class VersionOrder {
    private static final Comparator<Change> BY_READING = Comparator.comparingLong(Change::ingestionMicros)
            .thenComparingLong(Change::eventMicros)
            .thenComparing(change -> change.origin() == Origin.TOMBSTONE)
            .thenComparing(change -> change.evidence().table(), Comparator.nullsFirst(Comparator.naturalOrder()));

    /** The order in which the connector sent the changes of one place, where their positions are none. */
    static final Comparator<Change> AS_SENT = (left, right) -> {
        Integer one = left.evidence().order();
        Integer other = right.evidence().order();
        if (one == null || other == null) {
            return Boolean.compare(one != null, other != null);
        }
        if (one != RowEvidence.UNNUMBERED || other != RowEvidence.UNNUMBERED) {
            return one.compareTo(other);
        }
        int byTime = Long.compare(left.ingestionMicros(), right.ingestionMicros());
        return byTime != 0
                ? byTime
                : Long.compare(left.evidence().offset(), right.evidence().offset());
    };

    private static final Comparator<Change> WITHIN_PLACE =
            AS_SENT.thenComparing(Change::logPosition).thenComparing(change -> change.op() != Op.DELETE);

    /** A change that was committed this long after a tombstone was sent has an offset of another partition. */
    private static final long CLOCK_SLACK_MICROS = 60 * Micros.PER_SECOND;

    private static final int MOST_REMEMBERED = 1000;

    private final List<Version> truncates;
    private final List<Epoch> epochs;
    private final List<Version> handovers;
    private final List<Bounds> bounds;
    private final ImportBounds reconstruction;
    private final NavigableMap<Long, Long> batches = new TreeMap<>();
    /** The batches with an epoch or with bounds that may have changed the rank of any version. */
    private final NavigableSet<Long> reranking = new TreeSet<>();

    private final NavigableMap<Long, List<Change>> truncatesByBatch = new TreeMap<>();
    private final NavigableSet<Long> numbers = new TreeSet<>();
    private final Map<Long, VersionOrder> earlier = new ConcurrentHashMap<>();
    private final Comparator<Version> byRank = (left, right) -> compare(left.change(), right.change());
    private final boolean orderly;

    /** An event time from which the source's positions started again. */
    record Epoch(long startMicros, long batchId, long number) {}

    /** What one batch did to the bounds of imported history. */
    private record Bounds(ImportBounds moved, long batchId, long number) {}

    /** @param ofTable the records that belong to no key */
    private VersionOrder(List<Version> ofTable, List<Epoch> epochs, List<Bounds> bounds) {
        this.epochs = epochs;
        this.bounds = bounds;
        truncates = ofTable.stream()
                .filter(each -> each.change().fromLog())
                .sorted(byRank)
                .toList();
        handovers = ofTable.stream().filter(each -> each.change().isImported()).toList();
        reconstruction = bounds.stream().map(Bounds::moved).reduce(ImportBounds.NONE, ImportBounds::and);
        epochs.forEach(epoch -> batches.put(epoch.number, epoch.batchId));
        bounds.stream()
                .filter(each -> each.moved.cutsEarlierThan(ImportBounds.NONE))
                .forEach(each -> batches.put(each.number, each.batchId));
        reranking.addAll(batches.keySet());
        for (Version truncate : truncates) {
            batches.put(truncate.number(), truncate.batchId());
            truncatesByBatch
                    .computeIfAbsent(truncate.number(), none -> new ArrayList<>())
                    .add(truncate.change());
        }
        numbers.addAll(batches.keySet());
        handovers.forEach(each -> numbers.add(each.number()));
        bounds.forEach(each -> numbers.add(each.number));
        orderly = IntStream.range(0, truncates.size())
                .allMatch(i -> follows(
                        truncates.get(i).change(),
                        truncates.get(Math.max(0, i - 1)).change()));
    }

    private static boolean follows(Change truncate, Change below) {
        return truncate.evidence().table() == null
                && truncate.eventMicros() >= below.eventMicros()
                && truncate.ingestionMicros() >= below.ingestionMicros();
    }

    /** The index of the first item of which something holds, or the list's size. It must hold of all later ones too. */
    static <T> int firstWhere(List<T> items, Predicate<T> holds) {
        int low = 0;
        for (int high = items.size(); low < high; ) {
            int middle = (low + high) >>> 1;
            if (holds.test(items.get(middle))) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }

    static Uni<VersionOrder> load(StoreReader sql, StoredTable table) {
        Uni<List<Row>> epochs = sql.ask(
                "SELECT e.start_us, e.batch_id, (SELECT number FROM batch WHERE id = e.batch_id) FROM epoch e WHERE source_id = $1",
                table.sourceId());
        Uni<List<Version>> ofTable = new HistoryRecords(sql, table).between(Keys.TABLE, 0, Integer.MAX_VALUE);
        Uni<List<Row>> bounds = sql.ask("""
                SELECT ARRAY[earliest_us, start_us, stream_us, snapshot_us], r.batch_id, (SELECT number FROM batch WHERE id = r.batch_id)
                FROM reconstruction r WHERE table_id = $1""", table.id());
        return Uni.combine()
                .all()
                .unis(ofTable, epochs, bounds)
                .with((tableRows, epochRows, boundRows) -> new VersionOrder(
                        tableRows,
                        epochRows.stream()
                                .map(row -> new Epoch(row.getLong(0), row.getLong(1), number(row)))
                                .toList(),
                        boundRows.stream()
                                .map(row -> new Bounds(ImportBounds.of(row, 0), row.getLong(1), number(row)))
                                .toList()))
                .emitOn(Workers.POOL);
    }

    private static long number(Row row) {
        return row.getLong(2) == null ? Version.PENDING : row.getLong(2);
    }

    VersionOrder knownBy(long number) {
        if (numbers.isEmpty() || numbers.last() <= number) {
            return this;
        }
        if (earlier.size() > MOST_REMEMBERED) {
            earlier.clear();
        }
        return earlier.computeIfAbsent(
                Objects.requireNonNullElse(numbers.floor(number), 0L),
                last -> new VersionOrder(
                        Stream.concat(truncates.stream(), handovers.stream())
                                .filter(each -> each.number() <= last)
                                .toList(),
                        epochs.stream().filter(epoch -> epoch.number <= last).toList(),
                        bounds.stream().filter(each -> each.number <= last).toList()));
    }

    ImportBounds reconstruction() {
        return reconstruction;
    }
    /** Lowest first. */
    List<Version> truncates() {
        return truncates;
    }

    /** Whether each truncate is of the whole table, and none is earlier than one below it. */
    boolean hasOrderlyTruncates() {
        return orderly;
    }

    /** Those of the batches with numbers in (after, through]. */
    List<Change> truncatesIn(long after, long through) {
        return truncates.isEmpty()
                ? List.of()
                : truncatesByBatch.subMap(after, false, through, true).values().stream()
                        .flatMap(List::stream)
                        .toList();
    }

    /** The nearest below and above a change from the log. */
    List<Version> truncatesAround(Change change) {
        int above = firstWhere(truncates, truncate -> compare(truncate.change(), change) >= 0);
        return truncates.subList(Math.max(0, above - 1), Math.min(truncates.size(), above + 1));
    }

    /** Whether one of those batches has an epoch, or moved the bounds of imported history. */
    boolean reranksIn(long after, long through) {
        Long next = reranking.higher(after);
        return next != null && next <= through;
    }

    /** The earliest start of an epoch of those batches. */
    OptionalLong firstEpochIn(long after, long through) {
        return epochs.stream()
                .filter(epoch -> epoch.number > after && epoch.number <= through)
                .mapToLong(Epoch::startMicros)
                .min();
    }

    Long[] epochStarts() {
        return epochs.stream().map(Epoch::startMicros).sorted().toArray(Long[]::new);
    }

    /** Ids by number of the batches that changed the ranking of every key. */
    NavigableMap<Long, Long> batches() {
        return batches;
    }

    int epochOf(Change change) {
        return epochAt(change.eventMicros());
    }

    int epochAt(long eventMicros) {
        int epoch = 0;
        for (Epoch each : epochs) {
            epoch += each.startMicros <= eventMicros ? 1 : 0;
        }
        return epoch;
    }

    /** Compares two changes from the log. */
    int compare(Change left, Change right) {
        int byPlace = comparePlace(left, right);
        return byPlace != 0 ? byPlace : WITHIN_PLACE.compare(left, right);
    }

    /** Changes of one place may be deliveries or halves of each other. */
    int comparePlace(Change left, Change right) {
        int byEpoch = Integer.compare(epochOf(left), epochOf(right));
        return byEpoch != 0 ? byEpoch : left.logPosition().comparePlace(right.logPosition());
    }

    /** One key's versions and the table's truncates, lowest first. Imported ones stand below all, and then the handover. */
    List<Version> rank(List<Version> versions) {
        if (!reconstruction.exists()
                || versions.stream().noneMatch(each -> each.change().isImported())) {
            return rankStreamed(versions, truncatesOf(versions));
        }
        List<Version> ranked = versions.stream()
                .filter(each -> each.change().isImported())
                .sorted(Comparator.comparing(Version::change, ImportedVersions.ORDER))
                .collect(Collectors.toCollection(ArrayList::new));
        handovers.stream()
                .min(Comparator.comparing(Version::change, ImportedVersions.ORDER))
                .ifPresent(ranked::add);
        ranked.addAll(rankStreamed(
                versions.stream().filter(each -> !each.change().isImported()).toList(), truncates));
        return ranked;
    }

    /**
     * An observation stands just below the first change from
     * the log whose ingestion time is not earlier than its own; a repair, just below the first that its snapshot did not see.
     */
    private List<Version> rankStreamed(List<Version> versions, List<Version> truncates) {
        if (versions.size() <= 1 && truncates.isEmpty()) {
            return versions;
        }
        List<Version> logged = new ArrayList<>(truncates);
        List<Version> observed = new ArrayList<>();
        versions.forEach(version -> (version.change().fromLog() ? logged : observed).add(version));
        logged.sort(byRank);
        if (observed.isEmpty()) {
            return logged;
        }
        observed.sort(Comparator.comparing(Version::change, BY_READING));
        List<Version> ranked = new ArrayList<>(logged.size() + observed.size());
        Deque<Version> waiting = observed.stream()
                .filter(each -> !each.change().ranksBySight())
                .collect(Collectors.toCollection(ArrayDeque::new));
        List<Version> repairs = observed.stream()
                .filter(each -> each.change().ranksBySight())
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

    /** Of several truncates between two versions, only the first does anything, so a nightly one costs no more each night. */
    private List<Version> truncatesOf(List<Version> versions) {
        if (truncates.isEmpty() || !orderly) {
            return truncates;
        }
        BitSet next = new BitSet();
        for (Version version : versions) {
            Change change = version.change();
            if (change.ranksBySight() || change.evidence().table() != null) {
                return truncates;
            }
            next.set(firstWhere(truncates, truncate -> !isAbove(change, truncate.change())));
        }
        return next.stream()
                .filter(i -> i < truncates.size())
                .mapToObj(truncates::get)
                .toList();
    }

    /** Whether any change ranks above one from the log. */
    boolean isAbove(Change change, Change logged) {
        return change.fromLog() ? compare(change, logged) > 0 : !change.isImported() && outranks(change, logged);
    }

    /** Whether an observation came after a change from the log. Transaction ids mean nothing across epochs. */
    boolean outranks(Change observation, Change logged) {
        if (observation.origin() == Origin.TOMBSTONE) {
            long offset = observation.evidence().offset();
            return offset == RowEvidence.NO_OFFSET || logged.evidence().offset() == RowEvidence.NO_OFFSET
                    ? observation.ingestionMicros() >= logged.ingestionMicros()
                    : offset > logged.evidence().offset()
                            && observation.eventMicros() + CLOCK_SLACK_MICROS > logged.eventMicros();
        }
        SnapshotVisibility seen = observation.seen();
        if (seen == null) {
            return observation.ingestionMicros() > logged.ingestionMicros();
        }
        if (epochOf(logged) != epochOf(observation) || logged.transaction() == null) {
            return logged.eventMicros() < observation.eventMicros();
        }
        return seen.includes(logged);
    }
}
