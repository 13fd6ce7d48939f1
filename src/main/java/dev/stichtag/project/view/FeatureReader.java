package dev.stichtag.project.view;

import dev.stichtag.project.expression.BadExpression;
import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.expression.ExpressionRewriter;
import dev.stichtag.project.expression.Token;
import dev.stichtag.project.yaml.Durations;
import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Names;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.project.yaml.Zones;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Words;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one feature. Settings that it lacks come from its view. */
final class FeatureReader {
    static final List<String> SHARED_KEYS =
            List.of("where", "over", "time", "zone", "deletes", "grace", "late", "tolerance");

    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration DAY = Duration.ofDays(1);

    private final Yaml entry;
    private final Variant variant;
    private final Yaml own;
    private final Yaml view;
    private final ExpressionRewriter.Scope scope;

    /** One of the features that an entry stands for: several, if it lists lengths of windows. */
    record Variant(String name, Yaml sliding, Yaml tumbling) {}

    FeatureReader(Yaml entry, Variant variant, Yaml view, ViewColumns columns) {
        this.entry = entry;
        this.variant = variant;
        this.view = view;
        own = entry.isScalar() ? entry.absent(entry.name()) : entry;
        scope = new ExpressionRewriter.Scope(
                columns,
                setting("over").choice(Feature.Over.ROWS),
                setting("deletes").choice(Feature.Deletes.REMOVE),
                null);
    }

    static List<Variant> variants(Yaml entry) {
        Yaml own = entry.isMapping() ? entry : entry.absent(entry.name());
        Yaml sliding = own.get("sliding");
        Yaml tumbling = own.get("tumbling");
        Yaml lengths = tumbling.or(sliding);
        if (lengths.isScalar() || lengths.isMapping() || lengths.items().isEmpty()) {
            return List.of(new Variant(entry.name(), sliding, tumbling));
        }
        return lengths.items().stream()
                .map(length -> {
                    String suffix = length.required("[5m, 1h, 24h]");
                    return new Variant(
                            entry.name() + "_"
                                    + Words.lower(String.valueOf(suffix)).replaceAll("\\s", ""),
                            tumbling.isPresent() ? sliding : length,
                            tumbling.isPresent() ? length : tumbling);
                })
                .toList();
    }

    /** Reads an entry of the section {@code derived}. Returns null if it has no usable value. */
    static @Nullable Feature derived(Yaml entry, Yaml view, ViewColumns columns, OperandReader operands) {
        Names.check(entry, entry.name(), "feature");
        Yaml node = entry.isMapping()
                ? entry.allowOnly("value", "zone", "description").get("value")
                : entry;
        Expression expression = node.required("request.amount / nullif(average_30d, 0)") == null
                ? null
                : expression(
                        node,
                        new ExpressionRewriter.Scope(columns, Feature.Over.ROWS, Feature.Deletes.REMOVE, operands));
        return expression == null
                ? null
                : new Feature(
                        entry.name(),
                        new Feature.Value(Aggregate.DERIVED, expression, null),
                        null,
                        null,
                        Feature.Over.ROWS,
                        Feature.Deletes.REMOVE,
                        null,
                        Zones.read(entry.isMapping() ? entry.get("zone").or(view.get("zone")) : view.get("zone")),
                        null,
                        null,
                        Map.of("value", String.valueOf(node.text()).strip()),
                        entry.place());
    }

    /** Returns null if the feature has no usable value. */
    @Nullable
    Feature read(boolean keyed) {
        Names.check(entry, entry.name(), "feature");
        List<String> keys = Stream.concat(
                        SHARED_KEYS.stream(), Stream.of("sliding", "tumbling", "cumulative", "read", "by"))
                .toList();
        if (own.isMapping()) {
            own.requireValues(keys);
        }
        own.allowOnly(
                Stream.concat(keys.stream(), Stream.of("value", "description")).toArray(String[]::new));
        Yaml valueNode = entry.isScalar() ? entry : own.get("value");
        Feature.Value value = value(valueNode);
        Expression shared = expression(view.get("where"), scope);
        Expression where = expression(own.get("where"), scope);
        Expression by = expression(own.get("by"), scope);
        ColumnReference time = scope.columns().moment(setting("time"));
        Window window = window();
        ZoneId zone = zone(time, window);
        if (window != null
                && scope.over() == Feature.Over.ROWS
                && !setting("time").isPresent()) {
            own.get("sliding")
                    .or(own.get("tumbling"))
                    .or(own.get("cumulative"))
                    .reject(
                            "A window over rows needs to know where a row lies in time",
                            "Add 'time:' with a timestamp column, or 'over: changes' to go by commit time.");
        }
        if (scope.over() == Feature.Over.CHANGES && own.get("deletes").isPresent()) {
            own.get("deletes")
                    .reject("'deletes' has no meaning over changes", "Remove it. A delete is a change with op = 'd'.");
        }
        if (value != null
                && value.aggregate() == Aggregate.ROW
                && (!keyed || by != null || window != null || scope.over() == Feature.Over.CHANGES)) {
            valueNode.reject(
                    "This value needs an aggregate, since it covers more than one row",
                    "Wrap it in count, sum, avg, min, max, stddev, first, last or percentile"
                            + (keyed ? "." : ", or make the table's key the entity."));
        }
        noteIdleTime(value, time, window);
        Expression filter = shared == null ? where : where == null ? shared : shared.and(where);
        if (value == null) {
            return null;
        }
        return new Feature(
                variant.name,
                value,
                filter,
                by,
                scope.over(),
                scope.deletes(),
                time,
                zone,
                window,
                Tolerance.read(setting("tolerance")),
                written(valueNode),
                entry.place());
    }

    private Map<String, String> written(Yaml valueNode) {
        Map<String, String> written = new LinkedHashMap<>();
        BiConsumer<String, Yaml> note = (key, node) -> {
            if (node.isScalar()) {
                written.merge(
                        key,
                        String.valueOf(node.text()).strip(),
                        (shared, more) -> "(" + shared + ") and (" + more + ")");
            }
        };
        note.accept("value", valueNode);
        note.accept("where", view.get("where"));
        Stream.of("where", "by", "cumulative", "read").forEach(key -> note.accept(key, own.get(key)));
        note.accept("sliding", variant.sliding);
        note.accept("tumbling", variant.tumbling);
        Stream.of("over", "time", "zone", "deletes").forEach(key -> note.accept(key, setting(key)));
        Stream.of("grace", "late")
                .filter(key -> variant.tumbling.isPresent())
                .forEach(key -> note.accept(key, setting(key)));
        return written;
    }

    /** A reader takes {@code time} for "up to the instant asked about", and rows dated later count all the same. */
    private void noteIdleTime(Feature.@Nullable Value value, @Nullable ColumnReference time, @Nullable Window window) {
        if (value != null
                && value.aggregate() != Aggregate.ROW
                && time != null
                && window == null
                && !own.get("cumulative").isPresent()) {
            entry.note(
                    variant.name + " has no window, so it also counts rows whose " + time.name()
                            + " lies after the instant asked about",
                    "Add 'cumulative: true' to count only those up to it, or 'cumulative: false' if this is meant.");
        }
    }

    private Yaml setting(String key) {
        return own.get(key).or(view.get(key));
    }

    private Feature.@Nullable Value value(Yaml node) {
        String text = node.required("sum(amount)");
        try {
            return text == null ? null : value(Token.split(text), node.place());
        } catch (BadExpression e) {
            e.reportAt(node);
            return null;
        }
    }

    private Feature.Value value(List<Token> tokens, FileLine place) {
        Aggregate aggregate = isOneCall(tokens) ? Aggregate.named(tokens.get(0).word()) : null;
        if (aggregate == null) {
            return new Feature.Value(Aggregate.ROW, ExpressionRewriter.rewrite(tokens, scope, place), null);
        }
        List<Token> inner = tokens.subList(2, tokens.size() - 1);
        int size = inner.size();
        if (aggregate == Aggregate.COUNT && size == 1 && inner.get(0).is("*")) {
            return new Feature.Value(aggregate, null, null);
        }
        if (size > 0 && inner.get(0).is("distinct")) {
            if (aggregate != Aggregate.COUNT) {
                throw new BadExpression("Only count takes distinct", "Remove 'distinct'.");
            }
            return new Feature.Value(
                    Aggregate.COUNT_DISTINCT, ExpressionRewriter.rewrite(inner.subList(1, size), scope, place), null);
        }
        if (aggregate != Aggregate.PERCENTILE) {
            return new Feature.Value(aggregate, ExpressionRewriter.rewrite(inner, scope, place), null);
        }
        BigDecimal fraction =
                size > 2 && inner.get(size - 2).is(",") && inner.get(size - 1).kind() == Token.Kind.NUMBER
                        ? new BigDecimal(inner.get(size - 1).text())
                        : null;
        if (fraction == null || fraction.compareTo(BigDecimal.ONE) > 0) {
            throw new BadExpression(
                    "A percentile needs a fraction from 0 to 1", "Write it like percentile(amount, 0.95).");
        }
        return new Feature.Value(
                aggregate,
                ExpressionRewriter.rewrite(inner.subList(0, size - 2), scope, place),
                fraction.stripTrailingZeros());
    }

    private static boolean isOneCall(List<Token> tokens) {
        if (tokens.size() < 3 || !tokens.get(1).is("(")) {
            return false;
        }
        int depth = 0;
        for (int i = 1; i < tokens.size(); i++) {
            depth += tokens.get(i).nesting();
            if (depth == 0) {
                return i == tokens.size() - 1;
            }
        }
        return false;
    }

    private static @Nullable Expression expression(Yaml node, ExpressionRewriter.Scope scope) {
        String text = node.text();
        try {
            return text == null ? null : ExpressionRewriter.rewrite(Token.split(text), scope, node.place());
        } catch (BadExpression e) {
            e.reportAt(node);
            return null;
        }
    }

    private ZoneId zone(@Nullable ColumnReference time, @Nullable Window window) {
        if (!setting("zone").isPresent()
                && time != null
                && window != null
                && time.type().kind() != ColumnType.Kind.INSTANT) {
            setting("time")
                    .reject(
                            time.name() + " has no time zone",
                            "Say in which zone the source writes it, such as 'zone: UTC'.");
        }
        return Zones.read(setting("zone"));
    }

    private @Nullable Window window() {
        Yaml sliding = variant.sliding;
        Yaml tumbling = variant.tumbling;
        boolean cumulative = own.get("cumulative").flag(false);
        if (cumulative && sliding.or(tumbling).isPresent()) {
            own.get("cumulative")
                    .reject("A feature has one window", "Keep one of 'cumulative', 'sliding' and 'tumbling'.");
        }
        Duration grace = Durations.fixed(setting("grace"));
        Window.Late late = setting("late").choice(Window.Late.REVISE);
        if (!tumbling.isPresent()) {
            Stream.of("read", "grace", "late")
                    .map(own::get)
                    .filter(Yaml::isPresent)
                    .forEach(node -> node.reject(
                            "'" + node.name() + "' belongs to a tumbling window", "Remove it, or add 'tumbling: 1d'."));
            Duration length = Durations.fixed(sliding);
            if (length != null && length.isZero()) {
                sliding.reject("The window is empty", "Give it a length above 0.");
            }
            return length != null ? new Window.Sliding(length) : cumulative ? new Window.Cumulative() : null;
        }
        if (sliding.isPresent()) {
            sliding.reject("A feature has one window", "Keep either 'sliding' or 'tumbling'.");
        }
        Window.Read read = own.get("read").choice(Window.Read.CURRENT);
        Durations.Length length = Durations.length(tumbling);
        if (length != null && length.months() == 0 && !fitsCalendar(length.fixed())) {
            tumbling.reject(
                    "Windows of this length do not fit a calendar",
                    "Use seconds or minutes that divide an hour, hours that divide a day, or whole days or months.");
            return null;
        }
        return length == null
                ? null
                : new Window.Tumbling(
                        length.months(), length.fixed(), read, grace == null ? Duration.ZERO : grace, late);
    }

    private static boolean fitsCalendar(Duration length) {
        return divides(DAY, length)
                || (divides(HOUR, length) && divides(length, DAY))
                || (divides(Duration.ofSeconds(1), length) && divides(length, HOUR));
    }

    private static boolean divides(Duration part, Duration whole) {
        return !part.isZero() && !whole.isZero() && whole.toMillis() % part.toMillis() == 0;
    }
}
