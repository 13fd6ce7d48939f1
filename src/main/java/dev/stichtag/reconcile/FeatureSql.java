package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.view.Aggregate;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Window;
import dev.stichtag.project.yaml.Durations;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Micros;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.Words;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The SQL of one feature over a snapshot's rows: its filter, its window and its aggregate. It is the check of the engine, and shares no code with it. */
final class FeatureSql {
    private static final String EARLIEST = "'0001-01-01Z'::timestamptz";

    private static final String MICROSECOND = " + interval '1 microsecond'";

    private final TypedFeature typed;
    private final Feature feature;

    /** The times in [from, until), as SQL. */
    private record Bounds(String from, String until) {}

    FeatureSql(TypedFeature typed) {
        this.typed = typed;
        feature = typed.feature();
    }

    /** Where a row lies in time. */
    private String placement() {
        ColumnReference time = requireNonNull(feature.time());
        String instant = SqlTypes.instant(time.sqlName(), time.type(), feature.zone());
        return feature.window() instanceof Window.Cumulative
                ? "(CASE WHEN %1$s < %2$s THEN %2$s ELSE %1$s END)".formatted(instant, EARLIEST)
                : instant;
    }

    /** The start of the tumbling window that lies {@code shift} windows after the one that holds the instant. */
    private String windowStart(String instant, int shift) {
        Window.Tumbling tumbling = requireNonNull(feature.tumbling());
        return "window_start(%s, %d, %d, %s, %d)"
                .formatted(instant, tumbling.months(), tumbling.length().toSeconds(), zone(), shift);
    }

    /** The window that is read at {@code edge} microseconds, or null without one. */
    private @Nullable Bounds window(String edge) {
        String justAfter = "instant(" + edge + " + 1)";
        if (feature.window() instanceof Window.Sliding sliding) {
            return new Bounds(
                    before(before("instant(" + edge + ")", sliding.offset()), sliding.length()) + MICROSECOND,
                    before("instant(" + edge + ")", sliding.offset()) + MICROSECOND);
        }
        Window.Tumbling tumbling = feature.tumbling();
        if (tumbling == null) {
            return feature.window() == null ? null : new Bounds(EARLIEST, justAfter);
        }
        String open = "instant(" + edge + " - " + Micros.of(tumbling.grace()) + ")";
        return tumbling.read() == Window.Read.CLOSED
                ? new Bounds(windowStart(open, -1), windowStart(open, 0))
                : new Bounds(windowStart("instant(" + edge + ")", 0), justAfter);
    }

    private String before(String instant, Durations.Length length) {
        return length.months() == 0
                ? "instant(micros(%s) - %d)".formatted(instant, Micros.of(length.fixed()))
                : "((%s AT TIME ZONE %s - interval '%d months') AT TIME ZONE %2$s)"
                        .formatted(instant, zone(), length.months());
    }

    /** Whether a row counts at an instant. The user's expressions are evaluated only for rows in the window, as CASE guarantees. */
    String countsAt(long asOfMicros) {
        Bounds window = window(asOfMicros + "::bigint");
        String inWindow = window == null
                ? "true"
                : "%1$s >= (SELECT %2$s) AND %1$s < (SELECT %3$s)".formatted(placement(), window.from, window.until);
        Expression where = feature.where();
        String alive = feature.deletes() == Feature.Deletes.SUPERSEDE
                ? ""
                : " AND NOT " + SqlQuoting.identifier(Expression.SUPERSEDED);
        return "CASE WHEN " + inWindow + alive + " THEN " + (where == null ? "true" : "(" + where.sql() + ")")
                + " ELSE false END";
    }

    /** What names a row's group. */
    String group() {
        Expression by = feature.by();
        return by == null ? "NULL" : "(" + by.sql() + ")";
    }

    /** By what the arguments of {@code min}, {@code max} and {@code distinct} are ranked. An extreme's spelling breaks a tie. */
    private List<String> rank() {
        String key = typed.meaning().argumentKey();
        return key == null
                ? List.of(argument())
                : feature.aggregate() == Aggregate.COUNT_DISTINCT || feature.aggregate() == Aggregate.TOP
                        ? List.of(key)
                        : List.of(key, argument() + " COLLATE \"C\"");
    }

    private String argument() {
        Expression argument = feature.value().argument();
        return argument == null ? "1" : "(" + argument.sql() + ")";
    }

    /** Floats are added as decimals, so that the order of the rows cannot show in the sum. */
    private String summand() {
        return argument() + (typed.argument().kind() == ColumnType.Kind.FLOAT ? "::text::numeric" : "");
    }

    /** The value, as text, of the rows that meet a condition. */
    String aggregate(String condition, long asOfMicros) {
        String filter = " FILTER (WHERE " + condition + ")";
        String isPresent = "CASE WHEN " + condition + " THEN " + argument() + " IS NOT NULL END";
        String present = " FILTER (WHERE " + isPresent + ")";
        String text = SqlTypes.toText(argument(), typed.argument());
        if (feature.options().halfLife() != null) {
            return decayed(isPresent, asOfMicros, Micros.of(feature.options().halfLife()));
        }
        return switch (feature.aggregate()) {
            case BOOL_OR, BOOL_AND -> result(Words.of(feature.aggregate()) + "(" + argument() + ")" + filter);
            case MAX_BY, MIN_BY -> {
                String rank = "(" + requireNonNull(feature.value().rank()).sql() + ")";
                yield "(array_agg(%s ORDER BY %s) FILTER (WHERE CASE WHEN %s THEN %s IS NOT NULL END))[1]"
                        .formatted(
                                text,
                                sorted(
                                        List.of(rank, plainOrder(text)),
                                        feature.aggregate() == Aggregate.MAX_BY ? "DESC" : "ASC"),
                                isPresent,
                                rank);
            }
            case LAST_N ->
                "coalesce(to_jsonb((array_agg(%s ORDER BY %s)%s)[1:%s]), '[]')::text"
                        .formatted(
                                text,
                                order("DESC NULLS LAST") + ", " + text + " COLLATE \"C\" DESC",
                                placed(isPresent),
                                length());
            case TOP ->
                "most_frequent(array_agg(%1$s ORDER BY %2$s)%3$s, array_agg(%4$s ORDER BY %2$s)%3$s, %5$s)"
                        .formatted(text, plainOrder(text), present, rank().get(0), length());
            case DERIVED, SECONDS -> throw new IllegalStateException("A derived feature reads no rows");
            case ROW -> "min(" + text + ")" + filter;
            case COUNT -> result("count(" + argument() + ")" + filter);
            case SUM -> result("coalesce(sum(" + summand() + ")" + filter + ", 0)");
            case AVG ->
                result("trim_scale((sum(%2$s)%3$s)::numeric) / nullif(count(%1$s)%3$s, 0)"
                        .formatted(argument(), summand(), filter));
            case COUNT_DISTINCT -> result("count(DISTINCT " + rank().get(0) + ")" + filter);
            case MIN, MAX ->
                typed.meaning().argumentKey() == null
                        ? result(Words.of(feature.aggregate()) + "(" + argument() + ")" + filter)
                        : "(array_agg(" + text + " ORDER BY "
                                + sorted(rank(), feature.aggregate() == Aggregate.MIN ? "ASC" : "DESC") + ")" + present
                                + ")[1]";
            case STDDEV -> result("stddev_samp(" + summand() + ")" + filter);
            case FIRST ->
                "(array_agg(" + text + " ORDER BY " + order("ASC NULLS FIRST") + ")" + placed(isPresent) + ")[1]";
            case LAST ->
                "(array_agg(" + text + " ORDER BY " + order("DESC NULLS LAST") + ")" + placed(isPresent) + ")[1]";
            case PERCENTILE ->
                result("percentile(array_agg(%1$s::numeric ORDER BY %1$s)%2$s, %3$s)"
                        .formatted(
                                summand(),
                                present,
                                requireNonNull(feature.value().parameter()).toPlainString()));
        };
    }

    private int length() {
        return requireNonNull(feature.value().parameter()).intValue();
    }

    /** Numbers and times by their size, and all else by code points. */
    private String plainOrder(String text) {
        return typed.argument().isNumber() || typed.argument().isMoment() ? argument() : "(" + text + ") COLLATE \"C\"";
    }

    /** An average is the same at any instant. */
    private String decayed(String isPresent, long asOfMicros, long halfLifeMicros) {
        return result("decayed(array_agg((%1$s)::numeric)%3$s, array_agg(micros(%2$s))%3$s, %4$s, %5$d)"
                .formatted(
                        feature.aggregate() == Aggregate.COUNT ? "1" : summand(),
                        placement(),
                        " FILTER (WHERE isfinite(" + placement() + ") AND " + isPresent + ")",
                        feature.aggregate() == Aggregate.AVG ? "NULL" : asOfMicros,
                        halfLifeMicros));
    }

    private String placed(String isPresent) {
        return " FILTER (WHERE " + placement() + " IS NOT NULL AND " + isPresent + ")";
    }

    private String result(String value) {
        return SqlTypes.toText(
                typed.item().kind() == ColumnType.Kind.FLOAT
                        ? "(" + value + ")::" + SqlTypes.name(typed.item())
                        : value,
                typed.item());
    }

    private String order(String direction) {
        List<String> terms = List.of(placement(), "length(\"$key\")", "\"$key\"");
        return sorted(terms, direction);
    }

    private static String sorted(List<String> terms, String direction) {
        return terms.stream().map(term -> term + " " + direction).collect(Collectors.joining(", "));
    }

    private String zone() {
        return SqlQuoting.literal(feature.zone().getId());
    }
}
