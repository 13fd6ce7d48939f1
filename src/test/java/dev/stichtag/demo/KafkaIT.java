package dev.stichtag.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.client.Answer;
import dev.stichtag.client.Client;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.outbox.RoutedEvents;
import dev.stichtag.store.LocalPostgres;
import dev.stichtag.store.LoopbackPorts;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The packaged service behind real Debezium and Kafka, under a stream of transfers. {@code FaultsIT} disturbs them. */
class KafkaIT {
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    @TempDir
    static Path folder;

    private static TestStack stack;
    private static LocalPostgres store;
    private static Path project;
    private static LocalService service;
    private static Client client;

    @BeforeAll
    static void start() throws SQLException {
        stack = TestStack.start(folder);
        store = LocalPostgres.start(folder.resolve("store"), Map.of("fsync", "off"));
        project = ProjectFolder.bank(folder.resolve("project"))
                .source("watermark: {settle: 100ms}")
                .view("ledger", "table: payments\nentity: memo\nfeatures: {total: sum(amount), legs: count(*)}")
                .view("held", "table: payments\nentity: account_id\nevents: true\nfeatures: {total: sum(amount)}")
                .path();
        try (Bank bank = new Bank(stack.source())) {
            bank.createTables();
        }
        service = launch("one");
        stack.startConnector(Map.of(
                "decimal.handling.mode",
                "string",
                "key.converter.schemas.enable",
                "false",
                "value.converter.schemas.enable",
                "false",
                "heartbeat.interval.ms",
                "300",
                "heartbeat.action.query",
                "SELECT pg_logical_emit_message(true, 'heartbeat', '')"));
        client = new Client(service.awaitReady().url());
    }

    private static LocalService launch(String name) {
        return LocalService.launch(
                project,
                LoopbackPorts.next(),
                Map.of("STICHTAG_STORE_URL", store.url(), "KAFKA_BOOTSTRAP_SERVERS", stack.bootstrapServers()),
                folder.resolve(name + ".log"));
    }

    @AfterAll
    static void stop() {
        service.close();
        store.close();
        stack.close();
    }

    /** Transfers that touch two partitions and two tables, among ordinary business, until it is closed. */
    private static final class Traffic implements AutoCloseable {
        private final AtomicBoolean running = new AtomicBoolean(true);
        private final CompletableFuture<Void> done =
                CompletableFuture.runAsync(this::run, work -> new Thread(work).start());

        private void run() {
            Random random = new Random(1);
            try (Bank bank = new Bank(stack.source())) {
                while (running.get()) {
                    bank.transact(random);
                    bank.execute("""
                            WITH legs AS (INSERT INTO payments (account_id, amount, status, memo) VALUES (1, %1$d, 'moved', 'transfer'), (2, -%1$d, 'moved', 'transfer') RETURNING id)
                            INSERT INTO accounts SELECT min(id), 1, 'XXX', 'transfer' FROM legs;
                            SELECT pg_sleep(0.01)""".formatted(1 + random.nextInt(1000)));
                }
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        public void close() {
            running.set(false);
            done.join();
        }
    }

    private static long legs() {
        return client.get("/v1/features/ledger/transfer")
                .get("values")
                .get("legs")
                .number();
    }

    private static void awaitMoreLegs() {
        long before = legs();
        await().atMost(PATIENCE).until(() -> legs() > before + 20);
    }

    @Test
    void rowsEqualTheSourcesAfterAStreamOfTransfers() throws SQLException {
        try (Traffic traffic = new Traffic()) {
            awaitMoreLegs();
        }

        assertThat(differences()).isEmpty();
    }

    @Test
    void sourceCommitComesOutOfTheEventRouter() throws Exception {
        try (Bank bank = new Bank(stack.source())) {
            bank.execute(
                    "INSERT INTO payments VALUES (7, 777, 'shop', 5.00, 'settled'), (8, 777, 'shop', 2.50, 'settled')");
        }
        assertThat(differences()).isEmpty();
        try (RoutedEvents routed = new RoutedEvents(folder.resolve("router"), store, stack.bootstrapServers())) {
            String transaction = Stores.query(
                            stack.sourceUrl(), "DELETE FROM payments WHERE id = 7 RETURNING txid_current()")
                    .get(0);

            Answer changed = routed.first("stichtag.events.feature", "held:777");
            assertThat(changed.get("previous") + " " + changed.get("values"))
                    .isEqualTo("{\"total\":\"7.50\"} {\"total\":\"2.50\"}");
            assertThat(changed.get("causes").items())
                    .extracting(cause -> cause.get("transaction").text())
                    .containsExactly(transaction);
            assertThat(client.get("/v1/features/held/777?receipt=" + changed.get("receipt"))
                            .get("values"))
                    .isEqualTo(changed.get("values"));
            assertThat(routed.first("stichtag.events.row", "payments:7")
                            .get("transaction")
                            .text())
                    .isEqualTo(transaction);
            routed.awaitLogReleasedWithoutEvents();
        }
    }

    /** The control: the comparison that the other tests end with can fail. */
    @Test
    void comparisonNoticesAChangeThatTheSourceNeverMade() throws SQLException {
        assertThat(differences()).isEmpty();
        Event planted = Event.payment("c", 0, -1, 1, "1.00", "planted")
                .committed(Instant.now().minusSeconds(5));
        client.push(planted.toString().getBytes(StandardCharsets.UTF_8));

        assertThat(differences()).containsExactly("-1|1|1.00|planted");
        client.push(Event.delete("payments", 1, -1)
                .committed(Instant.now().minusSeconds(4))
                .toString()
                .getBytes(StandardCharsets.UTF_8));
    }

    @Test
    void garbageOnATopicIsQuarantinedAndOffsetsReachKafkaToo() throws Exception {
        Map<String, Object> kafka = Map.of("bootstrap.servers", stack.bootstrapServers());
        org.apache.kafka.clients.producer.RecordMetadata sent;
        try (var producer = new org.apache.kafka.clients.producer.KafkaProducer<>(
                kafka,
                new org.apache.kafka.common.serialization.StringSerializer(),
                new org.apache.kafka.common.serialization.StringSerializer())) {
            sent = producer.send(new org.apache.kafka.clients.producer.ProducerRecord<>(
                            "bank.public.customers", 0, "k", "not json"))
                    .get();
        }

        try (org.apache.kafka.clients.admin.Admin admin = org.apache.kafka.clients.admin.Admin.create(kafka)) {
            await().atMost(PATIENCE)
                    .ignoreExceptions()
                    .until(() -> admin.listConsumerGroupOffsets("stichtag")
                                    .partitionsToOffsetAndMetadata()
                                    .get()
                                    .get(new org.apache.kafka.common.TopicPartition(sent.topic(), 0))
                                    .offset()
                            == sent.offset() + 1);
        }
        assertThat(client.get("/v1/quarantine/1").get("record").get("value").text())
                .isEqualTo("not json");
    }

    /** The payments that only one side has, once the watermark of the now quiet source has passed its last change. */
    private static Set<String> differences() throws SQLException {
        Instant now;
        try (Bank bank = new Bank(stack.source())) {
            now = bank.execute("SELECT 1");
        }
        await().atMost(PATIENCE).ignoreExceptions().untilAsserted(() -> {
            Answer source = client.get("/v1/status").get("sources").items().get(0);
            assertThat(Instant.parse(source.get("watermark").text()))
                    .as(source.get("holding").text())
                    .isAfter(now);
        });
        Set<String> differences =
                new TreeSet<>(Stores.query(stack.sourceUrl(), "SELECT id, account_id, amount, status FROM payments"));
        for (String after = ""; after != null; ) {
            Answer page = client.get("/v1/tables/payments/rows?limit=1000" + after);
            for (Answer row : page.get("rows").items()) {
                String line = Stream.of("id", "account_id", "amount", "status")
                        .map(column -> row.get("values").get(column).text())
                        .collect(Collectors.joining("|"));
                if (!differences.remove(line)) {
                    differences.add(line);
                }
            }
            after = page.get("next").isNull() ? null : "&after=" + page.get("next");
        }
        return differences;
    }
}
