package dev.stichtag.reconcile;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.expression.ComparisonSql;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.ComparisonKey;
import java.util.List;

/** The text of keys and entities in SQL, made from the canonical text of their columns. */
final class KeySql {

    private KeySql() {}

    /** One column's part, as a comparison key spells it. Null if its value is. */
    static String part(String text, Column column, ComparisonKey key) {
        return column.type().kind() == ColumnType.Kind.DECIMAL
                ? "trim_scale(" + text + "::numeric)::text"
                : isShort(column) ? text : "key_part(" + ComparisonSql.key(text, key) + ")";
    }

    static String join(List<String> parts) {
        return "(" + String.join(" || ',' || ", parts) + ")";
    }

    private static boolean isShort(Column column) {
        return column.type().kind() == ColumnType.Kind.INTEGER || column.type().kind() == ColumnType.Kind.UUID;
    }
}
