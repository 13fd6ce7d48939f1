package dev.stichtag.source.debezium;

import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Words;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The settings of a connector that shape its records, with Debezium's defaults. */
public final class ConnectorSettings {
    public static final String DECIMAL_MODE = "decimal.handling.mode";
    public static final String TIME_MODE = "time.precision.mode";
    public static final String BINARY_MODE = "binary.handling.mode";
    public static final String UNSIGNED_MODE = "bigint.unsigned.handling.mode";

    /** The values that we can read, by setting. */
    public static final Map<String, List<String>> MODES = Map.of(
            DECIMAL_MODE, List.of("precise", "string", "double"),
            TIME_MODE,
                    List.of(
                            "adaptive",
                            "adaptive_time_microseconds",
                            "connect",
                            "isostring",
                            "microseconds",
                            "nanoseconds"),
            BINARY_MODE, List.of("bytes", "base64", "base64-url-safe", "hex"),
            UNSIGNED_MODE, List.of("long", "precise"));

    private final Dialect dialect;
    private final Map<String, String> settings;
    private final String decimalMode;
    private final String timeMode;
    private final ToastPlaceholder placeholder;
    private final @Nullable String flattening;
    private final Set<String> routerFields;

    public ConnectorSettings(Dialect dialect, Map<String, String> settings) {
        this.dialect = dialect;
        this.settings = Map.copyOf(settings);
        decimalMode = Words.lower(get(DECIMAL_MODE, "precise"));
        timeMode = Words.lower(get(TIME_MODE, dialect == Dialect.MYSQL ? "adaptive_time_microseconds" : "adaptive"));
        placeholder = new ToastPlaceholder(
                get("unavailable.value.placeholder", get("toasted.value.placeholder", "__debezium_unavailable_value")));
        flattening = settings.entrySet().stream()
                .filter(setting ->
                        setting.getKey().endsWith(".type") && setting.getValue().endsWith("ExtractNewRecordState"))
                .map(setting -> setting.getKey().substring(0, setting.getKey().length() - "type".length()))
                .findFirst()
                .orElse(null);
        routerFields = settings.entrySet().stream()
                .filter(setting -> setting.getKey().matches("transforms\\..+\\.key\\.field\\.name"))
                .map(setting -> setting.getValue().strip())
                .collect(Collectors.toSet());
    }

    /** Whether a topic router has added this field to a record's key, to name the physical table. */
    public boolean isRouterField(String name) {
        return name.startsWith("__dbz__") || routerFields.contains(name);
    }

    /** The physical table that a topic router has named in a record's key, or null. */
    public @Nullable String routedFrom(Map<String, @Nullable Object> key) {
        for (Map.Entry<String, @Nullable Object> field : key.entrySet()) {
            if (isRouterField(field.getKey()) && field.getValue() instanceof String name) {
                return name;
            }
        }
        return null;
    }

    /** Whether the pasted settings flatten records so that a delete leaves nothing but a tombstone. */
    public boolean sendsBareTombstones() {
        return isFlattened()
                && !flattening("delete.tombstone.handling.mode", flattening("delete.handling.mode", ""))
                        .startsWith("rewrite");
    }

    /** Whether an unchanged TOAST value of this type arrives as null, because Debezium has no placeholder for it. */
    public boolean hidesUnchanged(ColumnType type) {
        if (dialect != Dialect.POSTGRES || (type.kind() != ColumnType.Kind.BYTES && type.element() == null)) {
            return false;
        }
        ColumnType item = type.element() == null ? type : type.items();
        return switch (item.kind()) {
            case TEXT, JSON, UUID -> false;
            case INTEGER -> item.size() < Integer.SIZE;
            case DATE -> timeMode.equals("connect") || timeMode.equals("isostring");
            case BYTES -> Words.lower(get(BINARY_MODE, "bytes")).startsWith("base64");
            default -> true;
        };
    }

    public Dialect dialect() {
        return dialect;
    }

    public String get(String name, String otherwise) {
        return settings.getOrDefault(name, otherwise).strip();
    }

    public Map<String, String> all() {
        return settings;
    }

    public boolean isFlattened() {
        return flattening != null;
    }

    /** A setting of the {@code ExtractNewRecordState} transform. */
    String flattening(String name, String otherwise) {
        return flattening == null ? otherwise : get(flattening + name, otherwise);
    }

    /** Whether Debezium left this value out because it is large and did not change. MySQL's connector never does. */
    public boolean isUnavailable(@Nullable Object value) {
        return dialect != Dialect.MYSQL && placeholder.matches(value);
    }

    String decimalMode() {
        return decimalMode;
    }

    /** The unit in which a record without a schema counts a time or timestamp of this type. */
    ChronoUnit unit(ColumnType type) {
        if (timeMode.equals("microseconds")
                || (timeMode.equals("adaptive_time_microseconds") && type.kind() == ColumnType.Kind.TIME)) {
            return ChronoUnit.MICROS;
        }
        if (timeMode.equals("nanoseconds")) {
            return ChronoUnit.NANOS;
        }
        if (timeMode.equals("connect")) {
            return ChronoUnit.MILLIS;
        }
        if (timeMode.equals("isostring") || type.scale() == ColumnType.ANY) {
            throw BadValue.retyped("is a number, and neither a schema nor the physicalType tells its unit");
        }
        return type.scale() <= 3 ? ChronoUnit.MILLIS : type.scale() <= 6 ? ChronoUnit.MICROS : ChronoUnit.NANOS;
    }
}
