package dev.stichtag.history.erasure;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.RecordScan;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Subject;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.ComparisonKey;
import io.vertx.core.buffer.Buffer;
import io.vertx.sqlclient.Row;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells which rows the holds in force cover, by following each row up to its subjects. Not for the event loop. */
final class HeldRows {
    private final ErasureParts parts;
    private final StoreReader sql;

    /** The oldest hold on each table, and on any subject of each kind. */
    private final Map<Integer, Long> onTables = new HashMap<>();

    private final Map<String, Long> onSubjects = new HashMap<>();

    HeldRows(ErasureParts parts, StoreReader sql) {
        this.parts = parts;
        this.sql = sql;
        for (Row row : sql.rows(
                "SELECT subject, table_id, min(id + 0) AS id FROM hold WHERE lifted_us IS NULL GROUP BY 1, 2")) {
            if (row.getString("subject") == null) {
                onTables.put(row.getInteger("table_id"), row.getLong("id"));
            } else {
                onSubjects.put(row.getString("subject"), row.getLong("id"));
            }
        }
    }

    /** A hold on all of a table. One on a kind of subject that the project no longer declares may concern any. */
    @Nullable
    Long onTable(int tableId) {
        return Stream.concat(
                        Stream.ofNullable(onTables.get(tableId)),
                        onSubjects.entrySet().stream()
                                .filter(each -> !parts.project().subjects().containsKey(each.getKey()))
                                .map(Map.Entry::getValue))
                .findFirst()
                .orElse(null);
    }

    /** A hold on a subject itself, or on one of its tables. */
    @Nullable
    Long onSubject(String subject, Buffer keyHash, Link top) {
        Long own = sql.row(
                        "SELECT min(id + 0) FROM hold WHERE lifted_us IS NULL AND key_hash = $1 AND subject = $2",
                        keyHash,
                        subject)
                .getLong(0);
        return own != null
                ? own
                : top.all()
                        .flatMap(link -> Stream.ofNullable(onTable(link.tableId())))
                        .findFirst()
                        .orElse(null);
    }

    boolean areAnyOnSubjects() {
        return !onSubjects.isEmpty();
    }

    /** Whether a hold on a subject may cover rows of a table. */
    boolean mayCover(StoredTable table) {
        return heldSubjects().stream()
                .flatMap(subject -> subject.rows().all())
                .anyMatch(rows -> rows.table().name().equals(table.name()));
    }

    private List<Subject> heldSubjects() {
        return onSubjects.keySet().stream()
                .flatMap(name -> Stream.ofNullable(parts.project().subjects().get(name)))
                .toList();
    }

    /** By key, a hold that covers the row. */
    Map<String, Long> covering(StoredTable table, Collection<String> keys) {
        Map<String, Long> held = new HashMap<>();
        Long whole = onTable(table.id());
        if (whole != null) {
            keys.forEach(key -> held.put(key, whole));
            return held;
        }
        for (Subject subject : heldSubjects()) {
            Link top = Link.of(subject, parts.catalog());
            top.all()
                    .filter(link -> link.tableId() == table.id())
                    .forEach(link -> held.putAll(covering(subject.name(), top, link, keys)));
        }
        return held;
    }

    /** The oldest of those holds, or null. */
    @Nullable
    Long oldestCovering(StoredTable table, Collection<String> keys) {
        return covering(table, keys).values().stream().min(Long::compare).orElse(null);
    }

    private Map<String, Long> covering(String subject, Link top, Link link, Collection<String> keys) {
        StoredTable table = link.table(parts.catalog());
        Ownership reader = new Ownership(link, table, new OwnerSpans());
        Map<String, Set<String>> keysByOwner = new HashMap<>();
        new RecordScan(sql, table)
                .forEach(
                        keys,
                        changes -> changes.forEach(change -> {
                            String owner = change.isErasedWhole() ? null : reader.spelledOwner(change);
                            if (owner != null && !Ownership.isUnknown(owner)) {
                                keysByOwner
                                        .computeIfAbsent(owner, none -> new HashSet<>())
                                        .add(change.key());
                            }
                        }));
        Map<String, Long> held = new HashMap<>();
        (link.depth() <= 1
                        ? onOwners(subject, link, keysByOwner.keySet())
                        : onRowsAbove(subject, top, link, keysByOwner.keySet()))
                .forEach((owner, id) -> requireNonNull(keysByOwner.get(owner)).forEach(key -> held.put(key, id)));
        return held;
    }

    private Map<String, Long> onOwners(String subject, Link link, Set<String> spelled) {
        return new BulkRows<>(List.copyOf(spelled), subject)
                        .text("spelled", owner -> owner)
                        .text("owner", link::owner)
                        .run(
                                sql,
                                "SELECT spelled, h.id FROM <rows>, LATERAL (SELECT id FROM hold WHERE lifted_us IS NULL AND key_hash = "
                                        + ErasureMarks.hash("owner") + " AND subject = $1 LIMIT 1) h")
                        .stream()
                        .collect(Collectors.toMap(row -> row.getString("spelled"), row -> row.getLong("id")));
    }

    /** A row above that may be stored under another spelling cannot be looked at, and so counts as held. */
    private Map<String, Long> onRowsAbove(String subject, Link top, Link link, Set<String> spelled) {
        Link above = top.all()
                .filter(each -> each.children().contains(link))
                .findFirst()
                .orElseThrow();
        Map<String, Long> held = covering(subject, top, above, spelled);
        if (!ComparisonKey.areExact(link.keys())) {
            Set<String> stored = sql.await(new RecordScan(sql, above.table(parts.catalog())).storedAmong(spelled));
            spelled.stream()
                    .filter(key -> !stored.contains(key))
                    .forEach(key -> held.put(key, requireNonNull(onSubjects.get(subject))));
        }
        return held;
    }
}
