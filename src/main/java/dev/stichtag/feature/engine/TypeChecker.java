package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.expression.Input;
import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.TextComparison;
import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.view.Aggregate;
import dev.stichtag.project.view.DerivedInputs;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.view.Operand;
import dev.stichtag.project.view.Roles;
import dev.stichtag.project.view.View;
import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.SqlQuoting;
import dev.stichtag.value.TypeNames;
import dev.stichtag.value.Words;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lets PostgreSQL check every expression against its contract's types, and learns the types of the values. */
public final class TypeChecker {
    private static final int DEEPEST_DERIVATION = 20;

    private static final ComparisonRules UNBOUND =
            new ComparisonRules(TextComparison.PLAIN, null, null, List.of(), Set.of());

    private final StoreReader sql;
    private final Mistakes mistakes;
    private final boolean rehearses;

    private final Map<List<String>, Optional<TypedFeature>> done = new HashMap<>();

    /** The derived features that are being typed, each waiting for the next. */
    private final Set<List<String>> waiting = new LinkedHashSet<>();

    /** Needs no table, so any PostgreSQL will do. */
    public TypeChecker(StoreReader sql, Mistakes mistakes) {
        this(sql, mistakes, true);
    }

    private TypeChecker(StoreReader sql, Mistakes mistakes, boolean rehearses) {
        this.sql = sql;
        this.mistakes = mistakes;
        this.rehearses = rehearses;
    }

    /** For definitions that were once in force. A feature of those that fails on every value must not keep the others from being read. */
    public static TypeChecker ofRecorded(StoreReader sql, Mistakes mistakes) {
        return new TypeChecker(sql, mistakes, false);
    }

    /** The features that have no mistake, by view. */
    public Map<String, Map<String, TypedFeature>> check(Catalog catalog) {
        Map<String, Map<String, TypedFeature>> views = new TreeMap<>();
        for (View view : catalog.views().values()) {
            Map<String, TypedFeature> features = new LinkedHashMap<>();
            for (Feature feature : view.features().values()) {
                TypedFeature typed = typed(catalog, view, feature.name());
                if (typed != null) {
                    features.put(feature.name(), typed);
                }
            }
            view.inputs().uses().values().forEach(use -> fits(catalog, view, use));
            views.put(view.name(), features);
        }
        return views;
    }

    private @Nullable TypedFeature typed(Catalog catalog, View view, String name) {
        List<String> id = List.of(view.name(), name);
        Feature feature = view.features().get(name);
        if (feature == null || done.containsKey(id)) {
            return done.getOrDefault(id, Optional.empty()).orElse(null);
        }
        if (waiting.contains(id) || waiting.size() > DEEPEST_DERIVATION) {
            mistakes.add(
                    feature.place(),
                    (waiting.contains(id) ? name + " depends on itself: " : "Derived features are nested too deeply: ")
                            + Stream.concat(waiting.stream(), Stream.of(id))
                                    .map(each -> String.join(".", each))
                                    .collect(Collectors.joining(" → ")),
                    "Let each rest on stored features, at most " + DEEPEST_DERIVATION + " steps away.");
            return null;
        }
        waiting.add(id);
        TypedFeature typed = feature.isDerived()
                ? derived(catalog, view, feature)
                : aggregate(feature, row(view.table().contract(), feature));
        typed = typed == null ? null : bind(catalog, view, typed);
        waiting.remove(id);
        done.put(id, Optional.ofNullable(typed));
        return typed;
    }

    /** Under revision 1, expressions read every instant in UTC. */
    private TypedFeature bind(Catalog catalog, View view, TypedFeature typed) {
        ZoneId zone =
                catalog.revision() < 2 ? ZoneId.of("UTC") : typed.feature().zone();
        TypedFeature bound = new Binding(zone, operand -> requireNonNull(typeOf(catalog, view, operand)))
                .bind(view, typed, mistakes);
        bound.meaning()
                .approximations()
                .forEach(
                        approximation -> mistakes.note(
                                typed.feature().place(),
                                approximation,
                                "Answers carry the caveat inexact_comparison. Declare the column's labels or a listed collation in its contract."));
        return bound;
    }

    private @Nullable TypedFeature derived(Catalog catalog, View view, Feature feature) {
        List<Input> columns = new ArrayList<>();
        for (Operand operand : feature.operands()) {
            Binding.Typed input = typeOf(catalog, view, operand);
            if (input == null) {
                return null;
            }
            columns.add(new Input(operand.sqlName(), input.type()));
        }
        if (!new OperandRules(catalog, view, mistakes).allow(feature, columns)) {
            return null;
        }
        if (feature.isOverTimeline()) {
            return aggregate(feature, columns);
        }
        Expression expression = requireNonNull(feature.value().argument());
        ColumnType type = typeOf(expression, "(%s)", columns);
        return type == null ? null : new TypedFeature(feature, type, type, null, null, UNBOUND, "");
    }

    /** Null if it rests on a mistake. */
    private Binding.@Nullable Typed typeOf(Catalog catalog, View view, Operand operand) {
        View owner = view;
        if (operand.kind() == Operand.Kind.USED) {
            DerivedInputs.Use use = requireNonNull(view.inputs().uses().get(operand.use()));
            owner = fits(catalog, view, use) ? catalog.views().get(use.view()) : null;
        } else if (operand.kind() != Operand.Kind.FEATURE) {
            return new Binding.Typed(view.typeOfGiven(operand), view.comparisonOfGiven(operand));
        }
        TypedFeature typed = owner == null ? null : typed(catalog, owner, operand.name());
        return typed == null
                ? null
                : new Binding.Typed(typed.result(), typed.meaning().result());
    }

    /** Whether a use names an entity of its view. */
    private boolean fits(Catalog catalog, View view, DerivedInputs.Use use) {
        View other = catalog.views().get(use.view());
        if (other == null || other.entity().isEmpty()) {
            return false;
        }
        boolean fits = use.entity().size() == other.entity().size();
        for (int i = 0; fits && i < use.entity().size(); i++) {
            Operand part = use.entity().get(i);
            Feature feature =
                    part.kind() == Operand.Kind.FEATURE ? view.features().get(part.name()) : null;
            if (feature != null && (feature.isDerived() || feature.isOutcome())) {
                mistakes.add(
                        use.place(),
                        part.name() + " is " + (feature.isOutcome() ? "an outcome" : "derived")
                                + ", and cannot name an entity",
                        "Use a column of the entity, a request value, or a feature under 'features'.");
                return false;
            }
            Binding.Typed given = typeOf(catalog, view, part);
            if (given == null) {
                return false;
            }
            fits = Lookup.areSpelledAlike(given.type(), other.entity().get(i).type());
        }
        if (!fits) {
            mistakes.add(
                    use.place(),
                    use.entity().stream().map(Operand::text).toList() + " cannot name an entity of " + other.name(),
                    "Give one value for each of "
                            + other.entity().stream()
                                    .map(column -> column.name() + " (" + column.type() + ")")
                                    .collect(Collectors.joining(", "))
                            + ", in that order.");
        }
        return fits;
    }

    private @Nullable TypedFeature aggregate(Feature feature, List<Input> row) {
        Expression where = feature.where();
        if (where != null) {
            typeOf(where, "CASE WHEN %s THEN 1 END", row);
        }
        ask(
                "SELECT (now() AT TIME ZONE "
                        + SqlQuoting.literal(feature.zone().getId()) + ")::text",
                feature.place(),
                "Update the time zone data of the store.");
        Expression argument = feature.value().argument();
        ColumnType type = argument == null ? ColumnType.BIGINT : typeOf(argument, "(%s)", row);
        if (type == null) {
            return null;
        }
        Aggregate aggregate = feature.aggregate();
        if (argument != null && !fits(aggregate, argument, type)) {
            return null;
        }
        if (argument != null && (aggregate == Aggregate.MIN || aggregate == Aggregate.MAX)) {
            typeOf(argument, "min(%s)", row);
        }
        int scale = argument == null
                ? 0
                : !feature.isOverTimeline()
                        ? argument.scale()
                        : argument.terms().size() == 1 && argument.operands().size() == 1
                                ? scaleOf(row.get(0).type())
                                : ColumnType.ANY;
        type = type.kind() == ColumnType.Kind.DECIMAL ? ColumnType.decimal(ColumnType.ANY, scale) : type;
        Expression rank = feature.value().rank();
        ColumnType rankType = rank == null ? null : typeOf(rank, "(%s)", row);
        if (rank != null && rankType != null && !rankType.isNumber() && !rankType.isMoment()) {
            mistakes.add(
                    rank.place(),
                    Words.of(aggregate) + " chooses its row by a number or a time, and this is " + rankType,
                    "Put the value first, as in max_by(counterparty, amount).");
        }
        Expression by = feature.by();
        ColumnType group = by == null ? null : typeOf(by, "(%s)", row);
        if (by != null && group != null && !isScalar(group)) {
            mistakes.add(by.place(), "A group cannot be named by " + group, "Use text, a number, a date or the like.");
        }
        return new TypedFeature(
                feature,
                type,
                feature.options().halfLife() != null ? ColumnType.DOUBLE : result(aggregate, type, scale),
                group,
                rankType,
                UNBOUND,
                "");
    }

    private static int scaleOf(ColumnType type) {
        return type.kind() == ColumnType.Kind.DECIMAL ? type.scale() : 0;
    }

    static boolean isScalar(ColumnType type) {
        return !Set.of(ColumnType.Kind.JSON, ColumnType.Kind.ARRAY, ColumnType.Kind.INTERVAL)
                .contains(type.kind());
    }

    private boolean fits(Aggregate aggregate, Expression argument, ColumnType type) {
        String needs = Words.of(aggregate) + " needs %s, and its argument is " + type;
        if (aggregate.needsNumbers() && !type.isNumber()) {
            mistakes.add(
                    argument.place(),
                    needs.formatted("numbers"),
                    "Cast it, as in x::numeric, or for a length of time use extract(epoch from x).");
        } else if ((aggregate == Aggregate.BOOL_OR || aggregate == Aggregate.BOOL_AND)
                && type.kind() != ColumnType.Kind.BOOLEAN) {
            mistakes.add(argument.place(), needs.formatted("a condition"), "Write it like bool_or(amount > 100).");
        } else if (aggregate == Aggregate.TOP && !isScalar(type)) {
            mistakes.add(argument.place(), needs.formatted("single values"), "Use text, a number, a date or the like.");
        } else {
            return true;
        }
        return false;
    }

    /** As PostgreSQL's own aggregates, except that a percentile stays exact. */
    private static ColumnType result(Aggregate aggregate, ColumnType argument, int scale) {
        boolean floating = argument.kind() == ColumnType.Kind.FLOAT;
        return switch (aggregate) {
            case COUNT, COUNT_DISTINCT -> ColumnType.BIGINT;
            case SUM ->
                floating
                        ? ColumnType.DOUBLE
                        : argument.kind() != ColumnType.Kind.INTEGER
                                ? ColumnType.decimal(ColumnType.ANY, scale)
                                : argument.size() <= Integer.SIZE
                                        ? ColumnType.BIGINT
                                        : ColumnType.decimal(ColumnType.ANY, 0);
            case AVG, STDDEV, PERCENTILE -> floating ? ColumnType.DOUBLE : ColumnType.DECIMAL;
            case ROW, MIN, MAX, FIRST, LAST, MAX_BY, MIN_BY, BOOL_OR, BOOL_AND, DERIVED -> argument;
            case LAST_N, TOP -> ColumnType.of(ColumnType.Kind.JSON);
            case SECONDS -> ColumnType.DECIMAL;
        };
    }

    private @Nullable ColumnType typeOf(Expression expression, String form, List<Input> row) {
        String select =
                "SELECT pg_typeof(%s)::text FROM " + select(row, type -> "NULL").replace("%", "%%");
        String name = ask(
                select.formatted(form.formatted(expression.sql())),
                expression.place(),
                "Check the types that the contract declares, and add a cast if need be.");
        if (name == null) {
            return null;
        }
        if (!expression.withoutClockWords().equals(expression.sql())) {
            try {
                sql.rows(select.formatted(form.formatted(expression.withoutClockWords())));
            } catch (StoreFailures.Rejected e) {
                mistakes.add(
                        expression.place(),
                        "The expression reads the clock, and a feature depends on its rows alone",
                        "For recent rows, use 'time' with 'sliding' or 'tumbling'.");
            }
        }
        if (rehearses) {
            rehearse(expression, form, row);
        }
        ColumnType type = TypeNames.physical(name, Dialect.POSTGRES);
        if (type == null) {
            mistakes.add(
                    expression.place(),
                    "The expression has the type " + name + ", which a feature cannot have",
                    "Cast it, as in 'x'::text.");
            return null;
        }
        return type.isMoment() || type.kind() == ColumnType.Kind.TIME ? ColumnType.of(type.kind()) : type;
    }

    private @Nullable String ask(String statement, FileLine place, String suggestion) {
        try {
            return sql.row(statement).getString(0);
        } catch (StoreFailures.Rejected e) {
            mistakes.add(place, "PostgreSQL refuses this: " + Words.printable(e.reason()), suggestion);
            return null;
        }
    }
    /** PostgreSQL refuses some things only once it has a value. What else fails here may be due to the made-up values. */
    private void rehearse(Expression expression, String form, List<Input> row) {
        try {
            sql.rows(
                    "SELECT (" + form.formatted(expression.sql()) + ")::text FROM " + select(row, TypeChecker::sample));
        } catch (StoreFailures.Rejected e) {
            if (e.isUnsupported()) {
                mistakes.add(
                        expression.place(),
                        "PostgreSQL refuses this: " + Words.printable(e.reason()),
                        "Check the types that the contract declares, and add a cast if need be.");
            }
        }
    }

    private static String sample(ColumnType type) {
        return switch (type.kind()) {
            case DATE, TIME, ZONED_TIME, TIMESTAMP, INSTANT -> "'2001-02-03 04:05:06+00'";
            case UUID -> "md5('')";
            case ARRAY -> "'{}'";
            default -> "'1'";
        };
    }

    private static String select(List<Input> row, Function<ColumnType, String> value) {
        return row.stream()
                .map(input -> value.apply(input.type()) + "::" + SqlTypes.name(input.type()) + " AS " + input.sqlName())
                .collect(Collectors.joining(", ", "(SELECT ", " OFFSET 0) x"));
    }

    private static List<Input> row(Contract contract, Feature feature) {
        List<Input> columns = new ArrayList<>(List.of(
                new Input(SqlQuoting.identifier(Expression.OP), ColumnType.TEXT),
                new Input(SqlQuoting.identifier(Roles.COLUMN), ColumnType.TEXT),
                new Input(SqlQuoting.identifier(Expression.SUPERSEDED), ColumnType.BOOLEAN)));
        for (String name : feature.columns()) {
            ColumnType type = requireNonNull(contract.column(name)).type();
            columns.add(new Input(SqlQuoting.identifier(name), type));
            if (feature.over() == Feature.Over.CHANGES) {
                columns.add(new Input(SqlQuoting.identifier(Expression.BEFORE + name), type));
            }
        }
        feature.lookedUp().forEach(column -> columns.add(new Input(column.sqlName(), column.type())));
        return columns;
    }
}
