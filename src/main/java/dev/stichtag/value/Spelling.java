package dev.stichtag.value;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the name that someone meant. */
public final class Spelling {
    private static final int LISTED = 20;

    private Spelling() {}

    /** The entry with exactly this name, else the one that differs only in letter case, else null. */
    public static <T> @Nullable T lookUp(Map<String, T> byName, String name) {
        T exact = byName.get(name);
        if (exact != null) {
            return exact;
        }
        List<String> alike =
                byName.keySet().stream().filter(name::equalsIgnoreCase).toList();
        return alike.size() == 1 ? byName.get(alike.get(0)) : null;
    }

    /** As {@link #lookUp}, but refuses another name with the code {@code unknown_<what>}. */
    public static <T> T require(Map<String, T> byName, String name, String what) {
        T found = lookUp(byName, name);
        if (found == null) {
            throw UserError.unknown(what, name, byName.keySet());
        }
        return found;
    }

    /** A sentence that names the nearest known name, or lists them. */
    public static String suggest(String typed, Collection<String> known) {
        String nearest = nearest(typed, known);
        if (nearest != null) {
            return "Did you mean '" + nearest + "'?";
        }
        if (known.isEmpty()) {
            return "There are none yet.";
        }
        return "Use one of: " + known.stream().sorted().limit(LISTED).collect(Collectors.joining(", "))
                + (known.size() > LISTED ? ", …" : ".");
    }

    public static @Nullable String nearest(String typed, Collection<String> known) {
        String lower = Words.lower(Words.printable(typed));
        int most = Math.max(1, Math.min(3, (lower.length() + 1) / 3));
        return known.stream()
                .filter(name -> isWithin(most, lower, Words.lower(name)))
                .min(Comparator.comparingInt(name -> distance(lower, Words.lower(name))))
                .orElse(null);
    }

    private static boolean isWithin(int most, String left, String right) {
        return Math.abs(left.length() - right.length()) <= most && distance(left, right) <= most;
    }

    private static int distance(String left, String right) {
        int[] row = IntStream.rangeClosed(0, right.length()).toArray();
        for (int i = 1; i <= left.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= right.length(); j++) {
                int replaced = diagonal + (left.charAt(i - 1) == right.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[right.length()];
    }
}
