package dev.stichtag.history;

import dev.stichtag.history.quarantine.QuarantineImpact;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.KafkaCoordinates;
import dev.stichtag.source.debezium.LogPosition;
import dev.stichtag.source.debezium.RowEvidence;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Appends changes to one table's history, with their deltas, inside one batch.
 *
 * <p>Writers that share a table take no lock on keys. Each numbers its records on from the last one that it read, so if
 * two extend one key, the primary key fails the second, which tries again. Only what reaches across keys, a truncate, a key
 * change with unchanged values or a new end of imported history, needs the table alone.
 */
public final class HistoryAppender {
    /** Records read for a key whose newest one does not suffice. It grows from there. */
    private static final int SECOND_LOOK = 64;

    private final Batch batch;
    private final StoredTable table;
    private final List<EntityIndexes.Live> entityIndexes;
    private final IndexListener listener;
    private final HistoryRecords records;

    /** The batch must be tried again with its tables held alone. */
    public static final class NeedsTableAlone extends RuntimeException {
        private static final long serialVersionUID = 1;

        NeedsTableAlone() {
            super("The batch reaches across keys", null, false, false);
        }
    }

    private record Fresh(IncomingChange arrival, Version version) {}

    /** The table must be locked, shared or alone. */
    public HistoryAppender(Batch batch, StoredTable table, EntityIndexes entityIndexes, IndexListener listener) {
        this.batch = batch;
        this.table = table;
        this.entityIndexes = entityIndexes.live(batch, table.id());
        this.listener = listener;
        records = new HistoryRecords(batch, table);
    }

    /** Returns a result for each arrival, in their order. */
    public List<IncomingChange.Result> append(List<IncomingChange> arrivals) {
        VersionOrder ranking = VersionOrder.load(batch, table);
        Map<String, KeyChanges> byKey = new TreeMap<>();
        for (int i = 0; i < arrivals.size(); i++) {
            byKey.computeIfAbsent(
                            arrivals.get(i).change().key(),
                            key -> new KeyChanges(
                                    ranking, table.contract().heading().dialect()))
                    .add(i, arrivals.get(i));
        }
        IncomingChange.Result[] results = new IncomingChange.Result[arrivals.size()];
        classify(byKey, results);
        Backdating backdating = arrivals.stream().anyMatch(each -> each.change().isSnapshotRow())
                ? Backdating.load(batch, table)
                : null;
        if (backdating != null) {
            byKey.values().forEach(each -> each.backdate(backdating));
        }
        List<Fresh> fresh = new ArrayList<>(arrivals.size());
        Map<String, List<Version>> touched = new LinkedHashMap<>();
        byKey.forEach((key, each) -> {
            List<Version> versions =
                    each.extend(batch.id(), (arrival, version) -> fresh.add(new Fresh(arrival, version)));
            if (!versions.isEmpty()) {
                touched.put(key, versions);
            }
        });
        if (!fresh.isEmpty()) {
            if (fresh.stream().anyMatch(each -> each.version.change().inherits()) || touched.containsKey(Keys.TABLE)) {
                requireAlone();
            }
            insert(fresh);
            List<Change> changes =
                    fresh.stream().map(each -> each.version.change()).toList();
            ImportBounds before = ranking.reconstruction();
            ImportBounds shown = ImportBounds.shownBy(changes);
            ImportBounds now = before.exists() || shown.exists() ? bound(before, shown) : before;
            if (before.exists() && now.cutsEarlierThan(before)) {
                rerank();
            } else {
                derive(touched, now.equals(before) ? ranking : VersionOrder.load(batch, table));
            }
            noteStart(changes);
            if (backdating != null && backdating.done() && shown.exists()) {
                ImportBounds.noteStart(batch, table, shown.earliestMicros());
            }
            QuarantineImpact.markFollowing(batch, table, entityIndexes(), changes);
        }
        return Arrays.asList(results);
    }

    /** Records how this batch moves the bounds of the table's imported history, and returns them. */
    private ImportBounds bound(ImportBounds before, ImportBounds shown) {
        ImportBounds now = before.and(shown);
        if (!before.exists() || now.cutsEarlierThan(before)) {
            requireAlone();
        }
        if (!before.exists()) {
            now = now.and(ImportBounds.streamed(batch, table));
        }
        if (!now.equals(before)) {
            now.record(batch, table, before);
        }
        if (now.snapshotMicros() < before.snapshotMicros()) {
            Change handover = ImportedVersions.handover(now.snapshotMicros());
            int seq = batch.row(
                            "SELECT coalesce(max(seq), 0) + 1 FROM " + table.history() + " WHERE key = $1", Keys.TABLE)
                    .getInteger(0);
            insert(List.of(new Fresh(
                    new IncomingChange(
                            handover, table.contractId(table.contract()), new KafkaCoordinates(null, null, null)),
                    new Version(handover, seq, false, batch.id(), Version.PENDING))));
        }
        return now;
    }

    private void classify(Map<String, KeyChanges> byKey, IncomingChange.Result[] results) {
        Predicate<Change> selfContained = change ->
                entityIndexes.stream().allMatch(live -> live.entityIndex().isServedBy(change));
        Map<String, KeyChanges> open = new LinkedHashMap<>(byKey);
        for (long count = 1; !open.isEmpty(); count = count == 1 ? SECOND_LOOK : count * 8) {
            if (count == SECOND_LOOK * 8L) {
                // A redelivery of old changes must not load all that came since.
                Map<String, List<Version>> twins = records.committedWith(open.values().stream()
                        .flatMap(each -> each.freshChanges().stream())
                        .toList());
                open.forEach((key, each) -> each.offerTwins(twins.getOrDefault(key, List.of())));
            }
            Map<String, List<Version>> newest = count == 1
                    ? firstLook(open)
                    : records.newest(open.keySet(), (int) Math.min(count, Integer.MAX_VALUE));
            open.entrySet()
                    .removeIf(each -> each.getValue()
                            .classify(newest.getOrDefault(each.getKey(), List.of()), selfContained, results));
        }
    }

    private Map<String, List<Version>> firstLook(Map<String, KeyChanges> byKey) {
        List<String> changed = new ArrayList<>();
        List<String> created = new ArrayList<>();
        byKey.forEach((key, each) -> (each.startsWithCreate() ? created : changed).add(key));
        return records.newest(changed, created);
    }

    private void insert(List<Fresh> fresh) {
        new BulkRows<>(fresh, batch.id())
                .bigint("event_us", row -> row.version.change().eventMicros())
                .bigint("ingestion_us", row -> row.version.change().ingestionMicros())
                .bigint("kafka_offset", row -> row.arrival.coordinates().offset())
                .integer("kafka_partition", row -> row.arrival.coordinates().partition())
                .integer("seq", row -> row.version.seq())
                .integer("contract_id", row -> row.arrival.contractId())
                .text("op", row -> row.version.change().op().code())
                .text("origin", row -> row.version.change().origin().code())
                .flag("top", row -> row.version.top())
                .text("key", row -> row.version.change().key())
                .bytes(
                        "position",
                        row -> LogPosition.bytesOf(row.version.change().position()))
                .text("transaction", row -> row.version.change().transaction())
                .text("seen", row -> Objects.toString(row.version.change().seen(), null))
                .text("physical_table", row -> row.version.change().evidence().table())
                .integer(
                        "transaction_order",
                        row -> row.version.change().evidence().order())
                .text(
                        "before_values",
                        row -> row.version.change().evidence().before() == null
                                ? null
                                : Json.write(row.version.change().evidence().before()))
                .text(
                        "form",
                        row -> row.version.change().evidence().form() == RowEvidence.Form.WHOLE
                                ? null
                                : Words.of(row.version.change().evidence().form()))
                .text("kafka_topic", row -> row.arrival.coordinates().topic())
                .text("row_values", row -> Json.write(row.version.change().values()))
                .text(
                        "unavailable",
                        row -> row.version.change().unavailable().isEmpty()
                                ? null
                                : Json.write(row.version.change().unavailable()))
                .run(batch, """
                        INSERT INTO %s (batch_id, event_us, ingestion_us, kafka_offset, kafka_partition, seq, contract_id, op, origin, top,
                                        key, position, transaction, kafka_topic, row_values, unavailable, seen,
                                        physical_table, transaction_order, before_values, form)
                        SELECT $1, event_us, ingestion_us, kafka_offset, kafka_partition, seq, contract_id, op::"char", origin::"char", top,
                               key, position, transaction, kafka_topic, row_values::json, unavailable::json, seen,
                               physical_table, transaction_order, before_values::json, form
                        FROM <rows>""".formatted(table.history()));
    }

    private void derive(Map<String, List<Version>> touched, VersionOrder ranking) {
        if (touched.containsKey(Keys.TABLE)) {
            rerank();
            return;
        }
        Map<String, List<Version>> heirs = records.heirsOf(touched.values());
        if (!heirs.isEmpty()) {
            requireAlone();
            touched.putAll(heirs);
        }
        Deltas deltas = new Deltas(batch, entityIndexes, ranking, records, listener).markingKeysOf(table);
        touched.forEach((key, versions) -> deltas.derive(key, versions, Version.PENDING, batch.id()));
        deltas.flush();
    }

    /** Brings the deltas of every key in line with a truncate or an epoch of this batch. */
    public void rerank() {
        requireAlone();
        Deltas deltas = new Deltas(batch, entityIndexes, VersionOrder.load(batch, table), records, listener)
                .markingKeysOf(table);
        deltas.deriveAll();
        deltas.flush();
    }

    private void noteStart(List<Change> changes) {
        Map<Boolean, Long> earliest = new HashMap<>();
        changes.stream()
                .filter(change -> !change.isImported())
                .forEach(change -> earliest.merge(!change.fromLog(), change.eventMicros(), Math::min));
        new BulkRows<>(List.copyOf(earliest.entrySet()), table.sourceId(), table.id(), batch.id())
                .flag("observed", Map.Entry::getKey)
                .bigint("start_us", Map.Entry::getValue)
                .run(batch, """
                        INSERT INTO history_start SELECT $1, $2, observed, start_us, $3 FROM <rows>
                        WHERE NOT EXISTS (SELECT FROM history_start s
                            WHERE s.source_id = $1 AND s.table_id = $2 AND s.observed = r.observed AND s.start_us <= r.start_us)""");
    }

    /** @throws NeedsTableAlone unless the batch holds the table alone */
    public void requireAlone() {
        if (!batch.holdsAlone(table.id())) {
            throw new NeedsTableAlone();
        }
    }

    public List<EntityIndex> entityIndexes() {
        return entityIndexes.stream().map(EntityIndexes.Live::entityIndex).toList();
    }
}
