package dev.stichtag.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.lineage.Lineage;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.server.Services;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Answers to the last digit, with their caveats, lineage and windows, as the released SQL evaluator gave them for seeded
 * histories. A receipt must give these for ever. {@code -Dstichtag.record=FOLDER} writes the answers of this build.
 */
class RecordedAnswersTest {
    private static final String KINDS = """
            table: payments
            entity: account_id
            time: booked_at
            zone: Europe/Berlin
            request: {amount: numeric}
            uses: {owner: account_id}
            features:
              floats: {value: sum(amount::float8 / 3), cumulative: false}
              float_mean: {value: avg(amount::real), sliding: 1d}
              float_spread: {value: stddev(amount::float8 / 7), cumulative: true}
              float_top: {value: 'percentile(amount::float8, 0.9)', cumulative: true}
              thirds: {value: stddev(amount / 3), cumulative: true}
              id_mean: {value: avg(id), cumulative: true}
              id_spread: {value: stddev(id), cumulative: true}
              first_party: {value: min(counterparty), cumulative: false}
              last_party: {value: last(upper(counterparty)), cumulative: false}
              newest: {value: max(booked_at), cumulative: false}
              days: {value: count(distinct booked_at::date), cumulative: false}
              longest: {value: "max(booked_at - '2026-03-01Z')", cumulative: false}
              gaps: {value: "count(distinct booked_at - '2026-03-01Z')", cumulative: false}
              by_hour: {value: avg(amount), by: extract(hour from booked_at), sliding: 6h}
              by_sign: {value: max(counterparty), by: amount > 0, cumulative: true}
              raised: {over: changes, value: sum(amount - before.amount)}
              fragile: {value: sum(1 / (id - 7)), sliding: 6h}
            derived:
              ratio: round(request.amount / nullif(id_mean, 0), 4)
              idle: as_of - newest
              theirs: owner.alive_all_sum_amount_ * 2
            """;

    @TempDir
    Path folder;

    private final Map<String, String> answers = new LinkedHashMap<>();

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {11, 12})
    void answersAreThoseOfTheRelease(long seed) throws IOException {
        Ledger ledger = new Ledger(seed, 90);
        Directory directory = new Directory(seed, ledger.closing());
        Random random = new Random(seed);
        Map<String, List<List<String>>> views = new LinkedHashMap<>();
        ProjectFolder project = ProjectFolder.bank(folder)
                .with("contracts/bank/shops.odcs.yaml", Directory.SHOPS)
                .view("every", Spec.view(Spec.usual()))
                .view("kinds", KINDS)
                .view(
                        "payment",
                        "table: payments\nentity: id\nfeatures: {party: counterparty, kept: {value: amount, deletes: supersede}}");
        Stream.of("every", "kinds", "payment")
                .forEach(view -> views.put(view, List.of(List.of("1"), List.of("2"), List.of("77"))));
        for (JoinedView view : JoinedView.all(directory, Spec.usual())) {
            project.view(view.name(), view.yaml());
            views.put(view.name(), view.entities());
        }
        List<Event> events = new ArrayList<>(ledger.events);
        events.addAll(directory.events);
        events.add(Event.payment("c", 0, 900, 2, "1.00", "settled")
                .with("status", null)
                .committed(ledger.closing())
                .atPosition(900_000));
        events.sort(Comparator.comparingLong(Event::eventMicros));
        Map<Boolean, List<Event>> byLateness =
                events.stream().collect(Collectors.partitioningBy(event -> random.nextInt(6) == 0));
        try (TestPod pod = TestPod.start(project)) {
            List<Receipt> receipts = new ArrayList<>();
            for (List<Event> part : List.of(byLateness.get(false), byLateness.get(true))) {
                for (int from = 0; from < part.size(); from += 20) {
                    pod.push(
                            part.subList(from, Math.min(part.size(), from + 20)).toArray());
                }
                pod.vouch(ledger.closing().minus(Duration.ofHours(9)));
                receipts.add(Receipt.parse(
                        pod.features("payment", 1, null).get("receipt").text()));
            }
            for (Receipt receipt : receipts) {
                for (Instant instant : ledger.instants(random)) {
                    ReadTime when = TestPod.when(new Receipt(
                            receipt.storeId(),
                            receipt.number(),
                            receipt.storedMicros(),
                            receipt.definitionId(),
                            random.nextInt(6) == 0 ? Receipt.Time.LATEST : Receipt.Time.INSTANT,
                            Micros.of(instant),
                            null));
                    views.forEach((view, entities) ->
                            ask(pod, view, entities.get(random.nextInt(entities.size())), when, random));
                }
            }
            for (int transaction = 3; transaction < 90; transaction += 29) {
                for (String id : List.of(
                        Integer.toString(transaction),
                        Long.toString(directory
                                .events
                                .get(transaction % directory.events.size())
                                .transaction()))) {
                    note(
                            "transaction " + id,
                            () -> pod.services()
                                    .reads()
                                    .transactionImpact()
                                    .of("bank", id, ReadTime.LATEST, 0, 10)
                                    .features());
                }
            }
        }
        compare("answers-" + seed + ".json.gz");
    }

    private void ask(TestPod pod, String view, List<String> entity, ReadTime when, Random random) {
        Services.Reads reads = pod.services().reads();
        List<TypedFeature> features =
                pod.services().definitions().serving().views().get(view).features();
        RequestInputs.Sent sent = new RequestInputs.Sent(
                view.equals("kinds") ? Map.of("amount", "12.5") : Map.of(),
                random.nextBoolean()
                        ? Map.of()
                        : Map.of("payments", List.of(Integer.toString(1 + random.nextInt(20)))));
        Function<List<String>, Serving.Request> request =
                names -> new Serving.Request(view, served -> entity, names, served -> sent);
        String name = features.get(random.nextInt(features.size())).name();
        String about = view + " " + entity + " " + sent.exclude() + " "
                + Micros.text(when.receipt().asOfMicros()) + " ";
        for (List<String> names : List.of(
                features.stream()
                        .map(TypedFeature::name)
                        .filter(each -> !each.equals("fragile"))
                        .toList(),
                List.of(view.equals("kinds") ? "fragile" : name))) {
            note(
                    about + names.get(0),
                    () -> reads.features()
                            .answer(when, List.of(request.apply(names)))
                            .await()
                            .indefinitely()
                            .answers()
                            .get(0)
                            .describe(DecimalForm.STRING));
        }
        if (random.nextInt(3) == 0 && !name.equals("fragile")) {
            note(
                    about + name + " lineage",
                    () -> reads.lineage()
                            .of(request.apply(List.of(name)), when, new Lineage.Page(6, random.nextInt(2), null)));
        }
        if (view.equals("every")) {
            List<TypedFeature> tumbling = features.stream()
                    .filter(typed -> typed.feature().tumbling() != null)
                    .toList();
            String listed = tumbling.get(random.nextInt(tumbling.size())).name();
            note(about + listed + " windows", () -> reads.windows().windows(view, entity, listed, when, null, 10));
        }
    }

    private void note(String question, Supplier<Object> answer) {
        String text;
        try {
            text = Json.write(lasting(TestPod.wire(answer.get()).value()));
        } catch (UserError e) {
            text = e.code() + " " + e.found();
        }
        answers.put(answers.size() + " " + question, text);
    }

    /** Without what depends on when the test ran, and what was added since. */
    private static Object lasting(Object json) {
        Map<String, Object> members = Json.object(json);
        if (members != null) {
            members.keySet()
                    .removeAll(Set.of(
                            "receipt",
                            "batch",
                            "stored_time",
                            "definition",
                            "looked_up",
                            "unmatched",
                            "unmatched_count",
                            "kafka",
                            "contract_version",
                            "ingestion_time"));
            if (members.containsKey("cause")) {
                members.remove("lookups");
            }
            members.values().forEach(RecordedAnswersTest::lasting);
        } else if (json instanceof List<?> items) {
            items.forEach(RecordedAnswersTest::lasting);
        }
        return json;
    }

    private void compare(String file) throws IOException {
        String recording = System.getProperty("stichtag.record");
        if (recording != null) {
            try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(Path.of(recording, file)))) {
                out.write(Json.write(answers).getBytes(UTF_8));
            }
        }
        try (InputStream in = new GZIPInputStream(getClass().getResourceAsStream(file))) {
            Map<String, String> released = Json.parseTexts(new String(in.readAllBytes(), UTF_8));
            assertThat(answers.keySet()).containsExactlyElementsOf(released.keySet());
            assertThat(answers.keySet().stream()
                            .filter(question -> !answers.get(question).equals(released.get(question))))
                    .isEmpty();
        }
    }
}
