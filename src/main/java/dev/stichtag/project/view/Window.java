package dev.stichtag.project.view;

import dev.stichtag.project.yaml.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;

/** The span of time to which a feature is limited. */
public sealed interface Window {

    /** The times in (T − offset − length, T − offset]. Months are those of the feature's zone. */
    record Sliding(Durations.Length length, Durations.Length offset) implements Window {
        /** The last instant before the window that is read at this one. */
        public long afterMicros(long edgeMicros, ZoneId zone) {
            return length.before(throughMicros(edgeMicros, zone), zone);
        }

        public long throughMicros(long edgeMicros, ZoneId zone) {
            return offset.before(edgeMicros, zone);
        }

        /** How far before its edge it can start. */
        public Duration reach() {
            return length.longest().plus(offset.longest());
        }
    }

    /** All times up to and with T. */
    record Cumulative() implements Window {}

    /**
     * Windows [start, end) on the calendar of the feature's zone, each so many months or else of a fixed length.
     *
     * @param grace how long after its end a window closes
     */
    record Tumbling(int months, Duration length, Read read, Duration grace, Late late) implements Window {
        private static final LocalDateTime ORIGIN = LocalDateTime.of(2001, 1, 1, 0, 0);

        /** The store's function {@code window_start} decides values. This twin serves caveats, and a test holds them equal. */
        public Instant startOfWindowReadAt(Instant instant, ZoneId zone) {
            Instant time = read == Read.CLOSED ? instant.minus(grace) : instant;
            int shift = read == Read.CLOSED ? -1 : 0;
            long seconds = length.toSeconds();
            if (months == 0 && length.compareTo(Duration.ofHours(1)) <= 0) {
                long origin = ORIGIN.atZone(zone).toEpochSecond();
                return Instant.ofEpochSecond(
                        origin + (Math.floorDiv(time.getEpochSecond() - origin, seconds) + shift) * seconds);
            }
            LocalDateTime wall = LocalDateTime.ofInstant(time, zone);
            LocalDateTime start = months == 0
                    ? ORIGIN.plusSeconds((Math.floorDiv(
                                            wall.toEpochSecond(ZoneOffset.UTC) - ORIGIN.toEpochSecond(ZoneOffset.UTC),
                                            seconds)
                                    + shift)
                            * seconds)
                    : ORIGIN.plusMonths((Math.floorDiv(
                                            (wall.getYear() - ORIGIN.getYear()) * 12L + wall.getMonthValue() - 1,
                                            months)
                                    + shift)
                            * months);
            return start.atZone(zone).toInstant();
        }
    }

    enum Read {
        /** The times in [start, T] of the window that holds T. */
        CURRENT,
        /** The newest window with end + grace ≤ T. */
        CLOSED
    }

    /** What a late change does to a closed window. */
    enum Late {
        REVISE,
        FREEZE
    }
}
