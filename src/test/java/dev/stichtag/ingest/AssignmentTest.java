package dev.stichtag.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.watermark.Log;
import dev.stichtag.watermark.Offsets;
import dev.stichtag.watermark.Partition;
import io.micrometer.core.instrument.Counter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The orders of events that {@code FaultsIT} cannot force on a real broker. */
class AssignmentTest {
    private static final TopicPartition KAFKA = new TopicPartition("bank.public.payments", 0);
    private static final Partition PAYMENTS = Assignment.partition(KAFKA);

    private final MockConsumer<byte[], byte[]> consumer = new MockConsumer<>("none");
    private final InFlight inFlight = new InFlight();

    @TempDir
    Path folder;

    private void assign(Assignment assignment, long first, long end) {
        consumer.assign(List.of(KAFKA));
        consumer.updateBeginningOffsets(Map.of(KAFKA, first));
        consumer.updateEndOffsets(Map.of(KAFKA, end));
        assignment.take(consumer, List.of(KAFKA));
    }

    @Test
    void gapIsRecordedOnceAllBeforeItIsStoredAndAFencedOffsetCatchesUp() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            Offsets offsets = pod.pod().offsets();
            Counter lost = pod.meters().counter("lost");
            Assignment assignment =
                    new Assignment(offsets, pod.pod().watermarks().gaps(), inFlight, lost);

            assign(assignment, 10, 20);
            assertThat(lost.count())
                    .as("a new store starts where the topic does")
                    .isZero();
            assign(assignment, 15, 20);
            assertThat(lost.count()).as("dropped before any was stored").isEqualTo(5);

            consumer.seek(KAFKA, 20);
            long poll = inFlight.beginPoll(Map.of(PAYMENTS, 20L));
            Assignment.Positions positions = assignment.positions(consumer);
            Log.Range range = new Log.Range(30, 40);
            assertThat(positions.isLost(PAYMENTS, new Log.Range(20, 20))).isFalse();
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
