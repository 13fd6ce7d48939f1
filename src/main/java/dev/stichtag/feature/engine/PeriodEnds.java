package dev.stichtag.feature.engine;

import dev.stichtag.project.view.Window;
import dev.stichtag.value.Micros;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.stream.LongStream;

/** The instants at which the periods of {@code every} end. Those that have been asked for are remembered. */
final class PeriodEnds {
    private static final int MOST_KEPT = 200_000;

    private final Window.Tumbling periods;
    private final ZoneId zone;
    private volatile Known known = new Known(Long.MAX_VALUE, Long.MIN_VALUE, new long[0]);

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Known(long afterMicros, long throughMicros, long[] ends) {}

    PeriodEnds(Window.Tumbling periods, ZoneId zone) {
        this.periods = periods;
        this.zone = zone;
    }

    /** In their order, and at least those in (after, through]. */
    long[] covering(long afterMicros, long throughMicros) {
        Known kept = known;
        if (kept.afterMicros <= afterMicros && throughMicros <= kept.throughMicros) {
            return kept.ends;
        }
        long after = Math.min(afterMicros, kept.afterMicros);
        long through = Math.max(throughMicros, kept.throughMicros);
        if (periods.months() == 0 && (through - after) / Micros.of(periods.length()) > MOST_KEPT) {
            after = afterMicros;
            through = throughMicros;
        }
        // The latest instant moves on with every request.
        long margin = (throughMicros - afterMicros) / 4;
        kept = list(after - margin, through + margin);
        known = kept;
        return kept.ends;
    }

    private Known list(long afterMicros, long throughMicros) {
        LongStream ends = LongStream.iterate(
                endAtOrBefore(throughMicros), end -> end > afterMicros, end -> endAtOrBefore(end - 1));
        return new Known(afterMicros, throughMicros, ends.sorted().toArray());
    }

    private long endAtOrBefore(long micros) {
        return Math.min(micros, Micros.of(periods.startOfWindowReadAt(Micros.instant(micros), zone)));
    }

    /** How many of some ascending instants lie at or before an instant. */
    static int countThrough(long[] ends, long micros) {
        int found = Arrays.binarySearch(ends, micros);
        return found >= 0 ? found + 1 : -found - 1;
    }
}
