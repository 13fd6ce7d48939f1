package dev.stichtag.feature.window;

import dev.stichtag.feature.engine.AffectedEntities;
import dev.stichtag.feature.engine.Calendar;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.Fetcher;
import dev.stichtag.feature.engine.LookupPlan;
import dev.stichtag.feature.engine.Owners;
import dev.stichtag.feature.engine.PossibleJoins;
import dev.stichtag.feature.engine.Span;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.Moves;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.Micros;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Marks the windows as due that the batches with numbers in (after, through] may have changed. It evaluates no expression, so it
 * cannot fail on a row.
 */
record WindowScan(Batch batch, WindowSeries series, long after, long through) {
    private static final int OWNERS_AT_ONCE = 200;
    private static final int ROWS_AT_ONCE = 2000;
    private static final int WINDOWS_AT_ONCE = 100_000;

    private static final String MARK = """
            INSERT INTO window_state AS w (series_id, entity, start_us, end_us, first_id, due) SELECT $1, entity, start_us, end_us, (SELECT id FROM batch WHERE number = first_number), true FROM <rows>
            ON CONFLICT (series_id, entity, start_us) DO UPDATE SET due = true WHERE NOT w.due""";

    private record Moved(String entity, TimelineRow row, long number) {}

    record Due(String entity, Calendar.Period window) {}

    void run(Evaluator evaluator) {
        if (series.hasLookups()) {
            markJoined(evaluator.open(through));
        } else {
            markOwn(evaluator.open(through));
        }
    }

    /** Without lookups, each delta tells its entity and its time, and no timeline need be loaded. */
    private void markOwn(Fetcher fetcher) {
        FeaturePlan plan = series.plan();
        DeltaReader index = new DeltaReader(series.view().entityIndexId());
        List<String> columns = batch.await(index.columns(batch));
        List<Moved> moved = new ArrayList<>();
        Map<Due, Long> due = new HashMap<>();
        Runnable place = () -> {
            fetcher.apart(page -> {
                for (Moved each : moved) {
                    plan.place(each.row, page).stream()
                            .filter(Span::isInCalendar)
                            .mapToObj(micros -> plan.calendar().at(micros, page))
                            .filter(Objects::nonNull)
                            .forEach(window -> due.merge(new Due(each.entity, window), each.number, Math::min));
                }
                return due;
            });
            moved.clear();
            if (due.size() >= WINDOWS_AT_ONCE) {
                mark(due);
            }
        };
        index.ofBatches(batch, after, through, (entity, delta, number) -> {
            Moves.of(delta, plan.kind(), columns, (row, at, weight) -> moved.add(new Moved(entity, row, number)));
            if (moved.size() >= ROWS_AT_ONCE) {
                place.run();
            }
        });
        place.run();
        mark(due);
    }

    /** @param due each with the number of the first batch that touched it. It is emptied */
    private void mark(Map<Due, Long> due) {
        new BulkRows<>(List.copyOf(due.entrySet()), series.id())
                .text("entity", each -> EntityIndex.stored(each.getKey().entity))
                .bigint("start_us", each -> each.getKey().window.startMicros())
                .bigint("end_us", each -> each.getKey().window.endMicros())
                .bigint("first_number", Map.Entry::getValue)
                .send(batch, MARK);
        due.clear();
    }

    /** Each with the earliest instant that its deltas concern. */
    private Map<String, Long> changedIn(int entityIndexId) {
        Map<String, Long> changed = new HashMap<>();
        new DeltaReader(entityIndexId)
                .ofBatches(
                        batch,
                        after,
                        through,
                        (entity, delta, number) -> changed.merge(entity, delta.atMicros(), Math::min));
        return changed;
    }

    private void markJoined(Fetcher fetcher) {
        FeaturePlan plan = series.plan();
        Map<Integer, Map<String, Long>> changed = new HashMap<>();
        int own = series.view().entityIndexId();
        Stream.concat(Stream.of(own), plan.lookups().stream().map(LookupPlan::entityIndexId))
                .distinct()
                .forEach(id -> changed.put(id, after == 0 && id != own ? Map.of() : changedIn(id)));
        AffectedEntities.Changed entities = id -> changed.getOrDefault(id, Map.of());
        List<String> owners = new AffectedEntities(batch, fetcher, entities)
                .owners(
                        series.view(),
                        plan.lookups().stream().map(LookupPlan::lookup).toList());
        for (List<String> some : Sequence.pages(owners, OWNERS_AT_ONCE)) {
            Map<Due, Long> due = new HashMap<>();
            fetcher.forEachChunk(
                    some.stream().map(plan::timelineOf).toList(),
                    leaf -> true,
                    (timeline, chunk, page) -> due(timeline.key().entity(), chunk, entities, page),
                    found -> found.forEach((window, number) -> due.merge(window, number, Math::min)));
            mark(due);
        }
    }

    /** All windows that some entities' rows have been in. For a scan from the first batch on. */
    Set<Due> windowsOf(Set<String> entities, Fetcher fetcher) {
        FeaturePlan plan = series.plan();
        Set<Due> all = new HashSet<>();
        fetcher.forEachChunk(
                Owners.timelinesOf(plan, entities, through, fetcher),
                leaf -> true,
                (timeline, chunk, page) -> due(timeline.key().entity(), chunk, id -> Map.of(), page),
                found -> found.keySet().stream()
                        .map(due -> new Due(EntityIndex.stored(due.entity), due.window))
                        .filter(due -> entities.contains(due.entity))
                        .forEach(all::add));
        return all;
    }

    /** Each with the number of the first batch that touched it. */
    private Map<Due, Long> due(String owner, Chunk chunk, AffectedEntities.Changed changed, Fetcher page) {
        FeaturePlan plan = series.plan();
        Map<Due, Long> due = new HashMap<>();
        for (int move = 0; move < chunk.moveCount(); move++) {
            long number = chunk.batchOf(move);
            PossibleJoins joins = PossibleJoins.of(plan, chunk.row(chunk.rowOf(move)), owner, page);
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
