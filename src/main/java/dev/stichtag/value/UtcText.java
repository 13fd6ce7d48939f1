package dev.stichtag.value;

import java.time.DateTimeException;
import java.time.LocalDateTime;
import org.jspecify.annotations.Nullable;

/** A quick reader for the one spelling of an instant that programs write by the million. */
public final class UtcText {
    private static final int SECONDS_END = "2026-03-04T13:05:00".length();
    private static final int NANO_DIGITS = 9;

    private UtcText() {}

    /** The time in UTC of text like {@code 2026-03-04T13:05:00.25Z}. Null for any other, whether right or wrong. */
    public static @Nullable LocalDateTime parse(String text) {
        int end = text.length()
                - (text.endsWith("Z") ? 1 : text.endsWith("+00:00") ? 6 : text.endsWith("+00") ? 3 : text.length());
        int decimals = end - SECONDS_END - 1;
        if (end < SECONDS_END
                || (end > SECONDS_END && (text.charAt(SECONDS_END) != '.' || decimals < 1 || decimals > NANO_DIGITS))
                || text.charAt(4) != '-'
                || text.charAt(7) != '-'
                || (text.charAt(10) != 'T' && text.charAt(10) != ' ')
                || text.charAt(13) != ':'
                || text.charAt(16) != ':') {
            return null;
        }
        int nanos = digits(text, SECONDS_END + 1, end);
        for (int i = Math.max(0, decimals); nanos > 0 && i < NANO_DIGITS; i++) {
            nanos *= 10;
        }
        int year = digits(text, 0, 4);
        try {
            return year < 0
                    ? null
                    : LocalDateTime.of(
                            year,
                            digits(text, 5, 7),
                            digits(text, 8, 10),
                            digits(text, 11, 13),
                            digits(text, 14, 16),
                            digits(text, 17, 19),
                            nanos);
        } catch (DateTimeException e) {
            return null;
        }
    }

    /** Negative if one is no digit. */
    private static int digits(String text, int from, int to) {
        int number = 0;
        for (int i = from; i < to; i++) {
            char digit = text.charAt(i);
            if (digit < '0' || digit > '9') {
                return -1;
            }
            number = number * 10 + digit - '0';
        }
        return number;
    }
}
