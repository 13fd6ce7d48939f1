package dev.stichtag.source.database;

import dev.stichtag.source.database.TableShape.Field;
import dev.stichtag.value.CompactMap;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds one statement over a table, which it calls {@code t}, and reads its rows. Conditions bind in the order of their calls. */
final class Select {
    private final Engine engine;
    private final TableShape table;
    private final List<ColumnText> texts;
    private final List<String> extras = new ArrayList<>();
    private final List<String> conditions = new ArrayList<>();
    private final List<String> parameters = new ArrayList<>();
    private String from;
    private String ending = "";

    Select(Engine engine, TableShape table) {
        this.engine = engine;
        this.table = table;
        texts = table.columns().stream()
                .map(field -> engine.text(field, column("t", field)))
                .toList();
        from = engine.from(table) + " t";
    }

    String column(String alias, Field field) {
        return alias + "." + engine.quote(field.name());
    }

    String bind(String value) {
        parameters.add(value);
        return engine.parameter(parameters.size());
    }

    void from(String tables) {
        from = tables;
    }

    void where(String condition) {
        conditions.add(condition);
    }

    /** Selects one more value, and returns its position in a row. */
    int also(String sql) {
        extras.add(sql);
        return texts.size() + extras.size() - 1;
    }

    /**
     * Limits the statement to the next rows in the order of these columns.
     *
     * @param after the place of the row before, or empty
     * @return what reads a row's place
     */
    Function<Row, List<String>> page(String alias, List<Field> order, List<String> after, int rows) {
        List<String> columns = order.stream().map(field -> column(alias, field)).toList();
        if (!after.isEmpty()) {
            where(engine.after(columns, i -> engine.keyValue(order.get(i), bind(after.get(i)))));
        }
        ending = " ORDER BY " + String.join(", ", columns) + engine.limit(rows);
        List<Integer> positions = order.stream()
                .map(field -> also(engine.keyText(field, column(alias, field))))
                .toList();
        return row -> {
            List<String> place = positions.stream()
                    .map(position -> Objects.toString(row.getValue(position), null))
                    .toList();
            if (place.contains(null)) {
                throw new SourceFailure("A row of " + table.physicalName()
                        + " has a null in its key, so the table cannot be read in pages");
            }
            if (place.equals(after)) {
                throw new SourceFailure("The key of " + table.physicalName()
                        + " does not compare as it sorts, so the table cannot be read in pages");
            }
            return place;
        };
    }

    String sql() {
        return "SELECT "
                + Stream.concat(texts.stream().map(ColumnText::sql), extras.stream())
                        .collect(Collectors.joining(", ")) + " FROM " + from
                + (conditions.isEmpty() ? "" : " WHERE " + String.join(" AND ", conditions)) + ending;
    }

    List<String> parameters() {
        return parameters;
    }

    List<Row> run(SourceConnection connection) {
        return connection.rows(sql(), parameters());
    }

    List<Map<String, @Nullable String>> values(List<Row> rows) {
        return rows.stream().map(this::values).toList();
    }

    Map<String, @Nullable String> values(Row row) {
        Map<String, @Nullable String> values = new CompactMap<>(texts.size());
        for (int i = 0; i < texts.size(); i++) {
            values.put(table.columns().get(i).name(), texts.get(i).read(row, i));
        }
        return values;
    }
}
