package dev.stichtag.ingest;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.events.FeatureEvents;
import dev.stichtag.history.EntityIndexes;
import dev.stichtag.history.HistoryAppender;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.StreamTraits;
import dev.stichtag.history.erasure.ErasureFilter;
import dev.stichtag.history.quarantine.Quarantine;
import dev.stichtag.history.quarantine.QuarantineImpact;
import dev.stichtag.history.watermark.Commits;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.StreamTrait;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One attempt at writing one batch. */
final class BatchWrite {
    private static final Comparator<StoredTable> BY_ID = Comparator.comparingInt(StoredTable::id);

    private final Batch batch;
    private final EntityIndexes entityIndexes;
    private final FeatureEvents featureEvents;
    private final RecordValidator validator;
    private final List<ValidatedRecord> records;
    private final Outcome[] outcomes;
    private final Commits commits = new Commits(Clock.systemUTC());
    private final SortedMap<StoredTable, List<Integer>> admitted = new TreeMap<>(BY_ID);
    private final SortedMap<StoredTable, StreamTrait> traits = new TreeMap<>(BY_ID);
    private final List<Quarantine.Entry> rejected = new ArrayList<>();
    private final Map<Integer, HistoryAppender> appenders = new HashMap<>();

    private final Map<StoredTable, ErasureFilter> filters = new TreeMap<>(BY_ID);
    private List<String> drift = List.of();
    private List<Quarantine.Entry> quarantined = List.of();
    private List<Quarantine.Entry> breaks = List.of();

    private record Drift(int contractId, String column) {}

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

    Uni<BatchResult> write(ChangeWriter.Delivery delivery, boolean alone) {
        return readTombstones()
                .chain(() -> open(delivery, alone))
                .chain(() -> Sequence.each(admitted.keySet(), this::append))
                .chain(this::recordDrift)
                .chain(this::eraseRejected)
                .chain(this::quarantine)
                .call(() -> delivery.beforeCommit().run(batch, List.of(outcomes)))
                // Late, since the batches of a source take turns from here on.
                .invoke(() -> commits.store(batch, delivery.streamed()))
                .chain(featureEvents::write)
                .chain(batch::takeNumber)
                .map(stamp -> new BatchResult(List.of(outcomes), stamp.storedMicros(), quarantined, breaks, drift));
    }

    /** Locks the records' tables, and records what the batch shows of their streams. */
    private Uni<Void> open(ChangeWriter.Delivery delivery, boolean alone) {
        IntStream.range(0, records.size()).forEach(this::sort);
        SortedSet<StoredTable> tables = new TreeSet<>(BY_ID);
        tables.addAll(admitted.keySet());
        rejected.stream().map(Quarantine.Entry::table).filter(Objects::nonNull).forEach(tables::add);
        batch.lockTables(
                Stream.concat(delivery.tablesAlone().stream(), tables.stream().map(StoredTable::id))
                        .toList(),
                alone);
        Uni<Long> id = Sequence.started(batch.takeId());
        Map<StoredTable, Uni<ErasureFilter>> erasures = new TreeMap<>(BY_ID);
        tables.forEach(table -> erasures.put(table, Sequence.started(ErasureFilter.load(batch, table))));
        return id.invoke(() -> traits.forEach((table, trait) -> StreamTraits.note(batch, table, trait)))
                .chain(() -> Sequence.each(
                        tables,
                        table -> HistoryAppender.open(batch, table, entityIndexes, featureEvents)
                                .invoke(appender -> appenders.put(table.id(), appender))
                                .chain(() -> requireNonNull(erasures.get(table)))
                                .invoke(filter -> filters.put(table, filter))));
    }

    private Uni<Void> eraseRejected() {
        return Sequence.each(
                filters.entrySet().stream()
                        .filter(each -> !rejected.isEmpty() && !each.getValue().erasesNothing())
                        .toList(),
                each -> {
                    Predicate<Quarantine.Entry> own = entry -> entry.table() != null
                            && entry.table().id() == each.getKey().id();
                    return each.getValue()
                            .admit(
                                    batch,
                                    rejected.stream().filter(own).toList(),
                                    appender(each.getKey()).entityIndexes(),
                                    validator)
                            .invoke(erased -> {
                                Iterator<Quarantine.Entry> next = erased.iterator();
                                rejected.replaceAll(entry -> own.test(entry) ? next.next() : entry);
                            });
                });
    }

    private Uni<Void> quarantine() {
        Set<Integer> whole = new HashSet<>();
        List<Integer> breaking = rejected.stream()
                .filter(entry -> entry.cause().breaksTable())
                .map(entry -> requireNonNull(entry.table()).id())
                .distinct()
                .sorted()
                .toList();
        return Sequence.each(
                        breaking, id -> isFirstToBreak(id).invoke(first -> whole.addAll(first ? Set.of(id) : Set.of())))
                .chain(() -> Quarantine.add(batch, rejected, this::appender))
                .invoke(added -> {
                    quarantined = added;
                    breaks = added.stream()
                            .filter(entry -> entry.cause().breaksTable()
                                    && whole.remove(
                                            requireNonNull(entry.table()).id()))
                            .toList();
                    TableEvents.broken(batch, breaks);
                })
                .replaceWithVoid();
    }

    /** Several partitions meet one migration at once. They take turns, so that only one of them reports it. */
    private Uni<Boolean> isFirstToBreak(int tableId) {
        return QuarantineImpact.isBroken(batch, tableId).chain(broken -> {
            if (broken) {
                return Uni.createFrom().item(false);
            }
            batch.lock("break " + tableId);
            return QuarantineImpact.isBroken(batch, tableId).map(meanwhile -> !meanwhile);
        });
    }

    /** Decides what the batch's tombstones are, by what it and earlier ones have shown of their streams. */
    private Uni<Void> readTombstones() {
        SortedSet<StoredTable> asked = new TreeSet<>(BY_ID);
        for (ValidatedRecord record : records) {
            if (record instanceof ValidatedRecord.Admitted change && change.trait() != null) {
                traits.put(change.table(), change.trait());
            } else if (record instanceof ValidatedRecord.Tombstone tombstone) {
                asked.add(tombstone.table());
            }
        }
        return Sequence.each(
                asked,
                table -> StreamTraits.has(batch, table, StreamTrait.BARE_TOMBSTONES)
                        .invoke(known -> {
                            boolean bare = known || traits.get(table) == StreamTrait.BARE_TOMBSTONES;
                            records.replaceAll(record -> record instanceof ValidatedRecord.Tombstone tombstone
                                            && tombstone.table().id() == table.id()
                                    ? bare ? tombstone.asDelete().get() : new ValidatedRecord.Skipped(Outcome.CONTROL)
                                    : record);
                        }));
    }

    private void sort(int index) {
        ValidatedRecord record = records.get(index);
        if (record instanceof ValidatedRecord.Admitted change) {
            admitted.computeIfAbsent(change.table(), table -> new ArrayList<>()).add(index);
            noteCommit(change.table(), change.verdict().change());
        } else if (record instanceof ValidatedRecord.Rejected fault) {
            outcomes[index] = Outcome.QUARANTINED;
            rejected.add(fault.entry());
            noteCommit(fault.entry().table(), fault.entry().change());
        } else if (record instanceof ValidatedRecord.Marked marked) {
            outcomes[index] = Outcome.CONTROL;
            commits.saw(marked.sourceId(), marked.marker());
        } else if (record instanceof ValidatedRecord.SourceProgress progress) {
            outcomes[index] = progress.outcome();
            commits.saw(progress.sourceId(), progress.commitMicros());
        } else {
            outcomes[index] = ((ValidatedRecord.Skipped) record).outcome();
        }
    }

    /** An observation bears the connector's clock, which proves nothing about the log. */
    private void noteCommit(@Nullable StoredTable table, @Nullable Change change) {
        if (table != null && change != null && change.fromLog()) {
            commits.saw(table.sourceId(), change.eventMicros());
        }
    }

    private Uni<List<Outcome>> append(StoredTable table) {
        List<Integer> indexes = requireNonNull(admitted.get(table));
        List<ValidatedRecord.Admitted> changes = indexes.stream()
                .map(index -> (ValidatedRecord.Admitted) records.get(index))
                .toList();
        return new TableWrite(batch, table, appender(table), requireNonNull(filters.get(table)), changes, rejected::add)
                .write(validator::validate)
                .invoke(results -> {
                    for (int i = 0; i < results.size(); i++) {
                        outcomes[indexes.get(i)] = results.get(i);
                    }
                });
    }

    private Uni<Void> recordDrift() {
        Set<Drift> seen = new LinkedHashSet<>();
        for (ValidatedRecord record : records) {
            if (record instanceof ValidatedRecord.Admitted change
                    && !change.verdict().undeclared().isEmpty()) {
                change.verdict()
                        .undeclared()
                        .forEach(column -> seen.add(new Drift(
                                change.table().contractId(change.verdict().contract()), Words.printable(column))));
            }
        }
        return new BulkRows<>(List.copyOf(seen), batch.id())
                .integer("contract_id", Drift::contractId)
                .text("column_name", Drift::column)
                .ask(batch, """
                        INSERT INTO drift AS d SELECT contract_id, column_name, $1 FROM <rows> ORDER BY 1, 2 ON CONFLICT DO NOTHING
                        RETURNING (SELECT t.name FROM contract c JOIN source_table t ON t.id = c.table_id WHERE c.id = d.contract_id) || '.' || column_name""")
                .invoke(rows ->
                        drift = rows.stream().map(row -> row.getString(0)).toList())
                .replaceWithVoid();
    }

    private HistoryAppender appender(StoredTable table) {
        return requireNonNull(appenders.get(table.id()));
    }
}
