package dev.stichtag.server.api;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.stichtag.harness.HttpScenario;
import dev.stichtag.server.access.Access;
import io.restassured.response.ValidatableResponse;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Keys that are limited to views and tables. */
abstract class DataAccessScenario extends HttpScenario {
    private static final String READ =
            "{\"decision\": {\"id\": \"%s\"}, \"requests\": [{\"view\": \"%s\", \"entity\": 10}]}";

    @BeforeEach
    void serveWithKeys() {
        serve(bank().settings("indexes: {memos: {table: payments, text: [memo]}}\n"));
        push(payment("c", 10, 1, 10, "5.00", "settled"));
        String keys = Map.of(
                        "scoring",
                        "view/account",
                        "other",
                        "view/account",
                        "analyst",
                        "view/account+table/payments",
                        "auditor",
                        "read")
                .entrySet()
                .stream()
                .map(each -> each.getKey() + ":" + each.getValue() + ":" + key(each.getKey()))
                .collect(Collectors.joining(","));
        bean(Authentication.class).use(new Access(Map.of("STICHTAG_API_KEYS", keys), InstantSource.system()));
    }

    @AfterEach
    void dropAuthentication() {
        bean(Authentication.class).use(new Access(Map.of(), InstantSource.system()));
    }

    private static String key(String name) {
        return name + "-0123456789abcdef01234567";
    }

    private static ValidatableResponse ask(String caller, String method, String path, String body) {
        return request()
                .header("Authorization", "Bearer " + key(caller))
                .contentType("application/json")
                .body(body)
                .request(method, path)
                .then();
    }

    /** Every route of the service is asked, so a new one is closed to such keys or is named here. */
    @Test
    void viewGivesValuesAndItsTablesGiveTheRowsBehindThem() {
        Map<String, Map<String, Object>> paths =
                get("/q/openapi?format=json").extract().path("paths");
        String receipt = ask("auditor", "GET", "/v1/project", "").extract().path("receipt");
        Function<String, List<String>> open = caller -> paths.keySet().stream()
                .filter(path -> requireNonNull(paths.get(path)).containsKey("get"))
                .filter(path -> ask(
                                        caller,
                                        "GET",
                                        path.replace("missed-changes", "missed-changes?by=" + receipt)
                                                .replace("{view}", "account")
                                                .replace("{entity}", "10")
                                                .replace("{feature}", "balance")
                                                .replace("{table}", "payments")
                                                .replace("{index}", "memos?q=x")
                                                .replace("{source}", "bank")
                                                .replaceAll("\\{\\w+}", "1"),
                                        "")
                                .extract()
                                .statusCode()
                        != 403)
                .toList();

        assertThat(open.apply("scoring"))
                .containsExactlyInAnyOrder(
                        "/v1/caller", "/v1/project", "/v1/features/{view}/{entity}", "/v1/decisions/{id}");
        assertThat(open.apply("analyst"))
                .contains(
                        "/v1/features/{view}/{entity}/{feature}/lineage",
                        "/v1/tables/{table}/rows",
                        "/v1/tables/{table}/versions",
                        "/v1/search/{index}")
                .doesNotContain(
                        "/v1/quarantine",
                        "/v1/decisions",
                        "/v1/status",
                        "/v1/project/files",
                        "/v1/sources/{source}/transactions/{id}");
        ask("scoring", "GET", "/v1/features/Account/10", "").body("values.balance", equalTo("5.00"));
        ask("scoring", "GET", "/v1/project", "").body("views.view", contains("account"), "tables.size()", equalTo(0));
        ask("analyst", "GET", "/v1/tables/customers/rows", "")
                .statusCode(403)
                .body("detail", containsString("table/customers"));
    }

    @Test
    void noWayOfAskingReachesAnotherView() {
        ask("scoring", "GET", "/v1/features/customer/10", "").statusCode(403);
        ask("scoring", "POST", "/v1/features", READ.formatted("a", "customer")).statusCode(403);
        ask(
                        "scoring",
                        "POST",
                        "/get-online-features",
                        "{\"features\": [\"customer:risk_tier\"], \"entities\": {\"id\": [1]}}")
                .statusCode(403);
        String labels = "account_id,id,time\n10,1," + at(20);
        ask("scoring", "POST", "/v1/training-sets?features=account", labels).statusCode(200);
        ask("scoring", "POST", "/v1/training-sets?features=account,customer", labels)
                .statusCode(403);
        for (String source :
                List.of("labels_from=payments&time=booked_at&keep=memo", "all_entities=true&at=" + at(20))) {
            ask("scoring", "POST", "/v1/training-sets?features=account&" + source, "")
                    .statusCode(403);
            ask("analyst", "POST", "/v1/training-sets?features=account&" + source, "")
                    .statusCode(200);
        }
    }

    @Test
    void decisionBelongsToItsCaller() {
        ask("scoring", "POST", "/v1/features", READ.formatted("a", "account")).statusCode(200);

        ask("other", "GET", "/v1/decisions/a", "").statusCode(403);
        ask("other", "PUT", "/v1/decisions/a/result", "{\"score\": 0}").statusCode(403);
        ask("auditor", "PUT", "/v1/decisions/a/result", "{\"score\": 0}").statusCode(403);
        ask("scoring", "PUT", "/v1/decisions/a/result", "{\"score\": 1}").statusCode(200);
        ask("auditor", "GET", "/v1/decisions/a", "")
                .body("caller.name", equalTo("scoring"), "result.score", equalTo(1));
    }
}
