package dev.stichtag.project.yaml;

import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Lengths of time as users write them: {@code 500ms}, {@code 5m}, {@code 24h}, {@code 7d}, {@code 1mo}. */
public final class Durations {
    private static final Pattern LENGTH = Pattern.compile("(\\d{1,9})\\s*([a-zA-Z]*)");
    private static final Duration LONGEST = Duration.ofDays(36_600);

    private Durations() {}

    /** So many calendar months, or else a fixed length. */
    public record Length(int months, Duration fixed) {
        public static final Length ZERO = new Length(0, Duration.ZERO);

        public long before(long micros, ZoneId zone) {
            return shifted(micros, -1, zone);
        }

        public long after(long micros, ZoneId zone) {
            return shifted(micros, 1, zone);
        }

        /** As in PostgreSQL, a day that the month lacks is its last, and of a repeated hour the later one is meant. */
        private long shifted(long micros, int sign, ZoneId zone) {
            return months == 0
                    ? micros + sign * Micros.of(fixed)
                    : Micros.of(LocalDateTime.ofInstant(Micros.instant(micros), zone)
                            .plusMonths((long) sign * months)
                            .atZone(zone)
                            .withLaterOffsetAtOverlap()
                            .toInstant());
        }

        public Duration longest() {
            return fixed.plusDays(31L * months);
        }

        @Override
        public String toString() {
            return months == 0 ? fixed.toString() : months + "mo";
        }
    }

    public static @Nullable Duration fixed(Yaml node) {
        Length length = length(node);
        if (length != null && length.months > 0) {
            node.reject(
                    "'" + node.name() + "' needs a fixed length, and months have none",
                    "Write it in days, such as 30d.");
            return null;
        }
        return length == null ? null : length.fixed;
    }

    public static @Nullable Length length(Yaml node) {
        String text = node.text();
        if (text == null) {
            return null;
        }
        Length length = parse(text);
        if (length == null) {
            node.reject(
                    UserError.quote(text) + " is not a length of time of up to 100 years",
                    "Write a whole number and one of ms, s, m (minutes), h, d, w, mo (months) or y, such as 24h.");
        }
        return length;
    }

    /** For an option of a command, where a number alone means seconds. Null if the text is no fixed length. */
    public static @Nullable Duration ofOption(String text) {
        Length length = parse(text.strip().matches("\\d+") ? text + "s" : text);
        return length == null || length.months > 0 ? null : length.fixed;
    }

    private static @Nullable Length parse(String text) {
        Matcher parts = LENGTH.matcher(text.strip());
        Length length = parts.matches() ? length(Long.parseLong(parts.group(1)), parts.group(2)) : null;
        return length == null || length.fixed.compareTo(LONGEST) > 0 || length.months > 1200 ? null : length;
    }

    private static @Nullable Length length(long count, String unit) {
        // A capital M means months to some and minutes to others.
        return switch (unit.equals("M") ? "?" : Words.lower(unit)) {
            case "" -> count == 0 ? new Length(0, Duration.ZERO) : null;
            case "ms" -> new Length(0, Duration.ofMillis(count));
            case "s", "sec", "second", "seconds" -> new Length(0, Duration.ofSeconds(count));
            case "m", "min", "minute", "minutes" -> new Length(0, Duration.ofMinutes(count));
            case "h", "hour", "hours" -> new Length(0, Duration.ofHours(count));
            case "d", "day", "days" -> new Length(0, Duration.ofDays(count));
            case "w", "week", "weeks" -> new Length(0, Duration.ofDays(7 * count));
            case "mo", "month", "months" -> new Length((int) count, Duration.ZERO);
            case "y", "year", "years" -> new Length((int) Math.min(12 * count, Integer.MAX_VALUE), Duration.ZERO);
            default -> null;
        };
    }
}
