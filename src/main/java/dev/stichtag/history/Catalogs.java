package dev.stichtag.history;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.Catalog;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.OdcsReader;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.contract.VersionNumber;
import dev.stichtag.project.view.FeatureSet;
import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.store.Workers;
import dev.stichtag.value.Digest;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Records catalogs and their contract versions in the store, and reads them back. */
public final class Catalogs {
    private final StoreWriter store;
    private final Map<Integer, StoredCatalog> loaded = new ConcurrentHashMap<>();

    public Catalogs(StoreWriter store) {
        this.store = store;
    }

    private record Recorded(String table, String source, VersionNumber version, String fingerprint, int catalogId) {
        static Recorded of(Row row) {
            return new Recorded(
                    row.getString(0),
                    row.getString(1),
                    requireNonNull(VersionNumber.parse(row.getString(2))),
                    row.getString(3),
                    row.getInteger(4));
        }
    }

    /**
     * Records a project's catalog, together with the older contract versions that its folder no longer has.
     *
     * @throws Mistakes.Found if it contradicts what is recorded
     */
    public StoredCatalog record(Catalog project) {
        int id = store.batch(batch -> {
            batch.lock("catalog");
            List<Recorded> recorded = batch.list(Recorded::of, """
                            SELECT t.name, s.name, c.version, c.fingerprint, c.catalog_id
                            FROM contract c JOIN source_table t ON t.id = c.table_id JOIN source s ON s.id = t.source_id ORDER BY c.id""");
            Mistakes mistakes = new Mistakes();
            Catalog catalog = withRecordedVersions(batch, project, recorded, mistakes);
            Map<Integer, Catalog> reread = new HashMap<>();
            recorded.forEach(version -> compare(catalog, asMeantToday(batch, version, reread), recorded, mistakes));
            catalog.featureSets().values().forEach(set -> record(batch, set, mistakes));
            mistakes.throwIfAny();
            return insert(batch, catalog);
        });
        return load(store, id);
    }

    /** A version means one list of features for good, also after its file was gone for a while. */
    private static void record(Batch batch, FeatureSet set, Mistakes mistakes) {
        String[] members = set.members().toArray(String[]::new);
        batch.send("INSERT INTO feature_set VALUES (lower($1), $2) ON CONFLICT DO NOTHING", set.reference(), members);
        String[] recorded = batch.row("SELECT members FROM feature_set WHERE reference = lower($1)", set.reference())
                .getArrayOfStrings("members");
        if (!Arrays.equals(members, recorded)) {
            mistakes.add(
                    set.place(),
                    "The store holds " + set.reference() + " as " + String.join(", ", recorded),
                    "Undo the edit, and add a new version.");
        }
    }

    private Catalog withRecordedVersions(StoreReader sql, Catalog project, List<Recorded> recorded, Mistakes mistakes) {
        SortedMap<String, String> files = new TreeMap<>(project.files());
        for (Recorded old : recorded) {
            if (project.hasLeftBehind(old.table, old.source, old.version)) {
                Catalog origin = load(sql, old.catalogId).catalog();
                Contract contract = requireNonNull(version(origin.table(old.table), old.version));
                files.put(
                        Catalog.recordedPath(contract),
                        requireNonNull(
                                origin.files().get(contract.heading().place().file())));
            }
        }
        return files.size() == project.files().size() ? project : Catalog.read(project.dialects(), files, mistakes);
    }

    /** A revision may read the same file as other types, and that is no edit. */
    private Recorded asMeantToday(StoreReader sql, Recorded old, Map<Integer, Catalog> reread) {
        Catalog today = reread.computeIfAbsent(old.catalogId, id -> {
            Catalog origin = load(sql, id).catalog();
            return origin.revision() == OdcsReader.REVISION
                    ? origin
                    : Catalog.read(origin.dialects(), origin.files(), new Mistakes());
        });
        Contract contract = requireNonNull(version(today.table(old.table), old.version));
        return new Recorded(old.table, old.source, old.version, contract.fingerprint(), old.catalogId);
    }

    private static void compare(Catalog catalog, Recorded old, List<Recorded> recorded, Mistakes mistakes) {
        Table table = catalog.tables().get(old.table);
        if (table == null) {
            return;
        }
        if (!table.source().equals(old.source)) {
            mistakes.add(
                    table.contract().heading().place(),
                    "The store holds " + old.table + " as a table of the source " + old.source,
                    "Keep the source's name, or give the table a new one.");
            return;
        }
        for (Contract contract : table.versions()) {
            FileLine place = contract.heading().place();
            if (contract.version().equals(old.version)
                    && !contract.fingerprint().equals(old.fingerprint)) {
                mistakes.add(
                        place,
                        "Version " + old.version + " of " + old.table
                                + " is recorded in the store with other columns, types or rules",
                        "Undo the edit, or raise 'version'.");
            } else if (contract.version().compareTo(old.version) < 0
                    && recorded.stream()
                            .noneMatch(other ->
                                    other.table.equals(old.table) && other.version.equals(contract.version()))) {
                mistakes.add(
                        place,
                        "Version " + contract.version() + " of " + old.table + " is new, but lower than the recorded "
                                + old.version,
                        "Give it a higher 'version'.");
            }
        }
    }

    private static @Nullable Contract version(Table table, VersionNumber version) {
        return table.versions().stream()
                .filter(contract -> contract.version().equals(version))
                .findFirst()
                .orElse(null);
    }

    private static int insert(Batch batch, Catalog catalog) {
        String content = catalog.toJson();
        List<Row> existing = batch.rows("SELECT id FROM catalog WHERE digest = $1", Digest.hex(content));
        if (!existing.isEmpty()) {
            return existing.get(0).getInteger(0);
        }
        int id = batch.row(
                        "INSERT INTO catalog (batch_id, digest, content) VALUES ($1, $2, $3) RETURNING id",
                        batch.id(),
                        Digest.hex(content),
                        content)
                .getInteger(0);
        for (String source : catalog.dialects().keySet()) {
            batch.rows(
                    "INSERT INTO source (name) SELECT $1 WHERE NOT EXISTS (SELECT FROM source WHERE name = $1)",
                    source);
        }
        for (Table table : catalog.tables().values()) {
            for (Row created : batch.rows("""
                    INSERT INTO source_table (source_id, name) SELECT id, $2 FROM source
                    WHERE name = $1 AND NOT EXISTS (SELECT FROM source_table WHERE name = $2) RETURNING id""", table.source(), table.name())) {
                batch.execute("CREATE TABLE history_%d (LIKE history INCLUDING INDEXES) INHERITS (history)"
                        .formatted(created.getInteger(0)));
            }
            for (Contract contract : table.versions()) {
                batch.rows("""
                        INSERT INTO contract (batch_id, table_id, version, fingerprint, catalog_id)
                        SELECT $1, id, $3, $4, $5 FROM source_table WHERE name = $2 ON CONFLICT DO NOTHING""", batch.id(), table.name(), contract.version().toString(), contract.fingerprint(), id);
            }
        }
        return id;
    }

    /** Not for the event loop. */
    public StoredCatalog load(StoreReader sql, int id) {
        return sql.await(find(sql, id));
    }

    Uni<StoredCatalog> find(StoreReader sql, int id) {
        StoredCatalog known = loaded.get(id);
        return known != null
                ? Uni.createFrom().item(known)
                : Uni.combine()
                        .all()
                        .unis(
                                sql.ask("SELECT content FROM catalog WHERE id = $1", id),
                                sql.ask("SELECT name, id FROM source"),
                                sql.ask(
                                        "SELECT t.name, t.id, t.source_id, c.version, c.id FROM source_table t JOIN contract c ON c.table_id = t.id"))
                        .asTuple()
                        .emitOn(Workers.POOL)
                        .map(rows -> read(
                                id,
                                Catalog.fromJson(rows.getItem1().get(0).getString(0)),
                                rows.getItem2(),
                                rows.getItem3()));
    }

    private StoredCatalog read(int id, Catalog catalog, List<Row> sources, List<Row> contracts) {
        Map<String, Integer> sourceIds = new TreeMap<>();
        sources.forEach(row -> sourceIds.put(row.getString(0), row.getInteger(1)));
        Map<String, StoredTable> tables = new TreeMap<>();
        for (Row row : contracts) {
            Table table = catalog.tables().get(row.getString(0));
            if (table != null) {
                tables.computeIfAbsent(
                                table.name(),
                                name -> new StoredTable(row.getInteger(1), row.getInteger(2), table, new HashMap<>()))
                        .contractIds()
                        .put(requireNonNull(VersionNumber.parse(row.getString(3))), row.getInteger(4));
            }
        }
        StoredCatalog stored = new StoredCatalog(id, catalog, sourceIds, tables);
        loaded.put(id, stored);
        return stored;
    }
}
