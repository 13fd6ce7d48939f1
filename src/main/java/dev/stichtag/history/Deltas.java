package dev.stichtag.history;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.contract.Contract;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.LogPosition;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Derives and writes the deltas of one table. A batch's deltas for a key are the difference between its timeline with
 * that batch and without, so they are the same whether made as the batch is written or years later.
 */
final class Deltas {
    private static final int FLUSH_AT = 50_000;

    private final Batch batch;
    private final VersionOrder ranking;
    private final HistoryRecords records;
    private final Map<Contract, Timelines> timelines = new HashMap<>();
    private final Map<EntityIndexes.Live, List<Signed>> pending = new LinkedHashMap<>();
    private final Map<Contract, List<EntityIndexes.Live>> byContract;
    private final IndexListener listener;
    private final Contradictions contradictions = new Contradictions();
    private @Nullable StoredTable marked;

    private record Signed(Delta delta, int sign, boolean appended, long batchId) {}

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
        byContract = entityIndexes.stream()
                .collect(
                        Collectors.groupingBy(live -> live.entityIndex().table().contract()));
        byContract
                .keySet()
                .forEach(contract -> timelines.put(contract, new Timelines(contract, ranking, records::ancestorOf)));
        entityIndexes.forEach(live -> pending.put(live, new ArrayList<>()));
    }

    /** Also marks the contradictions of the table's keys, which is done once, by the batch that writes the records. */
    Deltas markingKeysOf(StoredTable table) {
        marked = table;
        byContract.putIfAbsent(table.contract(), List.of());
        timelines.computeIfAbsent(table.contract(), contract -> new Timelines(contract, ranking, records::ancestorOf));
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
                mark(key, contract, without.contradictions(), -1, batchId);
                mark(key, contract, with.contradictions(), 1, batchId);
            }
            List<Step> before = without.steps();
            List<Step> after = with.steps();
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
            contradictions.add(-marked.id(), row -> key, found, sign, batchId);
        }
        for (EntityIndexes.Live live : requireNonNull(byContract.get(contract))) {
            if (live.covers(key)) {
                contradictions.add(live.entityIndex().id(), live.entityIndex()::entityOf, found, sign, batchId);
            }
        }
        if (contradictions.size() >= FLUSH_AT) {
            contradictions.flush(batch);
        }
    }

    private void add(EntityIndexes.Live live, String key, List<Step> gone, List<Step> come, long batchId) {
        List<Signed> rows = requireNonNull(pending.get(live));
        if (gone.isEmpty()) {
            come.forEach(step -> Delta.of(
                    live.entityIndex(),
                    key,
                    step,
                    delta -> rows.add(new Signed(delta, 1, delta.leavesLiveRow(), batchId))));
        } else {
            Map<Delta, Integer> signs = new LinkedHashMap<>();
            gone.forEach(
                    step -> Delta.of(live.entityIndex(), key, step, delta -> signs.merge(delta, -1, Integer::sum)));
            come.forEach(step -> Delta.of(live.entityIndex(), key, step, delta -> signs.merge(delta, 1, Integer::sum)));
            signs.forEach((delta, sign) -> {
                if (sign != 0) {
                    rows.add(new Signed(delta, sign, false, batchId));
                }
            });
        }
        if (rows.size() >= FLUSH_AT) {
            flush();
        }
    }

    /** Adds what each batch so far changed for one key, given all its records. */
    void replay(String key, List<Version> versions, Predicate<Change> selfContained) {
        new BatchReplay(ranking, records, selfContained)
                .over(versions, 0, Version.PENDING, (tail, number, batchId) -> derive(key, tail, number, batchId));
    }

    /** Adds what the pending batch changed for every key of the table. */
    void deriveAll() {
        SortedMap<String, List<Version>> page = records.pageAfter(null);
        for (; !page.isEmpty(); page = records.pageAfter(page.lastKey())) {
            page.forEach((key, versions) -> derive(key, versions, Version.PENDING, batch.id()));
        }
    }

    void flush() {
        contradictions.flush(batch);
        pending.forEach((live, rows) -> {
            // In the order of the index, and an entity's rows side by side.
            rows.sort(Comparator.comparing(row -> row.delta.entity()));
            new BulkRows<>(rows)
                    .bigint("batch_id", Signed::batchId)
                    .bigint("at_us", row -> row.delta.atMicros())
                    .bigint("event_us", row -> row.delta.eventMicros())
                    .bigint("before_us", row -> row.delta.beforeMicros())
                    .integer("seq", row -> row.delta.seq())
                    .integer("before_seq", row -> row.delta.beforeSeq())
                    .integer("sign", Signed::sign)
                    .integer("was", row -> row.delta.was())
                    .integer("becomes", row -> row.delta.becomes())
                    .text(
                            "op",
                            row -> row.delta.op() == null
                                    ? null
                                    : row.delta.op().code())
                    .flag("appended", Signed::appended)
                    .text("entity", row -> row.delta.entity())
                    .text("key", row -> row.delta.key())
                    .bytes("position", row -> LogPosition.bytesOf(row.delta.position()))
                    .text("before", row -> row.delta.before())
                    .text("after", row -> row.delta.after())
                    .run(batch, """
                            INSERT INTO %s (batch_id, at_us, event_us, before_us, seq, before_seq, sign, was, becomes, op, appended,
                                            entity, key, position, before, after)
                            SELECT batch_id, at_us, event_us, before_us, seq, before_seq, sign, was, becomes, op::"char", appended,
                                   entity, key, position, before::jsonb, after::jsonb
                            FROM <rows>""".formatted(
                                    EntityIndex.deltas(live.entityIndex().id())));
            new BulkRows<>(
                            rows.stream()
                                    .filter(row -> row.delta.repair() && row.sign > 0)
                                    .toList(),
                            live.entityIndex().id(),
                            live.entityIndex().table().id())
                    .bigint("at_us", row -> row.delta.atMicros())
                    .bigint("event_us", row -> row.delta.eventMicros())
                    .text("changed_key", row -> row.delta.changesRow() ? row.delta.key() : null)
                    .bigint("batch_id", Signed::batchId)
                    .text("entity", row -> row.delta.entity())
                    .run(batch, """
                            INSERT INTO repair_mark SELECT DISTINCT at_us, batch_id, $1::int, entity,
                                (SELECT s.from_us FROM wrong_span s WHERE s.table_id = $2 AND s.key = r.changed_key AND s.until_us = r.event_us)
                            FROM <rows>""");
            for (Signed row : rows) {
                batch.touches().add(live.entityIndex().id(), row.delta.entity());
                listener.changed(live.entityIndex().id(), row.delta.entity(), row.delta.atMicros());
            }
            rows.clear();
        });
    }
}
