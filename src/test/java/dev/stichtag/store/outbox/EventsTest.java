package dev.stichtag.store.outbox;

import static dev.stichtag.harness.Event.account;
import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.customer;
import static dev.stichtag.harness.Event.delete;
import static dev.stichtag.harness.Event.payment;
import static dev.stichtag.harness.Event.truncate;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.Bank;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.project.Project;
import dev.stichtag.reconcile.Reconciler;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.value.Micros;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventsTest {
    private static final String PAYMENTS = "table: payments\nentity: account_id\n";

    private ProjectFolder project;
    private TestPod pod;
    private OutboxLog log;

    @BeforeEach
    void writeProject(@TempDir Path folder) throws IOException {
        project = ProjectFolder.bank(folder);
        PathUtils.cleanDirectory(folder.resolve("features"));
        project.view("quiet", PAYMENTS + "features: {payments: count(*)}");
        watch("total: sum(amount)");
    }

    private void watch(String features) {
        project.view("watched", PAYMENTS + "events: true\nfeatures: {" + features + "}");
    }

    private void addSettings(String sections) throws IOException {
        project.settings(sections);
    }

    private void start() throws SQLException {
        start(project.load());
    }

    private void start(Project loaded) throws SQLException {
        pod = TestPod.start(loaded, Stores.migrated());
        log = new OutboxLog(pod.storeUrl());
    }

    @AfterEach
    void stop() throws SQLException {
        log.close();
        pod.close();
    }

    private static Event paid(long seconds, long id, long account, String amount) {
        return payment("c", seconds, id, account, amount, "settled");
    }

    private static String brief(JsonValue json, String... members) {
        return Stream.of(members)
                .map(member -> json.get(member).text().replace("\"", ""))
                .collect(Collectors.joining(" "));
    }

    private List<String> briefs(String type, String... members) {
        return log.of(type).stream().map(event -> brief(event, members)).toList();
    }

    private List<String> changes() {
        return briefs("feature_changed", "entity", "previous", "values");
    }

    private static List<String> causes(JsonValue event) {
        return event.get("causes").items().stream()
                .map(cause -> brief(cause, "op", "key", "transaction"))
                .toList();
    }

    private static JsonValue last(List<JsonValue> events) {
        return events.get(events.size() - 1);
    }

    @Test
    void optedInViewTellsWhatChangedAndWhyUnderAReceipt() throws SQLException {
        watch("total: sum(amount), largest: max(amount)");
        start();
        pod.push(paid(1, 1, 1, "5.00"), paid(2, 2, 1, "2.00"));
        pod.push(payment("u", 3, 2, 1, "2.00", "returned"));
        pod.push(payment("u", 4, 2, 2, "2.00", "returned"));

        assertThat(changes())
                .containsExactly(
                        "1 {total:0.00,largest:null} {total:7.00,largest:5.00}",
                        "1 {total:7.00} {total:5.00,largest:5.00}",
                        "2 {total:0.00,largest:null} {total:2.00,largest:2.00}");
        assertThat(log.all())
                .extracting(sent -> sent.topic() + " " + sent.key())
                .containsExactly("feature watched:1", "feature watched:1", "feature watched:2");
        assertThat(log.of("feature_changed"))
                .extracting(EventsTest::causes)
                .containsExactly(List.of("c 2 2", "c 1 1"), List.of("u 2 4"), List.of("u 2 4"));
        for (JsonValue event : log.of("feature_changed")) {
            JsonValue again = pod.features("watched", event.get("entity"), event.get("receipt"));
            assertThat(brief(event, "values", "caveats", "as_of"))
                    .isEqualTo(brief(again, "values", "caveats", "as_of"));
        }
        assertThat(Stores.query(pod.storeUrl(), "SELECT count(*) FROM stichtag.outbox"))
                .containsExactly("0");
        assertThat(EventSchemas.violations(
                        "feature_changed",
                        last(log.of("feature_changed")).text().replace("\"op\":\"u\"", "\"op\":1")))
                .as("the control: a schema can fail")
                .isNotEmpty();
    }

    @Test
    void rolledBackBatchEmitsNothingAndARedeliveredOneNothingNew() throws SQLException {
        start();
        Object[] batch = {
            paid(1, 1, 1, "5.00"),
            paid(2, 2, 1, "2.00"),
            delete("payments", 3, 2),
            customer("c", 4, 1, "low").without("name")
        };
        // A deferred trigger fails the commit, after the batch's last event is written.
        Stores.execute(pod.storeUrl(), """
                CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'refused'; END $$;
                CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON stichtag.outbox INITIALLY DEFERRED
                FOR EACH ROW WHEN (NEW.type = 'feature_changed') EXECUTE FUNCTION refuse()""");
        assertThatThrownBy(() -> pod.push(batch))
                .isInstanceOf(StoreFailures.Rejected.class)
                .hasMessageContaining("COMMIT");
        assertThat(log.all()).isEmpty();
        assertThat(pod.rows("payments", null)).isEmpty();

        Stores.execute(pod.storeUrl(), "DROP FUNCTION refuse CASCADE");
        pod.push(batch);
        List<OutboxLog.Sent> first = log.all();
        assertThat(first)
                .extracting(sent -> brief(sent.event(), "type"))
                .containsExactly("row_deleted", "contract_broken", "feature_changed");

        pod.push(batch);
        pod.push(Stream.of(batch).map(event -> ((Event) event).ingested(at(99))).toArray());
        assertThat(log.all()).isEqualTo(first);

        stop();
        start();
        pod.push(customer("c", 0, 2, "low"));
        pod.push(batch);
        assertThat(log.all())
                .as("the same causes in another store")
                .extracting(sent -> sent.event().get("id"))
                .isEqualTo(first.stream().map(sent -> sent.event().get("id")).toList());
    }

    @Test
    void eventsOfOneEntityFormOneChainWhenTwoPodsWriteItAtOnce() throws SQLException {
        watch("payments: count(*)");
        start();
        try (TestPod other = TestPod.start(project.load(), pod.storeUrl())) {
            IntStream.range(0, 4)
                    .mapToObj(lane -> CompletableFuture.runAsync(
                            () -> LongStream.rangeClosed(1, 10)
                                    .forEach(n ->
                                            (lane % 2 == 0 ? pod : other).push(paid(n, 100L * lane + n, 1, "1.00"))),
                            work -> new Thread(work).start()))
                    .toList()
                    .forEach(CompletableFuture::join);
        }

        assertThat(changes())
                .isEqualTo(IntStream.range(0, 40)
                        .mapToObj(n -> "1 {payments:" + n + "} {payments:" + (n + 1) + "}")
                        .toList());
        assertThat(briefs("feature_changed", "id")).doesNotHaveDuplicates();
    }

    @Test
    void lateChangeShowsOnlyInWhatItAltersNow() throws SQLException {
        watch("total: sum(amount), edits: {over: changes, value: count(*)}");
        start();
        pod.push(payment("u", 5, 1, 1, "9.00", "settled"));
        pod.push(paid(1, 1, 1, "4.00"));

        assertThat(changes()).endsWith("1 {edits:1} {total:9.00,edits:2}").hasSize(2);
        assertThat(causes(last(log.of("feature_changed")))).containsExactly("c 1 1");
    }

    @Test
    void busyEntityIsReadWithTheBatchOnTop() throws SQLException {
        start();
        pod.push(LongStream.rangeClosed(1, 1100)
                .mapToObj(n -> paid(n, n, 1, "1.00"))
                .toArray());

        pod.push(delete("payments", 2000, 5));

        assertThat(briefs("feature_changed", "previous", "values", "cause_count"))
                .containsExactly("{total:0.00} {total:1100.00} 1100", "{total:1100.00} {total:1099.00} 1");
    }

    @Test
    void slidingWindowTakesInACommitFromAClockAheadAndItsExpiryIsNoChange() throws SQLException {
        watch("recent: {over: changes, value: count(*), where: amount > 1, sliding: 10s}");
        start();
        Instant now = Instant.now();
        pod.push(paid(1, 1, 1, "5.00").committed(now.plusSeconds(30)));
        pod.push(paid(2, 2, 1, "0.50").committed(now.plusSeconds(45)));
        pod.push(paid(3, 3, 1, "5.00").committed(now.plusSeconds(46)));

        assertThat(changes()).containsExactly("1 {recent:0} {recent:1}", "1 {recent:0} {recent:1}");
    }

    @Test
    void valueThatFailsOrIsTooLargeIsNamedAndCostsNothingElse() throws SQLException {
        watch("share: sum(10 / amount), memo: max(memo)");
        start();
        pod.push(paid(1, 1, 1, "0.00").with("memo", "a"), paid(2, 2, 2, "5.00").with("memo", "m".repeat(200_000)));
        pod.push(payment("u", 3, 1, 1, "2.00", "settled").with("memo", "a"));

        assertThat(briefs("feature_changed", "entity", "changed", "previous", "values", "missing"))
                .containsExactly(
                        "1 [memo] {memo:null} {memo:a} {share:failed}",
                        "2 [share,memo] {share:0,memo:null} {share:2} {memo:too_large}",
                        "1 [share] {} {share:5,memo:a} {}");
    }

    @Test
    void evaluationThatIsCancelledDoesNotStopTheStream() throws SQLException {
        start();
        try (Connection blocker = Stores.connect(pod.storeUrl());
                Statement statement = blocker.createStatement()) {
            statement.execute("BEGIN; LOCK stichtag.delta");
            CompletableFuture<?> push =
                    CompletableFuture.runAsync(() -> pod.push(paid(1, 1, 1, "5.00")), work -> new Thread(work).start());
            // A cancel has the error code of a statement timeout.
            await().until(() -> Stores.query(pod.storeUrl(), """
                    SELECT pg_cancel_backend(pid) FROM pg_stat_activity
                    WHERE datname = current_database() AND wait_event = 'relation'""").isEmpty() && push.isDone());
            push.join();
        }

        assertThat(briefs("feature_changed", "values", "missing")).containsExactly("{} {total:timed_out}");
        assertThat(pod.value("watched", 1, "total", null)).isEqualTo("5.00");
    }

    @Test
    void deleteSaysWhetherItsRowIsBackAndATruncateIsOneEvent() throws SQLException {
        start();
        pod.push(paid(1, 1, 1, "1.00"), paid(9, 2, 2, "2.00"), payment("u", 8, 3, 3, "3.00", "settled"));
        pod.push(delete("payments", 2, 1), delete("payments", 3, 2), delete("payments", 4, 4), paid(5, 4, 3, "4.00"));
        assertThat(briefs("row_deleted", "table", "key", "transaction", "recreated"))
                .containsExactly("payments 1 2 false", "payments 2 3 true", "payments 4 4 true");

        int before = log.all().size();
        pod.push(truncate("payments", 10));
        assertThat(log.all().stream()
                        .skip(before)
                        .map(sent -> sent.topic() + " " + sent.key() + " " + brief(sent.event(), "type", "values")))
                .containsExactly(
                        "row payments table_truncated null",
                        "feature watched:2 feature_changed {total:0.00}",
                        "feature watched:3 feature_changed {total:0.00}");
        assertThat(causes(last(log.of("feature_changed")))).containsExactly("t 3 10", "t 4 10");
    }

    @Test
    void brokenContractIsToldOnceAndWhatAnEpochReleasesIsAChange() throws SQLException {
        start();
        pod.push(paid(1, 1, 1, "1.00").atPosition(5000));
        pod.push(payment("u", 600, 1, 1, "10.00", "settled").atPosition(7));
        pod.push(paid(601, 2, 1, "2.00").without("amount"));
        assertThat(briefs("contract_broken", "table", "cause", "transaction"))
                .containsExactly("payments position_reset 600");

        pod.services().quarantineReplay().startEpoch(pod.services().project().source("bank"), Micros.of(at(300)));
        assertThat(changes()).containsExactly("1 {total:0.00} {total:1.00}", "1 {total:1.00} {total:10.00}");
        assertThat(TestPod.caveats(last(log.of("feature_changed")))).containsExactly("quarantined_changes");
    }

    @Test
    void latePolicyGovernsWindowEventsUnderEachName() throws SQLException {
        String hourly = PAYMENTS + "time: booked_at\nfeatures:\n  revised: {value: sum(amount), tumbling: 1h}\n";
        project.view("twin", hourly)
                .view(
                        "hourly",
                        hourly
                                + "  frozen: {value: sum(amount), tumbling: 1h, late: freeze}\n  share: {value: sum(1 / (amount - 5)), tumbling: 1h, late: freeze}");
        start();
        pod.push(paid(1, 1, 1, "5.00"));
        pod.vouch(at(7200));
        pod.push(paid(7300, 2, 1, "2.00"));
        for (String feature : List.of("revised", "frozen", "share", "revised")) {
            pod.services().reads().windows().lateChanges("hourly", feature, TestPod.when(null), 0, 10);
        }

        assertThat(briefs("window_closed", "view", "feature", "start", "value", "missing"))
                .containsExactlyInAnyOrder(
                        "hourly revised 2026-03-02T09:00:00Z 5.00 null",
                        "twin revised 2026-03-02T09:00:00Z 5.00 null",
                        "hourly frozen 2026-03-02T09:00:00Z 5.00 null",
                        "hourly share 2026-03-02T09:00:00Z null failed");
        assertThat(briefs("window_revised", "view", "feature", "revision", "value"))
                .containsExactly("hourly revised 2 7.00", "twin revised 2 7.00");
        assertThat(causes(last(log.of("window_revised")))).containsExactly("c 2 7300");
        assertThat(log.all())
                .filteredOn(sent -> sent.key().equals("twin:1"))
                .extracting(sent -> sent.topic() + " " + brief(sent.event(), "type"))
                .containsExactly("feature window_closed", "feature window_revised");
    }

    @Test
    void lookedUpRowsAndUsedViewsSendEventsToo() throws SQLException {
        project.view(
                        "spend",
                        "table: payments\nlookups: {account: {table: accounts, key: account_id}}\nentity: account.customer_id\nevents: true\nfeatures: {total: sum(amount)}")
                .view(
                        "watched",
                        "table: accounts\nentity: id\nevents: true\nuses: {spend: owner}\nfeatures: {owner: customer_id}\nderived: {twice: 2 * spend.total}");
        start();
        pod.push(account("c", 1, 10, 7), account("c", 1, 11, 7));
        int before = log.all().size();
        pod.push(paid(2, 1, 10, "5.00"));
        pod.push(account("u", 3, 10, 8));
        assertThat(briefs("feature_changed", "view", "entity", "values").stream()
                        .skip(before))
                .containsExactly(
                        "spend 7 {total:5.00}",
                        "watched 10 {owner:7,twice:10}",
                        "watched 11 {owner:7,twice:10}",
                        "spend 7 {total:0.00}",
                        "spend 8 {total:5.00}",
                        "watched 10 {owner:8,twice:10}",
                        "watched 11 {owner:7,twice:0}");
        assertThat(causes(last(log.of("feature_changed")))).containsExactly("u 10 3");
    }

    @Test
    void windowsOfALookedUpEntityCloseFreezeAndAreRevised() throws SQLException {
        project.view("hourly", """
    table: payments
    lookups: {account: {table: accounts, key: account_id}}
    entity: account.customer_id
    time: booked_at
    features:
      revised: {value: sum(amount), tumbling: 1h, read: closed}
      frozen: {value: sum(amount), tumbling: 1h, read: closed, late: freeze}
    """);
        start();
        pod.push(account("c", 0, 10, 7), account("c", 0, 11, 7), paid(1, 1, 10, "5.00"), paid(2, 2, 11, "2.00"));
        pod.vouch(at(3700));
        await().until(() -> log.of("window_closed").size() == 2);
        pod.push(account("u", 3800, 11, 8));
        assertThat(TestPod.wire(pod.services()
                                .reads()
                                .windows()
                                .lateChanges("hourly", "frozen", TestPod.when(null), 0, 10))
                        .get("late_changes")
                        .items())
                .extracting(entry -> brief(entry, "entity", "value_if_revised"))
                .containsExactlyInAnyOrder("7 5.00", "8 2.00");
        await().until(() -> log.of("window_revised").size() == 2);
        assertThat(briefs("window_closed", "feature", "entity", "value"))
                .containsExactlyInAnyOrder("revised 7 7.00", "frozen 7 7.00", "revised 8 0.00", "frozen 8 0.00");
        assertThat(briefs("window_revised", "feature", "entity", "value"))
                .containsExactlyInAnyOrder("revised 7 5.00", "revised 8 2.00");
        assertThat(Stream.of(7, 8).map(customer -> brief(pod.features("hourly", customer, at(3900)), "values")))
                .containsExactly("{revised:5.00,frozen:7.00}", "{revised:2.00,frozen:0.00}");
    }

    @Test
    void windowWithAQuarantinedChangeSaysSo() throws SQLException {
        project.view("hourly", PAYMENTS + "features: {volume: {value: sum(amount), time: booked_at, tumbling: 1h}}");
        start();
        pod.push(
                paid(1, 1, 1, "5.00"),
                paid(2, 2, 2, "5.00"),
                paid(3, 3, 1, "1.00").with("status", null));
        pod.vouch(at(7200));

        assertThat(await().until(() -> log.of("window_closed"), closed -> closed.size() == 2))
                .extracting(event -> brief(event, "entity") + TestPod.caveats(event))
                .containsExactlyInAnyOrder("1[quarantined_changes]", "2[]");
    }

    @Test
    void reconciliationIsToldOnceWhetherItEndsOrIsAbandoned() throws SQLException, IOException {
        String source = Stores.create();
        try (Bank bank = new Bank(Stores.connect(source))) {
            bank.createTables();
            bank.execute("TRUNCATE customers, accounts, payments");
        }
        project.source("url: " + source);
        // Nothing streams here, so a run would wait in vain.
        addSettings("reconciliation: {catch_up: 100ms}");
        start();
        Reconciler reconciler = pod.services().reconciler();
        reconciler.start(null, new Reconciler.Order(true, Set.of(), false));
        await().until(() -> !log.all().isEmpty());
        Stores.execute(pod.storeUrl(), """
                INSERT INTO stichtag.reconciliation (source_id, scheduled, dry_run, forced, state, started_us, alive_us, report)
                SELECT source_id, true, false, false, 'running', 0, 0, report FROM stichtag.reconciliation""");
        reconciler.runs().list(0, 10);
        reconciler.runs().list(0, 10);

        assertThat(briefs("reconciliation_finished", "run", "source", "state", "dry_run"))
                .containsExactly("1 bank succeeded true", "2 bank failed false");
    }

    @Test
    void protectedValuesAreInNoEvent() throws SQLException, IOException {
        addSettings("tables: {payments: {drop: [memo], hash: [id, counterparty], hash_key: '${KEY}'}}");
        project.view("watched", "table: payments\nentity: counterparty\nevents: true\nfeatures: {total: sum(amount)}");
        start(project.load(Map.of("KEY", "k".repeat(32))));
        long card = 4111111111111111L;
        Event secret =
                paid(1, card, 1, "5.00").with("counterparty", "secret shop").with("memo", "secret memo");
        pod.push(secret);
        pod.push(delete("payments", 2, card), secret.atPosition(3).with("counterparty", List.of("secret list")));

        assertThat(log.all())
                .extracting(sent -> brief(sent.event(), "type"))
                .containsExactly("feature_changed", "row_deleted", "contract_broken", "feature_changed");
        assertThat(log.all().toString()).contains("watched:hmac:").doesNotContain("secret", Long.toString(card));
    }
}
