package dev.stichtag.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.harness.Stores;
import io.netty.handler.codec.DecoderException;
import io.vertx.core.VertxException;
import java.net.SocketException;
import java.util.List;
import org.junit.jupiter.api.Test;

class StoreFailuresTest {
    private static Store connect(String url) {
        return Store.connect(Stores.VERTX, DatabaseUrl.parse(url, "the test's store"));
    }

    @Test
    void fullHeapOrUnknownExceptionIsAFaultHoweverItIsWrapped() {
        for (Throwable fault : List.of(new OutOfMemoryError(), new NullPointerException("Connection refused"))) {
            for (Throwable thrown : List.of(fault, new DecoderException(fault), new VertxException("Closed", fault))) {
                assertThat(StoreFailures.classify(thrown, "SELECT 1"))
                        .isInstanceOf(IllegalStateException.class)
                        .cause()
                        .isSameAs(fault);
            }
        }
    }

    @Test
    void brokenSocketIsAnOutageWhateverItSays() {
        for (String said : List.of("Invalid parameter", "Invalid parameter.")) {
            assertThat(StoreFailures.classify(new SocketException(said), "SELECT 1"))
                    .isInstanceOf(StoreFailures.Outage.class)
                    .hasMessage("The store is not available: Invalid parameter.");
        }
    }

    @Test
    void parametersThatDoNotFitAreAFault() {
        try (Store store = connect(Stores.create())) {
            assertThatThrownBy(() -> store.rows("SELECT $1::bigint", "text")).isInstanceOf(IllegalStateException.class);
            assertThatThrownBy(() -> store.batch(batch -> batch.rows("SELECT $1::bigint", 1L, 2L)))
                    .isInstanceOf(IllegalStateException.class);
        }
    }

    @Test
    void databaseThatIsClosedForMaintenanceIsAnOutageUntilItOpens() {
        String url = Stores.create();
        String elsewhere = Stores.create();
        String allow =
                "ALTER DATABASE " + DatabaseUrl.parse(url, "the test's store").database() + " ALLOW_CONNECTIONS ";
        try (Store store = connect(url)) {
            Stores.execute(elsewhere, allow + false);
            assertThatThrownBy(() -> store.rows("SELECT 1"))
                    .isInstanceOf(StoreFailures.Outage.class)
                    .hasMessageEndingWith("is not currently accepting connections.");
            assertThatThrownBy(() -> store.batch(batch -> batch.rows("SELECT 1")))
                    .isInstanceOf(StoreFailures.Outage.class);

            Stores.execute(elsewhere, allow + true);
            assertThat(store.row("SELECT 1").getInteger(0)).isOne();
        }
    }

    @Test
    void endedSessionAndClosedPoolAreOutages() {
        Store store = connect(Stores.create());
        try (store) {
            assertThatThrownBy(() -> store.batch(batch -> {
                        assertThatThrownBy(() -> batch.rows("SELECT pg_terminate_backend(pg_backend_pid())"))
                                .isInstanceOf(StoreFailures.Outage.class);
                        assertThatThrownBy(() -> batch.rows("SELECT 1")).isInstanceOf(StoreFailures.Outage.class);
                        return batch.rows("SELECT 2");
                    }))
                    .isInstanceOf(StoreFailures.Outage.class);
        }
        assertThatThrownBy(() -> store.rows("SELECT 1")).isInstanceOf(StoreFailures.Outage.class);
    }
}
