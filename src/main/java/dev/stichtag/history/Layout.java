package dev.stichtag.history;

import dev.stichtag.source.debezium.RowEvidence;
import dev.stichtag.source.debezium.SnapshotVisibility;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.Workers;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What many records have in common, so that each holds its values by their places alone. See the table {@code layout}. */
record Layout(
        int contractId,
        List<String> slots,
        @Nullable List<String> beforeSlots,
        Set<String> unavailable,
        @Nullable String topic,
        @Nullable String physicalTable,
        RowEvidence.Form form,
        @Nullable SnapshotVisibility seen) {

    /** An id follows from the content, so it holds for every store, and after a restore. */
    private static final Map<Long, Layout> KNOWN = new ConcurrentHashMap<>();

    private static final int MOST_KNOWN = 10_000;

    long id() {
        String content = Json.write(Arrays.asList(
                contractId,
                slots,
                beforeSlots,
                new TreeSet<>(unavailable),
                topic,
                physicalTable,
                Words.of(form),
                Objects.toString(seen, null)));
        return ByteBuffer.wrap(Digest.of(content.getBytes(StandardCharsets.UTF_8)))
                .getLong();
    }

    /** In the order of their ids, so that two batches with the same new ones do not wait for each other. */
    static void store(Batch batch, Map<Layout, Long> ids) {
        new BulkRows<>(ids.keySet().stream()
                        .sorted(Comparator.comparing(ids::get))
                        .toList())
                .bigint("id", ids::get)
                .integer("contract_id", Layout::contractId)
                .text("slots", layout -> Json.write(layout.slots))
                .text("before_slots", layout -> layout.beforeSlots == null ? null : Json.write(layout.beforeSlots))
                .text("unavailable", layout -> Json.write(layout.unavailable))
                .text("kafka_topic", Layout::topic)
                .text("physical_table", Layout::physicalTable)
                .text("form", layout -> Words.of(layout.form))
                .text("seen", layout -> Objects.toString(layout.seen, null))
                .send(batch, """
                        INSERT INTO layout SELECT id, contract_id, %s, %s, %s, kafka_topic, physical_table, form, seen
                        FROM <rows> ON CONFLICT DO NOTHING""".formatted(
                        BulkRows.texts("slots"), BulkRows.texts("before_slots"), BulkRows.texts("unavailable")));
    }

    /** Those that these rows name in {@code layout_id}. */
    static Uni<Map<Long, Layout>> of(StoreReader sql, List<Row> rows) {
        Set<Long> ids = rows.stream().map(row -> row.getLong("layout_id")).collect(Collectors.toSet());
        Map<Long, Layout> layouts = new HashMap<>();
        ids.forEach(id -> layouts.computeIfAbsent(id, KNOWN::get));
        ids.removeAll(layouts.keySet());
        return ids.isEmpty()
                ? Uni.createFrom().item(layouts)
                : sql.ask("SELECT * FROM layout WHERE id = ANY($1)", (Object) ids.toArray(Long[]::new))
                        .emitOn(Workers.POOL)
                        .map(found -> {
                            if (KNOWN.size() > MOST_KNOWN) {
                                KNOWN.clear();
                            }
                            found.forEach(row -> layouts.put(
                                    row.getLong("id"), KNOWN.computeIfAbsent(row.getLong("id"), id -> of(row))));
                            return layouts;
                        });
    }

    private static Layout of(Row row) {
        String[] before = row.getArrayOfStrings("before_slots");
        String seen = row.getString("seen");
        return new Layout(
                row.getInteger("contract_id"),
                interned(row.getArrayOfStrings("slots")),
                before == null ? null : interned(before),
                Set.of(row.getArrayOfStrings("unavailable")),
                row.getString("kafka_topic"),
                row.getString("physical_table"),
                Words.parse(RowEvidence.Form.class, row.getString("form")),
                seen == null ? null : SnapshotVisibility.parse(seen));
    }

    /** See {@link CompactMap}. */
    private static List<String> interned(String[] slots) {
        return Stream.of(slots).map(String::intern).toList();
    }
}
