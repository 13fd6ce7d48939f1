package dev.stichtag.feature.window;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.feature.engine.Span;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** The caveats of windows that their entries do not hold. Not for the event loop. */
record WindowCaveats(Evaluator evaluator, WindowSeries series) {
    static final Caveat UNKNOWN_VALUE =
            new Caveat(Caveat.Code.UNAVAILABLE_VALUE, "A value that a window reads is not known, and counts as null");

    /** One window as of an instant and a batch. */
    record Asked(String entity, long startMicros, long endMicros, long known, long visibleMicros) {}

    record Found(List<Caveat> marks, boolean readsUnknownValue) {}

    /** One for each, in their order. */
    List<Found> of(List<Asked> asked) {
        List<FeatureResult> results = series.evaluate(
                evaluator,
                asked,
                each -> FeatureQuery.ofWindow(each.entity, each.startMicros, each.visibleMicros, each.known));
        return IntStream.range(0, asked.size())
                .mapToObj(i -> new Found(
                        results.get(i).marks().stream().map(Caveat::of).toList(),
                        results.get(i).unknown() && (series.hasLookups() || holdsUnknownValue(asked.get(i)))))
                .toList();
    }

    /** A row without a time may belong to any window, since its time may be what is not known. */
    private boolean holdsUnknownValue(Asked window) {
        FeaturePlan plan = series.plan();
        LongAdder rows = new LongAdder();
        evaluator
                .open(window.known)
                .forEachChunk(
                        List.of(plan.timelineOf(window.entity)),
                        leaf -> !leaf.isHiddenAt(window.visibleMicros, window.known),
                        (timeline, chunk, page) -> {
                            long[] places = plan.places(chunk, page);
                            int[] weights = chunk.weights(window.visibleMicros, window.known);
                            return places == null
                                    ? 0L
                                    : IntStream.range(0, chunk.size())
                                            .filter(row -> plan.isRow(chunk, row)
                                                    && plan.lacksValue(chunk, row)
                                                    && (Span.isNowhere(places[row])
                                                            || (window.startMicros <= places[row]
                                                                    && places[row] < window.endMicros)))
                                            .map(row -> weights[row])
                                            .sum();
                        },
                        rows::add);
        return rows.sum() > 0;
    }
}
