package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Definition;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.history.IndexSpec;
import dev.stichtag.history.StoredRecord;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.ByteWriter;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One table's snapshot, kept in the store while it is compared, so that neither memory nor the source's transaction
 * has to hold it. It has only what the contract admitted, so no protected value.
 *
 * <p>{@code <name>} has the source's rows. {@code <name>_odd} has the keys for which the stream's row is another: those
 * that differ, and those that have moved on since the snapshot.
 *
 * <p>An image is an array of canonical text: a place for each of the contract's columns, and then one for each entity that the
 * row names. Of the columns, only those are filled that features and {@link OldRange} read.
 */
final class StagingTable {
    private static final List<String> NO_SLOTS = List.of();

    private final StoreWriter store;
    private final StoredTable table;
    private final String name;
    private final List<ServedView> views;
    private final long runId;
    private final List<StoredTable> staged;
    /** By place in an image. Null for a column that nothing reads. */
    private final List<@Nullable Function<RowImage, @Nullable String>> members = new ArrayList<>();

    private final Map<ServedView, List<Integer>> entityPlaces = new HashMap<>();
    /** Those of its first row. Only a row with others names its own. */
    private final AtomicReference<List<String>> usualSlots = new AtomicReference<>(NO_SLOTS);

    /** @param refusal why the contract refused the row, which then has nothing but its key */
    record SourceRow(
            String key,
            @Nullable Contract contract,
            @Nullable Map<String, @Nullable String> values,
            @Nullable RowImage image,
            @Nullable String refusal) {}

    /**
     * @param difference null if the row has only moved on
     * @param batch the row as it counts for the batch's features
     * @param stream the row as the stream has it at the snapshot's time
     * @param repair null if none may be made
     */
    record Odd(
            String key,
            @Nullable Fields difference,
            @Nullable RowImage batch,
            @Nullable RowImage stream,
            @Nullable Repair repair) {}

    /** @param wrongFromMicros the earliest instant at which the row may have been wrong; null if it only lacked values */
    record Repair(
            Op op,
            Contract contract,
            Map<String, @Nullable String> values,
            @Nullable Long wrongFromMicros) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Packed(
            SourceRow row,
            byte @Nullable [] values,
            @Nullable String slots) {}

    /** @param staged all tables of the snapshot */
    StagingTable(StoreWriter store, long runId, StoredTable table, Definition definition, List<StoredTable> staged) {
        this.store = store;
        this.runId = runId;
        this.table = table;
        this.staged = staged;
        name = nameOf(table);
        views = definition.views().values().stream()
                .filter(view -> view.table().id() == table.id())
                .toList();
        Set<String> read = new HashSet<>();
        OldRange.columns(table.contract()).forEach(column -> read.add(column.name()));
        for (IndexSpec each : IndexSpec.of(definition.catalog().catalog())) {
            if (each.table().equals(table.name())) {
                read.addAll(each.columns());
                read.addAll(each.purpose() == IndexSpec.Purpose.ROWS ? each.entity() : List.of());
            }
        }
        for (Column column : table.contract().columns()) {
            int index = members.size();
            members.add(read.contains(column.name()) ? image -> image.value(index) : null);
        }
        for (ServedView view : views) {
            entityPlaces.put(
                    view,
                    view.joins().groupings().stream()
                            .map(columns -> addEntity(view, columns))
                            .toList());
        }
        execute("""
                CREATE UNLOGGED TABLE %1$s (key text COLLATE "C" NOT NULL, version text, row_values bytea, slots text, image text[], refusal text);
                CREATE UNLOGGED TABLE %1$s_odd (key text COLLATE "C" PRIMARY KEY, difference text, batch text[], stream text[], op text, version text, repair text,
                    wrong_from_us bigint, entities text[] COLLATE "C", tolerated boolean NOT NULL DEFAULT false, exceeded boolean NOT NULL DEFAULT false,
                    held boolean NOT NULL DEFAULT false);
                CREATE INDEX ON %1$s_odd USING gin (entities) WITH (fastupdate = off)""".formatted(name));
    }

    private int addEntity(ServedView view, List<Column> columns) {
        if (view.joins().namesEntity()) {
            members.add(null);
            return members.size();
        }
        int[] entity = columns.stream()
                .map(Column::name)
                .mapToInt(table.contract()::indexOf)
                .toArray();
        members.add(image -> {
            String text = image.entity(entity);
            return text == null ? null : ComparisonKey.of(view.entityKeys(), text);
        });
        return members.size();
    }

    /** A column's place in an image of its table, counted from 1. */
    static int placeOf(StoredTable table, String column) {
        return table.contract()
                        .indexOf(requireNonNull(table.contract().column(column)).name())
                + 1;
    }

    StoredTable table() {
        return table;
    }

    List<ServedView> views() {
        return views;
    }

    String name() {
        return name;
    }

    /** Whether the same snapshot holds a table. */
    boolean isBeside(StoredTable other) {
        return staged.contains(other);
    }

    /** The name of a stage of the same snapshot. */
    String nameOf(StoredTable other) {
        return "staged_" + runId + "_" + other.id();
    }

    /** The places of an image that hold a view's entity, unless that is looked up: one, or one for each role. */
    List<Integer> entityPlaces(ServedView view) {
        return requireNonNull(entityPlaces.get(view));
    }

    void add(List<SourceRow> rows) {
        ByteWriter out = new ByteWriter();
        List<Packed> packed = rows.stream().map(row -> pack(row, out)).toList();
        BulkRows<Packed> bulk = new BulkRows<>(packed)
                .text("key", each -> each.row.key)
                .text("version", each -> version(each.row.contract))
                .bytes("row_values", Packed::values)
                .text("slots", Packed::slots)
                .text("refusal", each -> each.row.refusal);
        String statement = "INSERT INTO %s SELECT key, version, row_values, slots, %s, refusal FROM <rows>"
                .formatted(name, addImages(bulk));
        store.batch(batch -> bulk.run(batch, statement));
    }

    private Packed pack(SourceRow row, ByteWriter out) {
        if (row.values == null) {
            return new Packed(row, null, null);
        }
        List<String> slots = new ArrayList<>(row.values.size());
        byte[] values = StoredRecord.pack(out, row.key, row.values, slots);
        usualSlots.compareAndSet(NO_SLOTS, slots);
        return new Packed(row, values, slots.equals(usualSlots()) ? null : Json.write(slots));
    }

    List<String> usualSlots() {
        return requireNonNull(usualSlots.get());
    }

    /** Returns false if two rows have one key. */
    boolean seal() {
        try {
            execute("ALTER TABLE " + name + " ADD PRIMARY KEY (key)");
            return true;
        } catch (StoreFailures.Rejected e) {
            if (!e.isContention()) {
                throw e;
            }
            return false;
        }
    }

    Map<String, SourceRow> rows(List<String> keys) {
        return store
                .rows(
                        "SELECT key, version, row_values, refusal, " + BulkRows.texts("slots") + " AS slots FROM "
                                + name + " WHERE key = ANY($1)",
                        (Object) keys.toArray(String[]::new))
                .stream()
                .map(row -> {
                    String[] slots = row.getArrayOfStrings("slots");
                    Map<String, @Nullable String> values = row.getBuffer("row_values") == null
                            ? null
                            : StoredRecord.unpack(
                                    row.getBuffer("row_values"),
                                    row.getString("key"),
                                    slots == null ? usualSlots() : List.of(slots));
                    return new SourceRow(
                            row.getString(0),
                            contract(row.getString(1)),
                            values,
                            values == null ? null : RowImage.of(table.contract(), Change.ofValues(values)),
                            row.getString("refusal"));
                })
                .collect(Collectors.toMap(SourceRow::key, row -> row));
    }

    void clearOdd() {
        execute("TRUNCATE " + name + "_odd");
    }

    void addOdd(List<Odd> rows) {
        if (!rows.isEmpty()) {
            BulkRows<Odd> bulk = new BulkRows<>(rows)
                    .text("key", Odd::key)
                    .text("difference", row -> row.difference == null ? null : Json.write(row.difference))
                    .text("batch", row -> json(row.batch))
                    .text("stream", row -> json(row.stream))
                    .text("op", row -> row.repair == null ? null : row.repair.op.code())
                    .text("version", row -> row.repair == null ? null : version(row.repair.contract))
                    .text("repair", row -> row.repair == null ? null : Json.write(row.repair.values))
                    .bigint("wrong_from_us", row -> row.repair == null ? null : row.repair.wrongFromMicros);
            String statement = """
                    INSERT INTO %s_odd SELECT key, difference, b, s, op, version, repair, wrong_from_us, ARRAY(
                        SELECT DISTINCT place || ' ' || md5(entity) FROM generate_series(%d, %d) place, unnest(ARRAY[b[place], s[place]]) entity
                        WHERE difference IS NOT NULL AND entity IS NOT NULL)
                    FROM <rows>, LATERAL (SELECT %s AS b, %s AS s) i""".formatted(
                            name,
                            table.contract().columns().size() + 1,
                            members.size(),
                            BulkRows.texts("batch"),
                            BulkRows.texts("stream"));
            store.batch(batch -> bulk.run(batch, statement));
        }
    }

    @Nullable
    Contract contract(@Nullable String version) {
        return table.table().versions().stream()
                .filter(contract -> contract.version().toString().equals(version))
                .findFirst()
                .orElse(null);
    }

    void execute(String statements) {
        store.batch(batch -> {
            batch.execute(statements);
            return true;
        });
    }

    private static @Nullable String version(@Nullable Contract contract) {
        return contract == null ? null : contract.version().toString();
    }

    /** Sends the images as one column for each place, which spares both sides a parser. Gives the SQL of their array. */
    private String addImages(BulkRows<Packed> bulk) {
        List<String> places = new ArrayList<>();
        for (Function<RowImage, @Nullable String> member : members) {
            String column = "place" + places.size();
            places.add(member == null ? "NULL" : column);
            if (member != null) {
                bulk.text(column, each -> each.row.image == null ? null : member.apply(each.row.image));
            }
        }
        return "CASE WHEN row_values IS NOT NULL THEN ARRAY[" + String.join(", ", places) + "]::text[] END";
    }

    private @Nullable String json(@Nullable RowImage image) {
        return image == null
                ? null
                : Json.write(members.stream()
                        .<@Nullable String>map(member -> member == null ? null : member.apply(image))
                        .toList());
    }
}
