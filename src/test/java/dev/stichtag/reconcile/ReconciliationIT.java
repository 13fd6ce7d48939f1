package dev.stichtag.reconcile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.Bank;
import dev.stichtag.cli.demo.LocalConnector;
import dev.stichtag.cli.demo.LocalMySql;
import dev.stichtag.cli.demo.LocalService;
import dev.stichtag.cli.demo.TestStack;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.server.console.Browser;
import dev.stichtag.store.embedded.LocalPostgres;
import dev.stichtag.store.embedded.LoopbackPorts;
import dev.stichtag.value.Fields;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** Reconciliation of PostgreSQL and MySQL behind real Debezium and Kafka, through the packaged service. */
class ReconciliationIT {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final Map<String, String> CONNECTOR = Map.of(
            "decimal.handling.mode",
            "string",
            "key.converter.schemas.enable",
            "false",
            "value.converter.schemas.enable",
            "false",
            "poll.interval.ms",
            TestStack.POLL_INTERVAL_MS,
            "heartbeat.interval.ms",
            "200",
            "heartbeat.action.query",
            "SELECT pg_logical_emit_message(true, 'heartbeat', '')");

    @TempDir
    static Path folder;

    private static TestStack stack;
    private static LocalPostgres store;
    private static @Nullable LocalMySql mysql;
    private static LocalConnector connector;
    private static LocalService service;
    private static Client client;
    private static Bank bank;

    @BeforeAll
    static void start() throws Exception {
        stack = TestStack.start(folder);
        store = Stores.quickToConnect(LocalPostgres.start(folder.resolve("store"), Map.of("fsync", "off")));
        bank = new Bank(stack.source());
        bank.createTables();
        bank.execute("""
                INSERT INTO payments SELECT n, n % 5, 'shop', n, 'settled', NULL, now() FROM generate_series(100, 199) n;
                CREATE ROLE auditor LOGIN PASSWORD 'reads'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO auditor""");
        ProjectFolder project = ProjectFolder.bank(folder.resolve("project"))
                .source("watermark: {settle: 100ms}\nurl: "
                        + stack.sourceUrl().replaceFirst("//.*@", "//auditor:reads@"));
        if (LocalMySql.isInstalled()) {
            mysql = LocalMySql.start(folder.resolve("mysql"));
            mysql.execute(
                    "CREATE TABLE cards (id int PRIMARY KEY, owner int, spent decimal(18,2))",
                    "INSERT INTO cards VALUES (1, 1, 1), (2, 1, 2), (3, 2, 4), (9, 9, 0)");
            project.settings("  shop: {kind: mysql, topic_prefix: shop, watermark: {settle: 100ms}, url: '"
                            + mysql.url() + "'}")
                    .with("contracts/shop/cards.odcs.yaml", """
                            {apiVersion: v3.1.0, kind: DataContract, id: cards, version: 1.0.0, status: active, schema: [{name: cards, physicalName: bank.cards, properties: [
                              {name: id, physicalType: int, primaryKey: true}, {name: owner, physicalType: int}, {name: spent, physicalType: "decimal(18,2)"}]}]}""")
                    .view("owner", "table: cards\nentity: owner\nfeatures: {spent: sum(spent)}");
        }
        service = LocalService.launch(
                project.path(),
                LoopbackPorts.next(),
                Map.of("STICHTAG_STORE_URL", store.url(), "KAFKA_BOOTSTRAP_SERVERS", stack.bootstrapServers()),
                folder.resolve("service.log"));
        connector = stack.startConnector(CONNECTOR);
        client = new Client(service.awaitReady().url());
    }

    @AfterAll
    static void stop() throws SQLException {
        service.close();
        bank.close();
        store.close();
        if (mysql != null) {
            mysql.close();
        }
        stack.close();
    }

    private static JsonValue reconcile(String source) throws InterruptedException {
        JsonValue run = client.reconcile(Fields.of("source", source), state -> {});
        assertThat(run.get("state").text()).as(run.text()).isEqualTo("succeeded");
        return run;
    }

    private static List<JsonValue> differences(JsonValue run) {
        return client.get("/v1/reconciliations/" + run.get("id") + "/differences?limit=1000")
                .get("differences")
                .items();
    }

    private static List<String> rowFaults(JsonValue run) {
        return differences(run).stream()
                .filter(each -> each.get("kind").text().equals("row"))
                .map(each -> each.get("key") + " " + each.get("fault") + " " + each.get("action"))
                .toList();
    }

    /** Repeats work on a thread of its own, until it is closed. */
    private static AutoCloseable repeat(Runnable work) {
        AtomicBoolean running = new AtomicBoolean(true);
        CompletableFuture<Void> done = CompletableFuture.runAsync(
                () -> {
                    while (running.get()) {
                        work.run();
                    }
                },
                task -> new Thread(task).start());
        return () -> {
            running.set(false);
            done.join();
        };
    }

    private static void assertFeaturesEqualTheSources() {
        for (String row : Stores.query(stack.sourceUrl(), """
                SELECT account_id, coalesce(sum(amount) FILTER (WHERE status = 'settled'), 0.00), count(*), max(amount), count(DISTINCT counterparty) FROM payments GROUP BY 1""")) {
            JsonValue answer = client.get("/v1/features/account/" + row.substring(0, row.indexOf('|')));
            assertThat(Stream.of("balance", "payments", "largest_payment", "counterparties")
                            .map(name -> answer.get("values").get(name).text())
                            .collect(Collectors.joining("|", answer.get("entity") + "|", "")))
                    .isEqualTo(row);
        }
    }

    @Test
    void twentyRunsUnderLongTransactionsAndALaggingConsumerRaiseNoAlarm() throws Exception {
        Random random = new Random(1);
        try (Bank busy = new Bank(stack.source());
                Bank slow = new Bank(stack.source());
                AutoCloseable business = repeat(() -> {
                    busy.transact(random);
                    // Faster, and a slow computer spends the test on catching up.
                    busy.execute("SELECT pg_sleep(0.02)");
                });
                AutoCloseable longTransactions = repeat(() -> slow.execute("""
                        BEGIN; UPDATE payments SET amount = amount + 1 WHERE id = 198; SELECT pg_sleep(0.7);
                        SAVEPOINT inner_part; UPDATE payments SET account_id = (account_id + 1) % 5 WHERE id = 199; COMMIT"""));
                // One partition's batches need this row to commit.
                AutoCloseable lag = repeat(
                        () -> Stores.execute(
                                store.url(),
                                "BEGIN; SELECT FROM stichtag.kafka_offset WHERE topic = 'bank.public.payments' AND partition = 0 FOR UPDATE; SELECT pg_sleep(0.5); COMMIT; SELECT pg_sleep(0.3)"))) {
            for (int run = 0; run < 20; run++) {
                JsonValue result = reconcile("bank");
                assertThat(differences(result)).as("run %d", run).isEmpty();
                assertThat(result.get("tables")
                                .get("payments")
                                .get("values_compared")
                                .number())
                        .isPositive();
            }
        }
    }

    @Test
    void lostInsertUpdateAndDeleteAndTwoLossesThatCancelAreFoundAttributedAndRepaired() throws Exception {
        bank.executeUnseen("payments", """
                INSERT INTO payments VALUES (50, 0, 'shop', 1, 'settled', NULL, now());
                UPDATE payments SET status = 'returned' WHERE id = 101;
                DELETE FROM payments WHERE id = 102;
                UPDATE payments SET amount = amount + CASE id WHEN 104 THEN 1 ELSE -1 END WHERE id IN (104, 109)""");

        JsonValue run = reconcile("bank");

        assertThat(rowFaults(run))
                .containsExactly(
                        "101 different repaired",
                        "102 extra repaired",
                        "104 different repaired",
                        "109 different repaired",
                        "50 missing repaired");
        assertThat(differences(run).stream()
                        .filter(each -> each.get("feature").text().equals("balance"))
                        .map(each -> each.get("entity") + " " + each.get("rows")))
                .containsExactlyInAnyOrder("0 [\"50\"]", "1 [\"101\"]", "2 [\"102\"]");
        assertFeaturesEqualTheSources();
        assertThat(differences(reconcile("bank"))).isEmpty();
    }

    @Test
    void afterADroppedSlotOneRunMakesAllFeaturesRightAndASecondFindsNothing() throws Exception {
        reconcile("bank");
        connector.close();
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> Stores.query(
                                stack.sourceUrl(),
                                "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
                        != null);
        bank.execute("""
                UPDATE payments SET amount = amount * 2 WHERE id BETWEEN 120 AND 129; DELETE FROM payments WHERE id BETWEEN 130 AND 134;
                INSERT INTO payments SELECT n, 77, 'gap', 1, 'settled', NULL, now() FROM generate_series(60, 64) n""");
        Map<String, String> anew = new HashMap<>(CONNECTOR);
        anew.putAll(Map.of("slot.name", "second", "snapshot.mode", "no_data"));
        connector = stack.startConnector(anew);
        bank.execute("UPDATE payments SET memo = 'streamed again' WHERE id = 120");

        assertThat(reconcile("bank").get("repaired_rows").number()).isEqualTo(19);
        assertFeaturesEqualTheSources();
        Process command = new ProcessBuilder(
                        System.getProperty("stichtag.launcher"),
                        "reconcile",
                        "--source",
                        "bank",
                        "--url",
                        service.url())
                .start();
        assertThat(new String(command.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                .contains("succeeded", "0 differ, 0 repaired", "Not recomputed: account_activity:returns_7d")
                .doesNotContainPattern("[1-9]\\d* differ");
        assertThat(command.waitFor()).isZero();
    }

    @Test
    void mySqlUnderWritesRaisesNoAlarmAndItsLostChangesAreRepaired() throws Exception {
        Assumptions.assumeTrue(mysql != null, LocalMySql.ABSENT);
        Map<String, String> settings = new HashMap<>(Map.of(
                "connector.class",
                "io.debezium.connector.mysql.MySqlConnector",
                "database.hostname",
                "127.0.0.1",
                "database.port",
                Integer.toString(mysql.port()),
                "database.user",
                LocalMySql.USER,
                "database.password",
                mysql.password(),
                "database.server.id",
                "77",
                "topic.prefix",
                "shop",
                "schema.history.internal",
                "io.debezium.relational.history.MemorySchemaHistory",
                "poll.interval.ms",
                TestStack.POLL_INTERVAL_MS,
                "provide.transaction.metadata",
                "true"));
        settings.putAll(Map.of(
                "name",
                "shop",
                "topic.creation.default.partitions",
                "2",
                "topic.creation.default.replication.factor",
                "1",
                "key.converter",
                "org.apache.kafka.connect.json.JsonConverter",
                "value.converter",
                "org.apache.kafka.connect.json.JsonConverter"));
        try (LocalConnector shop = LocalConnector.start(folder.resolve("shop"), stack.bootstrapServers(), settings)) {
            await().atMost(PATIENCE)
                    .until(() -> client.get("/v1/tables/cards/rows")
                                    .get("rows")
                                    .items()
                                    .size()
                            == 4);
            mysql.execute(
                    "SET sql_log_bin = 0",
                    "UPDATE cards SET spent = 10 WHERE id = 1",
                    "DELETE FROM cards WHERE id = 3",
                    "SET sql_log_bin = 1");
            try (AutoCloseable writes =
                    repeat(() -> mysql.execute("UPDATE cards SET spent = spent + 1 WHERE id = 9", "DO SLEEP(0.01)"))) {
                assertThat(rowFaults(reconcile("shop"))).containsExactly("1 different repaired", "3 extra repaired");
                for (int run = 0; run < 4; run++) {
                    assertThat(differences(reconcile("shop"))).isEmpty();
                }
            }
            assertThat(client.get("/v1/features/owner/1")
                            .get("values")
                            .get("spent")
                            .text())
                    .isEqualTo("12.00");
            mysql.execute("UPDATE cards SET spent = 20 WHERE id = 1");
            await().atMost(PATIENCE)
                    .until(() -> client.get("/v1/features/owner/1")
                            .get("values")
                            .get("spent")
                            .text()
                            .equals("22.00"));
            assertConsoleReconcilesMySqlAndSaysWhyAWatermarkWaits(mysql);
        }
    }

    private static void assertConsoleReconcilesMySqlAndSaysWhyAWatermarkWaits(LocalMySql source) throws Exception {
        try (Browser browser = new Browser()) {
            browser.open(service.url() + "/");
            browser.sees(
                    "main > .stack > .stack > section:last-child",
                    "Source shop",
                    "no later commit has arrived; check the connector");
            source.execute("SET sql_log_bin = 0", "UPDATE cards SET spent = 3 WHERE id = 2", "SET sql_log_bin = 1");
            browser.click("nav a[href$=reconciliation]", 0);
            browser.type("#source", "shop");
            browser.tabTo("Reconcile");
            browser.press(Keys.ENTER, Keys.TAB, Keys.ENTER);
            try (AutoCloseable writes =
                    repeat(() -> source.execute("UPDATE cards SET spent = spent + 1 WHERE id = 9", "DO SLEEP(0.1)"))) {
                browser.sees(
                        "main",
                        "of shop",
                        "Found differences, and repaired 1 row",
                        "cards 2 Different Repaired",
                        "Stream 22.00 Source 23.00");
            }
        }
    }
}
