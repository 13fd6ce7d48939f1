package dev.stichtag.feature.engine;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A payment's id stands in for its payee. */
class RolesTest {
    private static final String VIEW = """
            table: payments
            entity: {party: {payer: account_id, payee: id}}
            events: true
            features:
              net: sum(case role when 'payee' then amount else -amount end)
              ended: {over: changes, value: count(*), where: op = 'd' and role = 'payer'}
              amounts: "last(amount, 3)"
              lowest: {over: timeline, value: min(net)}
            """;

    @TempDir
    Path folder;

    private static List<String> values(TestPod pod, long party, long seconds) {
        return pod.features("sides", party, at(seconds)).get("values").members().values().stream()
                .map(JsonValue::text)
                .toList();
    }

    @Test
    void rowCountsForEachRoleThroughALateUpdateADeleteAndAnErasure() {
        try (TestPod pod = TestPod.start(
                ProjectFolder.bank(folder)
                        .view("sides", VIEW)
                        .settings(
                                "subjects: {account: {table: accounts, erase: all, owns: {payments: {by: account_id, erase: all}}}}"))) {
            pod.push(
                    payment("c", 1, 2, 1, "5.00", "settled"),
                    payment("c", 2, 1, 1, "7.00", "settled"),
                    Event.delete("payments", 9, 2));
            pod.push(payment("u", 5, 2, 3, "6.00", "settled"));

            assertThat(values(pod, 1, 2)).containsExactly("-5.00", "0", "[\"7.00\",\"7.00\",\"5.00\"]", "-5.00");
            assertThat(Stream.of(1, 2, 3).map(party -> values(pod, party, 5).get(0)))
                    .containsExactly("0.00", "6.00", "-6.00");
            assertThat(values(pod, 3, 9)).containsExactly("0.00", "1", "[]", "-6.00");
            assertThat(values(pod, 2, 9)).containsExactly("0.00", "0", "[]", "0.00");
            assertThat(pod.lineage("sides", 1, "net", at(2), 9).get("changes").items())
                    .extracting(change -> change.get("value").text())
                    .containsExactlyInAnyOrder("-5.00", "-7.00", "7.00");

            pod.erase("account", 3);

            JsonValue payee = pod.features("sides", 2, at(5));
            assertThat(payee.get("values").get("amounts").text()).doesNotContain("6.00");
            assertThat(TestPod.caveats(payee)).contains("erased");
        }
    }
}
