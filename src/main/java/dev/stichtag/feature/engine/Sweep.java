package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.aggregate.Extreme;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.Segment;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Goes once through an entity's history, and finds each instant at which some features take other values. A move makes its row count
 * while its window holds it, and as each row that it looks up then is.
 */
final class Sweep {
    private static final int FIRST_DEPTH = 64;
    private static final int MOST_EVENTS = 2_000_000;
    /** A late change can take back the earliest moves. */
    private static final int EARLIEST_KEPT = 1000;

    private final ServedView view;
    private final List<FeaturePlan> plans;
    private final FeatureQuery query;
    private final long fromMicros;
    private final long throughMicros;
    private int depth = FIRST_DEPTH;

    /** @param effect is given the totals of its plan, and the weight */
    private record Event(long atMicros, int plan, ObjLongConsumer<Totals> effect, int weight) {}

    static final class TooLong extends RuntimeException {
        private static final long serialVersionUID = 1;

        TooLong() {
            super("its inputs change more than 2,000,000 times in its window", null, false, false);
        }
    }

    /** Instants outside [from, through] are not told apart. */
    Sweep(ServedView view, List<FeaturePlan> plans, FeatureQuery query, long fromMicros, long throughMicros) {
        this.view = view;
        this.plans = plans;
        this.query = query;
        this.fromMicros = fromMicros;
        this.throughMicros = throughMicros;
    }

    /** Null while something is missing. */
    @Nullable
    Steps run(List<String> owners, Reading reading) {
        for (int misses = reading.misses(); ; depth *= 16) {
            Events all = new Events();
            reading.inPages(owners, (page, some) -> events(some, page), all::addAll);
            try {
                Steps steps = reading.misses() > misses ? null : all.steps(reading);
                return reading.misses() > misses ? null : steps;
            } catch (Extreme.TooShallow e) {
                // The next round keeps more.
            }
        }
    }

    private Events events(List<String> owners, Reading reading) {
        Events events = new Events();
        for (int i = 0; i < plans.size(); i++) {
            int plan = i;
            for (String owner : owners) {
                EntityTimeline timeline = reading.timeline(plans.get(plan).timelineOf(owner));
                for (Segment segment : timeline == null ? List.<Segment>of() : timeline.segments()) {
                    segment.forEachLeaf(leaf -> {
                        if (leaf.isHiddenAt(throughMicros, query.known())) {
                            return;
                        }
                        Function<Reading, Events> step =
                                part -> new Events().addMoves(plan, owner, part.chunk(leaf), part);
                        events.addAll(leaf.isSpilled() ? reading.apart(step) : step.apply(reading));
                    });
                }
            }
        }
        return events;
    }

    private final class Events {
        private final List<Totals> atStart =
                plans.stream().map(plan -> new Totals(plan, depth)).toList();
        private final List<Event> later = new ArrayList<>();
        /** By how many rows the entity grows at each of its earliest instants. */
        private final NavigableMap<Long, Integer> growth = new TreeMap<>();

        Events addMoves(int index, String owner, Chunk chunk, Reading reading) {
            FeaturePlan plan = plans.get(index);
            long[] places = plan.lookups.isEmpty() && plan.isWindowed() ? plan.places(chunk, reading) : null;
            KeptCells cells = plan.lookups.isEmpty() ? new KeptCells(chunk, plan.recipe) : null;
            String excluded = view.excluded(query);
            for (int move = 0; move < chunk.moveCount(); move++) {
                int row = chunk.rowOf(move);
                long at = chunk.instantOf(move);
                int weight = chunk.weightOf(move);
                if (chunk.batchOf(move) > query.known()
                        || at > throughMicros
                        || !plan.isRow(chunk, row)
                        || (excluded != null && excluded.equals(chunk.key(row)))) {
                    continue;
                }
                if (plan.lacksValue(chunk, row)) {
                    add(new Event(at, index, (totals, count) -> totals.unknown += count, weight));
                }
                if (cells == null) {
                    addJoined(index, owner, chunk.row(row), at, weight, reading);
                    continue;
                }
                grow(at, weight);
                Object kept = cells.get(row);
                Cell cell = kept == null ? plan.cell(chunk, row, reading) : null;
                addRow(
                        index,
                        cell == null ? kept : cells.put(row, cell),
                        places == null ? Placement.NOWHERE : places[row],
                        new Span(at, Long.MAX_VALUE),
                        weight,
                        reading);
            }
            return this;
        }

        private void addJoined(
                int index, String owner, TimelineRow row, long movedMicros, int weight, Reading reading) {
            FeaturePlan plan = plans.get(index);
            for (long from = movedMicros; from <= throughMicros && from != Long.MAX_VALUE; ) {
                JoinedCell joined = plan.join(row, owner, from, query.known(), reading);
                if (joined == null) {
                    return;
                }
                Span piece = new Span(from, joined.untilMicros());
                if (!view.joins().namesEntity()
                        || view.compared(query.entity())
                                .equals(new JoinedRow(row, joined.found(), joined.atMicros())
                                        .entity(view.joins().entity()))) {
                    grow(from, weight);
                    grow(piece.untilMicros(), -weight);
                    addRow(index, joined.cell(), joined.placeMicros(), piece, weight, reading);
                    if (joined.lacking() || plan.lookups.stream().anyMatch(LookupPlan::isTimed)) {
                        add(piece, index, (totals, count) -> note(plan, joined, totals, count), weight);
                    }
                }
                from = piece.untilMicros();
            }
        }

        private void note(FeaturePlan plan, JoinedCell joined, Totals totals, long weight) {
            totals.unknown += joined.lacking() ? weight : 0;
            for (int i = 0; i < plan.lookups.size(); i++) {
                int place = plan.lookups.get(i).lookup().index();
                if (plan.lookups.get(i).isTimed()
                        && requireNonNull(joined.found()[place]).key() != null) {
                    totals.lookedUp(i, joined.atMicros()[place], weight);
                }
            }
        }

        /** @param cell null while it is missing */
        private void addRow(
                int index, @Nullable Object cell, long placeMicros, Span alive, int weight, Reading reading) {
            if (cell != null && cell != Cell.FILTERED) {
                for (Span held : Span.of(plans.get(index), placeMicros, reading)) {
                    add(
                            new Span(
                                    Math.max(alive.fromMicros(), held.fromMicros()),
                                    Math.min(alive.untilMicros(), held.untilMicros())),
                            index,
                            (totals, count) -> totals.add(cell, count),
                            weight);
                }
            }
        }

        private void add(Span span, int plan, ObjLongConsumer<Totals> effect, int weight) {
            if (span.fromMicros() < span.untilMicros() && span.untilMicros() > fromMicros) {
                add(new Event(span.fromMicros(), plan, effect, weight));
                add(new Event(span.untilMicros(), plan, effect, -weight));
            }
        }

        private void add(Event event) {
            if (event.atMicros <= fromMicros) {
                event.effect.accept(atStart.get(event.plan), event.weight);
            } else if (event.atMicros <= throughMicros && event.atMicros != Long.MAX_VALUE) {
                later.add(event);
            }
        }

        private void grow(long atMicros, int weight) {
            if (atMicros == Long.MAX_VALUE) {
                return;
            }
            growth.merge(atMicros, weight, Integer::sum);
            if (growth.size() > EARLIEST_KEPT) {
                growth.pollLastEntry();
            }
        }

        void addAll(Events other) {
            for (int i = 0; i < plans.size(); i++) {
                atStart.get(i).addAll(other.atStart.get(i));
            }
            later.addAll(other.later);
            other.growth.forEach(this::grow);
            if (later.size() > MOST_EVENTS) {
                throw new TooLong();
            }
        }

        Steps steps(Reading reading) {
            later.sort(Comparator.comparingLong(Event::atMicros));
            List<Steps.Step> steps = new ArrayList<>(List.of(step(fromMicros, reading)));
            for (int i = 0; i < later.size(); i++) {
                Event event = later.get(i);
                event.effect.accept(atStart.get(event.plan), event.weight);
                if (i == later.size() - 1 || later.get(i + 1).atMicros != event.atMicros) {
                    Steps.Step step = step(event.atMicros, reading);
                    Steps.Step last = steps.get(steps.size() - 1);
                    if (!step.values().equals(last.values()) || step.findings() != null || last.findings() != null) {
                        steps.add(step);
                    }
                }
            }
            return new Steps(
                    steps,
                    growth.entrySet().stream()
                            .filter(each -> each.getValue() > 0)
                            .mapToLong(Map.Entry::getKey)
                            .findFirst()
                            .orElse(Long.MAX_VALUE));
        }

        private Steps.Step step(long atMicros, Reading reading) {
            List<@Nullable Object> values = new ArrayList<>(plans.size());
            Findings findings = new Findings();
            for (Totals totals : atStart) {
                values.add(totals.value(atMicros, reading));
                totals.tell(findings);
            }
            return new Steps.Step(atMicros, values, findings.isEmpty() ? null : findings);
        }
    }
}
