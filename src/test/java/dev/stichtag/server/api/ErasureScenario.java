package dev.stichtag.server.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.stichtag.cli.Commands;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.HttpScenario;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoreText;
import dev.stichtag.harness.Stores;
import dev.stichtag.server.Lifecycle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Erasure as an operator does it, through the commands. */
abstract class ErasureScenario extends HttpScenario {
    private static final String MARKER = "quillfeather";

    private ProjectFolder project() {
        return bank().settings(
                        "subjects: {customer: {table: customers, erase: all, owns: {payments: {by: account_id, erase: [memo, counterparty]}}}}");
    }

    private static Object[] ledger() {
        return new Object[] {
            Event.customer("c", 10, 17, "low").with("name", MARKER),
            Event.customer("c", 11, 18, "low"),
            Event.payment("c", 12, 1, 17, "5.00", "settled").with("memo", MARKER)
        };
    }

    private static Set<String> holdingTheMarker() {
        return StoreText.tablesWith(bean(Lifecycle.class).services().store(), MARKER);
    }

    @Test
    void dryRunHoldErasureAndImport() throws IOException {
        serve(project());
        push(ledger());

        assertThat(run("erase", "customer", "17", "--dry-run").out())
                .contains(
                        "customers 17: 1 record(s), whole",
                        "payments 1: 1 record(s), counterparty, memo",
                        "account:counterparties",
                        "customer:risk_tier",
                        "Nothing was changed")
                .doesNotContain("account:balance");
        assertThat(run("erase", "customer", "17").exitCode()).isEqualTo(2);
        assertThat(run("hold", "place", "customer", "17", "--reason", "a dispute")
                        .out())
                .contains("customer 17  a dispute");
        Commands.Run held = run("erase", "customer", "17", "--reason", "request 114");
        assertThat(held.exitCode() + " " + held.out()).startsWith("1 ").contains("it waits for hold 1");
        assertThat(holdingTheMarker()).isNotEmpty();

        assertThat(run("hold", "lift", "1").out()).contains("lifted");
        await().untilAsserted(() -> assertThat(run("erasures").out())
                .contains("anonymous  customer  done: 1 of customers, 1 of payments  request 114"));
        get("/v1/erasures?subject=customer&key=17").body("erasures[0].id", equalTo(1));
        get("/v1/erasures?subject=customer&key=18").body("erasures.size()", equalTo(0));
        get("/v1/tables/customers/rows/17").statusCode(404);
        assertThat(run("actions").out())
                .contains("erasure.request", "hold.place", "hold.lift")
                .doesNotContain("\"17\"");

        Path file = Files.writeString(
                folder().resolve("old.csv"),
                "id,name,risk_tier,country,notes,since\n17," + MARKER + ",low,DE,,2025-01-01T00:00:00Z\n");
        for (int round = 0; round < 2; round++) {
            Commands.Run imported = run("import", "customers", file, "--valid-from", "since", "--valid-to", "none");
            assertThat(imported.exitCode()).as(imported.err()).isZero();
        }
        assertThat(holdingTheMarker()).isEmpty();
    }

    @Test
    void exportErasesAgainInARestoredStoreAndInOneThatHasYetToHearOfTheSubject() throws IOException {
        ProjectFolder project = project();
        String store = serve(project);
        push(ledger());
        bean(Lifecycle.class).stop();
        String backup = Stores.copy(store);
        serve(project, store);
        assertThat(run("erase", "customer", "17", "--reason", "request 114").exitCode())
                .isZero();
        run("hold", "place", "customer", "18", "--reason", "a dispute");
        Path file = folder().resolve("erasures.jsonl");
        assertThat(run("erasures", "export", file).out()).contains("Exported 1 erasure(s) and 1 hold(s)");
        assertThat(Files.readString(file)).doesNotContain("\"17\"", "\"18\"");
        Files.writeString(file, "\uFEFF" + Files.readString(file).replace("\n", "\r\n"));

        String empty = Stores.migrated();
        Stores.execute(empty, "UPDATE stichtag.erasure_secret SET secret = sha256(secret)");
        for (String restored : List.of(backup, empty)) {
            serve(project, restored);
            assertThat(run("erasures", "apply", file).out()).contains("Took over 1 erasure(s) and 1 hold(s)");
            assertThat(run("erasures", "apply", file).out()).contains("Took over 0 erasure(s) and 0 hold(s)");
            await().untilAsserted(() -> assertThat(run("erasures").out()).contains("done"));
            push(ledger());
            assertThat(holdingTheMarker()).isEmpty();
            assertThat(run("erase", "customer", "18", "--reason", "request 115").out())
                    .contains("it waits for hold 1");
        }
    }
}
