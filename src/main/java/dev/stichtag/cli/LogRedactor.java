package dev.stichtag.cli;

import dev.stichtag.source.database.SourceFailure;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.embedded.LocalServerFailure;
import dev.stichtag.value.UserError;
import io.quarkus.logging.LoggingFilter;
import io.vertx.sqlclient.DatabaseException;
import java.io.PrintStream;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import java.util.logging.Filter;
import java.util.logging.LogRecord;
import javax.net.ssl.SSLException;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.jspecify.annotations.Nullable;

/**
 * Takes the messages out of logged exceptions. Parsers, drivers and PostgreSQL quote the value that they failed on, so
 * only the kinds that are known not to keep theirs. Types and stack traces stay.
 */
@LoggingFilter(name = "redactor")
public final class LogRedactor implements Filter {
    private static final int MAX_CAUSES = 10;
    private static final List<Class<? extends Throwable>> HARMLESS = List.of(
            StoreFailures.Outage.class,
            StoreFailures.Rejected.class,
            LocalServerFailure.class,
            SourceFailure.class,
            KafkaException.class,
            SocketException.class,
            UnknownHostException.class,
            SSLException.class,
            FileSystemException.class,
            NullPointerException.class,
            ClassCastException.class,
            VirtualMachineError.class,
            LinkageError.class);

    private static final class Redacted extends Throwable {
        Redacted(Throwable original, @Nullable Throwable cause) {
            super(original.getClass().getName() + ": " + message(original), cause);
            setStackTrace(original.getStackTrace());
        }

        @Override
        public String toString() {
            return String.valueOf(getMessage());
        }
    }

    @Override
    public boolean isLoggable(LogRecord record) {
        if (isCommitDuringRebalance(record) || isOutageOfAbandonedWork(record)) {
            return false;
        }
        if (record.getThrown() != null) {
            record.setThrown(redact(record.getThrown()));
            // These name the request's address, which holds an entity or a search.
            if (String.valueOf(record.getLoggerName())
                    .matches("io\\.quarkus\\.vertx\\.http\\..*|io\\.vertx\\.ext\\.web\\..*")) {
                record.setMessage("A request failed outside the routes");
                record.setParameters(null);
            }
        }
        return true;
    }

    /** The store's offsets are the ones that count. Kafka's catch up with the partition's next record. */
    private static boolean isCommitDuringRebalance(LogRecord record) {
        return (record.getThrown() instanceof RebalanceInProgressException
                        || record.getThrown() instanceof CommitFailedException)
                && String.valueOf(record.getMessage()).startsWith("SRMSG18259");
    }

    /** Of statements that were sent together, the first to fail has told of the outage, and ended the wait for the others. */
    private static boolean isOutageOfAbandonedWork(LogRecord record) {
        return record.getThrown() instanceof StoreFailures.Outage
                && String.valueOf(record.getLoggerName()).startsWith("io.quarkus.mutiny.");
    }

    /**
     * A standard error that hands a library's {@code printStackTrace()} to the log. Vert.x calls it when a database ends
     * a session in the moment before our handler is set.
     */
    static PrintStream divertingTraces(PrintStream err, Consumer<Throwable> log) {
        return new PrintStream(err, true, StandardCharsets.UTF_8) {
            @Override
            public void println(@Nullable Object line) {
                if (line instanceof Throwable failure) {
                    log.accept(failure);
                } else if (!String.valueOf(line).matches("(?s)(\t|Caused by: ).*")) {
                    super.println(line);
                }
            }
        };
    }

    static Throwable redact(Throwable failure) {
        return redact(failure, MAX_CAUSES);
    }

    private static Throwable redact(Throwable failure, int causes) {
        if (failure instanceof Redacted) {
            return failure;
        }
        Throwable cause = failure.getCause();
        return new Redacted(failure, cause == null || causes == 0 ? null : redact(cause, causes - 1));
    }

    private static String message(Throwable failure) {
        if (failure instanceof UserError refusal) {
            return refusal.code();
        }
        if (failure instanceof SQLException refused) {
            return "SQLSTATE " + refused.getSQLState();
        }
        if (failure instanceof DatabaseException refused) {
            return "SQLSTATE " + refused.getSqlState();
        }
        StackTraceElement[] trace = failure.getStackTrace();
        boolean ownInvariant = failure instanceof IllegalStateException
                && trace.length > 0
                && trace[0].getClassName().startsWith("dev.stichtag.");
        String message = failure.getMessage();
        Throwable cause = failure.getCause();
        boolean repeatsCause = cause != null && cause.toString().equals(message);
        return message != null
                        && !repeatsCause
                        && (ownInvariant || HARMLESS.stream().anyMatch(kind -> kind.isInstance(failure)))
                ? message
                : message == null ? "no message" : "message withheld";
    }
}
