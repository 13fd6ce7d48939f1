package dev.stichtag.history.erasure;

import static java.util.Objects.requireNonNullElse;

import dev.stichtag.history.EntityIndexes;
import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.ExpiredVersions;
import dev.stichtag.history.Horizon;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.project.Retention;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.yaml.Durations;
import dev.stichtag.store.Batch;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Moves each table's {@link Horizon}, and then passes over its keys to drop what lies before it. Reads are refused before
 * anything is dropped. For one thread.
 */
public final class RetentionJob {
    /** A horizon moves by a tenth of its age at a time, but at least so often. */
    private static final Duration LONGEST_STEP = Duration.ofDays(1);

    /** Reads that began before a horizon moved have ended after this. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    private final ErasureParts parts;

    private final Map<StoredTable, Retention> tables = new LinkedHashMap<>();
    private boolean lifted;

    public RetentionJob(ErasureParts parts) {
        this.parts = parts;

        parts.project()
                .retention()
                .forEach((name, retention) -> tables.put(parts.catalog().table(name), retention));
    }

    /** Returns whether more is waiting. */
    public boolean step(Instant now) {
        if (!lifted) {
            // Rows that no longer age may be loaded again.
            parts.store()
                    .write(
                            "UPDATE horizon SET by_column = NULL WHERE by_column IS NOT NULL AND table_id <> ALL($1)",
                            (Object) tables.entrySet().stream()
                                    .filter(each -> each.getValue().by() != null)
                                    .map(each -> each.getKey().id())
                                    .toArray(Integer[]::new));
            lifted = true;
        }
        if (tables.isEmpty() || !parts.settled().getAsBoolean()) {
            return false;
        }
        boolean more = false;
        for (Map.Entry<StoredTable, Retention> each : tables.entrySet()) {
            more |= step(each.getKey(), each.getValue(), now);
        }
        return more;
    }

    private boolean step(StoredTable table, Retention retention, Instant now) {
        Row state = parts.store().row("""
                SELECT h.*, (SELECT %s FROM watermark w WHERE w.source_id = $2 ORDER BY number DESC LIMIT 1) AS watermark_us FROM (SELECT) one LEFT JOIN horizon h ON h.table_id = $1""".formatted(Watermarks.ofTable("w", "$1")), table.id(), table.sourceId());
        long sinceMoved = Micros.of(now) - requireNonNullElse(state.getLong("moved_us"), 0L);
        if (Boolean.TRUE.equals(state.getBoolean("passing"))) {
            return sinceMoved >= Micros.of(GRACE) && pass(table, retention, state);
        }
        Duration step = Stream.of(retention.age(), retention.receipts())
                .filter(Objects::nonNull)
                .map(length -> Retention.roughly(length).dividedBy(10))
                .reduce(LONGEST_STEP, BinaryOperator.minBy(Comparator.naturalOrder()));
        Durations.Length age = retention.age();
        // A stream that is behind keeps its watermark answerable.
        Long horizon = age == null
                ? null
                : Math.min(
                        Retention.before(now, age), requireNonNullElse(state.getLong("watermark_us"), Long.MAX_VALUE));
        boolean due = sinceMoved >= Micros.of(step)
                || (horizon != null
                        && horizon - Micros.of(step)
                                >= requireNonNullElse(state.getLong("versions_us"), Long.MIN_VALUE));
        return due && unlessHeld(table, batch -> move(batch, table, retention, horizon, now));
    }

    private boolean unlessHeld(StoredTable table, Consumer<Batch> work) {
        return parts.inTurn(batch -> {
            boolean free = new HeldRows(parts, batch).onTable(table.id()) == null
                    && !parts.reconciling().getAsBoolean();
            if (free) {
                work.accept(batch);
            }
            return free;
        });
    }

    /** It takes a batch, since pods keep what they know of the newest. */
    private static void move(Batch batch, StoredTable table, Retention retention, @Nullable Long horizon, Instant now) {
        Durations.Length receipts = retention.receipts();
        Column by = retention.by();
        batch.id();
        batch.send(
                """
                INSERT INTO horizon AS h VALUES ($1, $2, $3, $4,
                    coalesce((SELECT number FROM batch WHERE stored_us <= greatest($2::bigint, $5::bigint) ORDER BY stored_us DESC LIMIT 1), 0), $6, true)
                ON CONFLICT (table_id) DO UPDATE SET versions_us = greatest(h.versions_us, $2), rows_us = greatest(h.rows_us, $3), by_column = $4,
                    first_number = greatest(h.first_number, excluded.first_number), moved_us = $6, passing = true, done_through = NULL""",
                table.id(),
                horizon,
                by == null ? null : horizon,
                by == null ? null : by.name(),
                receipts == null ? null : Retention.before(now, receipts),
                Micros.of(now));
    }

    /** Does a page of keys. They are found without a lock, and looked at again under it. */
    private boolean pass(StoredTable table, Retention retention, Row state) {
        if (new HeldRows(parts, parts.store()).onTable(table.id()) != null
                || parts.reconciling().getAsBoolean()) {
            return false;
        }
        Horizon horizon = Horizon.load(parts.store(), table);
        String after = state.getString("done_through");
        ExpiredVersions.Page page = retention.age() == null
                ? new ExpiredVersions.Page(List.of(), false, null)
                : KnownAt.despiteRewrites(
                        parts.store(),
                        () -> expired(parts.store(), table, retention, horizon).pageAfter(after));
        for (List<String> keys : Sequence.pages(page.keys(), TableRewrite.KEYS_AT_ONCE)) {
            if (!unlessHeld(table, batch -> drop(batch, table, retention, horizon, keys, page.busy()))) {
                return false;
            }
        }
        if (page.lastKey() == null && !prune(table, horizon)) {
            return false;
        }
        parts.store()
                .write(
                        "UPDATE horizon SET done_through = $2, passing = $2::text IS NOT NULL WHERE table_id = $1 AND done_through IS NOT DISTINCT FROM $3",
                        table.id(),
                        page.lastKey(),
                        after);
        return true;
    }

    private static ExpiredVersions expired(StoreReader sql, StoredTable table, Retention retention, Horizon horizon) {
        Column by = retention.by();
        return new ExpiredVersions(
                sql,
                table,
                horizon.versionsMicros(),
                by == null ? null : row -> Retention.isBefore(table.contract(), row, by.name(), horizon.rowsMicros()));
    }

    private void drop(
            Batch batch, StoredTable table, Retention retention, Horizon horizon, List<String> keys, boolean busy) {
        Set<String> held = new HeldRows(parts, batch).covering(table, keys).keySet();
        if (held.size() == keys.size()) {
            return;
        }
        TableRewrite rewrite = new TableRewrite(parts, batch, table);
        Map<String, ExpiredVersions.Expiry> expiries = expired(batch, table, retention, horizon)
                .of(keys.stream().filter(key -> !held.contains(key)).toList(), busy);
        ErasureMarks marks = new ErasureMarks();
        Map<String, Long> late = new HashMap<>();
        expiries.forEach((key, expiry) -> {
            if (expiry.exactFrom() > horizon.firstNumber()) {
                late.put(key, expiry.exactFrom());
                Stream.of(key, Keys.TABLE).forEach(name -> marks.expire(-table.id(), name, expiry.exactFrom()));
            }
        });
        rewrite.run(
                expiries.keySet(),
                expiries.values().stream()
                        .mapToLong(ExpiredVersions.Expiry::through)
                        .max()
                        .orElse(0),
                (change, seq) -> {
                    ExpiredVersions.Expiry expiry = expiries.get(change.key());
                    return expiry == null ? change : expiry.edit().apply(change, seq);
                },
                (id, entity, delta, sign) ->
                        Stream.ofNullable(late.get(delta.key())).forEach(number -> marks.expire(id, entity, number)));
        marks.flush(batch);
    }

    /** What only earlier answers have needed. */
    private boolean prune(StoredTable table, Horizon horizon) {
        boolean held = new HeldRows(parts, parts.store()).mayCover(table);
        boolean free = unlessHeld(table, batch -> {
            batch.lock("groupings");
            EntityIndexes.prune(batch, table, horizon.firstNumber());
            batch.send(
                    "DELETE FROM erasure_mark WHERE scope = ANY(ARRAY(SELECT id FROM grouping WHERE table_id = $1) || -$1) AND until_number <= $2",
                    table.id(),
                    horizon.firstNumber());
            batch.send("""
                    WITH old AS (DELETE FROM quarantine_decision d USING quarantine q WHERE q.id = d.quarantine_id AND q.table_id = $1 AND NOT $4
                            AND coalesce(q.event_us, (SELECT stored_us FROM batch WHERE id = q.batch_id)) < $2 AND (SELECT number FROM batch WHERE id = d.batch_id) <= $3 RETURNING q.id),
                        doubts AS (DELETE FROM doubt WHERE quarantine_id = ANY(ARRAY(SELECT id FROM old)))
                    DELETE FROM quarantine WHERE id = ANY(ARRAY(SELECT id FROM old))""", table.id(), horizon.versionsMicros(), horizon.firstNumber(), held);
            batch.id();
            batch.touches().rewrite();
        });
        if (free) {
            parts.derived().forEach(each -> each.prune(table, horizon, held));
        }
        return free;
    }
}
