package dev.stichtag.value;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;

/** The text of a primary key or an entity: its parts in order, joined by commas, with {@code %} and {@code ,} escaped. */
public final class Keys {
    /** The key of a record about the whole table. No row's key is spelled so. */
    public static final String TABLE = "%";

    /** A B-tree entry holds about 2,700 bytes. */
    public static final int MAX_BYTES = 2000;

    private static final String DIGEST = "%#";

    /** The order of whole numbers, for keys that are such. */
    public static final Comparator<String> BY_LENGTH = Comparator.comparingInt(
                    (String key) -> key.codePointCount(0, key.length()))
            .thenComparing(Keys::compare);

    private Keys() {}

    /** Stands for a text that is too long for an index. No key is spelled so. */
    public static String digest(String text) {
        return DIGEST + Digest.hex(text);
    }

    static boolean isDigest(String text) {
        return text.startsWith(DIGEST);
    }

    public static String join(List<String> parts) {
        if (parts.size() == 1) {
            return escape(parts.get(0));
        }
        StringJoiner key = new StringJoiner(",");
        parts.forEach(part -> key.add(escape(part)));
        return key.toString();
    }

    public static List<String> split(String key) {
        if (key.indexOf(',') < 0 && key.indexOf('%') < 0) {
            return List.of(key);
        }
        return Arrays.stream(key.split(",", -1))
                .map(part -> part.replace("%2C", ",").replace("%25", "%"))
                .toList();
    }

    public static boolean fits(String key) {
        return key.length() * 3 <= MAX_BYTES || key.getBytes(StandardCharsets.UTF_8).length <= MAX_BYTES;
    }

    /** The order of PostgreSQL's {@code "C"} collation, which differs from Java's beyond U+FFFF. */
    public static int compare(String left, String right) {
        return Arrays.compareUnsigned(left.getBytes(StandardCharsets.UTF_8), right.getBytes(StandardCharsets.UTF_8));
    }

    private static String escape(String part) {
        return part.replace("%", "%25").replace(",", "%2C");
    }
}
