package dev.stichtag.history.erasure;

import static java.util.Objects.requireNonNullElse;

import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.HistoryAppender;
import dev.stichtag.history.RecordScan;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.quarantine.Quarantine;
import dev.stichtag.project.Retention;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.project.contract.QuarantineCause;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.RedactedRecords;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Erases, in the changes of one table, what earlier erasures have. It lives for one batch, or for one page of rows. */
public final class ErasureFilter {
    private final StoreReader sql;
    private final StoredTable table;
    private final List<Ownership> ownerships;
    private final @Nullable String agingColumn;
    private final long rowsMicros;

    private ErasureFilter(StoreReader sql, StoredTable table, List<Row> rows) {
        this.sql = sql;
        this.table = table;
        ownerships = Link.read(rows).stream()
                .filter(link -> link.tableId() == table.id())
                .map(link -> new Ownership(link, table, new OwnerSpans()))
                .toList();
        agingColumn = rows.get(0).getString("by_column");
        rowsMicros = requireNonNullElse(rows.get(0).getLong("rows_us"), Long.MIN_VALUE);
    }

    /** A writer must have locked the table. */
    public static Uni<ErasureFilter> load(StoreReader sql, StoredTable table) {
        return sql.ask(
                        "SELECT h.by_column, h.rows_us, l.* FROM (SELECT) one LEFT JOIN horizon h ON h.table_id = $1 LEFT JOIN erasure_link l ON true",
                        table.id())
                .map(rows -> new ErasureFilter(sql, table, rows));
    }

    public boolean erasesNothing() {
        return ownerships.isEmpty();
    }

    /** Comes before {@link #erase}. It writes nothing. */
    public Uni<Void> read(List<Change> changes) {
        return Sequence.each(
                ownerships,
                each -> each.read(sql, changes)
                        .chain(() -> new RecordScan(sql, table)
                                .slices(each.undecidedKeys(), slice -> each.read(sql, RecordScan.changes(slice)))));
    }

    /** What may be stored of a change. */
    public Change erase(Change change) {
        Change rest = change;
        for (Ownership each : ownerships) {
            rest = each.erase(change, rest);
        }
        return rest;
    }

    /** Whether the store knows a row that it has read as an erased subject's already. */
    public boolean wasErased(String key) {
        return ownerships.stream().anyMatch(each -> each.wasStored(key));
    }

    long erasureOf(Change change) {
        return ownerships.stream()
                .mapToLong(each -> each.erasureOf(change))
                .max()
                .orElse(OwnerSpans.NOBODY);
    }

    /** Whether retention drops such a row whole. */
    public boolean hasExpired(RowImage row) {
        return agingColumn != null && Retention.isBefore(table.contract(), row, agingColumn, rowsMicros);
    }

    /** Those of these entities that an erased subject has owned. Not for the event loop. */
    public Set<String> erasedOwners(Collection<String> entities) {
        return ownerships.stream()
                .flatMap(each -> sql.await(each.erasedOwners(sql, entities)).stream())
                .collect(Collectors.toSet());
    }

    /** Each change as history is to get it, or nothing for a row that retention has dropped. */
    public Uni<List<Optional<Change>>> admit(Batch batch, List<Change> changes) {
        if (erasesNothing() && agingColumn == null) {
            return Uni.createFrom().item(changes.stream().map(Optional::of).toList());
        }
        Predicate<Change> expired = change ->
                agingColumn != null && Pseudonyms.needsKey(change) && hasExpired(RowImage.of(table.contract(), change));
        return claim(batch, changes)
                .chain(() -> new RecordScan(batch, table)
                        .storedAmong(changes.stream()
                                .filter(expired)
                                .map(Change::key)
                                .toList()))
                .chain(stored -> {
                    List<Change> erased = changes.stream().map(this::erase).toList();
                    return pseudonyms(batch, erased)
                            .map(pseudonyms -> IntStream.range(0, changes.size())
                                    .mapToObj(i -> {
                                        Change change = erased.get(i);
                                        String pseudonym = pseudonyms.get(change.key());
                                        return expired.test(changes.get(i)) && !stored.contains(change.key())
                                                ? Optional.<Change>empty()
                                                : Optional.of(
                                                        pseudonym == null
                                                                ? change
                                                                : Pseudonyms.under(pseudonym, change));
                                    })
                                    .toList());
                });
    }

    /** Reads the changes, and stores which rows they make a subject's. */
    Uni<Void> claim(Batch batch, List<Change> changes) {
        return read(changes)
                .chain(() -> Sequence.each(
                        ownerships,
                        each -> new RecordScan(batch, table)
                                .storedAmong(each.keys().stream()
                                        .filter(key -> each.link.handsOn() && !each.wasStored(key))
                                        .toList())
                                .invoke(older -> {
                                    each.handOn(changes);
                                    // Without this, its new owner would have had it at all earlier times too.
                                    changes.stream()
                                            .filter(change -> each.link.handsOn()
                                                    && each.keys().contains(change.key())
                                                    && !each.wasStored(change.key()))
                                            .filter(change -> older.contains(change.key()) || change.op() == Op.UPDATE)
                                            .forEach(change -> each.handOnFromAnother(change.key()));
                                    each.store(batch);
                                })));
    }

    /** By key, for the rows that have no values and get none. A row that gets some has its records moved back to its key. */
    private Uni<Map<String, String>> pseudonyms(Batch batch, List<Change> erased) {
        Set<String> claimed = ownerships.stream()
                .filter(each -> each.columns == null)
                .flatMap(each -> each.keys().stream())
                .collect(Collectors.toSet());
        Set<String> keys =
                erased.stream().map(Change::key).filter(claimed::contains).collect(Collectors.toSet());
        return Pseudonyms.of(batch, keys)
                .chain(all -> new RecordScan(batch, table)
                        .storedAmong(Stream.concat(keys.stream(), all.values().stream())
                                .toList())
                        .map(stored -> {
                            Set<String> needed = erased.stream()
                                    .filter(change -> keys.contains(change.key()) && Pseudonyms.needsKey(change))
                                    .map(Change::key)
                                    .collect(Collectors.toSet());
                            Map<String, String> chosen = new HashMap<>(all);
                            chosen.keySet().removeIf(key -> stored.contains(key) || needed.contains(key));
                            all.forEach((key, pseudonym) -> {
                                // Two writers must not choose differently for one row.
                                if (!stored.contains(key) && (needed.contains(key) || !stored.contains(pseudonym))) {
                                    HistoryAppender.requireAlone(batch, table);
                                }
                                if (needed.contains(key) && stored.contains(pseudonym)) {
                                    batch.send(
                                            "UPDATE " + table.history() + " SET key = $1 WHERE key = $2",
                                            key,
                                            pseudonym);
                                }
                            });
                            return chosen;
                        }));
    }

    /** Marks the answers that lack what was erased of these new changes. */
    public void mark(Batch batch, List<Change> changes, List<EntityIndex> entityIndexes) {
        ErasureMarks marks = new ErasureMarks();
        for (Change change : changes) {
            Change rest = erase(change);
            if (rest.hasErasedValues()) {
                marks.add(table, change);
                RowImage row = RowImage.of(
                        table.contract(), change.op() == Op.DELETE ? Change.ofStated(change.rowBefore()) : change);
                entityIndexes.stream()
                        .filter(index -> index.readsErased(rest))
                        .forEach(index -> index.entitiesOf(row)
                                .forEach(entity -> marks.add(index.id(), entity, change.eventMicros())));
            }
        }
        marks.flush(batch);
    }

    /** What the quarantine may keep of these entries of the table. */
    public Uni<List<Quarantine.Entry>> admit(
            Batch batch, List<Quarantine.Entry> entries, List<EntityIndex> entityIndexes, RecordRedactor redactor) {
        List<Change> changes = entries.stream()
                .flatMap(entry -> Stream.ofNullable(entry.change()))
                .filter(change -> change.op() != Op.TRUNCATE)
                .toList();
        return claim(batch, changes)
                .invoke(() -> mark(batch, changes, entityIndexes))
                .map(claimed ->
                        entries.stream().map(entry -> erase(entry, redactor)).toList());
    }

    /** The same entry if nothing of it is erased. */
    Quarantine.Entry erase(Quarantine.Entry entry, RecordRedactor redactor) {
        Change change = entry.change();
        if (change == null) {
            return entry;
        }
        Change rest = erase(change);
        boolean bareDelete = change.op() == Op.DELETE
                && ownerships.stream()
                        .anyMatch(each -> each.columns == null
                                && each.keys().contains(change.key())
                                && each.ownsRowBefore(change));
        if (rest.isErasedWhole() || bareDelete) {
            return new Quarantine.Entry(
                    RedactedRecords.withoutContent(entry.record()),
                    table,
                    QuarantineCause.ERASED,
                    "It is an erased subject's",
                    Pseudonyms.under(Keys.TABLE, change),
                    false);
        }
        List<ProtectedColumn> columns = ownerships.stream()
                .filter(each -> each.erasureOf(change) != OwnerSpans.NOBODY
                        || (change.op() == Op.DELETE && each.ownsRowBefore(change)))
                .flatMap(each -> Stream.ofNullable(each.columns))
                .flatMap(each -> each.columns().stream())
                .toList();
        boolean keepBefore = ownerships.stream()
                .noneMatch(each -> each.erasureOf(change) == OwnerSpans.NOBODY && each.ownsRowBefore(change));
        return columns.isEmpty() && keepBefore
                ? entry
                : new Quarantine.Entry(
                        redactor.without(entry.record(), table, columns, keepBefore),
                        table,
                        entry.cause(),
                        entry.detail(),
                        rest,
                        entry.keyed());
    }
}
