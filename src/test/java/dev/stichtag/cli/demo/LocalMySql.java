package dev.stichtag.cli.demo;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.stichtag.store.embedded.LocalServerFailure;
import dev.stichtag.store.embedded.LogTail;
import dev.stichtag.store.embedded.LoopbackPorts;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.mysqlclient.MySQLConnectOptions;
import io.vertx.mysqlclient.MySQLConnection;
import io.vertx.sqlclient.Row;
import java.io.File;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;

/** An installed MySQL or MariaDB server on loopback, with a row binlog and GTIDs. It cannot outlive this process. */
public final class LocalMySql implements AutoCloseable {
    /** The message for a test that is skipped. */
    public static final String ABSENT =
            "MySQL is not installed: put mysqld on the PATH, or its folder in STICHTAG_MYSQL_BIN";

    public static final String MARIADB_ABSENT =
            "MariaDB is not installed: put mariadbd on the PATH, or its folder in STICHTAG_MARIADB_BIN";

    public static final String USER = "stichtag";
    public static final String DATABASE = "bank";

    private final String password = Long.toHexString(new SecureRandom().nextLong());
    private final int port = LoopbackPorts.next();
    private final Vertx vertx = Vertx.vertx();
    private ChildJvm server;
    private MySQLConnection connection;

    private LocalMySql() {}

    public static boolean isInstalled() {
        return mysqld().isPresent();
    }

    public static boolean isMariaDbInstalled() {
        return mariadbd().isPresent();
    }

    /** MariaDB installs a {@code mysqld} too. */
    private static Optional<Path> mysqld() {
        return programs("mysqld", "STICHTAG_MYSQL_BIN")
                .filter(program -> !Files.exists(program.resolveSibling("mariadbd")))
                .findFirst();
    }

    private static Optional<Path> mariadbd() {
        return programs("mariadbd", "STICHTAG_MARIADB_BIN").findFirst();
    }

    private static Stream<Path> programs(String program, String variable) {
        return Stream.of(variable, "PATH")
                .flatMap(
                        name -> Stream.of(System.getenv().getOrDefault(name, "").split(File.pathSeparator)))
                .filter(folder -> !folder.isBlank())
                .map(folder -> Path.of(folder, program).toAbsolutePath())
                .filter(Files::isExecutable);
    }

    /** Makes a new MySQL server in the folder, and returns once it answers. Its time zone is UTC. */
    public static LocalMySql start(Path folder) {
        return start(folder, false);
    }

    public static LocalMySql startMariaDb(Path folder) {
        return start(folder, true);
    }

    private static LocalMySql start(Path folder, boolean mariaDb) {
        LocalMySql mysql = new LocalMySql();
        try {
            Files.createDirectories(folder.resolve("data"));
            Path absolute = folder.toAbsolutePath();
            mysql.launch(absolute, mariaDb ? makeMariaDb(absolute) : makeMySql(absolute));
            return mysql;
        } catch (IOException | RuntimeException e) {
            mysql.close();
            throw new LocalServerFailure("Cannot start " + (mariaDb ? "MariaDB: " : "MySQL: ") + e.getMessage(), e);
        }
    }

    /** Fills the data folder, and returns the command that serves it. */
    private static List<String> makeMySql(Path folder) throws IOException {
        Path program = mysqld().orElseThrow(() -> new LocalServerFailure(ABSENT));
        PathUtils.copyDirectory(emptyData(program), folder.resolve("data"));
        return with(mySqlCommand(program, folder), "--mysqlx=OFF", "--gtid-mode=ON", "--enforce-gtid-consistency=ON");
    }

    private static List<String> mySqlCommand(Path program, Path folder) {
        return command(program, folder, "--innodb-redo-log-capacity=32M", "--innodb-flush-method=nosync");
    }

    /** Making a data folder takes seconds, so the tests' JVMs make one between them, and copy it. */
    private static synchronized Path emptyData(Path program) throws IOException {
        Path folder = Path.of(
                        "target",
                        "empty-mysql-" + Files.getLastModifiedTime(program).toMillis())
                .toAbsolutePath();
        Path done = Files.createDirectories(folder).resolve("done");
        try (FileChannel lock = FileChannel.open(folder.resolve("lock"), CREATE, WRITE)) {
            lock.lock();
            if (!Files.exists(done)) {
                Path data = Files.createDirectories(folder.resolve("data"));
                PathUtils.cleanDirectory(data);
                initialize(folder, with(mySqlCommand(program, folder), "--initialize-insecure"), "");
                // Each copy then gets a server_uuid of its own.
                Files.delete(data.resolve("auto.cnf"));
                Files.move(data, done);
            }
        }
        return done;
    }

    /** Runs the scripts that {@code mariadb-install-db} would, which needs programs of further packages. */
    private static List<String> makeMariaDb(Path folder) throws IOException {
        Path program = mariadbd().orElseThrow(() -> new LocalServerFailure(MARIADB_ABSENT));
        Path base = program.toRealPath().getParent().getParent();
        StringBuilder script =
                new StringBuilder("CREATE DATABASE mysql;\nUSE mysql;\nSET @auth_root_socket = 'root';\n");
        try (Stream<Path> files = Stream.of("share/mariadb", "share/mysql")
                .map(base::resolve)
                .flatMap(share -> Stream.of("mariadb", "mysql")
                        .flatMap(name -> Stream.of("_system_tables.sql", "_system_tables_data.sql")
                                .map(suffix -> share.resolve(name + suffix))))) {
            for (Path file : files.filter(Files::exists).toList()) {
                script.append(Files.readString(file, StandardCharsets.ISO_8859_1));
            }
        }
        List<String> command = command(
                program, folder, "--basedir=" + base, "--innodb-log-file-size=8M", "--character-set-server=utf8mb4");
        initialize(folder, with(command, "--bootstrap"), script.toString());
        return with(command, "--binlog-format=ROW");
    }

    private static List<String> command(Path program, Path folder, String... options) {
        return with(
                List.of(
                        program.toString(),
                        "--no-defaults",
                        "--user=" + System.getProperty("user.name"),
                        "--datadir=" + folder.resolve("data"),
                        "--innodb-buffer-pool-size=32M",
                        "--innodb-doublewrite=OFF",
                        "--innodb-flush-log-at-trx-commit=0",
                        "--performance-schema=OFF"),
                options);
    }

    private static List<String> with(List<String> command, String... options) {
        return Stream.concat(command.stream(), Stream.of(options)).toList();
    }

    private static void initialize(Path folder, List<String> command, String input) throws IOException {
        Path log = folder.resolve("mysql.log");
        Path script = Files.writeString(folder.resolve("bootstrap.sql"), input, StandardCharsets.ISO_8859_1);
        Process process = new ProcessBuilder(command)
                .redirectInput(script.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        if (process.onExit().join().exitValue() != 0) {
            throw new LocalServerFailure("it could not make its data folder.\n" + LogTail.of(log));
        }
    }

    private void launch(Path folder, List<String> command) throws IOException {
        Path setUp = Files.writeString(folder.resolve("init.sql"), """
                SET sql_log_bin = 0;
                ALTER USER root@localhost ACCOUNT LOCK;
                CREATE DATABASE %1$s;
                CREATE USER %2$s@'127.0.0.1' IDENTIFIED BY '%3$s';
                GRANT ALL ON *.* TO %2$s@'127.0.0.1' WITH GRANT OPTION;
                """.formatted(DATABASE, USER, password));
        server = ChildJvm.program(
                "The server",
                folder.resolve("mysql.log"),
                with(
                        command,
                        "--init-file=" + setUp,
                        "--bind-address=127.0.0.1",
                        "--port=" + port,
                        "--socket=mysql.sock",
                        "--skip-name-resolve",
                        "--secure-file-priv=" + Files.createDirectories(folder.resolve("exports")),
                        "--default-time-zone=+00:00",
                        "--server-id=1",
                        "--log-bin=binlog",
                        "--sync-binlog=0"));
        server.launch();
        server.await("answer", this::connect);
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
