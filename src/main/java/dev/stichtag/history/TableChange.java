package dev.stichtag.history;

import dev.stichtag.store.StoreReader;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Names a change among those of several tables. */
public record TableChange(StoredTable table, ChangeId id) {
    public static Map<TableChange, Provenance> describe(StoreReader sql, Collection<TableChange> changes) {
        Map<TableChange, Provenance> described = new HashMap<>();
        changes.stream()
                .collect(Collectors.groupingBy(change -> change.table.id()))
                .values()
                .forEach(alike -> {
                    StoredTable table = alike.get(0).table;
                    Provenance.of(
                                    sql,
                                    table,
                                    alike.stream().map(TableChange::id).toList())
                            .forEach((id, origin) -> described.put(new TableChange(table, id), origin));
                });
        return described;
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
