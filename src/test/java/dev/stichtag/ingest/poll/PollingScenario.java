package dev.stichtag.ingest.poll;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.training.TrainingSet;
import dev.stichtag.feature.training.TrainingSetSpec;
import dev.stichtag.files.ReadOptions;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.project.Source;
import dev.stichtag.server.Services;
import dev.stichtag.source.database.Contracts;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What polling does on every source with an {@code updated_at} column. */
abstract class PollingScenario {
    static final String LONG_AGO = "'2020-01-01 00:00:00'";

    @TempDir
    Path folder;

    abstract String kind();

    abstract String url();

    abstract String schema();

    /** The type of a column that holds instants. */
    abstract String instantType();

    /** Runs in one session, so that a transaction can stay open. */
    abstract void execute(String statement);

    /** Commits at once, from another session. */
    abstract void executeElsewhere(String statement);

    @BeforeEach
    void createTable() {
        execute("DROP TABLE IF EXISTS loans");
        execute("CREATE TABLE loans (id bigint PRIMARY KEY, amount decimal(9,2), updated_at " + instantType()
                + " NULL)");
        execute("CREATE INDEX loans_updated ON loans (updated_at, id)");
    }

    ProjectFolder project(String poll) {
        return new ProjectFolder(folder)
                .with(
                        "stichtag.yaml",
                        "sources: {bank: {kind: %s, topic_prefix: bank, url: '%s', poll: %s}}"
                                .formatted(kind(), url(), poll))
                .with(
                        "contracts/bank/loans.odcs.yaml",
                        Contracts.text(
                                schema() + ".loans", Map.of("id", "bigint", "amount", "decimal(9,2)"), List.of("id")))
                .view("loan", "{table: loans, entity: id, features: {owed: {value: sum(amount)}}}");
    }

    /** A shorter pause would fill the time between a test's steps with passes that nobody waits for. */
    TestPod start() {
        return TestPod.start(project("{every: 100ms, page_rows: 4}"));
    }

    void insert(int firstId, int lastId, String updatedAt) {
        execute("INSERT INTO loans VALUES "
                + IntStream.rangeClosed(firstId, lastId)
                        .mapToObj(id -> "(" + id + ", 1, " + updatedAt + ")")
                        .collect(Collectors.joining(",")));
    }

    static void until(Callable<Boolean> condition) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(25))
                .atMost(Duration.ofSeconds(20))
                .until(condition);
    }

    static JsonValue source(TestPod pod) {
        return pod.status().get("sources").items().get(0);
    }

    static JsonValue polling(TestPod pod) {
        return source(pod).get("polling").get("tables").items().get(0);
    }

    /** The watermark passes an instant only after a whole pass that started later. */
    static void awaitPass(TestPod pod) {
        awaitPass(pod, Instant.now());
    }

    static void awaitPass(TestPod pod, Instant after) {
        Source bank = pod.services().project().source("bank");
        until(() -> Objects.requireNonNullElse(
                        pod.services().watermarks().state(bank).watermark(), Instant.EPOCH)
                .isAfter(after));
    }

    static long records(TestPod pod) {
        return Long.parseLong(Stores.query(
                        pod.storeUrl(),
                        "SELECT count(*) FROM stichtag."
                                + pod.services().catalog().table("loans").history())
                .get(0));
    }

    static double rowsRead(MeterRegistry meters) {
        return meters.counter("stichtag.poll.rows", "table", "loans").count();
    }

    /** Pollers that a test steps by hand, on a pod that does not poll. */
    Pollers pollers(TestPod idle, String poll, MeterRegistry meters) {
        Stores.execute(idle.storeUrl(), "DELETE FROM stichtag.lease WHERE name LIKE 'polling%'");
        Services services = idle.services();
        return new Pollers(
                Stores.VERTX,
                services.store(),
                project(poll).load(),
                services.catalog(),
                services.writer(),
                services.watermarks(),
                meters);
    }

    @Test
    void tiesAcrossPagesAreAllReadAndTheOverlapStoresNoneTwice() {
        insert(1, 5, LONG_AGO);
        insert(6, 6, "NULL");
        try (TestPod pod = start()) {
            awaitPass(pod);
            assertThat(pod.rows("loans", null)).hasSize(6);

            insert(7, 19, LONG_AGO);
            execute("UPDATE loans SET amount = 2.50 WHERE id = 1");
            awaitPass(pod);
            awaitPass(pod);

            assertThat(pod.rows("loans", null)).hasSize(19);
            assertThat(pod.value("loan", 1, "owed", null)).isEqualTo("2.50");
            assertThat(records(pod)).isEqualTo(20);
            assertThat(rowsRead(pod.meters())).isGreaterThan(40);
        }
    }

    @Test
    void aSlowCommitIsCaughtWithinTheOverlapAndMissedBeyondIt() {
        try (TestPod pod = start()) {
            execute("BEGIN");
            insert(1, 1, "CURRENT_TIMESTAMP(6) - INTERVAL '30' SECOND");
            insert(2, 2, "CURRENT_TIMESTAMP(6) - INTERVAL '90' SECOND");
            executeElsewhere("INSERT INTO loans VALUES (3, 1, CURRENT_TIMESTAMP(6))");
            awaitPass(pod);
            Instant beforeCommit = Instant.now();
            execute("COMMIT");
            awaitPass(pod);

            assertThat(pod.rows("loans", null)).containsOnlyKeys("1", "3");
            assertThat(pod.rows("loans", beforeCommit)).containsOnlyKeys("3");
        }
    }

    @Test
    void aRowWhoseColumnIsNullIsFoundByEveryPass() {
        insert(1, 1, LONG_AGO);
        try (TestPod pod = start()) {
            awaitPass(pod);
            insert(2, 7, "NULL");
            awaitPass(pod);
            execute("UPDATE loans SET amount = 2.50 WHERE id = 7");
            awaitPass(pod);

            assertThat(pod.value("loan", 7, "owed", null)).isEqualTo("2.50");
            assertThat(records(pod)).isEqualTo(8);
        }
    }

    @Test
    void aRowDatedInTheFutureHidesNoLaterChange() {
        insert(1, 1, "'2037-01-01 00:00:00'");
        insert(2, 2, LONG_AGO);
        try (TestPod pod = start()) {
            awaitPass(pod);
            insert(3, 3, "CURRENT_TIMESTAMP(6)");
            awaitPass(pod);

            assertThat(pod.rows("loans", null)).containsOnlyKeys("1", "2", "3");
        }
    }

    @Test
    void anotherPodGoesOnFromTheStoredCursorAndTheWatermarkWaitsForTheWholePass() {
        insert(1, 10, LONG_AGO);
        String poll = "{page_rows: 4}";
        Source bank = project(poll).load().source("bank");
        try (TestPod pod = TestPod.start(project("false"))) {
            try (Pollers first = pollers(pod, poll, pod.meters())) {
                assertThat(first.poll(bank)).isTrue();
            }
            assertThat(records(pod)).isEqualTo(4);
            assertThat(source(pod).get("watermark").isNull()).isTrue();

            try (Pollers second = pollers(pod, poll, pod.meters())) {
                assertThat(List.of(second.poll(bank), second.poll(bank), second.poll(bank)))
                        .containsExactly(true, false, false);
            }
            assertThat(rowsRead(pod.meters())).isEqualTo(10);
            assertThat(records(pod)).isEqualTo(10);
            assertThat(source(pod).get("watermark").isNull()).isFalse();
        }
    }

    @Test
    void onlyOneOfTwoPodsPolls() {
        insert(1, 10, LONG_AGO);
        try (TestPod first = start()) {
            awaitPass(first);
            try (TestPod second = TestPod.start(first.services().project(), first.storeUrl())) {
                insert(11, 12, "CURRENT_TIMESTAMP(6)");
                awaitPass(second);

                assertThat(records(second)).isEqualTo(12);
                assertThat(rowsRead(second.meters())).isZero();
                assertThat(polling(second).get("last_pass").isNull()).isFalse();
            }
        }
    }

    @Test
    void aDeleteIsMissedAndEveryAnswerSaysSo() throws IOException {
        insert(1, 2, LONG_AGO);
        try (TestPod pod = start()) {
            awaitPass(pod);
            execute("DELETE FROM loans WHERE id = 1");
            awaitPass(pod);

            assertThat(pod.rows("loans", null)).containsOnlyKeys("1", "2");
            Services.Reads reads = pod.services().reads();
            assertThat(List.of(
                            pod.features("loan", 1, null),
                            pod.features("loan", 99, "watermark"),
                            TestPod.wire(reads.rows().page("loans", ReadTime.LATEST, null, 10)),
                            TestPod.wire(reads.rows().history("loans", List.of("1"), ReadTime.LATEST, 0, 10)),
                            source(pod),
                            source(pod).get("tables").items().get(0)))
                    .allSatisfy(answer -> assertThat(TestPod.caveats(answer))
                            .as(answer.text())
                            .contains("lossy_source"));
            Path labels = Files.writeString(folder.resolve("labels.csv"), "id,time\n1," + Instant.now() + "\n");
            try (TrainingSet set = reads.trainingSets()
                    .open(
                            labels,
                            new TrainingSetSpec(
                                    List.of("loan"),
                                    Map.of(),
                                    Map.of(),
                                    Map.of(),
                                    null,
                                    null,
                                    null,
                                    new ReadOptions(null, null),
                                    DecimalForm.STRING,
                                    null))) {
                assertThat(set.next().get(0)).last().asString().contains("lossy_source");
            }
        }
    }

    @Test
    void aTableThatCannotBeReadShowsInTheStatusUntilItCan() {
        execute("ALTER TABLE loans RENAME COLUMN updated_at TO update_at");
        try (TestPod pod = start()) {
            until(() -> !polling(pod).get("failure").isNull());
            assertThat(polling(pod).get("failure").text())
                    .contains("no column updated_at", "Did you mean 'update_at'?");
            until(() -> source(pod)
                    .get("holding")
                    .text()
                    .matches("polling loans has been failing since .* no column updated_at.*"));
            assertThatThrownBy(() -> pod.vouch(Instant.now())).hasMessageContaining("which stichtag polls itself");
            assertThat(source(pod).get("watermark").isNull()).isTrue();

            execute("ALTER TABLE loans RENAME COLUMN update_at TO updated_at");
            awaitPass(pod);

            assertThat(polling(pod).get("failure").isNull()).isTrue();
            until(() -> source(pod).get("holding").text().startsWith("polling works"));
        }
    }
}
