package dev.stichtag.ingest;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.events.FeatureEvents;
import dev.stichtag.history.EntityIndexes;
import dev.stichtag.history.HistoryAppender;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.StreamTraits;
import dev.stichtag.history.quarantine.Quarantine;
import dev.stichtag.history.quarantine.QuarantineImpact;
import dev.stichtag.history.watermark.Commits;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.StreamTrait;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.Words;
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
final class BatchWrite {
    private final Batch batch;
    private final EntityIndexes entityIndexes;
    private final FeatureEvents featureEvents;
    private final RecordValidator validator;
    private final List<ValidatedRecord> records;
    private final Outcome[] outcomes;
    private final Commits commits = new Commits(Clock.systemUTC());
    private final SortedMap<StoredTable, List<Integer>> admitted =
            new TreeMap<>(Comparator.comparingInt(StoredTable::id));
    private final List<Quarantine.Entry> rejected = new ArrayList<>();
    private final Map<Integer, HistoryAppender> appenders = new HashMap<>();

    private record Drift(int contractId, String table, String column) {}

    BatchWrite(
            Batch batch,
            EntityIndexes entityIndexes,
            FeatureEvents featureEvents,
            RecordValidator validator,
            List<ValidatedRecord> records) {
        this.validator = validator;
        this.batch = batch;
        this.entityIndexes = entityIndexes;
        this.featureEvents = featureEvents;
        this.records = new ArrayList<>(records);
        outcomes = new Outcome[records.size()];
    }

    BatchResult write(ChangeWriter.Delivery delivery, boolean alone) {
        readTraits();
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
        delivery.beforeCommit().run(batch, List.of(outcomes));
        featureEvents.write();
        return new BatchResult(List.of(outcomes), batch.stamp().storedMicros(), quarantined, breaks, drift);
    }

    /** Several partitions meet one migration at once. They take turns, so that only one of them reports it. */
    private boolean isFirstToBreak(int tableId) {
        if (QuarantineImpact.isBroken(batch, tableId)) {
            return false;
        }
        batch.lock("break " + tableId);
        return !QuarantineImpact.isBroken(batch, tableId);
    }

    /** Records what the batch shows of its streams, and decides what its tombstones are. */
    private void readTraits() {
        SortedMap<StoredTable, StreamTrait> shown = new TreeMap<>(Comparator.comparingInt(StoredTable::id));
        for (ValidatedRecord record : records) {
            if (record instanceof ValidatedRecord.Admitted change && change.trait() != null) {
                shown.put(change.table(), change.trait());
            }
        }
        shown.forEach((table, trait) -> StreamTraits.note(batch, table, trait));
        Map<Integer, Boolean> bare = new HashMap<>();
        records.replaceAll(record -> {
            if (!(record instanceof ValidatedRecord.Tombstone tombstone)) {
                return record;
            }
            StoredTable table = tombstone.table();
            return bare.computeIfAbsent(table.id(), id -> StreamTraits.has(batch, table, StreamTrait.BARE_TOMBSTONES))
                    ? tombstone.asDelete().get()
                    : new ValidatedRecord.Skipped(Outcome.CONTROL);
        });
    }

    private void sort(int index) {
        ValidatedRecord record = records.get(index);
        if (record instanceof ValidatedRecord.Admitted change) {
            admitted.computeIfAbsent(change.table(), table -> new ArrayList<>()).add(index);
            witness(change.table(), change.verdict().change());
        } else if (record instanceof ValidatedRecord.Rejected fault) {
            outcomes[index] = Outcome.QUARANTINED;
            rejected.add(fault.entry());
            witness(fault.entry().table(), fault.entry().change());
        } else if (record instanceof ValidatedRecord.Marked marked) {
            outcomes[index] = Outcome.CONTROL;
            commits.saw(marked.sourceId(), marked.marker());
        } else if (record instanceof ValidatedRecord.Witness witness) {
            outcomes[index] = witness.outcome();
            commits.saw(witness.sourceId(), witness.commitMicros());
        } else {
            outcomes[index] = ((ValidatedRecord.Skipped) record).outcome();
        }
    }

    /** An observation bears the connector's clock, which proves nothing about the log. */
    private void witness(@Nullable StoredTable table, @Nullable Change change) {
        if (table != null && change != null && change.fromLog()) {
            commits.saw(table.sourceId(), change.eventMicros());
        }
    }

    private void append(StoredTable table, List<Integer> indexes) {
        List<ValidatedRecord.Admitted> changes = indexes.stream()
                .map(index -> (ValidatedRecord.Admitted) records.get(index))
                .toList();
        List<Outcome> results =
                new TableWrite(batch, table, appender(table), changes, rejected::add).write(validator::validate);
        for (int i = 0; i < results.size(); i++) {
            outcomes[indexes.get(i)] = results.get(i);
        }
    }

    private List<String> recordDrift() {
        Set<Drift> drift = new LinkedHashSet<>();
        for (ValidatedRecord record : records) {
            if (record instanceof ValidatedRecord.Admitted change) {
                change.verdict()
                        .undeclared()
                        .forEach(column -> drift.add(new Drift(
                                change.table().contractId(change.verdict().contract()),
                                change.table().name(),
                                Words.printable(column))));
            }
        }
        return new BulkRows<>(List.copyOf(drift), batch.id())
                .integer("contract_id", Drift::contractId).text("column_name", Drift::column).run(batch, """
                        INSERT INTO drift AS d SELECT contract_id, column_name, $1 FROM <rows> ORDER BY 1, 2 ON CONFLICT DO NOTHING
                        RETURNING (SELECT t.name FROM contract c JOIN source_table t ON t.id = c.table_id WHERE c.id = d.contract_id) || '.' || column_name""").stream()
                        .map(row -> row.getString(0))
                        .toList();
    }

    private HistoryAppender appender(StoredTable table) {
        return appenders.computeIfAbsent(
                table.id(), id -> new HistoryAppender(batch, table, entityIndexes, featureEvents));
    }
}
