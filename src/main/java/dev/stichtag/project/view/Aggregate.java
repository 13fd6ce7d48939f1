package dev.stichtag.project.view;

import dev.stichtag.value.Words;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How a feature makes one value of an entity's rows or changes. */
public enum Aggregate {
    /** No aggregate: an expression over the entity's one row. */
    ROW,
    COUNT,
    COUNT_DISTINCT,
    SUM,
    AVG,
    MIN,
    MAX,
    STDDEV,
    FIRST,
    LAST,
    PERCENTILE,
    /** No aggregate: an expression over other features, request values and the instant. */
    DERIVED;

    /** Those that users write as a function. */
    public static final Set<String> FUNCTIONS =
            Set.of("count", "sum", "avg", "min", "max", "stddev", "first", "last", "percentile");

    /** Whether the value is that of one of the rows. */
    public boolean picksARow() {
        return this == ROW || this == MIN || this == MAX || this == FIRST || this == LAST;
    }

    public boolean needsNumbers() {
        return this == SUM || this == AVG || this == STDDEV || this == PERCENTILE;
    }

    public static @Nullable Aggregate named(String function) {
        return FUNCTIONS.contains(function) ? Words.parse(Aggregate.class, function) : null;
    }
}
