package dev.stichtag.project.view;

import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.yaml.FileLine;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One feature of a view, as its file defines it.
 *
 * @param by what parts the rows into groups, each with its own value
 * @param time the column that places a row in time; without one, its event time does
 * @param written its settings as the file spells them, with those that it takes from its view
 * @param zone whose calendar tumbling windows follow, and in which a {@code time} without a zone is read
 */
public record Feature(
        String name,
        Value value,
        @Nullable Expression where,
        @Nullable Expression by,
        Over over,
        Deletes deletes,
        @Nullable ColumnReference time,
        ZoneId zone,
        @Nullable Window window,
        @Nullable Tolerance tolerance,
        Map<String, String> written,
        FileLine place) {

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

    public Feature with(@Nullable Expression argument, @Nullable Expression otherWhere, @Nullable Expression otherBy) {
        return new Feature(
                name,
                new Value(value.aggregate, argument, value.fraction),
                otherWhere,
                otherBy,
                over,
                deletes,
                time,
                zone,
                window,
                tolerance,
                written,
                place);
    }

    /** Whether it counts versions that are no longer rows at the instant asked about. */
    public boolean remembers() {
        Window.Tumbling tumbling = tumbling();
        return over == Over.CHANGES
                || deletes == Deletes.SUPERSEDE
                || (tumbling != null && tumbling.read() == Window.Read.CLOSED && tumbling.late() == Window.Late.FREEZE);
    }

    public boolean isDerived() {
        return value.aggregate == Aggregate.DERIVED;
    }

    /** The names of the columns of the view's own table that it reads. */
    public Set<String> columns() {
        Set<String> columns = new TreeSet<>();
        expressions().forEach(expression -> columns.addAll(expression.columns()));
        if (time != null && time.lookup() == null) {
            columns.add(time.name());
        }
        return columns;
    }

    /** The columns of looked-up rows that it reads. */
    public Set<ColumnReference> lookedUp() {
        Set<ColumnReference> columns = new LinkedHashSet<>();
        expressions().forEach(expression -> columns.addAll(expression.lookedUp()));
        if (time != null && time.lookup() != null) {
            columns.add(time);
        }
        return columns;
    }

    /** What it reads if it is derived. */
    public Set<Operand> operands() {
        return value.argument == null ? Set.of() : value.argument.operands();
    }

    private Stream<Expression> expressions() {
        return Stream.of(value.argument, where, by).filter(Objects::nonNull);
    }
}
