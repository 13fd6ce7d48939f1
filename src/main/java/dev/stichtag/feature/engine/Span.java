package dev.stichtag.feature.engine;

import dev.stichtag.project.view.Window;
import dev.stichtag.value.Micros;
import org.jspecify.annotations.Nullable;

/** The instants [from, until) at which a feature's window holds a row. */
public record Span(long fromMicros, long untilMicros) {
    /** Null if no window holds that time, and while something is missing. */
    public static @Nullable Span of(FeaturePlan plan, long placeMicros, Reading reading) {
        Window window = plan.typed.feature().window();
        long micros = window instanceof Window.Cumulative && placeMicros != Placement.NOWHERE
                ? Math.max(placeMicros, Micros.START_OF_TIME)
                : placeMicros;
        if (window == null || !isInCalendar(micros)) {
            return window == null ? new Span(Long.MIN_VALUE, Long.MAX_VALUE) : null;
        }
        if (!(window instanceof Window.Tumbling tumbling)) {
            return new Span(
                    micros,
                    window instanceof Window.Sliding sliding ? micros + Micros.of(sliding.length()) : Long.MAX_VALUE);
        }
        Calendar.Period own = plan.calendar().at(micros, reading);
        if (own == null || tumbling.read() == Window.Read.CURRENT) {
            return own == null ? null : new Span(micros, own.endMicros());
        }
        Calendar.Period next = plan.calendar().at(own.endMicros(), reading);
        long grace = Micros.of(tumbling.grace());
        return next == null ? null : new Span(own.endMicros() + grace, next.endMicros() + grace);
    }

    public static boolean isInCalendar(long placeMicros) {
        return placeMicros >= Micros.START_OF_TIME && placeMicros <= Placement.LAST_DAY;
    }

    public static boolean isNowhere(long placeMicros) {
        return placeMicros == Placement.NOWHERE;
    }
}
