package dev.stichtag.store;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.RowSet;
import io.vertx.sqlclient.SqlConnection;
import io.vertx.sqlclient.Tuple;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collector;
import java.util.stream.Collectors;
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
    private boolean mayWait;
    /** Ends when all that was sent has, and fails with the first that did. */
    private CompletableFuture<Void> sent = CompletableFuture.allOf();

    private boolean committed;
    private boolean closed;
    private long id;
    private @Nullable Stamp stamp;

    /** A batch's place in commit order, and its stored time. */
    public record Stamp(long number, long storedMicros) {}

    Batch(SqlConnection connection, boolean mayWait) {
        this.connection = connection;
        this.mayWait = mayWait;
        follow(Store.settle(() -> connection.query("BEGIN").execute(), "BEGIN", Store.WRITE_LIMIT));
    }

    /** What follows runs on a worker. */
    @Override
    public <T> Uni<T> collect(String statement, Collector<Row, ?, T> rows, @Nullable Object... parameters) {
        return query(statement, rows, parameters).emitOn(Workers.POOL);
    }

    private <T> Uni<T> query(String statement, Collector<Row, ?, T> rows, @Nullable Object[] parameters) {
        CompletableFuture<Void> earlier = sent;
        return Store.settle(
                        () -> whileOpen(() -> Store.query(connection, statement, rows, parameters)),
                        statement,
                        Store.WRITE_LIMIT)
                .onFailure()
                .recoverWithUni(failure -> Uni.createFrom()
                        .completionStage(earlier)
                        .chain(() -> Uni.createFrom().failure(failure)));
    }

    @Override
    public List<Row> rows(String statement, @Nullable Object... parameters) {
        return await(query(statement, Collectors.toList(), parameters));
    }

    @Override
    public <T> T await(Uni<T> work) {
        if (!mayWait) {
            throw new IllegalStateException("No thread may wait for this batch");
        }
        return work.await().indefinitely();
    }

    /** Runs the one part of a batch that waits, on a worker. */
    public Uni<Void> waiting(Runnable part) {
        return Uni.createFrom().voidItem().emitOn(Workers.POOL).invoke(() -> {
            boolean before = mayWait;
            mayWait = true;
            part.run();
            mayWait = before;
        });
    }

    /** Queues a statement whose result is not needed. Later ones run after it, and fail with its failure. */
    public void send(String statement, @Nullable Object... parameters) {
        follow(query(statement, Collectors.counting(), parameters));
        awaitIfItMay();
    }

    /** The same for statements that are run once, and take no parameters. */
    public void execute(String statements) {
        follow(Store.settle(
                () -> whileOpen(() -> connection.query(statements).execute()), statements, Store.WRITE_LIMIT));
        awaitIfItMay();
    }

    /** Work whose caller has given up may still go on, and its connection may be another batch's by now. */
    private synchronized <T> Future<T> whileOpen(Supplier<Future<T>> statement) {
        return closed ? Future.failedFuture(new IllegalStateException("The batch has ended")) : statement.get();
    }

    private void follow(Uni<?> statement) {
        CompletableFuture<Void> own = statement.replaceWithVoid().subscribeAsCompletionStage();
        sent = sent.thenCompose(earlier -> own);
    }

    private void awaitIfItMay() {
        if (mayWait) {
            await(Uni.createFrom().completionStage(sent));
        }
    }

    /** PostgreSQL answers the COMMIT of a failed transaction with no error, so all that was sent must have ended well. */
    Uni<Void> commit() {
        return (id == 0 ? Sequence.done() : takeNumber().replaceWithVoid())
                .chain(() -> {
                    if (id != 0 && touches.takeNews()) {
                        follow(query(
                                "UPDATE batch SET touched = $2, rewrote = $3 WHERE id = $1",
                                Collectors.counting(),
                                new @Nullable Object[] {id, touches.hashes(), touches.isRewrite()}));
                    }
                    return Uni.createFrom().completionStage(sent);
                })
                .chain(() -> Store.settle(() -> whileOpen(this::sendCommit), "COMMIT", Store.WRITE_LIMIT))
                .invoke(() -> committed = true)
                .replaceWithVoid()
                .emitOn(Workers.POOL);
    }

    /** Notes when the batch became visible, which is later than its stored time, so that no known_at shows it too early. */
    private Future<RowSet<Row>> sendCommit() {
        Future<RowSet<Row>> ended = connection.query("COMMIT").execute();
        Future<RowSet<Row>> noted = id == 0
                ? ended
                : connection
                        .preparedQuery(
                                "UPDATE batch SET committed_us = micros(clock_timestamp()) WHERE id = $1 AND set_config('synchronous_commit', 'off', true) = 'off'")
                        .execute(Tuple.of(id));
        return ended.compose(done -> noted.otherwiseEmpty());
    }

    /** Statements run in order, so the connection's next user comes after the rollback. */
    synchronized void close() {
        closed = true;
        if (!committed) {
            connection.query("ROLLBACK").execute();
        }
        connection.close();
    }

    /** Whoever changes an entity index, or its marks, says so here. */
    public Touches touches() {
        return touches;
    }

    /** Take table locks first: whoever then holds a table exclusively knows that its writers' ids are all final. */
    public Uni<Long> takeId() {
        return id != 0
                ? Uni.createFrom().item(id)
                : ask("SELECT nextval('batch_id')").map(rows -> id = rows.get(0).getLong(0));
    }

    /** Waits for it, unless it has been taken. */
    public long id() {
        return id != 0 ? id : await(takeId());
    }

    /** Comes after every other lock, and as late as possible. */
    public Uni<Stamp> takeNumber() {
        return stamp != null
                ? Uni.createFrom().item(stamp)
                : takeId().chain(taken -> {
                            touches.takeNews();
                            return ask("""
                    WITH next AS (
                        UPDATE newest_batch SET number = number + 1, stored_us = greatest(stored_us + 1, micros(clock_timestamp()))
                        RETURNING number, stored_us)
                    INSERT INTO batch SELECT $1, number, stored_us, $2, $3 FROM next RETURNING number, stored_us""", taken, touches.hashes(), touches.isRewrite());
                        })
                        .map(rows -> stamp = new Stamp(
                                rows.get(0).getLong("number"), rows.get(0).getLong("stored_us")));
    }

    /** Waits for it, unless it has been taken. */
    public Stamp stamp() {
        return stamp != null ? stamp : await(takeNumber());
    }

    public long number() {
        return stamp().number();
    }

    /** Writers share a table. What must see or change all of it at once takes it alone. */
    public void lockTables(Collection<Integer> tableIds, boolean alone) {
        if (tableIds.isEmpty()) {
            return;
        }
        send(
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
        send("SELECT pg_advisory_xact_lock($1, $2)::text", NAMED_LOCKS, name.hashCode());
    }
}
