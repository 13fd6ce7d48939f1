package dev.stichtag.feature.window;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.AffectedEntities;
import dev.stichtag.feature.engine.Calendar;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.LookupPlan;
import dev.stichtag.feature.engine.PossibleJoins;
import dev.stichtag.feature.engine.Reading;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.Span;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.history.EntityIndex;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Window;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.Micros;
import dev.stichtag.value.SqlQuoting;
import io.vertx.sqlclient.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Marks the windows as due that some batches may have changed. It evaluates no expression, so it cannot fail on a row. */
final class WindowScan {
    private static final int OWNERS_AT_ONCE = 200;

    private static final String MARK = """
            INSERT INTO window_state AS w (series_id, entity, start_us, end_us, first_id, due) SELECT $1, t.*, true FROM (%s) t
            ON CONFLICT (series_id, entity, start_us) DO UPDATE SET due = true WHERE NOT w.due""";

    /** Without lookups, each delta tells its entity and its time, and no timeline need be loaded. */
    private static final String OF_DELTAS = """
            SELECT entity, micros(start), micros(%1$s), first_id FROM (
              SELECT entity, %2$s AS start, min(batch_id) AS first_id
              FROM (SELECT entity, batch_id, %3$s AS placed FROM %4$s d, LATERAL (VALUES %5$s) s (image, counts)
                    WHERE counts AND batch_id BETWEEN $2 AND $3 OFFSET 0) s
              WHERE placed BETWEEN '0001-01-01Z' AND '9999-12-31Z' GROUP BY 1, 2) g""";

    private final Batch batch;
    private final ServedView view;
    private final TypedFeature typed;
    private final long after;
    private final long through;
    private final long firstId;
    private final long lastId;

    private record Due(String entity, Calendar.Period window) {}

    /** Of the batches with numbers in (after, through]. */
    WindowScan(Batch batch, ServedView view, TypedFeature typed, long after, long through) {
        this.batch = batch;
        this.view = view;
        this.typed = typed;
        this.after = after;
        this.through = through;
        Row ids = batch.row(
                "SELECT min(id + 0) AS first_id, max(id + 0) AS last_id FROM batch WHERE number > $1 AND number <= $2",
                after,
                through);
        firstId = ids.getLong("first_id");
        lastId = ids.getLong("last_id");
    }

    void run(Evaluator evaluator) {
        if (view.joins().isUsedBy(typed.feature())) {
            markJoined(evaluator.open(through));
            return;
        }
        Feature feature = typed.feature();
        Window.Tumbling tumbling = requireNonNull(feature.tumbling());
        ColumnReference time = feature.time();
        String states = feature.deletes() == Feature.Deletes.SUPERSEDE ? "(1, 2)" : "(1)";
        EntityIndex.byBatch(
                batch,
                view.entityIndexId(),
                MARK.formatted(OF_DELTAS.formatted(
                        Calendar.startSql(tumbling, feature.zone(), "start", 1),
                        Calendar.startSql(tumbling, feature.zone(), "placed", 0),
                        time == null
                                ? "instant(event_us)"
                                : SqlTypes.instant(
                                        SqlTypes.fromText("image ->> " + SqlQuoting.literal(time.name()), time.type()),
                                        time.type(),
                                        feature.zone()),
                        EntityIndex.deltas(view.entityIndexId()),
                        feature.over() == Feature.Over.CHANGES
                                ? "(after, op IS NOT NULL)"
                                : "(before, was IN %1$s), (coalesce(after, before), becomes IN %1$s)"
                                        .formatted(states))),
                view.series(typed).id(),
                firstId,
                lastId);
    }

    private void markJoined(Reading reading) {
        FeaturePlan plan = view.plan(typed);
        Map<Integer, Map<String, Long>> changed = new HashMap<>();
        Stream.concat(Stream.of(view.entityIndexId()), plan.lookups().stream().map(LookupPlan::entityIndexId))
                .distinct()
                .forEach(id -> changed.put(
                        id,
                        after == 0 && id != view.entityIndexId()
                                ? Map.of()
                                : EntityIndex.byBatch(
                                                batch,
                                                id,
                                                "SELECT entity, min(at_us) FROM " + EntityIndex.deltas(id)
                                                        + " WHERE batch_id BETWEEN $1 AND $2 GROUP BY 1",
                                                firstId,
                                                lastId)
                                        .stream()
                                        .collect(Collectors.toMap(row -> row.getString(0), row -> row.getLong(1)))));
        AffectedEntities.Changed entities = id -> changed.getOrDefault(id, Map.of());
        List<String> owners = new AffectedEntities(batch, reading, entities)
                .owners(view, plan.lookups().stream().map(LookupPlan::lookup).toList());
        for (int from = 0; from < owners.size(); from += OWNERS_AT_ONCE) {
            Map<Due, Long> due = new HashMap<>();
            reading.forEachChunk(
                    owners.subList(from, Math.min(owners.size(), from + OWNERS_AT_ONCE)).stream()
                            .map(plan::timelineOf)
                            .toList(),
                    leaf -> true,
                    (timeline, chunk, page) -> due(timeline.key().entity(), chunk, entities, page),
                    found -> found.forEach((window, number) -> due.merge(window, number, Math::min)));
            new BulkRows<>(List.copyOf(due.entrySet()), view.series(typed).id())
                    .text("entity", each -> EntityIndex.stored(each.getKey().entity))
                    .bigint("start_us", each -> each.getKey().window.startMicros())
                    .bigint("end_us", each -> each.getKey().window.endMicros())
                    .bigint("first_number", Map.Entry::getValue)
                    .run(
                            batch,
                            MARK.formatted(
                                    "SELECT entity, start_us, end_us, (SELECT id FROM batch WHERE number = first_number) FROM <rows>"));
        }
    }

    /** Each with the number of the first batch that touched it. */
    private Map<Due, Long> due(String owner, Chunk chunk, AffectedEntities.Changed changed, Reading page) {
        FeaturePlan plan = view.plan(typed);
        Map<Due, Long> due = new HashMap<>();
        for (int move = 0; move < chunk.moveCount(); move++) {
            long number = chunk.batchOf(move);
            PossibleJoins joins = PossibleJoins.of(view, plan, chunk.row(chunk.rowOf(move)), owner, page);
            boolean concerned = number > after
                    || joins.sought.stream()
                            .anyMatch(sought -> changed.in(sought.key().entityIndexId())
                                            .getOrDefault(sought.key().entity(), Long.MAX_VALUE)
                                    <= Math.min(sought.atMicros(), Micros.END_OF_TIME));
            for (long place : concerned && number <= through && plan.isRow(chunk, chunk.rowOf(move))
                    ? joins.places
                    : Set.<Long>of()) {
                Calendar.Period window =
                        Span.isInCalendar(place) ? plan.calendar().at(place, page) : null;
                if (window != null) {
                    joins.entities.forEach(entity -> due.merge(new Due(entity, window), number, Math::min));
                }
            }
        }
        return due;
    }
}
