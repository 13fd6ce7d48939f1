package dev.stichtag.history.watermark;

import dev.stichtag.history.StoredTable;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Micros;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Says what a polled source's watermark waits for. It reads the store alone, so it can tell of a poll that hangs. */
public final class PollProgress {
    /** The SQL for when a cursor's query was sent, if that is over three seconds ago and it has no answer. */
    public static final String HANGING = "CASE WHEN asked_us < micros(now()) - 3000000 THEN asked_us END";

    private PollProgress() {}

    static String holding(StoreReader sql, List<StoredTable> polled) {
        List<Row> tables = new BulkRows<>(polled)
                .text("name", StoredTable::name)
                .integer("id", StoredTable::id)
                .run(sql, """
                        SELECT r.name, %s AS hanging_us, c.failing_since_us, c.failure,
                               c.passed_us IS NOT NULL AS passed, c.phase IS NOT NULL AS under_way
                        FROM <rows> LEFT JOIN poll_cursor c ON c.table_id = r.id""".formatted(HANGING));
        List<String> troubles = tables.stream()
                .map(PollProgress::trouble)
                .filter(Objects::nonNull)
                .limit(3)
                .toList();
        return !troubles.isEmpty()
                ? String.join("; ", troubles)
                : tables.stream()
                        .filter(table -> !table.getBoolean("passed") || table.getBoolean("under_way"))
                        .map(table -> (table.getBoolean("passed") ? "a" : "the first") + " pass over "
                                + table.getString("name") + " has not ended")
                        .findFirst()
                        .orElse("polling works, and the next pass moves it");
    }

    private static @Nullable String trouble(Row table) {
        String polling = "polling " + table.getString("name");
        if (table.getString("failure") != null) {
            return polling + " has been failing since " + Micros.text(table.getLong("failing_since_us")) + ": "
                    + table.getString("failure");
        }
        return table.getLong("hanging_us") == null
                ? null
                : polling + " hangs: its query of " + Micros.text(table.getLong("hanging_us"))
                        + " has no answer yet; look for a lock on the table, a slow query or a silent connection";
    }
}
