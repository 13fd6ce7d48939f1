package dev.stichtag.history.erasure;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stichtag.history.RecordScan;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What erasing one subject would change, found without changing anything. Not for the event loop. */
public final class ErasurePlan {
    private static final int LISTED_PER_TABLE = 100;

    private final ErasureParts parts;
    private final StoreReader sql;
    private final Map<Long, DeltaReader> indexes;
    private final HeldRows held;
    private final Map<String, Long> records = new TreeMap<>();
    private final Map<String, List<ErasedRow>> rows = new TreeMap<>();
    private final Map<String, Set<String>> columns = new TreeMap<>();
    private final Set<String> wholeTables = new TreeSet<>();
    private boolean found;
    private @Nullable Long hold;

    /** @param columns null if its versions go whole */
    public record ErasedRow(
            String table,
            String key,
            long records,
            @Nullable List<String> columns) {}

    ErasurePlan(ErasureParts parts, StoreReader sql, Link top, Map<Long, DeltaReader> indexes, String owner) {
        this.parts = parts;
        this.sql = sql;
        this.indexes = indexes;
        held = new HeldRows(parts, sql);
        top.all().forEach(link -> records.put(link.table(parts.catalog()).name(), 0L));
        top.namingTheSubject().forEach(link -> visit(link, OwnerSpans.always(owner, Long.MAX_VALUE)));
    }

    private void visit(Link link, OwnerSpans spans) {
        StoredTable table = link.table(parts.catalog());
        RecordScan scan = new RecordScan(sql, table);
        for (List<String> keys : Sequence.pages(
                OwnerIndexes.keys(sql, link, requireNonNull(indexes.get(link.id())), spans.owners()),
                TableRewrite.KEYS_AT_ONCE)) {
            Ownership ownership = new Ownership(link, table, spans);
            scan.forEach(keys, ownership::note);
            Map<String, Long> counts = new TreeMap<>(Keys.BY_LENGTH);
            scan.forEach(keys, changes -> count(ownership, changes, counts));
            add(ownership, table, counts);
        }
        new QuarantineEraser(parts, table).forEachPage(sql, changes -> {
            Ownership ownership = new Ownership(link, table, spans);
            ownership.note(changes);
            Map<String, Long> counts = new TreeMap<>(Keys.BY_LENGTH);
            count(ownership, changes, counts);
            add(ownership, table, counts);
        });
    }

    private static void count(Ownership ownership, List<Change> changes, Map<String, Long> counts) {
        ownership.handOn(changes);
        changes.stream()
                .filter(change -> !ownership.erase(change, change).equals(change))
                .forEach(change -> counts.merge(change.key(), 1L, Long::sum));
    }

    private void add(Ownership ownership, StoredTable table, Map<String, Long> counts) {
        List<String> erased = ownership.link.columns();
        found |= !ownership.keys().isEmpty();
        counts.forEach((key, count) -> {
            records.merge(table.name(), count, Long::sum);
            List<ErasedRow> listed = rows.computeIfAbsent(table.name(), none -> new ArrayList<>());
            if (listed.size() < LISTED_PER_TABLE) {
                listed.add(new ErasedRow(table.name(), key, count, erased));
            }
            columns.computeIfAbsent(table.name(), none -> new TreeSet<>())
                    .addAll(requireNonNullElse(erased, List.of()));
            wholeTables.addAll(erased == null ? List.of(table.name()) : List.of());
        });
        if (hold == null) {
            hold = held.oldestCovering(table, counts.keySet());
        }
        if (!ownership.handedOn().owners().isEmpty()) {
            ownership.link.children().forEach(child -> visit(child, ownership.handedOn()));
        }
    }

    /** Whether the subject has any row. */
    boolean hasFoundRows() {
        return found;
    }

    /** One that covers a row of it. */
    @Nullable
    Long hold() {
        return hold;
    }

    /** How many would change, by table. */
    public Map<String, Long> records() {
        return records;
    }

    /** The first of each table. */
    public List<ErasedRow> rows() {
        return rows.values().stream().flatMap(List::stream).toList();
    }

    /** By table, those that would lose a value. */
    public Map<String, Set<String>> columns() {
        return columns;
    }

    /** Those that would lose whole versions. */
    public Set<String> wholeTables() {
        return wholeTables;
    }
}
