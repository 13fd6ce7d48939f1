package dev.stichtag.server.console;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.server.console.Browser.eventually;
import static dev.stichtag.server.console.ServedBank.HOUR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.openqa.selenium.Keys.ARROW_LEFT;
import static org.openqa.selenium.Keys.ARROW_RIGHT;
import static org.openqa.selenium.Keys.END;
import static org.openqa.selenium.Keys.ENTER;
import static org.openqa.selenium.Keys.ESCAPE;
import static org.openqa.selenium.Keys.HOME;
import static org.openqa.selenium.Keys.TAB;

import dev.stichtag.cli.client.Client;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.WebElement;

/** Each page, as it is meant to be used. */
abstract class PagesScenario extends ConsoleScenario {
    private static final String BALANCE = "[data-feature=balance] .figure";

    /** Of a payment so many hours after the start. */
    private static String commit(long hours) {
        return at(hours * HOUR).plusNanos(123_456_000).toString();
    }

    @Test
    void asksForAKeyUntilItIsRightAndForgetsItOnSigningOut() {
        open("entity?view=account&entity=10");
        browser.type("#caller button", ENTER);
        browser.sees("dialog", "needs an API key or an OIDC token");
        assertThat(browser.run("return sessionStorage.length")).isEqualTo(0L);
        browser.press(ESCAPE);
        browser.tabTo("Sign in");
        browser.press(ENTER);
        browser.find("dialog[open]");
        browser.press("a-key-that-the-service-does-not-know", ENTER);
        browser.sees("dialog [role=alert]", "Expected");
        browser.screenshot("sign-in");
        browser.press(ServedBank.READER, ENTER);

        browser.sees(BALANCE, "592.75");
        browser.sees("#caller", "auditor", "read");
        assertThat(browser.url()).doesNotContain(ServedBank.READER);
    }

    @Test
    void overviewShowsEachTablesRateGapsWatermarkAndContract() {
        open("overview");

        browser.sees(".card", "accounts Contract 1.0.0 intact", "4 changes in 15 min", "Event → ingestion");
        browser.sees("section", "Why not later nobody has said");
        browser.sees("main", "Search indexes", "memos payments Up to date none");
        assertThat(browser.texts(".card"))
                .filteredOn(card -> card.contains("Held because"))
                .singleElement()
                .asString()
                .startsWith("cards");
        browser.sees(".card", "cards 1 quarantined Contract 1.0.0 broken", "its contract is broken");
        browser.sees(".card", "branches Lossy Contract 1.0.0 intact");
        assertThat(browser.texts(".traffic polyline")).isNotEmpty();
        browser.screenshot("overview");
    }

    @Test
    void auditorFindsAChangeByKeyboardAndItsLinkShowsTheSame() {
        open("overview");
        browser.type("nav a[href$=entity]", ENTER);
        browser.sees("main", "Enter an entity");
        browser.press(TAB, TAB, "10", ENTER);
        browser.sees(BALANCE, "592.75");
        browser.tabTo("Steps of balance");
        browser.press(END, ARROW_LEFT, ARROW_LEFT, ARROW_RIGHT);

        Runnable seesTheReturn = () -> {
            browser.sees(BALANCE, "634.85");
            browser.sees("#step", "3734.85 → 634.85", commit(70), "payments 4 updated", "Transaction 406");
            browser.sees("#step tr.marked", "status settled returned");
        };
        seesTheReturn.run();
        assertThat(browser.url()).endsWith("entity=10&as_of=" + commit(70) + "&feature=balance");
        browser.screenshot("entity");
        browser.type("a[href*=known_at]", ENTER);
        browser.sees("main", "This shows what was stored by");
        browser.reload();
        seesTheReturn.run();
        browser.click("#step a[href*=transaction]", 0);
        browser.sees("main", "Source transaction", "payments 4 updated", "account 10 balance 3734.85 → 634.85");
        browser.sees("main", "broken:inverse may have changed too", "division by zero");
        browser.screenshot("transaction");
    }

    @Test
    void clickOnAStepAndTheSliderMoveTheInstant() {
        open("entity?view=account&entity=10");
        browser.sees("#step", "payments 6 created");
        browser.click("[data-feature=largest_payment] circle", 1);

        browser.sees("#step", "largest_payment 2400.00 → 3100.00", commit(27), "status no row pending");
        browser.sees(BALANCE, "1445.65");
        browser.type("#instant", HOME);
        browser.sees("#step", "has no step up to this instant");
        eventually(() -> assertThat(browser.texts(BALANCE)).containsExactly("0.00"));
    }

    @Test
    void stepsBeforeThoseLoadedAreReached() {
        open("entity?view=account&entity=" + ServedBank.BUSY_ACCOUNT);
        browser.sees("#step", "129.00 → 130.00");
        browser.type("[data-feature=balance] [role=slider]", HOME);
        browser.sees("#step", "30.00 → 31.00");
        browser.press(ARROW_LEFT);
        browser.sees("#step", "29.00 → 30.00");
        // The search for the next step outlasts the rest after which the values are read.
        browser.intercept("lineage", "send => new Promise(done => setTimeout(done, 300)).then(send)");
        browser.press(ARROW_RIGHT);
        browser.sees("#step", "30.00 → 31.00");

        open("entity?view=account&entity=" + ServedBank.BUSY_ACCOUNT + "&as_of=" + at(5 * 60 + 1));
        browser.sees("#step", "4.00 → 5.00", "payments 1005 created");
    }

    @Test
    void receiptShowsWhatAModelSawBesideWhatIsKnownNow() {
        open("entity?view=account&entity=10");
        browser.type("#receipt", "r1.damaged", ENTER);
        browser.sees("[role=alert]", "Invalid receipt", "Copy it whole");
        browser.use("#receipt", WebElement::clear);
        browser.type("#receipt", " " + receipts.read(), ENTER);

        browser.sees("main", "Differences in 3 of 4 values");
        browser.sees("tr.marked", "balance 1134.85 634.85 592.75");
        browser.click("[data-feature=balance] circle.unseen", 0);
        browser.sees("#step", "payments 7 created Unknown to the receipt", "Withdrawal");
        browser.screenshot("receipt");

        open("entity?view=account&entity=10&receipt=" + receipts.trainingSet());
        browser.sees("main", "Enter a label's time");
        browser.type("#as_of", at(65 * HOUR).toString(), ENTER);
        browser.sees("tr.marked", "balance 4234.85 3734.85 592.75");
    }

    @Test
    void moneyAndKeysBeyondADoubleKeepTheirDigits() {
        open("entity?view=account&entity=" + ServedBank.RICH_ACCOUNT);

        browser.sees(BALANCE, ServedBank.FORTUNE);
        browser.sees("#step", "account_id no row " + ServedBank.RICH_ACCOUNT, "amount no row " + ServedBank.FORTUNE);
    }

    @Test
    void markupInAnEntityStaysText() {
        open("entity?view=party");
        browser.type("#part-0", markup, TAB, Long.toString(ServedBank.RICH_ACCOUNT), ENTER);

        browser.sees(".timeline h2", "party " + markup + ", " + ServedBank.RICH_ACCOUNT);
        browser.sees("[data-feature=last_memo] .figure", "😀 invoice " + markup);
        browser.sees("#step", "counterparty no row " + markup);
        browser.use(
                "#part-0", field -> assertThat(field.getDomProperty("value")).isEqualTo(markup));
        browser.screenshot("markup");
    }

    @Test
    void failingFeatureHidesNoOtherAndAPolledRowSaysThatItIsLossy() {
        open("entity?view=branch&entity=1");

        browser.sees("[data-feature=fails]", "failed", "division by zero");
        browser.sees("[data-feature=city] .figure", "Kiel");
        browser.sees("main", "Lossy source");
        browser.sees("#step", "poll", "city no row Kiel");
        browser.screenshot("lossy");
    }

    @Test
    void groupsGetALineEachAndADerivedFeatureAsksForItsRequestValue() {
        open("entity?view=risk&entity=10&feature=left_over");
        browser.sees("[data-feature=by_status] .figure", "returned 3100.00", "settled 592.75");
        browser.sees("[data-feature=left_over]", "needs amount");
        eventually(() -> assertThat(browser.texts("[data-feature=by_status] .legend"))
                .containsExactly("pending", "returned", "settled"));

        browser.type("[name='request.amount']", "92.70", ENTER);
        browser.sees("[data-feature=left_over] .figure", "500.05");
        browser.click("[data-feature=left_over] button", 0);
        browser.sees("#step", "balance 592.75", "request.amount 92.70");
        browser.screenshot("groups");

        open("entity?view=risk&entity=10&request.amount=1&exclude.payments=1&receipt=" + receipts.read());
        browser.sees("tr.marked", "left_over -1266.15 -1766.15 -1808.25");
    }

    @Test
    void badInputIsExplainedWhereItWasEntered() {
        open("entity?view=account&entity=10&as_of=yesterday");
        browser.sees("[role=alert]", "Invalid time", "'yesterday'");
        assertThat(browser.texts(BALANCE)).noneMatch(text -> text.matches(".*\\d.*"));
        browser.screenshot("error");
        open("entity?view=account&entity=..");
        browser.sees("[role=alert]", "cannot put '..' in a path");
        open("entity?view=" + Client.segment(markup));
        browser.sees("main", "There is no view '" + markup + "'");
        open("nowhere");
        browser.sees("main", "No such page");
    }

    @Test
    void serviceThatDoesNotAnswerCanBeAskedAgain() {
        browser.block("*/v1/*");
        open("windows");
        browser.sees("[role=alert]", "The service did not answer");
        browser.block();
        browser.errors();
        browser.press(TAB, ENTER);

        browser.sees("main", "Late changes of all entities");
    }

    @Test
    void windowsShowTheirRevisionsAndLateChanges() {
        open("windows?view=account_activity&feature=daily_volume&entity=10");

        browser.sees("tr", "2026-03-04T00:00:00+01:00 2026-03-05T00:00:00+01:00 -810.80 Revision 2 1 late change");
        browser.tabTo("Revision 2");
        browser.press(ENTER);
        browser.sees(".opened tr", "1 -310.80", "The window closed", "2 -810.80", "payments 7 created");
        browser.screenshot("windows");
    }

    @Test
    void quarantineIsGroupedByCauseAndOnlyAnOperatorDecides() {
        open("quarantine");
        browser.sees(".tiles", "Rule 2 waiting", "2 of customers", "Unreadable 1 waiting", "1 of no known table");
        browser.click("tbody summary", 2);
        browser.sees("tbody", "not JSON " + markup);
        browser.screenshot("quarantine");
        browser.sees("main", "Deciding needs the role operate");
        assertThat(browser.texts("main button")).isEmpty();

        open("quarantine?table=customers&state=all", ServedBank.OPERATOR);
        browser.tabTo("Release 2 records of customers");
        browser.press(ENTER, "checked", ENTER);
        browser.sees("#outcome", "Released 0 records. Still failing: 2.");
        browser.tabTo("Discard 2 records of customers");
        browser.press(ENTER, ENTER, ESCAPE);
        assertThat(bank.get("/v1/quarantine").get("entries").items()).hasSize(4);
        browser.press(ENTER, markup, ENTER);
        browser.sees("#outcome", "Discarded 2 records.");
        browser.sees("tbody", "Discarded " + markup + " by ops at 20");
        assertThat(bank.get("/v1/quarantine").get("entries").items()).hasSize(2);
    }

    @Test
    void reconciliationRunIsFollowedToItsDifferences() {
        open("reconciliation", ServedBank.OPERATOR);
        browser.sees("main", "No run yet");
        browser.tabTo("Dry run");
        browser.press(ENTER, TAB, ENTER);
        browser.sees("main", "Run 1 of bank");
        eventually(() -> {
            bank.vouch(Instant.now());
            assertThat(browser.texts(".badge")).doesNotContain("Running");
        });

        browser.sees("main", "Found differences", "account 13 balance Stream 0.00 Source 7.00 Because of payments 99");
        browser.click("tbody summary", 0);
        browser.sees("tbody", "Missing", "memo no row " + markup);
        browser.screenshot("run");
        browser.click("nav a[href$=reconciliation]", 0);
        browser.sees("tbody", "Run 1 bank", "By hand, dry run Found differences, and changed nothing");
        open("overview");
        browser.sees(".source", "Never reconciled Last dry run Found differences, and changed nothing");
        open("reconciliation");
        browser.sees("main", "Starting one needs the role operate");
        assertThat(browser.texts("main button")).isEmpty();
    }

    @Test
    void searchMarksItsWordsAndLeadsToTheRowsHistory() {
        await().ignoreException(Client.Failure.class)
                .until(() -> bank.get("/v1/search/memos?q=invoice")
                                .get("hits")
                                .items()
                                .size()
                        == 1);
        open("search");
        browser.type("#q", "invoice", ENTER);
        browser.sees("summary", "😀 invoice <img class=planted");
        assertThat(browser.texts("mark")).containsExactly("invoice");
        open("search?q=invoice&as_of=" + at(HOUR));
        browser.sees("main", "Nothing matches");

        open("search?q=coffee&filter.status=settled");
        browser.click(".more button", 0);
        eventually(() -> assertThat(browser.texts("tbody a")).hasSize(50).doesNotHaveDuplicates());
        open("search?q=car+dealer");
        browser.sees("summary", "Sale of a car");
        browser.click("summary", 0);
        browser.screenshot("search");
        browser.click("tbody a", 0);
        browser.sees("tbody", commit(27) + " 403 payments 4 created", commit(70) + " 406 payments 4 updated");
    }

    @Test
    void themeFollowsTheSystemUnlessOneIsChosen() {
        String background = "return getComputedStyle(document.body).backgroundColor";
        open("windows");
        browser.prefer("dark");
        Object dark = browser.run(background);
        browser.prefer("light");
        assertThat(browser.run(background)).isNotEqualTo(dark);

        browser.type("#theme", "Dark");
        browser.reload();
        assertThat(browser.run(background)).isEqualTo(dark);
        browser.run("localStorage.clear()");
    }

    /** The control for what is checked after each test. */
    @Test
    void contentPolicyStopsMarkupAndRequestsElsewhere() {
        open("overview");

        assertThat(browser.run("try { document.body.innerHTML = arguments[0] } catch (e) { return e.name }", markup))
                .isEqualTo("TypeError");
        browser.run(
                "return new Promise(done => Object.assign(new Image(), {onerror: () => done(), src: arguments[0]}))",
                elsewhere);
        assertThat(browser.requests()).contains(elsewhere);
        assertThat(browser.errors()).anyMatch(error -> error.contains("img-src 'self'"));
        open("reconciliation");
        browser.sees("main", "Runs");
    }

    @Test
    void spanBeyondItsLimitIsExplained() {
        open("overview?seconds=0");
        browser.sees("[role=alert]", "from 1 to 604800");
    }
}
