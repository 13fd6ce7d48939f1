package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.aggregate.Accumulator;
import dev.stichtag.feature.engine.aggregate.Multiset;
import dev.stichtag.feature.engine.expression.CompiledExpression;
import dev.stichtag.feature.engine.expression.Failure;
import dev.stichtag.feature.engine.expression.Inputs;
import dev.stichtag.feature.engine.expression.StoreCalls;
import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.view.Aggregate;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Operand;
import dev.stichtag.project.view.Window;
import dev.stichtag.value.ColumnType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A feature over the timeline of others, compiled. Each of their steps is a row to its aggregate, and weighs its length or its number of samples. */
public final class TimelinePlan {
    private final ServedView view;
    private final TypedFeature typed;
    private final Feature feature;
    private final AggregatePlan aggregate;
    private final List<FeaturePlan> inputs;
    private final List<Operand> operands;
    private final @Nullable CompiledExpression where;
    private final @Nullable CompiledExpression argument;
    private final @Nullable CompiledExpression argumentKey;
    private final @Nullable PeriodEnds ends;

    /**
     * A step that counts, cut to the window.
     *
     * @param samples null unless the timeline is sampled
     */
    public record Period(
            long fromMicros,
            long untilMicros,
            Cell cell,
            @Nullable Integer samples) {}

    private interface Sink {
        void accept(long fromMicros, long untilMicros, Cell cell, int samples);
    }

    TimelinePlan(Compiler compiler, ServedView view, TypedFeature typed) {
        this.view = view;
        this.typed = typed;
        feature = typed.feature();
        aggregate = AggregatePlan.of(typed, compiler);
        inputs = view.view().inputsOf(feature).stream()
                .map(Feature::name)
                .sorted()
                .map(name -> view.plan(view.feature(name)))
                .toList();
        operands = List.copyOf(feature.operands());
        Expression filter = feature.where();
        Expression value = feature.value().argument();
        String key = typed.meaning().argumentKey();
        where = filter == null ? null : compiler.compile(filter.sql(), view.inputsOf(typed), ColumnType.BOOLEAN);
        argument = value == null ? null : compiler.compile(value.sql(), view.inputsOf(typed), typed.argument());
        argumentKey = key == null ? null : compiler.compile(key, view.inputsOf(typed), AggregatePlan.keyType(typed));
        Window.Tumbling every = feature.options().every();
        ends = every == null ? null : new PeriodEnds(every, feature.zone());
    }

    /** The first instant of its window. */
    static long startMicros(Feature timeline, FeatureQuery query) {
        return timeline.window() instanceof Window.Sliding sliding
                ? sliding.afterMicros(query.edgeMicros(), timeline.zone())
                : Long.MIN_VALUE;
    }

    /** The last instant of its window. No business date lets it see beyond the instant asked about. */
    public long endMicros(FeatureQuery query) {
        return Math.min(
                query.asOfMicros(),
                feature.window() instanceof Window.Sliding sliding
                        ? sliding.throughMicros(query.edgeMicros(), feature.zone())
                        : query.edgeMicros());
    }

    /** As {@link Totals#value}. */
    @Nullable
    Object value(FeatureQuery query, Reading reading, Findings findings) {
        // A window's steps are never taken out again.
        Accumulator state = aggregate.start().apply(1);
        boolean weighsTime = feature.aggregate() == Aggregate.AVG || feature.aggregate() == Aggregate.SECONDS;
        List<Failure> failures = new ArrayList<>(0);
        try {
            forEach(query, reading, findings, (from, until, cell, samples) -> {
                long weight = ends != null ? samples : weighsTime ? until - from : 1;
                if (cell.failure() != null) {
                    failures.add(cell.failure());
                } else if (weight > 0) {
                    state.add(requireNonNull(cell.element()), weight);
                }
            });
        } catch (Sweep.TooLong | Multiset.TooLarge e) {
            return new Failure(String.valueOf(e.getMessage()));
        }
        return failures.isEmpty() ? typed.spell(aggregate.value(state, query.edgeMicros(), reading)) : failures.get(0);
    }

    /** Oldest first. Not whole while something is missing. */
    public List<Period> periods(FeatureQuery query, Reading reading) {
        List<Period> periods = new ArrayList<>();
        forEach(
                query,
                reading,
                new Findings(),
                (from, until, cell, samples) ->
                        periods.add(new Period(from, until, cell, ends == null ? null : samples)));
        return periods;
    }

    private void forEach(FeatureQuery query, Reading reading, Findings findings, Sink sink) {
        long start = startMicros(feature, query);
        long end = endMicros(query);
        Steps steps = Steps.of(view, inputs, query, Math.min(start, end), end, reading);
        Cell[] cells = steps == null ? null : cells(steps, query, reading);
        if (steps == null || cells == null) {
            return;
        }
        findings.seen |= steps.firstMicros <= end;
        steps.tellMarks(Math.min(start, end), query.visibleMicros(), query.known(), reading, findings);
        long first = Math.max(start, steps.firstMicros);
        long[] sampled = ends == null || first > end ? null : ends.covering(first, end);
        for (int i = steps.at(first); first <= end && i < cells.length && steps.instants[i] <= end; i++) {
            long from = Math.max(first, steps.instants[i]);
            long until = i + 1 < cells.length ? Math.min(end, steps.instants[i + 1]) : end;
            // A period's sample is the value in its last microsecond.
            int samples = sampled == null
                    ? 1
                    : PeriodEnds.countThrough(sampled, until) - PeriodEnds.countThrough(sampled, from);
            Findings found = steps.all.get(i).findings();
            if (found != null) {
                findings.addAll(found);
            }
            if (samples > 0 && (cells[i].element() != null || cells[i].failure() != null)) {
                sink.accept(from, until, cells[i], samples);
            }
        }
    }

    /** Null while something is missing. */
    private Cell @Nullable [] cells(Steps steps, FeatureQuery query, Reading reading) {
        Cell[] cells = steps.cells.get(this);
        if (cells == null) {
            int misses = reading.misses();
            cells = steps.all.stream()
                    .map(step -> cell(ViewEvaluation.ofStep(view, query, reading, inputs, step.values()), reading))
                    .toArray(Cell[]::new);
            if (reading.misses() > misses) {
                return null;
            }
            steps.cells.put(this, cells);
            steps.grew(reading);
        }
        return cells;
    }

    /** Means nothing while something is missing. */
    private Cell cell(ViewEvaluation step, Reading reading) {
        List<@Nullable Object> values = new ArrayList<>(operands.size());
        operands.forEach(operand -> values.add(step.value(operand)));
        for (Object each : values) {
            if (each != null && !(each instanceof String)) {
                return Cell.leftOut(each);
            }
        }
        Inputs given = index -> (String) values.get(index);
        Object passes = where == null ? Boolean.TRUE : reading.evaluate(where, given);
        if (!Boolean.TRUE.equals(passes)) {
            return Cell.leftOut(passes);
        }
        Object value = argument == null ? (Object) 1L : reading.evaluate(argument, given);
        Object key = argumentKey == null ? value : reading.evaluate(argumentKey, given);
        if (value == null || value instanceof Failure || value == StoreCalls.PENDING) {
            return Cell.leftOut(value);
        }
        return key == null || key instanceof Failure || key == StoreCalls.PENDING
                ? Cell.leftOut(key)
                : new Cell(value, aggregate.elements().of(value, key, null, 0), null, null, null);
    }
}
