package dev.stichtag.history.erasure;

import static dev.stichtag.harness.Event.account;
import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.TestPod.caveats;
import static dev.stichtag.history.erasure.Customers.MARKER;
import static dev.stichtag.history.erasure.Customers.UNAVAILABLE;
import static dev.stichtag.history.erasure.Customers.assertGone;
import static dev.stichtag.history.erasure.Customers.bank;
import static dev.stichtag.history.erasure.Customers.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoreText;
import dev.stichtag.harness.StoredDeltas;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RetentionTest {
    /** By any real clock, nothing is this old. */
    private static final Duration AGE = Duration.ofDays(30_000);

    @TempDir
    Path folder;

    private ProjectFolder retaining(String payments) {
        return bank(folder).settings("tables: {payments: {retain: " + payments + "}}");
    }

    private static void retainFrom(TestPod pod, long second) {
        pod.retainAt(at(second).plus(AGE));
    }

    private static Event paid(String op, long second, long id, long account, String memo) {
        return payment(op, second, id, account, memo).with("amount", second + ".00");
    }

    private static List<String> memos(TestPod pod, long key) {
        return pod.history("payments", key).stream()
                .map(version -> version.get("values").get("memo").text())
                .toList();
    }

    @Test
    void versionsThatEndedBeforeTheHorizonGoAndLaterAnswersStay() {
        try (TestPod pod = TestPod.start(retaining("30000d"))) {
            pod.push(
                    paid("c", 1, 1, 1, MARKER),
                    paid("u", 2, 1, 1, "kept"),
                    paid("u", 3, 1, 1, UNAVAILABLE),
                    paid("u", 11, 1, 1, UNAVAILABLE),
                    paid("c", 4, 2, 1, MARKER),
                    Event.of("payments", "d", 5, 2, paid("c", 4, 2, 1, MARKER).row()),
                    paid("c", 6, 3, 1, "alone"));
            JsonValue early = pod.features("account", 1, at(9));
            JsonValue late = pod.features("account", 1, at(10));

            retainFrom(pod, 10);

            assertGone(pod);
            assertThat(List.of(memos(pod, 1), memos(pod, 3)))
                    .containsExactly(List.of("kept", "kept"), List.of("alone"));
            assertThat(pod.features("account", 1, late.get("receipt").text())).isEqualTo(late);
            assertThat(pod.value("account", 1, "balance", null)).isEqualTo("17.00");
            assertThat(pod.lineage("account", 1, "balance", null, 10)
                            .get("timeline")
                            .items())
                    .extracting(step -> step.get("at").text())
                    .containsExactly(at(11).toString());
            for (Object asOf : List.of(at(9), early.get("receipt").text())) {
                assertThatThrownBy(() -> pod.features("account", 1, asOf))
                        .hasMessageContaining("an instant from " + at(10) + " on");
            }
            assertThatThrownBy(() -> pod.rows("payments", at(9))).hasMessageContaining("retained");
            assertThatThrownBy(() -> pod.services().reads().transactionImpact().of("bank", "6", ReadTime.LATEST, 0, 10))
                    .hasMessageContaining("retained");
            assertThat(caveats(pod.features("account_activity", 1, at(20), "returns_7d")))
                    .contains("before_history");

            pod.push(paid("c", 4, 2, 1, "again"), paid("u", 2, 1, 1, "again"));
            assertThat(pod.rows("payments", null))
                    .as("nothing comes back to life")
                    .containsOnlyKeys("1", "3");
            assertThat(pod.value("account", 1, "balance", null)).isEqualTo("17.00");
        }
    }

    @Test
    void receiptThatKnewOnlyADroppedVersionSaysSo() {
        try (TestPod pod = TestPod.start(retaining("30000d"))) {
            pod.push(paid("c", 1, 1, 1, "old"));
            String before = pod.features("account", 1, at(20)).get("receipt").text();
            pod.push(paid("u", 2, 1, 1, "late"));

            retainFrom(pod, 10);

            assertThat(caveats(pod.features("account", 1, before))).contains("erased");
            assertThat(caveats(pod.features("account", 1, at(20)))).doesNotContain("erased");
        }
    }

    @Test
    void busyRowLosesItsOldVersionsAndKeepsItsDeltasAsARebuildGivesThem() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).settings("tables: {payments: {retain: 30000d}}"))) {
            for (int from = 1; from < 24_000; from += 3000) {
                pod.push(IntStream.range(from, from + 3000)
                        .mapToObj(n -> paid(n == 1 ? "c" : "u", n, 1, 1, n < 7000 ? MARKER : "kept"))
                        .toArray());
            }
            assertThat(pod.value("account", 1, "balance", at(7000))).isEqualTo("7000.00");

            retainFrom(pod, 7000);

            assertThat(Stores.query(pod.storeUrl(), "SELECT count(*) FROM stichtag.history"))
                    .containsExactly("17002");
            assertThat(List.of(7000, 7001, 24_000))
                    .allMatch(second ->
                            pod.value("account", 1, "balance", at(second)).equals(second + ".00"));
            int index = pod.services()
                    .definitions()
                    .serving()
                    .views()
                    .get("account")
                    .entityIndexId();
            List<String> deltas = StoredDeltas.described(pod.services().store(), index);
            pod.services()
                    .erasure()
                    .parts()
                    .entityIndexes()
                    .rebuild(pod.services().catalog().table("payments"), index);
            assertThat(StoredDeltas.described(pod.services().store(), index))
                    .hasSize(17_001)
                    .isEqualTo(deltas);
        }
    }

    @Test
    void rowsAgeByTheirOwnTimeAndAreNotStoredAgain() throws IOException {
        ProjectFolder project = ProjectFolder.bank(folder)
                .settings("tables: {payments: {retain: {age: 30000d, by: booked_at}}}")
                .view(
                        "account",
                        "table: payments\nentity: account_id\nfeatures: {recent: {value: count(*), time: booked_at, sliding: 1m}}");
        Files.delete(folder.resolve("features/account_activity.yaml"));
        try (TestPod pod = TestPod.start(project)) {
            Event old = payment("c", 1, 1, 1, MARKER).with("booked_at", at(9));
            pod.push(old, payment("c", 2, 2, 1, "kept").with("booked_at", at(10)));

            retainFrom(pod, 10);

            assertThat(pod.push(old)).containsExactly(Outcome.DUPLICATE);
            assertGone(pod);
            assertThat(pod.rows("payments", null)).containsOnlyKeys("2");
            pod.vouch(at(100));
            assertThat(List.of(68, 69))
                    .map(second -> pod.features("account", 1, at(second)))
                    .map(answer -> answer.get("values").get("recent") + " " + caveats(answer))
                    .containsExactly("1 [before_history]", "1 [before_history]");
            assertThat(caveats(pod.features("account", 1, at(70)))).isEmpty();
        }
    }

    @Test
    void holdsKeepWhatRetentionWouldDrop() {
        try (TestPod pod = TestPod.start(retaining("30000d"))) {
            pod.push(
                    account("c", 1, 1, 17),
                    account("c", 2, 3, 18),
                    paid("c", 3, 1, 1, "old"),
                    paid("u", 4, 1, 1, "new"),
                    paid("c", 5, 2, 3, "old"),
                    paid("u", 6, 2, 3, "new"));
            Holds holds = pod.services().erasure().holds();
            long table = holds.place(pod.services().catalog().table("payments"), "an audit", "counsel");
            long subject = holds.place("customer", List.of("17"), "a dispute", "counsel");

            retainFrom(pod, 10);
            assertThat(pod.value("account", 3, "balance", at(5))).isEqualTo("5.00");

            holds.lift(table, "counsel");
            retainFrom(pod, 10);
            retainFrom(pod, 10);
            assertThat(List.of(memos(pod, 1), memos(pod, 2))).containsExactly(List.of("old", "new"), List.of("new"));

            holds.lift(subject, "counsel");
            retainFrom(pod, 10);
            assertThat(memos(pod, 1)).containsExactly("new");
        }
    }

    @Test
    void indexesThatOnlyExpiredReceiptsNeedArePruned() throws IOException {
        String store = Stores.migrated();
        ProjectFolder project = ProjectFolder.bank(folder)
                .settings("indexes: {memos: {table: payments, text: [memo]}}")
                .view(
                        "memos",
                        "table: payments\nentity: memo\nfeatures: {daily: {value: count(*), time: booked_at, tumbling: 1d}}");
        String receipt;
        try (TestPod pod = TestPod.start(project.load(), store)) {
            pod.push(payment("c", 1, 1, 1, MARKER));
            pod.vouch(at(200_000));
            receipt = pod.features("memos", MARKER, null).get("receipt").text();
            await().untilAsserted(
                            () -> assertThat(StoreText.tablesWith(pod.services().store(), MARKER))
                                    .contains("texts", "window_entry"));
        }
        Files.delete(folder.resolve("features/memos.yaml"));
        Stores.execute(store, "DELETE FROM stichtag.lease");
        project.source("")
                .settings("indexes: {memos: {table: payments, text: [counterparty]}}\nreceipts: {retain: 30000d}");
        try (TestPod pod = TestPod.start(project.load(), store)) {
            await().until(() -> Stores.query(store, "SELECT FROM stichtag.search_definition")
                            .size()
                    == 2);
            Stores.execute(store, "UPDATE stichtag.grouping SET needed_us = 0");
            pod.services().definitions().keep();
            pod.push(payment("c", 2, 2, 1, null));
            assertThat(pod.features("memos", MARKER, receipt).get("receipt").text())
                    .isEqualTo(receipt);

            pod.retainAt(Instant.now().plus(AGE));

            assertThat(StoreText.tablesWith(pod.services().store(), MARKER)).containsExactly("history");
            assertThatThrownBy(() -> pod.features("memos", MARKER, receipt))
                    .hasMessageContaining("a receipt or known_at from batch");
            assertThat(pod.value("account", 1, "balance", at(1))).isEqualTo("10.00");
        }
    }

    @Test
    void windowThatHoldsAChangeAtTheVeryHorizonSaysThatItLacksHistory() {
        try (TestPod pod = TestPod.start(retaining("30000d"))) {
            pod.push(paid("c", 1, 1, 1, "a"), paid("u", 10, 1, 1, "a").with("status", "returned"));
            Instant leaves = at(10).plus(Duration.ofDays(7));
            Instant last = leaves.minusNanos(1000);
            assertThat(pod.value("account_activity", 1, "returns_7d", last)).isEqualTo("1");

            retainFrom(pod, 10);

            assertThat(caveats(pod.features("account_activity", 1, last, "returns_7d")))
                    .contains("before_history");
            assertThat(caveats(pod.features("account_activity", 1, leaves, "returns_7d")))
                    .doesNotContain("before_history");
        }
    }
}
