package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.project.contract.TextComparison;
import dev.stichtag.project.expression.BadExpression;
import dev.stichtag.project.expression.ComparisonOperand;
import dev.stichtag.project.expression.ComparisonRewriter;
import dev.stichtag.project.expression.ComparisonSql;
import dev.stichtag.project.expression.Comparisons;
import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.expression.SqlFunction;
import dev.stichtag.project.expression.Term;
import dev.stichtag.project.view.Aggregate;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Operand;
import dev.stichtag.project.view.View;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Digest;
import dev.stichtag.value.Json;
import dev.stichtag.value.SqlQuoting;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gives one feature's expressions the meaning that they have at the source: its comparison keys, and the view's zone. */
final class Binding {
    /** PostgreSQL's limit for a function. */
    private static final int MOST_INPUTS = 100;

    private static final Set<ColumnType.Kind> WITHOUT_ZONE =
            Set.of(ColumnType.Kind.DATE, ColumnType.Kind.TIMESTAMP, ColumnType.Kind.TIME, ColumnType.Kind.INTERVAL);
    private static final Set<String> READING_A_CALENDAR = Set.of("date_part", "date_trunc", "concat", "||");

    private final ZoneId zone;
    private final Function<Operand, Typed> operands;
    private final Comparisons comparisons = new Comparisons();
    private final List<SqlFunction> functions = new ArrayList<>();

    record Typed(ColumnType type, TextComparison comparison) {}

    private record Bound(Expression expression, TextComparison comparison) {
        String sql() {
            return "(" + expression.sql() + ")";
        }
    }

    Binding(ZoneId zone, Function<Operand, Typed> operands) {
        this.zone = zone;
        this.operands = operands;
    }

    /** The feature with its expressions bound, and what they leave to its aggregate and groups. */
    TypedFeature bind(View view, TypedFeature typed, Mistakes mistakes) {
        Feature feature = typed.feature();
        Bound argument = bindOrReport(feature.value().argument(), typed.argument(), mistakes);
        Bound where = bindOrReport(feature.where(), ColumnType.BOOLEAN, mistakes);
        Bound by = bindOrReport(feature.by(), Objects.requireNonNullElse(typed.group(), ColumnType.TEXT), mistakes);
        Bound rank = bindOrReport(
                feature.value().rank(), Objects.requireNonNullElse(typed.rank(), ColumnType.TEXT), mistakes);
        String argumentKey = null;
        try {
            argumentKey = argument == null ? null : argumentKey(feature.aggregate(), argument, typed.argument());
        } catch (BadExpression e) {
            e.reportAt(feature.place(), mistakes);
        }
        if (!feature.isDerived()) {
            view.entity().forEach(column -> comparisons.key(column.comparison()));
            view.joins()
                    .lookups(List.of(feature))
                    .forEach(lookup -> lookup.key().forEach(part -> comparisons.key(part.comparison())));
        }
        String groupKey = by == null ? null : ComparisonSql.key(by.sql(), comparisons.key(by.comparison));
        Feature bound = feature.with(
                feature.value()
                        .with(
                                argument == null
                                        ? null
                                        : argument.expression.bound(
                                                argument.expression.sql(),
                                                argumentKey == null ? "" : " by " + mark(argument)),
                                rank == null ? null : rank.expression),
                where == null ? null : where.expression,
                by == null
                        ? null
                        : by.expression.bound(
                                ComparisonSql.text(by.expression.sql(), by.comparison),
                                by.comparison.key().isExact() ? "" : " by " + by.comparison.key()));
        TextComparison passedOn = argument != null && by == null && typed.item().equals(typed.argument())
                ? argument.comparison
                : TextComparison.PLAIN;
        return new TypedFeature(
                bound,
                typed.argument(),
                typed.item(),
                typed.group(),
                typed.rank(),
                new ComparisonRules(passedOn, argumentKey, groupKey, functions, comparisons.approximations()),
                Fingerprint.of(view, bound));
    }

    private @Nullable String argumentKey(Aggregate aggregate, Bound argument, ColumnType type) {
        String key = switch (aggregate) {
            case COUNT_DISTINCT, TOP ->
                comparisons.operand(argument.sql(), argument.comparison, type.kind() == ColumnType.Kind.ARRAY, false);
            case MIN, MAX ->
                comparisons.operand(argument.sql(), argument.comparison, type.kind() == ColumnType.Kind.ARRAY, true);
            default -> argument.sql();
        };
        return key.equals(argument.sql()) ? null : key;
    }

    private static String mark(Bound argument) {
        return argument.comparison.key() + " " + argument.comparison.order() + " "
                + Json.write(argument.comparison.labels());
    }

    private @Nullable Bound bindOrReport(@Nullable Expression expression, ColumnType result, Mistakes mistakes) {
        if (expression == null) {
            return null;
        }
        try {
            return bind(expression, result);
        } catch (BadExpression e) {
            e.reportAt(expression.place(), mistakes);
            return new Bound(expression, TextComparison.PLAIN);
        }
    }

    /** An expression that neither concerns stays as it is, and so keeps its closed windows. */
    private Bound bind(Expression expression, ColumnType result) {
        List<Term.Input> inputs = expression.terms().stream()
                .filter(Term.Input.class::isInstance)
                .map(Term.Input.class::cast)
                .distinct()
                .toList();
        boolean zoned = !zone.getId().equals("UTC") && mayDependOnZone(expression.terms(), inputs);
        if (!zoned && inputs.stream().allMatch(input -> typed(input).comparison.isPlain())) {
            return new Bound(expression, TextComparison.PLAIN);
        }
        Function<Term.Input, String> numbered = input -> "$" + (inputs.indexOf(input) + 1);
        ComparisonOperand keyed = rewrite(expression, zoned ? numbered : Term::sql, true);
        String meaning = rewrite(expression, numbered, true).sql();
        String mark = (meaning.equals(rewrite(expression, numbered, false).sql()) ? "" : " as " + meaning)
                + (zoned ? " in its zone" : "");
        return new Bound(
                expression.bound(zoned ? inZone(keyed.sql(), inputs, result) : keyed.sql(), mark), keyed.comparison());
    }

    private ComparisonOperand rewrite(Expression expression, Function<Term.Input, String> names, boolean keyed) {
        return ComparisonRewriter.rewrite(
                expression.terms(),
                input -> new ComparisonOperand(
                        names.apply(input), keyed ? typed(input).comparison : TextComparison.PLAIN, shape(input)),
                comparisons);
    }

    private ComparisonOperand.Shape shape(Term.Input input) {
        if (input instanceof Term.OfOperand given && given.operand().kind() == Operand.Kind.REQUEST) {
            return ComparisonOperand.Shape.UNTYPED;
        }
        if (input instanceof Term.OfColumn of
                && of.column().physicalType().matches("(?i)(varchar|character varying)[^\\[]*")) {
            return ComparisonOperand.Shape.VARCHAR;
        }
        return typed(input).type.kind() == ColumnType.Kind.ARRAY
                ? ComparisonOperand.Shape.ARRAY
                : ComparisonOperand.Shape.VALUE;
    }

    private Typed typed(Term.Input input) {
        if (input instanceof Term.OfColumn column) {
            return new Typed(
                    column.column().type(), column.column().comparison().typed());
        }
        return input instanceof Term.OfOperand operand
                ? operands.apply(operand.operand())
                : new Typed(((Term.OfChange) input).type(), TextComparison.PLAIN);
    }

    /** It errs towards yes: an instant that only meets instants and numbers is the same in every zone. */
    private boolean mayDependOnZone(List<Term> terms, List<Term.Input> inputs) {
        List<ColumnType.Kind> kinds = inputs.stream()
                .map(input -> typed(input).type)
                .map(type -> (type.kind() == ColumnType.Kind.ARRAY ? type.items() : type).kind())
                .toList();
        boolean hasInstant = kinds.contains(ColumnType.Kind.INSTANT)
                || terms.stream()
                        .anyMatch(term -> !(term instanceof Term.Text)
                                && term.sql().matches("timestamptz|.*with time zone|at time zone|date_trunc"));
        return hasInstant
                && (kinds.stream().anyMatch(WITHOUT_ZONE::contains)
                        || IntStream.range(0, terms.size()).anyMatch(i -> mayReadCalendar(terms, i)));
    }

    private static boolean mayReadCalendar(List<Term> terms, int index) {
        Term term = terms.get(index);
        if (term instanceof Term.Text text) {
            return text.value().chars().anyMatch(Character::isDigit);
        }
        if (term instanceof Term.Type) {
            return term.sql().matches("date|time.*|interval|text|varchar");
        }
        return term.sql().equals("extract")
                ? !terms.get(index + 2).sql().equals("epoch")
                : READING_A_CALENDAR.contains(term.sql());
    }

    /** A function runs in a zone of its own, so every cast, literal and operator follows it as in a session there. */
    private String inZone(String sql, List<Term.Input> inputs, ColumnType result) {
        if (inputs.size() > MOST_INPUTS) {
            throw new BadExpression(
                    "An expression that depends on the zone reads more than " + MOST_INPUTS + " values", "Split it.");
        }
        String signature = "(%s) RETURNS %s STABLE SET TimeZone = %s"
                .formatted(
                        inputs.stream()
                                .map(input -> SqlTypes.name(typed(input).type))
                                .collect(Collectors.joining(", ")),
                        SqlTypes.name(result),
                        SqlQuoting.literal(zone.getId()));
        SqlFunction function =
                new SqlFunction("zoned_" + Digest.hex(signature + sql), signature, "BEGIN RETURN (" + sql + "); END");
        functions.add(function);
        return inputs.stream().map(Term::sql).collect(Collectors.joining(", ", function.name() + "(", ")"));
    }
}
