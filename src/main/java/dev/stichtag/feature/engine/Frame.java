package dev.stichtag.feature.engine;

import dev.stichtag.project.view.Window;
import dev.stichtag.value.Micros;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a feature counts for one query: those alive at an instant and a batch, with a time in [from, until).
 *
 * @param entity by its comparison key
 */
public record Frame(
        long visibleMicros,
        long known,
        long fromMicros,
        long untilMicros,
        String entity,
        @Nullable String excludedKey) {
    /** All that has a time. */
    static final Frame EVERYTHING =
            new Frame(Long.MAX_VALUE, Long.MAX_VALUE, Placement.MINUS_INFINITY, Long.MAX_VALUE, "", null);

    /** Null while something is missing. */
    public static @Nullable Frame of(FeaturePlan plan, FeatureQuery query, Fetcher fetcher) {
        Frame all = new Frame(
                query.visibleMicros(),
                query.known(),
                Placement.MINUS_INFINITY,
                query.edgeMicros() + 1,
                plan.view.compared(query.entity()),
                plan.view.excluded(query));
        Window window = plan.typed.feature().window();
        ZoneId zone = plan.typed.feature().zone();
        if (!(window instanceof Window.Tumbling tumbling)) {
            return window instanceof Window.Sliding sliding
                    ? all.between(
                            sliding.afterMicros(query.edgeMicros(), zone) + 1,
                            sliding.throughMicros(query.edgeMicros(), zone) + 1)
                    : all;
        }
        boolean closed = !query.oneWindow() && tumbling.read() == Window.Read.CLOSED;
        long grace = Micros.of(tumbling.grace());
        Calendar.Period period = plan.calendar().at(query.edgeMicros() - (closed ? grace : 0), fetcher);
        if (period == null) {
            return null;
        }
        if (!closed) {
            return all.between(period.startMicros(), query.oneWindow() ? period.endMicros() : all.untilMicros);
        }
        if (tumbling.late() == Window.Late.REVISE) {
            return all.between(period.previousMicros(), period.startMicros());
        }
        int misses = fetcher.misses();
        long closes = period.startMicros() + grace;
        long closedBy = plan.closedBy(closes, fetcher);
        return fetcher.misses() > misses
                ? null
                : new Frame(
                        Math.min(all.visibleMicros, closes),
                        Math.min(all.known, closedBy),
                        period.previousMicros(),
                        period.startMicros(),
                        all.entity,
                        all.excludedKey);
    }

    private Frame between(long from, long until) {
        return new Frame(visibleMicros, known, from, until, entity, excludedKey);
    }

    boolean holds(long placeMicros) {
        return fromMicros <= placeMicros && placeMicros < untilMicros;
    }
}
