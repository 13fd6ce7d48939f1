package dev.stichtag.project;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Table;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Someone who can be erased, as the rows of one table and those that they own.
 *
 * @param name of the kind, such as customer
 */
public record Subject(String name, Rows rows) {
    /**
     * @param by the columns that hold the key of the owning row. In the subject's table, its own key
     * @param columns those to erase; null for whole rows
     */
    public record Rows(
            Table table, List<Column> by, @Nullable List<String> columns, List<Rows> owns) {
        /** These, and all that they own, directly or not. */
        public Stream<Rows> all() {
            return Stream.concat(Stream.of(this), owns.stream().flatMap(Rows::all));
        }
    }
}
