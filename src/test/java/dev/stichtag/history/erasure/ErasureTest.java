package dev.stichtag.history.erasure;

import static dev.stichtag.harness.Event.account;
import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.customer;
import static dev.stichtag.harness.TestPod.caveats;
import static dev.stichtag.history.erasure.Customers.KEY;
import static dev.stichtag.history.erasure.Customers.MARKER;
import static dev.stichtag.history.erasure.Customers.SUBJECT;
import static dev.stichtag.history.erasure.Customers.UNAVAILABLE;
import static dev.stichtag.history.erasure.Customers.assertGone;
import static dev.stichtag.history.erasure.Customers.bank;
import static dev.stichtag.history.erasure.Customers.ledger;
import static dev.stichtag.history.erasure.Customers.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;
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
import dev.stichtag.search.SearchQuery;
import dev.stichtag.store.outbox.OutboxLog;
import dev.stichtag.value.UserError;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ErasureTest {
    private static final Instant LATER = at(3 * 86_400);
    private static final String MEMOS =
            "table: payments\nentity: account_id\nfeatures: {top: {value: max(memo), time: booked_at, tumbling: 1d}}";

    @TempDir
    Path folder;

    private static JsonValue search(TestPod pod, String query, @Nullable Object asOf) {
        return await().ignoreExceptionsInstanceOf(UserError.class)
                .until(
                        () -> TestPod.wire(pod.services()
                                .search()
                                .answer(
                                        "memos",
                                        new SearchQuery(
                                                query, SearchQuery.Mode.TEXT, Map.of(), TestPod.when(asOf), null, 10))),
                        answer -> !caveats(answer).contains("index_behind"));
    }

    private static JsonValue windows(TestPod pod, String view, long entity, String feature) {
        return TestPod.wire(pod.services()
                .reads()
                .windows()
                .windows(view, List.of(Long.toString(entity)), feature, ReadTime.LATEST, null, 10));
    }

    @Test
    void subjectIsGoneFromEveryTableAndEveryPodAndOthersKeepTheirAnswers() throws Exception {
        String store = Stores.migrated();
        ProjectFolder project = bank(folder)
                .settings("indexes: {memos: {table: payments, text: [memo, counterparty], filters: [account_id]}}")
                .view("memos", MEMOS)
                .view("shops", "table: payments\nentity: counterparty\nfeatures: {payments: count(*)}");
        String oldReceipt;
        try (TestPod earlier = TestPod.start(project.load(), store)) {
            earlier.push(ledger().toArray());
            earlier.vouch(LATER);
            assertThat(windows(earlier, "memos", 1, "top").text()).contains(MARKER);
            assertThat(search(earlier, MARKER, null).get("hits").items()).hasSize(1);
            oldReceipt = earlier.features("shops", MARKER + " ltd", null)
                    .get("receipt")
                    .text();
            StoredDeltas.sealAll(earlier.services().store());
        }
        Files.delete(folder.resolve("features/shops.yaml"));
        Files.delete(folder.resolve("features/memos.yaml"));
        project.source("").settings(SUBJECT + "indexes: {memos: {table: payments, text: [memo]}}");
        try (TestPod one = TestPod.start(project.load(), store);
                TestPod other = TestPod.start(project.load(), store);
                OutboxLog events = new OutboxLog(store)) {
            one.services()
                    .store()
                    .write(
                            "UPDATE grouping SET retired_after = (SELECT number FROM newest_batch) WHERE entity = '{counterparty}'");
            assertThat(one.push(
                            payment("c", 12, 104, 2, MARKER),
                            payment("c", 13, 105, 1, MARKER).with("status", null),
                            account("c", 14, 4, KEY).with("status", "\0"),
                            payment("c", 15, 106, 4, MARKER)))
                    .containsExactly(Outcome.APPLIED, Outcome.QUARANTINED, Outcome.QUARANTINED, Outcome.APPLIED);
            assertThat(windows(one, "holder", KEY, "daily").get("windows").items())
                    .hasSize(1);
            assertThat(search(one, MARKER, null).get("hits").items()).isNotEmpty();
            Map<String, Object> others = Map.of("account", 3, "owner", 18, "holder", 18, "customer", 18);
            Map<String, JsonValue> before = new HashMap<>();
            others.forEach((view, entity) -> before.put(view, other.features(view, entity, null)));
            JsonValue own = other.features("account", 1, null);
            assertThat(other.value("customer", KEY, "risk_tier", null)).isEqualTo("high");
            assertThat(StoreText.tablesWith(one.services().store(), MARKER))
                    .contains("history", "quarantine", "window_entry", "texts")
                    .anyMatch(name -> name.startsWith("entity index"));
            assertThat(StoreText.tablesWith(one.services().store(), Long.toString(KEY)))
                    .contains("history", "quarantine", "window_state", "doubt");

            Erasures.Planned planned =
                    one.services().erasure().erasures().plan("customer", List.of(Long.toString(KEY)));
            Erasures.Erasure erasure = one.erase("customer", KEY);

            assertThat(erasure.records())
                    .containsOnly(entry("customers", 2L), entry("accounts", 3L), entry("payments", 7L))
                    .isEqualTo(planned.plan().records());
            assertGone(one);
            others.forEach((view, entity) -> assertThat(other.features(
                            view, entity, before.get(view).get("receipt").text()))
                    .isEqualTo(before.get(view)));
            JsonValue again = other.features("account", 1, own.get("receipt").text());
            assertThat(again.get("values").get("balance"))
                    .isEqualTo(own.get("values").get("balance"));
            assertThat(again.get("values").get("counterparties").number()).isZero();
            assertThat(List.of(
                            again,
                            other.features("customer", KEY, at(1)),
                            other.features("holder", KEY, null),
                            other.features("currency", "EUR", null),
                            other.features("shops", MARKER + " ltd", oldReceipt),
                            other.lineage("account", 1, "counterparties", null, 10),
                            search(other, "rent", null)))
                    .allSatisfy(answer -> assertThat(caveats(answer)).contains("erased"));
            assertNoAnswerShowsTheSubject(other, oldReceipt);
            assertThat(events.of("subject_erased"))
                    .singleElement()
                    .matches(event -> event.get("key").text().equals(Long.toString(KEY)));
            await().untilAsserted(
                            () -> assertThat(Stores.query(store, "SELECT id, __erased FROM stichtag.customers_changes"))
                                    .containsExactly("18|f"));
        }
    }

    private static void assertNoAnswerShowsTheSubject(TestPod pod, String oldReceipt) {
        assertThat(pod.value("customer", KEY, "risk_tier", at(1))).isEqualTo("null");
        assertThat(pod.value("currency", "EUR", "accounts", null)).isEqualTo("1");
        assertThat(pod.value("shops", MARKER + " ltd", "payments", oldReceipt)).isEqualTo("0");
        assertThat(pod.rows("customers", at(2))).isEmpty();
        assertThat(pod.history("customers", KEY)).isEmpty();
        assertThat(pod.history("payments", 101))
                .extracting(version -> version.get("values").get("memo").text())
                .containsExactly("null", "null");
        assertThat(search(pod, MARKER, oldReceipt).get("hits").items()).isEmpty();
        assertThat(search(pod, "rent", oldReceipt).get("hits").items())
                .extracting(hit -> hit.get("key").text())
                .containsExactly("103");
        assertThat(windows(pod, "holder", KEY, "daily").get("windows").items()).isEmpty();
        assertThat(TestPod.wire(pod.services()
                                .reads()
                                .windows()
                                .windows("memos", List.of("1"), "top", TestPod.when(oldReceipt), null, 10))
                        .get("windows")
                        .items())
                .singleElement()
                .matches(window -> window.get("value").isNull());
        assertThat(caveats(TestPod.wire(
                        pod.services().reads().transactionImpact().of("bank", "2", ReadTime.LATEST, 0, 10))))
                .containsExactly("erased");
    }

    @Test
    void whatIsDeliveredAgainOrLaterIsErasedOnArrival() {
        try (TestPod pod = TestPod.start(bank(folder))) {
            pod.push(ledger().toArray());
            long id = pod.erase("customer", KEY).id();

            assertThat(pod.push(ledger().toArray())).containsOnly(Outcome.DUPLICATE);
            assertThat(pod.push(
                            customer("r", 20, KEY, "low").with("name", MARKER),
                            account("r", 20, 1, KEY),
                            payment("r", 20, 101, 1, MARKER),
                            payment("c", 21, 110, 2, MARKER),
                            Event.delete("accounts", 22, 2),
                            Event.delete("customers", 23, KEY)))
                    .containsOnly(Outcome.APPLIED);
            assertThat(pod.push(
                            payment("c", 24, 111, 1, MARKER).with("status", null),
                            customer("u", 25, KEY, "unheard of").with("name", MARKER)))
                    .containsOnly(Outcome.QUARANTINED);
            assertGone(pod);

            // A new account's payment can arrive before the account does.
            pod.push(payment("c", 31, 112, 7, MARKER));
            pod.push(account("c", 30, 7, KEY));
            pod.awaitErasure(id, "done");
            assertGone(pod);
            assertThat(pod.value("account", 7, "balance", null)).isEqualTo("10.00");
            assertThat(caveats(pod.features("account", 7, null))).contains("erased");
            assertThat(pod.rows("accounts", null)).containsOnlyKeys("3");
            assertThat(pod.services().reads().quarantine().counts())
                    .singleElement()
                    .matches(count -> "payments".equals(count.table()));
        }
    }

    @Test
    void quarantinedPaymentIsReleasedWithoutItsErasedValues() throws Exception {
        String store = Stores.migrated();
        try (TestPod pod = TestPod.start(bank(folder).load(), store)) {
            pod.push(ledger().toArray());
            pod.push(payment("c", 12, 104, 1, MARKER).with("status", null));
            pod.erase("customer", KEY);
        }
        Path contract = folder.resolve("contracts/bank/payments.odcs.yaml");
        Files.writeString(
                contract,
                Files.readString(contract)
                        .replace("text\n        required: true", "text")
                        .replaceFirst("(?m)^version: .*", "version: 1.1.0"));
        try (TestPod pod = TestPod.start(new ProjectFolder(folder).load(), store)) {
            JsonValue row = await().until(() -> pod.rows("payments", null).get("104"), Objects::nonNull);
            assertThat(row.get("amount") + " " + row.get("memo")).isEqualTo("10.00 null");
            assertGone(pod);
        }
    }

    @Test
    void accountThatChangedHandsKeepsItsOtherOwnersVersionsAndPayments() {
        try (TestPod pod = TestPod.start(bank(folder))) {
            pod.push(
                    customer("c", 1, KEY, "low"),
                    account("c", 10, 1, 16),
                    payment("c", 11, 101, 1, "of sixteen"),
                    account("u", 20, 1, KEY).with("status", "frozen"),
                    payment("c", 21, 102, 1, MARKER),
                    payment("r", 22, 101, 1, "of sixteen"),
                    account("u", 30, 1, 18).with("status", UNAVAILABLE),
                    payment("c", 31, 103, 1, "of eighteen"),
                    payment("u", 32, 102, 1, MARKER));
            JsonValue earlier = pod.features("owner", 16, at(15));
            JsonValue later = pod.features("owner", 18, null);

            pod.erase("customer", KEY);

            assertGone(pod);
            assertThat(pod.features("owner", 16, earlier.get("receipt").text())).isEqualTo(earlier);
            assertThat(pod.features("owner", 18, later.get("receipt").text())).isEqualTo(later);
            assertThat(later.get("values").get("state").text()).isEqualTo("frozen");
            assertThat(pod.rows("accounts", at(25)))
                    .as("the version before does not come back")
                    .isEmpty();
            assertThat(List.of(15, 25, 35))
                    .map(second -> pod.features("currency", "EUR", at(second)))
                    .map(answer -> answer.get("values").get("accounts") + " "
                            + caveats(answer).contains("erased"))
                    .containsExactly("1 false", "0 true", "1 false");
            pod.push(
                    payment("r", 40, 101, 1, "of sixteen"),
                    payment("r", 40, 102, 1, MARKER),
                    payment("c", 41, 104, 1, "of eighteen"));
            assertThat(pod.rows("payments", null).values())
                    .extracting(row -> row.get("memo").text())
                    .containsExactly("of sixteen", "null", "of eighteen", "of eighteen");
        }
    }

    @Test
    void accountThatChangesHandsAfterTheErasureIsTheOtherOwners() {
        try (TestPod pod = TestPod.start(bank(folder))) {
            pod.push(ledger().toArray());
            long id = pod.erase("customer", KEY).id();

            pod.push(account("u", 20, 1, 18), account("u", 21, 3, KEY));
            pod.push(payment("c", 22, 110, 1, "of eighteen"), payment("c", 23, 111, 3, MARKER), account("c", 2, 1, 16));
            pod.awaitErasure(id, "done");

            assertGone(pod);
            assertThat(pod.rows("accounts", at(3))).containsOnlyKeys("1");
            assertThat(pod.rows("accounts", at(10))).containsOnlyKeys("3");
            assertThat(pod.rows("accounts", null)).containsOnlyKeys("1");
            assertThat(pod.rows("payments", null).values())
                    .extracting(row -> row.get("memo").text())
                    .containsExactly("null", "rent of eighteen", "of eighteen", "null");
            assertThat(pod.push(account("c", 4, 1, KEY))).containsExactly(Outcome.DUPLICATE);
        }
    }

    @Test
    void holdBlocksAnErasureUntilItIsLifted() {
        try (TestPod pod = TestPod.start(bank(folder))) {
            pod.push(ledger().toArray());
            pod.push(account("u", 20, 2, 19));
            Holds holds = pod.services().erasure().holds();
            long own = holds.place("customer", List.of(Long.toString(KEY)), "a dispute", "counsel");
            long table = holds.place(pod.services().catalog().table("payments"), "an audit", "counsel");
            long sharing = holds.place("customer", List.of("19"), "has had the same account", "counsel");
            holds.place("customer", List.of("18"), "shares no row", "counsel");
            long id = pod.requestErasure("customer", KEY);

            for (long hold : List.of(own, table, sharing)) {
                assertThat(pod.awaitErasure(id, "held").hold()).isEqualTo(hold);
                assertThat(pod.rows("customers", null)).hasSize(2);
                assertThat(pod.rows("payments", null).get("101").get("memo").text())
                        .isEqualTo(MARKER);
                holds.lift(hold, "counsel");
            }
            pod.awaitErasure(id, "done");
            assertGone(pod);
            assertThat(holds.list(true, 0, 10).holds())
                    .extracting(Holds.Hold::liftedBy)
                    .containsExactly("counsel", "counsel", "counsel", null);
        }
    }

    @Test
    void unknownSubjectChangesNothing() {
        try (TestPod pod = TestPod.start(bank(folder))) {
            pod.push(ledger().toArray());
            assertThatThrownBy(() -> pod.erase("custmer", 18)).hasMessageContaining("Did you mean 'customer'?");
            assertThatThrownBy(() -> pod.erase("customer", 99)).hasMessageContaining("that the store has a row of");
            assertThatThrownBy(() -> pod.erase("customer", "x")).hasMessageContaining("a value of type");
            assertThat(pod.services().erasure().erasures().list(0, 10).erasures())
                    .isEmpty();
        }
    }

    @Test
    void readsAndWritesGoOnWhileABusySubjectIsErased() {
        try (TestPod pod = TestPod.start(bank(folder))) {
            pod.push(ledger().toArray());
            for (int from = 100; from < 6100; from += 1000) {
                pod.push(IntStream.range(from, from + 1000)
                        .mapToObj(n -> n % 10 == 0
                                ? payment("c", n, 1000 + n, 1, MARKER)
                                : payment("u", n, 101, 1, MARKER + n))
                        .toArray());
                StoredDeltas.sealAll(pod.services().store());
            }
            long id = pod.requestErasure("customer", KEY);
            AtomicInteger added = new AtomicInteger();
            await().pollInterval(Duration.ofMillis(10)).until(() -> {
                int n = added.incrementAndGet();
                pod.push(payment("c", 10_000 + n, 10_000 + n, 1, MARKER));
                assertThat(pod.value("account", 1, "payments", null)).isEqualTo(Integer.toString(601 + n));
                return pod.services().erasure().erasures().show(id).state().equals("done");
            });
            assertThat(pod.value("account", 1, "counterparties", null)).isEqualTo("0");
            assertGone(pod);
        }
    }

    @Test
    void newlyDroppedColumnLosesItsStoredValuesOnceNoPodKeepsThem() {
        String store = Stores.migrated();
        ProjectFolder project = ProjectFolder.bank(folder).view("memos", MEMOS);
        try (TestPod old = TestPod.start(project.load(), store)) {
            old.push(
                    payment("c", 1, 101, 1, MARKER),
                    payment("c", 2, 102, 1, MARKER).with("status", null));
            old.vouch(LATER);
            assertThat(windows(old, "memos", 1, "top").text()).contains(MARKER);
            project.view("memos", "table: payments\nentity: account_id\nfeatures: {all: count(*)}")
                    .settings("tables: {payments: {drop: [memo]}}");
            try (TestPod next = TestPod.start(project.load(), store)) {
                assertThat(next.services().erasure().parts().settled().getAsBoolean())
                        .isFalse();
                old.push(payment("c", 3, 103, 1, MARKER));
            }
        }
        Stores.execute(store, "DELETE FROM stichtag.lease");
        try (TestPod pod = TestPod.start(project.load(), store)) {
            await().until(() ->
                    !pod.services().erasure().erasures().list(0, 10).erasures().isEmpty());
            Erasures.Erasure erasure = pod.awaitErasure(1, "done");
            assertThat(erasure.table() + " " + erasure.columns() + " " + erasure.records())
                    .isEqualTo("payments [memo] {payments=2}");
            assertGone(pod);
            assertThat(pod.value("account", 1, "balance", null)).isEqualTo("20.00");
            assertThat(pod.push(payment("c", 1, 101, 1, MARKER))).containsExactly(Outcome.DUPLICATE);
        }
    }
}
