package dev.stichtag.project.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.Commands;
import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.Bank;
import dev.stichtag.cli.demo.LocalService;
import dev.stichtag.cli.demo.TestStack;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.project.Catalog;
import dev.stichtag.store.embedded.LoopbackPorts;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A source team renames a column under a running connector, and tells nobody. */
class ContractBreakIT {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Duration PAUSE = Duration.ofMillis(300);

    @TempDir
    Path work;

    private Client client;

    @Test
    void renamedColumnBreaksLoudlyAndVersionTwoLosesNothing() throws Exception {
        try (TestStack stack = TestStack.start(work);
                Bank bank = new Bank(stack.source())) {
            bank.createTables();
            ProjectFolder project = new ProjectFolder(work.resolve("project"));
            draftContracts(project, stack);
            project.view("account", view("amount"))
                    .view("customer", "table: customers\nentity: id\nfeatures: {tier: risk_tier}");

            Map<String, String> environment = Map.of(
                    "STICHTAG_STORE_URL",
                    Stores.migrated(),
                    "KAFKA_BOOTSTRAP_SERVERS",
                    stack.bootstrapServers(),
                    // The second service gets its partitions once the killed one's session has run out.
                    "KAFKA_SESSION_TIMEOUT_MS",
                    "3000",
                    "KAFKA_HEARTBEAT_INTERVAL_MS",
                    "500");
            stack.startConnector(suggestedSettings(project));
            Map<Instant, String> truth = new TreeMap<>();

            try (LocalService service = serve(project, environment, "first.log")) {
                Instant before =
                        bank.execute("INSERT INTO payments VALUES (3, 10, 'shop', 7.50, 'settled', NULL, now())");
                truth.put(before, balance(stack, "amount"));
                awaitWatermark("payments", before);
                JsonValue answered = client.get("/v1/features/account/10");

                bank.execute("ALTER TABLE payments RENAME amount TO total");
                for (String change : List.of(
                        "INSERT INTO payments VALUES (4, 10, 'shop', 0.25, 'settled', NULL, now())",
                        "UPDATE payments SET total = total + 1 WHERE id < 3",
                        "DELETE FROM payments WHERE id = 2")) {
                    truth.put(bank.execute(change), balance(stack, "total"));
                }
                Instant last = bank.execute("UPDATE customers SET risk_tier = 'high' WHERE id = 1");
                awaitWatermark("customers", last);

                assertBreakIsLoud(
                        service,
                        stack,
                        project,
                        truth.keySet().stream().skip(1).findFirst().orElseThrow());
                service.close();
                Path first = project.path().resolve("contracts/bank/payments.odcs.yaml");
                project.view("account", view("total"))
                        .with(
                                "contracts/bank/payments-2.odcs.yaml",
                                Files.readString(first)
                                        .replace("1.0.0", "2.0.0")
                                        .replace(
                                                "name: amount",
                                                "name: total\n        customProperties: [{property: renamedFrom, value: amount}]"));

                try (LocalService next = serve(project, environment, "second.log")) {
                    truth.put(bank.execute("UPDATE payments SET total = 3 WHERE id = 4"), balance(stack, "total"));
                    awaitWatermark("payments", Collections.max(truth.keySet()));

                    truth.forEach((instant, balance) -> {
                        JsonValue answer = client.get("/v1/features/account/10?as_of=" + instant);
                        assertThat(answer.get("values").get("balance").text())
                                .as("at %s", instant)
                                .isEqualTo(balance);
                        assertThat(answer.get("caveats").items()).isEmpty();
                    });
                    assertThat(client.get("/v1/status").get("quarantined").number())
                            .isZero();
                    assertThat(client.get("/v1/features/account/10?receipt=" + answered.get("receipt"))
                                    .get("values"))
                            .isEqualTo(answered.get("values"));
                    awaitMetric(next, "stichtag_contract_broken{table=\"payments\"} 0.0");
                }
            }
            assertTopicGivesTheNewShape(stack);
        }
    }

    private static void draftContracts(ProjectFolder project, TestStack stack) {
        Commands.Run run = Commands.run(
                "contract", "init", "--project", project.path(), "--source", "bank", "--source-url", stack.sourceUrl());
        // On a busy computer, it takes long enough to show its progress.
        assertThat(run.err().lines().filter(line -> !line.startsWith("Tables: ")))
                .isEmpty();
    }

    private void assertBreakIsLoud(LocalService service, TestStack stack, ProjectFolder project, Instant firstRefused)
            throws IOException {
        assertThat(table("payments").get("broken").value()).isEqualTo(true);
        assertThat(table("payments").get("holding").text()).contains("amount is gone or renamed");
        assertThat(table("payments").get("quarantined").text()).isEqualTo("{\"column_gone\":3}");
        assertThat(Instant.parse(table("payments").get("watermark").text())).isBefore(firstRefused);
        assertThat(TestPod.caveats(client.get("/v1/features/account/10"))).contains("quarantined_changes");
        assertThat(client.get("/v1/features/customer/1")
                        .get("values")
                        .get("tier")
                        .text())
                .isEqualTo("high");
        assertThat(client.get("/q/health/ready").get("status").text()).isEqualTo("UP");
        assertThat(Files.readAllLines(work.resolve("first.log")).stream().filter(line -> line.contains("ERROR")))
                .singleElement()
                .asString()
                .contains("The contract of payments is broken");
        awaitMetric(service, "stichtag_contract_broken{table=\"payments\"} 1.0");
        assertThat(Commands.run("contract", "diff", "--project", project.path(), "--source-url", stack.sourceUrl())
                        .out())
                .contains("payments.amount is gone or renamed", "affects account.balance");
    }

    private void assertTopicGivesTheNewShape(TestStack stack) throws IOException, InterruptedException {
        Path drafted = work.resolve("drafted");
        ProcessBuilder init = new ProcessBuilder(
                        System.getProperty("stichtag.launcher"),
                        "contract",
                        "init",
                        "--project",
                        drafted.toString(),
                        "--topic",
                        "bank\\..*")
                .redirectErrorStream(true);
        init.environment().put("STICHTAG_JAVA_OPTS", LocalService.QUICK_START);
        init.environment().put("KAFKA_BOOTSTRAP_SERVERS", stack.bootstrapServers());
        Process process = init.start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);

        assertThat(process.waitFor()).as(output).isZero();
        assertThat(output).startsWith("wrote stichtag.yaml");
        Catalog catalog = new ProjectFolder(drafted).load().catalog();
        assertThat(catalog.tables()).containsOnlyKeys("accounts", "customers", "payments");
        assertThat(catalog.table("payments").contract().column("total").type()).isEqualTo(ColumnType.decimal(18, 2));
    }

    /** All but the address, which is the stack's own business, and with heartbeats that suit a test. */
    private static Map<String, String> suggestedSettings(ProjectFolder project) throws IOException {
        Map<String, String> settings = new HashMap<>();
        JsonValue document =
                new JsonValue(Json.parse(Files.readString(project.path().resolve("debezium/bank.json"))));
        Json.object(document.get("config").value()).forEach((name, value) -> settings.put(name, (String) value));
        settings.keySet().removeIf(name -> name.startsWith("database."));
        settings.put("heartbeat.interval.ms", "300");
        return settings;
    }

    private LocalService serve(ProjectFolder project, Map<String, String> environment, String log) throws IOException {

        LocalService service = LocalService.launch(project.path(), LoopbackPorts.next(), environment, work.resolve(log))
                .awaitReady();
        client = new Client(service.url());
        return service;
    }

    private static String view(String column) {
        return "table: payments\nentity: account_id\nfeatures: {balance: sum(" + column + ")}";
    }

    private static String balance(TestStack stack, String column) {
        return Stores.query(stack.sourceUrl(), "SELECT sum(" + column + ") FROM payments WHERE account_id = 10")
                .get(0);
    }

    private JsonValue table(String name) {
        return client.get("/v1/status").get("sources").items().get(0).get("tables").items().stream()
                .filter(table -> table.get("table").text().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private void awaitWatermark(String table, Instant instant) {
        await().atMost(PATIENCE)
                .pollInterval(PAUSE)
                .until(
                        () -> table(table),
                        state -> !state.get("watermark").isNull()
                                && Instant.parse(state.get("watermark").text()).isAfter(instant));
    }

    private static void awaitMetric(LocalService service, String line) {
        await().atMost(PATIENCE).pollInterval(PAUSE).untilAsserted(() -> {
            try (InputStream metrics =
                    URI.create(service.url() + "/q/metrics").toURL().openStream()) {
                // In this format, a comma follows the last label.
                assertThat(new String(metrics.readAllBytes(), StandardCharsets.UTF_8).replace(",}", "}"))
                        .contains(line);
            }
        });
    }
}
