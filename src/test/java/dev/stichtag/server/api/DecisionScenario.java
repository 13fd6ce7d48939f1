package dev.stichtag.server.api;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.HttpScenario;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoreText;
import dev.stichtag.harness.Stores;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.store.StoreWriter;
import io.restassured.response.ValidatableResponse;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The decision log, as a scoring service and an auditor use it. */
abstract class DecisionScenario extends HttpScenario {
    private static final String MARKER = "quillfeather";
    private static final String SCORED = """
        table: payments
        entity: account_id
        request: {amount: "numeric(18,2)", payee: text}
        features:
          total: sum(amount)
        derived:
          after: total + request.amount
        """;

    private ProjectFolder project() {
        return bank().view("scored", SCORED)
                .settings(
                        "subjects: {customer: {table: customers, erase: all, owns: {accounts: {by: customer_id, erase: all}, payments: {by: account_id, of: accounts, erase: [memo]}}}}\n");
    }

    private static ValidatableResponse decide(String id, long account, String amount) {
        return post("/v1/features", """
            {"decision": {"id": "%s", "model": "m1"}, "as_of": "%s", "requests": [
              {"view": "scored", "entity": %d, "request": {"amount": "%s", "payee": "%s"}, "exclude": {"payments": %d}}]}""".formatted(
                        id, at(100), account, amount, account == 10 ? MARKER : "shop", account == 10 ? 9 : 8));
    }

    private static ValidatableResponse result(String id, String json) {
        return request()
                .contentType("application/json")
                .body(json)
                .put("/v1/decisions/" + id + "/result")
                .then();
    }

    private static void load() {
        push(
                Event.customer("c", 1, 17, "low"),
                Event.account("c", 2, 10, 17),
                Event.customer("c", 3, 18, "low"),
                Event.account("c", 4, 11, 18),
                payment("c", 10, 1, 10, "5.00", "settled"),
                payment("c", 11, 9, 10, "1.00", "settled"),
                payment("c", 12, 2, 11, "7.00", "settled"));
    }

    @Test
    void lateChangeAltersOnlyTheDecisionThatItWasDatedBefore() {
        serve(project());
        load();
        decide("a", 10, "1.00").body("results[0].values.after", equalTo("6"));
        decide("b", 11, "1.00").statusCode(200);
        result("a", "{\"score\": 0.93}").statusCode(200);
        assertThat(run("decisions", "--changed").out()).contains("0 of 2 decision(s)");

        push(payment("c", 50, 3, 10, "100.00", "settled"), payment("c", 101, 4, 11, "100.00", "settled"));
        get("/v1/decisions/a")
                .body(
                        "changed",
                        equalTo(true),
                        "verified",
                        equalTo(true),
                        "model",
                        equalTo("m1"),
                        "caller.name",
                        equalTo("anonymous"),
                        "served.results[0].values.after",
                        equalTo("6"),
                        "now.results[0].values.after",
                        equalTo("106"),
                        "differences.cause",
                        contains("late_change", "late_change"));
        get("/v1/decisions/b").body("changed", equalTo(false));
        get("/v1/decisions?changed=true").body("decisions.id", contains("a"));
        get("/v1/decisions?model=other").body("decisions.size()", equalTo(0));
        String next = get("/v1/decisions?limit=1")
                .body("decisions.id", contains("a"))
                .extract()
                .path("next");
        get("/v1/decisions?limit=1&after=" + next).body("decisions.id", contains("b"), "next", nullValue());
        assertThat(run("decisions", "--changed").out())
                .contains("total  5.00 → 105.00 after a late change", "1 of 2 decision(s)");
        assertThat(run("decision", "a").out())
                .contains(
                        "Decision a of m1",
                        "0.93",
                        "total = 5.00 → 105.00",
                        "payments 1 created by transaction 10",
                        "missed: payments 3 created by transaction 50",
                        "would have altered it")
                .doesNotContain("payments 9 ");
    }

    @Test
    void retryGetsTheFirstAnswerAndAnotherRequestIsRefused() {
        serve(project());
        load();
        JsonValue first = json(decide("a", 10, "1.00"));
        push(payment("c", 50, 3, 10, "100.00", "settled"));
        assertThat(json(decide("a", 10, "1.00"))).isEqualTo(first);
        decide("a", 10, "2.00").statusCode(409).body("code", equalTo("decision_id_in_use"));

        result("a", "{\"score\": 0.93, \"block\": true}").statusCode(200);
        result("a", "{\"block\": true, \"score\": 0.93}").statusCode(200);
        result("a", "{\"score\": 0.1}").statusCode(409).body("code", equalTo("result_exists"));
        result("none", "{\"score\": 0.1}").statusCode(404);

        decide("refused", 10, "lots").statusCode(400);
        decide("x".repeat(201), 10, "1.00").statusCode(400);
        result("a", "{\"note\": \"" + "x".repeat(70_000) + "\"}").statusCode(413);
        get("/v1/decisions").body("decisions.id", contains("a"));
    }

    @Test
    void racingRequestsWithOneIdLeaveOneRecordAndAgreeWithIt() {
        serve(project());
        load();
        Map<Integer, Long> statuses = IntStream.range(0, 16)
                .parallel()
                .mapToObj(i -> decide("a", 10, i + ".00").extract().statusCode())
                .collect(Collectors.groupingBy(status -> status, Collectors.counting()));
        assertThat(statuses).isEqualTo(Map.of(200, 1L, 409, 15L));
    }

    @Test
    void noAnswerLeavesWithoutItsRecord() {
        String store = serve(project());
        load();
        Stores.execute(store, "ALTER TABLE stichtag.decision ADD CHECK (id <> 'a')");
        decide("a", 10, "1.00").statusCode(500);
        decide("b", 10, "1.00").statusCode(200);
    }

    @Test
    void editedViewIsToldFromALateChange() {
        ProjectFolder project = project();
        String store = serve(project);
        load();
        decide("a", 10, "1.00").statusCode(200);
        serve(project.view("scored", SCORED.replace("sum(amount)", "sum(amount * 2)")), store);

        await().untilAsserted(() -> get("/v1/decisions/a")
                .body(
                        "differences.cause",
                        contains("redefined", "redefined"),
                        "changed",
                        equalTo(false),
                        "served.results[0].values.total",
                        equalTo("5.00")));
        get("/v1/decisions?changed=true").body("decisions.size()", equalTo(0));
    }

    @Test
    void erasureEmptiesTheSubjectsDecisionsAlsoLaterOnes() {
        serve(project());
        load();
        decide("a", 10, "1.00").statusCode(200);
        decide("b", 11, "1.00").statusCode(200);
        result("a", "{\"why\": \"" + MARKER + "\"}").statusCode(200);
        StoreWriter store = bean(Lifecycle.class).services().store();
        assertThat(StoreText.tablesWith(store, MARKER)).containsExactly("decision");

        assertThat(run("erase", "customer", "17", "--reason", "request 114").exitCode())
                .isZero();
        assertThat(StoreText.tablesWith(store, MARKER)).isEmpty();
        get("/v1/decisions/a").body("request", nullValue(), "problem", containsString("erased"));
        get("/v1/decisions/b").body("verified", equalTo(true));

        decide("c", 10, "1.00").statusCode(200);
        await().untilAsserted(
                        () -> assertThat(StoreText.tablesWith(store, MARKER)).isEmpty());
        assertThat(run("decisions", "--changed").out()).contains("2 could not be compared");
    }

    @Test
    void exportOfAnotherStoreCannotHideDecisionsFromErasure() {
        ProjectFolder project = project();
        String other = Stores.migrated();
        Stores.execute(other, "UPDATE stichtag.erasure_secret SET secret = sha256(secret)");
        serve(project, other);
        load();
        run("erase", "customer", "17", "--reason", "request 114");
        Path export = folder().resolve("erasures.jsonl");
        assertThat(run("erasures", "export", export).out()).contains("Exported 1 erasure(s)");
        serve(project);
        load();
        decide("a", 10, "1.00").statusCode(200);

        assertThat(run("erasures", "apply", export).err()).contains("decisions of its own");

        run("erase", "customer", "17", "--reason", "request 114");
        get("/v1/decisions/a").body("request", nullValue(), "problem", containsString("erased"));
    }

    @Test
    void retentionDropsDecisionsThatNoHoldCovers() {
        ProjectFolder project = project();
        String store = serve(project);
        load();
        decide("held", 10, "1.00").statusCode(200);
        decide("free", 11, "1.00").statusCode(200);
        run("hold", "place", "customer", "17", "--reason", "a dispute");

        serve(project.settings("tables: {payments: {retain: 10d}}\n"), store);

        await().untilAsserted(() -> get("/v1/decisions").body("decisions.id", contains("held")));
    }
}
