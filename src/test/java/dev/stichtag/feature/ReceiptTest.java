package dev.stichtag.feature;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoredDeltas;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.project.contract.QuarantineCause;
import dev.stichtag.store.embedded.LocalPostgres;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Receipts, {@code known_at}, and definitions that change under them. */
class ReceiptTest {
    private static final String PENDING_TOO =
            "table: payments\nentity: account_id\nfeatures: {balance: {value: sum(amount), where: \"memo is null\"}}";

    @TempDir
    Path folder;

    private ProjectFolder bank(String name) {
        return ProjectFolder.bank(folder.resolve(name));
    }

    private static String receipt(JsonValue answer) {
        return answer.get("receipt").text();
    }

    private static JsonValue lineage(TestPod pod, String receipt) {
        return pod.lineage("account", 1, "balance", receipt, 100);
    }

    @Test
    void answersGivenUnderConcurrentWritersReproduce() {
        try (TestPod pod = TestPod.start(bank("a"))) {
            List<CompletableFuture<Void>> writers = IntStream.range(0, 4)
                    .mapToObj(writer -> CompletableFuture.runAsync(
                            () -> IntStream.range(0, 60)
                                    .forEach(n ->
                                            pod.push(payment("c", 1 + n, writer * 1000L + n, 1, "1.00", "settled"))),
                            work -> new Thread(work).start()))
                    .toList();
            List<JsonValue> answers = new ArrayList<>();
            while (!writers.stream().allMatch(CompletableFuture::isDone)) {
                answers.add(pod.features("account", 1, null));
            }
            writers.forEach(CompletableFuture::join);

            assertThat(answers.stream()
                            .map(answer -> answer.get("values").text())
                            .distinct())
                    .hasSizeGreaterThan(3);
            answers.forEach(answer ->
                    assertThat(pod.features("account", 1, receipt(answer))).isEqualTo(answer));
        }
    }

    @Test
    void answerAndLineageOutlastLateChangesDecisionsAndARedefinition() {
        String store = Stores.migrated();
        JsonValue answer;
        JsonValue lineage;
        try (TestPod pod = TestPod.start(bank("a").load(), store)) {
            pod.push(
                    payment("c", 1, 1, 1, "5.00", "pending"),
                    payment("u", 4, 1, 1, "5.00", "settled"),
                    payment("c", 2, 9, 1, "1.00", "settled").with("status", null));
            answer = pod.features("account", 1, at(10));
            lineage = lineage(pod, receipt(answer));
            pod.push(
                    payment("u", 3, 1, 1, "7.00", "settled"),
                    payment("c", 2, 2, 1, "100.00", "pending"),
                    Event.truncate("payments", 20));
            pod.services()
                    .quarantineReplay()
                    .discard(new QuarantineReader.Selection(null, null, QuarantineCause.RULE), "a test", null);
            pod.vouch(at(30));
        }
        try (TestPod pod = TestPod.start(bank("b").view("account", PENDING_TOO).load(), store)) {
            assertThat(TestPod.caveats(answer)).containsExactly("ahead_of_watermark", "quarantined_changes");
            assertThat(pod.features("account", 1, at(10)).get("values").text()).isEqualTo("{\"balance\":\"105.00\"}");
            assertThat(TestPod.caveats(pod.features("account", 1, at(10)))).isEmpty();
            assertThat(pod.features("account", 1, receipt(answer))).isEqualTo(answer);
            assertThat(lineage(pod, receipt(answer))).isEqualTo(lineage);
        }
    }

    @Test
    void knownAtAnswersFromWhatWasStoredWithTheDefinitionsOfThen() {
        String store = Stores.migrated();
        try (TestPod old = TestPod.start(bank("a").load(), store)) {
            old.push(payment("c", 1, 1, 1, "5.00", "settled"), payment("c", 1, 2, 1, "2.00", "pending"));
            Instant stored = Instant.parse(
                    old.history("payments", 1).get(0).get("stored_time").text());
            old.push(payment("c", 2, 3, 1, "100.00", "settled"));
            try (TestPod pod =
                    TestPod.start(bank("b").view("account", PENDING_TOO).load(), store)) {
                assertThat(Stream.of(stored.minusNanos(1000), stored, Instant.now())
                                .map(known -> pod.value(
                                        "account",
                                        1,
                                        "balance",
                                        ReadTime.parse(at(9).toString(), known.toString(), null))))
                        .containsExactly("0.00", "5.00", "107.00");
            }
        }
    }

    @Test
    void lineageUnderAnOldReceiptShowsTheDefinitionOfThen() {
        try (TestPod old = TestPod.start(bank("a"))) {
            old.push(payment("c", 1, 1, 1, "5.00", "settled"));
            JsonValue receipt = old.features("account", 1, null).get("receipt");
            try (TestPod pod =
                    TestPod.start(bank("b").view("account", PENDING_TOO).load(), old.storeUrl())) {
                assertThat(pod.lineage("account", 1, "balance", receipt, 1)
                                .get("definition")
                                .text())
                        .contains("sum(amount)", "settled")
                        .doesNotContain("pending");
                assertThat(pod.lineage("account", 1, "balance", null, 1)
                                .get("definition")
                                .text())
                        .doesNotContain("status = 'settled'");
            }
        }
    }

    @Test
    void knownAtLeavesOutABatchThatWasNumberedButNotYetCommitted() {
        try (TestPod pod = TestPod.start(bank("a"))) {
            Stores.execute(pod.storeUrl(), """
    CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(0.2); RETURN NULL; END $$;
    CREATE CONSTRAINT TRIGGER linger AFTER INSERT ON stichtag.batch INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION linger()""");
            pod.push(payment("c", 1, 1, 1, "5.00", "settled"));
            Instant stored = Instant.parse(
                    pod.history("payments", 1).get(0).get("stored_time").text());
            assertThat(Stream.of(stored.plusMillis(100), Instant.now())
                            .map(known -> pod.value(
                                    "account", 1, "balance", ReadTime.parse(at(9).toString(), known.toString(), null))))
                    .containsExactly("0.00", "5.00");
        }
    }

    @Test
    void podsWithDifferentDefinitionsKeepEachOthersViewsRightWhileOneIsBuilt() {
        String store = Stores.migrated();
        try (TestPod old = TestPod.start(bank("a").load(), store)) {
            old.push(LongStream.range(0, 25_000)
                    .mapToObj(id -> payment("c", 1, id, id % 50, "1.00", "pending"))
                    .toArray());
            AtomicLong settled = new AtomicLong();
            AtomicBoolean done = new AtomicBoolean();
            CompletableFuture<Void> writing = CompletableFuture.runAsync(() -> {
                while (!done.get() && settled.get() < 499) {
                    old.push(payment("u", 2, 1 + 50 * settled.get(), 1, "2.00", "settled"));
                    assertThat(old.value("account", 1, "balance", null))
                            .isEqualTo(2 * settled.incrementAndGet() + ".00");
                }
            });
            try (TestPod fresh =
                    TestPod.start(bank("b").view("account", PENDING_TOO).load(), store)) {
                await().atMost(Duration.ofSeconds(30))
                        .until(() -> !fresh.services().definitions().isBuilding());
                done.set(true);
                writing.join();
                fresh.push(payment("c", 3, 99_999, 1, "0.50", "settled"));

                assertThat(fresh.value("account", 1, "balance", null)).isEqualTo(500 + settled.get() + ".50");
                assertThat(old.value("account", 1, "balance", null)).isEqualTo(2 * settled.get() + ".50");
            }
        }
    }

    @Test
    void entityIndexThatNoPodUsesIsNoLongerKeptUpAndItsReceiptsStillWork() {
        String store = Stores.migrated();
        JsonValue answer;
        try (TestPod old = TestPod.start(bank("a").load(), store)) {
            old.push(payment("c", 1, 1, 1, "5.00", "settled"));
            answer = old.features("account", 1, null);
            try (TestPod fresh =
                    TestPod.start(bank("b").view("account", PENDING_TOO).load(), store)) {
                Stores.execute(store, "UPDATE stichtag.grouping SET needed_us = 0");
                fresh.services().definitions().keep();
                fresh.push(payment("c", 2, 2, 1, "1.00", "settled"));

                assertThat(StoredDeltas.of(fresh.services().store(), 1)).hasSize(1);
                assertThat(fresh.features("account", 1, receipt(answer))).isEqualTo(answer);
                assertThatThrownBy(() -> old.features("account", 1, null)).hasMessageContaining("still being built");
            }
            old.services().definitions().keep();
            await().until(old.services().definitions()::build);
            assertThat(old.value("account", 1, "balance", null)).isEqualTo("6.00");
        }
    }

    @Test
    void receiptOfAnotherStoreOrDamagedIsRefused() {
        try (TestPod one = TestPod.start(bank("a"));
                TestPod other = TestPod.start(bank("b"))) {
            String receipt = receipt(one.features("account", 1, null));

            assertThatThrownBy(() -> other.features("account", 1, receipt)).hasMessageContaining("another store");
            assertThatThrownBy(() -> Receipt.parse(
                            receipt.substring(0, 20) + (receipt.charAt(20) == 'A' ? 'B' : 'A') + receipt.substring(21)))
                    .hasMessageContaining("Copy it whole");
        }
    }

    @Test
    void receiptOutlastsDumpAndRestoreUnlessItIsNewerThanTheDump() throws Exception {
        Path bin;
        try (Stream<Path> versions = Files.exists(Path.of("/usr/lib/postgresql"))
                ? Files.list(Path.of("/usr/lib/postgresql"))
                : Stream.empty()) {
            bin = versions.map(version -> version.resolve("bin"))
                    .filter(each -> Files.exists(each.resolve("initdb")))
                    .max(Comparator.naturalOrder())
                    .orElse(null);
        }
        Assumptions.assumeTrue(bin != null, "Needs an installed PostgreSQL, since the bundled one has no pg_dump");
        Path dump = folder.resolve("dump.sql");
        try (LocalPostgres server =
                LocalPostgres.start(folder.resolve("server"), Map.of("shared_buffers", "32MB", "fsync", "off"), bin)) {
            String copy = server.url().replaceFirst("/postgres$", "/copy");
            JsonValue before;
            JsonValue after;
            try (TestPod pod = TestPod.start(bank("a").load(), Stores.migrate(server.url()))) {
                pod.push(payment("c", 1, 1, 1, "5.00", "settled"));
                before = pod.features("account_activity", 1, at(5));
                pod.push(payment("c", 2, 2, 1, "1.00", "settled"));
                assertThat(new ProcessBuilder(bin + "/pg_dump", "-f", dump.toString(), server.url())
                                .start()
                                .waitFor())
                        .isZero();
                pod.push(payment("c", 3, 3, 1, "1.00", "settled"));
                after = pod.features("account", 1, null);
            }
            Stores.execute(server.url(), "CREATE DATABASE copy");
            assertThat(new ProcessBuilder(bin + "/psql", "-q", "-v", "ON_ERROR_STOP=1", "-f", dump.toString(), copy)
                            .start()
                            .waitFor())
                    .isZero();
            try (TestPod pod = TestPod.start(bank("b").load(), copy)) {
                pod.push(payment("c", 4, 4, 1, "1.00", "settled"));

                assertThat(pod.features("account_activity", 1, receipt(before))).isEqualTo(before);
                assertThatThrownBy(() -> pod.features("account", 1, receipt(after)))
                        .hasMessageContaining("restored from a backup");
            }
        }
    }
}
