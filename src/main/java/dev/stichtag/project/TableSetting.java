package dev.stichtag.project;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.Spelling;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One key of one table's entry in the section {@code tables}. */
record TableSetting(Yaml node, Table table, TableOptions options) {

    /**
     * Reads the key in each entry that has it, by table name.
     *
     * @param reader gives null for a setting with a mistake
     */
    static <T> Map<String, T> readAll(
            Yaml section,
            String key,
            Catalog catalog,
            Map<String, TableOptions> options,
            Function<TableSetting, @Nullable T> reader) {
        Map<String, T> declared = new TreeMap<>();
        for (Yaml entry : section.entries()) {
            Table table = Spelling.lookUp(catalog.tables(), entry.name());
            entry.requireValues(List.of(key));
            if (table != null && entry.get(key).isPresent()) {
                T value = reader.apply(
                        new TableSetting(entry.get(key), table, options.getOrDefault(table.name(), TableOptions.NONE)));
                if (value != null) {
                    declared.put(table.name(), value);
                }
            }
        }
        return declared;
    }

    /** Reads the name of a column that dates the table's rows. */
    @Nullable
    Column timeColumn(Yaml name) {
        Column column = table.contract().column(name, "created_at");
        if (column == null) {
            return null;
        }
        if (!column.type().isMoment()) {
            name.reject(
                    column.name() + " is of type " + column.type() + ", which is no date or timestamp",
                    "Name the column with the time at which a row was inserted.");
        } else if (options.drops(table, column) || options.hashes(table, column)) {
            name.reject(column.name() + " is protected, so it cannot date a row", "Name another column.");
        } else {
            return column;
        }
        return null;
    }
}
