package dev.stichtag.ingest.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.Commands;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.LocalMySql;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.store.StoreWriter;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real sources, and a real Debezium in a child JVM. Each start takes seconds, so a test tells a whole story. */
class CaptureTest {
    private static final String VIEW =
            "table: payments\nentity: account_id\nfeatures: {balance: sum(amount), changes: {over: changes, value: count(*)}}";
    private static final String PAYMENTS =
            "CREATE TABLE payments (id int PRIMARY KEY, account_id int NOT NULL, amount numeric(9,2), updated_at timestamp(6) DEFAULT CURRENT_TIMESTAMP(6))";

    @TempDir
    Path folder;

    private final String store = Stores.migrated();

    private Commands.Run init(String url, Object... options) {
        Commands.Run run = Commands.run(
                Stream.concat(Stream.of("init", folder, "--source", "bank", "--source-url", url), Stream.of(options))
                        .toArray());
        new ProjectFolder(folder).view("account", VIEW);
        return run;
    }

    private void settings(String url, String more) {
        new ProjectFolder(folder)
                .with(
                        "stichtag.yaml",
                        "sources:\n  bank: {kind: %s, url: '%s', watermark: {settle: 200ms}, %s}\nreconciliation: {cron: 'off'}"
                                .formatted(url.startsWith("mysql") ? "mysql" : "postgres", url, more));
    }

    private TestPod pod() {
        return TestPod.start(new ProjectFolder(folder).load(), store);
    }

    private static JsonValue source(TestPod pod) {
        return pod.status().get("sources").items().get(0);
    }

    private static ConditionFactory patiently() {
        return await().atMost(Duration.ofSeconds(90));
    }

    private static void awaitState(TestPod pod, String state) {
        patiently()
                .untilAsserted(
                        () -> assertThat(source(pod).get("capture").get("state").text())
                                .as(source(pod).text())
                                .isEqualTo(state));
    }

    /** The first watermark trails the clock, and so may lie before the snapshot with which history starts. */
    private static Instant caughtUp(TestPod pod) {
        watermarkAfter(pod, Instant.MIN);
        return watermarkAfter(pod, Instant.now());
    }

    /** Also starts the reconciliations that are due, as the schedule would. */
    private static Instant watermarkAfter(TestPod pod, Instant instant) {
        patiently().untilAsserted(() -> {
            pod.services().reconciler().startDue(Instant.now());
            JsonValue watermark = source(pod).get("watermark");
            assertThat(!watermark.isNull() && Instant.parse(watermark.text()).isAfter(instant))
                    .as(source(pod).text())
                    .isTrue();
        });
        return Instant.parse(source(pod).get("watermark").text());
    }

    private static String account(TestPod pod, @Nullable Object asOf, String... features) {
        JsonValue answer = pod.features("account", 1, asOf, features);
        return answer.get("values") + " " + TestPod.caveats(answer);
    }

    private static Stream<ProcessHandle> debeziums() {
        return ProcessHandle.current()
                .children()
                .filter(child -> child.info().commandLine().orElse("").contains("EmbeddedDebezium"));
    }

    private static void runPrinted(String url, String printed) {
        Pattern.compile("Run: (.*;)")
                .matcher(printed)
                .results()
                .forEach(statements -> Stores.execute(url, statements.group(1)));
    }

    @Test
    void printedStatementsLeadToExactHistoryThroughKillsATakeoverAndANewTable() {
        String owner = Stores.create();
        String url = owner.replaceFirst("postgres:\\w+@", "capture_reader:secret@");
        Stores.execute(
                owner,
                PAYMENTS
                        + "; CREATE ROLE capture_reader LOGIN PASSWORD 'secret'; INSERT INTO payments VALUES (1, 1, 10.00), (2, 1, 5.00)");

        String printed = init(url).out();
        assertThat(printed)
                .contains(
                        "ALTER ROLE capture_reader REPLICATION;",
                        "GRANT SELECT ON public.payments",
                        "CREATE PUBLICATION stichtag FOR TABLE public.payments");
        assertThat(folder.resolve("stichtag.yaml"))
                .content()
                .contains("capture: log")
                .doesNotContain("secret");
        assertThat(Commands.run("check", folder, "--source-url", url).err()).contains("CREATE PUBLICATION stichtag");
        settings(url, "capture: log");
        Instant first;
        try (TestPod pod = pod()) {
            awaitState(pod, "failing");
            assertThat(Stores.query(owner, "SELECT FROM pg_publication")).isEmpty();
            runPrinted(owner, printed);
            first = caughtUp(pod);
            assertThat(account(pod, first, "balance")).isEqualTo("{\"balance\":\"15.00\"} []");

            Stores.execute(
                    owner,
                    "UPDATE payments SET amount = 11 WHERE id = 1; COMMIT; UPDATE payments SET amount = 12 WHERE id = 1; DELETE FROM payments WHERE id = 2");
            assertThat(debeziums().filter(ProcessHandle::destroyForcibly)).hasSize(1);
            Stores.execute(owner, "INSERT INTO payments SELECT i, 1, 1 FROM generate_series(10, 5009) i");
            assertThat(account(pod, caughtUp(pod))).isEqualTo("{\"balance\":\"5012.00\",\"changes\":5003} []");
            assertThat(source(pod).get("capture").get("retained_bytes").number())
                    .isPositive();
            slotWaitsForTheStore(owner);
        }

        Stores.execute(
                owner,
                "CREATE TABLE fees (id int PRIMARY KEY, fee int); INSERT INTO fees VALUES (1, 7), (2, 8); GRANT SELECT ON fees TO capture_reader");
        assertThat(Commands.run("contract", "init", "--project", folder, "--table", "fees")
                        .out())
                .contains("stichtag check");
        runPrinted(owner, Commands.run("check", folder).err());
        Stores.execute(owner, "UPDATE fees SET fee = 9 WHERE id = 2; UPDATE payments SET amount = 13 WHERE id = 1");
        Instant beforeItsSnapshot = Instant.now();
        try (TestPod pod = pod()) {
            assertThat(account(pod, caughtUp(pod))).isEqualTo("{\"balance\":\"5013.00\",\"changes\":5004} []");
            assertThat(pod.rows("fees", null).values())
                    .extracting(row -> row.get("fee").text())
                    .containsExactly("7", "9");
            assertThat(TestPod.caveats(TestPod.wire(
                            pod.services().reads().rows().page("fees", TestPod.when(beforeItsSnapshot), null, 10))))
                    .containsExactly("before_history");
            assertThat(pod.value("account", 1, "balance", first)).isEqualTo("15.00");
        }
        assertThat(debeziums()).isEmpty();
        assertThat(Commands.run("capture", "drop-slot", "bank", "--project", folder, "--force")
                        .out())
                .contains("Dropped the replication slot stichtag.");
    }

    private void slotWaitsForTheStore(String source) {
        try (Connection connection = Stores.connect(store);
                Statement lock = connection.createStatement()) {
            lock.execute("BEGIN; SELECT FROM stichtag.capture FOR UPDATE");
            String stored = Stores.query(store, "SELECT position::jsonb ->> 'lsn' FROM stichtag.capture")
                    .get(0);
            await().during(Duration.ofMillis(2500))
                    .untilAsserted(() -> assertThat(Stores.query(
                                    source,
                                    "SELECT confirmed_flush_lsn - '0/0' <= " + stored
                                            + " FROM pg_replication_slots WHERE slot_name = 'stichtag'"))
                            .containsExactly("t"));
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Test
    void polledProjectMovesToTheLogAndALostSlotIsLoudUntilANewSnapshot() {
        String url = Stores.create();
        Stores.execute(
                url,
                PAYMENTS
                        + "; INSERT INTO payments SELECT i, 1, 1 FROM generate_series(1, 100) i; CREATE PUBLICATION stichtag FOR TABLE payments");
        init(url, "--poll", "1s");
        settings(url, "topic_prefix: bank, poll: {every: 100ms}");
        Instant polled;
        int polledChanges;
        try (TestPod pod = pod()) {
            polled = caughtUp(pod);
            polledChanges = Integer.parseInt(pod.value("account", 1, "changes", null));
        }
        Stores.execute(
                url,
                "DELETE FROM payments WHERE id = 1; UPDATE payments SET amount = 3 WHERE id = 2; COMMIT; SELECT pg_create_physical_replication_slot('moved')");
        settings(url, "capture: log, debezium: {slot.name: moved}");
        try (TestPod pod = pod()) {
            awaitState(pod, "failing");
            assertThat(source(pod).get("capture").get("problem").text()).contains("moved was not made by this store");
            Stores.execute(url, "SELECT pg_drop_replication_slot('moved')");

            assertThat(account(pod, caughtUp(pod), "balance"))
                    .startsWith("{\"balance\":\"101.00\"}")
                    .doesNotContain("lossy_source");
            assertThat(pod.value("account", 1, "changes", null))
                    .as("the update and the delete")
                    .isEqualTo(Integer.toString(polledChanges + 2));
            assertThat(account(pod, polled, "balance"))
                    .isEqualTo("{\"balance\":\"100.00\"} [lossy_source, before_repair]");

            assertThat(Commands.run("capture", "drop-slot", "bank", "--project", folder)
                            .err())
                    .contains("--force");
            Commands.run("capture", "drop-slot", "bank", "--project", folder, "--force");
            Stores.execute(url, "DELETE FROM payments WHERE id = 3; INSERT INTO payments VALUES (101, 1, 50)");
            awaitState(pod, "lost");
            await().untilAsserted(() -> assertThat(source(pod).get("holding").text())
                    .contains("slot moved is gone", "stichtag capture snapshot bank"));
            assertThat(account(pod, null, "balance")).contains("101.00", "lossy_source");

            pod.services().capture(pod.services().project().source("bank")).snapshotAnew();
            assertThat(account(pod, caughtUp(pod), "balance"))
                    .startsWith("{\"balance\":\"150.00\"}")
                    .doesNotContain("lossy_source");
        }
        Commands.run("capture", "drop-slot", "bank", "--project", folder, "--force");
    }

    @Test
    void runThatWasOvertakenOrWhoseBatchesAreLostStoresNothing() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            StoreWriter writer = pod.services().store();
            CaptureState state =
                    new CaptureState(writer, pod.services().catalog().sourceId("bank"), List.of());
            CaptureState.Claim overtaken = state.claim();
            CaptureState.Claim newer = state.claim();
            BiConsumer<CaptureState.Claim, Integer> write = (claim, step) -> writer.await(writer.transact(
                    batch -> state.advance(batch, claim, step, "at " + step, List.of("ddl " + step), step - 1)));

            write.accept(newer, 1);
            write.accept(newer, 1);

            assertThatThrownBy(() -> write.accept(overtaken, 2)).isInstanceOf(CaptureState.Fenced.class);
            assertThatThrownBy(() -> write.accept(newer, 3)).isInstanceOf(CaptureState.Fenced.class);
            assertThat(state.claim().position()).isEqualTo("at 1");
            assertThat(state.schemaHistory()).containsExactly("ddl 1");
        }
    }

    @Test
    void quietMySqlMovesTheWatermarkAndItsSchemaHistoryOutlivesThePod(@TempDir Path server) {
        Assumptions.assumeTrue(LocalMySql.isInstalled(), LocalMySql.ABSENT);
        try (LocalMySql mysql = LocalMySql.start(server)) {
            mysql.execute(
                    PAYMENTS,
                    "INSERT INTO payments (id, account_id, amount) VALUES (1, 1, 10.00)",
                    "SET GLOBAL binlog_row_image = MINIMAL",
                    "CREATE USER reader@'127.0.0.1' IDENTIFIED BY 'secret'",
                    "GRANT SELECT ON bank.* TO reader@'127.0.0.1'");
            String url = mysql.url().replaceFirst("//.*@", "//reader:secret@");
            String printed = init(url).out();
            assertThat(printed)
                    .contains(
                            "SET PERSIST binlog_row_image = 'FULL';",
                            "GRANT RELOAD, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO 'reader'@'127.0.0.1';");
            Pattern.compile(": ((SET|GRANT) .*);")
                    .matcher(printed)
                    .results()
                    .forEach(statement -> mysql.execute(statement.group(1)));
            settings(url, "capture: log");
            try (TestPod pod = pod()) {
                caughtUp(pod);
                mysql.execute("UPDATE payments SET amount = 11.50");
                assertThat(account(pod, caughtUp(pod))).isEqualTo("{\"balance\":\"11.50\",\"changes\":1} []");
            }
            mysql.execute(
                    "UPDATE payments SET amount = 12",
                    "ALTER TABLE payments ADD note text FIRST",
                    "FLUSH BINARY LOGS",
                    "UPDATE payments SET amount = 13");
            try (TestPod pod = pod()) {
                assertThat(account(pod, caughtUp(pod))).isEqualTo("{\"balance\":\"13.00\",\"changes\":3} []");
            }
            mysql.execute("FLUSH BINARY LOGS");
            await().until(() -> {
                mysql.execute("PURGE BINARY LOGS TO 'binlog.000003'", "FLUSH BINARY LOGS");
                return !mysql.query("SHOW BINARY LOGS").get(0).getString(0).matches(".*[12]");
            });
            try (TestPod pod = pod()) {
                awaitState(pod, "lost");
            }
        }
    }
}
