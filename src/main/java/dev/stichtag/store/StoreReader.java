package dev.stichtag.store;

import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collector;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs queries: on the store's read-only sessions, or inside the batch of whoever passed it on. */
public interface StoreReader {

    /** Takes the rows as they arrive, on the event loop, so that they need not all be held. */
    <T> Uni<T> collect(String statement, Collector<Row, ?, T> rows, @Nullable Object... parameters);

    default Uni<List<Row>> ask(String statement, @Nullable Object... parameters) {
        return collect(statement, Collectors.toList(), parameters);
    }

    /** Waits for the rows. Not for the event loop. */
    default List<Row> rows(String statement, @Nullable Object... parameters) {
        return await(ask(statement, parameters));
    }

    /** Waits for work that uses this reader. Not for the event loop. */
    default <T> T await(Uni<T> work) {
        return work.await().indefinitely();
    }

    default Row row(String statement, @Nullable Object... parameters) {
        return rows(statement, parameters).get(0);
    }

    /** The store's own time. Not for the event loop. */
    default long clockMicros() {
        return row("SELECT micros(clock_timestamp())").getLong(0);
    }

    /** What each of the rows is read as. Not for the event loop. */
    default <T> List<T> list(Function<Row, T> read, String statement, @Nullable Object... parameters) {
        return rows(statement, parameters).stream().map(read).toList();
    }

    /** The same of the first row, if there is one. */
    default <T> Optional<T> first(Function<Row, T> read, String statement, @Nullable Object... parameters) {
        return rows(statement, parameters).stream().findFirst().map(read);
    }

    /** Whether the statement gives a row. */
    default boolean anyRow(String statement, @Nullable Object... parameters) {
        return !rows(statement, parameters).isEmpty();
    }

    /** The text in the first column of each row. */
    default List<String> strings(String statement, @Nullable Object... parameters) {
        return list(row -> row.getString(0), statement, parameters);
    }
}
