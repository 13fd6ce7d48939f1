package dev.stichtag.harness;

import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A change of the bank as Debezium's PostgreSQL connector sends it, without a schema. Times are microseconds. */
public record Event(
        String table,
        String op,
        long lsn,
        long transaction,
        long eventMicros,
        long ingestionMicros,
        long id,
        Map<String, @Nullable Object> row) {
    /** The instant from which tests count. */
    public static final Instant START = Instant.parse("2026-03-02T09:00:00Z");

    public static Instant at(long seconds) {
        return START.plusSeconds(seconds);
    }

    /** A transaction of its own, so many seconds after the start, which are also its position and its id. */
    public static Event of(String table, String op, long seconds, long id, Map<String, @Nullable Object> row) {
        long micros = Micros.of(at(seconds));
        return new Event(table, op, seconds, seconds, micros, micros + 1000, id, row);
    }

    /** A payment that was booked at the start. */
    public static Event payment(String op, long seconds, long id, long account, String amount, String status) {
        return of(
                "payments",
                op,
                seconds,
                id,
                Fields.of("id", id)
                        .and("account_id", account)
                        .and("counterparty", "shop")
                        .and("amount", amount)
                        .and("status", status)
                        .and("memo", null)
                        .and("booked_at", START.toString()));
    }

    public static Event customer(String op, long seconds, long id, String riskTier) {
        return of(
                "customers",
                op,
                seconds,
                id,
                Fields.of("id", id)
                        .and("name", "Customer " + id)
                        .and("risk_tier", riskTier)
                        .and("country", "DE")
                        .and("notes", null));
    }

    public static Event account(String op, long seconds, long id, long customer) {
        return of(
                "accounts",
                op,
                seconds,
                id,
                Fields.of("id", id)
                        .and("customer_id", customer)
                        .and("currency", "EUR")
                        .and("status", "open"));
    }

    public static Event delete(String table, long seconds, long id) {
        return of(table, "d", seconds, id, Fields.of("id", id));
    }

    public static Event truncate(String table, long seconds) {
        return of(table, "t", seconds, 0, Map.of());
    }

    /** A transaction marker's line. */
    public static String marker(String status, long transaction, Instant commit, Map<String, Integer> counts) {
        List<Fields> collections = counts.entrySet().stream()
                .map(count ->
                        Fields.of("data_collection", "public." + count.getKey()).and("event_count", count.getValue()))
                .toList();
        return Json.write(Fields.of("topic", "bank.transaction")
                .and(
                        "payload",
                        Fields.of("status", status)
                                .and("id", transaction + ":1")
                                .and("data_collections", collections)
                                .and("ts_ms", commit.toEpochMilli())));
    }

    public Event with(String column, @Nullable Object value) {
        return new Event(
                table,
                op,
                lsn,
                transaction,
                eventMicros,
                ingestionMicros,
                id,
                Fields.copyOf(row).and(column, value instanceof Instant ? value.toString() : value));
    }

    public Event without(String column) {
        Fields rest = Fields.copyOf(row);
        rest.remove(column);
        return new Event(table, op, lsn, transaction, eventMicros, ingestionMicros, id, rest);
    }

    public Event atPosition(long position) {
        return new Event(table, op, position, transaction, eventMicros, ingestionMicros, id, row);
    }

    public Event inTransaction(long other) {
        return new Event(table, op, lsn, other, eventMicros, ingestionMicros, id, row);
    }

    public Event committed(Instant instant) {
        return new Event(table, op, lsn, transaction, Micros.of(instant), Micros.of(instant) + 1000, id, row);
    }

    public Event ingested(Instant instant) {
        return new Event(table, op, lsn, transaction, eventMicros, Micros.of(instant), id, row);
    }

    /** As a line whose before image is the other's row. */
    public String following(Event before) {
        return Json.write(Fields.of("topic", topic())
                .and("key", key())
                .and("payload", envelope().and("before", before.row)));
    }

    public String topic() {
        return "bank.public." + table;
    }

    public @Nullable Fields key() {
        return op.equals("t") ? null : Fields.of("id", row.getOrDefault("id", id));
    }

    public Fields envelope() {
        Fields source = Fields.of("version", "3.7.1.Final")
                .and("connector", "postgresql")
                .and("name", "bank")
                .and("ts_ms", eventMicros / 1000)
                .and("snapshot", Boolean.toString(op.equals("r")))
                .and("db", "core")
                .and("sequence", "[\"" + lsn + "\",\"" + lsn + "\"]")
                .and("ts_us", eventMicros)
                .and("ts_ns", eventMicros * 1000)
                .and("schema", "public")
                .and("table", table)
                .and("txId", transaction)
                .and("lsn", lsn)
                .and("xmin", null)
                .and("origin", null)
                .and("origin_lsn", null);
        return Fields.of("before", op.equals("d") ? row : null)
                .and("after", op.equals("d") || op.equals("t") ? null : row)
                .and("source", source)
                .and("transaction", null)
                .and("op", op)
                .and("ts_ms", ingestionMicros / 1000)
                .and("ts_us", ingestionMicros)
                .and("ts_ns", ingestionMicros * 1000);
    }

    /** Its line for {@code POST /v1/changes}. */
    @Override
    public String toString() {
        return Json.write(Fields.of("topic", topic()).and("key", key()).and("payload", envelope()));
    }
}
