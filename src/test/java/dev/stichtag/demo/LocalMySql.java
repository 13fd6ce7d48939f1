package dev.stichtag.demo;

import dev.stichtag.store.LogTail;
import dev.stichtag.store.LoopbackPorts;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.mysqlclient.MySQLConnectOptions;
import io.vertx.mysqlclient.MySQLConnection;
import io.vertx.sqlclient.Row;
import java.io.File;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** An installed MySQL server on loopback, with a row binlog and GTIDs. It cannot outlive this process. */
public final class LocalMySql implements AutoCloseable {
    /** The message for a test that is skipped. */
    public static final String ABSENT =
            "MySQL is not installed: put mysqld on the PATH, or its folder in STICHTAG_MYSQL_BIN";

    public static final String USER = "stichtag";
    public static final String DATABASE = "bank";

    private final String password = Long.toHexString(new SecureRandom().nextLong());
    private final int port = LoopbackPorts.next();
    private final Vertx vertx = Vertx.vertx();
    private ChildJvm server;
    private MySQLConnection connection;

    private LocalMySql() {}

    public static boolean isInstalled() {
        return program().isPresent();
    }

    private static Optional<Path> program() {
        return Stream.of("STICHTAG_MYSQL_BIN", "PATH")
                .flatMap(
                        name -> Stream.of(System.getenv().getOrDefault(name, "").split(File.pathSeparator)))
                .filter(folder -> !folder.isBlank())
                .map(folder -> Path.of(folder, "mysqld"))
                .filter(Files::isExecutable)
                .findFirst();
    }

    /** Makes a new server in the folder, and returns once it answers. Its time zone is UTC. */
    public static LocalMySql start(Path folder) {
        LocalMySql mysql = new LocalMySql();
        try {
            mysql.launch(folder.toAbsolutePath());
            return mysql;
        } catch (IOException | RuntimeException e) {
            mysql.close();
            throw new StackFailure("Cannot start MySQL: " + e.getMessage(), e);
        }
    }

    private void launch(Path folder) throws IOException {
        Files.createDirectories(folder);
        Path log = folder.resolve("mysql.log");
        List<String> command = new ArrayList<>(List.of(
                program().orElseThrow(() -> new StackFailure(ABSENT)).toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + folder.resolve("data"),
                "--innodb-buffer-pool-size=32M",
                "--innodb-redo-log-capacity=32M",
                "--innodb-doublewrite=OFF",
                "--innodb-flush-method=nosync",
                "--innodb-flush-log-at-trx-commit=0",
                "--performance-schema=OFF"));
        initialize(command, log);
        Path setUp = Files.writeString(folder.resolve("init.sql"), """
                SET sql_log_bin = 0;
                ALTER USER root@localhost ACCOUNT LOCK;
                CREATE DATABASE %1$s;
                CREATE USER %2$s@'127.0.0.1' IDENTIFIED BY '%3$s';
                GRANT ALL ON *.* TO %2$s@'127.0.0.1' WITH GRANT OPTION;
                """.formatted(DATABASE, USER, password));
        command.addAll(List.of(
                "--init-file=" + setUp,
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--socket=mysql.sock",
                "--mysqlx=OFF",
                "--skip-name-resolve",
                "--default-time-zone=+00:00",
                "--server-id=1",
                "--log-bin=binlog",
                "--sync-binlog=0",
                "--gtid-mode=ON",
                "--enforce-gtid-consistency=ON"));
        server = ChildJvm.program("MySQL", log, command);
        server.launch();
        server.await("answer", this::connect);
    }

    private static void initialize(List<String> command, Path log) throws IOException {
        Process process = new ProcessBuilder(Stream.concat(command.stream(), Stream.of("--initialize-insecure"))
                        .toList())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        if (process.onExit().join().exitValue() != 0) {
            throw new StackFailure("it could not make its data folder.\n" + LogTail.of(log));
        }
    }

    private boolean connect() {
        try {
            connection = join(MySQLConnection.connect(
                    vertx,
                    new MySQLConnectOptions()
                            .setHost("127.0.0.1")
                            .setPort(port)
                            .setUser(USER)
                            .setPassword(password)
                            .setDatabase(DATABASE)));
            return true;
        } catch (CompletionException e) {
            if (e.getCause() instanceof ConnectException) {
                return false;
            }
            throw e;
        }
    }

    /** The server as {@code mysql://user:password@host:port/database}. */
    public String url() {
        return "mysql://" + USER + ":" + password + "@127.0.0.1:" + port + "/" + DATABASE;
    }

    public int port() {
        return port;
    }

    public String password() {
        return password;
    }

    /** Runs the statements in order. All calls share one session, so a transaction may span several. */
    public void execute(String... statements) {
        Stream.of(statements).forEach(this::query);
    }

    public List<Row> query(String sql) {
        List<Row> rows = new ArrayList<>();
        join(connection.query(sql).execute()).forEach(rows::add);
        return rows;
    }

    private static <T> T join(Future<T> future) {
        return future.toCompletionStage()
                .toCompletableFuture()
                .orTimeout(1, TimeUnit.MINUTES)
                .join();
    }

    /** Kills the server. Its folder stays. */
    @Override
    public void close() {
        if (server != null) {
            server.kill();
        }
        join(vertx.close());
    }
}
