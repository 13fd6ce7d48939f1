package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.LogPosition;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads one table's records, a key's always in order of arrival. Lives for one batch or one request. */
final class HistoryRecords {
    private static final int PAGE = 20_000;
    /** Whether a record is in the batches up to the number $2. The batch that is being written has none yet. */
    static final String KNOWN =
            "coalesce((SELECT number FROM batch WHERE id = batch_id), " + Version.PENDING + ") <= $2";

    final StoreReader sql;
    final String history;
    private final String columns;
    private final Map<LogPosition, List<Version>> ancestors = new HashMap<>();

    /**
     * All records of the next keys.
     *
     * @param busy the next key, in place of any other, if it has more records than a page holds
     */
    record Page(
            SortedMap<String, List<Version>> keys, @Nullable String busy) {
        /** Null at the end of the table. */
        @Nullable
        String lastKey() {
            return keys.isEmpty() ? busy : keys.lastKey();
        }
    }

    HistoryRecords(StoreReader sql, StoredTable table) {
        this(sql, table, StoredRecord.COLUMNS);
    }

    /** @param columns in place of {@link StoredRecord#COLUMNS} */
    HistoryRecords(StoreReader sql, StoredTable table, String columns) {
        this.sql = sql;
        this.columns = columns;
        history = table.history();
    }

    /** The newest records of each key. A key with none is absent. */
    Uni<Map<String, List<Version>>> newest(Collection<String> keys, long count) {
        return byKey(
                "unnest($1::text[]) k, LATERAL (SELECT * FROM %s WHERE key = k ORDER BY seq DESC LIMIT $2) h",
                keys.toArray(String[]::new), count);
    }

    /** The newest record of each key. Those that are expected to have none take a cheaper way to show it. */
    Uni<Map<String, List<Version>>> newest(Collection<String> expected, Collection<String> unexpected) {
        return byKey("""
                (SELECT unnest($1::text[]) AS k UNION ALL SELECT key FROM %1$s WHERE key = ANY($2) AND seq = 1) k,
                LATERAL (SELECT * FROM %1$s WHERE key = k ORDER BY seq DESC LIMIT 1) h""", expected.toArray(String[]::new), unexpected.toArray(String[]::new));
    }

    Uni<Map<String, List<Version>>> all(Collection<String> keys) {
        return keys.isEmpty() ? Uni.createFrom().item(Map.of()) : newest(keys, Long.MAX_VALUE);
    }

    /** Those of one key with seq in (after, through]. */
    Uni<List<Version>> between(String key, int afterSeq, int throughSeq) {
        return list("%s h WHERE key = $1 AND seq > $2 AND seq <= $3", key, afterSeq, throughSeq);
    }

    /** The last seq of a key in the batches up to a number, or 0. */
    Uni<Integer> lastSeq(String key, long known) {
        return sql.ask(
                        "SELECT seq FROM " + history + " WHERE key = $1 AND " + KNOWN + " ORDER BY seq DESC LIMIT 1",
                        key,
                        known)
                .map(rows -> rows.isEmpty() ? 0 : rows.get(0).getInteger(0));
    }

    Uni<Map<String, List<Version>>> named(Collection<ChangeId> ids) {
        return byKey(
                "unnest($1::text[], $2::int[]) i (k, n), LATERAL (SELECT * FROM %s WHERE key = k AND seq = n OFFSET 0) h",
                ids.stream().map(ChangeId::recordKey).toArray(String[]::new),
                ids.stream().map(id -> Math.abs(id.seq())).toArray(Integer[]::new));
    }

    Uni<Map<String, List<Version>>> importedFromFiles(Collection<String> keys) {
        return byKey(
                "unnest($1::text[]) k, LATERAL (SELECT * FROM %s WHERE key = k AND origin = 'i' AND op IN ('r', 'd') OFFSET 0) h",
                (Object) keys.toArray(String[]::new));
    }

    Uni<Page> pageAfter(@Nullable String key) {
        return byKey(
                        "%s h WHERE key " + (key == null ? ">=" : ">") + " $1 AND key <> $2 ORDER BY key, seq LIMIT "
                                + PAGE,
                        key == null ? "" : key,
                        Keys.TABLE)
                .map(found -> {
                    SortedMap<String, List<Version>> page = new TreeMap<>(Keys::compare);
                    page.putAll(found);
                    if (found.values().stream().mapToInt(List::size).sum() < PAGE) {
                        return new Page(page, null);
                    }
                    String cut = page.lastKey();
                    page.remove(cut);
                    return new Page(page, page.isEmpty() ? cut : null);
                });
    }

    /** All records of the key that a key change left behind. It waits, unless {@link #loadAncestors} has read them. */
    List<Version> ancestorOf(Change create) {
        List<Version> known = ancestors.get(create.logPosition());
        return known != null ? known : sql.await(loadAncestor(create));
    }

    /** Reads the keys that these versions take values from, directly or not. */
    Uni<Void> loadAncestors(Collection<List<Version>> histories) {
        return Sequence.each(
                changes(histories, Change::inherits),
                create -> ancestors.containsKey(create.logPosition())
                        ? Sequence.done()
                        : loadAncestor(create).call(versions -> loadAncestors(List.of(versions))));
    }

    /** With all their values, whatever the columns. */
    private Uni<List<Version>> loadAncestor(Change create) {
        return select(
                        StoredRecord.COLUMNS,
                        "%1$s h WHERE key = (SELECT min(key || '') FROM %1$s WHERE op = 'd' AND position = $1 AND event_us = $2)",
                        Buffer.buffer(create.logPosition().bytes()),
                        create.eventMicros())
                .invoke(versions -> ancestors.put(create.logPosition(), versions));
    }

    /** Ids by number of the batches with records of the keys that these versions take values from, directly or not. */
    SortedMap<Long, Long> ancestorBatches(List<Version> versions) {
        SortedMap<Long, Long> batches = new TreeMap<>();
        addAncestorBatches(versions, batches, new HashSet<>());
        return batches;
    }

    private void addAncestorBatches(List<Version> versions, Map<Long, Long> batches, Set<LogPosition> visited) {
        for (Version version : versions) {
            if (version.change().inherits() && visited.add(version.change().logPosition())) {
                List<Version> ancestor = ancestorOf(version.change());
                ancestor.forEach(each -> batches.put(each.number(), each.batchId()));
                addAncestorBatches(ancestor, batches, visited);
            }
        }
    }

    /** All records of the keys that took values over from these records' keys in key changes, directly or not. */
    Uni<Map<String, List<Version>>> heirsOf(Collection<List<Version>> histories) {
        Map<String, List<Version>> heirs = new HashMap<>();
        return addHeirs(histories, heirs).replaceWith(heirs);
    }

    private Uni<Void> addHeirs(Collection<List<Version>> histories, Map<String, List<Version>> heirs) {
        return new BulkRows<>(changes(histories, change -> change.op() == Op.DELETE && change.fromLog()))
                .bytes("position", change -> LogPosition.bytesOf(change.position()))
                .ask(
                        sql,
                        "SELECT DISTINCT h.key FROM <rows>, LATERAL (SELECT key FROM " + history
                                + " WHERE position = r.position AND op = 'c' AND partial OFFSET 0) h")
                .chain(rows -> all(rows.stream()
                        .map(row -> row.getString(0))
                        .filter(key -> !heirs.containsKey(key))
                        .toList()))
                .chain(next -> {
                    heirs.putAll(next);
                    return next.isEmpty() ? Sequence.done() : addHeirs(next.values(), heirs);
                });
    }

    private static List<Change> changes(Collection<List<Version>> histories, Predicate<Change> which) {
        List<Change> changes = new ArrayList<>();
        for (List<Version> versions : histories) {
            for (Version version : versions) {
                if (which.test(version.change())) {
                    changes.add(version.change());
                }
            }
        }
        return changes;
    }

    /** @param from as for {@link #list} */
    Uni<Map<String, List<Version>>> byKey(String from, @Nullable Object... parameters) {
        return list(from, parameters).map(versions -> {
            Map<String, List<Version>> byKey = new HashMap<>();
            versions.forEach(version -> byKey.computeIfAbsent(version.change().key(), key -> new ArrayList<>(2))
                    .add(version));
            return byKey;
        });
    }

    /** @param from gives records {@code h}, with {@code %s} for the table's relation */
    Uni<List<Version>> list(String from, @Nullable Object... parameters) {
        return select(columns, from, parameters);
    }

    private Uni<List<Version>> select(String selected, String from, @Nullable Object... parameters) {
        return StoredRecord.select(sql, "SELECT " + selected + " FROM " + from.formatted(history), parameters)
                .map(records -> records.stream()
                        .map(StoredRecord::version)
                        .sorted(Comparator.comparingInt(Version::seq))
                        .toList());
    }
}
