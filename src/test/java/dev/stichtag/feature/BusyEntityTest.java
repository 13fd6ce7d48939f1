package dev.stichtag.feature;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.delete;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoredDeltas;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.value.Micros;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An entity with more changes than fit into a chunk, or into the cache, against the same SQL on the final rows. */
class BusyEntityTest {
    private static final int PAYMENTS = 9000;
    private static final Map<String, String> FEATURES = new TreeMap<>(Map.of(
            "payments",
            "count(*)",
            "total",
            "sum(amount)",
            "mean",
            "avg(amount)",
            "spread",
            "stddev(amount)",
            "least",
            "min(amount)",
            "most",
            "max(amount)",
            "shops",
            "count(distinct counterparty)",
            "hours",
            "sum(extract(hour from booked_at))",
            "last_shop",
            "max(counterparty)"));

    @TempDir
    static Path folder;

    private static ProjectFolder project;
    private static TestPod pod;
    private static String early;

    /** Payment n is made in second n. Afterwards the 200 largest are deleted, more than a checkpoint keeps. */
    @BeforeAll
    static void start() throws IOException {
        project = ProjectFolder.bank(folder);
        PathUtils.cleanDirectory(folder.resolve("features"));
        String features = FEATURES.entrySet().stream()
                .map(each -> "  " + each.getKey() + ": " + each.getValue() + "\n")
                .collect(Collectors.joining());
        pod = TestPod.start(project.view("whole", "table: payments\nentity: account_id\nfeatures:\n" + features)
                .view(
                        "recent",
                        "table: payments\nentity: account_id\ntime: booked_at\nfeatures:\n"
                                + features.replaceAll(": (.*)", ": {value: $1, sliding: 1h}")));
        for (int from = 1; from <= PAYMENTS; from += 1000) {
            pod.push(LongStream.range(from, from + 1000)
                    .mapToObj(n -> payment("c", n, n, 1, amount(n), "settled")
                            .with("counterparty", "shop" + n % 700)
                            .with("booked_at", at(n)))
                    .toArray());
            early = from == 4001 ? pod.features("whole", 1, null).get("receipt").text() : early;
        }
        pod.push(LongStream.rangeClosed(1, PAYMENTS)
                .filter(n -> n * 7919 % PAYMENTS >= PAYMENTS - 200)
                .mapToObj(n -> delete("payments", PAYMENTS + 1, n))
                .toArray());
    }

    @AfterAll
    static void stop() {
        pod.close();
    }

    private static String amount(long n) {
        return BigDecimal.valueOf(n * 7919 % PAYMENTS, 2).toPlainString();
    }

    private static List<String> expected(long first, long last, String where) {
        return List.of(Stores.query(pod.storeUrl(), """
    SELECT %s FROM generate_series(%d, %d) n, LATERAL (SELECT (n * 7919 %% %d / 100.0)::numeric(18,2), 'shop' || n %% 700,
        '%s'::timestamptz + n * interval '1s') p (amount, counterparty, booked_at) WHERE %s""".formatted(
                                        String.join(", ", FEATURES.values()), first, last, PAYMENTS, Event.START, where)
                                .replace("from booked_at", "from booked_at AT TIME ZONE 'UTC'"))
                        .get(0)
                        .split("\\|"))
                .stream()
                .map(BusyEntityTest::plain)
                .toList();
    }

    private static String plain(String value) {
        return value.contains(".") ? new BigDecimal(value).stripTrailingZeros().toPlainString() : value;
    }

    private static List<String> values(TestPod reader, String view, Object asOf, String... excluded) {
        RequestInputs.Sent sent =
                new RequestInputs.Sent(Map.of(), excluded.length == 0 ? Map.of() : Map.of("", List.of(excluded)));
        return reader
                .services()
                .reads()
                .features()
                .answer(
                        TestPod.when(asOf),
                        List.of(new Serving.Request(
                                view, served -> List.of("1"), List.copyOf(FEATURES.keySet()), served -> sent)))
                .await()
                .indefinitely()
                .answers()
                .get(0)
                .result()
                .values()
                .stream()
                .map(BusyEntityTest::plain)
                .toList();
    }

    private static void readsAsSql(TestPod reader) {
        for (long second : new long[] {PAYMENTS, 17, 4096, 4700, 8999}) {
            assertThat(values(reader, "whole", at(second))).as("at " + second).isEqualTo(expected(1, second, "true"));
            assertThat(values(reader, "recent", at(second)))
                    .as("the hour to " + second)
                    .isEqualTo(expected(Math.max(1, second - 3599), second, "true"));
        }
        assertThat(values(reader, "whole", at(PAYMENTS + 1))).isEqualTo(expected(1, PAYMENTS, "amount < 88"));
        assertThat(values(reader, "whole", early)).isEqualTo(expected(1, 5000, "true"));
        long largest = LongStream.rangeClosed(1, PAYMENTS)
                .filter(n -> amount(n).equals("89.99"))
                .findFirst()
                .orElseThrow();
        assertThat(values(reader, "whole", at(PAYMENTS), Long.toString(largest)))
                .isEqualTo(expected(1, PAYMENTS, "n <> " + largest));
    }

    @Test
    void everyAggregateIsRightBeforeAndAfterSealingAndWithoutACache() {
        readsAsSql(pod);
        StoredDeltas.sealAll(pod.services().store());
        for (long cacheBytes : new long[] {0, 64 << 20}) {
            try (TestPod fresh = TestPod.start(project.load(), pod.storeUrl(), null, cacheBytes)) {
                readsAsSql(fresh);
            }
        }
    }

    @Test
    void manyInstantsAreAnsweredAtOnce() {
        ServedView view = pod.services().definitions().serving().views().get("recent");
        long known = pod.services().evaluator().newest();
        List<FeatureQuery> queries = LongStream.rangeClosed(1, PAYMENTS)
                .map(n -> Micros.of(at(n)))
                .mapToObj(micros -> new FeatureQuery("1", micros, micros, known))
                .toList();
        assertThat(pod.services().evaluator().results(view, List.of(view.feature("payments")), queries))
                .extracting(result -> result.values().get(0))
                .isEqualTo(LongStream.rangeClosed(1, PAYMENTS)
                        .mapToObj(n -> Long.toString(Math.min(n, 3600)))
                        .toList());
    }

    @Test
    void lineageIsPagedAndEndsWithTheLastStep() {
        JsonValue lineage = pod.lineage("whole", 1, "most", null, 3);
        assertThat(lineage.get("changes").items())
                .extracting(change -> change.get("value").text())
                .containsExactly(amount(1), amount(2), amount(3));
        assertThat(lineage.get("timeline").items())
                .last()
                .extracting(step -> step.get("old_value") + " " + step.get("new_value"))
                .isEqualTo("89.99 87.99");
    }
}
