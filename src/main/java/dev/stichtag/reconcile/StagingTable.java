package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Definition;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.history.StoredRecord;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.ByteWriter;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One table's snapshot, kept in the store while it is compared, so that neither memory nor the source's transaction
 * has to hold it. It has only what the contract admitted, so no protected value.
 *
 * <p>{@code <name>} has the source's rows. {@code <name>_odd} has the keys for which the stream's row is another: those
 * that differ, and those that have moved on since the snapshot.
 */
final class StagingTable {
    private static final List<String> NO_SLOTS = List.of();

    private final StoreWriter store;
    private final StoredTable table;
    private final String name;
    private final List<ServedView> views;
    private final long runId;
    private final List<StoredTable> staged;
    private final StagedImages images;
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
        images = new StagedImages(table, definition, views);
        execute("""
                CREATE UNLOGGED TABLE %1$s (key text COLLATE "C" NOT NULL, version text, row_values bytea, slots text, image text[], refusal text);
                CREATE UNLOGGED TABLE %1$s_odd (key text COLLATE "C" PRIMARY KEY, difference text, batch text[], stream text[], op text, version text, repair text,
                    wrong_from_us bigint, entities text[] COLLATE "C", tolerated boolean NOT NULL DEFAULT false, exceeded boolean NOT NULL DEFAULT false,
                    held boolean NOT NULL DEFAULT false);
                CREATE INDEX ON %1$s_odd USING gin (entities) WITH (fastupdate = off)""".formatted(name));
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

    StagedImages images() {
        return images;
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
        String statement =
                "INSERT INTO %s SELECT key, version, row_values, slots, CASE WHEN row_values IS NOT NULL THEN %s END, refusal FROM <rows>"
                        .formatted(name, images.addTo(bulk, each -> each.row.image));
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
                    .text("batch", row -> images.json(row.batch))
                    .text("stream", row -> images.json(row.stream))
                    .text("op", row -> row.repair == null ? null : row.repair.op.code())
                    .text("version", row -> row.repair == null ? null : version(row.repair.contract))
                    .text("repair", row -> row.repair == null ? null : Json.write(row.repair.values))
                    .bigint("wrong_from_us", row -> row.repair == null ? null : row.repair.wrongFromMicros);
            String statement =
                    """
                    INSERT INTO %s_odd SELECT key, difference, b, s, op, version, repair, wrong_from_us, ARRAY(
                        SELECT DISTINCT place || ' ' || md5(entity) FROM %s place, unnest(ARRAY[b[place], s[place]]) entity
                        WHERE difference IS NOT NULL AND entity IS NOT NULL)
                    FROM <rows>, LATERAL (SELECT %s AS b, %s AS s) i""".formatted(name, images.allEntityPlaces(), BulkRows.texts("batch"), BulkRows.texts("stream"));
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
        store.inBatch(batch -> batch.execute(statements));
    }

    private static @Nullable String version(@Nullable Contract contract) {
        return contract == null ? null : contract.version().toString();
    }
}
