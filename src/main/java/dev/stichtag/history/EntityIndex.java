package dev.stichtag.history;

import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.Batch;
import dev.stichtag.value.CompactMap;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A table's steps, arranged by an entity and cut down to the columns that its views read. */
public final class EntityIndex {
    /** The member of a delta's row that lists the columns whose values are not known. No column has this name. */
    public static final String UNKNOWN = "+";

    private static final int LONGEST_ENTITY = 500;

    private final int id;
    private final StoredTable table;
    private final int[] entity;
    private final List<ComparisonKey> keys;
    private final int[] columns;

    EntityIndex(int id, StoredTable table, List<String> entity, List<ComparisonKey> keys, List<String> columns) {
        this.keys = keys;
        this.id = id;
        this.table = table;
        this.entity = entity.stream().mapToInt(table.contract()::indexOf).toArray();
        this.columns = columns.stream().mapToInt(table.contract()::indexOf).toArray();
    }

    public int id() {
        return id;
    }

    public StoredTable table() {
        return table;
    }

    /** The relation that holds an entity index's deltas. */
    public static String deltas(int entityIndexId) {
        return "delta_" + entityIndexId;
    }

    /** An entity's text as deltas hold it. One too long for an index is replaced by its hash. */
    public static String stored(String entity) {
        return entity.length() <= LONGEST_ENTITY ? entity : Keys.digest(entity);
    }

    public @Nullable String entityOf(@Nullable RowImage image) {
        String text = image == null ? null : image.entity(entity);
        return text == null ? null : stored(ComparisonKey.of(keys, text));
    }

    /** Whether a change tells all that this entity index needs, without the version before. */
    boolean isServedBy(Change change) {
        RowImage image = RowImage.of(table.contract(), change);
        return IntStream.concat(IntStream.of(entity), IntStream.of(columns)).noneMatch(image::isUnchanged);
    }

    /** The needed columns as a JSON object of canonical text. Nulls are left out. */
    @Nullable
    String project(@Nullable RowImage image) {
        if (image == null) {
            return null;
        }
        Map<String, @Nullable Object> row = new CompactMap<>(columns.length);
        List<String> unknown = new ArrayList<>(0);
        for (int index : columns) {
            String name = table.contract().columns().get(index).name();
            String value = image.value(index);
            if (value != null) {
                row.put(name, value);
            } else if (!image.isKnown(index)) {
                unknown.add(name);
                row.put(UNKNOWN, unknown);
            }
        }
        return Json.write(row);
    }

    /** Runs a statement that reads an entity index's deltas by a range of batch ids. */
    public static List<Row> byBatch(Batch batch, int entityIndexId, String statement, Object... parameters) {
        batch.rows("SELECT brin_summarize_new_values($1::text::regclass)", deltas(entityIndexId) + "_batches");
        batch.execute("SET LOCAL enable_indexscan = off");
        List<Row> rows = batch.rows(statement, parameters);
        batch.execute("SET LOCAL enable_indexscan = on");
        return rows;
    }
}
