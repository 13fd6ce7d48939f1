package dev.stichtag.feature.engine;

import dev.stichtag.project.view.Window;
import dev.stichtag.value.Micros;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.LongUnaryOperator;

/**
 * When a sliding window holds a time. A month before the 29th, 30th and 31st of March is the same day of February, so the edge of a
 * window of months can pass one time again and again.
 */
record SlidingSpans(LongUnaryOperator edge, long placeMicros, SortedSet<Long> crossings) {
    private static final long HOUR = Micros.of(Duration.ofHours(1));
    private static final long DAY = 24 * HOUR;

    static List<Span> of(Window.Sliding window, ZoneId zone, long placeMicros) {
        long enters = window.offset().after(placeMicros, zone);
        long leaves = window.offset().after(window.length().after(placeMicros, zone), zone);
        if (window.offset().months() == 0 && window.length().months() == 0) {
            return List.of(new Span(enters, leaves));
        }
        SortedSet<Long> crossings = new TreeSet<>();
        new SlidingSpans(at -> window.throughMicros(at, zone), placeMicros, crossings).searchAround(enters);
        new SlidingSpans(at -> window.afterMicros(at, zone), placeMicros, crossings).searchAround(leaves);
        List<Span> spans = new ArrayList<>();
        Long from = null;
        for (long at : crossings) {
            boolean holds = window.afterMicros(at, zone) < placeMicros && placeMicros <= window.throughMicros(at, zone);
            if (!holds && from != null) {
                spans.add(new Span(from, at));
            }
            from = !holds ? null : from == null ? Long.valueOf(at) : from;
        }
        return spans;
    }

    /** A length and an offset each move a day by up to three. */
    private void searchAround(long micros) {
        for (long from = micros - DAY; from < micros + 8 * DAY; from += DAY / 2) {
            search(from, from + DAY / 2);
        }
    }

    /** Notes each instant in (from, through] at which the edge passes the place. It runs with the clock but for a few jumps, of which two can cancel within hours. */
    private void search(long from, long through) {
        long first = edge.applyAsLong(from);
        long last = edge.applyAsLong(through);
        boolean steady = last - first == through - from;
        if (through - from == 1 || (steady && through - from <= HOUR / 4)) {
            if (first < placeMicros != last < placeMicros) {
                crossings.add(steady ? from + placeMicros - first : through);
            }
        } else if (!steady || (first - 2 * HOUR <= placeMicros && placeMicros <= last + 2 * HOUR)) {
            search(from, from + (through - from) / 2);
            search(from + (through - from) / 2, through);
        }
    }
}
