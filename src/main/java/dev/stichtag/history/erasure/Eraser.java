package dev.stichtag.history.erasure;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.RecordScan;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.project.Subject;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Leases;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.outbox.Outbox;
import dev.stichtag.store.outbox.OutboxEvent;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Does the erasures that are asked for, a batch at a time. All that is left to do is in the store, so any pod goes on
 * where another was killed. An erasure first tells the writers to erase on arrival, and only then looks for what is stored.
 * For one thread.
 */
public final class Eraser {
    private static final Duration INDEX_PATIENCE = Duration.ofSeconds(1);
    private static final Duration INDEX_RENEWAL = Duration.ofMinutes(1);

    private final ErasureParts parts;
    private final OwnerIndexes indexes;
    private final DroppedColumns dropped;
    private final Leases leases;
    private long renewalNanos = System.nanoTime();

    public Eraser(ErasureParts parts) {
        this.parts = parts;
        indexes = new OwnerIndexes(parts);
        dropped = new DroppedColumns(parts);
        leases = new Leases(parts.store());
    }

    /** Returns whether more is waiting. */
    public boolean step() {
        try {
            if (System.nanoTime() - renewalNanos >= 0) {
                parts.project()
                        .subjects()
                        .values()
                        .forEach(subject -> indexes.provide(Link.of(subject, parts.catalog()), INDEX_PATIENCE));
                renewalNanos = System.nanoTime() + INDEX_RENEWAL.toNanos();
            }
            dropped.plan();
            List<Row> open = parts.store()
                    .rows(
                            "SELECT id, state, subject, link_id, key_sought FROM erasure WHERE state <> 'done' AND state <> 'held' ORDER BY id");
            return !open.isEmpty()
                    && leases.hold(ErasureParts.LOCK)
                    && (start(open) | seekKeys(open) || work(open) || finish(open) || dropped.step());
        } catch (OwnerIndexes.Building e) {
            return true;
        }
    }

    private static List<Row> runningForSubjects(List<Row> open) {
        return open.stream()
                .filter(row -> row.getString("state").equals("running") && row.getLong("link_id") != null)
                .toList();
    }

    /** A pod whose project lacks the subject leaves it to another. */
    private boolean start(List<Row> open) {
        boolean any = false;
        for (Row row : open.stream()
                .filter(each -> each.getString("state").equals("planned") && each.getString("subject") != null)
                .toList()) {
            Subject subject = parts.project().subjects().get(row.getString("subject"));
            Link top = row.getLong("link_id") != null
                    ? Link.load(parts.store(), row.getLong("link_id"))
                    : subject == null ? null : Link.of(subject, parts.catalog());
            if (top != null && !parts.reconciling().getAsBoolean()) {
                Map<Long, DeltaReader> readers =
                        row.getBoolean("key_sought") ? Map.of() : indexes.provide(top, INDEX_PATIENCE);
                any |= parts.inTurn(batch -> start(batch, row.getLong("id"), top, readers));
            }
        }
        return any;
    }

    private boolean start(Batch batch, long id, Link top, Map<Long, DeltaReader> readers) {
        Row erasure = batch.row("SELECT * FROM erasure WHERE id = $1", id);
        if (!erasure.getString("state").equals("planned") || parts.reconciling().getAsBoolean()) {
            return false;
        }
        String owner = erasure.getString("key");
        boolean isNew = erasure.getLong("link_id") == null;
        HeldRows held = new HeldRows(parts, batch);
        Long hold = held.onSubject(erasure.getString("subject"), erasure.getBuffer("key_hash"), top);
        if (hold == null && isNew && owner != null && held.areAnyOnSubjects()) {
            hold = new ErasurePlan(parts, batch, top, readers, owner).hold();
        }
        if (hold == null && isNew) {
            top.store(batch, null);
            for (Link link : top.namingTheSubject()) {
                batch.send(
                        "INSERT INTO erased_owner VALUES ($1, $2, $3, $4) ON CONFLICT (link_id, hash, from_us) DO UPDATE SET erasure_id = $3",
                        link.id(),
                        Long.MIN_VALUE,
                        id,
                        erasure.getBuffer("key_hash"));
            }
            batch.send("UPDATE erasure SET link_id = $2 WHERE id = $1", id, top.id());
            Stream.ofNullable(owner).forEach(key -> addTasks(batch, id, top, key));
        }
        enter(batch, id, hold);
        return true;
    }

    static void addTasks(Batch batch, long id, Link top, String owner) {
        top.namingTheSubject()
                .forEach(link -> batch.send(
                        "INSERT INTO erasure_task VALUES ($1, $2, false, $3) ON CONFLICT DO NOTHING",
                        id,
                        link.id(),
                        owner));
    }

    /** It runs, or else waits for the hold. */
    static void enter(Batch batch, long id, @Nullable Long hold) {
        batch.send(
                "UPDATE erasure SET state = $2, hold_id = $3 WHERE id = $1",
                id,
                hold == null ? "running" : "held",
                hold);
    }

    private boolean seekKeys(List<Row> open) {
        List<Long> tops = runningForSubjects(open).stream()
                .filter(row -> row.getBoolean("key_sought"))
                .map(row -> row.getLong("link_id"))
                .distinct()
                .toList();
        for (long id : tops) {
            Link top = Link.load(parts.store(), id);
            new ErasureExport(parts).seekKeys(top, indexes.provide(top, INDEX_PATIENCE));
        }
        return !tops.isEmpty();
    }

    /** Does a page of the oldest tasks. */
    private boolean work(List<Row> open) {
        List<Row> tasks = parts.store()
                .rows(
                        """
                SELECT t.* FROM unnest($1::bigint[]) e (id), LATERAL (SELECT * FROM erasure_task WHERE erasure_id = e.id ORDER BY is_row, link_id, name LIMIT $2) t LIMIT $2""",
                        runningForSubjects(open).stream()
                                .map(row -> row.getLong("id"))
                                .toArray(Long[]::new),
                        (long) TableRewrite.KEYS_AT_ONCE);
        if (tasks.isEmpty()) {
            return false;
        }
        Row first = tasks.get(0);
        long id = first.getLong("erasure_id");
        boolean rows = first.getBoolean("is_row");
        Link link = Link.load(parts.store(), first.getLong("link_id"));
        List<String> names = tasks.stream()
                .filter(task -> task.getLong("erasure_id") == id
                        && task.getLong("link_id") == link.id()
                        && task.getBoolean("is_row") == rows)
                .map(task -> task.getString("name"))
                .toList();
        DeltaReader index = rows ? null : indexes.provide(link, INDEX_PATIENCE).get(link.id());
        return parts.inTurn(batch -> {
            Long hold = index == null ? erase(batch, id, link, names) : findRows(batch, id, link, index, names);
            if (hold == null) {
                batch.send(
                        "DELETE FROM erasure_task WHERE erasure_id = $1 AND is_row = $2 AND link_id = $3 AND name = ANY($4)",
                        id,
                        rows,
                        link.id(),
                        names.toArray(String[]::new));
            } else {
                enter(batch, id, hold);
            }
            return true;
        });
    }

    /** With the table alone, every writer that did not know of these owners has committed. */
    private @Nullable Long findRows(Batch batch, long id, Link link, DeltaReader index, List<String> owners) {
        batch.lockTables(List.of(link.tableId()), true);
        for (List<String> keys : Sequence.pages(OwnerIndexes.keys(batch, link, index, owners), 10_000)) {
            batch.send(
                    "INSERT INTO erasure_task SELECT $1, $2, true, unnest($3::text[]) ON CONFLICT DO NOTHING",
                    id,
                    link.id(),
                    keys.toArray(String[]::new));
        }
        return new HeldRows(parts, batch).onTable(link.tableId());
    }

    /** Returns the hold that keeps it from doing so, if there is one. */
    private @Nullable Long erase(Batch batch, long id, Link link, List<String> keys) {
        StoredTable table = link.table(parts.catalog());
        TableRewrite rewrite = new TableRewrite(parts, batch, table);
        RecordScan scan = new RecordScan(batch, table);
        Ownership ownership = new Ownership(link, table, new OwnerSpans());
        scan.forEach(keys, changes -> batch.await(ownership.read(batch, changes)));
        ErasureMarks marks = new ErasureMarks();
        Map<String, Long> counts = new HashMap<>();
        Set<String> needed = new HashSet<>();
        scan.forEach(keys, changes -> {
            ownership.handOn(changes);
            for (Change change : changes) {
                Change rest = ownership.erase(change, change);
                if (!rest.equals(change)) {
                    counts.merge(change.key(), 1L, Long::sum);
                    marks.add(table, change);
                }
                if (Pseudonyms.needsKey(rest)) {
                    needed.add(change.key());
                }
            }
        });
        Row erasure = batch.row("SELECT subject, key_hash FROM erasure WHERE id = $1", id);
        HeldRows held = new HeldRows(parts, batch);
        Long own = held.onSubject(erasure.getString("subject"), erasure.getBuffer("key_hash"), link);
        Long hold = own != null ? own : held.oldestCovering(table, counts.keySet());
        if (hold != null) {
            return hold;
        }
        Map<String, String> pseudonyms = batch.await(Pseudonyms.of(
                batch,
                ownership.keys().stream()
                        .filter(key -> link.columns() == null && !needed.contains(key))
                        .toList()));
        rewrite.erase(
                Stream.concat(counts.keySet().stream(), pseudonyms.keySet().stream())
                        .collect(Collectors.toSet()),
                change -> {
                    String pseudonym = pseudonyms.get(change.key());
                    return pseudonym == null ? ownership.erase(change, change) : Pseudonyms.under(pseudonym, change);
                },
                marks);
        marks.flush(batch);
        ownership.store(batch);
        Erasures.count(
                batch,
                id,
                table,
                counts.values().stream().mapToLong(Long::longValue).sum());
        return null;
    }

    /** Those without a task are done once nothing else holds their values. The quarantine can bring new tasks. */
    private boolean finish(List<Row> open) {
        List<Row> running = runningForSubjects(open);
        if (running.isEmpty()) {
            return false;
        }
        List<StoredTable> tables = running.stream()
                .map(row -> row.getLong("link_id"))
                .distinct()
                .flatMap(id -> Link.load(parts.store(), id).all())
                .map(link -> link.table(parts.catalog()))
                .distinct()
                .toList();
        tables.forEach(table -> new QuarantineEraser(parts, table).eraseSubjects());
        parts.derived().forEach(each -> each.finish(tables));
        return parts.inTurn(batch -> {
            // A writer that adds a task holds the erasure's row.
            List<Row> locked = batch.rows(
                    "SELECT id, subject, key, requested_us, records::text FROM erasure WHERE id = ANY($1) AND state = 'running' ORDER BY id FOR NO KEY UPDATE",
                    (Object) running.stream().map(row -> row.getLong("id")).toArray(Long[]::new));
            for (Row erasure : locked) {
                List<Row> ended = batch.rows("""
                        UPDATE erasure SET state = 'done', key = NULL, ended_us = micros(clock_timestamp())
                        WHERE id = $1 AND NOT EXISTS (SELECT FROM erasure_task WHERE erasure_id = $1) RETURNING ended_us""", erasure.getLong("id"));
                if (!ended.isEmpty() && erasure.getString("key") != null) {
                    Outbox.write(batch, List.of(event(erasure, ended.get(0).getLong("ended_us"))));
                }
            }
            return true;
        });
    }

    private static OutboxEvent event(Row erasure, long endedMicros) {
        return OutboxEvent.of(
                OutboxEvent.Type.SUBJECT_ERASED,
                OutboxEvent.key(erasure.getString("subject"), erasure.getString("key")),
                erasure.getLong("requested_us"),
                Fields.of("erasure", erasure.getLong("id"))
                        .and("subject", erasure.getString("subject"))
                        .and("key", erasure.getString("key"))
                        .and("ended", Micros.text(endedMicros))
                        .and("records", Json.parse(erasure.getString("records"))));
    }
}
