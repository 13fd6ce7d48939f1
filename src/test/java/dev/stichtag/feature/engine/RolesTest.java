package dev.stichtag.feature.engine;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A payment's id stands in for its payee. */
class RolesTest {
    private static final int PARTIES = 4;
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

    private record Transfer(int payer, int payee, int amount) {}

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void seededHistoryInAnyOrderEqualsANaiveSumOverBothSides(int seed) {
        Random random = new Random(seed);
        Map<Integer, Transfer> alive = new HashMap<>();
        List<List<Transfer>> bySecond = new ArrayList<>();
        List<Event> changes = new ArrayList<>();
        for (int second = 1; second <= 30; second++) {
            Transfer next =
                    new Transfer(1 + random.nextInt(PARTIES), 1 + random.nextInt(PARTIES), 1 + random.nextInt(99));
            if (random.nextInt(4) == 0 && alive.remove(next.payee) != null) {
                changes.add(Event.delete("payments", second, next.payee));
            } else {
                String op = alive.put(next.payee, next) == null ? "c" : "u";
                changes.add(payment(op, second, next.payee, next.payer, next.amount + ".00", "settled"));
            }
            bySecond.add(List.copyOf(alive.values()));
        }
        Collections.shuffle(changes, random);

        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).view("sides", VIEW))) {
            for (int from = 0; from < changes.size(); from += 5) {
                pod.push(changes.subList(from, from + 5).toArray());
            }
            for (int party = 1; party <= PARTIES; party++) {
                assertNetAndLowest(pod, party, bySecond);
            }
        }
    }

    private static void assertNetAndLowest(TestPod pod, int party, List<List<Transfer>> bySecond) {
        Integer lowest = null;
        for (int second = 1; second <= bySecond.size(); second++) {
            List<Transfer> own = bySecond.get(second - 1).stream()
                    .filter(each -> each.payer == party || each.payee == party)
                    .toList();
            int net = own.stream()
                    .mapToInt(each -> (each.payee == party ? each.amount : 0) - (each.payer == party ? each.amount : 0))
                    .sum();
            if (lowest != null || !own.isEmpty()) {
                lowest = lowest == null ? net : Math.min(lowest, net);
            }
            List<String> values = values(pod, party, second);
            assertThat(List.of(values.get(0), values.get(3)))
                    .as("party %d at second %d", party, second)
                    .containsExactly(net + ".00", lowest == null ? "null" : lowest + ".00");
        }
    }
}
