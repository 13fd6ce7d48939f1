package dev.stichtag.history.quarantine;

import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Json;
import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/**
 * Marks the answers on which a quarantined record casts doubt, so that a read finds them by one index probe however
 * full the quarantine is. A record with a key marks the entity that its values name, and the one that its row had.
 */
public final class QuarantineImpact {
    /** In a table's scope: a fault that breaks the table. */
    public static final String BROKEN = "broken";

    /** In a table's scope: a record whose key cannot be read, so that it may concern any row. */
    public static final String UNPLACED = "unplaced";

    /** In a table's scope: a record of one key. */
    public static final String KEYED = "keyed";

    private static final int PAGE = 5000;

    private QuarantineImpact() {}

    private record Mark(long quarantineId, long eventMicros, long batchId, int scope, String entity) {}

    /**
     * The SQL for the earliest event time from which an entity is in doubt, as known at a batch; null if it is not.
     *
     * @param floor see {@link KnownAt#floor}
     */
    public static String since(String scope, String entity, String number, String floor) {
        String marks = "SELECT min(u.event_us) FROM doubt u WHERE u.scope = " + scope + " AND u.entity = " + entity
                + " AND " + KnownAt.by("u.batch_id", number, floor);
        return "least((%1$s AND u.closed_by = 0), (%1$s AND u.closed_by > %2$s AND NOT %3$s))"
                .formatted(marks, floor, KnownAt.by("u.closed_by", number, "0"));
    }

    public static Uni<Boolean> isBroken(StoreReader sql, int tableId) {
        return isOpen(sql, tableId, BROKEN);
    }

    private static Uni<Boolean> isOpen(StoreReader sql, int tableId, String kind) {
        return sql.ask("SELECT 1 FROM doubt WHERE scope = $1 AND entity = $2 AND closed_by = 0 LIMIT 1", -tableId, kind)
                .map(rows -> !rows.isEmpty());
    }

    /** For records that have just entered the quarantine. */
    static Uni<Void> mark(Batch batch, StoredTable table, List<EntityIndex> entityIndexes, List<Long> quarantineIds) {
        return entityIndexes.isEmpty() || quarantineIds.isEmpty()
                ? Sequence.done()
                : entries(batch, table, "q.id = ANY($2)", quarantineIds.toArray(Long[]::new))
                        .invoke(entries -> mark(batch, entityIndexes, true, entries))
                        .replaceWithVoid();
    }

    /** For changes that arrive after a later one of their key was quarantined. */
    public static Uni<Void> markFollowing(
            Batch batch, StoredTable table, List<EntityIndex> entityIndexes, List<Change> changes) {
        return entityIndexes.isEmpty()
                ? Sequence.done()
                : isOpen(batch, table.id(), KEYED)
                        .chain(
                                open -> new BulkRows<>(open ? changes : List.of(), table.id())
                                        .text("key", Change::key)
                                        .bigint("event_us", Change::eventMicros)
                                        .ask(
                                                batch,
                                                "SELECT DISTINCT q.id FROM <rows>, LATERAL (SELECT id FROM quarantine WHERE table_id = $1 AND key = r.key AND event_us >= r.event_us OFFSET 0) q"))
                        .chain(rows -> mark(
                                batch,
                                table,
                                entityIndexes,
                                rows.stream().map(row -> row.getLong(0)).toList()));
    }

    /** For a new entity index. */
    public static void markAll(Batch batch, EntityIndex entityIndex) {
        LongFunction<List<Row>> after =
                id -> batch.await(entries(batch, entityIndex.table(), "q.id > $2 ORDER BY q.id LIMIT " + PAGE, id));
        Sequence.eachPage(
                after.apply(0),
                last -> after.apply(last.getLong(0)),
                page -> mark(batch, List.of(entityIndex), false, page));
    }

    private static Uni<List<Row>> entries(Batch batch, StoredTable table, String selection, Object parameter) {
        String earlier = "row_of(h.layout_id, h.row_values, h.key)::text FROM " + table.history()
                + " h WHERE h.key = q.key AND h.event_us <= q.event_us AND h.op <> 'd'";
        return batch.ask("""
                SELECT q.id, q.event_us, q.batch_id, q.row_values::text, coalesce(
                    (SELECT %1$s AND h.origin <> 'i' ORDER BY h.seq DESC LIMIT 1), (SELECT %1$s ORDER BY h.event_us DESC LIMIT 1))
                FROM quarantine q
                WHERE EXISTS (SELECT FROM doubt u WHERE u.quarantine_id = q.id AND u.scope = $1 AND u.entity = '%2$s' AND u.closed_by = 0 OFFSET 0)
                  AND %3$s""".formatted(earlier, KEYED, selection), -table.id(), parameter);
    }

    /** @param knownNow whether the doubt arises with this batch, or arose with the quarantined record's */
    private static void mark(Batch batch, List<EntityIndex> entityIndexes, boolean knownNow, List<Row> entries) {
        Set<Mark> marks = new LinkedHashSet<>();
        for (Row entry : entries) {
            for (String values : Stream.of(entry.getString(3), entry.getString(4))
                    .filter(Objects::nonNull)
                    .toList()) {
                Change row = Change.ofValues(Json.parseTexts(values));
                for (EntityIndex entityIndex : entityIndexes) {
                    for (String entity : entityIndex.entitiesOf(
                            RowImage.of(entityIndex.table().contract(), row))) {
                        marks.add(new Mark(
                                entry.getLong(0),
                                entry.getLong(1),
                                knownNow ? batch.id() : entry.getLong(2),
                                entityIndex.id(),
                                entity));
                    }
                }
            }
        }
        marks.forEach(mark -> batch.touches().add(mark.scope, mark.entity));
        new BulkRows<>(List.copyOf(marks))
                .bigint("quarantine_id", Mark::quarantineId)
                .bigint("event_us", Mark::eventMicros)
                .bigint("batch_id", Mark::batchId)
                .integer("scope", Mark::scope)
                .text("entity", Mark::entity)
                .send(
                        batch,
                        "INSERT INTO doubt (quarantine_id, event_us, batch_id, scope, entity) SELECT * FROM <rows> ON CONFLICT DO NOTHING");
    }
}
