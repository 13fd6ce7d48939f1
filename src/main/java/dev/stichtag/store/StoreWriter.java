package dev.stichtag.store;

import io.smallrye.mutiny.Uni;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The ways to change the store. */
public interface StoreWriter extends StoreReader {
    /** Runs the work in one transaction, and numbers it if the work took a batch id. No thread waits for the store. */
    <T> Uni<T> transact(Function<Batch, Uni<T>> work);

    /** The same for work that waits on its caller's thread. Not for the event loop. */
    <T> T batch(Function<Batch, T> work);

    /** The same for work without a result. */
    default void inBatch(Consumer<Batch> work) {
        batch(batch -> {
            work.accept(batch);
            return true;
        });
    }

    /** One statement of bookkeeping, such as a lease or a decision. It waits for no batch's connection. */
    Uni<List<Row>> change(String statement, @Nullable Object... parameters);

    /** The same, for a caller that waits. Not for the event loop. */
    default List<Row> write(String statement, @Nullable Object... parameters) {
        return await(change(statement, parameters));
    }
}
