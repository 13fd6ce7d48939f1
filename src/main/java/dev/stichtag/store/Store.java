package dev.stichtag.store;

import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgBuilder;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.sqlclient.Pool;
import io.vertx.sqlclient.PoolOptions;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.SqlClient;
import io.vertx.sqlclient.SqlConnection;
import io.vertx.sqlclient.Tuple;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collector;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The connections to the store. Reads have their own pool of read-only sessions and a time limit, so that they never hold
 * up the stream.
 */
public final class Store implements StoreWriter, AutoCloseable {
    public static final Duration READ_LIMIT = Duration.ofSeconds(30);

    /** Beyond any statement of ours. Past it, the connection is taken for dead. */
    static final Duration WRITE_LIMIT = Duration.ofMinutes(15);

    private static final int CONNECTIONS = 8;

    private final ServerPin pin = new ServerPin();
    private final DatabaseUrl server;
    private final Pool readers;
    private final Pool writers;

    private Store(Vertx vertx, DatabaseUrl url, int readConnections) {
        server = url;
        String name = Sessions.newName();
        readers = pool(
                vertx,
                options(url, name)
                        .addProperty("statement_timeout", Long.toString(READ_LIMIT.toMillis()))
                        .addProperty("default_transaction_read_only", "on"),
                readConnections);
        writers = pool(vertx, options(url, name), CONNECTIONS);
    }

    /** Migrates the store, and connects. Several pods may do so at once. */
    public static Store open(Vertx vertx, DatabaseUrl url) {
        DatabaseUrl primary = Primary.of(url);
        Migrations.apply(primary);
        return new Store(vertx, primary, CONNECTIONS);
    }

    /** Connects without touching anything. */
    public static Store connect(Vertx vertx, DatabaseUrl url) {
        return connect(vertx, url, CONNECTIONS);
    }

    /** The same, with at most so many connections for reads. */
    public static Store connect(Vertx vertx, DatabaseUrl url, int readConnections) {
        return new Store(vertx, Primary.of(url), readConnections);
    }

    /** Whether the store at that address is now another server process than ours. From then on, every statement meets an outage. */
    public boolean isReplaced(DatabaseUrl url) {
        if (!pin.isBroken() && !Primary.of(url).equals(server)) {
            pin.breakOff();
        }
        return pin.isBroken();
    }

    private static PgConnectOptions options(DatabaseUrl url, String name) {
        PgConnectOptions options = new PgConnectOptions()
                .setHost(url.host())
                .setPort(url.port())
                .setDatabase(url.database())
                .setUser(url.user())
                .setPassword(url.password())
                .setCachePreparedStatements(true)
                .setPreparedStatementCacheSqlLimit(1 << 20)
                .addProperty("application_name", name)
                .addProperty("search_path", Migrations.SCHEMA)
                .addProperty("TimeZone", "UTC")
                .addProperty("intervalStyle", "iso_8601")
                .addProperty("default_transaction_isolation", "read committed")
                .addProperty("jit", "off")
                .addProperty("work_mem", "32MB")
                // Every statement is written for an index. A plan made while a table was small must stay good.
                .addProperty("plan_cache_mode", "force_generic_plan")
                .addProperty("enable_seqscan", "off")
                .addProperty("max_parallel_workers_per_gather", "0")
                // A frozen pod must not keep its locks.
                .addProperty("idle_in_transaction_session_timeout", "30s");
        options.setConnectTimeout(5000).setTcpKeepAlive(true);
        Tls tls = Tls.of(url);
        tls.applyTo(options.setSslMode(tls.mode()));
        return options;
    }

    private static Pool pool(Vertx vertx, PgConnectOptions options, int connections) {
        return PgBuilder.pool()
                .using(vertx)
                .connectingTo(() -> SslRequest.settle(vertx, options).map(settled -> settled))
                .with(new PoolOptions().setMaxSize(connections).setConnectionTimeout((int) READ_LIMIT.toSeconds()))
                .build();
    }

    @Override
    public <T> Uni<T> collect(String statement, Collector<Row, ?, T> rows, @Nullable Object... parameters) {
        // A query on the pool itself leaves a timer behind that fails loudly after an outage.
        return Spans.within(
                "store query",
                settle(
                        () -> connect(readers)
                                .compose(connection -> query(connection, statement, rows, parameters)
                                        .onComplete(done -> connection.close())),
                        statement,
                        READ_LIMIT.plusSeconds(5)));
    }

    @Override
    public Uni<List<Row>> change(String statement, @Nullable Object... parameters) {
        return settle(
                () -> connect(readers).compose(connection -> {
                    // Sent at once, so that a pod which freezes leaves no transaction open. A failed one ends
                    // as a rollback.
                    connection.query("BEGIN READ WRITE").execute();
                    Future<List<Row>> rows = query(connection, statement, Collectors.toList(), parameters);
                    return connection
                            .query("COMMIT")
                            .execute()
                            .compose(committed -> rows)
                            .onComplete(done -> connection.close());
                }),
                statement,
                READ_LIMIT.plusSeconds(5));
    }

    @Override
    public <T> Uni<T> transact(Function<Batch, Uni<T>> work) {
        return connectWriter().emitOn(Workers.POOL).chain(connection -> {
            Batch batch = new Batch(connection, false);
            return Uni.createFrom()
                    .deferred(() -> work.apply(batch))
                    .call(batch::commit)
                    .eventually(batch::close);
        });
    }

    @Override
    public <T> T batch(Function<Batch, T> work) {
        Batch batch = new Batch(await(connectWriter()), true);
        try {
            T result = work.apply(batch);
            await(batch.commit());
            return result;
        } finally {
            batch.close();
        }
    }

    /**
     * Runs long work while no other process runs that of this name, and waits for that. The lock is a session's, so it holds
     * back no vacuum, and goes with a process that is killed. Not for the event loop.
     */
    public void alone(String name, Runnable work) {
        SqlConnection connection = await(connectWriter());
        Predicate<String> call = function -> await(settle(
                        () -> query(connection, "SELECT " + function + "($1)", Collectors.toList(), new Object[] {
                            (long) name.hashCode()
                        }),
                        function,
                        WRITE_LIMIT))
                .get(0)
                .getBoolean(0);
        try {
            while (!call.test("pg_try_advisory_lock")) {
                await(Sequence.done().onItem().delayIt().by(Duration.ofSeconds(1)));
            }
            work.run();
        } finally {
            connection.query("SELECT pg_advisory_unlock_all()").execute();
            connection.close();
        }
    }

    private Uni<SqlConnection> connectWriter() {
        return settle(() -> connect(writers), "connect", WRITE_LIMIT);
    }

    private Future<SqlConnection> connect(Pool pool) {
        return pool.getConnection()
                .recover(StoreFailures::unreachable)
                .map(Store::quiet)
                .compose(pin::check);
    }

    /** Vert.x would print why the store ended a session past the log. The next statement fails, and that is reported. */
    private static SqlConnection quiet(SqlConnection connection) {
        return connection.exceptionHandler(failure -> Logger.getLogger(Store.class)
                .log(
                        failure instanceof Error ? Logger.Level.ERROR : Logger.Level.DEBUG,
                        "A session has ended",
                        failure));
    }

    static <T> Future<T> query(
            SqlClient client, String statement, Collector<Row, ?, T> rows, @Nullable Object[] parameters) {
        return client.preparedQuery(statement)
                .collecting(rows)
                .execute(Tuple.wrap(parameters))
                .map(result -> Objects.requireNonNullElseGet(
                        result.value(), () -> Stream.<Row>empty().collect(rows)))
                .recover(failure -> StoreFailures.diagnose(failure, client));
    }

    static <T> Uni<T> settle(Supplier<Future<T>> action, String statement, Duration limit) {
        return Uni.createFrom()
                .<T>emitter(emitter -> action.get()
                        .timeout(limit.toMillis(), TimeUnit.MILLISECONDS)
                        .onSuccess(emitter::complete)
                        .onFailure(emitter::fail))
                .onFailure()
                .transform(failure -> StoreFailures.classify(failure, statement));
    }

    @Override
    public void close() {
        readers.close();
        writers.close();
    }
}
