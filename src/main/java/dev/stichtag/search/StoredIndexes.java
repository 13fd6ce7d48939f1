package dev.stichtag.search;

import dev.stichtag.history.Catalogs;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.SearchIndex;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.ComparisonKey;
import io.vertx.sqlclient.Row;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The indexes of the store, and which of them answers to a name at a batch. That is the same for every pod, so a receipt
 * needs nothing but its batch to find the index that gave its answer.
 */
final class StoredIndexes {
    private final StoreWriter store;
    private final Catalogs catalogs;
    private final Map<Integer, StoredIndex> loaded = new ConcurrentHashMap<>();

    StoredIndexes(StoreWriter store, Catalogs catalogs) {
        this.store = store;
        this.catalogs = catalogs;
    }

    /** Finds or creates the index for a declaration. A new one is empty until it is built. */
    StoredIndex provide(StoredCatalog catalog, SearchIndex index) {
        StoredTable table = catalog.table(index.table());
        List<ComparisonKey> keys = new StoredIndex(0, index, table)
                .filters().stream()
                        .map(filter -> filter.comparison().typed().key())
                        .toList();
        List<Object> identity = List.of(
                table.contractId(table.contract()),
                index.name(),
                index.text().toArray(String[]::new),
                index.language(),
                index.filters().toArray(String[]::new),
                index.supersedes(),
                ComparisonKey.areExact(keys)
                        ? new String[0]
                        : keys.stream().map(ComparisonKey::toString).toArray(String[]::new));
        return load(store.batch(batch -> {
            batch.lock("indexes");
            List<Row> found = batch.rows("""
                    SELECT id FROM search_index
                    WHERE (contract_id, name, text, language, filters, supersedes, filter_keys) = ($1, $2, $3, $4, $5, $6, $7)""", identity.toArray());
            if (!found.isEmpty()) {
                return found.get(0).getInteger(0);
            }
            int id = batch.row(
                            """
                    INSERT INTO search_index (contract_id, name, text, language, filters, supersedes, filter_keys, table_id, catalog_id)
                    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING id""",
                            Stream.concat(identity.stream(), Stream.of(table.id(), catalog.id()))
                                    .toArray())
                    .getInteger(0);
            Documents.create(batch, new StoredIndex(id, index, table));
            return id;
        }));
    }

    StoredIndex load(int id) {
        StoredIndex known = loaded.get(id);
        if (known != null) {
            return known;
        }
        Row row = store.row("""
                SELECT i.catalog_id, i.name, t.name, i.text, i.language, i.filters, i.supersedes
                FROM search_index i JOIN source_table t ON t.id = i.table_id WHERE i.id = $1""", id);
        SearchIndex index = new SearchIndex(
                row.getString(1),
                row.getString(2),
                List.of(row.getArrayOfStrings(3)),
                row.getString(4),
                List.of(row.getArrayOfStrings(5)),
                row.getBoolean(6),
                null);
        StoredTable table = catalogs.load(store, row.getInteger(0)).table(index.table());
        return loaded.computeIfAbsent(id, key -> new StoredIndex(id, index, table));
    }

    /** Null while the first index of that name is being built. */
    @Nullable
    StoredIndex inForce(String name, long number) {
        Integer id = store.row("""
                SELECT coalesce((SELECT index_id FROM search_definition WHERE name = $1 AND number <= $2 ORDER BY number DESC LIMIT 1),
                                (SELECT index_id FROM search_definition WHERE name = $1 ORDER BY number LIMIT 1))""", name, number).getInteger(0);
        return id == null ? null : load(id);
    }

    void putInForce(StoredIndex index) {
        String name = index.index().name();
        store.batch(batch -> {
            batch.lock("indexes");
            boolean already = batch
                    .rows("SELECT index_id FROM search_definition WHERE name = $1 ORDER BY number DESC LIMIT 1", name)
                    .stream()
                    .anyMatch(row -> row.getInteger(0) == index.id());
            return already
                    ? List.of()
                    : batch.rows("INSERT INTO search_definition VALUES ($1, $2, $3)", name, batch.number(), index.id());
        });
    }

    /** The indexes that lack a batch for which they answer to one of these names, and these others if they lack any. */
    List<StoredIndex> behind(Collection<String> names, Collection<Integer> others) {
        return store.list(
                row -> load(row.getInteger(0)), """
                        SELECT i.id FROM search_index i, newest_batch h
                        WHERE h.only_row AND i.through < h.number AND (i.id = ANY($2) OR i.id IN (
                            SELECT index_id FROM (
                                SELECT index_id, lead(number) OVER (PARTITION BY name ORDER BY number) AS replaced
                                FROM search_definition WHERE name = ANY($1)) d
                            WHERE replaced IS NULL
                                    OR replaced > greatest(i.through, (SELECT first_number FROM horizon WHERE table_id = i.table_id))))""", names.toArray(String[]::new), others.toArray(Integer[]::new));
    }
}
