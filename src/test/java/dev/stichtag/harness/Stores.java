package dev.stichtag.harness;

import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Store;
import dev.stichtag.store.embedded.LocalPostgres;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;

/** One real PostgreSQL for all tests of a JVM, and a new database in it for each that asks. */
public final class Stores {
    public static final Vertx VERTX = Vertx.vertx();

    private static final AtomicReference<@Nullable Session> IDLE_ON_SERVER = new AtomicReference<>();
    private static final AtomicReference<@Nullable Session> IDLE_ON_TEST_DATABASE = new AtomicReference<>();
    private static final LocalPostgres SERVER = start();
    private static final AtomicInteger COUNT = new AtomicInteger();

    static {
        // On a busy computer, a store can take seconds to flush.
        Awaitility.setDefaultTimeout(Duration.ofSeconds(Long.getLong("stichtag.patience", 60)));
    }

    private Stores() {}

    private static LocalPostgres start() {
        try {
            Path folder = Files.createTempDirectory("stichtag-test-store-");
            LocalPostgres server = LocalPostgres.start(
                    folder,
                    Map.of(
                            "fsync",
                            "off",
                            "full_page_writes",
                            "off",
                            "max_connections",
                            "200",
                            // Hundreds of databases stay behind, and each would be visited once a minute.
                            "autovacuum",
                            "off",
                            "shared_buffers",
                            "32MB",
                            "max_wal_size",
                            "256MB"));
            quickToConnect(server);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                server.close();
                delete(folder);
            }));
            return server;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** It has a hundred thousand files by now, and all the tests that follow wait for this. */
    private static void delete(Path folder) {
        try {
            new ProcessBuilder("rm", "-rf", folder.toString()).start().onExit().join();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Tests connect thousands of times, and a random password gains nothing from being stretched. */
    public static LocalPostgres quickToConnect(LocalPostgres server) {
        execute(server.url(), "SET scram_iterations = 1; ALTER ROLE postgres PASSWORD '" + server.password() + "'");
        return server;
    }

    /** The address of a new, empty database. */
    public static String create() {
        return create("template1");
    }

    /** The address of a new store that is already migrated, which takes less time than migrating it. */
    public static String migrated() {
        String url = create(Migrated.NAME);
        execute(url, "UPDATE stichtag.newest_batch SET store_id = DEFAULT");
        return url;
    }

    /** The address of a copy, as a backup would be. The original's connections are ended. */
    public static String copy(String url) {
        String name = DatabaseUrl.parse(url, "the original").database();
        execute(SERVER.url(), "ALTER DATABASE " + name + " ALLOW_CONNECTIONS false; " + disconnect(name));
        String copy = create(name);
        execute(SERVER.url(), "ALTER DATABASE " + name + " ALLOW_CONNECTIONS true");
        return copy;
    }

    /** Puts a copy in a database's place, under the pods that use it. */
    public static void replace(String url, String copyUrl) {
        String name = DatabaseUrl.parse(url, "the original").database();
        String copy = DatabaseUrl.parse(copyUrl, "the copy").database();
        execute(SERVER.url(), "DROP DATABASE " + name + " WITH (FORCE)");
        execute(SERVER.url(), disconnect(copy) + "; ALTER DATABASE " + copy + " RENAME TO " + name);
    }

    private static String disconnect(String name) {
        return "COMMIT; SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '" + name + "'";
    }

    private static final class Migrated {
        static final String NAME =
                DatabaseUrl.parse(migrate(create()), "the template").database();
    }

    /** Migrates any store, and returns its address. */
    public static String migrate(String url) {
        Store.open(VERTX, DatabaseUrl.parse(url, "the test's store")).close();
        return url;
    }

    private static String create(String template) {
        String name = "test_" + COUNT.incrementAndGet();
        execute(SERVER.url(), "CREATE DATABASE " + name + " TEMPLATE " + template + " STRATEGY file_copy");
        return SERVER.url().replaceFirst("/postgres$", "/" + name);
    }

    public static Connection connect(String url) throws SQLException {
        DatabaseUrl parts = DatabaseUrl.parse(url, "the test's database");
        return DriverManager.getConnection(
                "jdbc:postgresql://" + parts.host() + ":" + parts.port() + "/" + parts.database(),
                parts.user(),
                parts.password());
    }

    public static void execute(String url, String sql) {
        inSession(url, statement -> statement.execute(sql));
    }

    /** Each row as its columns' text, with | between them. */
    public static List<String> query(String url, String sql) {
        return inSession(url, statement -> {
            ResultSet result = statement.executeQuery(sql);
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                StringJoiner row = new StringJoiner("|");
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getString(i));
                }
                rows.add(row.toString());
            }
            return rows;
        });
    }

    private interface Work<T> {
        T run(Statement statement) throws SQLException;
    }

    private record Session(String url, Connection connection) {}

    /** A new session costs the server many times what a test's statement does, so the last one is reset and kept. */
    private static <T> T inSession(String url, Work<T> work) {
        AtomicReference<@Nullable Session> idle = url.endsWith("/postgres") ? IDLE_ON_SERVER : IDLE_ON_TEST_DATABASE;
        Session session = idle.getAndSet(null);
        try {
            if (session == null || !session.url.equals(url) || !session.connection.isValid(1)) {
                close(session);
                session = new Session(url, connect(url));
            }
            T result;
            try (Statement statement = session.connection.createStatement()) {
                result = work.run(statement);
                statement.execute("DISCARD ALL");
            }
            session = idle.getAndSet(session);
            return result;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        } finally {
            close(session);
        }
    }

    private static void close(@Nullable Session session) {
        if (session != null) {
            try {
                session.connection.close();
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
