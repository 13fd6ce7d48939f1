package dev.stichtag.store;

import dev.stichtag.value.Words;
import io.netty.handler.codec.CodecException;
import io.vertx.core.Future;
import io.vertx.core.VertxException;
import io.vertx.core.impl.NoStackTraceThrowable;
import io.vertx.pgclient.PgException;
import io.vertx.sqlclient.SqlClient;
import java.io.IOException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** Tells apart what can go wrong with a statement. */
public final class StoreFailures {
    private static final String IN_FAILED_TRANSACTION = "25P02";

    private StoreFailures() {}

    /** The store cannot be reached or cannot work now. Whatever was being committed may or may not have been. */
    public static final class Outage extends RuntimeException {
        Outage(String message, Throwable cause) {
            super("The store is not available: " + message + (message.endsWith(".") ? "" : "."), cause);
        }

        /** Whether waiting cannot help: the password, the database or the server's certificate is wrong. */
        public boolean isLasting() {
            return getCause() instanceof SQLException refused
                    && (String.valueOf(refused.getSQLState()).matches("28.*|3D.*|08004")
                            || (refused.getCause() instanceof SSLException tls
                                    && tls.getCause() instanceof CertificateException)
                            // Of the driver's failed connections, only a wrong host name has no cause.
                            || ("08006".equals(refused.getSQLState()) && refused.getCause() == null));
        }
    }

    /** PostgreSQL refused a statement. Its own message may quote a row's values, so it is kept out of logs. */
    public static final class Rejected extends RuntimeException {
        /** No right; no such column, function or table; a wrong or unknown type. Even a syntax error may quote a value. */
        private static final Set<String> ABOUT_NAMES = Set.of("42501", "42703", "42883", "42P01", "42804", "42P18");

        private final String state;
        private final String reason;

        Rejected(PgException cause, String statement) {
            super("PostgreSQL answered " + cause.getSqlState()
                    + (ABOUT_NAMES.contains(cause.getSqlState()) ? " (" + cause.getErrorMessage() + ")" : "") + " to: "
                    + oneLine(statement));
            state = cause.getSqlState();
            reason = cause.getErrorMessage();
        }

        public String reason() {
            return reason;
        }

        /** Another writer was there first, and a second try may succeed. */
        public boolean isContention() {
            return state.equals("23505") || state.equals("40P01") || state.equals("40001");
        }

        /** An expression met a value that it cannot take, as in a division by zero. */
        public boolean isAboutData() {
            return state.startsWith("22") || state.startsWith("0A") || state.startsWith("54");
        }

        /** As in the hour of a date, which no value could mend. */
        public boolean isUnsupported() {
            return state.equals("0A000");
        }

        public boolean isTimeout() {
            return state.equals("57014");
        }
    }

    /**
     * The client has one type for a connection that is gone and for parameters that do not fit. If the connection still
     * answers, the fault is ours.
     */
    static <T> Future<T> diagnose(Throwable failure, SqlClient connection) {
        if (!isUntyped(failure)) {
            return Future.failedFuture(failure);
        }
        return connection.query("SELECT 1").execute().transform(probe -> {
            boolean alive = probe.succeeded()
                    || (probe.cause() instanceof PgException refused
                            && IN_FAILED_TRANSACTION.equals(refused.getSqlState()));
            return Future.failedFuture(alive ? new IllegalStateException(failure) : failure);
        });
    }

    /** No statement of ours has run yet, so it is the server that cannot be had, however the client says so. */
    static <T> Future<T> unreachable(Throwable failure) {
        String reason = failure instanceof PgException refused ? refused.getErrorMessage() : failure.getMessage();
        return Future.failedFuture(unwrapped(failure) instanceof Error ? failure : new IOException(reason, failure));
    }

    /** The client closes a connection on whatever is thrown while it reads, a full heap included, and wraps that. */
    private static Throwable unwrapped(Throwable failure) {
        Throwable cause = failure.getCause();
        return cause != null && (isUntyped(failure) || failure instanceof CodecException) ? unwrapped(cause) : failure;
    }

    private static boolean isUntyped(Throwable failure) {
        return failure instanceof NoStackTraceThrowable
                || (failure instanceof VertxException && !(failure instanceof PgException));
    }

    /** Only what is known to pass is an outage, since an outage is tried again for ever. */
    static RuntimeException classify(Throwable failure, String statement) {
        if (failure instanceof PgException refused) {
            boolean outage = Stream.of("08", "53", "57P", "58", "25P03", "25006", "28", "3D")
                    .anyMatch(refused.getSqlState()::startsWith);
            return outage ? new Outage(refused.getErrorMessage(), refused) : new Rejected(refused, statement);
        }
        if (failure instanceof TimeoutException) {
            return new Outage("it does not answer", failure);
        }
        Throwable cause = unwrapped(failure);
        return cause instanceof IOException || isUntyped(cause)
                ? new Outage(String.valueOf(failure.getMessage()), failure)
                : new IllegalStateException("A statement failed inside the service: " + oneLine(statement), cause);
    }

    private static String oneLine(String statement) {
        return Words.printable(statement.strip().replaceAll("\\s+", " "));
    }
}
