package dev.stichtag.project;

import dev.stichtag.contract.Column;
import dev.stichtag.yaml.Place;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One feature of a view, as its file defines it.
 *
 * @param time the column that places a row in time; without one, its event time does
 * @param zone whose calendar tumbling windows follow, and in which a {@code time} without a zone is read
 */
public record Feature(
        String name,
        Value value,
        @Nullable Expression where,
        Over over,
        Deletes deletes,
        @Nullable Column time,
        ZoneId zone,
        @Nullable Window window,
        @Nullable Tolerance tolerance,
        Place place) {

    /**
     * @param argument null for {@code count(*)}
     * @param fraction of a percentile
     */
    public record Value(
            Aggregate aggregate,
            @Nullable Expression argument,
            @Nullable BigDecimal fraction) {}

    public enum Over {
        ROWS,
        CHANGES
    }

    public enum Deletes {
        REMOVE,
        SUPERSEDE
    }

    public Aggregate aggregate() {
        return value.aggregate;
    }

    public Window.@Nullable Tumbling tumbling() {
        return window instanceof Window.Tumbling tumbling ? tumbling : null;
    }

    public Set<String> columns() {
        Set<String> columns = new TreeSet<>();
        Stream.of(value.argument, where)
                .filter(Objects::nonNull)
                .forEach(expression -> columns.addAll(expression.columns()));
        if (time != null) {
            columns.add(time.name());
        }
        return columns;
    }
}
