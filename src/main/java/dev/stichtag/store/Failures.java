package dev.stichtag.store;

import dev.stichtag.change.Words;
import io.smallrye.mutiny.TimeoutException;
import io.vertx.pgclient.PgException;
import java.security.cert.CertificateException;
import java.sql.SQLException;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** Tells apart what can go wrong with a statement. */
public final class Failures {
    private Failures() {}

    /** The store cannot be reached or cannot work now. Whatever was being committed may or may not have been. */
    public static final class Outage extends RuntimeException {
        private static final long serialVersionUID = 1;

        Outage(String message, Throwable cause) {
            super("The store is not available: " + message, cause);
        }

        /** Whether waiting cannot help: the password, the database or the server's certificate is wrong. */
        public boolean isLasting() {
            return getCause() instanceof SQLException refused
                    && (String.valueOf(refused.getSQLState()).matches("28.*|3D.*|08004")
                            || (refused.getCause() instanceof SSLException tls
                                    && tls.getCause() instanceof CertificateException)
                            || String.valueOf(refused.getMessage()).contains("PgjdbcHostnameVerifier"));
        }
    }

    /** PostgreSQL refused a statement. Its own message may quote a row's values, so it is kept out of logs. */
    public static final class Rejected extends RuntimeException {
        private static final long serialVersionUID = 1;

        /** No right; no such column, function or table; a wrong or unknown type. Even a syntax error may quote a value. */
        private static final Set<String> ABOUT_NAMES = Set.of("42501", "42703", "42883", "42P01", "42804", "42P18");

        private final String state;
        private final String reason;

        Rejected(PgException cause, String statement) {
            super("PostgreSQL answered " + cause.getSqlState()
                    + (ABOUT_NAMES.contains(cause.getSqlState()) ? " (" + cause.getErrorMessage() + ")" : "") + " to: "
                    + Words.printable(statement.strip().replaceAll("\\s+", " ")));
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
            return state.startsWith("22");
        }

        public boolean isTimeout() {
            return state.equals("57014");
        }
    }

    static RuntimeException classify(Throwable failure, String statement) {
        if (failure instanceof PgException refused) {
            boolean outage = Stream.of("08", "53", "57P", "58", "25P03", "25006", "28", "3D")
                    .anyMatch(refused.getSqlState()::startsWith);
            return outage ? new Outage(refused.getErrorMessage(), refused) : new Rejected(refused, statement);
        }
        if (failure instanceof ClassCastException
                || failure instanceof IllegalArgumentException
                || String.valueOf(failure.getMessage()).contains("arameter")) {
            return new IllegalStateException("A statement got parameters that do not fit: " + statement, failure);
        }
        return new Outage(
                failure instanceof TimeoutException ? "it does not answer" : String.valueOf(failure.getMessage()),
                failure);
    }
}
