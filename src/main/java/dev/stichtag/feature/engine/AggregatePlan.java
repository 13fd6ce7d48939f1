package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.aggregate.Accumulator;
import dev.stichtag.feature.engine.aggregate.Average;
import dev.stichtag.feature.engine.aggregate.BooleanAggregate;
import dev.stichtag.feature.engine.aggregate.Count;
import dev.stichtag.feature.engine.aggregate.Decayed;
import dev.stichtag.feature.engine.aggregate.Distinct;
import dev.stichtag.feature.engine.aggregate.EveryValue;
import dev.stichtag.feature.engine.aggregate.Extreme;
import dev.stichtag.feature.engine.aggregate.ExtremeNumber;
import dev.stichtag.feature.engine.aggregate.FirstValues;
import dev.stichtag.feature.engine.aggregate.MostFrequent;
import dev.stichtag.feature.engine.aggregate.Percentile;
import dev.stichtag.feature.engine.aggregate.StandardDeviation;
import dev.stichtag.feature.engine.aggregate.Sum;
import dev.stichtag.feature.engine.expression.CompiledExpression;
import dev.stichtag.feature.engine.expression.Datum;
import dev.stichtag.feature.engine.expression.Input;
import dev.stichtag.feature.engine.expression.Numerics;
import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.project.view.Aggregate;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Window;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Decimals;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a feature's aggregate takes its rows. This is the one place that knows the aggregates apart.
 *
 * @param start makes an empty state, of a depth that only {@link Extreme} has
 * @param inStore makes the value from a JSON array of all the elements, where only the store can compare them
 */
record AggregatePlan(
        Elements elements,
        IntFunction<Accumulator> start,
        @Nullable CompiledExpression inStore) {
    private static final Elements SUMMANDS = (argument, key, row, place) -> argument instanceof Long whole
            ? BigDecimal.valueOf(whole)
            : argument instanceof String text && Decimals.nonFinite(text) == null
                    ? Numerics.trimmed(new BigDecimal(text))
                    : argument;

    private static final Elements ARGUMENTS = (argument, key, row, place) -> argument;

    private static final BigDecimal MICROSECOND = new BigDecimal("0.000001");

    interface Elements {
        /**
         * What the aggregate takes of a row. Null to leave it out.
         *
         * @param key by which the argument is compared, or its row chosen
         * @param row null for a step of a timeline
         */
        @Nullable
        Object of(Object argument, Object key, @Nullable TimelineRow row, long placeMicros);
    }

    private record Ranked(Object key, Object value) {}

    private record Placed(long placeMicros, long eventMicros, String position, String key, Object value)
            implements Comparable<Placed> {
        private static final Comparator<Placed> AT_ONE_TIME = Comparator.comparingLong(Placed::eventMicros)
                .thenComparing(Placed::position)
                .thenComparing(Placed::key, Keys.BY_LENGTH)
                .thenComparing(each -> each.value.toString());

        @Override
        public int compareTo(Placed other) {
            return placeMicros != other.placeMicros
                    ? Long.compare(placeMicros, other.placeMicros)
                    : AT_ONE_TIME.compare(this, other);
        }
    }

    static AggregatePlan of(TypedFeature typed, Compiler compiler) {
        Feature feature = typed.feature();
        Duration halfLife = feature.options().halfLife();
        if (halfLife != null) {
            return decayed(feature.aggregate(), Micros.of(halfLife));
        }
        return switch (feature.aggregate()) {
            case COUNT -> new AggregatePlan((argument, key, row, place) -> true, depth -> new Count(), null);
            case SUM -> new AggregatePlan(SUMMANDS, depth -> new Sum(), null);
            case AVG -> new AggregatePlan(SUMMANDS, depth -> new Average(), null);
            case STDDEV -> new AggregatePlan(SUMMANDS, depth -> new StandardDeviation(), null);
            case PERCENTILE ->
                new AggregatePlan(
                        SUMMANDS,
                        depth -> new Percentile(requireNonNull(feature.value().parameter())),
                        null);
            case COUNT_DISTINCT -> distinct(keyType(typed));
            case MIN, MAX -> extreme(typed, feature.aggregate() == Aggregate.MAX, compiler);
            case FIRST, LAST, LAST_N -> inTime(feature, feature.aggregate() != Aggregate.FIRST);
            case TOP ->
                new AggregatePlan(
                        (argument, key, row, place) ->
                                new MostFrequent.Spelled(Datum.identity(keyType(typed), key), argument),
                        depth -> new MostFrequent(Datum.order(typed.argument()), length(feature)),
                        null);
            case MAX_BY, MIN_BY -> ranked(keyType(typed), typed.argument(), feature.aggregate() == Aggregate.MAX_BY);
            case BOOL_OR, BOOL_AND ->
                new AggregatePlan(
                        ARGUMENTS, depth -> new BooleanAggregate(feature.aggregate() == Aggregate.BOOL_OR), null);
            case SECONDS -> new AggregatePlan((argument, key, row, place) -> MICROSECOND, depth -> new Sum(), null);
            case ROW ->
                new AggregatePlan(
                        ARGUMENTS, depth -> new Extreme(Datum.order(ColumnType.TEXT), value -> value, depth), null);
            case DERIVED -> throw new IllegalArgumentException("A derived feature reads no rows");
        };
    }

    private static int length(Feature list) {
        return requireNonNull(list.value().parameter()).intValue();
    }

    /** A row without a finite time has no weight. */
    private static AggregatePlan decayed(Aggregate aggregate, long halfLifeMicros) {
        return new AggregatePlan(
                (argument, key, row, place) -> !Span.isInCalendar(place)
                        ? null
                        : Decayed.element(
                                aggregate == Aggregate.COUNT
                                        ? BigDecimal.ONE
                                        : requireNonNull(SUMMANDS.of(argument, key, row, place)),
                                place,
                                halfLifeMicros),
                depth -> new Decayed(halfLifeMicros, aggregate == Aggregate.AVG),
                null);
    }

    /** Of what arguments are compared by. */
    static ColumnType keyType(TypedFeature typed) {
        String key = typed.meaning().argumentKey();
        return typed.rank() != null
                ? typed.rank()
                : key == null
                        ? typed.argument()
                        : key.startsWith("label_rank(")
                                ? ColumnType.BIGINT
                                : typed.argument().kind() == ColumnType.Kind.ARRAY
                                        ? ColumnType.arrayOf(ColumnType.TEXT)
                                        : ColumnType.TEXT;
    }

    private static AggregatePlan distinct(ColumnType type) {
        return !TypeChecker.isScalar(type)
                ? inStore(
                        (argument, key, row, place) -> List.of(key),
                        "count(DISTINCT " + SqlTypes.fromText("e ->> 0", type) + ")",
                        "",
                        ColumnType.BIGINT)
                : new AggregatePlan(
                        (argument, key, row, place) -> Datum.identity(type, key), depth -> new Distinct(), null);
    }

    /** Of equal keys, the spelling breaks the tie. */
    private static AggregatePlan extreme(TypedFeature typed, boolean greatest, Compiler compiler) {
        ColumnType type = keyType(typed);
        String keySql = typed.meaning().argumentKey();
        boolean byCodePoints = compiler.ordersByCodePoints() || (keySql != null && keySql.endsWith("COLLATE \"C\")"));
        if (!type.isNumber() && !type.isMoment() && !(type.kind() == ColumnType.Kind.TEXT && byCodePoints)) {
            return inStore(
                    (argument, key, row, place) -> List.of(key, argument),
                    SqlTypes.fromText("e ->> 1", typed.argument()),
                    " ORDER BY %1$s %2$s, (e ->> 1) COLLATE \"C\" %2$s LIMIT 1"
                            .formatted(SqlTypes.fromText("e ->> 0", type), greatest ? "DESC" : "ASC"),
                    typed.item());
        }
        if (keySql != null) {
            return ranked(type, ColumnType.TEXT, greatest);
        }
        Comparator<Object> bestFirst = Datum.order(type, greatest);
        return new AggregatePlan(
                ARGUMENTS,
                depth -> type.isNumber()
                        ? new ExtremeNumber(bestFirst, greatest, depth)
                        : new Extreme(bestFirst, value -> value, depth),
                null);
    }

    private static AggregatePlan ranked(ColumnType keyType, ColumnType valueType, boolean greatest) {
        Comparator<Object> keys = Datum.order(keyType, greatest);
        Comparator<Object> values = Datum.order(valueType, greatest);
        Comparator<Object> bestFirst = (one, other) -> {
            int byKey = keys.compare(((Ranked) one).key, ((Ranked) other).key);
            return byKey != 0 ? byKey : values.compare(((Ranked) one).value, ((Ranked) other).value);
        };
        return new AggregatePlan(
                (argument, key, row, place) -> new Ranked(key, argument),
                depth -> new Extreme(bestFirst, each -> ((Ranked) each).value, depth),
                null);
    }

    /** Rows of one time are in the order of their keys, and changes in that of the log. */
    private static AggregatePlan inTime(Feature feature, boolean last) {
        Comparator<Object> bestFirst = last
                ? (one, other) -> ((Placed) other).compareTo((Placed) one)
                : (one, other) -> ((Placed) one).compareTo((Placed) other);
        boolean changes = feature.over() == Feature.Over.CHANGES;
        long earliest = feature.window() instanceof Window.Cumulative ? Micros.START_OF_TIME : Placement.MINUS_INFINITY;
        return new AggregatePlan(
                (argument, key, row, place) -> row == null || place == Placement.NOWHERE
                        ? null
                        : new Placed(
                                Math.max(earliest, place),
                                changes ? row.eventMicros() : 0,
                                row.position() == null
                                        ? ""
                                        : HexFormat.of()
                                                .formatHex(row.position().bytes()),
                                row.key(),
                                argument),
                depth -> feature.aggregate() == Aggregate.LAST_N
                        ? new FirstValues(bestFirst, each -> ((Placed) each).value, length(feature), depth)
                        : new Extreme(bestFirst, each -> ((Placed) each).value, depth),
                null);
    }

    private static AggregatePlan inStore(Elements elements, String selected, String ending, ColumnType type) {
        return new AggregatePlan(
                elements,
                depth -> new EveryValue(),
                CompiledExpression.inStore(
                        "SELECT " + selected + " FROM jsonb_array_elements(elements) e" + ending,
                        List.of(new Input("elements", ColumnType.of(ColumnType.Kind.JSON))),
                        type));
    }

    /** See {@link CompiledExpression#evaluate}. */
    @Nullable
    Object value(Accumulator state, long edgeMicros, Fetcher fetcher) {
        Object value = state.valueAt(edgeMicros);
        return inStore == null
                ? value
                : fetcher.evaluate(
                        inStore,
                        index -> ((List<?>) requireNonNull(value))
                                .stream().map(Json::write).sorted().collect(Collectors.joining(",", "[", "]")));
    }
}
