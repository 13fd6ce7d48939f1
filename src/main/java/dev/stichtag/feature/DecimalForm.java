package dev.stichtag.feature;

import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How an answer gives decimals, also those in groups and lists. Serving and training sets share it, so a model gets the same numbers. */
public enum DecimalForm {
    /** Exact, as strings. */
    STRING,
    /** Exact, as JSON numbers. */
    NUMBER,
    /** The nearest double. */
    DOUBLE;

    public @Nullable Object toJson(TypedFeature feature, @Nullable String canonical) {
        Object json = feature.toJson(canonical);
        return this != STRING && hasDecimals(feature) ? numbers(json) : json;
    }

    /** The type of a feature's column in a file. */
    public ColumnType type(TypedFeature feature) {
        return this == DOUBLE && feature.result().kind() == ColumnType.Kind.DECIMAL
                ? ColumnType.of(ColumnType.Kind.FLOAT)
                : feature.result();
    }

    /** A value as a cell of that column. */
    public @Nullable String cell(TypedFeature feature, @Nullable String canonical) {
        if (this == STRING || canonical == null || !hasDecimals(feature)) {
            return canonical;
        }
        return feature.result().kind() == ColumnType.Kind.DECIMAL
                ? text(canonical)
                : Json.write(toJson(feature, canonical));
    }

    private static boolean hasDecimals(TypedFeature feature) {
        ColumnType type = feature.feature().aggregate().givesList() ? feature.argument() : feature.item();
        return (type.kind() == ColumnType.Kind.ARRAY ? type.items() : type).kind() == ColumnType.Kind.DECIMAL;
    }

    private String text(String decimal) {
        return this == DOUBLE ? Double.toString(Double.parseDouble(decimal)) : decimal;
    }

    /** JSON has no number for NaN and the infinities, so those stay strings. */
    private @Nullable Object numbers(@Nullable Object json) {
        if (json instanceof String decimal) {
            String text = text(decimal);
            // With a point even if it is whole, since clients tell a column's type from each value.
            return Character.isDigit(text.charAt(text.length() - 1))
                    ? new Json.Numeral(text.contains(".") ? text : text + ".0")
                    : text;
        }
        if (json instanceof List<?> items) {
            return items.stream().<@Nullable Object>map(this::numbers).toList();
        }
        if (json instanceof Map<?, ?> groups) {
            Fields converted = new Fields();
            groups.forEach((group, value) -> converted.put(group.toString(), numbers(value)));
            return converted;
        }
        return json;
    }
}
