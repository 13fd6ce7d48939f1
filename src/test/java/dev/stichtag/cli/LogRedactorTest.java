package dev.stichtag.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.stichtag.harness.Stores;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Store;
import dev.stichtag.value.UserError;
import io.quarkus.mutiny.runtime.MutinyInfrastructure;
import io.smallrye.mutiny.Uni;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.ConnectException;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.junit.jupiter.api.Test;

class LogRedactorTest {
    private static final String MARKER = "zq7marker";

    private static String logged(Throwable failure, boolean guarded) {
        LogRecord record = new LogRecord(Level.SEVERE, "It failed");
        record.setThrown(failure);
        if (guarded) {
            new LogRedactor().isLoggable(record);
        }
        return new SimpleFormatter().format(record);
    }

    @Test
    void exceptionKeepsItsTypeAndPlaceAndLosesTheValueThatItQuotes() {
        String url = Stores.create();
        Throwable suppressing = new NullPointerException();
        suppressing.addSuppressed(new NumberFormatException(MARKER));
        try (Store store = Store.connect(Stores.VERTX, DatabaseUrl.parse(url, "the store"))) {
            for (Throwable failure : List.of(
                    catchThrowable(() -> store.rows("SELECT $1::bigint", MARKER)),
                    catchThrowable(() -> Stores.execute(url, "SELECT '" + MARKER + "'::int")),
                    new CompletionException(catchThrowable(() -> Instant.parse(MARKER))),
                    new KafkaException(new IllegalArgumentException(MARKER)),
                    new RuntimeException(UserError.invalid("invalid_key", "a key", MARKER, "Correct it.")),
                    suppressing)) {
                assertThat(logged(failure, false)).contains(MARKER);
                assertThat(logged(failure, true))
                        .contains(failure.getClass().getName(), "\tat ")
                        .doesNotContain(MARKER);
            }
        }
        assertThat(logged(new RuntimeException(new ConnectException("Connection refused")), true))
                .contains("Caused by: java.net.ConnectException: Connection refused");
    }

    @Test
    void commitThatARebalanceOvertookIsNotLoggedAndOneThatIsForbiddenIs() {
        LogRecord record = new LogRecord(Level.WARNING, "SRMSG18259: Kafka latest commit strategy failed to commit");
        for (Throwable overtaken : List.of(new RebalanceInProgressException(), new CommitFailedException())) {
            record.setThrown(overtaken);
            assertThat(new LogRedactor().isLoggable(record)).isFalse();
        }
        record.setThrown(new GroupAuthorizationException("stichtag"));
        assertThat(new LogRedactor().isLoggable(record)).isTrue();
    }

    @Test
    void outageThatNobodyWaitsForAnyMoreIsNotLoggedAndAFaultIs() {
        new MutinyInfrastructure().configureDroppedExceptionHandler();
        Logger mutiny = Logger.getLogger(MutinyInfrastructure.class.getName());
        Map<Throwable, Boolean> logged = new ConcurrentHashMap<>();
        Store store = Store.connect(Stores.VERTX, DatabaseUrl.parse(Stores.create(), "the store"));
        store.close();
        Throwable outage = catchThrowable(() -> store.rows("SELECT 1"));
        Throwable fault = new NullPointerException();
        mutiny.setFilter(record -> {
            logged.put(record.getThrown(), new LogRedactor().isLoggable(record));
            return false;
        });
        try {
            for (Throwable failure : List.of(outage, fault)) {
                List<Runnable> onItsWay = new ArrayList<>();
                Uni.createFrom()
                        .failure(failure)
                        .emitOn(onItsWay::add)
                        .map(item -> item)
                        .subscribe()
                        .with(item -> {})
                        .cancel();
                onItsWay.forEach(Runnable::run);
            }
        } finally {
            mutiny.setFilter(null);
        }
        assertThat(logged).containsEntry(outage, false).containsEntry(fault, true);
    }

    @Test
    void printedStackTraceGoesToTheLogAlone() {
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        List<Throwable> logged = new ArrayList<>();
        PrintStream err =
                LogRedactor.divertingTraces(new PrintStream(printed, true, StandardCharsets.UTF_8), logged::add);
        Throwable failure = new RuntimeException(MARKER, new IllegalArgumentException("two\nlines " + MARKER));
        failure.addSuppressed(new NumberFormatException(MARKER));

        failure.printStackTrace(err);
        err.print("anything else");

        assertThat(logged).containsExactly(failure);
        assertThat(printed.toString(StandardCharsets.UTF_8)).isEqualTo("anything else");
    }
}
