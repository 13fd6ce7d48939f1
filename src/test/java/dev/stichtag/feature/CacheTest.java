package dev.stichtag.feature;

import static dev.stichtag.harness.Event.account;
import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.decision.DecisionLog;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoredDeltas;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.Catalogs;
import dev.stichtag.history.EntityIndexes;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.value.Actor;
import dev.stichtag.value.UserError;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A cache never changes an answer. */
class CacheTest {
    private static final String TOTALS = """
    table: payments
    lookups: {account: {table: accounts, key: account_id}}
    entity: account.customer_id
    features: {payments: count(*), total: sum(amount)}
    """;

    private ProjectFolder project;
    private TestPod one;
    private TestPod other;

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        project = ProjectFolder.bank(folder);
        PathUtils.cleanDirectory(folder.resolve("features"));
        one = TestPod.start(project.view("totals", TOTALS));
        other = TestPod.start(project.load(), one.storeUrl());
        one.push(account("c", 1, 10, 7));
    }

    @AfterEach
    void stop() {
        other.close();
        one.close();
    }

    private static Event paid(long seconds, long id, long account, String amount) {
        return payment("c", seconds, id, account, amount, "settled");
    }

    private static double reads(TestPod pod, String result) {
        return pod.meters().counter("stichtag.cache.reads", "result", result).count();
    }

    @Test
    void decisionSeesTheBatchThatCommittedAfterItsPodLastAsked() {
        AtomicLong paid = new AtomicLong();
        Serving.Request request = new Serving.Request("totals", view -> List.of("7"), List.of("payments"));
        for (int n = 0; paid.get() < 3; n++) {
            assertThat(n).as("decisions until three assumed a batch").isLessThan(1000);
            one.value("totals", 7, "payments", null);
            Serving.Answers answers = one.services()
                    .decisionLog()
                    .record(
                            new DecisionLog.Announced(
                                    "d" + n,
                                    null,
                                    new Actor("scoring", "key", null),
                                    "",
                                    List.of(),
                                    DecimalForm.STRING),
                            ReadTime.LATEST,
                            when -> {
                                if (when.assumed() != null) {
                                    other.push(paid(100, paid.incrementAndGet(), 10, "1.00"));
                                }
                                return one.services().reads().features().answer(when, List.of(request));
                            })
                    .await()
                    .indefinitely();

            assertThat(answers.answers().get(0).result().values()).containsExactly(paid.toString());
            assertThat(one.services()
                            .store()
                            .row("SELECT receipt FROM decision WHERE id = $1", "d" + n)
                            .getString(0))
                    .isEqualTo(answers.snapshot().receipt().toString());
        }
    }

    @Test
    void readOnEitherPodSeesEveryBatchThatCommittedBeforeIt() {
        AtomicLong committed = new AtomicLong();
        IntStream.range(0, 3)
                .mapToObj(lane -> CompletableFuture.runAsync(
                        () -> {
                            for (int n = 0; n < 60; n++) {
                                // Each is older than the one before, and so late.
                                (n % 2 == 0 ? one : other).push(paid(1000 - n, 100L * lane + n, 10, "1.00"));
                                long atLeast = committed.incrementAndGet();
                                assertThat(Long.parseLong(
                                                (n % 3 == 0 ? one : other).value("totals", 7, "payments", null)))
                                        .isBetween(atLeast, committed.get() + 2);
                            }
                        },
                        work -> new Thread(work).start()))
                .toList()
                .forEach(CompletableFuture::join);
        for (TestPod pod : List.of(one, other)) {
            assertThat(pod.value("totals", 7, "total", null)).isEqualTo("180.00");
            assertThat(pod.value("totals", 7, "total", at(950))).isEqualTo("30.00");
            assertThat(List.of(reads(pod, "hit"), reads(pod, "extended")))
                    .as("the cache was in use")
                    .allMatch(count -> count > 10);
        }
    }

    @Test
    void lateChangeOfALookedUpRowMovesCachedValuesButNotAReceipt() {
        one.push(paid(5, 1, 10, "5.00"), account("c", 1, 11, 8));
        JsonValue before = other.features("totals", 7, at(9));
        assertThat(other.value("totals", 8, "total", at(9))).isEqualTo("0.00");
        one.push(account("u", 3, 10, 8));
        assertThat(List.of(
                        other.value("totals", 7, "total", at(9)),
                        other.value("totals", 8, "total", at(9)),
                        other.value("totals", 7, "total", before.get("receipt"))))
                .containsExactly("0.00", "5.00", "5.00");
    }

    @Test
    void restoredStoreIsReadAnewEvenWhenItHasCaughtUpInBatches() {
        one.push(paid(2, 1, 10, "1.00"));
        String backup = Stores.copy(one.storeUrl());
        one.push(paid(3, 2, 10, "20.00"));
        assertThat(other.value("totals", 7, "total", null)).isEqualTo("21.00");
        try (TestPod restored = TestPod.start(project.load(), backup)) {
            restored.push(account("c", 3, 12, 9));
            restored.push(account("c", 4, 13, 9));
        }
        Stores.replace(one.storeUrl(), backup);
        assertThat(await().ignoreExceptionsInstanceOf(StoreFailures.Outage.class)
                        .until(() -> other.value("totals", 7, "total", null), value -> true))
                .isEqualTo("1.00");
    }

    @Test
    void rebuiltIndexIsReadAnew() {
        one.push(paid(2, 1, 10, "1.00"));
        StoredDeltas.overwrite(one.services().store(), key -> true, "amount", "9.00");
        assertThat(other.value("totals", 7, "total", null)).as("the damage").isEqualTo("9.00");
        new EntityIndexes(one.services().store(), new Catalogs(one.services().store()))
                .rebuild(
                        one.services().catalog().table("payments"),
                        one.services()
                                .definitions()
                                .serving()
                                .views()
                                .get("totals")
                                .entityIndexId());
        assertThat(other.value("totals", 7, "total", null)).isEqualTo("1.00");
    }

    @Test
    void podPastItsCapacityRefusesAtOnceWhileIngestGoesOn() throws SQLException {
        Serving.Request request = new Serving.Request("totals", view -> List.of("7"), List.of());
        Supplier<CompletableFuture<Serving.Answers>> ask = () -> other.services()
                .reads()
                .features()
                .answer(ReadTime.LATEST, List.of(request))
                .subscribeAsCompletionStage();
        List<CompletableFuture<Serving.Answers>> answers;
        try (Connection blocker = Stores.connect(one.storeUrl());
                Statement statement = blocker.createStatement()) {
            statement.execute("BEGIN; LOCK stichtag.delta");
            // One thread asks them all, so none holds a thread while it waits.
            answers = Stream.generate(ask).limit(1000).toList();
            assertThatThrownBy(() -> answers.get(999).getNow(null))
                    .cause()
                    .isInstanceOfSatisfying(
                            UserError.class,
                            refusal -> assertThat(refusal.code()).isEqualTo("busy"));
            other.push(paid(2, 1, 10, "1.00"));
            assertThat(answers.get(0)).isNotDone();
        }
        await().until(() -> answers.stream().allMatch(CompletableFuture::isDone));
        assertThat(answers.subList(0, 500)).allMatch(answer -> !answer.isCompletedExceptionally());
        assertThat(other.value("totals", 7, "total", null)).isEqualTo("1.00");
    }

    @Test
    void textKeepsTheOrderOfItsStoreWhenItIsRestoredUnderAnotherLocale() {
        Stores.execute(
                one.storeUrl(),
                "DROP COLLATION stichtag.store_order CASCADE; CREATE COLLATION stichtag.store_order (provider = icu, locale = 'en')");
        try (TestPod pod = TestPod.start(
                project.view(
                                "names",
                                "table: payments\nentity: account_id\nfeatures: {last: max(memo), early: {value: count(*), where: memo < 'b'}}")
                        .load(),
                one.storeUrl())) {
            pod.push(
                    paid(2, 1, 10, "1.00").with("memo", "Z"),
                    paid(3, 2, 10, "1.00").with("memo", "a"));
            assertThat(Stores.query(one.storeUrl(), "SELECT 'Z' < 'a'"))
                    .as("the database's own order")
                    .containsExactly("t");
            assertThat(await().ignoreExceptionsInstanceOf(UserError.class)
                            .until(() -> pod.features("names", 10, null), answer -> true)
                            .get("values")
                            .text())
                    .isEqualTo("{\"last\":\"Z\",\"early\":1}");
        }
    }

    @Test
    void cacheStaysWithinItsBytesAndStillAnswers() {
        int bytes = 200_000;
        one.push(LongStream.range(100, 400)
                .boxed()
                .flatMap(id -> Stream.of(account("c", 1, id, id), paid(2, id, id, id + ".00")))
                .toArray());
        try (TestPod small = TestPod.start(project.load(), one.storeUrl(), null, bytes)) {
            for (int round = 0; round < 2; round++) {
                LongStream.range(100, 400)
                        .forEach(id -> assertThat(small.value("totals", id, "total", null))
                                .isEqualTo(id + ".00"));
            }
            assertThat(small.meters().get("stichtag.cache.bytes").gauge().value())
                    .isBetween(bytes / 2.0, 1.0 * bytes);
            assertThat(reads(small, "miss")).as("more than the first round's").isGreaterThan(1000);
        }
    }
}
