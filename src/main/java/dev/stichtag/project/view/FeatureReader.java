package dev.stichtag.project.view;

import dev.stichtag.project.expression.BadExpression;
import dev.stichtag.project.expression.Expression;
import dev.stichtag.project.expression.ExpressionRewriter;
import dev.stichtag.project.expression.Token;
import dev.stichtag.project.yaml.Names;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.project.yaml.Zones;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Words;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one feature. Settings that it lacks come from its view. */
final class FeatureReader {
    static final List<String> SHARED_KEYS =
            List.of("where", "over", "time", "zone", "deletes", "grace", "late", "tolerance");

    private static final List<String> OWN_KEYS =
            List.of("sliding", "tumbling", "cumulative", "read", "by", "offset", "half_life", "every");
    private static final Set<Aggregate> OVER_TIME = Set.of(
            Aggregate.AVG,
            Aggregate.MIN,
            Aggregate.MAX,
            Aggregate.SECONDS,
            Aggregate.BOOL_OR,
            Aggregate.BOOL_AND,
            Aggregate.COUNT_DISTINCT);
    private static final Set<Aggregate> OVER_SAMPLES =
            Set.of(Aggregate.COUNT, Aggregate.SUM, Aggregate.STDDEV, Aggregate.PERCENTILE);

    private final Yaml entry;
    private final Variant variant;
    private final Yaml own;
    private final Yaml view;
    private final Yaml shared;
    private final ExpressionRewriter.Scope scope;

    /** One of the features that an entry stands for: several, if it lists lengths of windows. */
    record Variant(String name, Yaml sliding, Yaml tumbling, boolean outcome) {}

    FeatureReader(Yaml entry, Variant variant, Yaml view, ViewColumns columns, OperandReader operands) {
        this.entry = entry;
        this.variant = variant;
        this.view = view;
        own = entry.isScalar() ? entry.absent(entry.name()) : entry;
        Feature.Over over = setting("over").choice(Feature.Over.ROWS);
        boolean timeline = over == Feature.Over.TIMELINE;
        // The view's settings are about its rows, of which a timeline reads none.
        shared = timeline ? view.absent(view.name()) : view;
        scope = new ExpressionRewriter.Scope(
                columns,
                over,
                timeline ? Feature.Deletes.REMOVE : setting("deletes").choice(Feature.Deletes.REMOVE),
                timeline ? operands : null);
    }

    /** @param outcome whether it stands under {@code outcomes}, where {@code within} is its window */
    static List<Variant> variants(Yaml entry, boolean outcome) {
        Yaml own = entry.isMapping() ? entry : entry.absent(entry.name());
        Yaml sliding = own.get(outcome ? "within" : "sliding");
        Yaml tumbling = own.get("tumbling");
        Yaml lengths = tumbling.or(sliding);
        if (lengths.isScalar() || lengths.isMapping() || lengths.items().isEmpty()) {
            return List.of(new Variant(entry.name(), sliding, tumbling, outcome));
        }
        return lengths.items().stream()
                .map(length -> {
                    String suffix = length.required("[5m, 1h, 24h]");
                    return new Variant(
                            entry.name() + "_"
                                    + Words.lower(String.valueOf(suffix)).replaceAll("\\s", ""),
                            tumbling.isPresent() ? sliding : length,
                            tumbling.isPresent() ? length : tumbling,
                            outcome);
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
                        new Feature.Value(Aggregate.DERIVED, expression),
                        null,
                        null,
                        Feature.Over.ROWS,
                        Feature.Deletes.REMOVE,
                        null,
                        Zones.read(entry.isMapping() ? entry.get("zone").or(view.get("zone")) : view.get("zone")),
                        null,
                        Feature.Options.NONE,
                        null,
                        Map.of("value", String.valueOf(node.text()).strip()),
                        entry.place());
    }

    /** Returns null if the feature has no usable value. */
    @Nullable
    Feature read(boolean keyed) {
        Names.check(entry, entry.name(), "feature");
        List<String> keys = Stream.concat(
                        SHARED_KEYS.stream(), variant.outcome ? Stream.of("within", "by", "every") : OWN_KEYS.stream())
                .toList();
        if (own.isMapping()) {
            own.requireValues(keys);
        }
        own.allowOnly(
                Stream.concat(keys.stream(), Stream.of("value", "description")).toArray(String[]::new));
        Yaml valueNode = entry.isScalar() ? entry : own.get("value");
        Feature.Value value = ValueReader.read(valueNode, scope);
        Expression common = expression(shared.get("where"), scope);
        Expression where = expression(own.get("where"), scope);
        Expression by = expression(own.get("by"), scope);
        ColumnReference time = scope.columns().moment(own.get("time").or(shared.get("time")));
        WindowReader windows = new WindowReader(own, view, variant);
        Window window = windows.window();
        Feature.Options options = new Feature.Options(windows.halfLife(), windows.every(window), variant.outcome);
        boolean placed = window != null || options.halfLife() != null;
        ZoneId zone = zone(time, placed);
        if (value != null) {
            checkKind(valueNode, value.aggregate(), options);
        }
        if (placed && scope.over() == Feature.Over.ROWS && !setting("time").isPresent()) {
            variant.sliding
                    .or(own.get("tumbling"))
                    .or(own.get("cumulative"))
                    .or(own.get("half_life"))
                    .reject(
                            (window == null ? "A half-life" : "A window")
                                    + " over rows needs to know where a row lies in time",
                            "Add 'time:' with a timestamp column, or 'over: changes' to go by commit time.");
        }
        if (scope.over() == Feature.Over.CHANGES && own.get("deletes").isPresent()) {
            own.get("deletes")
                    .reject("'deletes' has no meaning over changes", "Remove it. A delete is a change with op = 'd'.");
        }
        if (value != null
                && value.aggregate() == Aggregate.ROW
                && scope.over() != Feature.Over.TIMELINE
                && (!keyed || by != null || window != null || scope.over() == Feature.Over.CHANGES)) {
            valueNode.reject(
                    "This value needs an aggregate, since it covers more than one row",
                    "Wrap it in count, sum, avg, min, max, stddev, first, last or percentile"
                            + (keyed ? "." : ", or make the table's key the entity."));
        }
        noteIdleTime(value, time, window);
        Expression filter = common == null ? where : where == null ? common : common.and(where);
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
                options,
                Tolerance.read(setting("tolerance")),
                written(valueNode),
                entry.place());
    }

    private void checkKind(Yaml valueNode, Aggregate aggregate, Feature.Options options) {
        if (options.halfLife() != null
                && !Set.of(Aggregate.SUM, Aggregate.COUNT, Aggregate.AVG).contains(aggregate)) {
            own.get("half_life").reject("Only a sum, a count or an average can decay", "Remove 'half_life'.");
        }
        if (scope.over() != Feature.Over.TIMELINE) {
            if (aggregate == Aggregate.SECONDS || own.get("every").isPresent()) {
                own.get("every")
                        .or(valueNode)
                        .reject(
                                "seconds() and 'every' belong to a timeline",
                                "Add 'over: timeline', and name other features of the view.");
            }
            return;
        }
        Stream.of("time", "deletes", "by", "half_life", "tumbling", "cumulative")
                .map(own::get)
                .filter(Yaml::isPresent)
                .forEach(node -> node.reject(
                        "'" + node.name() + "' has no meaning over a timeline",
                        "Put it on the feature that this one reads, or use 'sliding'."));
        boolean sampled = own.get("every").isPresent();
        if (sampled ? aggregate == Aggregate.SECONDS : OVER_SAMPLES.contains(aggregate)) {
            valueNode.reject(
                    sampled ? "Samples have no length" : "A timeline has no rows to count or add",
                    sampled
                            ? "Use count(*), or remove 'every'."
                            : "Add 'every: 1d' to sample it, or use avg, min, max or seconds().");
        } else if (!OVER_TIME.contains(aggregate) && !OVER_SAMPLES.contains(aggregate)) {
            valueNode.reject(
                    "This value cannot be taken of a timeline",
                    "Use avg, min, max or seconds(), or with 'every' count or sum.");
        }
    }

    private Map<String, String> written(Yaml valueNode) {
        Map<String, String> written = new LinkedHashMap<>();
        BiConsumer<String, Yaml> note = (key, node) -> {
            if (node.isScalar()) {
                written.merge(
                        key,
                        String.valueOf(node.text()).strip(),
                        (first, more) -> "(" + first + ") and (" + more + ")");
            }
        };
        note.accept("value", valueNode);
        note.accept("where", shared.get("where"));
        Stream.of("where", "by", "cumulative", "read", "offset", "half_life", "every")
                .forEach(key -> note.accept(key, own.get(key)));
        note.accept(variant.outcome ? "within" : "sliding", variant.sliding);
        note.accept("tumbling", variant.tumbling);
        Stream.of("over", "time", "zone", "deletes")
                .forEach(key -> note.accept(
                        key,
                        key.matches("over|zone") ? setting(key) : own.get(key).or(shared.get(key))));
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

    private static @Nullable Expression expression(Yaml node, ExpressionRewriter.Scope scope) {
        String text = node.text();
        try {
            return text == null ? null : ExpressionRewriter.rewrite(Token.split(text), scope, node.place());
        } catch (BadExpression e) {
            e.reportAt(node);
            return null;
        }
    }

    private ZoneId zone(@Nullable ColumnReference time, boolean placed) {
        if (!setting("zone").isPresent()
                && time != null
                && placed
                && time.type().kind() != ColumnType.Kind.INSTANT) {
            setting("time")
                    .reject(
                            time.name() + " has no time zone",
                            "Say in which zone the source writes it, such as 'zone: UTC'.");
        }
        return Zones.read(setting("zone"));
    }
}
