package dev.stichtag.server.api;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;

import dev.stichtag.cli.Commands;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.HttpScenario;
import dev.stichtag.harness.ProjectFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a model binds to: feature sets, and decimals as doubles. */
abstract class FeatureSetScenario extends HttpScenario {
    private static final String FILE = "feature_sets/risk.yaml";
    private static final String SET = """
        entities: {customer.id: customer_id}
        versions:
          1: {account: [payments, balance], customer: [risk_tier]}
        """;

    @Test
    void servingTrainingAndFeastGiveTheSetsFeaturesInItsOrder() throws IOException {
        serve(bank().with(FILE, SET));
        push(Event.customer("c", 1, 17, "low"), payment("c", 10, 1, 10, "5.10", "settled"));

        JsonValue served = json(post("/v1/features", """
            {"decimals": "double", "requests": [{"feature_set": "Risk@1", "entity": {"account_id": 10, "customer_id": 17}}]}"""));
        assertThat(served.get("results").items())
                .map(each -> each.get("values").text())
                .containsExactly("{\"payments\":1,\"balance\":5.1}", "{\"risk_tier\":\"low\"}");
        post("/get-online-features", """
            {"feature_service": "risk@1", "entities": {"account_id": [10], "customer_id": [17]}}""")
                .body(
                        "metadata.feature_names",
                        contains("account_id", "customer_id", "payments", "balance", "risk_tier"));
        Path labels = Files.writeString(
                folder().resolve("labels.csv"), "account_id,customer_id,time\n10,17," + at(20) + "\n");
        Path set = folder().resolve("set.csv");
        assertThat(run("training-set", labels, "--features", "risk@1", "--decimals", "double", "-o", set)
                        .exitCode())
                .isZero();
        assertThat(Files.readAllLines(set))
                .containsExactly(
                        "account_id,customer_id,time,account__payments,account__balance,customer__risk_tier,caveats",
                        "10,17," + at(20) + ",1,5.1,low,ahead_of_watermark");

        for (String name : List.of("risk", "risk@2")) {
            post("/v1/features", "{\"requests\": [{\"feature_set\": \"" + name + "\", \"entity\": {}}]}")
                    .body("detail", containsString("risk@1"));
        }
        post("/v1/features", "{\"requests\": [{\"feature_set\": \"risk@1\", \"entity\": {\"account_id\": 10}}]}")
                .statusCode(400)
                .body("detail", containsString("customer_id"));
    }

    @Test
    void versionThatWasServedCannotBeEdited() {
        ProjectFolder project = bank().with(FILE, SET);
        String store = serve(project);
        project.with(FILE, SET.replace("payments, balance", "balance"));

        assertThatThrownBy(() -> serve(project, store)).hasMessageContaining("risk@1");

        serve(project.with(FILE, SET + "  2: {account: [balance]}\n"), store);
        get("/v1/project").body("feature_sets.feature_set", contains("risk@1", "risk@2"));
    }

    @Test
    void planAndContractDiffNameTheSetsThatAChangeHits() throws IOException {
        ProjectFolder project = bank().with(FILE, SET)
                .with("feature_sets/other.yaml", "versions: {1: {customer: [risk_tier]}}")
                .settings("indexes: {memos: {table: payments, text: [memo]}}\n");
        serve(project);
        Path contract = project.path().resolve("contracts/bank/payments.odcs.yaml");
        Path next = Files.writeString(
                folder().resolve("next.odcs.yaml"),
                Files.readString(contract).replace("numeric(18,2)", "text").replace("1.0.0", "2.0.0"));
        assertThat(Commands.run("contract", "diff", contract, next, "--project", project.path())
                        .out())
                .contains("risk@1")
                .doesNotContain("other@1");

        project.view(
                "account",
                Files.readString(project.path().resolve("features/account.yaml"))
                        .replace("'settled'", "'pending'"));
        assertThat(run("plan", project.path()).out())
                .contains("account:balance", "risk@1")
                .doesNotContain("other@1", "memos");
        project.with(
                "stichtag.yaml",
                Files.readString(project.path().resolve("stichtag.yaml")).replace("[memo]", "[counterparty]"));
        assertThat(run("plan", project.path()).out()).contains("rebuilds   memos");
    }

    @Test
    void mistakesNameTheirLine() {
        ProjectFolder project = bank().with(
                        FILE,
                        "versions:\n  1:\n    account: [balanse]\n    acount: [balance]\n  new: {account: [balance]}\n");

        Commands.Run check = Commands.run("check", project.path());

        assertThat(check.out() + check.err())
                .contains("risk.yaml:3", "Did you mean 'balance'?", "risk.yaml:4", "risk.yaml:5");
    }
}
