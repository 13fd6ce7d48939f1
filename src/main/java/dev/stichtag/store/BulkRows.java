package dev.stichtag.store;

import io.netty.buffer.Unpooled;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Many rows as one array for each column, so that a single statement takes them through {@code unnest}. */
public final class BulkRows<T> {
    /** From so many items on, a column with one value is sent once. Fewer are not worth another prepared statement. */
    private static final int MANY = 500;

    private final List<T> items;
    private final List<@Nullable Object> leading;
    private final List<Column<T, ?>> columns = new ArrayList<>();

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Column<T, V>(
            String name, String type, @Nullable V[] values, Getter<T, V> getter) {
        void read(int index, T item) {
            values[index] = getter.of(item);
        }

        boolean isConstant() {
            int same = 0;
            while (values.length >= MANY && same < values.length && Objects.equals(values[same], values[0])) {
                same++;
            }
            return same == values.length;
        }
    }

    /** Reads one column of an item. */
    public interface Getter<T, V> {
        @Nullable
        V of(T item);
    }

    /** @param leading the statement's parameters $1, $2, … */
    public BulkRows(List<T> items, @Nullable Object... leading) {
        this.items = items;
        this.leading = Arrays.asList(leading);
    }

    public BulkRows<T> text(String name, Getter<T, String> getter) {
        return add(name, "text", new String[items.size()], getter);
    }

    public BulkRows<T> bigint(String name, Getter<T, Long> getter) {
        return add(name, "bigint", new Long[items.size()], getter);
    }

    public BulkRows<T> integer(String name, Getter<T, Integer> getter) {
        return add(name, "integer", new Integer[items.size()], getter);
    }

    public BulkRows<T> flag(String name, Getter<T, Boolean> getter) {
        return add(name, "boolean", new Boolean[items.size()], getter);
    }

    public BulkRows<T> bytes(String name, Getter<T, byte[]> getter) {
        return add(name, "bytea", new Buffer[items.size()], item -> {
            byte[] bytes = getter.of(item);
            return bytes == null ? null : Buffer.buffer(Unpooled.wrappedBuffer(bytes));
        });
    }

    private <V> BulkRows<T> add(String name, String type, @Nullable V[] array, Getter<T, V> getter) {
        columns.add(new Column<>(name, type, array, getter));
        return this;
    }

    /** Runs a statement in which {@code <rows>} stands for the items, as a table {@code r}. Without items, runs nothing. */
    public Uni<List<Row>> ask(StoreReader sql, String statement) {
        return items.isEmpty() ? Uni.createFrom().item(List.of()) : bind(statement, sql::ask);
    }

    /** See {@link StoreWriter#change}. */
    public Uni<List<Row>> change(StoreWriter store, String statement) {
        return bind(statement, store::change);
    }

    /** See {@link Batch#send}. */
    public void send(Batch batch, String statement) {
        if (!items.isEmpty()) {
            bind(statement, (bound, parameters) -> {
                batch.send(bound, parameters);
                return batch;
            });
        }
    }

    private <R> R bind(String statement, BiFunction<String, @Nullable Object[], R> run) {
        fill();
        List<@Nullable Object> parameters = new ArrayList<>(leading);
        StringJoiner selected = new StringJoiner(", ", "(SELECT ", ") r");
        for (Column<T, ?> column : columns) {
            // The first column gives the number of rows. In a select list, unnest streams; in FROM it would copy first.
            boolean constant = parameters.size() > leading.size() && column.isConstant();
            parameters.add(constant ? column.values[0] : column.values);
            String value = "$" + parameters.size() + "::" + column.type;
            selected.add((constant ? value : "unnest(" + value + "[])") + " AS \"" + column.name + "\"");
        }
        return run.apply(statement.replace("<rows>", selected.toString()), parameters.toArray());
    }

    public List<Row> run(StoreReader sql, String statement) {
        return sql.await(ask(sql, statement));
    }

    /** See {@link StoreReader#strings}. */
    public List<String> strings(StoreReader sql, String statement) {
        return run(sql, statement).stream().map(row -> row.getString(0)).toList();
    }

    /** SQL for the {@code text[]} of a column that holds a JSON array, or null. */
    public static String texts(String column) {
        return "CASE WHEN %1$s IS NOT NULL THEN ARRAY(SELECT json_array_elements_text(%1$s::json)) END"
                .formatted(column);
    }

    /** Item by item, since a batch is larger than the processor's cache. */
    private void fill() {
        int index = 0;
        for (T item : items) {
            for (Column<T, ?> column : columns) {
                column.read(index, item);
            }
            index++;
        }
    }
}
