package dev.stichtag.feature.training;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.files.ReadOptions;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.value.Micros;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** With enough labels for several partitions. */
class TrainingSetTest {
    private static final TrainingSetSpec RECIPE = new TrainingSetSpec(
            List.of("account:balance", "account_activity:volume_24h"),
            Map.of(),
            Map.of(),
            Map.of(),
            null,
            null,
            null,
            new ReadOptions(null, null),
            DecimalForm.STRING,
            null);
    private static final int LABELS = 25_000;

    @TempDir
    Path folder;

    private TrainingSet open(TestPod pod, String lastLine) throws IOException {
        Path file = Files.writeString(
                folder.resolve("labels.csv"),
                IntStream.range(0, LABELS)
                        .mapToObj(n -> n % 3 + "," + Event.at(n % 7) + "\n")
                        .collect(Collectors.joining("", "account_id,time\n", lastLine)));

        return pod.services().reads().trainingSets().open(file, RECIPE);
    }

    @Test
    void labelsKeepTheirOwnValuesAndABadOneAtTheEndIsRefusedAtOnce() throws IOException {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder.resolve("project")))) {
            pod.push(Event.payment("c", 2, 1, 1, "2.00", "settled"), Event.payment("c", 4, 2, 2, "4.00", "settled"));
            List<String> totals = new ArrayList<>();
            try (TrainingSet set = open(pod, "")) {
                for (List<List<String>> rows = set.next(); !rows.isEmpty(); rows = set.next()) {
                    rows.forEach(row -> totals.add(row.get(2) + " " + row.get(3)));
                }
            }

            assertThat(totals)
                    .isEqualTo(IntStream.range(0, LABELS)
                            .mapToObj(n -> n % 7 >= n % 3 * 2 ? n % 3 * 2 : 0)
                            .map(total -> total + ".00 " + total + ".00")
                            .toList());
            assertThatThrownBy(() -> open(pod, "1,yesterday\n")).hasMessageContaining("line " + (LABELS + 2));
        }
    }

    @Test
    void anExcludeReachesTheViewsThatCountItsTableAndNoOther() throws IOException {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder.resolve("project"))
                .view("payment", "table: payments\nentity: id\nfeatures: {amount: amount}"))) {
            pod.push(Event.payment("c", 1, 1, 1, "2.00", "settled"), Event.payment("c", 1, 2, 1, "4.00", "settled"));
            Path labels = Files.writeString(
                    folder.resolve("labels.csv"), "account_id,id,time\n" + ("1,1," + Event.at(2) + "\n").repeat(2));
            TrainingSetSpec spec = new TrainingSetSpec(
                    List.of("account:balance", "payment"),
                    Map.of(),
                    Map.of(),
                    Map.of("payments", "id"),
                    null,
                    null,
                    null,
                    new ReadOptions(null, null),
                    DecimalForm.STRING,
                    null);

            try (TrainingSet set = pod.services().reads().trainingSets().open(labels, spec)) {
                assertThat(set.next()).extracting(row -> row.subList(3, 5)).containsOnly(List.of("4.00", "2.00"));
            }
        }
    }

    private List<String> caveatsOfLabels(TestPod pod, @Nullable Long second, String... keep) throws IOException {
        LabelSource source = new LabelSource(
                "payments",
                null,
                second == null ? List.of() : List.of(Micros.of(Event.at(second))),
                LabelSource.Sample.parse(null, 0),
                List.of(keep));
        TrainingSetSpec spec = new TrainingSetSpec(
                List.of("holder"),
                Map.of("id", "account_id"),
                Map.of(),
                Map.of(),
                second == null ? "booked_at" : null,
                null,
                null,
                new ReadOptions(null, null),
                DecimalForm.STRING,
                null);
        try (TrainingSet set = pod.services().reads().trainingSets().open(source, folder.resolve("rows"), spec)) {
            return set.next().stream()
                    .map(row -> row.get(0) + " " + row.get(row.size() - 1))
                    .toList();
        }
    }

    @Test
    void labelFromATableHasTheCaveatsOfItsRowThoughNoFeatureReadsThatTable() throws IOException {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder.resolve("project"))
                .view("holder", "table: accounts\nentity: id\nfeatures: {customer: customer_id}"))) {
            pod.push(
                    Event.account("c", -5, 1, 7),
                    Event.payment("c", 1, 1, 1, "1.00", "settled"),
                    Event.payment("c", 1, 2, 1, "2.00", "settled"),
                    Event.payment("c", 1, 3, 1, "3.00", "settled").with("memo", "__debezium_unavailable_value"),
                    Event.payment("u", 5, 2, 1, "2.00", "returned").with("amount", null));
            pod.vouch(Event.at(10));

            assertThat(caveatsOfLabels(pod, null, "status"))
                    .containsExactly("1 null", "2 quarantined_changes", "3 null");
            assertThat(caveatsOfLabels(pod, 4L, "memo")).containsExactly("1 null", "2 null", "3 unavailable_value");
        }
    }
}
