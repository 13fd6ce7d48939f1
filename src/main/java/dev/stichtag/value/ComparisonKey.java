package dev.stichtag.value;

import java.util.ArrayList;
import java.util.List;

/**
 * Gives texts that their source takes for equal one spelling. Values are stored and served without it.
 *
 * @param trimmed whether trailing blanks do not count
 */
public record ComparisonKey(boolean trimmed, Folding folding) {
    public static final ComparisonKey EXACT = new ComparisonKey(false, Folding.NONE);

    private static final String TRIMMED = "trimmed ";

    public boolean isExact() {
        return !trimmed && folding == Folding.NONE;
    }

    public String of(String text) {
        String folded = folding == Folding.NONE ? text : folding.apply(text);
        return trimmed ? trim(folded) : folded;
    }

    /** Without its trailing blanks, and with other white space. */
    public static String trim(String text) {
        int end = text.length();
        while (end > 0 && text.charAt(end - 1) == ' ') {
            end--;
        }
        return text.substring(0, end);
    }

    /** The key of an entity's text, with a key for each of its parts. That of a key is the key again. */
    public static String of(List<ComparisonKey> keys, String entity) {
        if (areExact(keys) || Keys.isDigest(entity)) {
            return entity;
        }
        List<String> parts = new ArrayList<>();
        Keys.split(entity).forEach(part -> parts.add(keys.get(parts.size()).of(part)));
        return Keys.join(parts);
    }

    public static boolean areExact(List<ComparisonKey> keys) {
        for (ComparisonKey key : keys) {
            if (!key.isExact()) {
                return false;
            }
        }
        return true;
    }

    /** Reads what {@link #toString} wrote. */
    public static ComparisonKey parse(String name) {
        return new ComparisonKey(name.startsWith(TRIMMED), Folding.valueOf(name.replace(TRIMMED, "")));
    }

    /** Stable, since the store records it. */
    @Override
    public String toString() {
        return (trimmed ? TRIMMED : "") + folding.name();
    }
}
