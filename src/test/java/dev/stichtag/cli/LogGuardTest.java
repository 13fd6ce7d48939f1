package dev.stichtag.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.stichtag.change.Refusal;
import dev.stichtag.harness.Stores;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Store;
import java.net.ConnectException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.SimpleFormatter;
import org.apache.kafka.common.KafkaException;
import org.junit.jupiter.api.Test;

class LogGuardTest {
    private static final String MARKER = "zq7marker";

    private static String logged(Throwable failure, boolean guarded) {
        LogRecord record = new LogRecord(Level.SEVERE, "It failed");
        record.setThrown(failure);
        if (guarded) {
            new LogGuard().isLoggable(record);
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
                    new RuntimeException(Refusal.invalid("invalid_key", "a key", MARKER, "Correct it.")),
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
}
