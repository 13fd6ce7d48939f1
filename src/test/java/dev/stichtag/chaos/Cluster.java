package dev.stichtag.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.Bank;
import dev.stichtag.cli.demo.LocalConnector;
import dev.stichtag.cli.demo.LocalService;
import dev.stichtag.cli.demo.Stack;
import dev.stichtag.cli.demo.TestStack;
import dev.stichtag.harness.Pauses;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.MemberDescription;
import org.awaitility.core.ConditionFactory;

/** Three pods, one that only serves, their store, a source, a broker and a connector: each a process of its own. */
final class Cluster implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofMinutes(5);
    static final Duration WEDGED = Duration.ofSeconds(3);
    static final Duration RETAINED = Duration.ofSeconds(90);
    static final String PAYMENTS = "bank.public.payments";
    static final String GROUP = "stichtag";

    private static final String BROKER_NAME = "broker.test";

    final Stack stack;
    final ReplicatedStore store;
    final LocalConnector connector;
    final List<Member> pods;
    final Member server;
    final TraceCollector traces = new TraceCollector();
    final Admin admin;

    /** The pods look names up in this file alone. */
    private final Path hosts;

    /**
     * The pods start together, on an empty store.
     *
     * @param shortForm whether Kafka's timeouts are shorter than those that are shipped, and the connector's batches fewer
     */
    Cluster(Path folder, boolean shortForm) throws IOException, SQLException {
        stack = Stack.start(folder);
        store = new ReplicatedStore(folder);
        hosts = folder.resolve("hosts");
        letBrokerResolve(true);
        try (Bank bank = new Bank(stack.source())) {
            bank.createTables();
            bank.execute(Audit.CHANGE_LOG);
        }
        Path project = project(folder.resolve("project"));
        Map<String, String> settings = new HashMap<>(Map.of(
                "KAFKA_BOOTSTRAP_SERVERS", stack.bootstrapServers().replace("127.0.0.1", BROKER_NAME),
                "STICHTAG_WEDGED_SECONDS", Long.toString(WEDGED.toSeconds()),
                "STICHTAG_JAVA_OPTS",
                        LocalService.QUICK_START + " -Dsun.net.inetaddr.negative.ttl=0 -Djdk.net.hosts.file=" + hosts));
        if (shortForm) {
            settings.putAll(Map.of(
                    "KAFKA_SESSION_TIMEOUT_MS",
                    "3000",
                    "KAFKA_HEARTBEAT_INTERVAL_MS",
                    "300",
                    "KAFKA_METADATA_MAX_AGE_MS",
                    "1000"));
        }
        Map<String, String> traced = new HashMap<>(settings);
        traced.putAll(traces.settings());
        pods = List.of(
                new Member("one", project, store, traced),
                new Member("two", project, store, settings),
                new Member("three", project, store, settings));
        server = new Member("server", project, store, traced, "--only", "serve");
        all().forEach(Member::launch);
        connector = stack.startConnector(Map.of(
                "decimal.handling.mode",
                "string",
                "key.converter.schemas.enable",
                "false",
                "value.converter.schemas.enable",
                "false",
                "producer.override.metadata.max.age.ms",
                "500",
                "poll.interval.ms",
                shortForm ? TestStack.POLL_INTERVAL_MS : "100",
                "heartbeat.interval.ms",
                shortForm ? TestStack.POLL_INTERVAL_MS : "300",
                "heartbeat.action.query",
                "SELECT pg_logical_emit_message(true, 'heartbeat', '')"));
        admin = Admin.create(Map.of("bootstrap.servers", stack.bootstrapServers()));
        all().forEach(pod -> pod.service().awaitReady());
    }

    List<Member> all() {
        return Stream.concat(pods.stream(), Stream.of(server)).toList();
    }

    private Path project(Path path) {
        return ProjectFolder.bank(path)
                .with("stichtag.yaml", """
                        sources:
                          bank:
                            kind: postgres
                            topic_prefix: bank
                            url: %s
                            debezium: {decimal.handling.mode: string}
                            watermark: {settle: 300ms}
                        reconciliation: {cron: 'off'}
                        tables:
                          customers: {retain: %ds}
                        subjects:
                          customer:
                            table: customers
                            erase: all
                            owns:
                              accounts: {by: customer_id, erase: all}
                              payments: {by: account_id, of: accounts, erase: [memo, counterparty]}
                        """.formatted(stack.sourceUrl(), RETAINED.toSeconds()))
                .view("ledger", "table: payments\nentity: memo\nfeatures: {total: sum(amount), legs: count(*)}")
                .view("books", "table: accounts\nentity: currency\nfeatures: {transfers: count(*)}")
                .view("held", "table: payments\nentity: account_id\nevents: true\nfeatures: {total: sum(amount)}")
                .view("flow", """
                        table: payments
                        entity: account_id
                        features:
                          changes: {over: changes, value: count(*)}
                          turnover: {over: changes, value: sum(amount), tumbling: 2s}
                        """)
                .path();
    }

    static ConditionFactory patiently(String goal) {
        return await(goal).atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Pauses.GROWING);
    }

    void letBrokerResolve(boolean resolves) throws IOException {
        Files.writeString(hosts, "127.0.0.1 localhost" + (resolves ? " " + BROKER_NAME : "") + "\n");
    }

    List<Member> running() {
        return pods.stream().filter(Member::isRunning).toList();
    }

    /** Starts pods, or stops them with SIGTERM, and waits until the group is made of those that run. */
    void scaleTo(int count) {
        List<Member> leaving = running().stream().skip(count).toList();
        leaving.forEach(pod -> pod.service().signal("TERM"));
        patiently("pods end").until(() -> leaving.stream().noneMatch(Member::isRunning));
        pods.stream()
                .filter(pod -> !pod.isRunning())
                .limit(count - running().size())
                .toList()
                .forEach(Member::launch);
        running().forEach(pod -> pod.service().awaitReady());
        awaitGroup(running());
    }

    void awaitGroup(List<Member> members) {
        List<String> names = members.stream().map(pod -> pod.name).toList();
        patiently("the group settles")
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(group())
                        .allMatch(
                                member -> !member.assignment().topicPartitions().isEmpty())
                        .extracting(MemberDescription::clientId)
                        .containsExactlyInAnyOrderElementsOf(names));
    }

    List<MemberDescription> group() throws Exception {
        return List.copyOf(admin.describeConsumerGroups(List.of(GROUP))
                .all()
                .get()
                .get(GROUP)
                .members());
    }

    /** The offsets in the store, by partition. */
    Map<Integer, Long> storedOffsets(String topic) {
        return query("SELECT partition, coalesce(next_offset, 0) FROM stichtag.kafka_offset WHERE topic = '" + topic
                        + "'")
                .stream()
                .map(row -> row.split("\\|", -1))
                .collect(Collectors.toMap(row -> Integer.valueOf(row[0]), row -> Long.valueOf(row[1])));
    }

    List<String> query(String sql) {
        return Stores.query(store.url(), sql);
    }

    static void awaitWatermark(Member pod, Instant instant) {
        patiently("the watermark passes " + instant).ignoreExceptions().untilAsserted(() -> {
            JsonValue source =
                    pod.client.get("/v1/status").get("sources").items().get(0);
            assertThat(source.get("watermark"))
                    .as(source.get("holding").text())
                    .matches(watermark -> !watermark.isNull()
                            && Instant.parse(watermark.text()).isAfter(instant));
        });
    }

    @Override
    public void close() throws IOException {
        admin.close(Duration.ZERO);
        traces.close();
        for (Member pod : all()) {
            pod.close();
        }
        store.close();
        stack.close();
    }
}
