package dev.stichtag.feature.engine.expression;

import dev.stichtag.value.ColumnType;
import dev.stichtag.value.SqlQuoting;
import java.time.ZoneId;
import java.util.UUID;

/** How canonical text becomes a PostgreSQL value, and back. Text has the collation that the store was made with. */
public final class SqlTypes {
    private SqlTypes() {}

    public static String name(ColumnType type) {
        return switch (type.kind()) {
            case BOOLEAN -> "boolean";
            case INTEGER -> type.size() <= Integer.SIZE ? "integer" : type.size() <= Long.SIZE ? "bigint" : "numeric";
            case DECIMAL -> "numeric";
            case FLOAT -> type.size() == Float.SIZE ? "real" : "double precision";
            case TEXT, BITS -> "text";
            case UUID -> "uuid";
            case BYTES -> "bytea";
            case DATE -> "date";
            case TIME -> "time";
            case ZONED_TIME -> "timetz";
            case TIMESTAMP -> "timestamp";
            case INSTANT -> "timestamptz";
            case INTERVAL -> "interval";
            case JSON -> "jsonb";
            case ARRAY -> name(type.items()) + "[]";
        };
    }

    public static String fromText(String text, ColumnType type) {
        return switch (type.kind()) {
            case TEXT -> "((" + text + ")::text COLLATE store_order)";
            case BYTES -> "decode(" + text + ", 'base64')";
            case ARRAY ->
                "CASE WHEN %1$s IS NOT NULL THEN ARRAY(SELECT %2$s FROM jsonb_array_elements_text((%1$s)::jsonb) item) END"
                        .formatted(text, fromText("item", type.items()));
            default -> "(" + text + ")::" + name(type);
        };
    }

    /** Text that {@link Values#parse} reads. */
    public static String toText(String value, ColumnType type) {
        return switch (type.kind()) {
            case BYTES -> "translate(encode(" + value + ", 'base64'), chr(10), '')";
            case ARRAY ->
                type.items().kind() != ColumnType.Kind.BYTES
                        ? "to_jsonb(" + value + ")::text"
                        : "CASE WHEN %1$s IS NOT NULL THEN to_jsonb(ARRAY(SELECT %2$s FROM unnest(%1$s) item))::text END"
                                .formatted(value, toText("item", type.items()));
            default -> "(" + value + ")::text";
        };
    }

    /** A date or a time as an instant. */
    public static String instant(String value, ColumnType type, ZoneId zone) {
        return type.kind() == ColumnType.Kind.INSTANT
                ? value
                : "(" + value + "::timestamp AT TIME ZONE " + SqlQuoting.literal(zone.getId()) + ")";
    }
}
