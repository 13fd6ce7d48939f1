package dev.stichtag.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.harness.Stores;
import dev.stichtag.server.access.SelfSigned;
import dev.stichtag.source.database.SourceDatabase;
import dev.stichtag.source.database.SourceFailure;
import dev.stichtag.store.embedded.LocalPostgres;
import dev.stichtag.value.Dialect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Flyway's driver and the reactive client, each by itself, against a PostgreSQL with a certificate for 127.0.0.1. */
class TlsTest {
    private static LocalPostgres server;
    private static Path folder;
    private static SelfSigned own;
    private static String right;
    private static String wrong;

    @BeforeAll
    static void startServer() throws Exception {
        folder = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "tls-");
        own = SelfSigned.make(folder, "store");
        right = "sslrootcert=" + own.certificate();
        wrong = "sslrootcert=" + SelfSigned.make(folder, "stranger").certificate();
        Path rules = Files.writeString(folder.resolve("hba.conf"), "hostssl all all 127.0.0.1/32 scram-sha-256\n");
        server = LocalPostgres.start(
                folder.resolve("data"),
                Map.of(
                        "fsync", "off",
                        "ssl", "on",
                        "hba_file", rules.toString(),
                        "ssl_cert_file", own.certificate().toString(),
                        "ssl_key_file", own.key().toString()));
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    private static DatabaseUrl url(String host, String options) {
        return DatabaseUrl.parse(server.url().replace("127.0.0.1", host) + "?" + options, "the store");
    }

    private static boolean isEncrypted(DatabaseUrl url) {
        try (Store store = Store.connect(Stores.VERTX, url)) {
            String ask = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
            return store.row(ask).getBoolean(0)
                    && store.batch(batch -> batch.row(ask).getBoolean(0));
        }
    }

    @Test
    void bothClientsConnectWhereTheModeIsSatisfied() {
        for (DatabaseUrl url : List.of(
                url("127.0.0.1", "sslmode=verify-full&" + right),
                url("localhost", "sslmode=verify-ca&" + right),
                url("localhost", "sslmode=require"),
                url("localhost", ""))) {
            Migrations.apply(url);
            assertThat(isEncrypted(url)).as("%s", url.options()).isTrue();
        }
    }

    @Test
    void bothClientsRefuseAnotherAuthorityOrName() {
        for (DatabaseUrl url : List.of(
                url("localhost", "sslmode=verify-full&" + right),
                url("127.0.0.1", "sslmode=verify-full&" + wrong),
                url("127.0.0.1", "sslmode=verify-ca&" + wrong),
                url("127.0.0.1", "sslmode=require&" + wrong),
                url("127.0.0.1", wrong),
                url("127.0.0.1", "sslmode=verify-full"),
                url("127.0.0.1", "sslrootcert=system"))) {
            assertThatThrownBy(() -> Migrations.apply(url), "%s", url.options())
                    .isInstanceOfSatisfying(
                            StoreFailures.Outage.class,
                            outage -> assertThat(outage.isLasting()).isTrue())
                    .hasMessageNotContaining(server.password());
            assertThatThrownBy(() -> isEncrypted(url), "%s", url.options())
                    .hasMessageContaining("SSL handshake failed");
        }
    }

    @Test
    void sourceIsCheckedAsTheStoreIs() {
        Function<String, SourceDatabase> source =
                options -> SourceDatabase.connect(Stores.VERTX, Dialect.POSTGRES, server.url() + "?" + options);

        for (String options : List.of("", "sslmode=require", right, "sslmode=verify-full&" + right)) {
            try (SourceDatabase database = source.apply(options)) {
                assertThat(database.clockMicros()).as(options).isPositive();
            }
        }
        for (String options : List.of("sslmode=require&" + wrong, wrong, "sslmode=verify-full", "sslrootcert=system")) {
            assertThatThrownBy(() -> source.apply(options).close(), "%s", options)
                    .isInstanceOf(SourceFailure.class)
                    .hasMessageContaining("SSL handshake failed");
        }
        assertThatThrownBy(() -> source.apply("sslmode=verify-ca"))
                .isInstanceOf(SourceFailure.class)
                .hasMessageContaining("sslrootcert beside");
    }

    @Test
    void serverWithoutTlsIsRefusedWhereItIsDemanded() {
        String plain = Stores.create();
        for (String options : List.of("sslmode=require", right)) {
            DatabaseUrl url = DatabaseUrl.parse(plain + "?" + options, "the store");

            assertThatThrownBy(() -> Migrations.apply(url)).hasMessageContaining("does not support SSL");
            assertThatThrownBy(() -> isEncrypted(url)).hasMessageContaining("SSL");
        }
    }

    @Test
    void serverWithoutTlsKeepsNoProcessWaitingAndIsEncryptedOnceItCanBe(@TempDir Path data) throws Exception {
        try (LocalPostgres plain = LocalPostgres.start(data, Map.of("fsync", "off"));
                SourceDatabase source = SourceDatabase.connect(Stores.VERTX, Dialect.POSTGRES, plain.url());
                Store store = Store.connect(Stores.VERTX, DatabaseUrl.parse(plain.url(), "the store"))) {
            String pid =
                    Files.readAllLines(data.resolve("cluster/postmaster.pid")).get(0);
            ProcessHandle postmaster = ProcessHandle.of(Long.parseLong(pid)).orElseThrow();
            assertThat(source.clockMicros()).isPositive();
            // A process that waits for a login is not listed, and would stay for a minute.
            await().atMost(Duration.ofSeconds(20))
                    .untilAsserted(() -> assertThat(store.row("SELECT count(*) FROM pg_stat_activity")
                                    .getLong(0))
                            .isEqualTo(postmaster.children().count()));

            Stores.execute(plain.url(), "ALTER SYSTEM SET ssl_cert_file = '" + own.certificate() + "'");
            Stores.execute(plain.url(), "ALTER SYSTEM SET ssl_key_file = '" + own.key() + "'");
            Stores.execute(plain.url(), "ALTER SYSTEM SET ssl = on");
            Stores.execute(plain.url(), "SELECT pg_reload_conf()");
            await().until(() -> isEncrypted(DatabaseUrl.parse(plain.url(), "the store")));
        }
    }

    @Test
    void authorityThatCannotBeReadIsNamed() {
        assertThatThrownBy(() -> Migrations.apply(url("127.0.0.1", right + ".absent")))
                .hasMessageContaining("nothing to read at");
        assertThatThrownBy(() -> Migrations.apply(url("127.0.0.1", "sslrootcert=" + folder.resolve("hba.conf"))))
                .hasMessageContaining("PEM certificates, but found none in");
        assertThatThrownBy(() -> Migrations.apply(url("127.0.0.1", "sslmode=verify-ca")))
                .hasMessageContaining("sslrootcert beside");
    }
}
