package dev.stichtag.history;

import static java.util.Objects.requireNonNull;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.KafkaCoordinates;
import dev.stichtag.source.debezium.LogPosition;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.source.debezium.RowEvidence;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.Workers;
import dev.stichtag.value.ByteReader;
import dev.stichtag.value.ByteWriter;
import dev.stichtag.value.CompactMap;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A record of history with where it came from, and its form in the store. */
public record StoredRecord(Version version, int contractId, KafkaCoordinates coordinates) {
    /** Selects one from a history relation {@code h}. */
    public static final String COLUMNS = """
            h.key, h.seq, h.top, h.batch_id, (SELECT b.number FROM batch b WHERE b.id = h.batch_id), h.op::text, h.origin::text,
            h.position, h.event_us, h.event_us + h.delay_us::bigint, h.transaction, h.layout_id, h.details, h.row_values, h.before_values""";

    /** Whether a record is {@linkplain Change#isErasedWhole erased whole}, so that its one value is a null. */
    public static final String ERASED_WHOLE = "row_values = '\\x00'";

    private static final byte[] NOTHING = {};

    /**
     * The order of inserts is the same for all writers, so that they do not wait for each other in a circle. In the keys' own
     * order, ids that count up would leave each page of the index half empty.
     */
    private static final Comparator<Packed> SCATTERED = (left, right) -> Integer.compare(left.place, right.place);

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Packed(
            int place, Version version, Change change, Long layoutId, byte[] details, byte[] before, byte[] values) {}

    public static void insert(Batch batch, String relation, List<StoredRecord> records) {
        Map<Layout, Long> layouts = new HashMap<>();
        ByteWriter out = new ByteWriter();
        List<Packed> rows = records.stream()
                .map(record -> record.pack(out, layouts))
                .sorted(SCATTERED)
                .toList();
        Layout.store(batch, layouts);
        new BulkRows<>(rows)
                .text("key", row -> row.change.key())
                .bigint("batch_id", row -> row.version.batchId())
                .bigint("event_us", row -> row.change.eventMicros())
                .bigint("delay_us", row -> row.change.ingestionMicros() - row.change.eventMicros())
                .bigint("layout_id", Packed::layoutId)
                .integer("seq", row -> row.version.seq())
                .integer("op", row -> (int) row.change.op().code().charAt(0))
                .integer("origin", row -> (int) row.change.origin().code().charAt(0))
                .flag("top", row -> row.version.top())
                .flag("partial", row -> !row.change.unavailable().isEmpty())
                .bytes("position", row -> LogPosition.bytesOf(row.change.position()))
                .text("transaction", row -> row.change.transaction())
                .bytes("details", Packed::details)
                .bytes("before_values", Packed::before)
                .bytes("row_values", Packed::values)
                .send(batch, """
                        INSERT INTO %s SELECT batch_id, event_us, layout_id, seq, op::"char", origin::"char", top, partial,
                            key, position, delay_us, transaction, details, before_values, row_values FROM <rows>""".formatted(relation));
    }

    private Packed pack(ByteWriter out, Map<Layout, Long> layouts) {
        Change change = version.change();
        RowEvidence evidence = change.evidence();
        List<String> slots = new ArrayList<>(change.values().size());
        byte[] values = pack(out, change.key(), change.values(), slots);
        List<String> beforeSlots = evidence.before() == null ? null : new ArrayList<>();
        byte[] before =
                beforeSlots == null ? NOTHING : pack(out, change.key(), requireNonNull(evidence.before()), beforeSlots);
        if (coordinates.partition() != null || coordinates.offset() != null || evidence.order() != null) {
            out.text(Objects.toString(coordinates.partition(), null))
                    .text(Objects.toString(coordinates.offset(), null))
                    .text(Objects.toString(evidence.order(), null));
        }
        Layout layout = new Layout(
                contractId,
                slots,
                beforeSlots,
                change.unavailable(),
                coordinates.topic(),
                evidence.table(),
                evidence.form(),
                change.seen());
        return new Packed(
                change.key().hashCode() * 0x9e3779b9,
                version,
                change,
                layouts.computeIfAbsent(layout, Layout::id),
                out.take(),
                before,
                values);
    }

    /**
     * A mark stands for a value that is the key.
     *
     * @param slots gets their names
     */
    public static byte[] pack(ByteWriter out, String key, Map<String, @Nullable String> values, List<String> slots) {
        values.forEach((slot, value) -> {
            slots.add(slot);
            if (key.equals(value)) {
                out.mark();
            } else {
                out.text(value);
            }
        });
        return out.take();
    }

    public static Map<String, @Nullable String> unpack(Buffer packed, String key, List<String> slots) {
        ByteReader in = new ByteReader(packed.getBytes());
        Map<String, @Nullable String> values = new CompactMap<>(slots.size());
        for (String slot : slots) {
            boolean isKey = in.isAtMark();
            String text = in.text();
            values.put(slot, isKey ? key : text);
        }
        return values;
    }

    /** @param statement selects {@link #COLUMNS} first. In place of values it may give null, for none */
    public static Uni<List<StoredRecord>> select(StoreReader sql, String statement, @Nullable Object... parameters) {
        return sql.ask(statement, parameters)
                .emitOn(Workers.POOL)
                .chain(rows -> Layout.of(sql, rows)
                        .map(layouts -> rows.stream()
                                .map(row -> of(row, requireNonNull(layouts.get(row.getLong(11)))))
                                .toList()));
    }

    /** By place, since this runs for every record. */
    private static StoredRecord of(Row row, Layout layout) {
        ByteReader details = new ByteReader(row.getBuffer(12).getBytes());
        KafkaCoordinates coordinates = coordinates(layout.topic(), details);
        Long order = number(details);
        Buffer values = row.getBuffer(13);
        Buffer before = row.getBuffer(14);
        Change change = new Change(
                row.getString(0),
                requireNonNull(Op.ofCode(row.getString(5))),
                Origin.ofCode(row.getString(6)),
                position(row.getBuffer(7)),
                row.getLong(8),
                row.getLong(9),
                row.getString(10),
                layout.seen(),
                values == null ? Map.of() : unpack(values, row.getString(0), layout.slots()),
                layout.unavailable(),
                new RowEvidence(
                        layout.physicalTable(),
                        order == null ? null : order.intValue(),
                        Objects.requireNonNullElse(coordinates.offset(), RowEvidence.NO_OFFSET),
                        before == null || layout.beforeSlots() == null
                                ? null
                                : unpack(before, row.getString(0), layout.beforeSlots()),
                        layout.form()));
        return new StoredRecord(
                new Version(
                        change,
                        row.getInteger(1),
                        row.getBoolean(2),
                        row.getLong(3),
                        Objects.requireNonNullElse(row.getLong(4), Version.PENDING)),
                layout.contractId(),
                coordinates);
    }

    public static @Nullable LogPosition position(@Nullable Buffer stored) {
        return stored == null ? null : LogPosition.ofBytes(stored.getBytes());
    }

    /** @param details at their start */
    static KafkaCoordinates coordinates(@Nullable String topic, ByteReader details) {
        Long partition = number(details);
        return new KafkaCoordinates(topic, partition == null ? null : partition.intValue(), number(details));
    }

    private static @Nullable Long number(ByteReader details) {
        String text = details.hasMore() ? details.text() : null;
        return text == null ? null : Long.valueOf(text);
    }
}
