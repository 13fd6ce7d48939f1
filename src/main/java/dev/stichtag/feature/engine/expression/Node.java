package dev.stichtag.feature.engine.expression;

import dev.stichtag.value.ColumnType;
import org.jspecify.annotations.Nullable;

/** A part of an expression that Java evaluates, with the type that PostgreSQL gave it. */
record Node(Type type, Code code) {
    enum Type {
        BOOLEAN,
        INTEGER,
        BIGINT,
        NUMERIC,
        TEXT,
        DATE,
        TIMESTAMP,
        INSTANT,
        /** The microseconds between two instants, which only {@code extract} may take. */
        DIFFERENCE,
        /** Is passed on, and compared with nothing but null. */
        OTHER;

        boolean isInteger() {
            return this == INTEGER || this == BIGINT;
        }

        static Type of(ColumnType type) {
            return switch (SqlTypes.name(type)) {
                case "boolean" -> BOOLEAN;
                case "integer" -> INTEGER;
                case "bigint" -> BIGINT;
                case "numeric" -> NUMERIC;
                case "text" -> TEXT;
                case "date" -> DATE;
                case "timestamp" -> TIMESTAMP;
                case "timestamptz" -> INSTANT;
                case "real", "double precision", "uuid" -> OTHER;
                default -> throw LeftToStore.SIGNAL;
            };
        }
    }

    interface Code {
        /** @throws LeftToStore for a value that is not ordinary, and wherever PostgreSQL might raise an error */
        @Nullable
        Object evaluate(Inputs inputs);
    }

    @Nullable
    Object evaluate(Inputs inputs) {
        return code.evaluate(inputs);
    }
}
