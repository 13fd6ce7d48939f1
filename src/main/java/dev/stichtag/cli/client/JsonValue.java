package dev.stichtag.cli.client;

import static java.util.Objects.requireNonNull;

import dev.stichtag.value.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A JSON value that the service sent. A member that is not there reads as null. */
public record JsonValue(@Nullable Object value) {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([\\w.]+)}");

    public JsonValue get(String member) {
        return new JsonValue(value instanceof Map<?, ?> fields ? fields.get(member) : null);
    }

    public List<JsonValue> items() {
        return value instanceof List<?> items
                ? items.stream().map(JsonValue::new).toList()
                : List.of();
    }

    /** Of an object, in their order. */
    public Map<String, JsonValue> members() {
        Map<String, JsonValue> members = new LinkedHashMap<>();
        if (value instanceof Map<?, ?> fields) {
            fields.forEach((name, member) -> members.put(String.valueOf(name), new JsonValue(member)));
        }
        return members;
    }

    public boolean isTrue() {
        return Boolean.TRUE.equals(value);
    }

    public boolean isNull() {
        return value == null;
    }

    public long number() {
        return (Long) requireNonNull(value);
    }

    public String text() {
        return value instanceof String text ? text : Json.write(value);
    }

    /** Fills each {@code {member}} or {@code {member.inner}} of a constant text, as {@link #toString} shows it. */
    public String format(String template) {
        return PLACEHOLDER
                .matcher(template)
                .replaceAll(found -> Matcher.quoteReplacement(at(found.group(1)).toString()));
    }

    /** As {@link #format}, but empty if the first member that it names is null. */
    public String formatIfPresent(String template) {
        Matcher first = PLACEHOLDER.matcher(template);
        return first.find() && at(first.group(1)).isNull() ? "" : format(template);
    }

    private JsonValue at(String path) {
        int dot = path.indexOf('.');
        return dot < 0 ? get(path) : get(path.substring(0, dot)).at(path.substring(dot + 1));
    }

    /** For a terminal, which a row's text must not be able to steer. */
    @Override
    public String toString() {
        return text().replaceAll("\\p{Cc}", "?");
    }
}
