package dev.stichtag.source.debezium;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.LocalMySql;
import dev.stichtag.cli.demo.LocalService;
import dev.stichtag.cli.demo.Stack;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.store.embedded.LoopbackPorts;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.HashKey;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Real databases, read by many differently configured connectors in one worker, into one service. The service reaches
 * Kafka through TLS and SASL alone. Every value comes once in a snapshot and once through the log.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RealStreamsIT {
    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("stichtag.patience", 90));
    private static final String FLATTEN = "transforms.flat.type=io.debezium.transforms.ExtractNewRecordState";
    private static final String MARIADB = "mariadb";
    private static final String HASH_KEY = "the key of the real streams' test";
    private static final List<String> CARD_COLUMNS = List.of(
            "number varchar(19)",
            "pin varchar(12)",
            "credit int | logicalType: integer, logicalTypeOptions: {minimum: 0}");
    private static final List<String> SECRETS =
            List.of("4111111111111111", "5500005555555559", "3400000000000099", "pin-73519046", "pin-20846153");

    private final MockRegistry registry = new MockRegistry();
    private final Deque<AutoCloseable> running = new ArrayDeque<>(List.of(registry));
    private final String store = Stores.migrated();
    private Path folder;
    private SecuredBroker broker;
    private PostgresTables postgres;

    /** By the name of a capture, if its server is installed. */
    private final Map<String, MySqlTables> mysql = new HashMap<>();

    private Client service;
    private Instant changedAt;

    /** Between them, every decimal, time and binary mode, with schemas and without. */
    Stream<Capture> modes() {
        return Stream.of(
                        "precise adaptive bytes",
                        "string adaptive_time_microseconds base64",
                        "precise isostring hex",
                        "string microseconds base64-url-safe",
                        "double connect bytes",
                        "double nanoseconds hex")
                .map(modes -> modes.split(" "))
                .map(modes -> Capture.of(
                        modes[1],
                        "decimal.handling.mode=" + modes[0],
                        "time.precision.mode=" + modes[1],
                        "binary.handling.mode=" + modes[2],
                        "interval.handling.mode=" + (modes[0].equals("string") ? "string" : "numeric"),
                        "hstore.handling.mode=" + (modes[0].equals("string") ? "map" : "json")))
                .flatMap(capture -> Stream.of(capture, capture.withoutSchemas(capture.name() + "_bare")));
    }

    Stream<Capture> shapes() {
        return Stream.of(
                Capture.of(
                        "flat_fields",
                        "transforms=flat",
                        FLATTEN,
                        "transforms.flat.add.fields=op,lsn:position,txId,source.ts_us,ts_us",
                        "transforms.flat.delete.tombstone.handling.mode=rewrite"),
                Capture.of("", "transforms=flat", FLATTEN, "transforms.flat.add.headers=op,lsn,txId,source.ts_ms,ts_ms")
                        .withoutSchemas("flat_headers"),
                Capture.of(
                                "merged",
                                "transforms=route",
                                "transforms.route.type=io.debezium.transforms.ToLogicalTopicRouter",
                                "transforms.route.topic.regex=merged\\.public\\..*",
                                "transforms.route.topic.replacement=ledger.all")
                        .readWith("topics: 'ledger\\..*'"),
                Capture.of("avro_headers").inAvro(registry).readWith("registry: " + registry.url() + MockRegistry.V2),
                Capture.of("avro_references")
                        .inAvro(registry, "headers.enabled=false", "dereference-schema=false")
                        .with("field.name.adjustment.mode=avro_unicode")
                        .readWith("registry: " + registry.url() + MockRegistry.V2),
                Capture.of("avro_confluent")
                        .inAvro(registry, "headers.enabled=false", "as-confluent=true", "use-id=contentId")
                        .readWith("registry: " + registry.url()));
    }

    Stream<Capture> postgresCaptures() {
        return Stream.concat(modes(), shapes());
    }

    Stream<Capture> mysqlCaptures() {
        Capture precise = Capture.of(
                "",
                "bigint.unsigned.handling.mode=precise",
                "binary.handling.mode=hex",
                "decimal.handling.mode=string");
        return Stream.of(
                Capture.of("mysql"),
                Capture.of("").withoutSchemas("mysql_bare"),
                precise.withoutSchemas("mysql_precise"),
                Capture.of(MARIADB, "connector.class=io.debezium.connector.mariadb.MariaDbConnector"));
    }

    private static List<String> tables(Capture capture) {
        if (!capture.settings().containsKey("decimal.handling.mode")) {
            return List.of("samples", "documents", "extremes", "cards");
        }
        return capture.settings().get("decimal.handling.mode").equals("double")
                ? List.of("samples", "documents")
                : List.of("samples", "documents", "extremes");
    }

    @BeforeAll
    void streamEverything(@TempDir Path work) throws Exception {
        folder = work;
        broker = new SecuredBroker(folder);
        CompletableFuture<LocalMySql> starting = CompletableFuture.supplyAsync(
                () -> LocalMySql.isInstalled() ? LocalMySql.start(folder.resolve("mysql")) : null);
        CompletableFuture<LocalMySql> startingMariaDb = CompletableFuture.supplyAsync(
                () -> LocalMySql.isMariaDbInstalled() ? LocalMySql.startMariaDb(folder.resolve(MARIADB)) : null);
        Stack stack = own(Stack.start(folder, broker.brokerSettings()));
        broker.addUser(stack.bootstrapServers());
        Map<String, String> environment = new HashMap<>(broker.environment());
        environment.putAll(Map.of("STICHTAG_STORE_URL", store, "STICHTAG_HASH_KEY", HASH_KEY));

        List<Consumer<String>> sources = new ArrayList<>(List.of(sql -> Stores.execute(stack.sourceUrl(), sql)));
        List<Map<String, String>> connectors = new ArrayList<>();
        postgres = new PostgresTables(stack.sourceUrl());
        postgres.create();
        postgresCaptures().forEach(capture -> connectors.add(stack.connectorSettings(postgresSettings(capture))));
        for (CompletableFuture<LocalMySql> each : List.of(starting, startingMariaDb)) {
            LocalMySql server = each.join();
            if (server != null) {
                MySqlTables tables = new MySqlTables(own(server));
                tables.create();
                if (each == starting) {
                    server.execute("SET binlog_rows_query_log_events = ON");
                }
                sources.add(server::execute);
                mysqlCaptures()
                        .filter(capture -> capture.name().equals(MARIADB) == (each == startingMariaDb))
                        .forEach(capture -> {
                            mysql.put(capture.name(), tables);
                            connectors.add(tables.connectorSettings(capture, 100 + connectors.size()));
                        });
            }
        }
        sources.forEach(source -> {
            source.accept("CREATE TABLE cards (number varchar(19) PRIMARY KEY, pin varchar(12), credit int)");
            source.accept("INSERT INTO cards VALUES ('4111111111111111', 'pin-73519046', 1)");
        });
        stack.startConnectors(connectors, List.of(converters()));
        // Only now, or it would join its group anew for each few of the snapshots' topics.
        LocalService served = own(LocalService.launch(
                project().path(), LoopbackPorts.next(), environment, folder.resolve("service.log")));
        service = new Client(served.awaitReady().url());

        awaitSnapshots();
        postgres.change();
        mysql.values().stream().distinct().forEach(MySqlTables::change);
        changedAt = Instant.now();
        sources.forEach(source -> {
            source.accept("INSERT INTO cards VALUES ('5500005555555559', 'pin-20846153', -1)");
            source.accept("UPDATE cards SET number = '3400000000000099' WHERE credit = 1");
        });
        // A watermark stays a second behind the newest commit, so the sources go on committing.
        await().atMost(PATIENCE).pollInterval(Duration.ofSeconds(1)).untilAsserted(() -> {
            sources.forEach(source -> source.accept("UPDATE cards SET credit = credit + 1 WHERE credit > 0"));
            Stores.execute(stack.sourceUrl(), "UPDATE samples SET edits = NULL WHERE id = 3");
            assertThat(sourcesPastTheChanges())
                    .containsAll(streamed().map(Capture::name).toList());
        });
    }

    private <T extends AutoCloseable> T own(T closeable) {
        running.push(closeable);
        return closeable;
    }

    @AfterAll
    void stop() throws Exception {
        for (AutoCloseable each : running) {
            each.close();
        }
    }

    private static Map<String, String> postgresSettings(Capture capture) {
        return capture.with(
                        "slot.name=" + capture.name(),
                        "poll.interval.ms=250",
                        "heartbeat.interval.ms=0",
                        "topic.creation.default.partitions=1",
                        "table.include.list=public\\.(" + String.join("|", tables(capture)) + ")")
                .settings();
    }

    /** Apicurio's and MariaDB's jars, which the build has copied, and the entry by which the worker finds its converter. */
    private static Path converters() throws IOException {
        Path jars = Path.of(System.getProperty("stichtag.home")).resolveSibling("test-converters");
        try (ZipOutputStream jar = new ZipOutputStream(Files.newOutputStream(jars.resolve("services.jar")))) {
            jar.putNextEntry(new ZipEntry("META-INF/services/org.apache.kafka.connect.storage.Converter"));
            jar.write("io.apicurio.registry.utils.converter.AvroConverter".getBytes(StandardCharsets.UTF_8));
        }
        return jars;
    }

    private ProjectFolder project() {
        ProjectFolder project = new ProjectFolder(folder.resolve("project"));
        StringBuilder settings = new StringBuilder("sources:\n");
        postgresCaptures().forEach(capture -> {
            settings.append(capture.source("postgres"));
            tables(capture)
                    .forEach(table -> contract(
                            project,
                            capture,
                            "public",
                            table,
                            table.equals("cards") ? CARD_COLUMNS : PostgresTables.columns(table)));
        });
        mysqlCaptures().forEach(capture -> {
            settings.append(capture.source("mysql"));
            contract(project, capture, LocalMySql.DATABASE, "samples", MySqlTables.columns());
            contract(project, capture, LocalMySql.DATABASE, "cards", CARD_COLUMNS);
        });
        settings.append("tables:\n");
        Stream.concat(shapes(), mysqlCaptures())
                .forEach(capture -> settings.append("  " + capture.table("cards")
                        + ": {hash: number, drop: pin, hash_key: '${STICHTAG_HASH_KEY}'}\n"));
        return project.with("stichtag.yaml", settings.toString());
    }

    private static void contract(
            ProjectFolder project, Capture capture, String schema, String table, List<String> columns) {
        project.with(
                "contracts/" + capture.name() + "/" + table + ".odcs.yaml",
                ContractTexts.of(capture.table(table), schema + "." + table, "1.0.0", columns));
    }

    private Stream<Capture> streamed() {
        return Stream.concat(postgresCaptures(), mysqlCaptures().filter(capture -> mysql.containsKey(capture.name())));
    }

    private void awaitSnapshots() {
        List<Capture> waiting = new ArrayList<>(streamed().toList());
        await().atMost(PATIENCE).pollInterval(Duration.ofMillis(500)).untilAsserted(() -> {
            while (!waiting.isEmpty() && !rows(waiting.get(0), "samples").isEmpty()) {
                waiting.remove(0);
            }
            assertThat(waiting).isEmpty();
        });
    }

    private List<String> sourcesPastTheChanges() {
        return service.get("/v1/status").get("sources").items().stream()
                .filter(source -> !source.get("watermark").isNull()
                        && Instant.parse(source.get("watermark").text()).isAfter(changedAt))
                .map(source -> source.get("source").text())
                .toList();
    }

    private List<JsonValue> rows(Capture capture, String table) {
        return service.get("/v1/tables/" + capture.table(table) + "/rows").get("rows").items().stream()
                .map(row -> row.get("values"))
                .toList();
    }

    private List<String> quarantined(Capture capture, String table) {
        return Stores.query(store, """
                SELECT q.cause, q.detail FROM stichtag.quarantine q JOIN stichtag.source_table t ON t.id = q.table_id
                WHERE t.name = '%s'""".formatted(capture.table(table)));
    }

    @ParameterizedTest
    @MethodSource("postgresCaptures")
    void postgresRowsAreServedAsTheSourceHasThem(Capture capture) {
        List<String> faults = new ArrayList<>();
        for (String table : tables(capture)) {
            if (!table.equals("cards")) {
                faults.addAll(quarantined(capture, table));
                postgres.differences(table, rows(capture, table)).forEach(each -> faults.add(table + " " + each));
            }
        }
        // In these modes Debezium fails to convert its own placeholder, and sends a null that nothing tells from a real
        // one.
        String lost =
                capture.settings().getOrDefault("binary.handling.mode", "").startsWith("base64")
                        ? "blob"
                        : capture.name().matches("(connect|isostring).*") ? "days" : "";
        faults.removeIf(fault -> fault.matches("documents (23|31)\\|" + lost + "\\|.*served as null"));
        assertThat(faults).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("mysqlCaptures")
    void mysqlRowsAreServedAsTheSourceHasThem(Capture capture) {
        assumeTrue(
                mysql.containsKey(capture.name()),
                capture.name().equals(MARIADB) ? LocalMySql.MARIADB_ABSENT : LocalMySql.ABSENT);
        assertThat(quarantined(capture, "samples")).isEmpty();
        assertThat(mysql.get(capture.name()).differences(rows(capture, "samples")))
                .isEmpty();
    }

    @Test
    void mysqlChangesNameTheirGtid() {
        assumeTrue(mysql.containsKey("mysql"), LocalMySql.ABSENT);
        assertThat(service.get("/v1/tables/mysql_samples/rows/22/history").text())
                .containsPattern("[0-9a-f-]{36}:\\d+");
    }

    @Test
    void comparisonNoticesAWrongValueAndAMissingRow() {
        List<JsonValue> served = new ArrayList<>(rows(Capture.of("adaptive"), "samples"));
        served.remove(served.size() - 1);
        requireNonNull(Json.object(served.get(0).value())).put("fixed", "12.31");

        assertThat(postgres.differences("samples", served)).hasSize(2);
    }

    @Test
    void protectedValuesReachNeitherTheStoreNorTheLog() throws IOException {
        String hash = new HashKey(HASH_KEY).hash(ColumnType.TEXT, "3400000000000099");
        Stream.concat(shapes(), mysqlCaptures().filter(capture -> mysql.containsKey(capture.name())))
                .forEach(capture -> {
                    assertThat(rows(capture, "cards"))
                            .as(capture.name())
                            .extracting(row -> row.get("number").text() + " "
                                    + row.get("pin").text())
                            .containsExactly(hash + " null");
                    assertThat(quarantined(capture, "cards"))
                            .as(capture.name())
                            .containsExactly("rule|credit must be at least 0");
                });
        String log = Files.readString(folder.resolve("service.log"));

        assertThat(Traces.found(Traces.ofTables(store) + log, SECRETS)).isEmpty();
        assertThat(log).contains("Quarantined").doesNotContain(HASH_KEY, broker.password());
    }

    @Test
    void samplingTheEndOffsetsLogsNothing() throws IOException {
        assertThat(Files.readString(folder.resolve("service.log"))).doesNotContain("no longer assigned");
    }

    @Test
    void noRecordIsUnreadable() {
        assertThat(Stores.query(
                        store, "SELECT kafka_topic, detail FROM stichtag.quarantine WHERE cause = 'unreadable'"))
                .isEmpty();
    }
}
