package dev.stichtag.source.database;

import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.value.Words;
import io.vertx.core.Future;
import io.vertx.mssqlclient.MSSQLException;
import io.vertx.pgclient.PgException;
import io.vertx.sqlclient.Cursor;
import io.vertx.sqlclient.DatabaseException;
import io.vertx.sqlclient.PreparedStatement;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.RowSet;
import io.vertx.sqlclient.SqlConnection;
import io.vertx.sqlclient.Tuple;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One connection to a source, for one thread at a time. After any failure it is closed, which ends its transaction. */
final class SourceConnection {
    private static final Duration CONNECT_LIMIT = Duration.ofSeconds(15);
    private static final Duration CLOSE_LIMIT = Duration.ofSeconds(2);
    private static final Duration STATEMENT_LIMIT = Duration.ofMinutes(15);

    private final DatabaseUrl url;
    private final SqlConnection connection;
    private volatile boolean closed;

    SourceConnection(DatabaseUrl url, Future<? extends SqlConnection> connecting) {
        this.url = url;
        try {
            connection = waitFor(connecting, CONNECT_LIMIT);
        } catch (SourceFailure e) {
            connecting.onSuccess(SqlConnection::close);
            throw e;
        }
        connection.closeHandler(ended -> closed = true);
        // The statement that is waiting reports the failure.
        connection.exceptionHandler(failure -> closed = true);
    }

    /** For statements that cannot be prepared, or whose effect must outlast them. */
    void execute(String statements) {
        answer(connection.query(statements).execute());
    }

    List<Row> rows(String statement, List<String> parameters) {
        return listOf(answer(connection.preparedQuery(statement).execute(Tuple.from(parameters))));
    }

    List<Row> rows(String statement) {
        return listOf(answer(connection.query(statement).execute()));
    }

    Row row(String statement) {
        return rows(statement).get(0);
    }

    /** Reads through a cursor, which needs a transaction. No page is empty. */
    void stream(String statement, int pageRows, Consumer<List<Row>> page) {
        PreparedStatement prepared = answer(connection.prepare(statement));
        Cursor cursor = prepared.cursor();
        for (Future<RowSet<Row>> next = cursor.read(pageRows); next != null; ) {
            List<Row> rows = listOf(answer(next));
            // The source reads on while the caller works.
            next = cursor.hasMore() ? cursor.read(pageRows) : null;
            if (!rows.isEmpty()) {
                page.accept(rows);
            }
        }
        answer(cursor.close());
        answer(prepared.close());
    }

    boolean isOpen() {
        return !closed;
    }

    /** Waits a moment for the connection to end, since a command may stop its event loop next. */
    void close() {
        if (closed) {
            connection.close();
            return;
        }
        closed = true;
        try {
            waitFor(connection.close(), CLOSE_LIMIT);
        } catch (SourceFailure e) {
            // The server ends the transaction of a connection that is lost.
        }
    }

    private static List<Row> listOf(Iterable<Row> rows) {
        List<Row> list = new ArrayList<>();
        rows.forEach(list::add);
        return list;
    }

    private <T> T answer(Future<T> asked) {
        try {
            return waitFor(asked, STATEMENT_LIMIT);
        } catch (SourceFailure e) {
            // The statement may still run, and waiting would queue behind it.
            closed = true;
            connection.close();
            throw e;
        }
    }

    private <T> T waitFor(Future<T> asked, Duration limit) {
        try {
            return asked.toCompletionStage().toCompletableFuture().get(limit.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw failure(explain(Objects.requireNonNullElse(e.getCause(), e)));
        } catch (TimeoutException e) {
            throw failure("it did not answer in " + limit.toSeconds() + " seconds");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw failure("the reading was interrupted");
        }
    }

    private SourceFailure failure(String why) {
        return new SourceFailure("Cannot read the source " + url + ": " + Words.printable(why));
    }

    /** Only the server's messages about connections, rights and names are sure to quote no value. */
    private static String explain(Throwable cause) {
        if (!(cause instanceof DatabaseException refused)) {
            return Objects.requireNonNullElse(
                    cause.getMessage(), cause.getClass().getSimpleName());
        }
        String state = Objects.requireNonNullElse(refused.getSqlState(), "");
        boolean harmless = Stream.of("08", "0A", "25", "28", "3D", "40", "42", "53", "55", "57")
                .anyMatch(state::startsWith);
        if (refused instanceof PgException postgres) {
            return harmless ? postgres.getErrorMessage() + " (" + state + ")" : "it answered with SQLSTATE " + state;
        }
        if (refused instanceof MSSQLException sqlServer) {
            // No such column, table or right; no database; no snapshot isolation; no login; no change tracking.
            return Set.of(207, 208, 229, 230, 4060, 3952, 18_456, 22_105).contains(refused.getErrorCode())
                    ? sqlServer.errorMessage()
                    : "it answered with error " + refused.getErrorCode();
        }
        // Blocked or unknown host; changed table; locked account; TLS required.
        return harmless || Set.of(1129, 1130, 1412, 3118, 3159).contains(refused.getErrorCode())
                ? String.valueOf(refused.getMessage())
                : "it answered with error " + refused.getErrorCode();
    }
}
