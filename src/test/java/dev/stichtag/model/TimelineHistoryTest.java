package dev.stichtag.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.training.TrainingSet;
import dev.stichtag.feature.training.TrainingSetSpec;
import dev.stichtag.files.ReadOptions;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.model.Ledger.Payment;
import dev.stichtag.value.Fields;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Sequences, decay, offsets, timelines, business dates and outcomes on seeded histories, against the plainest computation of each. */
class TimelineHistoryTest {
    private static final Duration SIX_HOURS = Duration.ofHours(6);
    private static final Duration DAY = Duration.ofDays(1);
    /** Every commit, booking and edge of a window lies on it. */
    private static final Duration GRID = Duration.ofMinutes(5);

    private static final String VIEW = """
            table: payments
            entity: account_id
            time: booked_at
            zone: Europe/Berlin
            where: status <> 'returned'
            features:
              balance: sum(amount)
              peak: {value: max(amount), sliding: 6h}
              before: {value: sum(amount), sliding: 6h, offset: 1d}
              last3: {value: "last(amount, 3)", sliding: 1d}
              top2: "top(counterparty, 2)"
              largest: "max_by(counterparty, amount)"
              earliest: "min_by(amount, booked_at)"
              any_settled: bool_or(status = 'settled')
              all_settled: {value: bool_and(status = 'settled'), sliding: 6h}
              decayed_sum: {value: sum(amount), half_life: 10m, cumulative: true}
              decayed_count: {value: count(*), half_life: 6h}
              decayed_avg: {value: avg(amount), half_life: 6h, sliding: 1d}
              average: {over: timeline, value: avg(balance), sliding: 1d}
              lowest: {over: timeline, value: min(gap), sliding: 6h, offset: 6h}
              average_peak: {over: timeline, value: avg(peak)}
              quiet: {over: timeline, value: seconds(), where: peak is null, sliding: 1d}
              sampled: {over: timeline, value: sum(balance), every: 1d, sliding: 3d}
            derived:
              gap: balance - peak
            outcomes:
              coming: {value: count(*), within: 6h}
              highest: {over: timeline, value: max(balance), within: 6h}
            """;

    @TempDir
    Path folder;

    /** One account as of one instant, with its windows' edge. */
    private record Model(NavigableMap<Instant, List<Payment>> states, Instant asOf, Instant edge, boolean dated) {
        /** From the account's first change on. */
        static Model of(Ledger ledger, long account, Instant asOf) {
            NavigableMap<Instant, List<Payment>> states = new TreeMap<>();
            ledger.commits.stream()
                    .dropWhile(commit -> Stream.concat(commit.alive().stream(), commit.deleted().stream())
                            .noneMatch(row -> row.account() == account))
                    .forEach(commit -> states.put(
                            commit.at(),
                            commit.alive().stream()
                                    .filter(row -> row.account() == account
                                            && !row.status().equals("returned"))
                                    .toList()));
            return new Model(states, asOf, asOf, false);
        }

        Model at(Instant instant) {
            return new Model(states, instant, instant, false);
        }

        List<Payment> all() {
            return states.floorKey(asOf) == null
                    ? List.of()
                    : states.floorEntry(asOf).getValue();
        }

        List<Payment> unwindowed() {
            return dated ? within(Duration.ofDays(9999), Duration.ZERO) : all();
        }

        List<Payment> within(Duration length, Duration offset) {
            return all().stream()
                    .filter(row -> row.bookedAt() != null
                            && row.bookedAt().isAfter(edge.minus(offset).minus(length))
                            && !row.bookedAt().isAfter(edge.minus(offset)))
                    .toList();
        }

        BigDecimal balance() {
            return sum(unwindowed().stream().map(Payment::amount));
        }

        @Nullable
        BigDecimal peak() {
            return within(SIX_HOURS, Duration.ZERO).stream()
                    .map(Payment::amount)
                    .max(Comparator.naturalOrder())
                    .orElse(null);
        }

        @Nullable
        BigDecimal gap() {
            return peak() == null ? null : balance().subtract(peak());
        }

        double decayed(List<Payment> rows, Duration halfLife, ToDoubleFunction<Payment> value) {
            return rows.stream()
                    .filter(row -> row.bookedAt() != null)
                    .mapToDouble(row -> value.applyAsDouble(row)
                            * Math.pow(
                                    0.5,
                                    (double) Duration.between(row.bookedAt(), edge)
                                                    .toNanos()
                                            / halfLife.toNanos()))
                    .sum();
        }

        /** The instants at which a step of the window can begin, and then its last. */
        List<Instant> steps(Duration length, Duration offset) {

            Instant from = Collections.max(
                    List.of(states.firstKey(), edge.minus(offset).minus(length)));
            Instant to = Collections.min(List.of(asOf, edge.minus(offset)));
            return from.isAfter(to)
                    ? List.of()
                    : Stream.concat(
                                    Stream.of(from, to),
                                    Stream.iterate(Ledger.OPENING, at -> at.isBefore(to), at -> at.plus(GRID))
                                            .filter(from::isBefore))
                            .sorted()
                            .toList();
        }

        BigDecimal integral(Duration length, Function<Model, @Nullable BigDecimal> value) {
            List<Instant> steps = steps(length, Duration.ZERO);
            return sum(IntStream.range(1, steps.size())
                    .mapToObj(i -> Objects.requireNonNullElse(value.apply(at(steps.get(i - 1))), BigDecimal.ZERO)
                            .multiply(BigDecimal.valueOf(
                                    Duration.between(steps.get(i - 1), steps.get(i))
                                            .toNanos(),
                                    9))));
        }

        @Nullable
        BigDecimal average(Duration length, Function<Model, @Nullable BigDecimal> value) {
            BigDecimal seconds = integral(length, model -> value.apply(model) == null ? null : BigDecimal.ONE);
            return seconds.signum() == 0 ? null : integral(length, value).divide(seconds, MathContext.DECIMAL128);
        }

        Stream<BigDecimal> values(Duration length, Duration offset, Function<Model, @Nullable BigDecimal> value) {
            return steps(length, offset).stream().map(this::at).map(value).filter(Objects::nonNull);
        }

        Fields features() {
            List<Payment> day = within(DAY, Duration.ZERO);
            List<Payment> named = unwindowed().stream()
                    .filter(row -> row.counterparty() != null)
                    .toList();
            Map<String, Long> times = named.stream()
                    .collect(Collectors.groupingBy(Payment::counterparty, TreeMap::new, Collectors.counting()));
            List<Instant> sampled = steps(DAY.multipliedBy(3), Duration.ZERO);
            ToDoubleFunction<Payment> amount = row -> row.amount().doubleValue();
            return Fields.of("balance", balance())
                    .and("peak", peak())
                    .and("gap", gap())
                    .and("before", sum(within(SIX_HOURS, DAY).stream().map(Payment::amount)))
                    .and(
                            "last3",
                            day.stream()
                                    .sorted(Comparator.comparing(Payment::bookedAt)
                                            .thenComparingLong(Payment::id)
                                            .reversed())
                                    .limit(3)
                                    .map(row -> row.amount().toPlainString())
                                    .toList())
                    .and(
                            "top2",
                            times.keySet().stream()
                                    .sorted(Comparator.comparing(times::get).reversed())
                                    .limit(2)
                                    .toList())
                    .and(
                            "largest",
                            named.stream()
                                    .max(Comparator.comparing(Payment::amount).thenComparing(Payment::counterparty))
                                    .map(Payment::counterparty)
                                    .orElse(null))
                    .and(
                            "earliest",
                            unwindowed().stream()
                                    .filter(row -> row.bookedAt() != null)
                                    .min(Comparator.comparing(Payment::bookedAt).thenComparing(Payment::amount))
                                    .map(Payment::amount)
                                    .orElse(null))
                    .and(
                            "any_settled",
                            unwindowed().stream()
                                    .map(row -> row.status().equals("settled"))
                                    .reduce(Boolean::logicalOr)
                                    .orElse(null))
                    .and(
                            "all_settled",
                            within(SIX_HOURS, Duration.ZERO).stream()
                                    .map(row -> row.status().equals("settled"))
                                    .reduce(Boolean::logicalAnd)
                                    .orElse(null))
                    .and(
                            "decayed_sum",
                            decayed(within(Duration.ofDays(9999), Duration.ZERO), Duration.ofMinutes(10), amount))
                    .and("decayed_count", decayed(unwindowed(), SIX_HOURS, row -> 1))
                    .and(
                            "decayed_avg",
                            day.isEmpty() ? null : decayed(day, SIX_HOURS, amount) / decayed(day, SIX_HOURS, row -> 1))
                    .and("average", average(DAY, Model::balance))
                    .and(
                            "lowest",
                            values(SIX_HOURS, SIX_HOURS, Model::gap)
                                    .min(Comparator.naturalOrder())
                                    .orElse(null))
                    .and("average_peak", average(Duration.ofDays(9999), Model::peak))
                    .and("quiet", integral(DAY, model -> model.peak() == null ? BigDecimal.ONE : null))
                    .and(
                            "sampled",
                            sum(sampled.stream()
                                    .distinct()
                                    .skip(1)
                                    .filter(at -> at.equals(Spec.start(LocalDate.ofInstant(at, Spec.ZONE))))
                                    .map(at -> at(at.minusNanos(1000)).balance())));
        }

        Fields outcomes() {
            Model later = at(asOf.plus(SIX_HOURS));
            return Fields.of("coming", later.within(SIX_HOURS, Duration.ZERO).size())
                    .and(
                            "highest",
                            later.values(SIX_HOURS, Duration.ZERO, Model::balance)
                                    .max(Comparator.naturalOrder())
                                    .orElse(null));
        }
    }

    private static BigDecimal sum(Stream<BigDecimal> amounts) {
        return amounts.reduce(BigDecimal.ZERO, BigDecimal::add);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource(Seeds.ALL)
    void eachEqualsTheModelWhateverTheDelivery(long seed) throws Exception {
        Ledger ledger = new Ledger(seed, 110);
        Random random = new Random(seed);
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder).view("kinds", VIEW))) {
            Delivery.deliver(
                    ledger.events.stream().filter(event -> event.lsn() % 5 > 0).toList(), random, pod);
            JsonValue early = pod.features("kinds", 1, ledger.closing());
            assertThat(faults(
                            Model.of(ledger, 1, ledger.closing()).features(),
                            name -> early.get("values").get(name)))
                    .as("the control")
                    .isNotEmpty();
            Delivery.deliver(
                    ledger.events.stream().filter(event -> event.lsn() % 5 == 0).toList(), random, pod);
            pod.vouch(ledger.closing().plus(Duration.ofDays(3)));

            for (long account : Ledger.ACCOUNTS) {
                for (Instant asOf : ledger.instants(random)) {
                    Instant edge = asOf.plus(Duration.ofHours(random.nextInt(20) - 15));
                    Model plain = Model.of(ledger, account, asOf);
                    for (Model model : List.of(plain, new Model(plain.states, asOf, edge, true))) {
                        JsonValue values = pod.features(
                                        "kinds",
                                        account,
                                        TestPod.when(asOf).effectiveAt(model.dated ? edge.toString() : null))
                                .get("values");
                        assertThat(faults(model.features(), values::get))
                                .as("seed %d, account %d as of %s at %s", seed, account, asOf, model.edge)
                                .isEmpty();
                    }
                    List<String> row = outcomes(pod, account, asOf);
                    assertThat(faults(plain.outcomes(), name -> new JsonValue(row.get(name.equals("coming") ? 2 : 3))))
                            .as("seed %d, %s", seed, asOf)
                            .isEmpty();
                }
            }
            assertThat(pod.features("kinds", 1, early.get("receipt").text())).isEqualTo(early);
        }
    }

    private List<String> outcomes(TestPod pod, long account, Instant asOf) throws IOException {
        TrainingSetSpec spec = new TrainingSetSpec(
                List.of("kinds:coming", "kinds:highest"),
                Map.of(),
                Map.of(),
                Map.of(),
                null,
                null,
                null,
                new ReadOptions(null, null, null, StandardCharsets.UTF_8),
                DecimalForm.STRING,
                null);
        try (TrainingSet set = pod.services()
                .reads()
                .trainingSets()
                .open(
                        Files.writeString(folder.resolve("labels.csv"), "account_id,as_of\n" + account + "," + asOf),
                        spec)) {
            return set.next().get(0);
        }
    }

    private static List<String> faults(Fields expected, Function<String, JsonValue> found) {
        return expected.entrySet().stream()
                .filter(each -> {
                    JsonValue value = found.apply(each.getKey());
                    return each.getValue() instanceof Number number && !value.isNull()
                            ? Math.abs(number.doubleValue() - Double.parseDouble(value.text()))
                                    > 1e-11 * Math.max(Math.abs(number.doubleValue()), 1e-280)
                            : !Objects.equals(each.getValue(), value.value());
                })
                .map(each -> each + ", not " + found.apply(each.getKey()))
                .toList();
    }
}
