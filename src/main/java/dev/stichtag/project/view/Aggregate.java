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
    /** {@code last(x, n)}. */
    LAST_N,
    TOP,
    MAX_BY,
    MIN_BY,
    BOOL_OR,
    BOOL_AND,
    /** Over a timeline, the time for which the filter held. */
    SECONDS,
    /** No aggregate: an expression over other features, request values and the instant. */
    DERIVED;

    /** Those that users write as a function. */
    public static final Set<String> FUNCTIONS = Set.of(
            "count",
            "sum",
            "avg",
            "min",
            "max",
            "stddev",
            "first",
            "last",
            "percentile",
            "top",
            "max_by",
            "min_by",
            "bool_or",
            "bool_and",
            "seconds");

    /** Whether the value is that of one of the rows. */
    public boolean picksARow() {
        return this == ROW
                || this == MIN
                || this == MAX
                || this == FIRST
                || this == LAST
                || this == MAX_BY
                || this == MIN_BY;
    }

    /** Whether it goes by where rows lie in time. */
    public boolean ordersByTime() {
        return this == FIRST || this == LAST || this == LAST_N;
    }

    public boolean givesList() {
        return this == LAST_N || this == TOP;
    }

    public boolean needsNumbers() {
        return this == SUM || this == AVG || this == STDDEV || this == PERCENTILE;
    }

    public static @Nullable Aggregate named(String function) {
        return FUNCTIONS.contains(function) ? Words.parse(Aggregate.class, function) : null;
    }
}
