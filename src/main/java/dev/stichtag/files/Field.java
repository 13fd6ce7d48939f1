package dev.stichtag.files;

import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Words;

/**
 * A column of a table.
 *
 * @param name empty for a CSV column that has values and no name, such as pandas' index
 * @param scale for a decimal, its digits after the point, or -1 when they vary or are unknown; for a timestamp or an
 *     instant, 9 when it needs nanoseconds and 0 when microseconds do; otherwise 0
 */
public record Field(String name, Kind kind, int scale) {
    public static final int UNKNOWN_SCALE = -1;
    public static final int NANOSECOND_SCALE = 9;

    /** What a column holds, and so how its cells are spelled. Dates and times may also be {@code [-]infinity}. */
    public enum Kind {
        TEXT,
        /** {@code true} or {@code false}. */
        BOOLEAN,
        /** A signed 64-bit integer. */
        INTEGER,
        /** A decimal with no exponent. */
        DECIMAL,
        /** A double as Java prints it, {@code NaN} and {@code [-]Infinity} included. */
        FLOAT,
        /** An ISO-8601 date. */
        DATE,
        /** An ISO-8601 date and time with no zone. */
        TIMESTAMP,
        /** An ISO-8601 instant that ends in {@code Z}. */
        INSTANT
    }

    public static Field text(String name) {
        return new Field(name, Kind.TEXT, 0);
    }

    public static Field of(String name, ColumnType type) {
        return switch (type.kind()) {
            case BOOLEAN -> new Field(name, Kind.BOOLEAN, 0);
            case INTEGER -> new Field(name, Kind.INTEGER, 0);
            case DECIMAL -> new Field(name, Kind.DECIMAL, type.scale());
            case FLOAT -> new Field(name, Kind.FLOAT, 0);
            case DATE -> new Field(name, Kind.DATE, 0);
            case TIMESTAMP -> new Field(name, Kind.TIMESTAMP, 0);
            case INSTANT -> new Field(name, Kind.INSTANT, 0);
            default -> text(name);
        };
    }

    /** As the head of an answer in JSON lines has it. */
    public Fields toJson() {
        return Fields.of("name", name).and("kind", Words.of(kind)).and("scale", scale);
    }
}
