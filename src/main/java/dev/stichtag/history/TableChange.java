package dev.stichtag.history;

import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Names a change among those of several tables. */
public record TableChange(StoredTable table, ChangeId id) {
    public static Map<TableChange, Provenance> describe(StoreReader sql, Collection<TableChange> changes) {
        Map<TableChange, Provenance> described = new HashMap<>();
        for (List<TableChange> alike : byTable(changes)) {
            StoredTable table = alike.get(0).table;
            Provenance.of(sql, table, alike.stream().map(TableChange::id).toList())
                    .forEach((id, origin) -> described.put(new TableChange(table, id), origin));
        }
        return described;
    }

    /** Is equal for the changes that one record has made, as a truncate does to many rows. */
    public TableChange record() {
        return new TableChange(table, new ChangeId(id.recordKey(), id.seq()));
    }

    /** Those of these {@link #record}s that a batch has stored. Not for the event loop. */
    public static Set<TableChange> storedBy(Batch batch, Collection<TableChange> records) {
        Set<TableChange> stored = new HashSet<>();
        for (List<TableChange> alike : byTable(records)) {
            StoredTable table = alike.get(0).table;
            new BulkRows<>(alike, batch.id())
                    .text("key", change -> change.id.key())
                    .integer("seq", change -> change.id.seq())
                    .run(
                            batch,
                            "SELECT r.* FROM <rows> WHERE (SELECT batch_id FROM " + table.history()
                                    + " WHERE key = r.key AND seq = abs(r.seq)) = $1")
                    .forEach(row -> stored.add(
                            new TableChange(table, new ChangeId(row.getString("key"), row.getInteger("seq")))));
        }
        return stored;
    }

    private static Collection<List<TableChange>> byTable(Collection<TableChange> changes) {
        return changes.stream()
                .collect(Collectors.groupingBy(change -> change.table.id()))
                .values();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TableChange change && table.id() == change.table.id() && id.equals(change.id);
    }

    @Override
    public int hashCode() {
        return 31 * table.id() + id.hashCode();
    }
}
