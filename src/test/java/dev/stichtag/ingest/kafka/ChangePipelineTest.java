package dev.stichtag.ingest.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.watermark.Partition;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.KafkaCoordinates;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.Json;
import io.smallrye.mutiny.Multi;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChangePipelineTest {
    private static final Partition PARTITION = new Partition("bank.public.payments", 0);

    @TempDir
    Path folder;

    private final AtomicInteger asked = new AtomicInteger();
    private final List<Integer> acknowledged = new CopyOnWriteArrayList<>();

    private Multi<ChangePipeline.Poll> polls(int count) {
        return Multi.createFrom()
                .range(0, count)
                .invoke(asked::incrementAndGet)
                .map(n -> new ChangePipeline.Poll(
                        List.of(new InputRecord(
                                new KafkaCoordinates(PARTITION.topic(), 0, (long) n),
                                null,
                                Map.of(),
                                null,
                                Json.write(Event.payment("c", n + 1, n, 1, "1.00", "settled")
                                                .envelope())
                                        .getBytes(StandardCharsets.UTF_8))),
                        () -> Sequence.done().invoke(() -> acknowledged.add(n))));
    }

    private static ChangePipeline pipeline(TestPod pod) {
        pod.services().offsets().claim(List.of(PARTITION));
        return new ChangePipeline(pod.services().writer(), pod.services().offsets(), fenced -> {});
    }

    private static List<String> threadsInIngest() {
        return Thread.getAllStackTraces().entrySet().stream()
                .filter(
                        thread -> Stream.of(thread.getValue())
                                .anyMatch(
                                        frame -> frame.getClassName()
                                                .matches(
                                                        "dev.stichtag.ingest.(kafka.)?(BatchQueue|ChangePipeline|ChangeWriter|BatchWrite|TableWrite)(\\$.*)?")))
                .map(thread -> thread.getKey().getName())
                .toList();
    }

    @Test
    void slowStoreHoldsNoThreadAndStopsTheDemandForPolls() throws SQLException {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder));
                ChangePipeline pipeline = pipeline(pod)) {
            CompletableFuture<List<ChangePipeline.Poll>> stored;
            try (Connection blocker = Stores.connect(pod.storeUrl());
                    Statement statement = blocker.createStatement()) {
                statement.execute("BEGIN; LOCK stichtag.layout IN SHARE MODE");
                stored = pipeline.run(polls(40)).collect().asList().subscribeAsCompletionStage();

                await().until(() -> !Stores.query(
                                pod.storeUrl(),
                                "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'")
                        .isEmpty());
                await().untilAsserted(() -> assertThat(threadsInIngest()).isEmpty());
                assertThat(asked).hasValue(PollBudget.FULL);
                assertThat(acknowledged).isEmpty();
            }

            assertThat(stored.join()).hasSize(40);
            assertThat(acknowledged).isSorted().hasSize(40);
            assertThat(pod.services().offsets().stored()).containsEntry(PARTITION, 40L);
            assertThat(pod.value("account", 1, "balance", null)).isEqualTo("40.00");
        }
    }

    @Test
    void batchThatIsRefusedHaltsItWithNothingLaterStoredOrAcknowledged() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder));
                ChangePipeline pipeline = pipeline(pod)) {
            // Beyond what the first batch can hold, so that some are stored.
            Stores.execute(pod.storeUrl(), "ALTER TABLE stichtag.history ADD CHECK (key <> '30')");
            pipeline.run(polls(40)).subscribe().with(poll -> {});

            await().until(() -> pipeline.halt() != null);
            assertThat(pipeline.halt()).hasMessageContaining("23514");
            assertThat(pod.services().offsets().stored().get(PARTITION))
                    .isEqualTo(acknowledged.size())
                    .isEqualTo(pod.rows("payments", null).size())
                    .isLessThanOrEqualTo(30);
        }
    }
}
