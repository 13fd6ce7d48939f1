package dev.stichtag.feature;

import dev.stichtag.change.ColumnType;
import dev.stichtag.contract.Column;
import dev.stichtag.project.Quoting;
import java.util.List;

/** The text of keys and entities in SQL, made from rows that are JSON objects of canonical text. */
public final class KeySql {

    private KeySql() {}

    /** One column's part. Null if its value is. */
    public static String part(String image, Column column) {
        String text = "(" + image + " ->> " + Quoting.literal(column.name()) + ")";
        return column.type().kind() == ColumnType.Kind.DECIMAL
                ? "trim_scale(" + text + "::numeric)::text"
                : isShort(column) ? text : "key_part" + text;
    }

    public static String join(List<String> parts) {
        return "(" + String.join(" || ',' || ", parts) + ")";
    }

    /** The text of these columns' values as deltas hold it. */
    static String stored(String text, List<Column> columns) {
        return columns.size() < 10 && columns.stream().allMatch(KeySql::isShort) ? text : "stored_entity(" + text + ")";
    }

    private static boolean isShort(Column column) {
        return column.type().kind() == ColumnType.Kind.INTEGER || column.type().kind() == ColumnType.Kind.UUID;
    }
}
