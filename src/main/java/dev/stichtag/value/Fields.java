package dev.stichtag.value;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A JSON object in the making, for {@link Json#write}. */
public final class Fields extends LinkedHashMap<String, @Nullable Object> {
    public static Fields of(String name, @Nullable Object value) {
        return new Fields().and(name, value);
    }

    public static Fields copyOf(Map<String, ? extends @Nullable Object> fields) {
        return new Fields().and(fields);
    }

    public Fields and(String name, @Nullable Object value) {
        put(name, value);
        return this;
    }

    public Fields and(Map<String, ? extends @Nullable Object> fields) {
        putAll(fields);
        return this;
    }
}
