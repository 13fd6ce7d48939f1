package dev.stichtag.chaos;

import static dev.stichtag.chaos.Cluster.GROUP;
import static dev.stichtag.chaos.Cluster.PAYMENTS;
import static dev.stichtag.chaos.Cluster.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.stichtag.chaos.StoreProxy.Commit;
import dev.stichtag.chaos.StoreProxy.Fate;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Stores;
import dev.stichtag.value.Fields;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.function.Executable;

/** What can be done to a cluster. Each fault proves that it has struck, and returns once its cause is gone. */
final class Faults {
    private static final String LIVE = "/q/health/live";
    private static final String READY = "/q/health/ready";
    private static final String READ = "/v1/features/account/11";

    private final Cluster cluster;
    private final Transfers transfers;
    private final Reader reader;
    private final Audit audit;
    private final Random random;
    private final boolean replacesAtOnce;

    enum Kind {
        COMMIT_CUT_AND_APPLIED,
        COMMIT_CUT_AND_NOT_APPLIED,
        RECORDS_SENT_AGAIN,
        CONNECTIONS_CUT,
        PARTITION_ADDED,
        POD_FROZEN,
        STORE_RESTARTED,
        SYNCHRONOUS_STANDBY_PROMOTED,
        ASYNCHRONOUS_STANDBY_PROMOTED,
        CONNECTOR_KILLED,
        BROKER_KILLED,
        POD_KILLED,
        POD_KILLED_WHILE_ERASING,
        POD_WEDGED,
        OFFSETS_RESET,
        SCALED;

        /** Whether it ends no process, and so takes a second or two. */
        boolean isQuick() {
            return compareTo(CONNECTIONS_CUT) <= 0;
        }

        /** How many pods it needs at least. */
        int pods() {
            return switch (this) {
                case POD_KILLED_WHILE_ERASING, POD_WEDGED -> 2;
                case OFFSETS_RESET, SCALED -> 1;
                default -> 3;
            };
        }
    }

    /** @param replacesAtOnce whether a killed pod starts again before a fault needs it */
    Faults(Cluster cluster, Transfers transfers, Reader reader, Audit audit, Random random, boolean replacesAtOnce) {
        this.replacesAtOnce = replacesAtOnce;
        this.reader = reader;
        this.audit = audit;
        this.cluster = cluster;
        this.transfers = transfers;
        this.random = random;
    }

    void apply(Kind kind) throws Exception {
        if (kind == Kind.SCALED) {
            cluster.scaleTo(1);
        } else {
            scaleToAtLeast(kind.pods());
        }
        Member victim = anyPod();
        switch (kind) {
            case COMMIT_CUT_AND_APPLIED -> cutCommit(victim, Fate.CUT_BEFORE_THE_POD_HEARS);
            case COMMIT_CUT_AND_NOT_APPLIED -> cutCommit(victim, Fate.CUT_BEFORE_THE_STORE_HEARS);
            case RECORDS_SENT_AGAIN -> awaitDuplicates(sum(Member::duplicates) + sendAgain());
            case CONNECTIONS_CUT -> assertThat(victim.proxy.cutConnections()).isPositive();
            case SYNCHRONOUS_STANDBY_PROMOTED -> failOver(victim, true);
            case ASYNCHRONOUS_STANDBY_PROMOTED -> failOver(victim, false);
            case PARTITION_ADDED -> addPartition();
            case POD_FROZEN -> freeze(victim);
            case POD_KILLED -> kill(victim);
            case POD_KILLED_WHILE_ERASING -> killWhileErasing(victim);
            case POD_WEDGED -> wedge(victim);
            case STORE_RESTARTED -> restartStore(victim);
            case CONNECTOR_KILLED -> cluster.connector.restart();
            case BROKER_KILLED -> restartBroker(victim);
            case OFFSETS_RESET -> resetOffsets();
            case SCALED -> scale();
        }
    }

    private void scaleToAtLeast(int pods) {
        cluster.scaleTo(Math.max(replacesAtOnce ? 3 : pods, cluster.running().size()));
    }

    Member anyPod() {
        List<Member> running = cluster.running();
        return running.get(random.nextInt(running.size()));
    }

    private double sum(ToDoubleFunction<Member> measure) {
        return cluster.running().stream().mapToDouble(measure).sum();
    }

    private void awaitDuplicates(double count) {
        patiently("duplicates are recognised")
                .untilAsserted(() -> assertThat(sum(Member::duplicates)).isGreaterThanOrEqualTo(count));
    }

    private void cutCommit(Member victim, Fate fate) {
        double duplicates = sum(Member::duplicates);
        Commit commit = victim.proxy.holdCommit();
        commit.meet(fate);
        assertThat(commit.wasApplied()).isEqualTo(fate == Fate.CUT_BEFORE_THE_POD_HEARS);
        // It writes again.
        victim.proxy.holdCommit().meet(Fate.PASS);
        if (commit.wasApplied()) {
            awaitDuplicates(duplicates + 1);
        }
    }

    /** Sends stored payments to Kafka again, as a connector does that has lost its offsets. Returns how many. */
    int sendAgain() {
        Map<String, Object> kafka = Map.of("bootstrap.servers", cluster.stack.bootstrapServers());
        TopicPartition partition = new TopicPartition(PAYMENTS, random.nextInt(3));
        long end = cluster.storedOffsets(PAYMENTS).get(partition.partition());
        int sent = 0;
        try (var consumer = new KafkaConsumer<>(kafka, new ByteArrayDeserializer(), new ByteArrayDeserializer());
                var producer = new KafkaProducer<>(kafka, new ByteArraySerializer(), new ByteArraySerializer())) {
            consumer.assign(List.of(partition));
            consumer.seek(partition, Math.max(0, end - 200));
            while (consumer.position(partition) < end) {
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(100))) {
                    if (record.offset() < end && record.value() != null) {
                        producer.send(new ProducerRecord<>(PAYMENTS, record.key(), record.value()));
                        sent++;
                    }
                }
            }
        }
        assertThat(sent).isPositive();
        return sent;
    }

    private void addPartition() throws Exception {
        int count = cluster.storedOffsets(PAYMENTS).size();
        cluster.admin
                .createPartitions(Map.of(PAYMENTS, NewPartitions.increaseTo(count + 1)))
                .all()
                .get();
        patiently("the new partition is read")
                .until(() -> cluster.storedOffsets(PAYMENTS).getOrDefault(count, 0L) > 0);
    }

    /** It freezes with the lock that every batch needs. */
    private void freeze(Member victim) {
        List<Member> others =
                cluster.running().stream().filter(pod -> pod != victim).toList();
        Commit commit = victim.proxy.holdCommit();
        victim.service().signal("STOP");
        try {
            cluster.awaitGroup(others);
            Cluster.awaitWatermark(others.get(0), Instant.now());
            assertThat(commit.wasApplied()).isFalse();
        } finally {
            victim.service().signal("CONT");
            commit.meet(Fate.PASS);
        }
        cluster.awaitGroup(cluster.running());
    }

    private void kill(Member victim) {
        Commit commit = victim.proxy.holdCommit();
        victim.service().close();
        commit.meet(random.nextBoolean() ? Fate.PASS : Fate.CUT_BEFORE_THE_STORE_HEARS);
        scaleToAtLeast(1);
    }

    /** It dies with a subject's rows rewritten and not committed. Afterwards the source erases too, and so agrees again. */
    private void killWhileErasing(Member asked) throws Exception {
        long id = -1 - random.nextInt(1_000_000_000) - 10L;
        String source = cluster.stack.sourceUrl();
        Stores.execute(source, """
                INSERT INTO customers VALUES (%1$d, 'quillfeather', 'low', 'DE', NULL); INSERT INTO accounts VALUES (%1$d, %1$d, 'EUR', 'open');
                INSERT INTO payments VALUES (%1$d, %1$d, 'quillfeather', 5, 'settled', 'quillfeather')""".formatted(id));
        Cluster.awaitWatermark(asked, Instant.now());
        JsonValue erasure;
        try (Connection connection = Stores.connect(cluster.store.url());
                Statement lock = connection.createStatement()) {
            lock.execute("BEGIN; LOCK stichtag.erased_row IN SHARE MODE");
            erasure = asked.client.post(
                    "/v1/erasures",
                    Fields.of("subject", "customer").and("key", id).and("reason", "a fault"));
            int port = Integer.parseInt(patiently("the erasure waits")
                    .until(
                            () -> cluster.query(
                                    "SELECT client_port FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'INSERT INTO erased_row%'"),
                            ports -> !ports.isEmpty())
                    .get(0));
            cluster.running().stream()
                    .filter(pod -> pod.proxy.connectsFrom(port))
                    .findFirst()
                    .orElseThrow()
                    .service()
                    .close();
        }
        patiently("another pod finishes it")
                .until(() -> anyPod().client
                        .get("/v1/erasures/" + erasure.get("id"))
                        .get("state")
                        .text()
                        .equals("done"));
        assertThat(
                        cluster.query(
                                "SELECT key FROM stichtag.history WHERE stichtag.unpack(row_values)::text LIKE '%quillfeather%'"))
                .isEmpty();
        Stores.execute(source, """
                UPDATE payments SET memo = NULL, counterparty = NULL WHERE id = %1$d; DELETE FROM accounts WHERE id = %1$d; DELETE FROM customers WHERE id = %1$d;
                DELETE FROM change_log WHERE id = %1$d AND source_table <> 'payments'""".formatted(id));
    }

    /** A connection that stays open and silent. The pod is then ended, as Kubernetes would do. */
    private void wedge(Member victim) {
        victim.proxy.holdCommit().meet(Fate.NEVER_ANSWERED);
        patiently("liveness fails").until(() -> victim.status(LIVE) == 503);
        assertThat(victim.logged("Liveness fails")).isPositive();
        victim.service().close();
        scaleToAtLeast(1);
    }

    private void restartStore(Member victim) {
        long pauses = victim.logged("Consumption pauses");
        cluster.store.primary().stop();
        try {
            patiently("consumption pauses").until(() -> victim.logged("Consumption pauses") > pauses);
            assertThat(victim.status(READY)).isEqualTo(503);
            assertThat(victim.status(READ)).isEqualTo(503);
            staysUp(victim, LIVE);
        } finally {
            afterwardsAllStartOver(() -> cluster.store.primary().restart());
        }
    }

    private void afterwardsAllStartOver(Executable change) {
        Map<Member, Long> starts =
                cluster.all().stream().collect(Collectors.toMap(pod -> pod, pod -> pod.logged("serving again")));
        assertDoesNotThrow(change);
        starts.forEach((pod, before) ->
                patiently(pod.name + " starts over").until(() -> pod.logged("serving again") > before));
    }

    /** Every pod has the last answer in its cache. Afterwards its receipt gives the same, or is refused if its batch is lost. */
    private void failOver(Member victim, boolean synchronous) throws Exception {
        JsonValue early = victim.client.get(READ);
        cluster.store.addStandby(synchronous);
        if (!synchronous) {
            cluster.store.cutOffStandby();
            reader.expectLoss(true);
            audit.forgetClosings();
        }
        transfers.awaitMore(2);
        Cluster.awaitWatermark(victim, Instant.now());
        JsonValue last = victim.client.get(READ);
        String again = READ + "?receipt=" + last.get("receipt");
        cluster.all().forEach(pod -> assertThat(pod.client.get(again)).isEqualTo(last));

        afterwardsAllStartOver(cluster.store::failOver);

        for (Member pod : cluster.all()) {
            assertThat(pod.client.get(READ + "?receipt=" + early.get("receipt")))
                    .isEqualTo(early);
            if (synchronous) {
                assertThat(pod.client.get(again)).isEqualTo(last);
            } else {
                assertThatThrownBy(() -> pod.client.get(again)).hasMessageContaining("a batch that it does not have");
            }
        }
        reader.expectLoss(false);
    }

    /** Meanwhile a pod starts, and cannot even resolve the broker's name. */
    private void restartBroker(Member victim) throws Exception {
        cluster.stack.kafka().kill();
        cluster.letBrokerResolve(false);
        long warnings = victim.logged("No name in KAFKA_BOOTSTRAP_SERVERS resolves");
        victim.service().close();
        victim.launch();
        staysUp(
                cluster.running().stream()
                        .filter(pod -> pod != victim)
                        .findFirst()
                        .orElseThrow(),
                LIVE,
                READY,
                READ);
        victim.service().awaitReady();
        patiently("the pod warns").until(() -> victim.logged("No name in KAFKA_BOOTSTRAP_SERVERS resolves") > warnings);
        assertThat(List.of(victim.status(LIVE), victim.status(READ))).containsOnly(200);
        cluster.letBrokerResolve(true);
        cluster.stack.kafka().restart();
        cluster.awaitGroup(cluster.running());
    }

    /** For longer than a wedged pipeline would. */
    private static void staysUp(Member pod, String... paths) {
        patiently(pod.name + " stays up")
                .during(Cluster.WEDGED.plusMillis(1500))
                .untilAsserted(() -> {
                    for (String path : paths) {
                        assertThat(pod.status(path)).as(path).isEqualTo(200);
                    }
                });
    }

    /** Those of the group, and those in the store, which alone have an effect. */
    private void resetOffsets() throws Exception {
        cluster.scaleTo(0);
        long payments = Long.parseLong(
                cluster.query("SELECT count(*) FROM stichtag.payments_changes").get(0));
        Map<TopicPartition, OffsetAndMetadata> zero = new HashMap<>(cluster.admin
                .listConsumerGroupOffsets(GROUP)
                .partitionsToOffsetAndMetadata()
                .get());
        zero.replaceAll((partition, offset) -> new OffsetAndMetadata(0));
        cluster.admin.alterConsumerGroupOffsets(GROUP, zero).all().get();
        Stores.execute(cluster.store.url(), "UPDATE stichtag.kafka_offset SET next_offset = 0");
        cluster.scaleTo(1);
        awaitDuplicates(payments);
    }

    /** From one pod to three and back. One gets its SIGTERM in the middle of a batch. */
    private void scale() throws Exception {
        cluster.scaleTo(3);
        transfers.awaitMore(5);
        Member leaving = anyPod();
        Commit commit = leaving.proxy.holdCommit();
        leaving.service().signal("TERM");
        patiently("it stops answering").until(() -> !isReady(leaving));
        assertThat(leaving.isRunning()).as("it waits for its batch").isTrue();
        commit.meet(Fate.PASS);
        assertThat(commit.wasApplied()).isTrue();
        patiently("it ends").until(() -> !leaving.isRunning());
        assertThat(cluster.group()).extracting(MemberDescription::clientId).doesNotContain(leaving.name);
        assertThat(leaving.logged("After Shutdown")).isZero();
        cluster.scaleTo(1);
    }

    private static boolean isReady(Member pod) {
        try {
            return pod.status(READY) == 200;
        } catch (UncheckedIOException e) {
            return false;
        }
    }
}
