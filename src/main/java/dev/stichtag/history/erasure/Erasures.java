package dev.stichtag.history.erasure;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.project.Subject;
import dev.stichtag.store.Batch;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.PageOfRows;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Takes requests to erase a subject, and keeps the record of all erasures. {@link Eraser} does them. Not for the event loop. */
public record Erasures(ErasureParts parts) {
    /** A request waits so long for an index that is being built. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final String SELECT =
            "SELECT e.*, encode(key_hash, 'hex') AS hex, records::text AS counts, (SELECT name FROM source_table WHERE id = e.table_id) AS table_name FROM erasure e ";

    /**
     * It holds no value of its subject.
     *
     * @param state planned, held, running or done
     * @param table with {@code columns}, in place of a subject, for columns that are dropped
     * @param hold the one that it waits for
     * @param records how many it has changed, by table
     */
    public record Erasure(
            long id,
            String state,
            @Nullable String subject,
            @Nullable String keyHash,
            @Nullable String table,
            @Nullable List<String> columns,
            String reason,
            String caller,
            Instant requested,
            @Nullable Instant ended,
            @Nullable Long hold,
            Map<String, Long> records) {}

    /** @param subjects the kinds that this pod's project declares */
    public record ErasurePage(
            List<Erasure> erasures,
            Set<String> subjects,
            @Nullable String next) {}

    /** @param hold one that the erasure would wait for */
    public record Planned(
            String subject,
            String owner,
            ErasurePlan plan,
            @Nullable Long hold) {}

    /** @throws UserError if there is no such subject */
    public Planned plan(String subjectName, List<String> key) {
        Subject subject = parts.subject(subjectName);
        String owner = parts.owner(subject, key);
        Link top = Link.of(subject, parts.catalog());
        Map<Long, DeltaReader> indexes;
        try {
            indexes = new OwnerIndexes(parts).provide(top, PATIENCE);
        } catch (OwnerIndexes.Building e) {
            throw UserError.unavailable(
                    "index_building",
                    "the indexes by which a subject's rows are found",
                    String.valueOf(e.getMessage()),
                    "Try again shortly.");
        }
        // In a batch, since a busy subject takes longer than a read may.
        return parts.store().batch(batch -> {
            ErasurePlan plan = KnownAt.despiteRewrites(batch, () -> new ErasurePlan(parts, batch, top, indexes, owner));
            Row known = batch.row(
                    "SELECT h.hash, EXISTS (SELECT FROM erasure WHERE key_hash = h.hash AND subject = $2) FROM (SELECT "
                            + ErasureMarks.hash("$1") + " AS hash) h",
                    owner,
                    subject.name());
            if (!plan.hasFoundRows() && !known.getBoolean("exists")) {
                throw UserError.notFound(
                        "unknown_subject_key",
                        "the key of a " + subject.name() + " that the store has a row of",
                        "another",
                        "Check the key. Nothing was changed.");
            }
            Long own = new HeldRows(parts, batch).onSubject(subject.name(), known.getBuffer("hash"), top);
            return new Planned(subject.name(), owner, plan, own != null ? own : plan.hold());
        });
    }

    /** Returns the erasure's id. It is done in the background. */
    public long request(Planned planned, String reason, String caller) {
        Map<String, Long> none = new TreeMap<>(planned.plan.records());
        none.replaceAll((table, count) -> 0L);
        return parts.inTurn(batch -> {
            Long hold = batch.row("SELECT (SELECT id FROM hold WHERE id = $1 AND lifted_us IS NULL)", planned.hold)
                    .getLong(0);
            return batch.row(
                            "INSERT INTO erasure (subject, key, key_hash, reason, caller, requested_us, state, hold_id, records) VALUES ($1, $2, "
                                    + ErasureMarks.hash("$2")
                                    + ", $3, $4, micros(clock_timestamp()), $5, $6, $7::text::jsonb) RETURNING id",
                            planned.subject,
                            planned.owner,
                            reason,
                            caller,
                            hold == null ? "planned" : "held",
                            hold,
                            Json.write(none))
                    .getLong("id");
        });
    }

    static void count(Batch batch, long id, StoredTable table, long records) {
        batch.send(
                "UPDATE erasure SET records = records || jsonb_build_object($2::text, coalesce((records ->> $2::text)::bigint, 0) + $3) WHERE id = $1",
                id,
                table.name(),
                records);
    }

    /** While one is, the stream is in part erased, and cannot be compared with its source. */
    public static boolean isAnyRunning(StoreWriter store) {
        return store.batch(batch -> {
            batch.lock(ErasureParts.LOCK);
            return batch.row("SELECT EXISTS (SELECT FROM erasure WHERE state <> 'done' AND state = 'running')")
                    .getBoolean(0);
        });
    }

    public Erasure show(long id) {
        return parts.store()
                .first(Erasures::describe, SELECT + "WHERE id = $1", id)
                .orElseThrow(() -> UserError.notFound(
                        "unknown_erasure", "the id of an erasure", Long.toString(id), "List them at /v1/erasures."));
    }

    /** Oldest first. */
    public ErasurePage list(long afterId, int limit) {
        return page("WHERE id > $1 ORDER BY id LIMIT $2", limit, afterId, limit + 1L);
    }

    /** Those of one subject. */
    public ErasurePage list(String subjectName, List<String> key, long afterId, int limit) {
        Subject subject = parts.subject(subjectName);
        return page(
                "WHERE id + 0 > $1 AND subject = $3 AND key_hash = " + ErasureMarks.hash("$4")
                        + " ORDER BY id + 0 LIMIT $2",
                limit,
                afterId,
                limit + 1L,
                subject.name(),
                parts.owner(subject, key));
    }

    private ErasurePage page(String condition, int limit, Object... parameters) {
        PageOfRows page = PageOfRows.read(parts.store(), SELECT + condition, PageOfRows.WHOLE_ROW, limit, parameters);
        return new ErasurePage(
                page.rows().stream().map(Erasures::describe).toList(),
                parts.project().subjects().keySet(),
                page.nextId());
    }

    private static Erasure describe(Row row) {
        Map<String, Long> records = new TreeMap<>();
        Json.parseObject(row.getString("counts"))
                .forEach((table, count) -> records.put(table, (Long) requireNonNull(count)));
        String[] columns = row.getArrayOfStrings("columns");
        return new Erasure(
                row.getLong("id"),
                row.getString("state"),
                row.getString("subject"),
                row.getString("hex"),
                row.getString("table_name"),
                columns == null ? null : List.of(columns),
                row.getString("reason"),
                row.getString("caller"),
                Micros.instant(row.getLong("requested_us")),
                Micros.instantOrNull(row.getLong("ended_us")),
                row.getLong("hold_id"),
                records);
    }
}
