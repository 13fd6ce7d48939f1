package dev.stichtag.history.watermark;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.customer;
import static dev.stichtag.harness.Event.marker;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.Polls;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.kafka.ChangePipeline;
import dev.stichtag.project.Source;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.KafkaCoordinates;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WatermarkTest {
    private static final Partition BUSY = new Partition("bank.public.payments", 0);
    private static final Partition OTHER = new Partition("bank.public.payments", 1);

    private final Map<Partition, Topics.Range> kafka = new ConcurrentHashMap<>();
    private final Map<String, String> topicIds = new ConcurrentHashMap<>();
    private final Set<Partition> onlyControlRecords = ConcurrentHashMap.newKeySet();

    /** The offsets that a broker would tell. {@code FaultsIT} asks a real one. */
    private final Topics log = new Topics() {
        @Override
        public Map<Partition, Range> ranges(Source source) {
            return Map.copyOf(kafka);
        }

        @Override
        public Map<String, String> topicIds(Collection<Partition> partitions) {
            return Map.copyOf(topicIds);
        }

        @Override
        public boolean isEmpty(Partition partition, Range range) {
            return onlyControlRecords.contains(partition);
        }
    };

    @TempDir
    Path folder;

    private static JsonValue source(TestPod pod) {
        return pod.status().get("sources").items().get(0);
    }

    private static void consume(TestPod pod, Partition partition, long offset, Event event) {
        pod.services().offsets().claim(List.of(partition));
        try (ChangePipeline pipeline =
                new ChangePipeline(pod.services().writer(), pod.services().offsets(), fenced -> {})) {
            Polls.pass(
                            pipeline,
                            List.of(new InputRecord(
                                    new KafkaCoordinates(partition.topic(), partition.number(), offset),
                                    null,
                                    Map.of(),
                                    null,
                                    Json.write(event.envelope()).getBytes(StandardCharsets.UTF_8))))
                    .await()
                    .indefinitely();
        }
    }

    private static void awaitWatermark(TestPod pod, Instant expected) {
        await().untilAsserted(
                        () -> assertThat(source(pod).get("watermark").text()).isEqualTo(expected.toString()));
    }

    @Test
    void idlePartitionLetsItMoveASlowOneHoldsItAndACommitOf2099IsIgnored() {
        kafka.putAll(Map.of(BUSY, new Topics.Range(0, 1), OTHER, new Topics.Range(0, 0)));
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).load(), Stores.migrated(), log)) {
            consume(pod, BUSY, 0, payment("c", 10, 1, 1, "1.00", "settled"));
            awaitWatermark(pod, at(9));

            kafka.putAll(Map.of(BUSY, new Topics.Range(0, 2), OTHER, new Topics.Range(0, 1)));
            consume(pod, BUSY, 1, payment("c", 30, 2, 1, "1.00", "settled"));
            await().untilAsserted(() -> assertThat(source(pod).get("holding").text())
                    .isEqualTo("bank.public.payments partition 1 is stored up to offset 0 of 1"));
            assertThat(source(pod).get("watermark").text()).isEqualTo(at(9).toString());

            consume(
                    pod,
                    OTHER,
                    0,
                    payment("c", 20, 3, 1, "1.00", "settled").committed(Instant.parse("2099-01-01T00:00:00Z")));
            awaitWatermark(pod, at(29));
            assertThat(source(pod).get("newest_commit").text()).isEqualTo(at(30).toString());
        }
    }

    @Test
    void ignoredTableMovesItAndSoDoesAPartitionThatEndsInKafkasOwnMarkers() {
        Partition audit = new Partition("bank.public.audit", 0);
        kafka.put(audit, new Topics.Range(0, 2));
        onlyControlRecords.add(audit);
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).load(), Stores.migrated(), log)) {
            consume(pod, audit, 0, Event.of("audit", "c", 50, 1, Map.of("id", 1L)));

            awaitWatermark(pod, at(49));
            assertThat(pod.services().offsets().stored()).containsEntry(audit, 2L);
        }
    }

    @Test
    void snapshotRowsAndHeartbeatsDoNotMoveIt() {
        try (TestPod pod =
                TestPod.start(ProjectFolder.bank(folder).source("watermark: {pushed_in_order: true, settle: 0s}"))) {
            pod.push(
                    payment("c", 5, 1, 1, "1.00", "settled"),
                    payment("r", 50, 2, 1, "1.00", "settled"),
                    "{\"topic\":\"__debezium-heartbeat.bank\",\"payload\":{\"ts_ms\":" + at(90).toEpochMilli() + "}}");

            awaitWatermark(pod, at(5));
        }
    }

    @Test
    void waitsForTheCountsOfATransactionAndNeverMovesBack() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            pod.push(marker("BEGIN", 5, at(5), Map.of()), payment("c", 5, 1, 1, "-3.00", "settled"));
            assertThat(pod.vouch(at(10)).holding()).endsWith("has no END marker yet");

            pod.push(
                    marker("END", 5, at(5), Map.of("payments", 2, "audit", 9)),
                    payment("c", 5, 1, 1, "-3.00", "settled"));
            assertThat(pod.vouch(at(10)).holding()).startsWith("transaction 5 ").contains("fewer changes");
            assertThat(pod.value("account", 1, "payments", "watermark")).isEqualTo("0");

            pod.push(payment("c", 5, 2, 1, "3.00", "settled"));
            awaitWatermark(pod, at(10));
            assertThat(pod.value("account", 1, "payments", "watermark")).isEqualTo("2");
            assertThat(pod.vouch(at(2)).watermark()).isEqualTo(at(10));
        }
    }

    @Test
    void findsEachIncompleteTransactionOfALongBacklogInTurn() {
        List<Integer> incomplete = List.of(1001, 1002, 2345);
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            pod.push(IntStream.rangeClosed(1, 2500)
                    .boxed()
                    .flatMap(id -> Stream.of(
                            payment("c", id, id, 1, "1.00", "settled"),
                            marker("END", id, at(id), Map.of("payments", incomplete.contains(id) ? 2 : 1))))
                    .toArray());

            for (int id : incomplete) {
                Watermarks.State state = pod.vouch(at(3000));
                assertThat(state.watermark()).isEqualTo(at(id).minusNanos(1000));
                assertThat(state.holding()).startsWith("transaction " + id + " ");
                pod.push(payment("c", id, 10_000 + id, 1, "1.00", "settled"));
            }
            assertThat(pod.vouch(at(3000)).watermark()).isEqualTo(at(3000));
        }
    }

    @Test
    void operatorCanPassATransactionThatWillNeverBeWhole() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            pod.push(marker("END", 5, at(5), Map.of("payments", 1)));

            assertThat(pod.services()
                            .watermarks()
                            .vouch(pod.services().project().source("bank"), Micros.of(at(10)), "lost in the outage")
                            .watermark())
                    .isEqualTo(at(10));
            assertThat(pod.vouch(at(20)).watermark()).isEqualTo(at(20));
        }
    }

    @Test
    void stepsBackThroughOverlappingTransactionsAndNoFurther() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            int[][] spans = {{1, 3}, {5, 8}, {6, 7}, {8, 11}, {10, 14}};
            for (int[] span : spans) {
                pod.push(
                        marker("BEGIN", span[0], at(span[0]), Map.of()), marker("END", span[0], at(span[1]), Map.of()));
            }
            pod.push(marker("BEGIN", 13, at(13), Map.of()));

            Watermarks.State state = pod.vouch(at(20));
            assertThat(state.watermark()).isEqualTo(at(5).minusNanos(1000));
            assertThat(state.holding()).startsWith("transaction 13 ").endsWith("overlap each other in time");

            pod.push(marker("END", 13, at(15), Map.of()));
            awaitWatermark(pod, at(20));
        }
    }

    @Test
    void gapHoldsItAndMarksTheAnswersThatItMayConcernButNoEarlierReceipt() {
        String ever = "table: payments\nentity: account_id\nfeatures: {changes: {over: changes, value: count(*)}}";
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).view("ever", ever))) {
            consume(pod, BUSY, 0, payment("c", 5, 1, 1, "1.00", "settled"));
            pod.vouch(at(10));
            String receipt = pod.features("account", 1, null).get("receipt").text();
            OffsetGaps gaps = pod.services().watermarks().gaps();

            // The consumer's position was taken before its last batch was stored.
            assertThat(gaps.skip(BUSY, 0, 40)).isEqualTo(1);
            assertThat(gaps.skip(BUSY, 1, 40)).isNull();

            assertThat(pod.vouch(at(20)).watermark()).isEqualTo(at(10));
            assertThat(TestPod.caveats(pod.features("account", 1, null))).contains("lossy_source");
            assertThat(TestPod.caveats(pod.features("account", 1, at(10)))).isEmpty();
            assertThat(TestPod.caveats(pod.features("account", 1, receipt))).isEmpty();

            pod.services()
                    .watermarks()
                    .vouch(pod.services().project().source("bank"), Micros.of(Instant.now()), "new snapshot");
            assertThat(TestPod.caveats(pod.features("account", 1, null))).isEmpty();
            assertThat(TestPod.caveats(pod.features("account", 1, at(11)))).containsExactly("lossy_source");
            assertThat(TestPod.caveats(pod.features("ever", 1, null))).containsExactly("lossy_source");
        }
    }

    @Test
    void topicThatWasMadeAnewHoldsItThoughItHasGrownPastTheStoredOffset() {
        kafka.put(BUSY, new Topics.Range(0, 1));
        topicIds.put(BUSY.topic(), "old");
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).load(), Stores.migrated(), log)) {
            consume(pod, BUSY, 0, payment("c", 10, 1, 1, "1.00", "settled"));
            awaitWatermark(pod, at(9));

            topicIds.put(BUSY.topic(), "new");
            kafka.put(BUSY, new Topics.Range(0, 2));
            consume(pod, BUSY, 1, payment("c", 30, 3, 1, "1.00", "settled"));

            await().untilAsserted(() -> assertThat(source(pod).get("holding").text())
                    .isEqualTo("the topic bank.public.payments was made anew"));
            assertThat(source(pod).get("watermark").text()).isEqualTo(at(9).toString());
        }
    }

    @Test
    void besideKafkaASendersWordCountsOnlyForASourceThatHasNoTopic() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).load(), Stores.migrated(), log)) {
            assertThatThrownBy(() -> pod.vouch(at(10))).hasMessageContaining("reads from Kafka itself");
            pod.push(payment("c", 5, 1, 1, "1.00", "settled"));
            assertThat(pod.vouch(at(10)).watermark()).isEqualTo(at(10));

            consume(pod, BUSY, 0, payment("r", 20, 2, 1, "1.00", "settled"));

            assertThatThrownBy(() -> pod.vouch(at(30))).hasMessageContaining("reads from Kafka itself");
            assertThat(pod.services()
                            .watermarks()
                            .vouch(pod.services().project().source("bank"), Micros.of(at(30)), "new snapshot")
                            .watermark())
                    .isEqualTo(at(30));
        }
    }

    @Test
    void partitionThatKafkaCutBackHoldsIt() {
        kafka.put(BUSY, new Topics.Range(0, 8));
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).load(), Stores.migrated(), log)) {
            consume(pod, BUSY, 7, payment("c", 10, 1, 1, "1.00", "settled"));
            awaitWatermark(pod, at(9));

            kafka.putAll(Map.of(BUSY, new Topics.Range(0, 2), OTHER, new Topics.Range(0, 1)));
            consume(pod, OTHER, 0, payment("c", 30, 2, 1, "1.00", "settled"));

            await().untilAsserted(() -> assertThat(source(pod).get("holding").text())
                    .isEqualTo("bank.public.payments partition 0 ends before its stored offset"));
            assertThat(source(pod).get("watermark").text()).isEqualTo(at(9).toString());
        }
    }

    @Test
    void brokenTableHoldsItsOwnWatermarkAndARuleDoesNot() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            pod.push(
                    payment("c", 5, 1, 1, "1.00", "settled").without("memo"),
                    customer("c", 6, 1, "unheard of"),
                    marker("END", 6, at(6), Map.of("customers", 1)));
            pod.vouch(at(10));

            assertThat(pod.features("account", 1, null).get("watermark").text())
                    .isEqualTo(at(5).minusNanos(1000).toString());
            assertThat(pod.features("customer", 1, null).get("watermark").text())
                    .isEqualTo(at(10).toString());
            assertThat(TestPod.caveats(pod.features("account", 9, at(5))))
                    .contains("ahead_of_watermark", "quarantined_changes");
            assertThat(TestPod.caveats(pod.features("customer", 9, at(10))))
                    .doesNotContain("ahead_of_watermark", "quarantined_changes");
        }
    }

    @Test
    void podThatLostItsPartitionCannotMoveItsOffset() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            StoredOffsets former = new StoredOffsets(pod.services().store());
            former.claim(List.of(BUSY));
            consume(pod, BUSY, 3, payment("c", 1, 1, 1, "1.00", "settled"));

            Set<Partition> fenced = pod.services()
                    .store()
                    .batch(batch -> batch.await(former.advance(batch, new TreeMap<>(Map.of(BUSY, 99L)))));

            assertThat(fenced).containsExactly(BUSY);
            assertThat(former.stored()).containsEntry(BUSY, 4L);
        }
    }

    @Test
    void sourceThatHasStoppedGivesACaveatOrARefusalAndAReceiptKeepsWhatWasSaid() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).source("watermark: {stale_after: 1h}"))) {
            Function<ReadTime, Object> strictly = when ->
                    pod.services().reads().rows().page("payments", when.ifStale(ReadTime.Stale.REFUSE), null, 1);
            pod.push(payment("c", 5, 1, 1, "1.00", "settled"));
            pod.vouch(at(10));

            JsonValue stale = pod.features("account", 1, null);
            assertThat(TestPod.caveats(stale)).containsExactly("stale_source");
            assertThat(source(pod).get("stale").isTrue()).isTrue();
            assertThatThrownBy(() -> strictly.apply(ReadTime.LATEST)).hasMessageContaining("changes after " + at(10));
            assertThatThrownBy(() -> strictly.apply(ReadTime.parse("watermark", null, null)))
                    .hasMessageContaining("is stale");
            assertThat(strictly.apply(ReadTime.parse(at(9).toString(), null, null)))
                    .asString()
                    .contains("1.00");

            pod.vouch(Instant.now());

            assertThat(TestPod.caveats(pod.features("account", 1, null))).isEmpty();
            assertThat(strictly.apply(ReadTime.LATEST)).asString().contains("1.00");
            assertThat(pod.features("account", 1, stale.get("receipt").text())).isEqualTo(stale);
        }
    }
}
