package dev.stichtag.ingest;

import static java.util.Objects.requireNonNull;

import dev.stichtag.change.Change;
import dev.stichtag.change.Keys;
import dev.stichtag.change.Words;
import dev.stichtag.contract.Cause;
import dev.stichtag.history.Appender;
import dev.stichtag.history.Arrival;
import dev.stichtag.history.Doubts;
import dev.stichtag.history.Groupings;
import dev.stichtag.history.Quarantine;
import dev.stichtag.history.StoredTable;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Bulk;
import dev.stichtag.watermark.Commits;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One attempt at writing one batch. */
final class Writing {
    private final Batch batch;
    private final Groupings groupings;
    private final FeatureEvents featureEvents;
    private final List<Judged> records;
    private final Outcome[] outcomes;
    private final Commits commits = new Commits(Clock.systemUTC());
    private final SortedMap<StoredTable, List<Integer>> admitted =
            new TreeMap<>(Comparator.comparingInt(StoredTable::id));
    private final List<Quarantine.Entry> rejected = new ArrayList<>();
    private final Map<Integer, Appender> appenders = new HashMap<>();

    private record Drift(int contractId, String table, String column) {}

    Writing(Batch batch, Groupings groupings, FeatureEvents featureEvents, List<Judged> records) {
        this.batch = batch;
        this.groupings = groupings;
        this.featureEvents = featureEvents;
        this.records = records;
        outcomes = new Outcome[records.size()];
    }

    Written write(Writer.Delivery delivery, boolean alone) {
        IntStream.range(0, records.size()).forEach(this::sort);
        Set<Integer> tableIds = new HashSet<>(delivery.tablesAlone());
        admitted.keySet().forEach(table -> tableIds.add(table.id()));
        rejected.stream()
                .map(Quarantine.Entry::table)
                .filter(Objects::nonNull)
                .forEach(table -> tableIds.add(table.id()));
        batch.lockTables(tableIds, alone);
        admitted.forEach(this::append);
        List<String> drift = recordDrift();
        Map<Integer, Boolean> wasWhole = new HashMap<>();
        rejected.stream()
                .filter(entry -> entry.cause().breaksTable())
                .map(entry -> requireNonNull(entry.table()).id())
                .sorted()
                .forEach(id -> wasWhole.computeIfAbsent(id, this::isFirstToBreak));
        List<Quarantine.Entry> quarantined = Quarantine.add(batch, rejected, this::appender);
        List<Quarantine.Entry> breaks = quarantined.stream()
                .filter(entry -> entry.cause().breaksTable()
                        && Boolean.TRUE.equals(
                                wasWhole.remove(requireNonNull(entry.table()).id())))
                .toList();
        TableEvents.broken(batch, breaks);
        commits.store(batch, delivery.streamed());
        delivery.rider().ride(batch, List.of(outcomes));
        featureEvents.write();
        return new Written(List.of(outcomes), batch.stamp().storedMicros(), quarantined, breaks, drift);
    }

    /** Several partitions meet one migration at once. They take turns, so that only one of them reports it. */
    private boolean isFirstToBreak(int tableId) {
        if (Doubts.isBroken(batch, tableId)) {
            return false;
        }
        batch.lock("break " + tableId);
        return !Doubts.isBroken(batch, tableId);
    }

    private void sort(int index) {
        Judged record = records.get(index);
        if (record instanceof Judged.Admitted change) {
            admitted.computeIfAbsent(change.table(), table -> new ArrayList<>()).add(index);
            witness(change.table(), change.verdict().change());
        } else if (record instanceof Judged.Rejected fault) {
            outcomes[index] = Outcome.QUARANTINED;
            rejected.add(fault.entry());
            witness(fault.entry().table(), fault.entry().change());
        } else if (record instanceof Judged.Marked marked) {
            outcomes[index] = Outcome.CONTROL;
            commits.saw(marked.sourceId(), marked.marker());
        } else if (record instanceof Judged.Witness witness) {
            outcomes[index] = witness.outcome();
            commits.saw(witness.sourceId(), witness.commitMicros());
        } else {
            outcomes[index] = ((Judged.Skipped) record).outcome();
        }
    }

    /** An observation bears the connector's clock, which proves nothing about the log. */
    private void witness(@Nullable StoredTable table, @Nullable Change change) {
        if (table != null && change != null && change.fromLog()) {
            commits.saw(table.sourceId(), change.eventMicros());
        }
    }

    private void append(StoredTable table, List<Integer> indexes) {
        List<Judged.Admitted> changes = indexes.stream()
                .map(index -> (Judged.Admitted) records.get(index))
                .toList();
        List<Arrival> arrivals = changes.stream()
                .map(each -> new Arrival(
                        each.verdict().change(),
                        table.contractId(each.verdict().contract()),
                        each.record().coordinates()))
                .toList();
        List<Arrival.Result> results = appender(table).append(arrivals);
        List<Arrival> removals = new ArrayList<>();
        for (int i = 0; i < results.size(); i++) {
            if (results.get(i) == Arrival.Result.APPLIED
                    && arrivals.get(i).change().op().removes()
                    && !arrivals.get(i).change().isImported()) {
                removals.add(arrivals.get(i));
            }
            outcomes[indexes.get(i)] = switch (results.get(i)) {
                case APPLIED -> Outcome.APPLIED;
                case DUPLICATE -> Outcome.DUPLICATE;
                case CONFLICT ->
                    reject(
                            changes.get(i),
                            Cause.CONFLICT,
                            "Another change with this key and position is stored, with another operation or other values");
                case POSITION_RESET ->
                    reject(
                            changes.get(i),
                            Cause.POSITION_RESET,
                            "Its log position and commit time contradict those of another change. If the source was restored or failed over, start an epoch");
            };
        }
        TableEvents.removed(batch, table, removals);
    }

    private Outcome reject(Judged.Admitted judged, Cause cause, String detail) {
        Change change = judged.verdict().change();
        rejected.add(new Quarantine.Entry(
                judged.record(),
                judged.table(),
                cause,
                detail,
                change,
                !change.key().equals(Keys.TABLE)));
        return Outcome.QUARANTINED;
    }

    private List<String> recordDrift() {
        Set<Drift> drift = new LinkedHashSet<>();
        for (Judged record : records) {
            if (record instanceof Judged.Admitted change) {
                change.verdict()
                        .undeclared()
                        .forEach(column -> drift.add(new Drift(
                                change.table().contractId(change.verdict().contract()),
                                change.table().name(),
                                Words.printable(column))));
            }
        }
        return new Bulk<>(List.copyOf(drift), batch.id())
                .integer("contract_id", Drift::contractId).text("column_name", Drift::column).run(batch, """
                        INSERT INTO drift AS d SELECT contract_id, column_name, $1 FROM <rows> ORDER BY 1, 2 ON CONFLICT DO NOTHING
                        RETURNING (SELECT t.name FROM contract c JOIN source_table t ON t.id = c.table_id WHERE c.id = d.contract_id) || '.' || column_name""").stream()
                        .map(row -> row.getString(0))
                        .toList();
    }

    private Appender appender(StoredTable table) {
        return appenders.computeIfAbsent(
                table.id(), id -> new Appender(batch, table, groupings, featureEvents.activity()));
    }
}
