package dev.stichtag.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.Stack;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.store.embedded.LocalPostgres;
import dev.stichtag.store.embedded.LoopbackPorts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The servers that all contenders share: a source, a broker and a durable PostgreSQL. */
final class Rig implements AutoCloseable {
    static final int CHANGES = Integer.getInteger("stichtag.changes", 1_000_000);
    static final String LAUNCHER = System.getProperty("stichtag.launcher");
    static final int RUNS = Integer.getInteger("stichtag.runs", 3);

    final Path folder;
    final Figures figures = new Figures();
    final Stack stack;

    private final LocalPostgres postgres;
    private int names;

    /** How much of the example bank is served. */
    enum Views {
        ONE,
        ALL,
        ALL_AND_INDEX
    }

    /** One packaged service. */
    record Service(Measured process, String url) implements AutoCloseable {
        Client client() {
            return new Client(url);
        }

        Service awaitReady() {
            Client client = client();
            process.awaitThat(Duration.ofMillis(50), () -> {
                try {
                    return !client.get("/q/health/ready").isNull();
                } catch (Client.Failure e) {
                    return false;
                }
            });
            return this;
        }

        void assertView(Map<Integer, String> expected) {
            Client client = client();
            assertThat(expected).isNotEmpty().allSatisfy((account, values) -> {
                JsonValue answer = client.get("/v1/features/account/" + account).get("values");
                assertThat(Stream.of("balance", "payments", "largest_payment", "counterparties")
                                .map(name -> answer.get(name).text())
                                .collect(Collectors.joining("|")))
                        .isEqualTo(values);
            });
        }

        @Override
        public void close() {
            process.close();
        }
    }

    Rig(Path folder) {
        this.folder = folder;
        stack = Stack.start(folder.resolve("stack"));
        postgres = LocalPostgres.start(folder.resolve("store"), Map.of("track_commit_timestamp", "on"));
    }

    /** The address of an empty database. What earlier runs left to write is written first. */
    String newDatabase() {
        String name = name("run");
        Stores.execute(postgres.url(), "CREATE DATABASE " + name);
        checkpoint();
        return postgres.url().replaceFirst("/postgres$", "/" + name);
    }

    void checkpoint() {
        Stores.execute(postgres.url(), "CHECKPOINT");
    }

    void drop(String database) {
        Stores.execute(
                postgres.url(), "DROP DATABASE " + database.substring(database.lastIndexOf('/') + 1) + " (FORCE)");
    }

    double storeSeconds() throws IOException {
        try (Stream<Path> files =
                Files.find(folder.resolve("store"), 2, (path, any) -> path.endsWith("postmaster.pid"))) {
            long pid = Long.parseLong(
                    Files.readAllLines(files.findFirst().orElseThrow()).get(0));
            return Measured.processorSeconds(ProcessHandle.of(pid).orElseThrow());
        }
    }

    /** The example bank. Its one view is {@code account}. */
    ProjectFolder project(String topicPrefix, Views views) throws IOException {
        ProjectFolder project = ProjectFolder.bank(folder.resolve(name("project")));
        if (views == Views.ONE) {
            Files.delete(project.path().resolve("features/account_activity.yaml"));
            Files.delete(project.path().resolve("features/customer.yaml"));
        }
        return project.with("stichtag.yaml", """
                sources:
                  bank: {kind: postgres, topic_prefix: %s, url: "%s", debezium: {decimal.handling.mode: string}}
                %s""".formatted(
                        topicPrefix,
                        stack.sourceUrl(),
                        views == Views.ALL_AND_INDEX
                                ? "indexes:\n  memos: {table: payments, text: [memo, counterparty]}\n"
                                : ""));
    }

    /** Pods on one database form one consumer group. Each has the launcher's heap of 512 MB. */
    Service launch(ProjectFolder project, String database) throws IOException {
        return launch(project, database, "");
    }

    /** @param options for its JVM */
    Service launch(ProjectFolder project, String database, String options) throws IOException {
        return launch(
                LAUNCHER,
                project,
                database,
                Map.of(
                        "KAFKA_BOOTSTRAP_SERVERS",
                        stack.bootstrapServers(),
                        "KAFKA_GROUP_ID",
                        database.substring(database.lastIndexOf('/') + 1),
                        "STICHTAG_JAVA_OPTS",
                        System.getProperty("stichtag.options", "") + " " + options));
    }

    /** Without further variables, it takes changes over HTTP alone. */
    Service launch(String launcher, ProjectFolder project, String database, Map<String, String> variables)
            throws IOException {
        int port = LoopbackPorts.next();
        Map<String, String> environment = new HashMap<>(variables);
        environment.put("STICHTAG_STORE_URL", database);
        return new Service(
                Measured.start(
                        folder.resolve(name("service") + ".log"),
                        environment,
                        List.of(
                                launcher,
                                "serve",
                                "--project",
                                project.path().toString(),
                                "--port",
                                Integer.toString(port))),
                "http://127.0.0.1:" + port);
    }

    String name(String stem) {
        return stem + "_" + ++names;
    }

    static double number(String database, String sql) {
        return Double.parseDouble(Stores.query(database, sql).get(0));
    }

    @Override
    public void close() {
        postgres.close();
        stack.close();
    }
}
