package dev.stichtag.store;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.SqlConnection;
import io.vertx.sqlclient.Tuple;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collector;
import org.jspecify.annotations.Nullable;

/**
 * One transaction of the store. Its records carry its {@link #id}, which is known early and says nothing of order. Its
 * {@link #number} is in commit order, since taking it makes every other batch wait for the commit.
 */
public final class Batch implements StoreReader {
    private static final int TABLE_LOCKS = 0x53740001;
    private static final int NAMED_LOCKS = 0x53740002;

    private final SqlConnection connection;
    private final Set<Integer> exclusive = new HashSet<>();
    private final Touches touches = new Touches();
    private long id;
    private @Nullable Stamp stamp;

    /** A batch's place in commit order, and its stored time. */
    public record Stamp(long number, long storedMicros) {}

    Batch(SqlConnection connection) {
        this.connection = connection;
    }

    <T> T run(Function<Batch, T> work) {
        try {
            execute("BEGIN");
            T result = work.apply(this);
            if (id != 0) {
                stamp();
                if (touches.takeNews()) {
                    rows(
                            "UPDATE batch SET touched = $2, rewrote = $3 WHERE id = $1",
                            id,
                            touches.hashes(),
                            touches.isRewrite());
                }
            }
            commit();
            return result;
        } catch (RuntimeException | Error e) {
            // Statements run in order, so the connection's next user comes after this.
            connection.query("ROLLBACK").execute();
            throw e;
        }
    }

    @Override
    public <T> Uni<T> collect(String statement, Collector<Row, ?, T> rows, @Nullable Object... parameters) {
        return Store.settle(() -> Store.query(connection, statement, rows, parameters), statement, Store.WRITE_LIMIT);
    }

    /** Notes when the batch became visible, which is later than its stored time, so that no known_at shows it too early. */
    private void commit() {
        Future<?> committed = connection.query("COMMIT").execute();
        Future<?> noted = id == 0
                ? committed
                : connection
                        .preparedQuery(
                                "UPDATE batch SET committed_us = micros(clock_timestamp()) WHERE id = $1 AND set_config('synchronous_commit', 'off', true) = 'off'")
                        .execute(Tuple.of(id));
        Store.settle(() -> committed.compose(done -> noted.otherwiseEmpty()), "COMMIT", Store.WRITE_LIMIT)
                .await()
                .indefinitely();
    }

    /** Whoever changes an entity index, or its marks, says so here. */
    public Touches touches() {
        return touches;
    }

    /** For statements that are run once or take no parameters, and return nothing. */
    public void execute(String statements) {
        Store.settle(() -> connection.query(statements).execute(), statements, Store.WRITE_LIMIT)
                .await()
                .indefinitely();
    }

    /** Take table locks first: whoever then holds a table exclusively knows that its writers' ids are all final. */
    public long id() {
        if (id == 0) {
            id = row("SELECT nextval('batch_id')").getLong(0);
        }
        return id;
    }

    public long number() {
        return stamp().number();
    }

    /** Comes after every other lock, and as late as possible. */
    public Stamp stamp() {
        if (stamp == null) {
            Row row = row("""
                    WITH next AS (
                        UPDATE head SET number = number + 1, stored_us = greatest(stored_us + 1, micros(clock_timestamp()))
                        RETURNING number, stored_us)
                    INSERT INTO batch SELECT $1, number, stored_us, $2, $3 FROM next RETURNING number, stored_us""", id(), touches.hashes(), touches.isRewrite());
            touches.takeNews();
            stamp = new Stamp(row.getLong(0), row.getLong(1));
        }
        return stamp;
    }

    /** Writers share a table. What must see or change all of it at once takes it alone. */
    public void lockTables(Collection<Integer> tableIds, boolean alone) {
        if (tableIds.isEmpty()) {
            return;
        }
        rows(
                alone
                        ? "SELECT pg_advisory_xact_lock($1, id)::text FROM unnest($2::int[]) id"
                        : "SELECT pg_advisory_xact_lock_shared($1, id)::text FROM unnest($2::int[]) id",
                TABLE_LOCKS,
                new TreeSet<>(tableIds).toArray(Integer[]::new));
        if (alone) {
            exclusive.addAll(tableIds);
        }
    }

    public boolean holdsAlone(int tableId) {
        return exclusive.contains(tableId);
    }

    /** Lets one batch at a time, across all pods, do the work of this name. Comes before table locks. */
    public void lock(String name) {
        rows("SELECT pg_advisory_xact_lock($1, $2)::text", NAMED_LOCKS, name.hashCode());
    }
}
