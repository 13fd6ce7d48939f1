package dev.stichtag.history.erasure;

import static java.util.Objects.requireNonNullElse;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/** When each of some owners was an erased subject's. See the table {@code erased_owner}. */
final class OwnerSpans {
    /** In place of an erasure's id. */
    static final long NOBODY = 0;

    private static final String TURNS = "(SELECT *, " + ErasureMarks.hash("owner") + " AS hash FROM <rows>) r";

    private final Map<String, NavigableMap<Long, Long>> turns = new HashMap<>();

    private record Turn(String owner, long fromMicros, long erasureId) {}

    static OwnerSpans always(String owner, long erasureId) {
        OwnerSpans spans = new OwnerSpans();
        spans.add(owner, Long.MIN_VALUE, erasureId);
        return spans;
    }

    Set<String> owners() {
        return turns.keySet();
    }

    /** The erasure of the subject that had an owner at an instant. */
    long erasureAt(String owner, long micros) {
        NavigableMap<Long, Long> own = turns.get(owner);
        return own == null
                ? NOBODY
                : requireNonNullElse(own.floorEntry(micros), own.firstEntry()).getValue();
    }

    /** Whether somebody else has had it too. */
    boolean isShared(String owner) {
        return turns.getOrDefault(owner, Collections.emptyNavigableMap()).containsValue(NOBODY);
    }

    /** Of a run of equal turns only the ends are kept, so a busy row costs no more than another. */
    void add(String owner, long fromMicros, long erasureId) {
        NavigableMap<Long, Long> own = turns.computeIfAbsent(owner, none -> new TreeMap<>());
        long merged = own.merge(fromMicros, erasureId, Math::max);
        Map.Entry<Long, Long> before = own.lowerEntry(fromMicros);
        Map.Entry<Long, Long> earlier = before == null ? null : own.lowerEntry(before.getKey());
        if (before != null && earlier != null && before.getValue() == merged && earlier.getValue() == merged) {
            own.remove(before.getKey());
        }
    }

    Uni<List<Row>> load(StoreReader sql, Link link, Collection<String> owners) {
        return new BulkRows<>(List.copyOf(owners), link.id())
                .text("owner", owner -> owner)
                .ask(
                        sql,
                        "SELECT owner, o.* FROM " + TURNS
                                + ", LATERAL (SELECT from_us, erasure_id FROM erased_owner WHERE link_id = $1 AND hash = r.hash OFFSET 0) o")
                .invoke(rows -> rows.forEach(
                        row -> add(row.getString("owner"), row.getLong("from_us"), row.getLong("erasure_id"))));
    }

    /** Rows may have named an owner before it was known as the subject's, so each that newly is gets a task. */
    void store(Batch batch, Link link) {
        BulkRows<Turn> rows = new BulkRows<>(
                        turns.entrySet().stream()
                                .flatMap(each -> each.getValue().entrySet().stream()
                                        .map(turn -> new Turn(each.getKey(), turn.getKey(), turn.getValue())))
                                .toList(),
                        link.id())
                .text("owner", Turn::owner)
                .bigint("from_us", Turn::fromMicros)
                .bigint("erasure_id", Turn::erasureId);
        rows.send(batch, """
                WITH added AS (INSERT INTO erasure_task SELECT DISTINCT erasure_id, $1::bigint, false, owner FROM %s WHERE erasure_id > coalesce(
                    (SELECT erasure_id FROM erased_owner WHERE link_id = $1 AND hash = r.hash AND from_us <= r.from_us ORDER BY from_us DESC LIMIT 1), 0)
                    ON CONFLICT DO NOTHING RETURNING erasure_id)
                UPDATE erasure SET state = CASE state WHEN 'done' THEN 'planned' ELSE state END WHERE id = ANY(ARRAY(SELECT erasure_id FROM added))""".formatted(TURNS));
        rows.send(batch, """
                INSERT INTO erased_owner AS o SELECT $1, from_us, erasure_id, hash FROM %s ORDER BY 4, 2
                ON CONFLICT (link_id, hash, from_us) DO UPDATE SET erasure_id = greatest(o.erasure_id, excluded.erasure_id)""".formatted(TURNS));
        rows.send(batch, """
                DELETE FROM erased_owner WHERE ctid = ANY(ARRAY(SELECT place FROM (
                    SELECT ctid AS place, erasure_id = lag(erasure_id) OVER w AND erasure_id = lead(erasure_id) OVER w AS between_equals FROM erased_owner
                    WHERE link_id = $1 AND hash = ANY(ARRAY(SELECT hash FROM %s)) WINDOW w AS (PARTITION BY hash ORDER BY from_us)) t WHERE between_equals))""".formatted(TURNS));
    }
}
