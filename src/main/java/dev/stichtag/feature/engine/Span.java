package dev.stichtag.feature.engine;

import dev.stichtag.project.view.Window;
import dev.stichtag.value.Micros;
import java.util.List;

/** The instants [from, until) at which a feature's window holds a row. */
public record Span(long fromMicros, long untilMicros) {

    private static final Span ALWAYS = new Span(Long.MIN_VALUE, Long.MAX_VALUE);

    /** As the instant asked about moves. A business date keeps the window where it is. */
    public static List<Span> of(FeaturePlan plan, FeatureQuery query, long placeMicros, Fetcher fetcher) {
        if (query.effectiveMicros() == null || !plan.isWindowed()) {
            return of(plan, placeMicros, fetcher);
        }
        Frame frame = Frame.of(plan, query, fetcher);
        return frame != null && frame.holds(placeMicros) ? List.of(ALWAYS) : List.of();
    }

    /** None if no window holds that time, and while something is missing. */
    static List<Span> of(FeaturePlan plan, long placeMicros, Fetcher fetcher) {
        Window window = plan.typed.feature().window();
        long micros = window instanceof Window.Cumulative && placeMicros != Placement.NOWHERE
                ? Math.max(placeMicros, Micros.START_OF_TIME)
                : placeMicros;
        if (window == null || !isInCalendar(micros)) {
            return window == null ? List.of(ALWAYS) : List.of();
        }
        if (!(window instanceof Window.Tumbling tumbling)) {
            return window instanceof Window.Sliding sliding
                    ? SlidingSpans.of(sliding, plan.typed.feature().zone(), micros)
                    : List.of(new Span(micros, Long.MAX_VALUE));
        }
        Calendar.Period own = plan.calendar().at(micros, fetcher);
        if (own == null || tumbling.read() == Window.Read.CURRENT) {
            return own == null ? List.of() : List.of(new Span(micros, own.endMicros()));
        }
        Calendar.Period next = plan.calendar().at(own.endMicros(), fetcher);
        long grace = Micros.of(tumbling.grace());
        return next == null ? List.of() : List.of(new Span(own.endMicros() + grace, next.endMicros() + grace));
    }

    public static boolean isInCalendar(long placeMicros) {
        return placeMicros >= Micros.START_OF_TIME && placeMicros <= Placement.LAST_DAY;
    }

    public static boolean isNowhere(long placeMicros) {
        return placeMicros == Placement.NOWHERE;
    }
}
