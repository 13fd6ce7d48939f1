package dev.stichtag.search;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.value.UserError;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One search.
 *
 * @param filters the values of each parameter that starts with {@link #FILTER}
 * @param after the {@code next} of the page before
 */
public record SearchQuery(
        String query,
        Mode mode,
        Map<String, List<String>> filters,
        ReadTime when,
        @Nullable String after,
        int limit) {
    public static final String FILTER = "filter.";
    private static final int MAX_CHARACTERS = 2000;

    public enum Mode {
        TEXT,
        SEMANTIC,
        HYBRID
    }

    public SearchQuery {
        if (query.isBlank() || query.length() > MAX_CHARACTERS) {
            throw UserError.invalidParameter(
                    "q with 1 to " + MAX_CHARACTERS + " characters",
                    query.isBlank() ? "none" : query.length() + " characters",
                    "Give the words to look for, as in q=invoice.");
        }
        query = SearchText.normal(query.strip());
    }

    /** Whether it names its batch. */
    static boolean isReplay(ReadTime when) {
        return when.receipt() != null || when.knownAtMicros() != null;
    }
}
