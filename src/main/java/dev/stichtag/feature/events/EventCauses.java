package dev.stichtag.feature.events;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.history.ChangeId;
import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.TableChange;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.outbox.OutboxEvent;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the changes of a batch that entities' values rest on. Not for the event loop. */
final class EventCauses {
    private static final String OF_TABLE = """
            SELECT r.i, c.key, c.seq, c.total, c.arrived, c.event_us FROM <rows>, LATERAL (
              SELECT *, count(*) OVER () AS total FROM (
                SELECT *, bool_or(arrived) OVER () AS any_arrived FROM (
                  SELECT d.key, d.seq, d.event_us,
                    (SELECT h.batch_id = $1 FROM %s h WHERE h.key = CASE WHEN d.seq < 0 THEN $2 ELSE d.key END AND h.seq = abs(d.seq)) AS arrived
                  FROM (%s) d GROUP BY 1, 2, 3) steps) marked
              WHERE arrived = any_arrived ORDER BY event_us DESC, key, seq DESC LIMIT %d) c""";

    private static final String OF_INDEX = """
            SELECT d.* FROM jsonb_array_elements_text(r.entities::jsonb -> '%d') e (name),
              LATERAL (SELECT key, seq, event_us FROM %s WHERE entity = e.name AND batch_id = $1 OFFSET 0) d""";

    private static final Comparator<Found> NEWEST_FIRST = Comparator.comparingLong((Found found) -> -found.eventMicros)
            .thenComparing(found -> found.change.id().key(), Keys::compare)
            .thenComparingInt(found -> -found.change.id().seq());

    private EventCauses() {}

    /** @param arrived whether they came with this batch. If not, the batch only altered their rank or their values */
    record Causes(List<Provenance> listed, long count, boolean arrived) {}

    private record Found(TableChange change, long eventMicros, long totalOfTable, boolean arrived) {}

    /**
     * A change whose step is only rewritten is no cause, unless there is no other.
     *
     * @param timelines for each entity, those that it reads and the batch has changed
     * @param tables by the id of the entity index
     */
    static List<Causes> of(Batch batch, List<Set<TimelineKey>> timelines, Map<Integer, StoredTable> tables) {
        List<List<Found>> found = Stream.<List<Found>>generate(ArrayList::new)
                .limit(timelines.size())
                .toList();
        timelines.stream()
                .flatMap(Set::stream)
                .map(TimelineKey::entityIndexId)
                .distinct()
                .sorted()
                .collect(Collectors.groupingBy(
                        id -> requireNonNull(tables.get(id)).id()))
                .values()
                .forEach(ids -> {
                    StoredTable table = requireNonNull(tables.get(ids.get(0)));
                    new BulkRows<>(IntStream.range(0, timelines.size()).boxed().toList(), batch.id(), Keys.TABLE)
                            .integer("i", i -> i)
                            .text(
                                    "entities",
                                    i -> Json.write(timelines.get(i).stream()
                                            .collect(Collectors.groupingBy(
                                                    TimelineKey::entityIndexId,
                                                    Collectors.mapping(TimelineKey::entity, Collectors.toSet())))))
                            .run(
                                    batch,
                                    OF_TABLE.formatted(
                                            table.history(),
                                            ids.stream()
                                                    .map(id -> OF_INDEX.formatted(id, EntityIndex.deltas(id)))
                                                    .collect(Collectors.joining(" UNION ALL ")),
                                            OutboxEvent.LISTED_CAUSES))
                            .forEach(row -> found.get(row.getInteger("i"))
                                    .add(new Found(
                                            new TableChange(
                                                    table, new ChangeId(row.getString("key"), row.getInteger("seq"))),
                                            row.getLong("event_us"),
                                            row.getLong("total"),
                                            row.getBoolean("arrived"))));
                });
        Map<TableChange, Provenance> origins = TableChange.describe(
                batch, found.stream().flatMap(List::stream).map(Found::change).toList());
        return found.stream()
                .map(all -> {
                    boolean arrived = all.stream().anyMatch(Found::arrived);
                    List<Found> blamed = all.stream()
                            .filter(each -> each.arrived == arrived)
                            .sorted(NEWEST_FIRST)
                            .toList();
                    Map<Integer, Long> totals = new HashMap<>();
                    blamed.forEach(each -> totals.put(each.change.table().id(), each.totalOfTable));
                    return new Causes(
                            blamed.stream()
                                    .limit(OutboxEvent.LISTED_CAUSES)
                                    .map(each -> requireNonNull(origins.get(each.change)))
                                    .toList(),
                            totals.values().stream().mapToLong(Long::longValue).sum(),
                            arrived);
                })
                .toList();
    }
}
