package dev.stichtag.project.contract;

import static java.util.Objects.requireNonNull;

import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.source.debezium.FieldDecoder;
import dev.stichtag.source.debezium.FieldSchema;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Json;
import dev.stichtag.value.Values;
import dev.stichtag.value.Words;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A column that its contract does not declare has no known type. So history keeps it as it arrived, with all that is
 * needed to read it once a later version declares it.
 */
final class UndeclaredColumn {
    private UndeclaredColumn() {}

    static String slot(String sourceName) {
        return "+" + Words.lower(sourceName);
    }

    static @Nullable String keep(@Nullable Object value, @Nullable FieldSchema schema, ConnectorSettings settings) {
        if (value == null) {
            return null;
        }
        Map<String, Object> kept = new TreeMap<>(Map.of("value", value));
        if (schema != null) {
            kept.put("schema", schema.toJson());
        }
        for (String mode : ConnectorSettings.MODES.keySet()) {
            if (!settings.get(mode, "").isEmpty()) {
                kept.put(mode, settings.get(mode, ""));
            }
        }
        return Json.write(kept);
    }

    static @Nullable String keepText(@Nullable Object value) {
        return value == null ? null : Json.write(Map.of("text", value.toString()));
    }

    static @Nullable String read(ColumnType type, @Nullable String stored, Dialect dialect) {
        if (stored == null) {
            return null;
        }
        Map<String, @Nullable Object> kept = Json.parseObject(stored);
        if (kept.get("text") instanceof String text) {
            return Values.parse(type, text);
        }
        Map<String, @Nullable Object> schema = Json.object(kept.get("schema"));
        Map<String, String> modes = new HashMap<>();
        for (String mode : ConnectorSettings.MODES.keySet()) {
            if (kept.get(mode) instanceof String value) {
                modes.put(mode, value);
            }
        }
        return FieldDecoder.read(
                type,
                requireNonNull(kept.get("value")),
                schema == null ? null : FieldSchema.of(schema),
                new ConnectorSettings(dialect, modes));
    }
}
