package dev.stichtag.chaos;

import static dev.stichtag.chaos.Cluster.PAYMENTS;
import static dev.stichtag.chaos.Cluster.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.chaos.Audit.Check;
import dev.stichtag.chaos.Faults.Kind;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.Bank;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.server.console.Browser;
import dev.stichtag.store.outbox.RoutedEvents;
import dev.stichtag.value.Fields;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/**
 * Every kind of fault once, under transfers, with an audit after each. {@code -Dstichtag.faults=120} goes on in a random
 * order up to that number, and {@code -Dstichtag.seed} picks another order, other victims and other transfers.
 *
 * <p>The tests share one cluster, and those after the faults damage its store.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class FaultsIT {
    private static final long SEED = Long.getLong("stichtag.seed", 1);
    private static final int FAULTS = Integer.getInteger("stichtag.faults", Kind.values().length);
    private static final boolean LONG = FAULTS > Kind.values().length;
    /** How often a round of the long form holds each quick kind. It holds every other once. */
    private static final int QUICK = Integer.getInteger("stichtag.quick", 60);

    @TempDir
    static Path folder;

    private static Cluster cluster;
    private static Transfers transfers;
    private static Reader reader;
    private static Audit audit;
    private static Faults faults;

    @BeforeAll
    static void start() throws Exception {
        System.out.println("Faults with the seed " + SEED + ". The logs are in " + folder);
        cluster = new Cluster(folder, !LONG);
        transfers = new Transfers(cluster.stack, SEED);
        reader = new Reader(cluster.all());
        audit = new Audit(cluster, transfers, reader);
        faults = new Faults(cluster, transfers, reader, audit, new Random(SEED), LONG);
    }

    @AfterAll
    static void stop() throws Exception {
        try (Cluster servers = cluster;
                Transfers sessions = transfers;
                Reader reads = reader) {
            System.out.printf("%d transfers, %d reads at the watermark%n", sessions.count(), reads.answers.get());
        }
    }

    @Test
    @Order(1)
    void podsThatStartTogetherMigrateOnce() {
        assertThat(cluster.query(
                        "SELECT version FROM stichtag.flyway_schema_history WHERE success AND version IS NOT NULL"))
                .contains("1")
                .doesNotHaveDuplicates();
        assertThat(cluster.query("SELECT count(*) FROM stichtag.definition")).containsExactly("1");
        assertThat(audit.findings(faults.anyPod())).isEmpty();
    }

    @Test
    @Order(1)
    void podThatOnlyServesTakesNoChangesAndTracesHoldNoValues() throws Exception {
        String trace = "4bf92f3577b34da6a3ce929d0e0e4736";
        assertThat(cluster.server.status("/v1/features/account/987654321?features=987654321", trace))
                .isBetween(400, 404);
        assertThatThrownBy(() -> cluster.server.client.push(new byte[] {'1'})).hasMessageContaining("--only serve");
        cluster.awaitGroup(cluster.pods);

        patiently("spans arrive")
                .until(() -> cluster.traces.hasTrace(trace)
                        && Stream.of(
                                        "GET /v1/features/{view}/{entity",
                                        "store query",
                                        "write and commit",
                                        PAYMENTS + " ")
                                .allMatch(cluster.traces::has));
        assertThat(Stream.of("987654321", "settled", "transfer", "SELECT").filter(cluster.traces::has))
                .isEmpty();
        assertThat(cluster.server.metric("stichtag_records_total.*")).isZero();
    }

    @Test
    @Order(2)
    void sourceCommitComesOutOfTheEventRouter() throws Exception {
        Member pod = faults.anyPod();
        try (Bank bank = new Bank(cluster.stack.source())) {
            bank.execute(
                    "INSERT INTO payments VALUES (7, 777, 'shop', 5.00, 'settled'), (8, 777, 'shop', 2.50, 'settled')");
        }
        Cluster.awaitWatermark(pod, Instant.now());
        try (RoutedEvents routed =
                new RoutedEvents(folder.resolve("router"), cluster.store.primary(), cluster.stack.bootstrapServers())) {
            String transaction = Stores.query(
                            cluster.stack.sourceUrl(), "DELETE FROM payments WHERE id = 7 RETURNING txid_current()")
                    .get(0);

            JsonValue changed = routed.first("stichtag.events.feature", "held:777");
            assertThat(changed.get("previous") + " " + changed.get("values"))
                    .isEqualTo("{\"total\":\"7.50\"} {\"total\":\"2.50\"}");
            assertThat(changed.get("causes").items())
                    .extracting(cause -> cause.get("transaction").text())
                    .containsExactly(transaction);
            assertThat(pod.client
                            .get("/v1/features/held/777?receipt=" + changed.get("receipt"))
                            .get("values"))
                    .isEqualTo(changed.get("values"));
            assertThat(routed.first("stichtag.events.row", "payments:7")
                            .get("transaction")
                            .text())
                    .isEqualTo(transaction);
            transfers.whilePaused(() -> {
                routed.awaitLogReleasedWithoutEvents();
                return true;
            });
        }
    }

    @Test
    @Order(3)
    void noFaultLosesOrDoublesAnything() throws Exception {
        List<Kind> plan = new ArrayList<>(List.of(Kind.values()));
        for (Random random = new Random(SEED); plan.size() < FAULTS; ) {
            List<Kind> round = new ArrayList<>();
            Stream.of(Kind.values())
                    .forEach(kind -> round.addAll(Collections.nCopies(kind.isQuick() ? QUICK : 1, kind)));
            Collections.shuffle(round, random);
            plan.addAll(round);
        }
        Map<Kind, List<Duration>> lengths = new EnumMap<>(Kind.class);
        for (int i = 0; i < FAULTS; i++) {
            Kind kind = plan.get(i);
            System.out.printf("%tT fault %d: %s%n", System.currentTimeMillis(), i + 1, kind);
            long began = System.nanoTime();
            faults.apply(kind);
            Duration taken = Duration.ofNanos(System.nanoTime() - began);
            if (LONG && kind.isQuick() && i % 20 != 19 && i < FAULTS - 1) {
                // An audit sees all that went before.
                lengths.computeIfAbsent(kind, none -> new ArrayList<>()).add(taken);
                continue;
            }
            assertThat(audit.findings(faults.anyPod()))
                    .as("after fault %d, %s, with the seed %d", i + 1, kind, SEED)
                    .isEmpty();
            lengths.computeIfAbsent(kind, none -> new ArrayList<>())
                    .add(kind.isQuick() ? taken : taken.plus(audit.catchUp()));
        }
        assertThat(reader.answers.get()).isPositive();
        assertThat(audit.closedWindows()).isPositive();
        patiently("retention has dropped versions meanwhile")
                .until(() -> !cluster.query("SELECT FROM stichtag.history WHERE row_values = '\\x00' AND key = '1'")
                        .isEmpty());
        lengths.forEach((kind, times) -> {
            Collections.sort(times);
            System.out.printf(
                    "%-30s %3d times, over in %.1f s (median), %.1f s (longest)%n",
                    kind,
                    times.size(),
                    times.get(times.size() / 2).toMillis() / 1e3,
                    times.get(times.size() - 1).toMillis() / 1e3);
        });
        System.out.printf(
                "%s changes, %d closed windows%n",
                cluster.query("SELECT count(*) FROM stichtag.history").get(0), audit.closedWindows());
    }

    /** The control. With every stored position off by one, the service cannot tell that it has seen a change before. */
    @Test
    @Order(4)
    void withoutIdempotenceTheSameChecksFail() {
        Member pod = faults.anyPod();
        assertThat(audit.findings(pod)).isEmpty();
        Stores.execute(
                cluster.store.url(),
                "UPDATE stichtag.history SET position = set_byte(position, 7, get_byte(position, 7) | 1) WHERE origin = 'l'");
        faults.sendAgain();

        assertThat(audit.findings(pod))
                .containsKeys(Check.EACH_CHANGE_ONCE, Check.FEATURES_OVER_CHANGES, Check.EACH_WINDOW_ONCE);
    }

    /** The other checks have no duplicate to notice. */
    @Test
    @Order(5)
    void plantedLegAndPlantedStepBackAreNoticed() {
        Member pod = faults.anyPod();
        pod.client.push(Event.payment("c", 0, -1, 11, "1.00", "settled")
                .with("memo", "transfer")
                .committed(Instant.now().minusSeconds(5))
                .toString()
                .getBytes(StandardCharsets.UTF_8));
        Stores.execute(
                cluster.store.url(),
                "UPDATE stichtag.watermark SET watermark_us = 1 WHERE number = (SELECT number FROM stichtag.watermark ORDER BY 1 OFFSET 1 LIMIT 1)");
        patiently("the reader notices").until(() -> !reader.halfTransfers.isEmpty());

        assertThat(audit.findings(pod))
                .containsKeys(Check.ROWS, Check.FEATURES, Check.WATERMARK_NEVER_BACK, Check.WHOLE_TRANSFERS);
    }

    @Test
    @Order(6)
    void offsetsLostToRetentionWhileRunningAreLoud() throws Exception {
        cluster.scaleTo(1);
        Member pod = faults.anyPod();
        Map<Integer, Long> firsts = new HashMap<>();
        // While the store is locked, the pod stops reading. It keeps its partitions, and stays alive.
        try (Connection connection = Stores.connect(cluster.store.url());
                Statement lock = connection.createStatement()) {
            lock.execute("BEGIN; SELECT FROM stichtag.newest_batch FOR UPDATE");
            // Well beyond the two dozen small polls that it reads ahead, each of which may hold a transfer or two.
            transfers.awaitMore(50);
            Map<TopicPartition, RecordsToDelete> all = new HashMap<>();
            cluster.storedOffsets(PAYMENTS)
                    .forEach((number, next) ->
                            all.put(new TopicPartition(PAYMENTS, number), RecordsToDelete.beforeOffset(-1)));
            for (var deleted : cluster.admin.deleteRecords(all).lowWatermarks().entrySet()) {
                firsts.put(
                        deleted.getKey().partition(), deleted.getValue().get().lowWatermark());
            }
            assertThat(pod.status("/q/health/live")).isEqualTo(200);
        }

        patiently("reading goes on beyond the gaps")
                .untilAsserted(() -> assertThat(cluster.storedOffsets(PAYMENTS))
                        .allSatisfy((number, next) -> assertThat(next).isGreaterThanOrEqualTo(firsts.get(number))));
        patiently("the watermark holds")
                .untilAsserted(() -> assertThat(pod.client
                                .get("/v1/status")
                                .get("sources")
                                .items()
                                .get(0)
                                .get("holding")
                                .text())
                        .startsWith("Kafka lost offset"));
        List<JsonValue> gaps = pod.client.get("/v1/status").get("kafka_gaps").items();
        assertThat(pod.metric("stichtag_offsets_lost_total"))
                .isPositive()
                .isEqualTo(gaps.stream()
                        .mapToDouble(gap -> gap.get("resumed_from").number()
                                - gap.get("stored_offset").number())
                        .sum());
        assertThat(pod.logged("Kafka no longer has offset")).isEqualTo(gaps.size());
        assertThat(TestPod.caveats(pod.client.get("/v1/features/account/11"))).contains("lossy_source");
    }

    @Test
    @Order(7)
    void consoleNamesTheLostRecordsAndWhatHoldsTheWatermark() {
        try (Browser browser = new Browser()) {
            browser.open(faults.anyPod().service().url() + "/");

            browser.sees(".notice.bad", "Records lost", PAYMENTS + " partition", "from offset");
            browser.sees("section", "Kafka lost offset", " s old");
        }
    }

    @Test
    @Order(8)
    void reconciliationMakesUpForThem() throws Exception {
        Member pod = faults.anyPod();
        transfers.awaitMore(2);
        JsonValue run = pod.client.reconcile(Fields.of("force", true), progress -> {});
        assertThat(run.get("state").text()).as(run.text()).isEqualTo("succeeded");
        assertThat(audit.findings(pod)).doesNotContainKeys(Check.ROWS, Check.FEATURES);
        assertThat(TestPod.caveats(pod.client.get("/v1/features/account/11"))).doesNotContain("lossy_source");
    }

    @Test
    @Order(9)
    void garbageIsQuarantinedOffsetsReachKafkaAndATopicMadeAnewIsAGap() throws Exception {
        Member pod = faults.anyPod();
        TopicPartition other = new TopicPartition("bank.public.other", 0);
        List<NewTopic> topic = List.of(new NewTopic(other.topic(), 1, (short) 1));
        cluster.admin.createTopics(topic).all().get();
        try (var producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", cluster.stack.bootstrapServers()),
                new StringSerializer(),
                new StringSerializer())) {
            producer.send(new ProducerRecord<>(other.topic(), "k", "not json")).get();
            producer.send(new ProducerRecord<>(PAYMENTS, "k", "not json")).get();
        }

        patiently("the group's offset passes it")
                .ignoreExceptions()
                .until(() -> cluster.admin
                                .listConsumerGroupOffsets(Cluster.GROUP)
                                .partitionsToOffsetAndMetadata()
                                .get()
                                .get(other)
                                .offset()
                        == 1);
        patiently("it is quarantined")
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(pod.client
                                .get("/v1/quarantine/1")
                                .get("record")
                                .get("value")
                                .text())
                        .isEqualTo("not json"));

        cluster.admin.deleteTopics(List.of(other.topic())).all().get();
        cluster.admin.createTopics(topic).all().get();
        patiently("the gap is on record")
                .untilAsserted(() -> assertThat(
                                cluster.query("SELECT stored_next, resumed_from FROM stichtag.kafka_gap WHERE topic = '"
                                        + other.topic() + "'"))
                        .containsExactly("1|0"));
        assertThat(cluster.storedOffsets(other.topic())).containsEntry(0, 0L);
    }
}
