package dev.stichtag.server.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Json;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Runs the walk-through of {@code examples/fraud}, and asks its project in every way that a client can. */
abstract class FraudExampleScenario extends ExampleScenario {

    private static final String AS_OF = "2026-02-02T07:19:09Z";
    private static final String DERIVED = "amount_to_average,seconds_since_last,new_counterparty";

    @Test
    void walkThroughPrintsWhatItsReadmeShows() throws Exception {
        List<String> shown = walkThrough("fraud", answer -> {
            everyClientGetsTheSameValues(answer);
            mistakenRequestsAreRefused();
        });
        assertThat(shown).last().asString().containsPattern("leak the future into [1-9]\\d* of");
        assertThat(Files.readAllLines(folder().resolve("exact.csv")))
                .filteredOn(row -> row.startsWith("322,"))
                .singleElement()
                .asString()
                .contains(",true,active,low,")
                .endsWith(",70,false,reconstructed");
        assertThat(Files.readString(folder().resolve("exact.csv"))).doesNotContain("before_history");
    }

    private void everyClientGetsTheSameValues(JsonValue served) {
        JsonValue values = served.get("values");
        String receipt = served.get("receipt").text();
        assertThat(served.get("exclude").text()).isEqualTo("{\"payments\":\"322\"}");

        JsonValue posted = json(post("/v1/features", """
                {"receipt": "%s", "requests": [
                  {"view": "card_activity", "entity": 1, "request": {"Amount": 632.85, "counterparty": "web-0"}, "exclude": {"payments": 322}},
                  {"view": "card_activity", "entity": 1, "request": {"amount": null, "counterparty": "web-9"}},
                  {"view": "card_activity", "entity": 1}]}""".formatted(receipt)));
        List<JsonValue> results = posted.get("results").items().stream()
                .map(result -> result.get("values"))
                .toList();
        assertThat(results.get(0)).isEqualTo(values);
        assertThat(results.get(1).text())
                .contains(
                        "\"payments_5m\":2",
                        "\"amount_to_average\":null,\"seconds_since_last\":\"0\",\"new_counterparty\":true");
        assertThat(results.get(2).text()).contains("seconds_since_last").doesNotContain("amount_to_average");

        JsonValue feast = json(post("/get-online-features?as_of=" + AS_OF, """
                {"feature_service": "card_activity",
                 "entities": {"card_id": [1], "amount": [632.85], "request.counterparty": ["web-0"], "exclude.payments": [322]}}"""));
        assertThat(feast.get("results").items().stream()
                        .skip(4)
                        .map(column -> column.get("values").items().get(0).value()))
                .containsExactlyElementsOf(Json.object(values.value()).values());

        assertThat(run(
                                "explain",
                                "card_activity",
                                1,
                                "new_counterparty",
                                "--receipt",
                                receipt,
                                "--request",
                                "counterparty=web-0",
                                "--exclude",
                                "payments=322")
                        .out())
                .contains(
                        "new_counterparty = false",
                        "card_counterparty.payments = 1\n      stichtag explain --receipt " + receipt,
                        "--exclude payments=322 card_counterparty 1,web-0 payments");
        assertThat(run(
                                "explain",
                                "customer_spend",
                                2,
                                "volume_eur_24h",
                                "--receipt",
                                receipt,
                                "--exclude",
                                "payments=322")
                        .out())
                .contains(
                        "payments 321 imported",
                        "value: sum(amount * rate.eur)",
                        "rate: {\"eur\":\"0.9203\"} from rates USD imported",
                        "from cards 1 imported")
                .doesNotContain("payments 322");
    }

    private void mistakenRequestsAreRefused() {
        Map.of(
                        "features=" + DERIVED,
                        "missing_request_value",
                        "request.amount=1",
                        "missing_request_value",
                        "request.amout=1",
                        "unknown_request_value",
                        "request.amount=1.005&request.counterparty=x",
                        "invalid_request_value",
                        "request.amount=1&request.counterparty=%00",
                        "invalid_parameter",
                        "exclude=x",
                        "invalid_key",
                        "exclude=1&exclude.payments=2",
                        "invalid_parameter",
                        "exclude.payment=1",
                        "unknown_table")
                .forEach((query, code) ->
                        get("/v1/features/card_activity/1?" + query).body("code", equalTo(code)));
        String labels = "card_id,time,amount,counterparty\n1," + AS_OF + ",lots,x\n";
        Map.of(
                        "", "for amount in line 2",
                        "&request=amount=sum", "a label column 'sum'",
                        "&request=amout=amount", "Did you mean 'amount'?",
                        "&exclude=cards=card_id", "a table whose rows the chosen features aggregate")
                .forEach((query, says) -> request()
                        .body(labels)
                        .post("/v1/training-sets?features=card_activity" + query)
                        .then()
                        .statusCode(400)
                        .body("detail", containsString(says)));
    }
}
