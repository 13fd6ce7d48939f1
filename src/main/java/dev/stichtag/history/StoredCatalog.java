package dev.stichtag.history;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.Catalog;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A catalog that the store has recorded. */
public record StoredCatalog(int id, Catalog catalog, Map<String, Integer> sourceIds, Map<String, StoredTable> tables) {

    public StoredTable table(String name) {
        return requireNonNull(tables.get(catalog.table(name).name()));
    }

    public Optional<StoredTable> tableWithId(int tableId) {
        return tables.values().stream().filter(table -> table.id() == tableId).findFirst();
    }

    public int sourceId(String source) {
        return requireNonNull(sourceIds.get(source));
    }

    public List<StoredTable> tablesOf(String source) {
        return tables.values().stream()
                .filter(table -> table.table().source().equals(source))
                .toList();
    }
}
