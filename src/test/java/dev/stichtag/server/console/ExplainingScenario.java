package dev.stichtag.server.console;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.server.console.ServedBank.HOUR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.openqa.selenium.Keys.ENTER;
import static org.openqa.selenium.Keys.TAB;

import dev.stichtag.harness.Event;
import dev.stichtag.value.Fields;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;

/** What the console says about a value is what the routes say, and no less. */
abstract class ExplainingScenario extends ConsoleScenario {
    private static final String TOTAL = "[data-feature=total] .figure";
    private static final long DAY = 24 * HOUR;

    private static Event rate(String currency, String op, long seconds, String eur) {
        return Event.of("rates", op, seconds, 0, Fields.of("id", currency).and("eur", eur));
    }

    private static String receipt(String view, String buyer, long seconds) {
        return bank.get("/v1/features/" + view + "/" + buyer + "?as_of=" + at(seconds))
                .get("receipt")
                .text();
    }

    @Test
    void stepShowsItsLookedUpRowsAndTheLateOneThatAReceiptMissed() {
        bank.pushTo(
                "shop",
                rate("CHF", "c", 1, "0.9173"),
                order("c", 300, 374, "ada", "100.00").with("currency", "CHF"));
        open("entity?view=spend&entity=ada&feature=in_eur&as_of=" + at(400));
        browser.sees(
                "#step",
                "orders 374 created",
                "rate rates CHF " + at(1) + " eur 0.9173",
                "value sum(amount * rate.eur)");
        String receipt = receipt("spend", "ada", 400);

        bank.pushTo("shop", rate("CHF", "u", 100, "0.5000"));
        browser.type("#receipt", receipt, ENTER);

        browser.sees("tr.marked", "in_eur 91.730000 50.000000");
        browser.sees("#missed", at(100).toString(), "rates CHF updated");
        browser.sees("#step summary", "orders 374 created The receipt did not know its rates CHF");
        browser.find("[data-feature=in_eur] circle.unseen");
        assertThat(browser.texts("[data-feature=total] circle.unseen")).isEmpty();
        browser.screenshot("late-lookup");
        browser.follow("#step a", "rates CHF");
        browser.sees("tbody", "rates CHF created", "rates CHF updated Unknown to the receipt");
    }

    @Test
    void decisionThatALateChangeAltersIsListedAndLeadsToItsTransactions() {
        bank.pushTo("shop", order("c", 700, 701, "dora", "7.00"));
        bank.post(
                "/v1/features",
                Fields.of("decision", Fields.of("id", markup).and("model", markup))
                        .and("as_of", at(800).toString())
                        .and(
                                "requests",
                                List.of(Fields.of("view", "spend")
                                        .and("entity", "dora")
                                        .and("features", List.of("total")))));
        bank.pushTo("shop", order("c", 710, 702, "dora", "2.00"));

        open("decisions?changed=true");
        browser.sees("tbody", "spend:total", "7.00", "9.00", "Late change");
        browser.follow("tbody a", markup);
        browser.sees("main", "Would have been altered", markup);
        browser.sees("tr.marked", "total 7.00 9.00 Late change");
        browser.screenshot("decision");
        browser.follow("tr.marked a", "7.00");
        browser.sees("#step", "orders 701 created");
    }

    @Test
    void panelShowsRowsThatALookupLeftOutThePeriodsOfATimelineAndABusinessDate() {
        bank.pushTo(
                "shop",
                order("c", 500, 611, "eve", "7.00").with("currency", "XAU"),
                order("c", 510, 612, "eve", "8.00").with("currency", "XAU"));
        open("entity?view=standing&entity=eve&feature=in_eur&as_of=" + at(600));
        browser.sees("#step", "Left out, since a lookup finds no row", "orders 611 created");
        browser.sees("[data-feature=latest] .figure", "8.00", "7.00");

        open("entity?view=standing&entity=eve&feature=busiest&as_of=" + at(600));
        browser.sees("#step", at(510) + " " + at(560) + " 2");
        browser.sees("[data-feature=orders] .figure", "0");

        browser.type("#effective_at", at(505).toString(), ENTER);
        browser.sees("[data-feature=orders] .figure", "1");
        browser.sees("[data-feature=busiest] .figure", "1");
    }

    @Test
    void inputOfADerivedFeatureLeadsToTheSameValue() {
        bank.pushTo("shop", order("c", 10, 323, "bob", "672.74"));
        String receipt = receipt("spend", "bob", 20);
        open("entity?view=spend&entity=bob&feature=is_first&as_of=" + at(20));
        browser.sees("#step", "Enter amount above");
        browser.type("[name='request.amount']", "672.74", TAB, "323", ENTER);
        browser.sees("[data-feature=is_first] .figure", "true");
        browser.type("#receipt", receipt, ENTER);
        browser.sees("main", "Differences in 0 of 5 values", "None bears on these values");
        browser.sees("#step", "orders 0");

        bank.pushTo("shop", order("c", 11, 324, "bob", "1.00"));
        browser.follow("#step a", "orders");

        browser.sees("#step h3", "orders");
        assertThat(browser.texts("[data-feature=orders] .figure")).containsExactly("0");
        assertThat(browser.url()).contains("exclude.orders=323", "request.amount=672.74", receipt);
        open("entity?view=spend&entity=bob&exclude=323");
        browser.sees(TOTAL, "1.00");
    }

    @Test
    void permanentLinkOfTheLatestKeepsACommitThatIsDatedAheadAndItsRowPageSaysWhatItLacks() {
        bank.pushTo(
                "shop",
                order("c", 1, 401, "cy", "10.00").committed(Instant.now().minusSeconds(5)),
                order("c", 2, 402, "cy", "90.00").committed(Instant.now().plusSeconds(600)));
        open("entity?view=spend&entity=cy");
        browser.sees(TOTAL, "100.00");
        bank.pushTo(
                "shop",
                order("u", 3, 402, "cy", "95.00").committed(Instant.now().plusSeconds(601)));

        browser.follow("a", "Permanent link");

        browser.sees("main", "This shows what was stored by");
        browser.sees(TOTAL, "100.00");
        browser.follow("#step a", "All its versions");
        browser.sees("main", "Row", "This shows what was stored by", "orders 402 created");
        assertThat(browser.texts("tbody tr")).hasSize(1);
        browser.follow("a", "Show what is known now");
        browser.sees("tbody", "orders 402 updated");
    }

    @Test
    void formKeepsTheChosenFeature() {
        open("entity?view=account&entity=10");
        browser.sees("#step h3", "balance");
        browser.click("[data-feature=largest_payment] button", 0);

        browser.type("#as_of", at(28 * HOUR).toString(), ENTER);

        browser.sees(".timeline h2", at(28 * HOUR).toString());
        browser.sees("#step", "largest_payment 2400.00 → 3100.00");
    }

    @Test
    void lateChangesCarryTheirCaveatAndACauseListsTheWindowsThatItRevised() {
        bank.pushTo("shop", order("c", 10, 501, "di", "7.00"), order("c", DAY, 502, "di", "20.00"));
        bank.post("/v1/sources/shop/watermark", Fields.of("through", at(3 * DAY).toString()));
        bank.get("/v1/features/spend/di/daily/windows");
        Event moved = order("u", 4 * DAY, 501, "di", "7.00")
                .with("placed_at", at(DAY))
                .inTransaction(510);
        bank.pushTo(
                "shop",
                moved,
                moved.with("note", "b").atPosition(4 * DAY + 1),
                moved.with("note", "c").atPosition(4 * DAY + 2),
                order("c", 20, 503, "di", null));
        browser.resize(1280, 900);

        open("windows?view=spend&feature=daily&entity=di");

        browser.sees(
                ".card:last-of-type",
                "Late changes of all entities",
                "The quarantine holds changes of orders, which may be late");
        browser.follow("summary", "Revision 2");
        browser.click(".opened summary", 0);
        browser.sees(
                ".opened",
                "changed 1 row and",
                "It came late for these closed windows",
                "spend di daily 2026-03-02T00:00:00Z 0.00",
                "spend di daily 2026-03-03T00:00:00Z 27.00",
                "placed_at 2026");
        browser.screenshot("revision");
        assertThat(brokenOrCut(".opened time, .opened .compared td:first-child", true))
                .isEmpty();
        bank.post("/v1/quarantine/discard", Fields.of("table", "orders").and("reason", "a test"));
    }

    /** The texts that take more than one line, or that must be scrolled to. */
    private static List<?> brokenOrCut(String selector, boolean orCut) {
        browser.find(selector);
        return (List<?>) browser.run("""
                return [...document.querySelectorAll(arguments[0])].filter(each => {
                    const range = document.createRange();
                    range.selectNodeContents(each);
                    const edge = each.closest('.table')?.getBoundingClientRect().right ?? innerWidth;
                    return range.getClientRects().length > 1 || arguments[1] && range.getBoundingClientRect().right > edge;
                }).map(each => each.innerText)""", selector, orCut);
    }

    @Test
    void amountsStayWholeOnAPhone() {
        browser.resize(390, 800);
        open("entity?view=account&entity=10&receipt=" + receipts.read());
        browser.sees("main", "balance 1134.85 634.85 592.75", "amount 3100.00 3100.00");
        browser.screenshot("phone");

        assertThat(brokenOrCut(".value", false))
                .noneMatch(text -> text.toString().matches("[-.\\d]+"));
        assertThat(browser.run("return document.documentElement.scrollWidth - document.documentElement.clientWidth"))
                .isEqualTo(0L);
    }

    @Test
    void truncateIsNoRowAndAnUnavailableValueIsNotNull() {
        bank.pushTo("shop", order("u", 30, 601, "eve", "1.00").with("note", "__debezium_unavailable_value"));
        open("transaction?source=shop&id=601");
        browser.sees(".compared", "note no row not known");

        bank.pushTo(
                "cards",
                Event.of("kiosks", "c", 1, 1, Fields.of("id", 1).and("city", "Kiel")),
                Event.truncate("kiosks", 2));
        open("row?table=kiosks&key=1");
        browser.click("summary", 1);
        browser.sees(".opened", "its transaction truncated kiosks, and changed 0 features");
    }

    @Test
    void changesThatAReceiptMissedAreListedHoweverEarlyTheyAre() {
        bank.pushTo(
                "shop",
                LongStream.range(0, 450)
                        .mapToObj(n -> order("c", 1000 + n, 1000 + n, "fay", "1.00"))
                        .toArray(Event[]::new));
        String receipt = receipt("spend", "fay", 2000);
        bank.pushTo(
                "shop",
                order("c", 900, 900, "fay", "5.00"),
                Event.delete("orders", 1002, 1001),
                order("u", 1005, 1003, "fay", "1.00").with("note", "other"),
                order("c", 3000, 901, "fay", "5.00"));

        open("entity?view=spend&entity=fay&receipt=" + receipt);

        browser.sees("main", "total 450.00 454.00", "A step with a change that the receipt did not know");
        browser.sees("#missed", "orders 900 created");
        assertThat(browser.texts("#missed summary"))
                .containsExactly(
                        "orders 900 created Unknown to the receipt", "orders 1001 deleted Unknown to the receipt");
        browser.click("#missed a", 0);
        browser.sees("#step", "0.00 → 5.00", "orders 900 created Unknown to the receipt");
    }

    @Test
    void lineageThatIsLateOrLostSaysSo() {
        browser.intercept("balance/lineage", "send => new Promise((_, fail) => window.cut = fail)");
        open("entity?view=account&entity=10");
        browser.sees("[data-feature=balance] .figure", "592.75");
        browser.sees("#step", "balance Loading…");

        browser.run("cut()");

        browser.sees("#step [role=alert]", "The service did not answer");
        browser.click("#step [role=alert] button", 0);
        browser.sees("#step", "payments 6 created");
    }

    @Test
    void choosingAnotherIndexOrFeatureKeepsWhatWasTyped() {
        open("search");
        browser.type("#q", "rent", TAB, "settled");
        browser.type("#index", "texts");
        browser.find("#mode");
        assertThat(browser.url()).contains("index=texts", "q=rent", "filter.status=settled");

        open("windows?view=account_activity&feature=daily_volume");
        browser.type("#part-0", "10");
        browser.type("#series", "party_days");
        browser.sees("main", "Closed windows of 10");
        assertThat(browser.url()).contains("view=party_days");
    }

    @Test
    void searchByMeaningFindsARowWithNoneOfTheWords() {
        Assumptions.assumeTrue(
                bank.hasVectors(), "Set STICHTAG_PGVECTOR_BIN to the bin folder of a PostgreSQL that has pgvector");
        open("overview");
        browser.sees("main", "texts payments Up to date mini, 0 waiting");
        open("search?index=texts");
        browser.type("#q", "airplane travel", ENTER);
        browser.sees("main", "Nothing matches");

        browser.type("#mode", "Semantic");
        browser.type("#submit", ENTER);

        browser.sees("tbody tr:first-child", "Flight to Lisbon");
    }
}
