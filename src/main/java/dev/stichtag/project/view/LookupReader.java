package dev.stichtag.project.view;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.expression.BadExpression;
import dev.stichtag.project.expression.ComparisonOperand;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.project.yaml.Zones;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Values;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the section {@code lookups} of a view. */
final class LookupReader {

    private static final int MAX_LOOKUPS = 10;

    private LookupReader() {}

    /** Those that have no mistake, by name. */
    static Map<String, Lookup> read(Yaml view, Contract own, Function<Yaml, @Nullable Table> tables) {
        Map<String, Lookup> lookups = new LinkedHashMap<>();
        ViewColumns columns = new ViewColumns(own, lookups, List.of());
        for (Yaml entry : ViewReader.limited(view.get("lookups"), MAX_LOOKUPS)) {
            ViewReader.checkQualifier(entry, "lookup");
            entry.allowOnly("table", "key", "latest", "at", "zone", "description")
                    .requireValues(List.of("latest", "at", "zone"));
            Table table = tables.apply(entry.get("table"));
            Yaml zone = entry.get("zone").or(view.get("zone"));
            boolean nearest = entry.get("latest").isPresent();
            Lookup.Latest latest =
                    table == null || !nearest ? null : latest(entry.get("latest"), table.contract(), columns, zone);
            List<Lookup.Part> key = table == null || (nearest && latest == null)
                    ? null
                    : key(entry.get("key"), table.contract(), latest, columns);
            ColumnReference at = columns.moment(entry.get("at"));
            if (at != null && at.type().kind() != ColumnType.Kind.INSTANT && !zone.isPresent()) {
                entry.get("at")
                        .reject(
                                at.name() + " has no time zone",
                                "Say in which zone the source writes it, such as 'zone: UTC'.");
            }
            if (table != null && key != null) {
                lookups.put(
                        entry.name(),
                        new Lookup(
                                entry.name(),
                                lookups.size(),
                                table,
                                key,
                                at == null ? null : new Lookup.At(at, Zones.read(zone)),
                                latest));
            }
        }
        return lookups;
    }

    /** Null if it has a mistake. */
    private static Lookup.@Nullable Latest latest(Yaml node, Contract table, ViewColumns columns, Yaml zone) {
        Yaml entry =
                node.isMapping() && node.entries().size() == 1 ? node.entries().get(0) : null;
        Column target = entry == null ? null : table.column(entry.name());
        if (entry == null || target == null || !table.key().contains(target)) {
            node.reject(
                    "'latest' names one part of the key of " + table.table() + ", which is "
                            + table.key().stream().map(Column::name).toList(),
                    "Write it like 'latest: {rate_date: booking_date}'.");
            return null;
        }
        ColumnReference bound = entry.required("booking_date") == null ? null : columns.read(entry);
        if (bound == null) {
            return null;
        }
        Predicate<ColumnType> whole = type -> type.kind() == ColumnType.Kind.INTEGER && type.size() <= Long.SIZE;
        if (!(target.type().isMoment() && bound.type().isMoment())
                && !(whole.test(target.type()) && whole.test(bound.type()))) {
            entry.reject(
                    bound.name() + " is " + bound.type() + ", and " + target.name() + " is " + target.type(),
                    "Use two dates or times, or two whole numbers.");
            return null;
        }
        boolean mixed = (target.type().kind() == ColumnType.Kind.INSTANT)
                != (bound.type().kind() == ColumnType.Kind.INSTANT);
        if (mixed && !zone.isPresent()) {
            entry.reject(
                    "Of " + target.name() + " and " + bound.name() + ", only one has a time zone",
                    "Say in which zone the other is written, such as 'zone: UTC'.");
        }
        return new Lookup.Latest(target, bound, mixed ? Zones.read(zone) : ZoneId.of("UTC"));
    }

    /** Null if it has a mistake. */
    private static @Nullable List<Lookup.Part> key(
            Yaml node, Contract target, Lookup.@Nullable Latest latest, ViewColumns columns) {
        List<Column> targets = Lookup.targets(target, latest);
        List<String> names = targets.stream().map(Column::name).toList();
        List<Yaml> items = node.isMapping()
                ? names.stream()
                        .map(node.allowOnly(names.toArray(String[]::new))::get)
                        .toList()
                : node.items();
        if (items.size() != names.size() || !items.stream().allMatch(Yaml::isPresent)) {
            node.reject(
                    "A lookup finds one row by its whole key, and that of " + target.table() + " is " + names,
                    "Write 'key: {"
                            + names.stream().map(name -> name + ": <column>").collect(Collectors.joining(", "))
                            + "}'.");
            return null;
        }
        List<Lookup.Part> parts = IntStream.range(0, items.size())
                .mapToObj(i -> part(items.get(i), targets.get(i), columns))
                .filter(Objects::nonNull)
                .toList();
        return parts.size() == items.size() ? parts : null;
    }

    private static Lookup.@Nullable Part part(Yaml node, Column target, ViewColumns columns) {
        if (node.isMapping()) {
            String text = node.allowOnly("value").get("value").required("EUR");
            try {
                return text == null
                        ? null
                        : new Lookup.Part(
                                null,
                                Values.keyPart(target.type(), Values.parse(target.type(), text)),
                                target.comparison());
            } catch (BadValue e) {
                node.reject(
                        UserError.quote(String.valueOf(text)) + " " + e.reason(),
                        "Give a value of type " + target.type() + ".");
                return null;
            }
        }
        ColumnReference column = columns.read(node);
        if (column != null && !Lookup.areSpelledAlike(column.type(), target.type())) {
            node.reject(
                    column.name() + " is " + column.type() + ", and the key " + target.name() + " is " + target.type(),
                    "Use a column of the key's type.");
            return null;
        }
        try {
            return column == null
                    ? null
                    : new Lookup.Part(
                            column,
                            null,
                            ComparisonOperand.common(column.column().comparison(), target.comparison()));
        } catch (BadExpression e) {
            node.reject(String.valueOf(e.getMessage()), "Declare one collation for both columns in their contracts.");
            return null;
        }
    }
}
