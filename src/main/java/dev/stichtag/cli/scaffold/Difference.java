package dev.stichtag.cli.scaffold;

import dev.stichtag.value.Words;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One way in which a table differs from its contract.
 *
 * @param column its name in the older contract if it has one; null if the difference is the whole table's
 * @param readAs the names under which views may read the column
 */
public record Difference(
        String table, @Nullable String column, Set<String> readAs, Kind kind, boolean breaking, String detail) {
    public enum Kind {
        TABLE_ADDED,
        TABLE_REMOVED,
        TABLE_MOVED,
        KEY_CHANGED,
        SINCE_CHANGED,
        COLUMN_ADDED,
        COLUMN_REMOVED,
        COLUMN_RENAMED,
        COLUMN_RETYPED,
        COLUMN_CONVERTED,
        LABELS_CHANGED,
        COLLATION_CHANGED,
        RULE_TIGHTENED,
        RULE_RELAXED
    }

    /** For a terminal, as a sentence without its full stop. */
    public String describe() {
        return table + (column == null ? "" : "." + Words.printable(column)) + " " + detail;
    }

    static Difference ofTable(String table, Kind kind, boolean breaking, String detail) {
        return new Difference(table, null, Set.of(), kind, breaking, detail);
    }
}
