package dev.stichtag.feature.training;

import dev.stichtag.value.Digest;
import dev.stichtag.value.UserError;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Labels that are the rows of a table.
 *
 * @param table null for the entities of the first view
 * @param where a condition on its columns
 * @param atMicros each row that is alive at one of these instants is a label then. With none, the newest rows are, each at its own time
 * @param keep further columns that the labels have
 */
public record LabelSource(
        @Nullable String table, @Nullable String where, List<Long> atMicros, Sample sample, List<String> keep) {
    private static final int MOST_ROWS = 10_000_000;

    /** So many rows at most, of a share of all. The seed and a row's key and instant alone decide its chance. */
    public record Sample(double share, int count, long seed) {
        /** @param text a number of rows or a percentage; null for all */
        public static Sample parse(@Nullable String text, long seed) {
            String size = text == null ? "100%" : text.strip();
            if (size.matches("\\d{1,3}(\\.\\d{1,9})? ?%")) {
                double percent = Double.parseDouble(size.replace("%", ""));
                if (percent > 0 && percent <= 100) {
                    return new Sample(percent / 100, Integer.MAX_VALUE, seed);
                }
            } else if (size.matches("[1-9]\\d{0,7}") && Integer.parseInt(size) <= MOST_ROWS) {
                return new Sample(1, Integer.parseInt(size), seed);
            }
            throw UserError.invalidParameter(
                    "a sample of up to 10,000,000 rows, or a percentage",
                    UserError.quote(size),
                    "Write it like 5000 or 2.5%.");
        }

        /** Evenly spread over [0, 1). */
        double draw(String key, long atMicros) {
            return Long.parseLong(Digest.hex(seed + " " + atMicros + " " + key).substring(0, 13), 16) / 0x1p52;
        }
    }
}
