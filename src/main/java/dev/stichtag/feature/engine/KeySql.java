package dev.stichtag.feature.engine;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.expression.ComparisonSql;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.SqlQuoting;
import java.util.List;

/** The text of keys and entities in SQL, made from rows that are JSON objects of canonical text. */
public final class KeySql {

    private KeySql() {}

    /** One column's part, as a comparison key spells it. Null if its value is. */
    public static String part(String image, Column column, ComparisonKey key) {
        String text = "(" + image + " ->> " + SqlQuoting.literal(column.name()) + ")";
        return column.type().kind() == ColumnType.Kind.DECIMAL
                ? "trim_scale(" + text + "::numeric)::text"
                : isShort(column) ? text : "key_part(" + ComparisonSql.key(text, key) + ")";
    }

    public static String join(List<String> parts) {
        return "(" + String.join(" || ',' || ", parts) + ")";
    }

    private static boolean isShort(Column column) {
        return column.type().kind() == ColumnType.Kind.INTEGER || column.type().kind() == ColumnType.Kind.UUID;
    }
}
