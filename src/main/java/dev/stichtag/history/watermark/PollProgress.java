package dev.stichtag.history.watermark;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.StoredTable;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Micros;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says what a polled source's watermark waits for. It reads the store alone, so it can tell of a poll that hangs. */
public final class PollProgress {
    /** The SQL for when a cursor's query was sent, if that is over three seconds ago and it has no answer. */
    public static final String HANGING = "CASE WHEN asked_us < micros(now()) - 3000000 THEN asked_us END";

    private PollProgress() {}

    private record Table(
            String name,
            @Nullable Long hangingSinceMicros,
            @Nullable Long failingSinceMicros,
            @Nullable String failure,
            boolean passed,
            boolean underWay) {
        static Table of(Row row) {
            return new Table(
                    row.getString("name"),
                    row.getLong("hanging_us"),
                    row.getLong("failing_since_us"),
                    row.getString("failure"),
                    row.getBoolean("passed"),
                    row.getBoolean("under_way"));
        }

        @Nullable
        String trouble() {
            if (failure != null) {
                return "polling " + name + " has been failing since " + Micros.text(requireNonNull(failingSinceMicros))
                        + ": " + failure;
            }
            return hangingSinceMicros == null
                    ? null
                    : "polling " + name + " hangs: its query of " + Micros.text(hangingSinceMicros)
                            + " has no answer yet; look for a lock on the table, a slow query or a silent connection";
        }

        @Nullable
        String work() {
            return passed && !underWay ? null : (passed ? "a" : "the first") + " pass over " + name + " has not ended";
        }
    }

    static String holding(StoreReader sql, List<StoredTable> polled) {
        List<Table> tables = new BulkRows<>(polled)
                        .text("name", StoredTable::name)
                        .integer("id", StoredTable::id)
                        .run(sql, """
                        SELECT r.name, %s AS hanging_us, c.failing_since_us, c.failure,
                               c.passed_us IS NOT NULL AS passed, c.phase IS NOT NULL AS under_way
                        FROM <rows> LEFT JOIN poll_cursor c ON c.table_id = r.id""".formatted(HANGING))
                        .stream()
                        .map(Table::of)
                        .toList();
        List<String> troubles = tables.stream()
                .map(Table::trouble)
                .filter(Objects::nonNull)
                .limit(3)
                .toList();
        return !troubles.isEmpty()
                ? String.join("; ", troubles)
                : tables.stream()
                        .flatMap(table -> Stream.ofNullable(table.work()))
                        .findFirst()
                        .orElse("polling works, and the next pass moves it");
    }
}
