package dev.stichtag.feature.engine;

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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
        void accept(int step, long fromMicros, long untilMicros, int samples);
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
    Object value(FeatureQuery query, Fetcher fetcher, Findings findings) {
        // A window's steps are never taken out again.
        Accumulator state = aggregate.start().apply(1);
        boolean weighsTime = feature.aggregate() == Aggregate.AVG || feature.aggregate() == Aggregate.SECONDS;
        List<Failure> failures = new ArrayList<>(0);
        try {
            Steps steps = steps(query, fetcher);
            StepCells cells = steps == null ? null : cells(steps, query, fetcher);
            if (steps != null && cells != null) {
                steps.tell(startMicros(feature, query), endMicros(query), query, fetcher, findings);
                forEach(cells.instants, steps.firstMicros, query, (step, from, until, samples) -> {
                    Failure failure = cells.add(step, ends != null ? samples : weighsTime ? until - from : 1, state);
                    if (failure != null) {
                        failures.add(failure);
                    }
                });
            }
        } catch (Sweep.TooLong | Multiset.TooLarge e) {
            return new Failure(String.valueOf(e.getMessage()));
        }
        return failures.isEmpty() ? typed.spell(aggregate.value(state, query.edgeMicros(), fetcher)) : failures.get(0);
    }

    /** Oldest first. Not whole while something is missing. */
    public List<Period> periods(FeatureQuery query, Fetcher fetcher) {
        List<Period> periods = new ArrayList<>();
        Steps steps = steps(query, fetcher);
        if (steps == null) {
            return periods;
        }
        Map<Integer, Period> inWindow = new HashMap<>();
        forEach(
                steps.instants,
                steps.firstMicros,
                query,
                (step, from, until, samples) ->
                        inWindow.put(step, new Period(from, until, Cell.FILTERED, ends == null ? null : samples)));
        steps.values.forEach(steps.instants.length, (values, step) -> {
            Period period = inWindow.get(step);
            Cell cell = period == null ? Cell.FILTERED : cell(values, query, fetcher);
            if (period != null && (cell.element() != null || cell.failure() != null)) {
                periods.add(new Period(period.fromMicros, period.untilMicros, cell, period.samples));
            }
        });
        return periods;
    }

    /** Null while something is missing. */
    private @Nullable Steps steps(FeatureQuery query, Fetcher fetcher) {
        long end = endMicros(query);
        return Steps.of(view, inputs, query, Math.min(startMicros(feature, query), end), end, fetcher);
    }

    /**
     * Gives the steps in the window, cut to it.
     *
     * @param instants from which each holds
     * @param firstMicros where the timeline starts
     */
    private void forEach(long[] instants, long firstMicros, FeatureQuery query, Sink sink) {
        long first = Math.max(startMicros(feature, query), firstMicros);
        long end = endMicros(query);
        if (first > end) {
            return;
        }
        long[] sampled = ends == null ? null : ends.covering(first, end);
        int next = sampled == null ? 0 : PeriodEnds.countThrough(sampled, first);
        for (int i = PeriodEnds.countThrough(instants, first) - 1; i < instants.length && instants[i] <= end; i++) {
            long until = i + 1 < instants.length ? Math.min(end, instants[i + 1]) : end;
            // A period's sample is the value in its last microsecond.
            int samples = sampled == null ? 1 : 0;
            for (; sampled != null && next < sampled.length && sampled[next] <= until; next++) {
                samples++;
            }
            if (samples > 0) {
                sink.accept(i, Math.max(first, instants[i]), until, samples);
            }
        }
    }

    /** Null while something is missing. */
    private @Nullable StepCells cells(Steps steps, FeatureQuery query, Fetcher fetcher) {
        StepCells kept = steps.cellsOf(this);
        if (kept != null) {
            return kept;
        }
        int misses = fetcher.misses();
        StepCells.Builder cells = new StepCells.Builder(steps.instants);
        steps.values.forEach(steps.instants.length, (values, step) -> cells.put(step, cell(values, query, fetcher)));
        return fetcher.misses() > misses ? null : steps.keep(this, cells.build(), fetcher);
    }

    /** Of a step with these values. Means nothing while something is missing. */
    private Cell cell(List<@Nullable Object> ofInputs, FeatureQuery query, Fetcher fetcher) {
        ViewEvaluation step = ViewEvaluation.ofStep(view, query, fetcher, inputs, ofInputs);
        List<@Nullable Object> values = new ArrayList<>(operands.size());
        operands.forEach(operand -> values.add(step.value(operand)));
        for (Object each : values) {
            if (each != null && !(each instanceof String)) {
                return Cell.leftOut(each);
            }
        }
        Inputs given = index -> (String) values.get(index);
        Object passes = where == null ? Boolean.TRUE : fetcher.evaluate(where, given);
        if (!Boolean.TRUE.equals(passes)) {
            return Cell.leftOut(passes);
        }
        Object value = argument == null ? (Object) 1L : fetcher.evaluate(argument, given);
        Object key = argumentKey == null ? value : fetcher.evaluate(argumentKey, given);
        if (value == null || value instanceof Failure || value == StoreCalls.PENDING) {
            return Cell.leftOut(value);
        }
        return key == null || key instanceof Failure || key == StoreCalls.PENDING
                ? Cell.leftOut(key)
                : new Cell(value, aggregate.elements().of(value, key, null, 0), null, null, null);
    }
}
