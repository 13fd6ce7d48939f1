package dev.stichtag.history.erasure;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Subject;
import dev.stichtag.store.PageOfRows;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A hold keeps all versions of a table's rows, or of the rows that have ever led to a subject. Not for the event loop. */
public record Holds(ErasureParts parts) {
    private static final String SELECT =
            "SELECT h.*, encode(key_hash, 'hex') AS hex, (SELECT name FROM source_table WHERE id = h.table_id) AS table_name FROM hold h ";

    /** @param key only until it is lifted */
    public record Hold(
            long id,
            @Nullable String subject,
            @Nullable String key,
            @Nullable String keyHash,
            @Nullable String table,
            String reason,
            String caller,
            Instant placed,
            @Nullable Instant lifted,
            @Nullable String liftedBy) {}

    public record HoldPage(List<Hold> holds, @Nullable String next) {}

    /** Returns its id. The subject need have no row yet. */
    public long place(String subjectName, List<String> key, String reason, String caller) {
        Subject subject = parts.subject(subjectName);
        return place(subject.name(), parts.owner(subject, key), null, reason, caller);
    }

    public long place(StoredTable table, String reason, String caller) {
        return place(null, null, table.id(), reason, caller);
    }

    private long place(
            @Nullable String subject, @Nullable String owner, @Nullable Integer tableId, String reason, String caller) {
        return parts.inTurn(batch -> batch.row(
                        "INSERT INTO hold (subject, key, key_hash, table_id, reason, caller, placed_us) VALUES ($1, $2, "
                                + ErasureMarks.hash("$2") + ", $3, $4, $5, micros(clock_timestamp())) RETURNING id",
                        subject,
                        owner,
                        tableId,
                        reason,
                        caller)
                .getLong("id"));
    }

    /** What has waited for it goes on. Lifting it again changes nothing. */
    public void lift(long id, String caller) {
        show(id);
        parts.inTurn(batch -> {
            if (batch.anyRow(
                    "UPDATE hold SET key = NULL, lifted_us = micros(clock_timestamp()), lifted_by = $2 WHERE id = $1 AND lifted_us IS NULL RETURNING id",
                    id,
                    caller)) {
                batch.send(
                        "UPDATE erasure SET state = 'planned', hold_id = NULL WHERE hold_id = $1 AND state <> 'done'",
                        id);
                batch.send("UPDATE horizon SET passing = true, done_through = NULL");
            }
            return id;
        });
    }

    public Hold show(long id) {
        return parts.store()
                .first(Holds::describe, SELECT + "WHERE id = $1", id)
                .orElseThrow(() -> UserError.notFound(
                        "unknown_hold", "the id of a hold", Long.toString(id), "List them at /v1/holds."));
    }

    /** Oldest first. */
    public HoldPage list(boolean liftedToo, long afterId, int limit) {
        PageOfRows page = PageOfRows.read(
                parts.store(),
                SELECT + "WHERE id > $1 AND ($2 OR lifted_us IS NULL) ORDER BY id LIMIT $3",
                PageOfRows.WHOLE_ROW,
                limit,
                afterId,
                liftedToo,
                limit + 1L);
        return new HoldPage(page.rows().stream().map(Holds::describe).toList(), page.nextId());
    }

    private static Hold describe(Row row) {
        return new Hold(
                row.getLong("id"),
                row.getString("subject"),
                row.getString("key"),
                row.getString("hex"),
                row.getString("table_name"),
                row.getString("reason"),
                row.getString("caller"),
                Micros.instant(row.getLong("placed_us")),
                Micros.instantOrNull(row.getLong("lifted_us")),
                row.getString("lifted_by"));
    }
}
