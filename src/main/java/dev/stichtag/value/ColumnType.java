package dev.stichtag.value;

import static java.util.Objects.requireNonNull;

import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A column's type, reduced to what decides how its values are read and compared.
 *
 * @param size bits of an integer (a sign included), a float or a bit string; digits of a decimal; characters of a
 *     text. {@link #ANY} where there is no bound
 * @param scale digits after the point of a decimal or of a time's seconds, or {@link #ANY}
 */
public record ColumnType(
        Kind kind, int size, int scale, @Nullable ColumnType element) {
    public static final int ANY = -1;

    /** The size of MySQL's {@code bigint unsigned}, which needs one bit more than a {@code long} has. */
    public static final int UNSIGNED_LONG = 65;

    public static final ColumnType TEXT = of(Kind.TEXT);
    public static final ColumnType BOOLEAN = of(Kind.BOOLEAN);
    public static final ColumnType BIGINT = sized(Kind.INTEGER, Long.SIZE);
    public static final ColumnType DECIMAL = of(Kind.DECIMAL);
    public static final ColumnType DOUBLE = sized(Kind.FLOAT, Double.SIZE);
    public static final ColumnType INSTANT = of(Kind.INSTANT);

    public enum Kind {
        BOOLEAN,
        INTEGER,
        DECIMAL,
        FLOAT,
        TEXT,
        UUID,
        BYTES,
        BITS,
        DATE,
        TIME,
        ZONED_TIME,
        /** A date and time with no zone. */
        TIMESTAMP,
        INSTANT,
        INTERVAL,
        JSON,
        ARRAY
    }

    public static ColumnType of(Kind kind) {
        return sized(kind, ANY);
    }

    public static ColumnType sized(Kind kind, int size) {
        return new ColumnType(kind, size, ANY, null);
    }

    public static ColumnType decimal(int digits, int scale) {
        return new ColumnType(Kind.DECIMAL, digits, scale, null);
    }

    public static ColumnType arrayOf(ColumnType element) {
        return new ColumnType(Kind.ARRAY, ANY, ANY, element);
    }

    public ColumnType items() {
        return requireNonNull(element, "Only an array has items");
    }

    public boolean isNumber() {
        return kind == Kind.INTEGER || kind == Kind.DECIMAL || kind == Kind.FLOAT;
    }

    /** Whether its values are JSON or arrays, which cannot name an entity. */
    public boolean isComposite() {
        return kind == Kind.JSON || kind == Kind.ARRAY;
    }

    /** Whether a value of this type can place a row in a window. */
    public boolean isMoment() {
        return kind == Kind.DATE || kind == Kind.TIMESTAMP || kind == Kind.INSTANT;
    }

    /** Stable, since fingerprints of contracts and features are made from it. */
    @Override
    public String toString() {
        if (element != null) {
            return element + "[]";
        }
        String bounds = Stream.of(size, scale)
                .filter(bound -> bound != ANY)
                .map(String::valueOf)
                .collect(Collectors.joining(","));
        return Words.of(kind) + (bounds.isEmpty() ? "" : "(" + bounds + ")");
    }
}
