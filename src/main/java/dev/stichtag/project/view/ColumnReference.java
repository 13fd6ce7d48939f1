package dev.stichtag.project.view;

import dev.stichtag.project.contract.Column;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Digest;
import dev.stichtag.value.SqlQuoting;
import org.jspecify.annotations.Nullable;

/** A column of a view's own table, or of a row that it looks up. */
public record ColumnReference(@Nullable Lookup lookup, Column column) {

    /** As users write it. */
    public String name() {
        return lookup == null ? column.name() : lookup.name() + "." + column.name();
    }

    public ColumnType type() {
        return column.type();
    }

    /** Its name in the rows that expressions read. */
    public String sqlName() {
        return SqlQuoting.identifier(
                lookup == null ? column.name() : "$l" + lookup.index() + "." + Digest.hex(column.name()));
    }

    /** Outlasts the rename of the column, and of the lookup. */
    public String identity() {
        return lookup == null ? column.identity() : lookup.identity() + "." + column.identity();
    }
}
