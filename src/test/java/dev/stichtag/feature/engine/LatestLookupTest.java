package dev.stichtag.feature.engine;

import static dev.stichtag.harness.Event.at;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.Serving;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.Provenance;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LatestLookupTest {
    @TempDir
    Path folder;

    private TestPod pod;

    @BeforeEach
    void start() throws IOException {
        PathUtils.copyDirectory(Path.of("examples/credit"), folder);
        pod = TestPod.start(new ProjectFolder(folder).view("euros", """
                table: postings
                entity: account_id
                events: true
                lookups:
                  rate: {table: rates, key: {currency: currency}, latest: {rate_date: value_date}}
                  same_day: {table: rates, key: [currency, value_date]}
                features:
                  total: sum(amount * rate.eur)
                  weekdays: {value: sum(amount * same_day.eur), where: status = 'booked'}
                  lowest: {over: timeline, value: min(total)}
                """));
    }

    @AfterEach
    void stop() {
        pod.close();
    }

    private void push(String table, String op, long seconds, Fields row) {
        assertThat(pod.push(Json.write(Event.of(table, op, seconds, 0, row).envelope())
                        .replace("\"bank\"", "\"ledger\"")))
                .containsExactly(Outcome.APPLIED);
    }

    private void rate(String op, long seconds, String day, String eur) {
        push(
                "rates",
                op,
                seconds,
                Fields.of("currency", "USD").and("rate_date", day + "Z").and("eur", eur));
    }

    private void post(long seconds, String day, String status) {
        push(
                "postings",
                "c",
                seconds,
                Fields.of("id", seconds)
                        .and("account_id", 1)
                        .and("amount", "100.00")
                        .and("currency", "USD")
                        .and("category", "travel")
                        .and("counterparty", "hotel")
                        .and("status", status)
                        .and("value_date", day + "Z")
                        .and("booked_at", at(seconds).toString()));
    }

    private List<Double> totals(long... seconds) {
        return LongStream.of(seconds)
                .mapToObj(second -> Double.valueOf(pod.value("euros", 1, "total", at(second))))
                .toList();
    }

    @Test
    void weekendTakesFridaysRateThroughUpdatesDeletesAndLateChanges() {
        rate("c", 1, "2026-02-26", "0.8000");
        rate("c", 2, "2026-02-27", "0.9000");
        rate("c", 3, "2026-03-02", "0.5000");
        post(10, "2026-03-01", "booked");
        rate("u", 20, "2026-02-27", "0.9500");
        rate("d", 30, "2026-02-27", "0.9500");
        assertThat(totals(10, 19, 20, 30, 10)).containsExactly(90.0, 90.0, 95.0, 80.0, 90.0);
        JsonValue before = pod.features("euros", 1, at(40));
        assertThat(before.get("values").get("lowest").text()).isEqualTo("80.000000");

        rate("c", 15, "2026-02-28", "0.7000");

        assertThat(totals(14, 15, 30)).containsExactly(90.0, 70.0, 70.0);
        assertThat(pod.value("euros", 1, "lowest", at(40))).isEqualTo("70.000000");
        assertThat(pod.features("euros", 1, before.get("receipt").text())).isEqualTo(before);
        assertThat(pod.lineage("euros", 1, "total", at(40), 9).get("timeline").items())
                .extracting(step -> step.get("causes").items().get(0).get("key").text())
                .containsExactly("10", "USD,2026-02-28");
        assertThat(pod.services()
                        .reads()
                        .missedChanges()
                        .since(
                                Receipt.parse(before.get("receipt").text()),
                                new Serving.Request("euros", view -> List.of("1"), List.of("lowest")),
                                TestPod.when(at(40)),
                                0,
                                9)
                        .changes())
                .extracting(Provenance::key)
                .containsExactly("USD,2026-02-28");
    }

    @Test
    void lineageListsTheRowsThatALookupHasCostAValue() {
        rate("c", 1, "2026-02-27", "0.9000");
        post(10, "2026-02-27", "booked");
        post(11, "2026-03-01", "booked");
        post(12, "2026-03-01", "reversed");
        post(13, "2026-02-01", "reversed");

        assertThat(Stream.of("weekdays", "total")
                        .map(name -> pod.lineage("euros", 1, name, null, 9).get("unmatched").items().stream()
                                .map(row -> row.get("key") + " " + row.get("lookups"))
                                .toList()))
                .containsExactly(List.of("11 {\"same_day\":null}"), List.of("13 {\"rate\":null}"));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void seededHistoryInAnyOrderEqualsANaiveSearchForEachPosting(int seed) {
        Random random = new Random(seed);
        NavigableMap<String, Integer> cents = new TreeMap<>();
        List<String> valueDates = new ArrayList<>();
        List<Runnable> changes = new ArrayList<>();
        List<Double> expected = new ArrayList<>();
        LongStream.rangeClosed(1, 30).forEach(second -> {
            String day = "2026-02-0" + (1 + random.nextInt(7));
            int rate = 10 + random.nextInt(90);
            int kind = random.nextInt(3);
            if (kind == 0) {
                valueDates.add(day);
                changes.add(() -> post(second, day, "booked"));
            } else {
                String op = kind == 1 && cents.remove(day) != null ? "d" : cents.put(day, rate) == null ? "c" : "u";
                changes.add(() -> rate(op, second, day, "0." + rate + "00"));
            }
            expected.add(valueDates.stream()
                    .map(cents::floorEntry)
                    .filter(Objects::nonNull)
                    .mapToDouble(Map.Entry::getValue)
                    .sum());
        });
        Collections.shuffle(changes, random);

        for (Runnable change : changes) {
            change.run();
            // What this read leaves in the cache must not outlast the next late change.
            totals(1 + random.nextInt(30));
        }

        assertThat(totals(LongStream.rangeClosed(1, 30).toArray())).isEqualTo(expected);
    }
}
