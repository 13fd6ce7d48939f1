package dev.stichtag.history;

import dev.stichtag.history.index.Delta;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.history.index.DeltaRemoval;
import dev.stichtag.history.index.Sealer;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.Sequence;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Changes or drops records of some keys, and derives those keys' deltas anew in every entity index, batch for batch. So
 * each answer, under any receipt, becomes the one that it would have been with the new records. Not for the event loop.
 */
public final class HistoryRewrite {
    /** In a key with more records, a value that only an edited version held becomes unknown to those that left it out. */
    private static final int MOST_COMPLETED = 20_000;

    private final Batch batch;
    private final StoredTable table;
    private final Map<Long, List<EntityIndexes.Live>> entityIndexes;
    private final Map<Integer, DeltaRemoval> removals = new TreeMap<>();
    private final VersionOrder ranking;

    /** What becomes of a record. It may be asked twice. */
    public interface Edit {
        /** Null drops it. A key that keeps any record must keep its first. */
        @Nullable
        Change apply(Change change, int seq);
    }

    /** Is told of each delta that goes, with the sign −1, and of each that comes. */
    public interface Listener {
        void accept(int entityIndexId, String entity, Delta delta, int sign);
    }

    /** Takes the table alone. Other named locks come before. */
    public HistoryRewrite(Batch batch, StoredTable table, EntityIndexes indexes) {
        this.batch = batch;
        this.table = table;
        batch.lock("groupings");
        batch.rows("SELECT id FROM grouping WHERE table_id = $1 ORDER BY id", table.id())
                .forEach(row -> Sealer.lock(batch, row.getInteger("id")));
        batch.lockTables(List.of(table.id()), true);
        batch.id();
        entityIndexes = indexes.stored(batch, table.id());
        ranking = batch.await(VersionOrder.load(batch, table));
    }

    /** These keys, and those that took unchanged values over from them. */
    public Set<String> withHeirs(Collection<String> keys) {
        HistoryRecords records = new HistoryRecords(batch, table);
        Set<String> all = new HashSet<>(keys);
        all.addAll(batch.await(records.byKey(
                                "unnest($1::text[]) k, LATERAL (SELECT * FROM %s WHERE key = k AND op = 'd' OFFSET 0) h",
                                (Object) keys.toArray(String[]::new))
                        .chain(deletes -> records.heirsOf(deletes.values())))
                .keySet());
        return all;
    }

    /**
     * @param keys {@link #withHeirs with their heirs}
     * @param through the edit changes no delta of a later batch
     */
    public void run(Set<String> keys, long through, Edit edit, Listener listener) {
        Map<ChangeId, Change> completed = completed(keys, edit);
        replay(
                keys,
                through,
                true,
                (id, entity, batchId, delta) ->
                        removals.computeIfAbsent(id, DeltaRemoval::new).expect(entity, batchId));
        removals.forEach((id, removal) ->
                removal.run(batch, keys, through, (entity, delta, number) -> listener.accept(id, entity, delta, -1)));
        batch.await(new RecordScan(batch, table).slices(keys, slice -> {
            rewrite(
                    slice,
                    (change, seq) -> edit.apply(completed.getOrDefault(new ChangeId(change.key(), seq), change), seq));
            return Sequence.done();
        }));
        replay(keys, through, false, (id, entity, batchId, delta) -> listener.accept(id, entity, delta, 1));
        batch.touches().rewriteTouched();
        removals.forEach((id, removal) -> Contradictions.compact(batch, id, removal.entities()));
        Contradictions.compact(batch, -table.id(), keys);
        forgetKeys(keys);
    }

    /** The versions that need values of their own, since the version that they took them from loses them. */
    private Map<ChangeId, Change> completed(Set<String> keys, Edit edit) {
        Map<ChangeId, Change> completed = new HashMap<>();
        HistoryRecords records = new HistoryRecords(batch, table);
        Timelines timelines = new Timelines(table.contract(), ranking, records::ancestorOf);
        for (Row row : batch.rows(
                "SELECT key FROM unnest($1::text[]) k (key) WHERE (SELECT bool_or(partial) AND count(*) <= $2 FROM "
                        + table.history() + " WHERE key = k.key)",
                keys.toArray(String[]::new),
                (long) MOST_COMPLETED)) {
            String key = row.getString("key");
            for (Step step :
                    timelines.steps(batch.await(records.between(key, 0, Integer.MAX_VALUE)), Version.PENDING)) {
                Change change = step.version().change();
                RowImage image = step.after();
                if (image != null && !change.unavailable().isEmpty()) {
                    completed.put(new ChangeId(key, step.version().seq()), image.completing(change, lost(step, edit)));
                }
            }
        }
        return completed;
    }

    private IntPredicate lost(Step step, Edit edit) {
        Step.Held before = step.before();
        Change edited = before == null || step.version().change().inherits()
                ? null
                : edit.apply(before.version().change(), before.version().seq());
        if (before == null || edited == null) {
            return column -> true;
        }
        RowImage left = RowImage.of(table.contract(), edited);
        return column -> !left.isUnchanged(column)
                && (!left.isKnown(column)
                        || !Objects.equals(left.value(column), before.image().value(column)));
    }

    private void replay(Set<String> keys, long through, boolean undo, Deltas.Observer observer) {
        HistoryRecords records = new HistoryRecords(batch, table);
        Stream.concat(Stream.of(Version.PENDING), entityIndexes.keySet().stream())
                .distinct()
                .forEach(last -> {
                    Deltas deltas = new Deltas(
                                    batch,
                                    entityIndexes.getOrDefault(last, List.of()),
                                    ranking,
                                    records,
                                    IndexListener.NONE)
                            .anew(undo, observer);
                    batch.await((last == Version.PENDING ? deltas.markingKeysOf(table) : deltas)
                            .replay(0, Math.min(last, through))
                            .keys(keys));
                    deltas.flush();
                });
    }

    private void rewrite(List<StoredRecord> slice, Edit edit) {
        List<Version> gone = new ArrayList<>();
        List<StoredRecord> fresh = new ArrayList<>();
        for (StoredRecord record : slice) {
            Version old = record.version();
            Change change = edit.apply(old.change(), old.seq());
            if (!old.change().equals(change)) {
                gone.add(old);
                if (change != null) {
                    fresh.add(new StoredRecord(old.with(change), record.contractId(), record.coordinates()));
                }
            }
        }
        new BulkRows<>(gone)
                .text("key", version -> version.change().key())
                .integer("seq", Version::seq)
                .send(
                        batch,
                        "DELETE FROM %1$s WHERE ctid = ANY(ARRAY(SELECT (SELECT ctid FROM %1$s WHERE key = r.key AND seq = r.seq) FROM <rows>))"
                                .formatted(table.history()));
        StoredRecord.insert(batch, table.history(), fresh);
    }

    /** Nothing may name a key that has no record left. */
    private void forgetKeys(Set<String> keys) {
        Set<String> stored = batch.await(new RecordScan(batch, table).storedAmong(keys));
        String[] gone = keys.stream().filter(key -> !stored.contains(key)).toArray(String[]::new);
        batch.send("DELETE FROM wrong_span WHERE table_id = $1 AND key = ANY($2)", table.id(), gone);
        batch.send("DELETE FROM contradiction WHERE scope = $1 AND entity = ANY($2)", -table.id(), gone);
        batch.send(
                "DELETE FROM key_since_truncate WHERE table_id = $1 AND truncate_seq = ANY($2) AND key = ANY($3)",
                table.id(),
                ranking.truncates().stream().map(Version::seq).toArray(Integer[]::new),
                gone);
    }

    /** Removes the marks of the entities that have no delta left, and gives those by entity index. */
    public Map<Integer, List<String>> forgetEmptyEntities() {
        Map<Integer, List<String>> empty = new HashMap<>();
        removals.forEach((id, removal) -> {
            List<String> entities = new DeltaReader(id).emptyAmong(batch, removal.entities());
            empty.put(id, entities);
            for (String marks :
                    List.of("contradiction WHERE scope", "doubt WHERE scope", "repair_mark WHERE grouping_id")) {
                batch.send("DELETE FROM " + marks + " = $1 AND entity = ANY($2)", id, entities.toArray(String[]::new));
            }
        });
        return empty;
    }
}
