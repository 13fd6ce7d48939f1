package dev.stichtag.history;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.quarantine.QuarantineImpact;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.KafkaCoordinates;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.Keys;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Appends changes to one table's history, with their deltas, inside one batch.
 *
 * <p>Writers that share a table take no lock on keys. Each numbers its records on from the last one that it read, so if
 * two extend one key, the primary key fails the second, which tries again. Only what reaches across keys, a truncate, a key
 * change with unchanged values or a new end of imported history, needs the table alone.
 */
public final class HistoryAppender {
    private final Batch batch;
    private final StoredTable table;
    private final List<EntityIndexes.Live> entityIndexes;
    private final IndexListener listener;
    private final HistoryRecords records;
    /** The keys of deletes that are not plainly the last word on their rows. */
    private final Set<String> mayLive = new HashSet<>();

    /** The batch must be tried again with its tables held alone. */
    public static final class NeedsTableAlone extends RuntimeException {
        NeedsTableAlone() {
            super("The batch reaches across keys", null, false, false);
        }
    }

    private HistoryAppender(
            Batch batch, StoredTable table, List<EntityIndexes.Live> entityIndexes, IndexListener listener) {
        this.batch = batch;
        this.table = table;
        this.entityIndexes = entityIndexes;
        this.listener = listener;
        records = new HistoryRecords(batch, table);
    }

    /** The table must be locked, shared or alone, and the batch must have its id. */
    public static Uni<HistoryAppender> open(
            Batch batch, StoredTable table, EntityIndexes entityIndexes, IndexListener listener) {
        return entityIndexes.live(batch, table.id()).map(live -> new HistoryAppender(batch, table, live, listener));
    }

    /** Gives a result for each arrival, in their order. */
    public Uni<List<IncomingChange.Result>> append(List<IncomingChange> arrivals) {
        IncomingChange.Result[] results = new IncomingChange.Result[arrivals.size()];
        return VersionOrder.load(batch, table)
                .chain(ranking -> {
                    Map<String, KeyChanges> byKey = new LinkedHashMap<>(2 * arrivals.size());
                    for (int i = 0; i < arrivals.size(); i++) {
                        byKey.computeIfAbsent(
                                        arrivals.get(i).change().key(),
                                        key -> new KeyChanges(
                                                ranking,
                                                table.contract().heading().dialect()))
                                .add(i, arrivals.get(i));
                    }
                    return classify(byKey, results)
                            .chain(() -> arrivals.stream()
                                            .anyMatch(each -> each.change().isSnapshotRow())
                                    ? Backdating.load(batch, table)
                                    : Uni.createFrom().item(Optional.<Backdating>empty()))
                            .chain(backdating -> store(byKey, ranking, backdating.orElse(null)));
                })
                .map(stored -> Arrays.asList(results));
    }

    /** Most keys need only their newest record. Others need some more, and a late change those around its place. */
    private Uni<Void> classify(Map<String, KeyChanges> byKey, IncomingChange.Result[] results) {
        Predicate<Change> selfContained = change ->
                entityIndexes.stream().allMatch(live -> live.entityIndex().isServedBy(change));
        List<String> changed = new ArrayList<>();
        List<String> created = new ArrayList<>();
        byKey.forEach((key, each) -> (each.startsWithCreate() ? created : changed).add(key));
        return records.newest(changed, created)
                .chain(newest -> {
                    List<String> open = new ArrayList<>();
                    byKey.forEach((key, each) -> {
                        if (!each.classify(newest.getOrDefault(key, List.of()), selfContained, results)) {
                            open.add(key);
                        }
                    });
                    return NewestRecords.look(
                            records,
                            open,
                            NewestRecords.LONGEST,
                            (key, tail) -> requireNonNull(byKey.get(key)).classify(tail, selfContained, results));
                })
                .chain(late -> Sequence.each(
                        late, key -> requireNonNull(byKey.get(key)).classify(records, selfContained, results)));
    }

    private Uni<Void> store(Map<String, KeyChanges> byKey, VersionOrder ranking, @Nullable Backdating backdating) {
        List<StoredRecord> fresh = new ArrayList<>(byKey.size());
        Map<String, List<Version>> touched = new LinkedHashMap<>(2 * byKey.size());
        byKey.forEach((key, each) -> {
            if (backdating != null) {
                each.backdate(backdating);
            }
            List<Version> versions = each.extend(
                    batch.id(),
                    (arrival, version) ->
                            fresh.add(new StoredRecord(version, arrival.contractId(), arrival.coordinates())));
            if (!versions.isEmpty()) {
                touched.put(key, versions);
                noteEnd(key, versions);
            }
        });
        if (fresh.isEmpty()) {
            return Sequence.done();
        }
        List<Change> changes =
                fresh.stream().map(each -> each.version().change()).toList();
        if (touched.containsKey(Keys.TABLE) || changes.stream().anyMatch(Change::inherits)) {
            requireAlone();
        }
        StoredRecord.insert(batch, table.history(), fresh);
        ImportBounds before = ranking.reconstruction();
        ImportBounds shown = ImportBounds.shownBy(changes);
        return (before.exists() || shown.exists()
                        ? bound(before, shown)
                        : Uni.createFrom().item(before))
                .chain(now -> touched.remove(Keys.TABLE) != null || (before.exists() && now.cutsEarlierThan(before))
                        ? rerank(touched.keySet())
                        : (now.equals(before) ? Uni.createFrom().item(ranking) : VersionOrder.load(batch, table))
                                .chain(order -> derive(touched, order)))
                .chain(() -> {
                    noteStart(changes);
                    if (backdating != null && backdating.done() && shown.exists()) {
                        ImportBounds.noteStart(batch, table, shown.earliestMicros());
                    }
                    return QuarantineImpact.markFollowing(batch, table, entityIndexes(), changes);
                });
    }

    private void noteEnd(String key, List<Version> versions) {
        Version last = versions.get(versions.size() - 1);
        if ((last.change().op() != Op.DELETE || !last.top())
                && (versions.size() > 1 || last.change().op() == Op.DELETE)) {
            mayLive.add(key);
        }
    }

    /** Of keys that this batch has deleted, those whose rows live all the same, because a later version is stored. */
    public Uni<Set<String>> aliveAmong(Collection<String> deleted) {
        List<String> unsure =
                deleted.stream().filter(mayLive::contains).distinct().toList();
        return unsure.isEmpty()
                ? Uni.createFrom().item(Set.of())
                : VersionOrder.load(batch, table)
                        .chain(ranking -> new CurrentSteps(table, records, ranking, Version.PENDING)
                                .at(unsure, Long.MAX_VALUE, (key, versions) -> {}))
                        .map(steps -> steps.entrySet().stream()
                                .filter(last -> last.getValue().after() != null)
                                .map(Map.Entry::getKey)
                                .collect(Collectors.toSet()));
    }

    /** Records how this batch moves the bounds of the table's imported history, and gives them. */
    private Uni<ImportBounds> bound(ImportBounds before, ImportBounds shown) {
        if (!before.exists() || before.and(shown).cutsEarlierThan(before)) {
            requireAlone();
        }
        return (before.exists() ? Uni.createFrom().item(before) : ImportBounds.streamed(batch, table))
                .map(shown::and)
                .call(now -> {
                    if (!now.equals(before)) {
                        now.record(batch, table, before);
                    }
                    return now.snapshotMicros() >= before.snapshotMicros()
                            ? Sequence.done()
                            : records.lastSeq(Keys.TABLE, Version.PENDING)
                                    .invoke(seq -> StoredRecord.insert(
                                            batch,
                                            table.history(),
                                            List.of(new StoredRecord(
                                                    new Version(
                                                            ImportedVersions.handover(now.snapshotMicros()),
                                                            seq + 1,
                                                            false,
                                                            batch.id(),
                                                            Version.PENDING),
                                                    table.contractId(table.contract()),
                                                    KafkaCoordinates.NONE))));
                });
    }

    private Uni<Void> derive(Map<String, List<Version>> touched, VersionOrder ranking) {
        return records.heirsOf(touched.values())
                .chain(heirs -> {
                    if (!heirs.isEmpty()) {
                        requireAlone();
                        touched.putAll(heirs);
                    }
                    return records.loadAncestors(touched.values());
                })
                .invoke(() -> {
                    Deltas deltas = new Deltas(batch, entityIndexes, ranking, records, listener).markingKeysOf(table);
                    touched.forEach((key, versions) -> deltas.derive(key, versions, Version.PENDING, batch.id()));
                    deltas.flush();
                });
    }

    /**
     * Brings the deltas of every key in line with a truncate or an epoch of this batch.
     *
     * @param own the keys of which the batch has records
     */
    public Uni<Void> rerank(Set<String> own) {
        requireAlone();
        return VersionOrder.load(batch, table).chain(ranking -> {
            Deltas deltas = new Deltas(batch, entityIndexes, ranking, records, listener).markingKeysOf(table);
            return deltas.deriveAll(own).invoke(deltas::flush);
        });
    }

    private void noteStart(List<Change> changes) {
        Map<Boolean, Long> earliest = new HashMap<>();
        changes.stream()
                .filter(change -> !change.isImported())
                .forEach(change -> earliest.merge(!change.fromLog(), change.eventMicros(), Math::min));
        new BulkRows<>(List.copyOf(earliest.entrySet()), table.sourceId(), table.id(), batch.id())
                .flag("observed", Map.Entry::getKey)
                .bigint("start_us", Map.Entry::getValue)
                .send(batch, """
                        INSERT INTO history_start SELECT $1, $2, observed, start_us, $3 FROM <rows>
                        WHERE NOT EXISTS (SELECT FROM history_start s
                            WHERE s.source_id = $1 AND s.table_id = $2 AND s.observed = r.observed AND s.start_us <= r.start_us)""");
    }

    /** @throws NeedsTableAlone unless the batch holds the table alone */
    public void requireAlone() {
        requireAlone(batch, table);
    }

    public static void requireAlone(Batch batch, StoredTable table) {
        if (!batch.holdsAlone(table.id())) {
            throw new NeedsTableAlone();
        }
    }

    public List<EntityIndex> entityIndexes() {
        return entityIndexes.stream().map(EntityIndexes.Live::entityIndex).toList();
    }
}
