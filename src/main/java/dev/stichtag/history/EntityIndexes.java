package dev.stichtag.history;

import static java.util.Objects.requireNonNullElse;

import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.history.index.Sealer;
import dev.stichtag.history.quarantine.QuarantineImpact;
import dev.stichtag.project.view.Roles;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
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
    Uni<List<Live>> live(Batch batch, int tableId) {
        List<Live> all = new ArrayList<>();
        return batch.ask("SELECT * FROM grouping WHERE table_id = $1 AND retired_after IS NULL ORDER BY id", tableId)
                .chain(rows -> Sequence.each(
                        rows,
                        row -> catalogs.find(batch, row.getInteger("catalog_id"))
                                .invoke(catalog -> all.add(live(row, catalog, tableId)))))
                .replaceWith(all);
    }

    private Optional<Live> find(Batch batch, StoredTable table, int entityIndexId) {
        return batch.await(live(batch, table.id())).stream()
                .filter(each -> each.entityIndex.id() == entityIndexId)
                .findFirst();
    }

    /** All of a table that have deltas, by the last batch that they reflect. The table must be locked. */
    Map<Long, List<Live>> stored(Batch batch, int tableId) {
        return batch.rows("SELECT * FROM grouping WHERE table_id = $1 AND NOT pruned ORDER BY id", tableId).stream()
                .collect(Collectors.groupingBy(
                        row -> requireNonNullElse(row.getLong("retired_after"), Version.PENDING),
                        Collectors.mapping(
                                row -> live(row, catalogs.load(batch, row.getInteger("catalog_id")), tableId),
                                Collectors.toList())));
    }

    private static Live live(Row row, StoredCatalog catalog, int tableId) {
        StoredTable table = catalog.tableWithId(tableId).orElseThrow();
        EntityIndex entityIndex = new EntityIndex(
                row.getInteger("id"),
                table,
                List.of(row.getArrayOfStrings("entity")),
                Stream.of(row.getArrayOfStrings("entity_keys"))
                        .map(ComparisonKey::parse)
                        .toList(),
                List.of(row.getArrayOfStrings("columns")),
                List.of(row.getArrayOfStrings("roles")));
        return new Live(entityIndex, row.getBoolean("ready"), row.getString("built_through"));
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
                            SELECT id FROM grouping WHERE contract_id = $1 AND entity = $2 AND columns @> $3 AND purpose = $4 AND entity_keys = $5 AND roles = $6
                                AND retired_after IS NULL
                            ORDER BY ready DESC, id DESC LIMIT 1) RETURNING id""",
                        table.contractId(table.contract()),
                        wanted.entity().toArray(String[]::new),
                        wanted.columns().toArray(String[]::new),
                        Words.of(wanted.purpose()),
                        keyNames(wanted),
                        wanted.roles().toArray(String[]::new));
                found.forEach(row -> ids.put(wanted.name(), row.getInteger(0)));
                unserved.computeIfAbsent(
                                List.of(table.id(), wanted.entity(), wanted.keys(), wanted.purpose(), wanted.roles()),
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

    /** The id of one that tells the keys of each entity, as any with that entity does. A new one is empty until it is built. */
    public int provideAny(StoredCatalog catalog, IndexSpec wanted) {
        StoredTable table = catalog.table(wanted.table());
        return store.batch(batch -> {
            batch.lock("groupings");
            return batch.first(
                            row -> row.getInteger("id"),
                            """
                    UPDATE grouping SET needed_us = micros(now()) WHERE id = (SELECT id FROM grouping
                        WHERE contract_id = $1 AND entity = $2 AND entity_keys = $3 AND retired_after IS NULL ORDER BY ready DESC, id DESC LIMIT 1)
                    RETURNING id""",
                            table.contractId(table.contract()),
                            wanted.entity().toArray(String[]::new),
                            keyNames(wanted))
                    .orElseGet(() -> create(batch, catalog, List.of(wanted)));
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
                        INSERT INTO grouping (table_id, contract_id, catalog_id, entity, columns, purpose, entity_keys, roles, needed_us)
                        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, micros(now())) RETURNING id""",
                        table.id(),
                        table.contractId(table.contract()),
                        catalog.id(),
                        first.entity().toArray(String[]::new),
                        Stream.concat(
                                        alike.stream().flatMap(wanted -> wanted.columns().stream()),
                                        first.roles().stream().map(role -> Roles.COLUMN))
                                .distinct()
                                .sorted()
                                .toArray(String[]::new),
                        Words.of(first.purpose()),
                        keyNames(first),
                        first.roles().toArray(String[]::new))
                .getInteger(0);
        batch.execute("CREATE TABLE %s (LIKE delta INCLUDING INDEXES) INHERITS (delta)"
                .formatted(new DeltaReader(id).relation()));

        return id;
    }

    /** Builds the next page of keys, holding up the table's writers for that long. Returns whether it is ready. */
    public boolean build(StoredTable table, int entityIndexId) {
        if (store.row("SELECT ready FROM grouping WHERE id = $1", entityIndexId).getBoolean(0)) {
            return true;
        }
        return store.batch(batch -> {
            batch.lockTables(List.of(table.id()), true);
            Live live = find(batch, table, entityIndexId).orElse(null);
            if (live == null || live.ready) {
                return live != null;
            }
            String lastKey = replay(batch, live.entityIndex, live.builtThrough);
            if (lastKey == null) {
                QuarantineImpact.markAll(batch, live.entityIndex);
                ErasureMarks.inherit(batch, entityIndexId);
                batch.rows("UPDATE grouping SET ready = true WHERE id = $1", entityIndexId);
                return true;
            }

            batch.rows(
                    "UPDATE grouping SET built_through = $2, needed_us = micros(now()) WHERE id = $1",
                    entityIndexId,
                    lastKey);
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
                        "UPDATE grouping SET retired_after = (SELECT number FROM newest_batch) WHERE id = $1 AND "
                                + unused,
                        row.getInteger(0));
            });
        }
    }

    /** Empties those of a table that no batch from this one on has used, and those that none ever has. */
    public static void prune(Batch batch, StoredTable table, long firstNumber) {
        for (Row row : batch.rows(
                "UPDATE grouping SET pruned = true WHERE table_id = $1 AND NOT pruned AND retired_after IS NOT NULL AND (retired_after < $2 OR NOT ready) RETURNING id",
                table.id(),
                firstNumber)) {
            int id = row.getInteger("id");
            Sealer.lock(batch, id);
            batch.execute("""
                    TRUNCATE %s; DELETE FROM unsealed_delta WHERE grouping_id = %2$d; DELETE FROM repair_mark WHERE grouping_id = %2$d;
                    DELETE FROM contradiction WHERE scope = %2$d; DELETE FROM doubt WHERE scope = %2$d""".formatted(new DeltaReader(id).relation(), id));
        }
    }

    /** Derives an entity index's deltas anew, in one transaction that holds up the table's writers. */
    public void rebuild(StoredTable table, int entityIndexId) {
        store.inBatch(batch -> {
            Sealer.lock(batch, entityIndexId);
            batch.lockTables(List.of(table.id()), true);
            EntityIndex entityIndex = find(batch, table, entityIndexId).orElseThrow().entityIndex;
            batch.id();
            batch.touches().rewrite();
            batch.execute("DELETE FROM %s; DELETE FROM repair_mark WHERE grouping_id = %2$d;"
                    .concat(" DELETE FROM contradiction WHERE scope = %2$d;")
                    .concat(" DELETE FROM unsealed_delta WHERE grouping_id = %2$d")
                    .formatted(new DeltaReader(entityIndexId).relation(), entityIndexId));
            for (String key = replay(batch, entityIndex, null); key != null; ) {
                key = replay(batch, entityIndex, key);
            }
        });
    }
    /** Derives the deltas of the next keys. Returns the last of them, or null at the end of the table. */
    private static @Nullable String replay(Batch batch, EntityIndex entityIndex, @Nullable String afterKey) {
        StoredTable table = entityIndex.table();
        Deltas deltas = new Deltas(
                batch,
                List.of(new Live(entityIndex, true, null)),
                batch.await(VersionOrder.load(batch, table)),
                new HistoryRecords(batch, table),
                IndexListener.NONE);
        String lastKey =
                batch.await(deltas.replay(0, Version.PENDING).page(afterKey)).orElse(null);
        deltas.flush();
        return lastKey;
    }
}
