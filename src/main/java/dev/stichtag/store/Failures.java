package dev.stichtag.store;

import dev.stichtag.change.Words;
import io.vertx.pgclient.PgException;
import java.util.stream.Stream;

/** Tells apart what can go wrong with a statement. */
public final class Failures {
    private Failures() {}

    /** The store cannot be reached or cannot work now. Whatever was being committed may or may not have been. */
    public static final class Outage extends RuntimeException {
        private static final long serialVersionUID = 1;

        Outage(String message, Throwable cause) {
            super("The store is not available: " + message, cause);
        }
    }

    /** PostgreSQL refused a statement. Its own message may quote a row's values, so it is kept out of logs. */
    public static final class Rejected extends RuntimeException {
        private static final long serialVersionUID = 1;

        private final String state;
        private final String reason;

        Rejected(PgException cause, String statement) {
            super("PostgreSQL answered " + cause.getSqlState()
                    + (cause.getSqlState().startsWith("42") ? " (" + cause.getErrorMessage() + ")" : "") + " to: "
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
                failure instanceof io.smallrye.mutiny.TimeoutException
                        ? "it does not answer"
                        : String.valueOf(failure.getMessage()),
                failure);
    }
}
