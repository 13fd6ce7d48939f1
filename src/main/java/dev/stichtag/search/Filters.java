package dev.stichtag.search;

import dev.stichtag.feature.Redaction;
import dev.stichtag.feature.engine.expression.SqlTypes;
import dev.stichtag.project.contract.Column;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The conditions of one search: {@code filter.<column>} for any of its values, and {@code filter.<column>.<bound>}. */
final class Filters {
    private static final int MAX_VALUES = 1000;
    private static final Map<String, String> BOUNDS = Map.of("gt", ">", "gte", ">=", "lt", "<", "lte", "<=");

    private final StoredIndex index;
    private final List<Condition> conditions = new ArrayList<>();

    /** @param bound its operator, or null for equality */
    private record Condition(Column column, @Nullable String bound, List<String> values) {}

    Filters(StoredIndex index, Map<String, List<String>> parameters, Redaction redaction) {
        this.index = index;
        Map<String, Condition> known = new TreeMap<>();
        for (Column column : index.filters()) {
            known.put(SearchQuery.FILTER + column.name(), new Condition(column, null, List.of()));
            if (column.type().isNumber() || column.type().isMoment()) {
                BOUNDS.forEach((word, operator) -> known.putIfAbsent(
                        SearchQuery.FILTER + column.name() + "." + word, new Condition(column, operator, List.of())));
            }
        }
        new TreeMap<>(parameters).forEach((name, values) -> {
            Condition kind = Spelling.lookUp(known, name);
            if (kind == null) {
                throw UserError.invalid(
                        "unknown_filter",
                        "a filter of the index " + index.index().name(),
                        UserError.quote(name),
                        known.isEmpty()
                                ? "It has none. List the column under its 'filters' in stichtag.yaml."
                                : Spelling.suggest(name, known.keySet()));
            }
            int most = kind.bound == null ? MAX_VALUES : 1;
            if (values.size() > most) {
                throw UserError.invalid(
                        "invalid_filter", "at most " + most + " of " + name, values.size() + " values", "Give fewer.");
            }
            values.forEach(value -> redaction.requireHash(index.table().name(), kind.column, value));
            conditions.add(new Condition(
                    kind.column,
                    kind.bound,
                    values.stream().map(value -> read(name, kind, value)).toList()));
        });
    }

    private static String read(String name, Condition kind, String text) {
        ColumnType type = kind.column.type();
        try {
            // A + that was not escaped in a query arrives as a space.
            String value = type.kind() == ColumnType.Kind.INSTANT
                    ? text.replaceFirst("(:\\d\\d(?:\\.\\d+)?) (\\d\\d:?\\d\\d)$", "$1+$2")
                    : text;
            return Objects.requireNonNull(Documents.stored(kind.column, Values.parse(type, value)));
        } catch (BadValue e) {
            throw UserError.invalid(
                    "invalid_filter",
                    "a value of type " + type + " for " + name,
                    UserError.quote(text) + ", which " + e.reason(),
                    "Correct the value. For any of several values, repeat the parameter.");
        }
    }

    boolean isEmpty() {
        return conditions.isEmpty();
    }

    /** The SQL for whether the document {@code d} meets them all. */
    String sql(SqlParameters parameters) {
        StringJoiner all = new StringJoiner(" AND ", "(", ")").setEmptyValue("true");
        for (Condition condition : conditions) {
            String type = SqlTypes.name(condition.column.type());
            String column = "d." + index.slot(condition.column);
            all.add(
                    condition.bound == null
                            ? "%s = ANY((SELECT %s::%3$s[])::%3$s[])"
                                    .formatted(
                                            column,
                                            parameters.add(condition.values.toArray(String[]::new), "text[]"),
                                            type)
                            : "%s %s (SELECT %s::%s)"
                                    .formatted(
                                            column,
                                            condition.bound,
                                            parameters.add(condition.values.get(0), "text"),
                                            type));
        }
        return all.toString();
    }
}
