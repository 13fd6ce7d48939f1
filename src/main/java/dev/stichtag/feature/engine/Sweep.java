package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.aggregate.Extreme;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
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

    private final ServedView view;
    private final List<FeaturePlan> plans;
    private final FeatureQuery query;
    private final long fromMicros;
    private final long throughMicros;
    private int depth = FIRST_DEPTH;

    /** @param effect is given the totals of its plan, and the weight */
    private record Event(long atMicros, int plan, ObjLongConsumer<Totals> effect, int weight) {}

    static final class TooLong extends RuntimeException {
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
    Steps run(List<String> owners, Fetcher fetcher) {
        for (int misses = fetcher.misses(); ; depth *= 16) {
            Events all = new Events();
            fetcher.inPages(owners, (page, some) -> events(some, page), all::addAll);
            try {
                Steps steps = fetcher.misses() > misses ? null : all.steps(fetcher);
                return fetcher.misses() > misses ? null : steps;
            } catch (Extreme.TooShallow e) {
                // The next round keeps more.
            }
        }
    }

    private Events events(List<String> owners, Fetcher fetcher) {
        Events events = new Events();
        for (int i = 0; i < plans.size(); i++) {
            int plan = i;
            for (String owner : owners) {
                EntityTimeline timeline = fetcher.timeline(plans.get(plan).timelineOf(owner));
                if (timeline != null) {
                    timeline.forEachLeaf(leaf -> {
                        if (leaf.isHiddenAt(throughMicros, query.known())) {
                            return;
                        }
                        Function<Fetcher, Events> step =
                                part -> new Events().addMoves(plan, timeline, part.chunk(leaf), part);
                        events.addAll(leaf.isSpilled() ? fetcher.apart(step) : step.apply(fetcher));
                        if (!leaf.isSpilled()) {
                            fetcher.grew(timeline);
                        }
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
        private final Extreme growth = new Extreme(Comparator.comparingLong(Long.class::cast), at -> at, depth);

        Events addMoves(int index, EntityTimeline timeline, Chunk chunk, Fetcher fetcher) {
            FeaturePlan plan = plans.get(index);
            long[] places = plan.placesRows() ? plan.places(chunk, fetcher) : null;
            KeptCells cells = new KeptCells(chunk, plan.formula);
            JoinedCells joined =
                    plan.lookups.isEmpty() ? null : new JoinedCells(plan, timeline, chunk, query.known(), fetcher);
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
                if (joined == null) {
                    grow(at, weight);
                    if (cells.fill(row, plan, fetcher)) {
                        addRow(
                                index,
                                cells.number(row),
                                cells.object(row),
                                places == null ? Placement.NOWHERE : places[row],
                                new Span(at, Long.MAX_VALUE),
                                weight,
                                fetcher);
                    }
                }
                for (long from = at; joined != null && from <= throughMicros && from != Long.MAX_VALUE; ) {
                    JoinedCell cell = joined.at(row, from);
                    if (cell == null) {
                        break;
                    }
                    Span piece = new Span(from, cell.join().untilMicros());
                    addJoined(
                            index,
                            fetcher.row(chunk, row),
                            cell,
                            places == null ? cell.join().placeMicros() : places[row],
                            piece,
                            weight,
                            fetcher);
                    from = piece.untilMicros();
                }
            }
            return this;
        }

        private void addJoined(
                int index,
                TimelineRow row,
                JoinedCell cell,
                long placeMicros,
                Span piece,
                int weight,
                Fetcher fetcher) {
            FeaturePlan plan = plans.get(index);
            Join join = cell.join();
            if (!view.joins().namesEntity()
                    || view.compared(query.entity())
                            .equals(new JoinedRow(row, join.found(), join.atMicros())
                                    .entity(view.joins().entity()))) {
                grow(piece.fromMicros(), weight);
                grow(piece.untilMicros(), -weight);
                addRow(index, cell.number(), cell.object(), placeMicros, piece, weight, fetcher);
                if (join.lacking() || plan.looksUpAtTime) {
                    add(piece, index, (totals, count) -> note(plan, join, totals, count), weight);
                }
            }
        }

        private void note(FeaturePlan plan, Join joined, Totals totals, long weight) {
            totals.unknown += joined.lacking() ? weight : 0;
            for (int i = 0; i < plan.lookups.size(); i++) {
                int place = plan.lookups.get(i).lookup().index();
                if (plan.lookups.get(i).isTimed()
                        && requireNonNull(joined.found()[place]).key() != null) {
                    totals.lookedUp(i, joined.atMicros()[place], weight);
                }
            }
        }

        /** The cell is given as {@link Totals#add} takes it. */
        private void addRow(
                int index,
                long number,
                @Nullable Object cell,
                long placeMicros,
                Span alive,
                int weight,
                Fetcher fetcher) {
            if (number != CellNumbers.FILTERED && cell != Cell.FILTERED) {
                for (Span held : Span.of(plans.get(index), placeMicros, fetcher)) {
                    add(
                            new Span(
                                    Math.max(alive.fromMicros(), held.fromMicros()),
                                    Math.min(alive.untilMicros(), held.untilMicros())),
                            index,
                            (totals, count) -> totals.add(number, cell, count),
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
            if (atMicros != Long.MAX_VALUE) {
                growth.add(atMicros, weight);
            }
        }

        void addAll(Events other) {
            for (int i = 0; i < plans.size(); i++) {
                atStart.get(i).addAll(other.atStart.get(i));
            }
            later.addAll(other.later);
            growth.addAll(other.growth);
            if (later.size() > MOST_EVENTS) {
                throw new TooLong();
            }
        }

        Steps steps(Fetcher fetcher) {
            later.sort(Comparator.comparingLong(Event::atMicros));
            Steps.Builder steps = new Steps.Builder();
            @Nullable Object[] values = new Object[plans.size()];
            BitSet changed = new BitSet();
            changed.set(0, plans.size());
            long at = fromMicros;
            for (Event event : later) {
                if (event.atMicros != at) {
                    step(at, changed, values, steps, fetcher);
                    at = event.atMicros;
                }
                event.effect.accept(atStart.get(event.plan), event.weight);
                changed.set(event.plan);
            }
            step(at, changed, values, steps, fetcher);
            return steps.build(growth.value() instanceof Long first ? first : Long.MAX_VALUE);
        }

        /** @param changed the plans whose values are out of date */
        private void step(
                long atMicros, BitSet changed, @Nullable Object[] values, Steps.Builder steps, Fetcher fetcher) {
            Findings findings = new Findings();
            for (int i = 0; i < values.length; i++) {
                values[i] = changed.get(i) ? atStart.get(i).value(atMicros, fetcher) : values[i];
                atStart.get(i).tell(findings);
            }
            changed.clear();
            steps.add(atMicros, Arrays.asList(values.clone()), findings.isEmpty() ? null : findings);
        }
    }
}
