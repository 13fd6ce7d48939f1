package dev.stichtag.value;

import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The canonical text of dates and times: ISO-8601 wherever PostgreSQL reads that too. */
public final class Times {
    public static final String INFINITY = "infinity";
    public static final String MINUS_INFINITY = "-infinity";

    private static final long NANOS_PER_SECOND = 1_000_000_000;
    private static final int FIRST_YEAR = -4712;
    private static final int LAST_YEAR = 294_276;
    private static final int FEWEST_WRAPS = -4;
    private static final int MOST_WRAPS = 14;
    private static final Pattern MOMENT = Pattern.compile(
            "([+-]?\\d{4,7})-(\\d\\d)-(\\d\\d)(?:[T ](\\d\\d):(\\d\\d)(?::(\\d\\d)(?:\\.(\\d{1,9}))?)?)?"
                    + " ?(Z|[+-]\\d\\d(?::?\\d\\d){0,2})?( BC)?",
            Pattern.CASE_INSENSITIVE);
    private static final Pattern CLOCK =
            Pattern.compile("(-?)(\\d{1,3}):([0-5]\\d)(?::([0-5]\\d)(?:\\.(\\d{1,9}))?)?(Z|[+-]\\d\\d(?::?\\d\\d)?)?");

    private Times() {}

    /** Reads a date, timestamp or instant as ISO-8601, Debezium or PostgreSQL spell it. */
    static String moment(ColumnType type, String text) {
        LocalDateTime usual = UtcText.parse(text);
        if (usual != null) {
            return moment(type, usual);
        }
        if (INFINITY.equalsIgnoreCase(text) || MINUS_INFINITY.equalsIgnoreCase(text)) {
            return Words.lower(text);
        }
        Matcher parts = MOMENT.matcher(text);
        if (!parts.matches()) {
            throw BadValue.retyped("is not an ISO-8601 date or time");
        }
        try {
            LocalDateTime local = local(parts);
            String zone = parts.group(8);
            ZoneOffset offset = zone == null ? ZoneOffset.UTC : ZoneOffset.of(zone.toUpperCase(Locale.ROOT));
            if (type.kind() == ColumnType.Kind.INSTANT ? zone == null : offset.getTotalSeconds() != 0) {
                throw BadValue.retyped(zone == null ? "has no time zone" : "has a time zone, and its type has none");
            }
            return moment(type, local.minusSeconds(offset.getTotalSeconds()));
        } catch (DateTimeException e) {
            throw BadValue.retyped("is not a date of the calendar");
        }
    }

    /** The moment that lies so many units after the start of 1970. */
    public static String moment(ColumnType type, long count, ChronoUnit unit) {
        try {
            return moment(type, LocalDateTime.ofInstant(Instant.EPOCH.plus(count, unit), ZoneOffset.UTC));
        } catch (DateTimeException | ArithmeticException e) {
            throw outOfRange();
        }
    }

    /**
     * The moment of a count of nanoseconds that may have wrapped at 2^64, as older connectors let it before 1677 and after
     * 2262. Of the moments from the year 1 to 9999 with that count, at most one is a whole number of the source's ticks.
     */
    public static String unwrapped(ColumnType type, long nanos, int tickNanos) {
        for (int wraps = FEWEST_WRAPS; wraps <= MOST_WRAPS; wraps++) {
            BigInteger[] parts = BigInteger.valueOf(wraps)
                    .shiftLeft(Long.SIZE)
                    .add(BigInteger.valueOf(nanos))
                    .divideAndRemainder(BigInteger.valueOf(NANOS_PER_SECOND));
            LocalDateTime time = LocalDateTime.ofInstant(
                    Instant.ofEpochSecond(parts[0].longValue(), parts[1].longValue()), ZoneOffset.UTC);
            if (time.getNano() % tickNanos == 0 && time.getYear() >= 1 && time.getYear() <= 9999) {
                return moment(type, time);
            }
        }
        throw BadValue.unstorable("is a count of nanoseconds that no time of the source has");
    }

    private static String moment(ColumnType type, LocalDateTime time) {
        int year = time.getYear();
        if (year < FIRST_YEAR || year > LAST_YEAR) {
            throw outOfRange();
        }
        StringBuilder text = new StringBuilder(32);
        pad(text, year > 0 ? year : 1 - year, 4).append('-');
        pad(text, time.getMonthValue(), 2).append('-');
        pad(text, time.getDayOfMonth(), 2);
        long nanoOfDay = time.toLocalTime().toNanoOfDay();
        if (type.kind() != ColumnType.Kind.DATE) {
            clock(text.append('T'), nanoOfDay).append(type.kind() == ColumnType.Kind.INSTANT ? "Z" : "");
        } else if (nanoOfDay != 0) {
            throw BadValue.retyped("has a time of day, and its type is a date");
        }
        return text.append(year > 0 ? "" : " BC").toString();
    }

    private static BadValue outOfRange() {
        return BadValue.unstorable("lies outside the years that PostgreSQL can hold");
    }

    /** A time of day. PostgreSQL allows 24:00:00, and MySQL more than a day or less than none. */
    public static String time(long count, ChronoUnit unit) {
        try {
            long nanos = Math.multiplyExact(count, unit.getDuration().toNanos());
            return clock(new StringBuilder(nanos < 0 ? "-" : ""), Math.absExact(nanos))
                    .toString();
        } catch (ArithmeticException e) {
            throw BadValue.retyped("is not a time of day");
        }
    }

    static String time(ColumnType type, String text) {
        Matcher parts = CLOCK.matcher(text);
        if (!parts.matches()) {
            throw BadValue.retyped("is not a time of day");
        }
        long seconds = number(parts.group(2)) * 3600L + number(parts.group(3)) * 60L + number(parts.group(4));
        String zone = parts.group(6);
        boolean zoned = type.kind() == ColumnType.Kind.ZONED_TIME;
        if (zone != null && !zone.equals("Z")) {
            if (!zoned || number(zone.substring(1, 3)) > 17 || number(zone.substring(zone.length() - 2)) > 59) {
                throw BadValue.retyped("has a time zone that its type cannot have");
            }
            seconds = Math.floorMod(seconds - ZoneOffset.of(zone).getTotalSeconds(), 86_400);
        }
        long nanos = seconds * NANOS_PER_SECOND + nanos(parts.group(5));
        return time(parts.group(1).isEmpty() ? nanos : -nanos, ChronoUnit.NANOS) + (zoned ? "Z" : "");
    }

    private static StringBuilder clock(StringBuilder text, long nanos) {
        long seconds = nanos / NANOS_PER_SECOND;
        pad(text, seconds / 3600, 2).append(':');
        pad(text, seconds / 60 % 60, 2).append(':');
        pad(text, seconds % 60, 2);
        long fraction = nanos % NANOS_PER_SECOND;
        if (fraction == 0) {
            return text;
        }
        int digits = 9;
        while (fraction % 1000 == 0) {
            fraction /= 1000;
            digits -= 3;
        }
        return pad(text.append('.'), fraction, digits);
    }

    private static StringBuilder pad(StringBuilder text, long number, int width) {
        long bound = 1;
        for (int i = 1; i < width; i++) {
            bound *= 10;
            if (number < bound) {
                text.append('0');
            }
        }
        return text.append(number);
    }

    private static int number(@Nullable String digits) {
        return digits == null ? 0 : Integer.parseInt(digits);
    }

    private static int nanos(@Nullable String fraction) {
        return fraction == null ? 0 : Integer.parseInt((fraction + "00000000").substring(0, 9));
    }

    /** Orders canonical dates, timestamps or instants. */
    static int compare(String left, String right) {
        return order(left).compareTo(order(right));
    }

    /** A canonical date, timestamp or instant on the clock of UTC. The infinities are its ends. */
    public static LocalDateTime order(String canonical) {
        LocalDateTime usual = UtcText.parse(canonical);
        if (usual != null) {
            return usual;
        }
        Matcher parts = MOMENT.matcher(canonical);
        if (!parts.matches()) {
            return INFINITY.equals(canonical) ? LocalDateTime.MAX : LocalDateTime.MIN;
        }
        return local(parts);
    }

    /** The date and the time of a match of {@link #MOMENT}, whatever its zone. */
    private static LocalDateTime local(Matcher parts) {
        int year = number(parts.group(1));
        return LocalDateTime.of(
                parts.group(9) == null ? year : 1 - year,
                number(parts.group(2)),
                number(parts.group(3)),
                number(parts.group(4)),
                number(parts.group(5)),
                number(parts.group(6)),
                nanos(parts.group(7)));
    }
}
