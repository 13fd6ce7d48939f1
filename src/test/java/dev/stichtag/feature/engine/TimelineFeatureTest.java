package dev.stichtag.feature.engine;

import static dev.stichtag.harness.Event.account;
import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.feature.Serving;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimelineFeatureTest {
    private static final String FEATURES = """
            features:
              balance: sum(amount)
              largest: max(amount)
              average: {over: timeline, value: avg(balance), sliding: 100s}
              lowest: {over: timeline, value: min(largest), sliding: 100s}
              inverse: {over: timeline, value: max(1 / balance), sliding: 10s}
            """;

    @TempDir
    Path folder;

    @Test
    void customersTimelineFollowsAnAccountToItsNextHolder() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder)
                .view(
                        "held",
                        "table: payments\nlookups: {account: {table: accounts, key: account_id}}\nentity: account.customer_id\n"
                                + FEATURES))) {
            pod.push(
                    account("c", 1, 1, 7),
                    account("c", 2, 2, 7),
                    payment("c", 10, 1, 1, "10.00", "settled"),
                    payment("c", 20, 2, 2, "30.00", "settled"),
                    account("u", 30, 1, 8));

            assertThat(pod.value("held", 7, "average", at(50))).isEqualTo("27.5");
            assertThat(pod.value("held", 8, "average", at(50)))
                    .as("not before it had a row")
                    .isEqualTo("10");
            assertThat(pod.value("held", 8, "average", at(29))).isEqualTo("null");
            pod.push(account("u", 40, 1, 7));
            assertThat(pod.value("held", 8, "average", at(50))).isEqualTo("5");
            assertThatThrownBy(() -> pod.value("held", 8, "inverse", at(50))).hasMessageContaining("division by zero");
            assertThat(pod.value("held", 8, "inverse", at(39)))
                    .as("a failure outside the window")
                    .isEqualTo("0.1");
        }
    }

    @Test
    void busyEntityAndAnExcludedRowGiveTheSame() {
        try (TestPod pod = TestPod.start(
                ProjectFolder.bank(folder).view("busy", "table: payments\nentity: account_id\n" + FEATURES))) {
            pod.push(LongStream.rangeClosed(1, 6000)
                    .mapToObj(n -> payment("c", n, n, 1, n == 5000 ? "101.00" : "1.00", "settled"))
                    .toArray());

            assertThat(pod.features("busy", 1, at(5050), "average", "lowest")
                            .get("values")
                            .text())
                    .isEqualTo("{\"average\":\"5049.5\",\"lowest\":\"1.00\"}");
            assertThat(pod.value("busy", 1, "lowest", at(5100))).isEqualTo("101.00");
            Serving.Request without = new Serving.Request(
                    "busy",
                    view -> List.of("1"),
                    List.of("average"),
                    view -> new RequestInputs.Sent(Map.of(), Map.of("payments", List.of("5000"))));
            assertThat(pod.services()
                            .reads()
                            .features()
                            .answer(TestPod.when(at(5050)), List.of(without))
                            .await()
                            .indefinitely()
                            .answers()
                            .get(0)
                            .result()
                            .values())
                    .containsExactly("4999");
            assertThat(TestPod.caveats(pod.features("busy", 1, at(50), "average")))
                    .contains("before_history");
            assertThat(TestPod.caveats(pod.features("busy", 1, at(50), "balance")))
                    .doesNotContain("before_history");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            features | {over: timeline, value: min(recent)}                     | reads a list
            features | {over: timeline, value: avg(decayed)}                    | decayed, which decays
            features | {over: timeline, value: max(average)}                    | over a timeline itself
            features | {over: timeline, value: max(as_of)}                      | no feature of this view
            features | {over: timeline, value: seconds()}                       | reads no feature
            features | {over: timeline, value: max(coming)}                     | is an outcome
            features | {over: timeline, value: sum(balance)}                    | no rows to count or add
            features | {over: timeline, value: count(*), every: 1s, sliding: 9d} | up to 100,000
            features | {value: max(amount), half_life: 1d, time: booked_at}     | can decay
            features | {value: sum(amount), offset: 1d}                         | moves a sliding window
            features | "last(amount, 1001)"                                     | from 1 to 1000
            features | "max_by(amount, status)"                                 | by a number or a time
            features | bool_or(amount)                                          | needs a condition
            derived  | coming + 1                                               | is an outcome
            """)
    void definitionThatMakesNoSenseIsRefusedAtItsLine(String section, String definition, String message) {
        ProjectFolder project = ProjectFolder.bank(folder)
                .view("odd", """
                table: payments
                entity: account_id
                outcomes: {coming: {over: changes, value: count(*), within: 1d}}
                features:
                  balance: sum(amount)
                  recent: "last(amount, 2)"
                  decayed: {over: changes, value: sum(amount), half_life: 1d}
                  average: {over: timeline, value: avg(balance)}
                %s
                  odd: %s
                """.formatted(section.equals("derived") ? "derived:" : "", definition));

        assertThatThrownBy(() -> TestPod.start(project).close())
                .hasMessageContainingAll("features/odd.yaml:10", message);
    }
}
