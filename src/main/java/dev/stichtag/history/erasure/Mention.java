package dev.stichtag.history.erasure;

import static java.util.Objects.requireNonNullElse;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Table;
import dev.stichtag.value.Keys;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Some columns of a row, as something outside of history names them at an instant: an entity, or an excluded row.
 *
 * @param values by column, each as a part of a key spells it
 */
public record Mention(Table table, Map<Column, String> values, long micros) {
    public static Mention of(Table table, List<Column> columns, List<String> parts, long micros) {
        Map<Column, String> values = new LinkedHashMap<>();
        IntStream.range(0, columns.size()).forEach(i -> values.put(columns.get(i), parts.get(i)));
        return new Mention(table, values, micros);
    }

    /** The text of these columns of a table's newest contract, or null unless it has them all. */
    @Nullable
    String textOf(@Nullable List<Column> columns) {
        List<String> parts = new ArrayList<>();
        for (Column column : requireNonNullElse(columns, List.<Column>of())) {
            values.entrySet().stream()
                    .filter(each -> each.getKey().identity().equals(column.identity()))
                    .findFirst()
                    .ifPresent(each -> parts.add(each.getValue()));
        }
        return columns != null && parts.size() == columns.size() ? Keys.join(parts) : null;
    }
}
