package dev.stichtag.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.feature.lineage.Lineage;
import dev.stichtag.feature.training.TrainingSet;
import dev.stichtag.feature.training.TrainingSetSpec;
import dev.stichtag.files.ReadOptions;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Lookups, groups, exclusion and derived features on seeded histories of four tables that arrive in any order, against
 * the naive model.
 */
class JoinedHistoryTest {

    private static final String SCORE = """
            table: payments
            entity: account_id
            request: {amount: 'numeric(18,2)'}
            uses: {account: account_id, owner: account.holder}
            features:
              mean: {value: avg(amount), where: status <> 'returned', time: booked_at, sliding: [6h, 1d]}
            derived:
              above: request.amount - mean_6h
              spread: above + owner.alive_all_sum_amount_ + extract(epoch from as_of)
            """;

    private static final long NOTHING = -1;
    private static final int STEPS = 12;

    @TempDir
    Path folder;

    private Ledger ledger;
    private Directory directory;
    private List<JoinedView> views;
    private Random random;

    private record Label(List<String> entity, Instant asOf, long excluded) {}

    private TestPod start(long seed, Predicate<String> chosen) {
        ledger = new Ledger(seed, 70);
        directory = new Directory(seed, ledger.closing());
        views = JoinedView.all(directory, Spec.chosen()).stream()
                .filter(view -> chosen.test(view.name()))
                .toList();
        random = new Random(seed);
        ProjectFolder project = ProjectFolder.bank(folder.resolve("project"))
                .with("contracts/bank/shops.odcs.yaml", Directory.SHOPS)
                .view("account", "table: accounts\nentity: id\nfeatures: {holder: customer_id}")
                .view("score", SCORE);
        views.forEach(view -> project.view(view.name(), view.yaml()));
        return TestPod.start(project);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource(Seeds.ALL)
    void everyFeatureEqualsTheModelWhateverTheDelivery(long seed) throws Exception {
        try (TestPod pod = start(seed, view -> true)) {
            List<Event> events = new ArrayList<>(ledger.events);
            events.addAll(directory.events);
            Map<Boolean, List<Event>> byLateness =
                    events.stream().collect(Collectors.partitioningBy(event -> random.nextInt(5) == 0));
            Delivery.deliver(byLateness.get(false), random, pod);

            Map<JoinedView, List<Label>> labels = new LinkedHashMap<>();
            views.forEach(view -> labels.put(view, labels(view)));
            Receipt early = Receipt.parse(
                    pod.features("account", 1, null).get("receipt").text());
            List<List<List<String>>> before = views.stream()
                    .map(view -> train(pod, view, replayed(labels.get(view)), null))
                    .toList();

            Delivery.deliver(byLateness.get(true), random, pod);

            assertThat(views.stream().flatMap(view -> faults(pod, view, labels.get(view)).stream()))
                    .as("seed %d", seed)
                    .isEmpty();
            assertThat(views.stream().map(view -> train(pod, view, replayed(labels.get(view)), early)))
                    .as("seed %d, receipt", seed)
                    .isEqualTo(before);
            assertThat(derivedFaults(pod)).as("seed %d, derived", seed).isEmpty();
            assertThat(views.stream().flatMap(view -> timelineFaults(pod, view).stream()))
                    .as("seed %d, timelines", seed)
                    .isEmpty();
        }
    }

    @Test
    void theModelNoticesLostChangesOfALookedUpTable() throws Exception {
        try (TestPod pod = start(3, "owner"::equals)) {
            pod.push(ledger.events.toArray());
            pod.push(directory.events.stream()
                    .filter(event -> !event.op().equals("u"))
                    .toArray());

            assertThat(faults(pod, views.get(0), labels(views.get(0)))).isNotEmpty();
        }
    }

    /** Half of them leave out a row that is alive. */
    private List<Label> labels(JoinedView view) {
        List<Label> labels = new ArrayList<>();
        List<Instant> instants = new ArrayList<>(ledger.instants(random));
        for (int i = 0; i < 4; i++) {
            Instant change = Micros.instant(directory
                    .events
                    .get(random.nextInt(directory.events.size()))
                    .eventMicros());
            instants.addAll(List.of(change, change.minusNanos(1000)));
        }
        for (int i = 0; i < instants.size(); i++) {
            Instant asOf = instants.get(i);
            List<Ledger.Payment> alive = ledger.commits.stream()
                    .filter(commit -> !commit.at().isAfter(asOf))
                    .reduce((earlier, later) -> later)
                    .map(Ledger.Commit::alive)
                    .orElse(List.of());
            Seeds.asked(view.entities(), i)
                    .forEach(entity -> labels.add(new Label(
                            entity,
                            asOf,
                            alive.isEmpty() || random.nextBoolean()
                                    ? NOTHING
                                    : alive.get(random.nextInt(alive.size())).id())));
        }
        return labels;
    }

    private static List<Label> replayed(List<Label> labels) {
        return IntStream.range(0, labels.size())
                .filter(i -> Seeds.isThorough() || i % 3 == 0)
                .mapToObj(labels::get)
                .toList();
    }

    /** For each label its values, and then its caveats. */
    private List<List<String>> train(TestPod pod, JoinedView view, List<Label> labels, @Nullable Receipt receipt) {
        String header = view.entity().stream().map(JoinedView.Part::column).collect(Collectors.joining(","))
                + ",time,payment\n";
        String csv = labels.stream()
                .map(label -> "\"" + String.join("\",\"", label.entity) + "\"," + label.asOf + ","
                        + (label.excluded == NOTHING ? "" : label.excluded) + "\n")
                .collect(Collectors.joining("", header, ""));
        return train(pod, view.name(), csv, receipt).stream()
                .map(row -> row.subList(view.entity().size() + 2, row.size()))
                .toList();
    }

    private List<List<String>> train(TestPod pod, String view, String csv, @Nullable Receipt receipt) {
        TrainingSetSpec spec = new TrainingSetSpec(
                List.of(view),
                Map.of(),
                Map.of(),
                Map.of("payments", "payment"),
                null,
                null,
                null,
                new ReadOptions(null, null),
                DecimalForm.STRING,
                receipt);
        List<List<String>> rows = new ArrayList<>();
        try (TrainingSet set = pod.services()
                .reads()
                .trainingSets()
                .open(Files.writeString(folder.resolve("labels.csv"), csv), spec)) {
            for (List<List<String>> chunk = set.next(); !chunk.isEmpty(); chunk = set.next()) {
                rows.addAll(chunk);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return rows;
    }

    private static Serving.Request request(String view, Label label, Map<String, String> values, String... features) {
        RequestInputs.Sent sent = new RequestInputs.Sent(
                values,
                label.excluded == NOTHING ? Map.of() : Map.of("payments", List.of(Long.toString(label.excluded))));
        return new Serving.Request(view, served -> label.entity, List.of(features), served -> sent);
    }

    private static List<String> serve(TestPod pod, Serving.Request request, Instant asOf) {
        return pod.services()
                .reads()
                .features()
                .answer(TestPod.when(asOf), List.of(request))
                .await()
                .indefinitely()
                .answers()
                .get(0)
                .result()
                .values();
    }

    /** A training set against the model, and serving against some of the training set. */
    private List<String> faults(TestPod pod, JoinedView view, List<Label> labels) {
        List<String> faults = new ArrayList<>();
        List<List<String>> rows = train(pod, view, labels, null);
        for (int i = 0; i < labels.size(); i++) {
            Label label = labels.get(i);
            for (int f = 0; f < view.specs().size(); f++) {
                Spec spec = view.specs().get(f);
                Map<String, BigDecimal> expected =
                        view.values(ledger, spec, label.entity, label.asOf, id -> id != label.excluded);
                String cell = rows.get(i).get(f);
                if (!view.agrees(spec, expected, new JsonValue(view.by() == null ? cell : Json.parse(cell)))) {
                    faults.add(view.name() + ":" + spec.name() + " " + label + ": expected " + expected + ", found "
                            + cell);
                }
            }
            if (i % 9 == 0
                    && !serve(pod, request(view.name(), label, Map.of()), label.asOf)
                            .equals(rows.get(i).subList(0, view.specs().size()))) {
                faults.add(view.name() + " " + label + " is served otherwise than it is trained");
            }
        }
        return faults;
    }

    private List<String> derivedFaults(TestPod pod) {
        List<Label> labels = labels(views.get(0));
        List<List<String>> rows = train(
                pod,
                "score",
                labels.stream()
                        .map(label -> label.entity.get(0) + "," + label.asOf + ","
                                + (label.excluded == NOTHING ? "" : label.excluded) + ",12.5\n")
                        .collect(Collectors.joining("", "account_id,time,payment,amount\n", "")),
                null);
        Spec mean = new Spec("avg(amount)", Spec.Rows.ALIVE, Spec.Span.SLIDING);
        Spec total = new Spec("sum(amount)", Spec.Rows.ALIVE, Spec.Span.ALL);
        List<String> faults = new ArrayList<>();
        for (int i = 0; i < labels.size(); i++) {
            Label label = labels.get(i);
            long account = Long.parseLong(label.entity.get(0));
            LongPredicate counted = id -> id != label.excluded;
            BigDecimal average = mean.value(ledger, account, label.asOf, counted, counted);
            Object owner = directory.value("accounts", account, "customer_id", label.asOf);
            BigDecimal expected = average == null || owner == null
                    ? null
                    : new BigDecimal("12.5")
                            .subtract(average)
                            .add(views.get(0)
                                    .values(ledger, total, List.of(owner.toString()), label.asOf, counted)
                                    .get(""))
                            .add(BigDecimal.valueOf(Micros.of(label.asOf), 6));
            String trained = rows.get(i).get(7);
            String served = serve(pod, request("score", label, Map.of("amount", "12.50"), "spread"), label.asOf)
                    .get(0);
            if (!mean.agrees(expected, new JsonValue(trained)) || !Objects.equals(served, trained)) {
                faults.add(label + ": expected " + expected + ", trained " + trained + ", served " + served);
            }
        }
        return faults;
    }

    /** A timeline has exactly the instants at which the model's value changes, each with a cause. */
    private List<String> timelineFaults(TestPod pod, JoinedView view) {
        List<String> faults = new ArrayList<>();
        List<Spec> specs = view.specs().stream()
                .filter(spec -> spec.aggregate().matches("(sum|last).*"))
                .toList();
        for (int i = 0; i < (Seeds.isThorough() ? 3 : 1); i++) {
            Spec spec = specs.get(random.nextInt(specs.size()));
            Label label = new Label(
                    view.entities().get(0), ledger.closing(), random.nextBoolean() ? NOTHING : 1 + random.nextInt(5));
            JsonValue lineage = TestPod.wire(pod.services()
                    .reads()
                    .lineage()
                    .of(
                            request(view.name(), label, Map.of(), spec.name()),
                            TestPod.when(label.asOf),
                            new Lineage.Page(STEPS, 0, null)));
            Function<Instant, String> model =
                    asOf -> view.values(ledger, spec, label.entity, asOf, id -> id != label.excluded)
                            .toString()
                            .replaceAll("(\\.\\d*?)0+(?=[,}])", "$1")
                            .replaceAll("\\.(?=[,}])", "");
            List<String> expected = Stream.iterate(
                            label.asOf, at -> !at.isBefore(Ledger.OPENING), at -> at.minusSeconds(300))
                    .filter(at -> !model.apply(at).equals(model.apply(at.minusSeconds(300))))
                    .limit(STEPS)
                    .sorted()
                    .map(Instant::toString)
                    .toList();
            List<String> found = lineage.get("timeline").items().stream()
                    .map(step ->
                            step.get("at").text() + (step.get("causes").items().isEmpty() ? " without a cause" : ""))
                    .toList();
            if (!found.equals(expected)) {
                faults.add(
                        view.name() + ":" + spec.name() + " " + label + ": expected " + expected + ", found " + found);
            }
        }
        return faults;
    }
}
