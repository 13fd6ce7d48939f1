package dev.stichtag.store.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stichtag.harness.Jvms;
import dev.stichtag.harness.Stores;
import dev.stichtag.store.embedded.PostgresPrograms.Account;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalPostgresTest {
    @TempDir
    Path data;

    @Test
    void serverIsDurablePrivateAndKeepsValuesOutOfItsLog() throws Exception {
        Path awkward = data.resolve("it's a $folder");
        try (LocalPostgres postgres = LocalPostgres.start(awkward, Map.of("application_name", "it's \\ me"))) {
            String url = postgres.url();
            assertThat(query(url, "show fsync")).isEqualTo("on");
            assertThat(query(url, "show synchronous_commit")).isEqualTo("on");
            assertThat(query(url, "show server_encoding")).isEqualTo("UTF8");
            assertThat(query(url, "show listen_addresses")).isEqualTo("127.0.0.1");
            assertThat(query(url, "show unix_socket_directories")).isEmpty();
            assertThat(query(url, "select setting from pg_file_settings where name = 'application_name'"))
                    .isEqualTo("it's \\ me");

            Path passwordFile = awkward.resolve("password");
            assertThat(URI.create(postgres.url()).getUserInfo())
                    .isEqualTo("postgres:" + Files.readString(passwordFile).strip());
            assertThat(Files.getPosixFilePermissions(passwordFile))
                    .isEqualTo(PosixFilePermissions.fromString("rw-------"));
            assertThatThrownBy(() -> query(url.replace("@", "wrong@"), "select 1"))
                    .hasMessageContaining("authentication failed");
            assertThatThrownBy(() -> query(url, "select 'an-iban'::int")).hasMessageContaining("an-iban");
        }
        assertThat(awkward.resolve("postgres.log"))
                .content()
                .contains("ready to accept connections")
                .doesNotContain("an-iban");
    }

    @Test
    void rowsAndTheAddressSurviveAnOutageAndANewStart() throws Exception {
        String url;
        try (LocalPostgres postgres = LocalPostgres.start(data, Map.of())) {
            url = postgres.url();
            keep(url, "before");
            postgres.stop();
            assertThatThrownBy(() -> kept(url)).hasMessageContaining("refused");
            postgres.restart();
            assertThat(kept(url)).isEqualTo("before");
        }
        assertThat(data.resolve("cluster/postmaster.pid")).doesNotExist();
        try (LocalPostgres postgres = LocalPostgres.start(data, Map.of())) {
            assertThat(postgres.url()).isEqualTo(url);
            assertThat(kept(url)).isEqualTo("before");
        }
    }

    @Test
    void killedServerIsStartedAgainAndARunningOneIsLeftAlone() throws Exception {
        try (LocalPostgres postgres = LocalPostgres.start(data, Map.of())) {
            keep(postgres.url(), "before");
            Path pidFile = data.resolve("cluster/postmaster.pid");
            String pid = Files.readAllLines(pidFile).get(0);
            postgres.keepRunning();
            assertThat(Files.readAllLines(pidFile).get(0)).isEqualTo(pid);

            ProcessHandle.of(Long.parseLong(pid)).orElseThrow().destroyForcibly();

            await().atMost(Duration.ofMinutes(1))
                    .ignoreException(LocalServerFailure.class)
                    .until(() -> {
                        postgres.keepRunning();
                        return !Files.readAllLines(pidFile).get(0).equals(pid);
                    });
            assertThat(kept(postgres.url())).isEqualTo("before");
        }
    }

    @Test
    void folderInUseIsRefusedInThisProcessAndInAnother() throws Exception {
        String refusal = "is in use by process " + ProcessHandle.current().pid();
        try (LocalPostgres postgres = LocalPostgres.start(data, Map.of())) {
            assertThatThrownBy(() -> LocalPostgres.start(data, Map.of()))
                    .isInstanceOf(LocalServerFailure.class)
                    .hasMessageContaining(refusal);
            Process rival = startOwner();
            try {
                assertThat(firstLine(rival)).contains(refusal);
            } finally {
                rival.destroyForcibly();
            }
            assertThat(query(postgres.url(), "select 1")).isEqualTo("1");
        }
    }

    @Test
    void serverEndsWhenItsOwnerIsKilled() throws Exception {
        Process owner = startOwner();
        try {
            assertThat(query(firstLine(owner), "select 1")).isEqualTo("1");
        } finally {
            owner.destroyForcibly().waitFor();
        }
        await().untilAsserted(
                        () -> assertThat(data.resolve("cluster/postmaster.pid")).doesNotExist());
    }

    @Test
    void serverOrphanedWithItsGuardIsReplacedAtTheNextStart() throws Exception {
        Process owner = startOwner();
        String orphanUrl;
        try {
            orphanUrl = firstLine(owner);
            keep(orphanUrl, "committed");
            owner.children().forEach(ProcessHandle::destroyForcibly);
        } finally {
            owner.destroyForcibly().waitFor();
        }
        assertThat(kept(orphanUrl)).isEqualTo("committed");
        String startTime = "select pg_postmaster_start_time()";
        String orphanStarted = query(orphanUrl, startTime);

        try (LocalPostgres postgres = LocalPostgres.start(data, Map.of())) {
            assertThat(kept(postgres.url())).isEqualTo("committed");
            assertThat(query(postgres.url(), startTime)).isNotEqualTo(orphanStarted);
        }
    }

    @Test
    void programThatGotADeadServersProcessIdIsLeftAlone() throws Exception {
        LocalPostgres.start(data, Map.of()).close();
        Process bystander = new ProcessBuilder("cat").start();
        try {
            Files.writeString(data.resolve("cluster/postmaster.pid"), bystander.pid() + "\n");
            try (LocalPostgres postgres = LocalPostgres.start(data, Map.of())) {
                assertThat(query(postgres.url(), "select 1")).isEqualTo("1");
            }
            assertThat(bystander.isAlive()).isTrue();
        } finally {
            bystander.destroyForcibly();
        }
    }

    @Test
    void failedStartSaysWhyAndFreesTheFolder() throws Exception {
        assertThatThrownBy(() -> LocalPostgres.start(data, Map.of("wal_level", "loud")))
                .isInstanceOf(LocalServerFailure.class)
                .hasMessageContainingAll("PostgreSQL did not start", "wal_level");
        assertThatThrownBy(() -> LocalPostgres.start(data, Map.of(), data))
                .hasMessageContainingAll("has no program named postgres", "STICHTAG_POSTGRES_BIN");
        Files.writeString(data.resolve("cluster/PG_VERSION"), "12\n");
        assertThatThrownBy(() -> LocalPostgres.start(data, Map.of())).hasMessageContaining("belongs to PostgreSQL 12");
    }

    @Test
    void rootWithoutUserNamespacesRunsTheServerAsNobody() throws Exception {
        assumeTrue(PostgresPrograms.isRoot(), "only root changes its account");
        try (LocalPostgres postgres = LocalPostgres.start(data, Map.of())) {
            keep(postgres.url(), "handed over");
        }
        PostgresPrograms programs;
        try {
            programs = PostgresPrograms.find(
                    PostgresBinaries.locate(), data, List.of(Account.NOBODY, Account.NOBODY_WITH_FILE_ACCESS));
        } catch (LocalServerFailure e) {
            programs = abort("setpriv is missing or not allowed: " + e.getMessage());
        }
        try (LocalPostgres postgres = LocalPostgres.start(PostgresFolder.claim(data), Map.of(), programs)) {
            assertThat(kept(postgres.url())).isEqualTo("handed over");
            assertThat(Files.getAttribute(data.resolve("cluster/postmaster.pid"), "unix:uid"))
                    .isEqualTo(65_534);
        }
        Path fresh = data.resolve("fresh");
        try (LocalPostgres postgres = LocalPostgres.start(PostgresFolder.claim(fresh), Map.of(), programs)) {
            assertThat(query(postgres.url(), "select 1")).isEqualTo("1");
        }
    }

    @Test
    void buildWithoutBinariesAsksForAStoreAddress() {
        assertThatThrownBy(() -> PostgresBinaries.bundled(null, data)).hasMessageContaining("STICHTAG_STORE_URL");
        assertThatThrownBy(() -> PostgresBinaries.bundled(data.toString(), data))
                .hasMessageContaining("STICHTAG_STORE_URL");
    }

    @Test
    void simultaneousUnpackingLeavesOneWholeCopy() {
        String home = System.getProperty("stichtag.home");
        CompletableFuture<Path> other = CompletableFuture.supplyAsync(() -> PostgresBinaries.bundled(home, data));
        Path bin = PostgresBinaries.bundled(home, data);

        assertThat(other.join()).isEqualTo(bin);
        assertThat(bin.resolve("postgres")).isExecutable();
        assertThat(data.toFile().list()).hasSize(1);
    }

    /** A process that prints its server's address, or why it has none, and then waits. */
    static final class Owner {
        public static void main(String[] arguments) throws IOException {
            try (LocalPostgres postgres = LocalPostgres.start(Path.of(arguments[0]), Map.of())) {
                System.out.println(postgres.url());
                System.in.read();
            } catch (LocalServerFailure e) {
                System.out.println(e.getMessage());
            }
        }
    }

    private Process startOwner() throws IOException {
        return Jvms.java(
                        "-Dstichtag.home=" + System.getProperty("stichtag.home"),
                        "-cp",
                        System.getProperty("java.class.path"),
                        Owner.class.getName(),
                        data.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static String firstLine(Process process) throws IOException {
        return process.inputReader(StandardCharsets.UTF_8).readLine();
    }

    private static void keep(String url, String note) throws SQLException {
        try (Connection connection = Stores.connect(url);
                Statement statement = connection.createStatement()) {
            statement.execute("create table kept as select '" + note + "'::text as note");
        }
    }

    private static String kept(String url) throws SQLException {
        return query(url, "select note from kept");
    }

    private static String query(String url, String sql) throws SQLException {
        try (Connection connection = Stores.connect(url);
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            rows.next();
            return rows.getString(1);
        }
    }
}
