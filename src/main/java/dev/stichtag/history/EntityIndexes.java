package dev.stichtag.history;

import dev.stichtag.history.quarantine.QuarantineImpact;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.Words;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The entity indexes of the store: finding or creating one for a view, building it from history, and retiring it. */
public final class EntityIndexes {
    /** How long an entity index is kept up after the last pod that served from it. Longer than any rolling update's overlap. */
    private static final Duration KEPT = Duration.ofMinutes(30);

    private final StoreWriter store;
    private final Catalogs catalogs;

    /** An entity index that writers must keep up. While it is being built, they do so for the keys that it has reached. */
    record Live(
            EntityIndex entityIndex,
            boolean ready,
            @Nullable String builtThrough) {
        boolean covers(String key) {
            return ready || (builtThrough != null && Keys.compare(key, builtThrough) <= 0);
        }
    }

    public EntityIndexes(StoreWriter store, Catalogs catalogs) {
        this.store = store;
        this.catalogs = catalogs;
    }

    /** The table must be locked. */
    List<Live> live(Batch batch, int tableId) {
        return batch
                .rows(
                        "SELECT id, catalog_id, entity, columns, ready, built_through, entity_keys FROM grouping WHERE table_id = $1 AND retired_after IS NULL ORDER BY id",
                        tableId)
                .stream()
                .map(row -> {
                    StoredTable table = catalogs.load(batch, row.getInteger(1)).tables().values().stream()
                            .filter(each -> each.id() == tableId)
                            .findFirst()
                            .orElseThrow();
                    EntityIndex entityIndex = new EntityIndex(
                            row.getInteger(0),
                            table,
                            List.of(row.getArrayOfStrings(2)),
                            Stream.of(row.getArrayOfStrings(6))
                                    .map(ComparisonKey::parse)
                                    .toList(),
                            List.of(row.getArrayOfStrings(3)));
                    return new Live(entityIndex, row.getBoolean(4), row.getString(5));
                })
                .toList();
    }

    /** The id of an entity index for each {@link IndexSpec}, by its name. New ones are empty until they are built. */
    public Map<String, Integer> provide(StoredCatalog catalog) {
        return store.batch(batch -> {
            batch.lock("groupings");
            Map<String, Integer> ids = new TreeMap<>();
            Map<List<Object>, List<IndexSpec>> unserved = new LinkedHashMap<>();
            for (IndexSpec wanted : IndexSpec.of(catalog.catalog())) {
                StoredTable table = catalog.table(wanted.table());
                List<Row> found = batch.rows(
                        """
                        UPDATE grouping SET needed_us = micros(now()) WHERE id = (
                            SELECT id FROM grouping WHERE contract_id = $1 AND entity = $2 AND columns @> $3 AND purpose = $4 AND entity_keys = $5
                                AND retired_after IS NULL
                            ORDER BY ready DESC, id DESC LIMIT 1) RETURNING id""",
                        table.contractId(table.contract()),
                        wanted.entity().toArray(String[]::new),
                        wanted.columns().toArray(String[]::new),
                        Words.of(wanted.purpose()),
                        keyNames(wanted));
                found.forEach(row -> ids.put(wanted.name(), row.getInteger(0)));
                unserved.computeIfAbsent(
                                List.of(table.id(), wanted.entity(), wanted.keys(), wanted.purpose()),
                                key -> new ArrayList<>())
                        .add(wanted);
            }
            // Views with one entity move together, so that writers end up with one entity index for it.
            unserved.values().removeIf(alike -> alike.stream().allMatch(wanted -> ids.containsKey(wanted.name())));
            for (List<IndexSpec> alike : unserved.values()) {
                int id = create(batch, catalog, alike);
                alike.forEach(wanted -> ids.put(wanted.name(), id));
            }
            return ids;
        });
    }

    private static String[] keyNames(IndexSpec spec) {
        return spec.keys().stream().map(ComparisonKey::toString).toArray(String[]::new);
    }

    private static int create(Batch batch, StoredCatalog catalog, List<IndexSpec> alike) {
        IndexSpec first = alike.get(0);
        StoredTable table = catalog.table(first.table());
        int id = batch.row(
                        """
                        INSERT INTO grouping (table_id, contract_id, catalog_id, entity, columns, purpose, entity_keys, needed_us)
                        VALUES ($1, $2, $3, $4, $5, $6, $7, micros(now())) RETURNING id""",
                        table.id(),
                        table.contractId(table.contract()),
                        catalog.id(),
                        first.entity().toArray(String[]::new),
                        alike.stream()
                                .flatMap(wanted -> wanted.columns().stream())
                                .distinct()
                                .sorted()
                                .toArray(String[]::new),
                        Words.of(first.purpose()),
                        keyNames(first))
                .getInteger(0);
        batch.execute("""
                CREATE TABLE %1$s (LIKE delta INCLUDING INDEXES) INHERITS (delta);
                CREATE INDEX %1$s_batches ON %1$s USING brin (batch_id) WITH (pages_per_range = 32)""".formatted(EntityIndex.deltas(id)));
        alike.stream()
                .map(IndexSpec::time)
                .filter(Objects::nonNull)
                .distinct()
                .forEach(time -> batch.execute("CREATE INDEX ON %s (entity, (after ->> %s) COLLATE \"C\")"
                        .formatted(EntityIndex.deltas(id), SqlQuoting.literal(time))));
        return id;
    }

    /** Builds the next page of keys, holding up the table's writers for that long. Returns whether it is ready. */
    public boolean build(StoredTable table, int entityIndexId) {
        if (store.row("SELECT ready FROM grouping WHERE id = $1", entityIndexId).getBoolean(0)) {
            return true;
        }
        return store.batch(batch -> {
            batch.lockTables(List.of(table.id()), true);
            Live live = live(batch, table.id()).stream()
                    .filter(each -> each.entityIndex.id() == entityIndexId)
                    .findFirst()
                    .orElse(null);
            if (live == null || live.ready) {
                return live != null;
            }
            HistoryRecords records = new HistoryRecords(batch, table);
            SortedMap<String, List<Version>> page = records.pageAfter(live.builtThrough);
            if (page.isEmpty()) {
                QuarantineImpact.markAll(batch, live.entityIndex);
                batch.rows("UPDATE grouping SET ready = true WHERE id = $1", entityIndexId);
                return true;
            }
            replay(batch, live.entityIndex, records, page);
            batch.rows(
                    "UPDATE grouping SET built_through = $2, needed_us = micros(now()) WHERE id = $1",
                    entityIndexId,
                    page.lastKey());
            return false;
        });
    }

    /** Says that this pod uses these entity indexes. Returns false if one has been retired meanwhile. */
    public boolean keep(Set<Integer> ids) {
        return store.write(
                                "UPDATE grouping SET needed_us = micros(now()) WHERE id = ANY($1) AND retired_after IS NULL RETURNING id",
                                (Object) ids.toArray(Integer[]::new))
                        .size()
                == ids.size();
    }

    /** Stops keeping up what no pod uses and the newest definition does not name. Its deltas stay, for receipts. */
    public void retireUnused() {
        String unused = """
                retired_after IS NULL AND needed_us < micros(now()) - %d AND id::text NOT IN (
                    SELECT value FROM json_each_text((SELECT groupings::json FROM definition ORDER BY number DESC LIMIT 1)))""".formatted(Micros.of(KEPT));
        for (Row row : store.rows("SELECT id, table_id FROM grouping WHERE " + unused)) {
            store.batch(batch -> {
                batch.lock("groupings");
                batch.lockTables(List.of(row.getInteger(1)), true);
                return batch.rows(
                        "UPDATE grouping SET retired_after = (SELECT number FROM head) WHERE id = $1 AND " + unused,
                        row.getInteger(0));
            });
        }
    }

    /** A batch id and number up to which nothing more will be written to a table. */
    public record Horizon(long batchId, long number) {}

    /** Waits for the table's running batches, and holds up new ones for that long. */
    public Horizon horizon(int tableId) {
        return store.batch(batch -> {
            batch.lockTables(List.of(tableId), true);
            Row row = batch.row("SELECT (SELECT last_value FROM batch_id) AS id, number FROM head");
            return new Horizon(row.getLong("id"), row.getLong("number"));
        });
    }

    /** Held by whoever writes an entity index's packed chunks. */
    public static void lockPacking(Batch batch, int entityIndexId) {
        batch.lock("packing " + entityIndexId);
    }

    /** Derives an entity index's deltas anew, in one transaction that holds up the table's writers. */
    public void rebuild(StoredTable table, int entityIndexId) {
        store.batch(batch -> {
            lockPacking(batch, entityIndexId);
            batch.lockTables(List.of(table.id()), true);
            EntityIndex entityIndex = live(batch, table.id()).stream()
                    .map(Live::entityIndex)
                    .filter(each -> each.id() == entityIndexId)
                    .findFirst()
                    .orElseThrow();
            batch.id();
            batch.touches().rewrite();
            batch.execute("DELETE FROM %s; DELETE FROM repair_mark WHERE grouping_id = %2$d;"
                    .concat(" DELETE FROM contradiction WHERE scope = %2$d;")
                    .concat(
                            " DELETE FROM packed_chunk WHERE grouping_id = %2$d; DELETE FROM packing WHERE grouping_id = %2$d")
                    .formatted(EntityIndex.deltas(entityIndexId), entityIndexId));
            HistoryRecords records = new HistoryRecords(batch, table);
            for (SortedMap<String, List<Version>> page = records.pageAfter(null);
                    !page.isEmpty();
                    page = records.pageAfter(page.lastKey())) {
                replay(batch, entityIndex, records, page);
            }
            return true;
        });
    }

    private void replay(Batch batch, EntityIndex entityIndex, HistoryRecords records, Map<String, List<Version>> page) {
        Deltas deltas = new Deltas(
                batch,
                List.of(new Live(entityIndex, true, null)),
                VersionOrder.load(batch, entityIndex.table()),
                records,
                IndexListener.NONE);
        page.forEach((key, versions) -> deltas.replay(key, versions, entityIndex::isServedBy));
        deltas.flush();
    }
}
