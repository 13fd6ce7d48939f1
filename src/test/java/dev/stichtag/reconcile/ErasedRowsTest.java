package dev.stichtag.reconcile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoreText;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ErasedRowsTest extends SourceAndStream {
    private static final String MARKER = "quillfeather";

    private void start(String sourceLines, String settings) throws IOException {
        ProjectFolder project = ProjectFolder.bank(folder)
                .source("url: " + source + "\n" + sourceLines)
                .settings("reconciliation: {cron: 'off'}\n" + settings);
        Files.delete(folder.resolve("features/account_activity.yaml"));
        pod = TestPod.start(
                project.view(
                                "account",
                                "table: payments\nentity: account_id\nfeatures: {parties: {value: count(counterparty), time: booked_at, sliding: 30d}}")
                        .load(),
                Stores.migrated());
    }

    private JsonValue reconcile(String polling) {
        return end(pod.services().reconciler().start(null, REPAIR), polling.isEmpty());
    }

    private void assertGone() {
        assertThat(StoreText.tablesWith(pod.services().store(), MARKER)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "poll: {every: 100ms, overlap: 1s}"})
    void neitherARepairNorAPollBringsASubjectBack(String polling) throws IOException {
        for (String table : List.of("customers", "accounts", "payments")) {
            Stores.execute(source, "ALTER TABLE " + table + " ADD updated_at timestamptz DEFAULT now()");
        }
        Stores.execute(source, """
                INSERT INTO customers VALUES (17, '%1$s', 'low', 'DE', NULL), (18, 'Other', 'low', 'DE', NULL);
                INSERT INTO accounts VALUES (1, 17, 'EUR', 'open'), (2, 18, 'EUR', 'open');
                INSERT INTO payments VALUES (1, 1, '%1$s', 5, 'settled', '%1$s', now()), (2, 2, 'shop', 7, 'settled', NULL, now())""".formatted(MARKER));
        start(polling, """
                subjects:
                  customer: {table: customers, erase: all, owns: {accounts: {by: customer_id, erase: all}, payments: {by: account_id, of: accounts, erase: [memo, counterparty]}}}
                """);
        JsonValue first = reconcile(polling);
        await().until(() -> pod.rows("payments", null).size() == 2
                && pod.rows("accounts", null).size() == 2
                && pod.rows("customers", null).size() == 2);
        assertThat(StoreText.tablesWith(pod.services().store(), MARKER))
                .contains(polling.isEmpty() ? "difference" : "history");

        pod.erase("customer", 17);

        assertGone();
        JsonValue run = reconcile(polling);
        assertThat(run.get("summary").text()).isEqualTo("succeeded: found no differences");
        if (polling.isEmpty()) {
            assertThat(differences(first, "row", "table", "key", "erased"))
                    .contains("customers null true", "customers 18 null", "payments 1 true", "payments 2 null");
        }
        int records =
                Stores.query(pod.storeUrl(), "SELECT FROM stichtag.history").size();
        Stores.execute(source, "UPDATE payments SET amount = 6, updated_at = now() WHERE id = 1");
        reconcile(polling);
        await().until(() ->
                pod.rows("payments", null).get("1").get("amount").text().equals("6.00"));
        assertThat(Stores.query(pod.storeUrl(), "SELECT FROM stichtag.history"))
                .hasSizeBetween(records + 1, records + 2);
        assertGone();
    }

    @Test
    void rowsThatRetentionHasDroppedAreLeftAlone() throws IOException {
        Stores.execute(
                source,
                "INSERT INTO payments VALUES (1, 1, '%s', 5, 'settled', NULL, now() - interval '500 days'), (2, 1, 'shop', 7, 'settled', NULL, now())"
                        .formatted(MARKER));
        start("", "tables: {payments: {retain: {age: 400d, by: booked_at}}}");
        await().until(() ->
                !Stores.query(pod.storeUrl(), "SELECT FROM stichtag.horizon").isEmpty());

        assertThat(differences(reconcile(""), "row", "key", "fault")).containsExactly("2 missing");
        assertThat(reconcile("").get("summary").text()).isEqualTo("succeeded: found no differences");
        assertGone();
    }
}
