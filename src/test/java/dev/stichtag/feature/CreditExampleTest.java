package dev.stichtag.feature;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.training.LabelSource;
import dev.stichtag.feature.training.TrainingSet;
import dev.stichtag.feature.training.TrainingSetSpec;
import dev.stichtag.files.FileFormat;
import dev.stichtag.files.ReadOptions;
import dev.stichtag.files.TableWriter;
import dev.stichtag.harness.CreditLedger;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** All kinds of features together, on eighteen months of a ledger that arrives in any order. */
class CreditExampleTest {
    private static final ReadOptions OPTIONS =
            new ReadOptions(ZoneId.of("Europe/Berlin"), null, null, StandardCharsets.UTF_8);

    @TempDir
    static Path folder;

    private static CreditLedger ledger;
    private static TestPod pod;

    @BeforeAll
    static void start() throws Exception {
        ledger = CreditLedger.generate(5, folder);
        pod = TestPod.start(new ProjectFolder(Path.of("examples/credit")));
        List<String> changes = new ArrayList<>(ledger.changes());
        Collections.shuffle(changes, new Random(1));
        for (List<String> page : Sequence.pages(changes, 700)) {
            assertThat(pod.push(page.toArray())).containsOnly(Outcome.APPLIED);
            // What this keeps in the cache is soon out of date.
            pod.features("account", 5, CreditLedger.CLOSING);
        }
        pod.vouch(CreditLedger.CLOSING);
    }

    @AfterAll
    static void stop() {
        pod.close();
    }

    private static TrainingSetSpec spec(
            String features, @Nullable String time, @Nullable String effectiveAt, Map<String, String> entities) {
        return new TrainingSetSpec(
                List.of(features.split(",")),
                entities,
                Map.of(),
                Map.of(),
                time,
                null,
                effectiveAt,
                OPTIONS,
                DecimalForm.STRING,
                null);
    }

    private static Path written(TrainingSet set) throws IOException {
        Path file = Files.createTempFile(folder, "set", ".csv");
        try (set;
                OutputStream out = Files.newOutputStream(file)) {
            TableWriter writer = TableWriter.open(FileFormat.CSV, out, set.fields(), Map.of());
            set.rows().subscribe().asIterable().forEach(rows -> rows.forEach(writer::write));
            writer.close();
        }
        return file;
    }

    private static List<String> ofLabels(TrainingSetSpec spec, String... lines) throws IOException {
        return Files.readAllLines(written(pod.services()
                .reads()
                .trainingSets()
                .open(Files.write(folder.resolve("few.csv"), List.of(lines)), spec)));
    }

    private static List<String> ofTable(LabelSource source, TrainingSetSpec spec) throws IOException {
        return Files.readAllLines(
                written(pod.services().reads().trainingSets().open(source, folder.resolve("rows"), spec)));
    }

    @Test
    void trainingSetEqualsPlainSqlOnTheSourcesHistory() throws Exception {
        Path set = written(pod.services()
                .reads()
                .trainingSets()
                .open(
                        Files.write(folder.resolve("labels.csv"), ledger.labels()),
                        spec("account,transfers", null, null, Map.of())));
        try (Connection source = Stores.connect(Stores.create());
                Statement sql = source.createStatement()) {
            ledger.load(sql);
            ledger.assertEqual(set, sql);
        }
    }

    @Test
    void outcomeIsNeverServedAndIsNullUntilTheWatermarkHasPassedItsEnd() throws IOException {
        assertThat(pod.features("account", 5, null).get("values").members())
                .hasSize(20)
                .doesNotContainKey("defaulted");
        assertThatThrownBy(() -> pod.features("account", 5, null, "defaulted")).hasMessageContaining("is an outcome");
        assertThatThrownBy(() -> pod.lineage("account", 5, "defaulted", null, 1))
                .hasMessageContaining("is an outcome");
        Instant last = CreditLedger.CLOSING.minus(Duration.ofDays(90));
        assertThat(ofLabels(
                        spec("account:defaulted", null, null, Map.of()),
                        "account_id,as_of",
                        "1," + last,
                        "1," + last.plusNanos(1000)))
                .endsWith("1," + last + ",false,", "1," + last.plusNanos(1000) + ",,immature");
    }

    @Test
    void businessDateIsTheSameInAnAnswerItsReceiptItsLineageAndALabel() throws IOException {
        ReadTime march = TestPod.when("2026-04-05T00:00:00Z").effectiveAt("2026-03-31T23:59:59+02:00");
        BigDecimal credits = ledger.changes().stream()
                .map(line -> new JsonValue(Json.parse(line)).get("after"))
                .filter(row -> row.get("account_id").text().equals("1")
                        && row.get("value_date").text().startsWith("2026-03"))
                .map(row -> new BigDecimal(row.get("amount").text()).max(BigDecimal.ZERO))
                .reduce(BigDecimal.ZERO, BigDecimal::add);
        JsonValue answer = pod.features("account", 1, march);
        assertThat(answer.get("values").get("credit_turnover_1mo").text()).isEqualTo(credits.toPlainString());
        assertThat(answer.get("effective_at").text()).isEqualTo("2026-03-31T21:59:59Z");
        assertThat(pod.features("account", 1, answer.get("receipt").text())).isEqualTo(answer);
        assertThat(pod.lineage("account", 1, "credit_turnover_1mo", march, 10)
                        .get("timeline")
                        .items())
                .last()
                .satisfies(step -> assertThat(step.get("new_value").text()).isEqualTo(credits.toPlainString()));
        assertThat(ofLabels(
                                spec("account:cash_7d", null, "closing", Map.of()),
                                "account_id,as_of,closing",
                                "1,2026-04-05T00:00:00Z,2026-03-31T23:59:59+02:00")
                        .get(1))
                .endsWith("," + answer.get("values").get("cash_7d").text() + ",");
        assertThat(answer.get("values").get("cash_7d"))
                .isNotEqualTo(pod.features("account", 1, "2026-04-05T00:00:00Z")
                        .get("values")
                        .get("cash_7d"));
        assertThatThrownBy(() -> TestPod.when(answer.get("receipt").text()).effectiveAt("2026-01-01T00:00:00Z"))
                .hasMessageContaining("another effective_at");
    }

    @Test
    void everyFeatureHasALineageThatEndsAtItsValue() {
        pod.features("account", 5, CreditLedger.CLOSING).get("values").members().forEach((name, value) -> {
            JsonValue lineage = pod.lineage("account", 5, name, CreditLedger.CLOSING, 3);
            List<JsonValue> steps = lineage.get("timeline").items();
            assertThat(lineage.get("value")).as(name).isEqualTo(value);
            if (!steps.isEmpty() && !name.equals("recent_spend")) {
                assertThat(steps.get(steps.size() - 1).get("new_value"))
                        .as(name)
                        .isEqualTo(value);
                assertThat(steps)
                        .as(name)
                        .allMatch(step -> step.get("cause_count").number() > 0);
            }
        });
        JsonValue days = pod.lineage("account", 5, "days_overdrawn_90d", CreditLedger.CLOSING, 1000);
        assertThat(days.get("periods").items().stream()
                        .mapToLong(period -> period.get("samples").number())
                        .sum())
                .isPositive()
                .isEqualTo(days.get("value").number());
    }

    @Test
    void labelsComeFromRowsWithAFilterAndASeededSample() throws IOException {
        TrainingSetSpec spec = spec("account:balance", "booked_at", null, Map.of());
        Function<LabelSource.Sample, LabelSource> salaries = sample -> new LabelSource(
                "postings", "category = 'salary' and account_id < 3", List.of(), sample, List.of("amount"));
        List<String> all = ofTable(salaries.apply(LabelSource.Sample.parse(null, 0)), spec);
        assertThat(all).hasSize(1 + 2 * 18).startsWith("id,account_id,booked_at,amount,account__balance,caveats");
        List<String> five = ofTable(salaries.apply(LabelSource.Sample.parse("5", 1)), spec);
        assertThat(five)
                .hasSize(6)
                .isSubsetOf(all)
                .isEqualTo(ofTable(salaries.apply(LabelSource.Sample.parse("5", 1)), spec))
                .isNotEqualTo(ofTable(salaries.apply(LabelSource.Sample.parse("5", 2)), spec));
        assertThat(ofTable(salaries.apply(LabelSource.Sample.parse("50%", 1)), spec))
                .hasSizeBetween(10, 28)
                .containsAll(five);

        List<Long> instants = Stream.of("2024-12-31T00:00:00Z", "2025-01-02T00:00:00Z")
                .map(at -> ReadTime.instant("at", at))
                .toList();
        assertThat(ofTable(
                        new LabelSource("accounts", "id = 2", instants, LabelSource.Sample.parse(null, 0), List.of()),
                        spec("account:reversals_90d", null, null, Map.of("account_id", "id"))))
                .containsExactly(
                        "id,event_timestamp,account__reversals_90d,caveats", "2,2025-01-02T00:00:00Z,0,before_history");
        for (String where :
                List.of("ammount > 1", "1 = 1; DROP TABLE history", "pg_sleep(9) is null", "amount / 0 > 1")) {
            assertThatThrownBy(() -> ofTable(
                            new LabelSource("postings", where, List.of(), LabelSource.Sample.parse(null, 0), List.of()),
                            spec))
                    .hasMessageContaining("a condition");
        }
    }
}
