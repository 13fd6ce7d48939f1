package dev.stichtag.server.console;

import static dev.stichtag.server.console.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.openqa.selenium.Keys.ENTER;
import static org.openqa.selenium.Keys.ESCAPE;
import static org.openqa.selenium.Keys.TAB;

import dev.stichtag.harness.Event;
import dev.stichtag.harness.Stores;
import dev.stichtag.value.Fields;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.openqa.selenium.WebElement;

/** The console names the cause of what goes wrong, and never shows old figures as new ones. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
abstract class OperatingScenario extends ConsoleScenario {
    private static void refreshUntil(String selector, String... texts) {
        eventually(() -> {
            browser.run("document.getElementById('refresh').click()");
            Thread.sleep(250);
            assertThat(String.join("\n", browser.texts(selector))).contains(texts);
        });
    }

    private static List<String> quarantine(long firstId, int count) {
        bank.pushTo(
                "shop",
                LongStream.range(firstId, firstId + count)
                        .mapToObj(id -> order("c", id, id, "gil", null))
                        .toArray(Event[]::new));
        return bank.get("/v1/quarantine?table=orders&limit=1000").get("entries").items().stream()
                .map(entry -> entry.get("id").text())
                .toList();
    }

    private static String tokenFor(Duration validity) {
        return bank.issuer.token(Map.of(
                "roles",
                List.of("read"),
                "preferred_username",
                "reviewer",
                "exp",
                Instant.now().plus(validity).getEpochSecond()));
    }

    private static void discardAll() {
        bank.post("/v1/quarantine/discard", Fields.of("table", "orders").and("reason", "a test"));
    }

    @Test
    @Order(1)
    void polledTableThatFailsOrHangsIsNamedAndTheOtherIsNot() throws SQLException {
        open("overview");
        Stores.execute(bank.source, "REVOKE SELECT ON desks FROM " + ServedBank.POLLER);
        refreshUntil(".card.bad[data-table=desks]", "Polling fails since 20", "permission denied");
        assertThat(browser.texts("[data-table=branches] .notice.bad")).isEmpty();
        browser.screenshot("polling");

        try (Connection connection = Stores.connect(bank.source);
                Statement lock = connection.createStatement()) {
            Stores.execute(bank.source, "GRANT SELECT ON desks TO " + ServedBank.POLLER);
            lock.execute("BEGIN; LOCK desks");
            refreshUntil(".card.bad[data-table=desks]", "Polling hangs since 20", " s old");
            browser.sees(".notice.bad", "Its watermark is held polling desks");
            assertThat(browser.texts("[data-table=branches] .notice.bad")).isEmpty();
        }
    }

    @Test
    @Order(2)
    void runSaysWhichRuleRefusedARowWhyItStoppedAndThatItNeverBegan() {
        Stores.execute(
                bank.source,
                "UPDATE desks SET city = NULL WHERE id = 4; DELETE FROM desks WHERE id % 4 <> 0 AND id > 1 OR id IN (296, 300)");
        bank.post("/v1/reconciliations", Fields.of("source", "branches"));
        open("reconciliation");
        browser.sees("tbody tr:first-child", "branches", "Needs force");

        browser.click("tbody a", 0);
        browser.sees(
                "main",
                "230 of its 305 rows would be rewritten",
                "stichtag reconcile --source branches --force desks",
                "Extra");
        browser.click(".more button", 0);
        browser.follow("summary", "Refused: city must not be null");
        browser.sees(".opened", "The source has this row", "city Kiel not known");
        browser.screenshot("needs-force");

        open("reconciliation?run="
                + bank.post("/v1/reconciliations", Fields.of("source", "shop")).get("id"));
        browser.sees("main", "Failed", "This run did not finish");
    }

    @Test
    void listOfRunsFollowsOneToItsEnd() throws SQLException {
        try (Connection connection = Stores.connect(bank.source);
                Statement lock = connection.createStatement()) {
            lock.execute("BEGIN; LOCK customers");
            bank.post("/v1/reconciliations", Fields.of("source", "bank").and("dry_run", true));
            open("reconciliation");
            browser.sees("tbody tr:first-child", "Running");
        }
        eventually(() -> {
            bank.vouch(Instant.now());
            assertThat(browser.texts("tbody tr:first-child").get(0)).contains("Found differences");
        });
    }

    @Test
    void recordThatWasDecidedMeanwhileIsNotReportedAsDiscarded() {
        bank.pushTo("shop", order("c", 7000, 7000, "hal", "1.00"), order("c", 7000, 7000, "hal", "2.00"));
        String id = bank.get("/v1/quarantine?table=orders")
                .get("entries")
                .items()
                .get(0)
                .get("id")
                .text();
        open("quarantine?table=orders", ServedBank.OPERATOR);
        browser.click("[aria-label='Discard record " + id + "']", 0);
        browser.find("dialog[open]");
        Stores.execute(
                bank.store,
                "INSERT INTO stichtag.quarantine_decision SELECT " + id
                        + ", max(id), 'released', 'passes', 'night shift' FROM stichtag.batch");

        browser.press("mine", ENTER);

        browser.sees("#outcome .warn", "Nothing was done", "was already released and applied, by night shift at 20");
        browser.sees("tbody", "Released passes by night shift");
    }

    @Test
    void dialogEndsWithItsPageAndALostAnswerMayHaveBeenDone() {
        String id = quarantine(7100, 1).get(0);
        open("overview", ServedBank.OPERATOR);
        browser.click("nav a[href$=quarantine]", 0);
        browser.click("[aria-label='Discard record " + id + "']", 0);
        browser.find("dialog[open]");
        browser.back();
        browser.seesNo("dialog");
        assertThat(bank.get("/v1/quarantine/" + id).get("decision").isNull()).isTrue();

        open("quarantine?table=orders", ServedBank.OPERATOR);
        browser.click("[aria-label='Discard record " + id + "']", 0);
        browser.intercept("discard", "send => send().then(() => Promise.reject(new TypeError()))");
        browser.press("lost", ENTER);

        browser.sees("#outcome", "It may have been done");
        browser.sees("tbody", "Discarded lost by ops");
    }

    @Test
    void decisionOnTheSecondPageLeavesTheListWhereItIs() {
        String last = quarantine(7200, 101).get(100);
        open("quarantine?table=orders", ServedBank.OPERATOR);
        browser.click(".more button", 0);
        browser.click("[aria-label='Discard record " + last + "']", 0);
        browser.press("second", ENTER);

        browser.sees("tbody tr:last-child", last, "Discarded second by ops");
        assertThat(browser.texts("tbody tr")).hasSize(101);
        discardAll();
    }

    @Test
    void pausedServiceGivesAWarningAndTheTimeOfTheFigures() {
        open("overview");
        browser.sees(".taken", "Figures of 20");
        browser.use("#live", WebElement::click);
        String taken = browser.texts(".taken time").get(0);
        bank.signal("STOP");
        try {
            browser.click("#refresh", 0);
            browser.sees("main", "did not answer within 5 s", "Out of date The figures below are of " + taken);
        } finally {
            bank.signal("CONT");
        }
        browser.click("[role=alert] button", 0);
        browser.seesNo("main > .stack > .stack > [role=alert]");
    }

    @Test
    void afterARestartAnOpenOverviewShowsANewTableAndAnOldReceiptBothDefinitions() {
        bank.pushTo("shop", order("c", 1, 801, "ivy", "1.00"), order("c", 2, 802, "ivy", "9.00"));
        String receipt = bank.get("/v1/features/edited/ivy").get("receipt").text();
        open("overview");
        browser.sees(".card", "cards");
        bank.project
                .with("contracts/cards/loans.odcs.yaml", ServedBank.contractWithCity("loans"))
                .view("edited", "table: orders\nentity: buyer\nfeatures: {size: max(amount)}");

        bank.restart();
        bank.pushTo("cards", Event.of("loans", "c", 5, 1, Fields.of("id", 1)));

        browser.sees(".card.bad[data-table=loans]", "broken", "city is gone");
        browser.errors();
        eventually(
                () -> assertThat(bank.get("/v1/status").get("building").value()).isEqualTo(false));
        open("entity?view=edited&entity=ivy&receipt=" + receipt);
        browser.sees(
                "main",
                "size Redefined 1.00 9.00",
                "The definitions differ",
                "value min(amount)",
                "value max(amount)",
                "None bears on these values");
        browser.screenshot("redefined");
    }

    @Test
    void tokenSignsInUntilItExpiresAndTheDialogThenComesOnlyOnce() {
        open("overview", "a-key-that-was-revoked-0123456789");
        browser.sees("dialog [role=alert]", "Expected");
        browser.press(tokenFor(Duration.ofHours(1)), ENTER);
        browser.sees("#caller", "reviewer");
        browser.sees(".taken", "Figures of");

        // In place of waiting for an hour.
        browser.run("sessionStorage.setItem('stichtag.credential', arguments[0])", tokenFor(Duration.ofHours(-1)));
        refreshUntil("dialog [role=alert]", "expired");
        browser.press(ESCAPE);
        browser.sees("main", "Out of date");
        browser.requests();
        browser.click("#refresh", 0);
        eventually(() -> assertThat(browser.requests()).anyMatch(url -> url.endsWith("/v1/status")));
        browser.run("return fetch('v1/status').then(() => new Promise(done => setTimeout(done, 200)))");
        assertThat(browser.texts("dialog")).isEmpty();

        browser.follow("[role=alert] button", "Sign in");
        browser.find("dialog[open]");
        browser.press(ServedBank.READER, ENTER);
        browser.sees("#caller", "auditor");
    }

    @Test
    void keyThatIsTooLongToSendCanBeSignedOut() {
        open("overview", "k".repeat(30_000));
        browser.reload();
        browser.find("[role=alert]");

        browser.follow("#caller button", "Sign out");

        browser.find("dialog[open]");
        assertThat(browser.run(
                        "const field = document.getElementById('answer'); field.value = arguments[0]; return field.checkValidity()",
                        "k".repeat(30_000)))
                .isEqualTo(false);
        browser.use("#answer", WebElement::clear);
        browser.type("#answer", ServedBank.READER, ENTER);
        browser.sees("#caller", "auditor");
        browser.errors();
    }

    @Test
    void erasureShowsItsDryRunWaitsForAHoldAndEndsWhenThatIsLifted() {
        bank.pushTo("shop", order("c", 1, 8117, "jo", "1.00").with("note", markup));
        open("erasures", ServedBank.OPERATOR);
        browser.sees("main", "No erasures", "No holds", "Erasing needs the role erase");
        browser.type("#held", "8117", TAB, markup, ENTER);
        browser.sees("tbody", "1 order 8117 ops", markup + " In force");
        assertThat(browser.texts("tbody button")).isEmpty();

        open("erasures", ServedBank.ERASER);
        browser.type("#key", "8117", ENTER);
        browser.sees("dialog", "Erase order 8117?", "orders 8117 1 note", "It will wait for hold 1");
        browser.screenshot("erase");
        browser.press("request 114", ENTER);
        browser.sees("tbody", "Held by hold 1", "privacy", "request 114");
        browser.screenshot("erasures");
        browser.click("[aria-label='Lift hold 1']", 0);
        browser.press(TAB, ENTER);

        browser.sees("tbody", "Done", "1 of orders", "Lifted by privacy");
        assertThat(browser.url()).doesNotContain("8117");
        open("row?table=orders&key=8117");
        browser.sees(".notice", "Erased");
    }
}
