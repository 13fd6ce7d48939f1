package dev.stichtag.search;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.search.Searches.keys;
import static dev.stichtag.search.Searches.memo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.StoredTable;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.project.contract.Validation;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.source.debezium.SnapshotVisibility;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tests that share a pod each have their own keys and words. */
class SearchTest {
    private static final String INDEXES = """
            indexes:
              memos: {table: payments, text: [memo, counterparty], filters: [account_id, status, amount, booked_at]}
              archive: {table: payments, text: memo, language: de, deletes: supersede}
            """;

    @TempDir
    static Path folder;

    private static TestPod pod;
    private static Searches memos;
    private static Searches archive;

    @BeforeAll
    static void start() {
        pod = TestPod.start(Searches.bank(folder, INDEXES));
        memos = Searches.of(pod).built();
        archive = new Searches(pod, "archive", SearchQuery.Mode.TEXT).built();
    }

    @AfterAll
    static void stop() {
        pod.close();
    }

    @Test
    void hitsAreRankedAndNameTheirChange() {
        pod.push(
                memo("c", 1, 1, "A long letter about this and that, which mentions one refund among other things"),
                memo("c", 2, 2, "Refunds: refund of the refund fee"),
                memo("c", 3, 3, "rent").with("counterparty", "Refund Office"),
                memo("c", 4, 4, "rent"));

        JsonValue answer = memos.ask("refunded", null);

        assertThat(keys(answer)).containsExactly("2", "3", "1");
        JsonValue best = answer.get("hits").items().get(0);
        assertThat(best.get("change").get("transaction").text()).isEqualTo("2");
        assertThat(best.get("values").get("amount").text()).isEqualTo("1.00");
        assertThat(highlighted(best)).containsExactly("Refunds", "refund", "refund");
        assertThat(memos.keys("\"refund fee\"", null)).containsExactly("2");
        assertThat(memos.keys("refund -fee -letter", null)).containsExactly("3");
        assertThat(memos.keys("letter or office", null)).containsExactlyInAnyOrder("1", "3");
        assertThat(memos.keys("the", null)).isEmpty();
    }

    @Test
    void deletedRowVanishesOrIsSupersededAsDeclared() {
        pod.push(memo("c", 10, 10, "Miete"), memo("u", 11, 10, "Kaution"), Event.delete("payments", 12, 10));

        assertThat(memos.keys("kaution", null)).isEmpty();
        assertThat(memos.keys("kaution", at(11))).containsExactly("10");
        assertThat(memos.keys("kaution", at(11).minusNanos(1000))).isEmpty();
        assertThat(memos.keys("miete", at(11).minusNanos(1000))).containsExactly("10");
        assertThat(memos.keys("miete", at(11))).isEmpty();
        assertThat(archive.keys("miete", null)).isEmpty();
        JsonValue hit = archive.ask("kautionen", null).get("hits").items().get(0);
        assertThat(hit.get("superseded").value()).isEqualTo(true);
        assertThat(hit.get("values").get("memo").text()).isEqualTo("Kaution");
        assertThat(hit.get("change").get("transaction").text()).isEqualTo("11");
        assertThat(hit.get("superseded_by").get("transaction").text()).isEqualTo("12");
        assertThat(archive.ask("kaution", at(11))
                        .get("hits")
                        .items()
                        .get(0)
                        .get("superseded")
                        .value())
                .isEqualTo(false);
    }

    @Test
    void replaySeesNoLaterDocumentAndNoLateChange() {
        pod.push(memo("c", 20, 20, "ferry ticket"), memo("c", 21, 21, "ferry ticket for the night ferry"));
        JsonValue first = memos.ask("ferry", at(30));
        String knownAt = pod.history("payments", 21).get(0).get("stored_time").text();

        pod.push(memo("u", 22, 20, "train"), memo("c", 23, 22, "ferry"), memo("c", 31, 23, "ferry ferry"));

        assertThat(memos.ask("ferry", first.get("receipt").text())).isEqualTo(first);
        assertThat(memos.ask("ferry", ReadTime.parse(at(30).toString(), knownAt, null))
                        .get("hits"))
                .isEqualTo(first.get("hits"));
        assertThat(memos.keys("ferry", at(30))).containsExactlyInAnyOrder("21", "22");
    }

    @Test
    void pagesComeFromOneRankingWhateverArrives() {
        pod.push(IntStream.range(100, 130)
                .mapToObj(id -> memo("c", 40, id, "parcel" + " note".repeat(id % 3) + " no" + id % 2))
                .toArray());
        List<String> all = memos.keys("parcel", null);
        JsonValue first = memos.page("parcel", null, null, 4);
        JsonValue filtered = memos.page("parcel", null, null, 4, "status=settled");

        pod.push(memo("c", 41, 130, "parcel"), Event.delete("payments", 42, Long.parseLong(all.get(20))));

        assertThat(memos.pagesFrom(first, "parcel", 4)).hasSize(30).isEqualTo(all);
        assertThat(memos.pagesFrom(filtered, "parcel", 7, "status=settled")).isEqualTo(all);
        assertRefused(() -> memos.page("other", null, first.get("next").text(), 4), "invalid_parameter");
        assertRefused(() -> memos.page("parcel", at(1), first.get("next").text(), 4), "receipt_with_other_time");
    }

    @Test
    void filtersApplyBeforeThePageIsCut() {
        pod.push(IntStream.range(1000, 3100)
                .mapToObj(id -> memo("c", 50, id, "toll toll").with("account_id", 50))
                .toArray());
        pod.push(
                memo("c", 51, 50, "a toll, among other words")
                        .with("account_id", 51)
                        .with("amount", "7.50"),
                memo("c", 52, 51, "a toll, among many more words")
                        .with("account_id", 50)
                        .with("booked_at", at(9)),
                memo("c", 53, 52, "toll").with("account_id", 52).with("status", "o'pen, \"x\""));

        assertThat(keys(memos.page("toll", null, null, 1, "account_id=51"))).containsExactly("50");
        assertThat(memos.keys("toll", null, "account_id=51", "account_id=52")).containsExactly("52", "50");
        assertThat(memos.keys("toll", null, "amount.gt=1", "amount.lte=7.5")).containsExactly("50");
        assertThat(memos.keys("toll", null, "amount.gt=7.50")).isEmpty();
        assertThat(memos.keys("toll", null, "booked_at.gte=" + at(9))).containsExactly("51");
        assertThat(memos.keys("toll", null, "status=o'pen, \"x\"")).containsExactly("52");
        assertThat(memos.pagesFrom(memos.ask("toll", null, "account_id=50"), "toll", 1000, "account_id=50"))
                .hasSize(2101)
                .doesNotHaveDuplicates()
                .endsWith("51");
        assertRefused(() -> memos.ask("toll", null, "acount_id=1"), "unknown_filter");
        assertRefused(() -> memos.ask("toll", null, "account_id=ten"), "invalid_filter");
        assertRefused(() -> memos.ask("toll", null, "status=\0"), "invalid_filter");
    }

    @Test
    void extremeValuesOfFiltersAreIndexed() {
        String longStatus = "ü€".repeat(5000);
        pod.push(
                memo("c", 55, 55, "heron").with("booked_at", "infinity").with("amount", "NaN"),
                memo("c", 56, 56, "heron")
                        .with("booked_at", "-0043-03-15T12:00:00Z")
                        .with("status", longStatus),
                memo("c", 57, 57, "heron").with("booked_at", "+20000-01-01T00:00:00Z"));

        assertThat(memos.keys("heron", null)).hasSize(3);
        assertThat(memos.keys("heron", null, "booked_at.gt=2030-01-01T00:00:00Z"))
                .containsExactly("55", "57");
        assertThat(memos.keys("heron", null, "booked_at.lt=0001-01-01T00:00:00Z"))
                .containsExactly("56");
        assertThat(memos.keys("heron", null, "status=" + longStatus)).containsExactly("56");
    }

    @Test
    void anyTextIsFoundAndStaysText() {
        pod.push(
                memo("c", 60, 60, "\uD83D\uDE00 <script>U\u0308BERWEISUNG</script> an „Müller“—Köln\u00a0& Co"),
                memo("c", 61, 61, "x".repeat(3000) + " filler".repeat(500) + " needle" + " filler".repeat(500)));

        JsonValue hit = archive.ask("überweisungen MÜLLER köln script", null)
                .get("hits")
                .items()
                .get(0);

        assertThat(hit.get("snippet").text()).contains("<script>ÜBERWEISUNG</script>");
        assertThat(highlighted(hit)).containsExactly("script", "ÜBERWEISUNG", "script", "Müller", "Köln");
        JsonValue far = memos.ask("needle", null).get("hits").items().get(0);
        assertThat(far.get("snippet").text()).hasSizeBetween(200, 240).startsWith("filler ");
        assertThat(highlighted(far)).containsExactly("needle");
        for (String query : List.of("'; DROP TABLE history; --", "\"(zz & :* | !", "\\", "zz\0", "zz ".repeat(600))) {
            assertThat(memos.keys(query, null)).isEmpty();
        }
        assertRefused(() -> memos.ask(" ", null), "invalid_parameter");
        assertRefused(() -> memos.ask("x".repeat(2001), null), "invalid_parameter");
    }

    @Test
    void partsOfReferencesAndAddressesAreWords() {
        pod.push(
                memo("c", 65, 65, "AMAZON.DE RE/2026/4711 INV-0815 19.99 max@example.org"),
                memo("c", 66, 66, "0815 inv"));

        for (String query :
                List.of("amazon", "amazon.de", "4711", "re/2026/4711", "inv-0815", "amazon - 0815", "19.99", "max")) {
            assertThat(memos.keys(query, null)).as(query).containsExactly("65");
        }
        assertThat(memos.keys("0815 -amazon", null)).containsExactly("66");
    }

    @Test
    void answerSaysWhatItCouldNotSearch() {
        String[] own = {"account_id=70"};
        pod.push(
                memo("u", 7002, 70, Searches.UNAVAILABLE).with("account_id", 70),
                memo("c", 7003, 71, "walrus " + "y ".repeat(60_000)).with("account_id", 70),
                memo("c", 7004, 72, "walrus").with("status", null));

        assertThat(TestPod.caveats(memos.ask("walrus", null, own)))
                .contains("unavailable_value", "text_cut", "quarantined_changes");
        assertThat(TestPod.caveats(memos.ask("walrus", at(7001), own)))
                .doesNotContain("unavailable_value", "text_cut", "quarantined_changes");

        pod.push(memo("c", 7001, 70, "walrus").with("account_id", 70));

        JsonValue answer = memos.ask("walrus", null, own);
        assertThat(keys(answer)).containsExactly("70", "71");
        assertThat(TestPod.caveats(answer)).doesNotContain("unavailable_value");
    }

    @Test
    void indexThatIsBehindAnswersForTheBatchThatItHas() throws SQLException {
        pod.push(memo("c", 80, 80, "otter"));
        assertThat(memos.keys("otter", null)).containsExactly("80");
        JsonValue behind;
        try (Connection connection = Stores.connect(pod.storeUrl());
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.execute("SELECT FROM stichtag.search_index FOR UPDATE");
            pod.push(memo("c", 81, 81, "otter"));

            behind = memos.ask("otter", null);

            assertThat(keys(behind)).containsExactly("80");
            assertThat(TestPod.caveats(behind)).contains("index_behind");
            assertThat(Double.parseDouble(memos.status().get("lag_seconds").text()))
                    .isPositive();
            await().until(() -> pod.meters()
                            .get("stichtag.index.lag.seconds")
                            .tag("index", "memos")
                            .gauge()
                            .value()
                    > 0);
        }
        await().until(() -> memos.keys("otter", null).size() == 2);
        assertThat(memos.ask("otter", behind.get("receipt").text()).get("hits")).isEqualTo(behind.get("hits"));
    }

    @Test
    void receiptOutlivesARedefinitionButShowsNoColumnDroppedSince() {
        String store = Stores.migrated();
        String old = "indexes: {memos: {table: payments, text: [memo]}}\n";
        String redefined = "indexes: {memos: {table: payments, text: [status]}}\n";
        JsonValue first;
        try (TestPod before = TestPod.start(Searches.bank(folder, old).load(), store)) {
            before.push(memo("c", 1, 1, "secret"));
            first = Searches.of(before).built().ask("secret", null);
            try (TestPod after = TestPod.start(Searches.bank(folder, redefined).load(), store)) {
                Searches searches = Searches.of(after).built();

                assertThat(searches.keys("secret", null)).isEmpty();
                assertThat(Searches.of(before).keys("settled", null)).containsExactly("1");
                assertThat(searches.ask("secret", first.get("receipt").text())).isEqualTo(first);
            }
        }
        String dropping = redefined + "tables: {payments: {drop: [memo]}}";
        try (TestPod last = TestPod.start(Searches.bank(folder, dropping).load(), store)) {
            Searches searches = Searches.of(last).built();

            assertThat(keys(searches.ask("settled", null))).containsExactly("1");
            assertThat(searches.ask("settled", null).text()).doesNotContain("secret");
            assertRefused(() -> searches.ask("secret", first.get("receipt").text()), "index_has_dropped_column");
        }
    }

    @Test
    void hitWhoseRecordsDoNotAddUpIsACaveatUntilTheMissingChangeArrives() {
        try (TestPod own = TestPod.start(Searches.bank(folder, INDEXES))) {
            Searches searches = Searches.of(own).built();
            Event first = memo("c", 1, 1, "alpha");
            Event second = memo("u", 5, 1, "alpha beta");
            own.push(first, memo("u", 9, 1, "alpha gamma").following(second));

            assertThat(TestPod.caveats(searches.ask("alpha", null))).containsExactly("inconsistent_changes");
            own.push(second.following(first));
            assertThat(TestPod.caveats(searches.ask("alpha", null))).isEmpty();
        }
    }

    @Test
    void releasesEpochsAndRepairsReachTheIndex() {
        try (TestPod own = TestPod.start(Searches.bank(folder, INDEXES))) {
            Searches searches = Searches.of(own).built();
            own.push(memo("c", 1, 1, "alpha").atPosition(5000));
            own.push(memo("u", 600, 1, "beta").atPosition(7));
            JsonValue held = searches.ask("alpha", null);
            assertThat(keys(held)).containsExactly("1");
            assertThat(TestPod.caveats(held)).containsExactly("quarantined_changes");

            own.services()
                    .quarantineReplay()
                    .startEpoch(own.services().project().source("bank"), Micros.of(at(300)));

            assertThat(searches.keys("alpha", null)).isEmpty();
            assertThat(searches.keys("beta", null)).containsExactly("1");
            assertThat(searches.ask("alpha", held.get("receipt").text())).isEqualTo(held);

            StoredTable table = own.services().catalog().table("payments");
            Map<String, String> values = new HashMap<>();
            table.contract().columns().forEach(column -> values.put(column.slot(), null));
            values.put(table.contract().column("memo").slot(), "gamma");
            long read = Micros.of(at(700));
            Change repair = new Change(
                    "1",
                    Op.READ,
                    Origin.REPAIR,
                    null,
                    read,
                    read,
                    null,
                    SnapshotVisibility.parse("700:700: 700"),
                    values,
                    Set.of());
            own.services()
                    .writer()
                    .writeAdmitted(
                            table,
                            List.of(new Validation.Admitted(table.contract(), repair, List.of())),
                            ChangeWriter.NOTHING_MORE);

            assertThat(TestPod.caveats(searches.ask("gamma", null))).containsExactly("repaired");
            assertThat(searches.keys("beta", null)).isEmpty();
            assertThat(searches.keys("beta", at(699))).containsExactly("1");
        }
    }

    private static List<String> highlighted(JsonValue hit) {
        int[] points = hit.get("snippet").text().codePoints().toArray();
        return hit.get("highlights").items().stream()
                .map(JsonValue::items)
                .map(place -> new String(points, (int) place.get(0).number(), (int)
                        (place.get(1).number() - place.get(0).number())))
                .toList();
    }

    static void assertRefused(ThrowingCallable call, String code) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        UserError.class, e -> assertThat(e.code()).isEqualTo(code));
    }
}
