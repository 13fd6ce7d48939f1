package dev.stichtag.ingest.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.watermark.Partition;
import dev.stichtag.history.watermark.StoredOffsets;
import dev.stichtag.history.watermark.Topics;
import dev.stichtag.project.Source;
import dev.stichtag.value.Json;
import io.micrometer.core.instrument.Counter;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.GroupSubscription;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The orders of events that {@code FaultsIT} cannot force on a real broker. */
class AssignmentTest {
    private static final TopicPartition KAFKA = new TopicPartition("bank.public.payments", 0);
    private static final Partition PAYMENTS = Assignment.partition(KAFKA);

    private final MockConsumer<byte[], byte[]> consumer = new MockConsumer<>("none");
    private final InFlight inFlight = new InFlight();

    private final Map<String, String> topicIds = new HashMap<>();
    private final Topics log = new Topics() {
        @Override
        public Map<Partition, Range> ranges(Source source) {
            return Map.of();
        }

        @Override
        public Map<String, String> topicIds(Collection<Partition> partitions) {
            return topicIds;
        }

        @Override
        public boolean isEmpty(Partition partition, Range range) {
            return false;
        }
    };

    @TempDir
    Path folder;

    private void assign(Assignment assignment, long first, long end) {
        consumer.assign(List.of(KAFKA));
        consumer.updateBeginningOffsets(Map.of(KAFKA, first));
        consumer.updateEndOffsets(Map.of(KAFKA, end));
        assignment.take(consumer, List.of(KAFKA));
    }

    @Test
    void topicThatWasMadeAnewWhileNoPodRanIsReadFromItsStart() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            StoredOffsets offsets = pod.services().offsets();
            Assignment assignment = new Assignment(
                    log,
                    offsets,
                    pod.services().watermarks().gaps(),
                    inFlight,
                    pod.meters().counter("lost"));
            topicIds.put(KAFKA.topic(), "old");
            assign(assignment, 0, 20);
            offsets.raise(PAYMENTS, 20);
            assign(assignment, 0, 50);
            assertThat(consumer.position(KAFKA)).isEqualTo(20);

            topicIds.put(KAFKA.topic(), "new");
            assign(assignment, 0, 50);
            assign(assignment, 0, 50);

            assertThat(consumer.position(KAFKA)).isZero();
            assertThat(offsets.gaps())
                    .singleElement()
                    .satisfies(gap -> assertThat(Json.members(gap))
                            .containsEntry("stored_offset", 20L)
                            .containsEntry("topic_recreated", true));
            assertThat(TestPod.caveats(pod.features("account", 1, null))).contains("lossy_source");
        }
    }

    @Test
    void podsShareTopicsOfOnePartitionAndCanJoinAGroupWithKafkasDefaults() {
        List<ConsumerPartitionAssignor> assignors = ConsumerPartitionAssignor.getAssignorInstances(
                new ConsumerConfig(new HashMap<>(ConsumerSettings.of("changes", "bank.*", Map.of())))
                        .getList(ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG),
                Map.of());
        List<String> topics = List.of("accounts", "cards", "customers", "payments");
        Cluster kafka = new Cluster(
                "kafka",
                List.of(),
                topics.stream()
                        .map(topic -> new PartitionInfo(topic, 0, null, new Node[0], new Node[0]))
                        .toList(),
                Set.of(),
                Set.of());

        assertThat(assignors
                        .get(0)
                        .assign(
                                kafka,
                                new GroupSubscription(
                                        Map.of("one", new Subscription(topics), "two", new Subscription(topics))))
                        .groupAssignment()
                        .values())
                .extracting(share -> share.partitions().size())
                .containsExactly(2, 2);
        assertThat(assignors).<Object>extracting(Object::getClass).containsAnyElementsOf((List<?>)
                ConsumerConfig.configDef().defaultValues().get(ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG));
    }

    @Test
    void gapIsRecordedOnceAllBeforeItIsStoredAndAFencedOffsetCatchesUp() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            StoredOffsets offsets = pod.services().offsets();
            Counter lost = pod.meters().counter("lost");
            Assignment assignment =
                    new Assignment(log, offsets, pod.services().watermarks().gaps(), inFlight, lost);

            assign(assignment, 10, 20);
            assertThat(lost.count())
                    .as("a new store starts where the topic does")
                    .isZero();
            assign(assignment, 15, 20);
            assertThat(lost.count()).as("dropped before any was stored").isEqualTo(5);

            consumer.seek(KAFKA, 20);
            long poll = inFlight.beginPoll(Map.of(PAYMENTS, 20L), 1);
            Assignment.Positions positions = assignment.positions(consumer);
            Topics.Range range = new Topics.Range(30, 40);
            assertThat(positions.isLost(PAYMENTS, new Topics.Range(20, 20))).isFalse();
            assertThat(positions.isLost(PAYMENTS, range)).isTrue();
            assertThat(assignment.skipIfStuck(consumer, positions, PAYMENTS, range))
                    .isFalse();

            inFlight.finish(poll);
            assignment.catchUpOffsets();
            assertThat(offsets.stored()).containsEntry(PAYMENTS, 20L);

            assertThat(assignment.skipIfStuck(consumer, positions, PAYMENTS, range))
                    .isTrue();
            assertThat(lost.count()).isEqualTo(15);
            assertThat(consumer.position(KAFKA)).isEqualTo(30);
            assertThat(offsets.stored()).containsEntry(PAYMENTS, 30L);
        }
    }
}
