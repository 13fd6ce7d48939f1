package dev.stichtag.project.view;

import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.yaml.FileLine;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.ZoneId;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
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
        Options options,
        @Nullable Tolerance tolerance,
        Map<String, String> written,
        FileLine place) {

    /**
     * @param argument null for {@code count(*)}
     * @param parameter the fraction of a percentile, or the length of a list
     * @param rank by which {@code max_by} and {@code min_by} choose their row
     */
    public record Value(
            Aggregate aggregate,
            @Nullable Expression argument,
            @Nullable BigDecimal parameter,
            @Nullable Expression rank) {
        Value(Aggregate aggregate, @Nullable Expression argument) {
            this(aggregate, argument, null, null);
        }

        public Value with(@Nullable Expression otherArgument, @Nullable Expression otherRank) {
            return new Value(aggregate, otherArgument, parameter, otherRank);
        }
    }

    /**
     * @param every the periods at whose ends a timeline is sampled
     * @param outcome whether it is read a window's length after the instant asked about
     */
    public record Options(@Nullable Duration halfLife, Window.@Nullable Tumbling every, boolean outcome) {
        static final Options NONE = new Options(null, null, false);
    }

    public enum Over {
        ROWS,
        CHANGES,
        /** The values that other features of the view have had. */
        TIMELINE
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

    public Feature with(Value otherValue, @Nullable Expression otherWhere, @Nullable Expression otherBy) {
        return with(otherValue, otherWhere, otherBy, window);
    }

    private Feature with(
            Value otherValue,
            @Nullable Expression otherWhere,
            @Nullable Expression otherBy,
            @Nullable Window otherWindow) {
        return new Feature(
                name,
                otherValue,
                otherWhere,
                otherBy,
                over,
                deletes,
                time,
                zone,
                otherWindow,
                options,
                tolerance,
                written,
                place);
    }

    /** What it is under {@code effective_at}, which ends a {@code time} that has no window. Null if it stays as it is. */
    public @Nullable Feature dated() {
        return window != null || time == null || value.aggregate == Aggregate.ROW
                ? null
                : with(value, where, by, new Window.Cumulative());
    }

    public boolean isOutcome() {
        return options.outcome;
    }

    /** The instant as of which it is read for a label. */
    public long readAt(long labelMicros) {
        return options.outcome && window instanceof Window.Sliding within
                ? within.length().after(labelMicros, zone)
                : labelMicros;
    }

    public boolean isOverTimeline() {
        return over == Over.TIMELINE;
    }

    /** Whether it counts versions that are no longer rows at the instant asked about. */
    public boolean remembers() {
        return over == Over.CHANGES || deletes == Deletes.SUPERSEDE || isFrozen();
    }

    /** Whether it reads a closed window as it was at its closing. */
    public boolean isFrozen() {
        return window instanceof Window.Tumbling tumbling
                && tumbling.read() == Window.Read.CLOSED
                && tumbling.late() == Window.Late.FREEZE;
    }

    /** Whether it reads other features, and no rows. */
    public boolean isDerived() {
        return value.aggregate == Aggregate.DERIVED || over == Over.TIMELINE;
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
        if (where == null || !isDerived()) {
            return value.argument == null ? Set.of() : value.argument.operands();
        }
        return expressions()
                .flatMap(expression -> expression.operands().stream())
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    private Stream<Expression> expressions() {
        return Stream.of(value.argument, value.rank, where, by).filter(Objects::nonNull);
    }
}
