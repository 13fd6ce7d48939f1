package dev.stichtag.feature;

import dev.stichtag.feature.engine.timeline.StoreHead;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Values;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The time that a request asks about.
 *
 * @param asOfMicros null for the latest, or for the watermark
 * @param effectiveMicros the business date, from which windows are measured
 * @param stale what a stale source leads to
 * @param assumed taken for the store's newest batch without asking, by a caller that checks it before it answers
 */
public record ReadTime(
        @Nullable Long asOfMicros,
        boolean atWatermark,
        @Nullable Long knownAtMicros,
        @Nullable Receipt receipt,
        Stale stale,
        @Nullable Long effectiveMicros,
        StoreHead.@Nullable Newest assumed) {
    private static final Pattern LOST_PLUS = Pattern.compile("(:\\d\\d(?:\\.\\d+)?) (\\d\\d:?\\d\\d)$");

    public static final ReadTime LATEST = new ReadTime(null, false, null, null);

    public enum Stale {
        CAVEAT,
        REFUSE
    }

    public ReadTime(
            @Nullable Long asOfMicros, boolean atWatermark, @Nullable Long knownAtMicros, @Nullable Receipt receipt) {
        this(asOfMicros, atWatermark, knownAtMicros, receipt, Stale.CAVEAT, null, null);
    }

    /** @param receipt null for the latest */
    public static ReadTime of(@Nullable Receipt receipt) {
        return new ReadTime(null, false, null, receipt);
    }

    public ReadTime ifStale(@Nullable Stale chosen) {
        return chosen == null
                ? this
                : new ReadTime(asOfMicros, atWatermark, knownAtMicros, receipt, chosen, effectiveMicros, assumed);
    }

    public ReadTime assuming(StoreHead.Newest newest) {
        return new ReadTime(asOfMicros, atWatermark, knownAtMicros, receipt, stale, effectiveMicros, newest);
    }

    public ReadTime effectiveAt(@Nullable String text) {
        Long micros = text == null ? null : instant("effective_at", text);
        if (micros != null
                && receipt != null
                && receipt.effectiveMicros() != null
                && !micros.equals(receipt.effectiveMicros())) {
            throw UserError.invalid(
                    "receipt_with_other_time",
                    "a receipt alone, since it holds its own time",
                    "another effective_at beside it",
                    "Leave one out.");
        }
        return new ReadTime(asOfMicros, atWatermark, knownAtMicros, receipt, stale, micros, assumed);
    }

    public static ReadTime parse(@Nullable String asOf, @Nullable String knownAt, @Nullable String receipt) {
        boolean atWatermark = "watermark".equalsIgnoreCase(asOf);
        Long asOfMicros =
                asOf == null || atWatermark || asOf.equalsIgnoreCase("latest") ? null : instant("as_of", asOf);
        Receipt parsed = receipt == null ? null : Receipt.parse(receipt);
        boolean otherTime = parsed != null
                && parsed.time() != Receipt.Time.OF_EACH_LABEL
                && asOfMicros != null
                && asOfMicros != parsed.asOfMicros();
        if (otherTime || (parsed != null && knownAt != null)) {
            throw UserError.invalid(
                    "receipt_with_other_time",
                    "a receipt alone, since it holds its own time",
                    "another as_of or a known_at beside it",
                    "Leave one out.");
        }
        return new ReadTime(asOfMicros, atWatermark, knownAt == null ? null : instant("known_at", knownAt), parsed);
    }

    /** A {@code +} that was not escaped in a query arrives as a space. */
    public static long instant(String name, String text) {
        try {
            Instant instant = Instant.parse(Values.parse(
                    ColumnType.INSTANT, LOST_PLUS.matcher(text.strip()).replaceFirst("$1+$2")));
            if (Micros.of(instant) >= Micros.START_OF_TIME && Micros.of(instant) <= Micros.END_OF_TIME) {
                return Micros.of(instant);
            }
        } catch (BadValue | DateTimeException | ArithmeticException e) {
            // It is refused below.
        }
        throw UserError.invalid(
                "invalid_time",
                name + " as an ISO-8601 instant with a zone, in the years 1 to 9999",
                UserError.quote(text),
                "Write it like 2026-03-01T12:00:00Z" + (name.equals("as_of") ? ", or use latest or watermark." : "."));
    }
}
