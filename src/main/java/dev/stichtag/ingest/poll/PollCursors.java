package dev.stichtag.ingest.poll;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.StoredTable;
import dev.stichtag.history.watermark.PollProgress;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Json;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The polled tables' cursors and troubles, in the store. */
record PollCursors(StoreWriter store) {

    /**
     * @param restedMicros how long ago the last pass ended or failed
     * @param failure why the last attempt failed, if it did
     */
    record Entry(
            long step,
            @Nullable String method,
            PollCursor cursor,
            long restedMicros,
            @Nullable Long failingSinceMicros,
            @Nullable Long hangingSinceMicros,
            @Nullable String failure,
            List<String> warnings) {
        static final Entry NONE = new Entry(0, null, PollCursor.NEW, Long.MAX_VALUE, null, null, null, List.of());
    }

    /** Another pod has moved the cursor, so this one's page may be older than what is stored. */
    static final class Overtaken extends RuntimeException {
        Overtaken() {
            super("Another pod has moved the cursor", null, false, false);
        }
    }

    /** By table id, with an entry for each. */
    Map<Integer, Entry> load(List<StoredTable> tables) {
        Map<Integer, Entry> entries = new HashMap<>();
        tables.forEach(table -> entries.put(table.id(), Entry.NONE));
        store.rows(
                        "SELECT *, " + PollProgress.HANGING
                                + " AS hanging_us, micros(clock_timestamp()) - coalesce(ended_us, 0) AS rested_us FROM poll_cursor WHERE table_id = ANY ($1)",
                        (Object) entries.keySet().toArray(Integer[]::new))
                .forEach(row -> entries.put(row.getInteger("table_id"), entry(row)));
        return entries;
    }

    private static Entry entry(Row row) {
        PollCursor.Passed passed = row.getLong("passed_us") == null
                ? null
                : new PollCursor.Passed(row.getLong("passed_us"), row.getLong("mark"), row.getLong("mark_found_us"));
        PollCursor.Pass pass = row.getString("phase") == null
                ? null
                : new PollCursor.Pass(
                        Words.parse(PollCursor.Phase.class, row.getString("phase")),
                        row.getLong("pass_start_us"),
                        row.getLong("pass_mark"),
                        texts(row.getString("place")));
        return new Entry(
                row.getLong("step"),
                row.getString("method"),
                new PollCursor(passed, pass),
                row.getLong("rested_us"),
                row.getLong("failing_since_us"),
                row.getLong("hanging_us"),
                row.getString("failure"),
                texts(row.getString("warnings")));
    }

    private static List<String> texts(String json) {
        return ((List<?>) requireNonNull(Json.parse(json)))
                .stream().map(String::valueOf).toList();
    }

    /**
     * @param step that of the entry from which the page was read
     * @throws Overtaken which must undo the batch
     */
    static Uni<List<Row>> save(
            Batch batch, StoredTable table, long step, String method, PollCursor cursor, List<String> warnings) {
        PollCursor.Passed passed = cursor.passed();
        PollCursor.Pass pass = cursor.pass();
        Uni<List<Row>> saved = batch.ask(
                """
                INSERT INTO poll_cursor AS c (table_id, step, method, passed_us, mark, mark_found_us, phase, pass_start_us, pass_mark, place, warnings, ended_us)
                VALUES ($1, $2::bigint + 1, $3, $4, $5, $6, $7, $8, $9, $10, $11, micros(clock_timestamp()))
                ON CONFLICT (table_id) DO UPDATE SET step = excluded.step, method = $3, passed_us = $4, mark = $5, mark_found_us = $6,
                    phase = $7, pass_start_us = $8, pass_mark = $9, place = $10, warnings = $11, ended_us = excluded.ended_us,
                    failing_since_us = NULL, failure = NULL, asked_us = NULL
                WHERE c.step = $2 RETURNING step""",
                table.id(),
                step,
                method,
                passed == null ? null : passed.startMicros(),
                passed == null ? null : passed.mark(),
                passed == null ? null : passed.markFoundMicros(),
                pass == null ? null : Words.of(pass.phase()),
                pass == null ? null : pass.startMicros(),
                pass == null ? null : pass.mark(),
                Json.write(pass == null ? List.of() : pass.place()),
                Json.write(warnings));
        return saved.invoke(rows -> {
            if (rows.isEmpty()) {
                throw new Overtaken();
            }
        });
    }

    /** Notes that a page is being read, so that every pod can tell if it never comes. */
    void ask(StoredTable table, long step) {
        store.write("""
                INSERT INTO poll_cursor AS c (table_id, asked_us) VALUES ($1, micros(now()))
                ON CONFLICT (table_id) DO UPDATE SET asked_us = coalesce(c.asked_us, excluded.asked_us) WHERE c.step = $2""", table.id(), step);
    }

    void fail(StoredTable table, String why) {
        store.batch(batch -> batch.rows("""
                INSERT INTO poll_cursor AS c (table_id, failure, ended_us, failing_since_us) VALUES ($1, $2, micros(now()), micros(now()))
                ON CONFLICT (table_id) DO UPDATE SET failure = $2, asked_us = NULL, ended_us = excluded.ended_us,
                    failing_since_us = coalesce(c.failing_since_us, excluded.failing_since_us)""", table.id(), why));
    }
}
