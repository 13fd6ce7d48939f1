package dev.stichtag.history;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.index.Delta;
import dev.stichtag.history.index.DeltaWriter;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.ByteWriter;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Derives and writes the deltas of one table. A batch's deltas for a key are the difference between its timeline with
 * that batch and without, so they are the same whether made as the batch is written or years later.
 */
final class Deltas {
    private static final int FLUSH_AT = 50_000;
    private static final int KEYS_AT_ONCE = 10_000;

    private final Batch batch;
    private final VersionOrder ranking;
    private final HistoryRecords records;
    private final Map<Contract, Timelines> timelines = new HashMap<>();
    private final Map<Integer, DeltaWriter> writers = new TreeMap<>();
    private final Set<RepairMark> repairs = new LinkedHashSet<>();
    private final ByteWriter scratch = new ByteWriter();
    private final Map<Contract, List<EntityIndexes.Live>> byContract;
    private final IndexListener listener;
    private final Contradictions contradictions = new Contradictions();
    private final List<EntityIndexes.Live> entityIndexes;
    private final ErasureMarks erased = new ErasureMarks();
    private @Nullable Observer observer;
    private boolean undoing;
    private @Nullable StoredTable marked;
    private @Nullable KeysSinceTruncate listed;

    /** Sees each delta that is derived anew. */
    interface Observer {
        void accept(int entityIndexId, String entity, long batchId, Delta delta);
    }

    private record OfEntity(String entity, Delta delta) {}

    /** @param changedKey null if the repair changed nothing that the entity's views read */
    private record RepairMark(
            EntityIndex entityIndex,
            String entity,
            long atMicros,
            long eventMicros,
            @Nullable String changedKey,
            long batchId) {}

    Deltas(
            Batch batch,
            List<EntityIndexes.Live> entityIndexes,
            VersionOrder ranking,
            HistoryRecords records,
            IndexListener listener) {
        this.batch = batch;
        this.ranking = ranking;
        this.records = records;
        this.listener = listener;
        this.entityIndexes = entityIndexes;
        byContract = entityIndexes.stream()
                .collect(
                        Collectors.groupingBy(live -> live.entityIndex().table().contract()));
        byContract
                .keySet()
                .forEach(contract -> timelines.put(contract, new Timelines(contract, ranking, records::ancestorOf)));
        entityIndexes.forEach(live -> writers.put(
                live.entityIndex().id(), new DeltaWriter(live.entityIndex().id())));
    }

    /** Also marks the table's contradictions, and lists its keys since a truncate, which is done once, by the batch that writes the records. */
    Deltas markingKeysOf(StoredTable table) {
        marked = table;
        listed = new KeysSinceTruncate(table, ranking);
        byContract.putIfAbsent(table.contract(), List.of());
        timelines.computeIfAbsent(table.contract(), contract -> new Timelines(contract, ranking, records::ancestorOf));
        return this;
    }

    /**
     * For records that are rewritten, whose repairs stay marked as they are.
     *
     * @param undo whether to write no deltas, and to take the contradictions back
     */
    Deltas anew(boolean undo, Observer each) {
        undoing = undo;
        observer = each;
        return this;
    }

    /** Adds what the batch with this number and id changed for one key. */
    void derive(String key, List<Version> versions, long number, long batchId) {
        byContract.forEach((contract, entityIndexes) -> {
            if (entityIndexes.isEmpty()
                    && versions.size() == 1
                    && ranking.truncates().isEmpty()) {
                return;
            }
            Timelines timeline = requireNonNull(timelines.get(contract));
            Timelines.Timeline without = timeline.timeline(versions, number - 1);
            Timelines.Timeline with = timeline.timeline(versions, number);
            if (!with.contradictions().equals(without.contradictions())) {
                mark(key, contract, without.contradictions(), undoing ? 1 : -1, batchId);
                mark(key, contract, with.contradictions(), undoing ? -1 : 1, batchId);
            }
            List<Step> before = without.steps();
            List<Step> after = with.steps();
            if (listed != null && requireNonNull(marked).contract().equals(contract)) {
                listed.note(key, versions, after);
            }
            int same = 0;
            while (same < before.size()
                    && same < after.size()
                    && before.get(same).equals(after.get(same))) {
                same++;
            }
            for (EntityIndexes.Live live : entityIndexes) {
                if (live.covers(key)) {
                    add(live, key, before.subList(same, before.size()), after.subList(same, after.size()), batchId);
                }
            }
        });
    }

    private void mark(String key, Contract contract, List<Contradiction> found, int sign, long batchId) {
        if (marked != null && marked.contract().equals(contract)) {
            contradictions.add(-marked.id(), row -> List.of(key), found, sign, batchId);
        }
        for (EntityIndexes.Live live : requireNonNull(byContract.get(contract))) {
            if (live.covers(key)) {
                contradictions.add(live.entityIndex().id(), live.entityIndex()::entitiesOf, found, sign, batchId);
            }
        }
        if (contradictions.size() >= FLUSH_AT) {
            contradictions.flush(batch);
        }
    }

    private void add(EntityIndexes.Live live, String key, List<Step> gone, List<Step> come, long batchId) {
        EntityIndex index = live.entityIndex();
        if (gone.isEmpty()) {
            for (Step step : come) {
                index.deltasOf(key, step, scratch, (entity, delta) -> add(index, entity, delta, step, batchId));
            }
            return;
        }
        Set<OfEntity> undone = new LinkedHashSet<>();
        gone.forEach(
                step -> index.deltasOf(key, step, scratch, (entity, delta) -> undone.add(new OfEntity(entity, delta))));
        come.forEach(step -> index.deltasOf(key, step, scratch, (entity, delta) -> {
            if (!undone.remove(new OfEntity(entity, delta))) {
                add(index, entity, delta, step, batchId);
            }
        }));
        undone.forEach(each -> add(index, each.entity, each.delta.takeBack(), null, batchId));
    }

    /** @param step null for one that is taken back */
    private void add(EntityIndex index, String entity, Delta delta, @Nullable Step step, long batchId) {
        DeltaWriter writer = requireNonNull(writers.get(index.id()));
        if (!undoing) {
            writer.add(entity, batchId, delta);
        }
        listener.changed(index.id(), entity, delta.atMicros());
        if (observer != null) {
            observer.accept(index.id(), entity, batchId, delta);
        } else if (step != null
                && delta.after() != null
                && step.version().change().hasErasedValues()
                && index.readsErased(step.version().change())) {
            erased.add(index.id(), entity, delta.atMicros());
        }
        if (observer == null && step != null && step.version().change().origin() == Origin.REPAIR) {
            repairs.add(new RepairMark(
                    index,
                    entity,
                    delta.atMicros(),
                    delta.eventMicros(),
                    delta.changesRow() ? delta.key() : null,
                    batchId));
        }
        if (writer.size() >= FLUSH_AT) {
            flush();
        }
    }

    /** Whether a change tells all that the entity indexes need, without the version before. */
    boolean isServedBy(Change change) {
        return entityIndexes.stream().allMatch(live -> live.entityIndex().isServedBy(change));
    }

    /** Adds what each batch with a number in (after, through] changed for the keys that it is taken through. */
    KeyReplay replay(long after, long through) {
        BatchReplay batches = new BatchReplay(ranking, records, this::isServedBy);
        return new KeyReplay(
                records,
                ranking,
                after,
                through,
                this::isServedBy,
                (key, versions, from, to) -> batches.over(
                        versions, from, to, (tail, number, batchId) -> derive(key, tail, number, batchId)));
    }

    /** Adds what the pending batch changed for every key that its truncates or its epoch can concern, and for its own. */
    Uni<Void> deriveAll(Set<String> own) {
        KeysSinceTruncate lists = requireNonNull(listed);
        KeyReplay replay = replay(Version.PENDING - 1, Version.PENDING);
        AtomicReference<@Nullable String> last = new AtomicReference<>();
        return lists.listBeforePending(batch)
                .chain(list -> list.isEmpty()
                        ? Sequence.repeat(() -> replay.page(last.get())
                                .invoke(key -> last.set(key.orElse(null)))
                                .invoke(this::flush)
                                .map(Optional::isPresent))
                        : replay.withHeirs(own)
                                .chain(() -> Sequence.repeat(() -> lists.keysAfter(
                                                batch, list.getAsInt(), last.get(), KEYS_AT_ONCE)
                                        .invoke(keys -> last.set(keys.isEmpty() ? null : keys.get(keys.size() - 1)))
                                        .call(keys -> replay.keys(keys.stream()
                                                .filter(key -> !own.contains(key))
                                                .toList()))
                                        .invoke(this::flush)
                                        .map(keys -> keys.size() == KEYS_AT_ONCE))))
                .invoke(lists::complete);
    }

    void flush() {
        erased.flush(batch);
        contradictions.flush(batch);
        writers.values().forEach(writer -> writer.flush(batch));
        if (listed != null) {
            listed.flush(batch);
        }
        new BulkRows<>(List.copyOf(repairs))
                .text("entity", RepairMark::entity)
                .bigint("at_us", RepairMark::atMicros)
                .bigint("event_us", RepairMark::eventMicros)
                .text("changed_key", RepairMark::changedKey)
                .bigint("batch_id", RepairMark::batchId)
                .integer("grouping_id", mark -> mark.entityIndex.id())
                .integer("table_id", mark -> mark.entityIndex.table().id())
                .send(batch, """
                        INSERT INTO repair_mark SELECT DISTINCT at_us, batch_id, grouping_id, entity,
                            (SELECT s.from_us FROM wrong_span s WHERE s.table_id = r.table_id AND s.key = r.changed_key AND s.until_us = r.event_us)
                        FROM <rows>""");
        repairs.clear();
    }
}
