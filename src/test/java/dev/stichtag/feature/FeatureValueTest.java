package dev.stichtag.feature;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Expressions, their types, and entities with long histories. */
class FeatureValueTest {
    @TempDir
    Path folder;

    private TestPod start(String entity, String features) {
        return TestPod.start(ProjectFolder.bank(folder)
                .view("v", "table: payments\nentity: " + entity + "\nfeatures:\n" + features.indent(2)));
    }

    @Test
    void valuesHaveTheirTypesJsonForm() {
        try (TestPod pod = start("id", """
                doubled: amount * 2
                third: round(amount / 3, 4)
                hour: extract(hour from booked_at at time zone 'Europe/Berlin')::int
                day: booked_at::date
                later: booked_at + interval '90 minutes'
                waited: booked_at - timestamptz '2026-03-01 07:30Z'
                ratio: amount::float8 / 8
                tags: array[status, upper(counterparty)]
                quoted: concat(memo, '''; drop table history --\\')
                large: {value: 'true', where: amount > 1000}
                """)) {
            pod.push(payment("c", 1, 1, 1, "10.10", "settled").with("memo", "\"$1\""));

            assertThat(pod.features("v", 1, null).get("values").text()).isEqualTo("""
                    {"doubled":"20.20","third":"3.3667","hour":10,"day":"2026-03-02","later":"2026-03-02T10:30:00Z","waited":"P1DT1H30M","ratio":1.2625,\
                    "tags":["settled","SHOP"],"quoted":"\\"$1\\"'; drop table history --\\\\","large":null}""");
        }
    }

    @Test
    void overNothingCountAndSumAreZeroAndTheRestNull() {
        try (TestPod pod = start(
                "[account_id, counterparty]",
                "n: count(*)\ntotal: sum(amount)\nmean: avg(amount)\nmedian: percentile(amount, 0.5)")) {
            pod.push(
                    payment("c", 1, 1, 1, "9999999999999999.99", "settled").with("counterparty", "a,b%"),
                    payment("c", 1, 2, 1, "0.02", "settled").with("counterparty", "a,b%"));

            assertThat(pod.features("v", "1,a", null).get("values").text())
                    .isEqualTo("{\"n\":0,\"total\":\"0.00\",\"mean\":null,\"median\":null}");
            assertThat(pod.value("v", "1,a%2Cb%25", "total", null)).isEqualTo("10000000000000000.01");
            assertThat(pod.value("v", "1,a%2Cb%25", "median", null)).isEqualTo("5000000000000000.005");
        }
    }

    @Test
    void expressionFailsOnlyWhileTheRowThatBreaksItIsAlive() {
        try (TestPod pod = start("account_id", "n: count(*)\ninverse: sum(1 / amount)")) {
            pod.push(payment("c", 1, 1, 1, "0.00", "settled"), payment("u", 2, 1, 1, "4.00", "settled"));
            pod.push(LongStream.range(2, 1200)
                    .mapToObj(id -> payment("c", 3, id, 1, "1.00", "settled"))
                    .toArray());

            assertThat(pod.value("v", 1, "inverse", null)).isEqualTo("1198.25");
            assertThatThrownBy(() -> pod.features("v", 1, at(1)))
                    .hasMessageContainingAll("v:inverse", "division by zero", "features/v.yaml:5");
        }
    }

    @Test
    void sumOfABusyEntityTakesLateChanges() {
        try (TestPod pod =
                start("account_id", "total: sum(amount)\nrecent: {value: count(*), time: booked_at, sliding: 100s}")) {
            pod.push(LongStream.rangeClosed(1, 1500)
                    .mapToObj(n -> payment("c", 2 * n, n, 1, "1.00", "settled").with("booked_at", at(2 * n)))
                    .toArray());

            String receipt = pod.features("v", 1, at(2000)).get("receipt").text();
            pod.push(LongStream.rangeClosed(1, 1100)
                    .mapToObj(n -> payment("c", 2 * n + 1, 5000 + n, 1, "0.01", "settled")
                            .with("booked_at", at(2 * n + 1)))
                    .toArray());

            assertThat(pod.features("v", 1, receipt).get("values").text())
                    .isEqualTo("{\"total\":\"1000.00\",\"recent\":50}");

            for (int seconds = 201; seconds < 2200; seconds += 37) {
                assertThat(pod.features("v", 1, at(seconds)).get("values").text())
                        .isEqualTo("{\"total\":\"" + BigDecimal.valueOf(100L * (seconds / 2) + (seconds - 1) / 2, 2)
                                + "\",\"recent\":100}");
            }
        }
    }
}
