package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.expression.Datum;
import dev.stichtag.feature.engine.expression.Failure;
import dev.stichtag.feature.engine.expression.StoreCalls;
import dev.stichtag.project.view.Feature;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Json;
import dev.stichtag.value.Values;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A feature whose types PostgreSQL has confirmed.
 *
 * @param argument the type of what it aggregates
 * @param item the type of its value, or with groups of each group's
 * @param group the type of what names a group, if it has groups
 * @param rank the type of what {@code max_by} and {@code min_by} choose their row by
 * @param fingerprint is the same for features that give the same values, whatever they and their columns are called
 */
public record TypedFeature(
        Feature feature,
        ColumnType argument,
        ColumnType item,
        @Nullable ColumnType group,
        @Nullable ColumnType rank,
        ComparisonRules meaning,
        String fingerprint) {

    private static final ColumnType GROUPS = ColumnType.of(ColumnType.Kind.JSON);

    public ColumnType result() {
        return group == null ? item : GROUPS;
    }

    /** One spelling of the value that a statement gave. Groups are a JSON object, in the order of their names. */
    public @Nullable String canonical(@Nullable String text) {
        if (group == null) {
            return item(text);
        }
        Map<String, @Nullable Object> groups = new TreeMap<>();
        Json.parseTexts(text == null ? "{}" : text)
                .forEach((name, value) -> groups.put(groupName(name), Values.toJson(item, item(value))));
        return Json.write(groups);
    }

    /** A statement gives a list as a JSON array of texts. */
    private @Nullable String item(@Nullable String text) {
        return text == null || !feature.aggregate().givesList()
                ? canonical(item, text)
                : Json.write(((List<?>) requireNonNull(Json.parse(text)))
                        .stream()
                                .<@Nullable Object>map(
                                        each -> Values.toJson(argument, canonical(argument, (String) each)))
                                .toList());
    }

    public String groupName(String text) {
        return requireNonNull(canonical(requireNonNull(group), text));
    }

    public String name() {
        return feature.name();
    }

    /** A datum as canonical text. A failure, and what is still missing, pass through. */
    @Nullable
    Object spell(@Nullable Object datum) {
        try {
            if (datum instanceof List<?> items) {
                return Json.write(items.stream()
                        .<@Nullable Object>map(this::argumentToJson)
                        .toList());
            }
            return datum == null || datum instanceof Failure || datum == StoreCalls.PENDING
                    ? datum
                    : Datum.canonical(item, datum);
        } catch (BadValue e) {
            return new Failure(e.reason());
        }
    }

    /** One spelling of a value, whichever way it was computed. */
    public static @Nullable String canonical(ColumnType type, @Nullable String text) {
        if (text == null) {
            return null;
        }
        String value = Values.parse(type, text);
        return type.scale() == ColumnType.ANY ? Values.keyPart(type, value) : value;
    }

    public @Nullable Object argumentToJson(@Nullable Object datum) {
        return Values.toJson(argument, datum == null ? null : Datum.canonical(argument, datum));
    }

    public @Nullable Object toJson(@Nullable String canonical) {
        return Values.toJson(result(), canonical);
    }
}
