package dev.stichtag.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Receipt;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoredDeltas;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Seeded histories, shuffled, duplicated, cut into batches and sent by several writers through two pods, against the
 * naive model.
 */
class RandomHistoryTest {
    private static final List<Spec> SPECS = Spec.chosen();
    private static final List<Spec> ADDITIVE =
            SPECS.stream().filter(Spec::isAdditive).toList();
    private static final Map<String, List<Spec>> VIEWS = Map.of(
            "every",
            SPECS,
            "additive",
            ADDITIVE,
            "amounts",
            ADDITIVE.stream()
                    .filter(spec -> !spec.aggregate().contains("counterparty"))
                    .toList(),
            "retained",
            SPECS.stream()
                    .filter(spec -> spec.rows() == Spec.Rows.ALIVE
                            || (spec.rows() == Spec.Rows.CHANGES && spec.span() == Spec.Span.SLIDING))
                    .toList(),
            "control",
            ADDITIVE.stream().filter(spec -> spec.span() == Spec.Span.ALL).toList());
    private static final String SUBJECT =
            "subjects: {account: {table: accounts, erase: all, owns: {payments: {by: account_id, erase: %s}}}}";
    private static final LongPredicate EVERY_KEY = id -> true;
    private static final LongPredicate PROMPT_KEYS = id -> id < Ledger.FIRST_LAGGING_KEY;

    @TempDir
    Path folder;

    @ParameterizedTest(name = "seed {0}")
    @MethodSource(Seeds.ALL)
    void everyFeatureEqualsTheModelWhateverTheDelivery(long seed) throws Exception {
        Ledger ledger = new Ledger(seed, 110);
        Random random = new Random(seed);
        String store = Stores.migrated();
        try (TestPod one = TestPod.start(project().load(), store);
                TestPod other = TestPod.start(project().load(), store)) {
            deliver(ledger, PROMPT_KEYS, random, one, other);
            one.vouch(ledger.closing().plus(Duration.ofDays(3)));
            Receipt beforeTheRest =
                    Receipt.parse(one.features("every", 1, null).get("receipt").text());
            assertThat(faults(ledger, one, "every", random, null, PROMPT_KEYS))
                    .as("seed %d, on time", seed)
                    .isEmpty();

            deliver(ledger, PROMPT_KEYS.negate(), random, one, other);
            for (String view : List.of("every", "additive")) {
                assertThat(faults(ledger, other, view, random, null, EVERY_KEY))
                        .as("seed %d, %s, after late changes", seed, view)
                        .isEmpty();
            }

            assertThat(faults(ledger, one, "additive", random, beforeTheRest, PROMPT_KEYS))
                    .as("seed %d, receipt", seed)
                    .isEmpty();
            assertThat(rowFaults(ledger, one, random)).as("seed %d, rows", seed).isEmpty();
            assertThat(windowFaults(ledger, other)).as("seed %d, windows", seed).isEmpty();
            assertThat(timelineFaults(ledger, one))
                    .as("seed %d, timelines", seed)
                    .isEmpty();
            assertRebuildGivesTheSameDeltas(project(), store);
        }
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource(Seeds.ALL)
    void erasedAccountIsAsIfItHadNeverBeen(long seed) throws Exception {
        Ledger ledger = new Ledger(seed, 110);
        Random random = new Random(seed);
        ProjectFolder project = bankWith("additive").settings(SUBJECT.formatted("all"));
        try (TestPod pod = TestPod.start(project)) {
            deliver(ledger, EVERY_KEY, random, pod);
            pod.vouch(ledger.closing().plus(Duration.ofDays(3)));

            pod.erase("account", 1);

            assertThat(pod.push(ledger.events.toArray())).containsOnly(Outcome.DUPLICATE);
            assertThat(faults(ledger, pod, "additive", random, null, EVERY_KEY, EVERY_KEY, Instant.MIN))
                    .as("the control")
                    .isNotEmpty();
            ledger.erase(1);
            assertThat(faults(ledger, pod, "additive", random, null, EVERY_KEY, EVERY_KEY, Instant.MIN))
                    .as("seed %d", seed)
                    .isEmpty();
            assertRebuildGivesTheSameDeltas(
                    project.view("every", "table: payments\nentity: account_id\nfeatures: {all: count(*)}"),
                    pod.storeUrl());
        }
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource(Seeds.ALL)
    void columnsThatAreErasedMidStreamLeaveAllOthersAsTheyAre(long seed) throws Exception {
        Ledger ledger = new Ledger(seed, 110);
        Random random = new Random(seed);
        try (TestPod pod = TestPod.start(bankWith("amounts").settings(SUBJECT.formatted("[counterparty]")))) {
            Predicate<Event> early = event -> event.lsn() % 2 == 0;
            Delivery.deliver(ledger.events.stream().filter(early).toList(), random, pod);
            long id = pod.requestErasure("account", 1);
            Delivery.deliver(ledger.events.stream().filter(early.negate()).toList(), random, pod);
            pod.awaitErasure(id, "done");
            pod.vouch(ledger.closing().plus(Duration.ofDays(3)));

            assertThat(faults(ledger, pod, "amounts", random, null, EVERY_KEY, EVERY_KEY, Instant.MIN))
                    .as("seed %d", seed)
                    .isEmpty();
            assertThat(ledger.commits)
                    .allMatch(commit -> pod.value("account", 1, "counterparties", commit.at())
                            .equals("0"));
        }
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource(Seeds.ALL)
    void answersWithinTheHorizonStayExact(long seed) throws Exception {
        Ledger ledger = new Ledger(seed, 110);
        Random random = new Random(seed);
        ProjectFolder project = bankWith()
                .view("retained", Spec.view(VIEWS.get("retained")))
                .settings("tables: {payments: {retain: 30000d}}");
        try (TestPod pod = TestPod.start(project)) {
            deliver(ledger, EVERY_KEY, random, pod);
            pod.vouch(ledger.closing().plus(Duration.ofDays(3)));
            for (int commit : List.of(15, 50)) {
                Instant horizon = ledger.commits.get(commit).at();
                String records = "SELECT FROM stichtag.history WHERE length(row_values) > 1";
                int before = Stores.query(pod.storeUrl(), records).size();

                pod.retainAt(horizon.plus(Duration.ofDays(30_000)));

                assertThat(Stores.query(pod.storeUrl(), records)).hasSizeLessThan(before);
                assertThat(faults(ledger, pod, "retained", random, null, EVERY_KEY, EVERY_KEY, horizon))
                        .as("seed %d, from %s", seed, horizon)
                        .isEmpty();
                pod.push(Delivery.scrambled(ledger.events, 60, random).toArray());
                assertThat(faults(ledger, pod, "retained", random, null, EVERY_KEY, EVERY_KEY, horizon))
                        .as("seed %d, delivered again", seed)
                        .isEmpty();
            }
        }
    }

    @Test
    void theModelNoticesOneLostRecord() throws Exception {
        Ledger ledger = new Ledger(7, 60);
        ledger.events.remove(ledger.events.stream()
                .filter(event -> event.op().equals("c") && event.id() < Ledger.FIRST_LAGGING_KEY)
                .findFirst()
                .orElseThrow());
        try (TestPod pod = TestPod.start(bankWith("control"))) {
            deliver(ledger, EVERY_KEY, new Random(7), pod);

            assertThat(faults(ledger, pod, "control", new Random(7), null, EVERY_KEY))
                    .anyMatch(fault -> fault.startsWith("changes_all_count"));
        }
    }

    @Test
    void theModelNoticesAWrongEntityIndex() throws Exception {
        Ledger ledger = new Ledger(8, 60);
        try (TestPod pod = TestPod.start(bankWith("control"))) {
            deliver(ledger, PROMPT_KEYS, new Random(8), pod);

            StoredDeltas.overwrite(pod.services().store(), key -> true, "amount", "0.01");

            assertThat(faults(ledger, pod, "control", new Random(8), null, PROMPT_KEYS))
                    .isNotEmpty()
                    .allMatch(fault -> fault.contains("amount"));
        }
    }

    private ProjectFolder bankWith(String... views) {
        ProjectFolder bank = ProjectFolder.bank(folder.resolve(UUID.randomUUID().toString()));
        Stream.of(views).forEach(name -> bank.view(name, Spec.view(VIEWS.get(name))));
        return bank;
    }

    private ProjectFolder project() {
        return bankWith("additive", "every")
                .view(
                        "payment",
                        "table: payments\nentity: id\nfeatures:\n  party: counterparty\n  last_amount: {value: amount, deletes: supersede}");
    }

    private static void deliver(Ledger ledger, LongPredicate keys, Random random, TestPod... pods) throws Exception {
        Delivery.deliver(
                ledger.events.stream().filter(event -> keys.test(event.id())).toList(), random, pods);
    }

    private static List<String> faults(
            Ledger ledger, TestPod pod, String view, Random random, @Nullable Receipt receipt, LongPredicate stored) {
        return faults(ledger, pod, view, random, receipt, stored, PROMPT_KEYS, Instant.MIN);
    }

    /** Beyond a horizon, a value that says that it lacks history is let off. */
    private static List<String> faults(
            Ledger ledger,
            TestPod pod,
            String view,
            Random random,
            @Nullable Receipt receipt,
            LongPredicate stored,
            LongPredicate storedAtClosing,
            Instant horizon) {
        List<String> faults = new ArrayList<>();
        List<Instant> instants = ledger.instants(random).stream()
                .map(instant -> instant.isBefore(horizon) ? horizon : instant)
                .toList();
        for (int i = 0; i < instants.size(); i++) {
            Instant asOf = instants.get(i);
            for (long account : Seeds.asked(Ledger.ACCOUNTS, i)) {
                Receipt then = receipt == null
                        ? null
                        : new Receipt(
                                receipt.storeId(),
                                receipt.number(),
                                receipt.storedMicros(),
                                receipt.definitionId(),
                                Receipt.Time.INSTANT,
                                Micros.of(asOf),
                                null);
                JsonValue values =
                        pod.features(view, account, then == null ? asOf : then).get("values");
                for (Spec spec : VIEWS.get(view)) {
                    if (!horizon.equals(Instant.MIN)
                            && asOf.isBefore(horizon.plus(Duration.ofDays(3)))
                            && pod.features(view, account, asOf, spec.name())
                                    .get("caveats")
                                    .text()
                                    .contains("is retained from")) {
                        continue;
                    }
                    compare(
                            faults,
                            spec,
                            spec.value(ledger, account, asOf, stored, storedAtClosing),
                            values.get(spec.name()),
                            account + " as of " + asOf);
                }
            }
        }
        return faults;
    }

    private static List<String> rowFaults(Ledger ledger, TestPod pod, Random random) {
        List<String> faults = new ArrayList<>();
        for (int i = 0; i < (Seeds.isThorough() ? 10 : 4); i++) {
            Ledger.Commit commit = ledger.commits.get(random.nextInt(ledger.commits.size()));
            Map<String, String> expected = new TreeMap<>();
            commit.alive()
                    .forEach(row -> expected.put(
                            Long.toString(row.id()), row.amount() + " " + row.counterparty() + " " + row.bookedAt()));
            Map<String, String> found = new TreeMap<>();
            pod.rows("payments", commit.at())
                    .forEach((key, row) -> found.put(
                            key, row.get("amount") + " " + row.get("counterparty") + " " + row.get("booked_at")));
            for (Ledger.Payment row : Stream.concat(commit.alive().stream(), commit.deleted().stream())
                    .toList()) {
                expected.put(
                        "view " + row.id(),
                        "{\"party\":" + Json.write(commit.alive().contains(row) ? row.counterparty() : null)
                                + ",\"last_amount\":\"" + row.amount() + "\"}");
                found.put(
                        "view " + row.id(),
                        pod.features("payment", row.id(), commit.at())
                                .get("values")
                                .text());
            }
            if (!expected.equals(found)) {
                faults.add("as of " + commit.at() + ": expected " + expected + ", found " + found);
            }
        }
        return faults;
    }

    /** Each window closed with what was stored and committed in time, and its last entry has all that came late. */
    private static List<String> windowFaults(Ledger ledger, TestPod pod) {
        List<String> faults = new ArrayList<>();
        int lateChanges = 0;
        for (Spec spec : SPECS.stream()
                .filter(each -> each.span() == Spec.Span.REVISED_DAY || each.span() == Spec.Span.FROZEN_DAY)
                .toList()) {
            boolean frozen = spec.span() == Spec.Span.FROZEN_DAY;
            Map<String, JsonValue> windows = new HashMap<>();
            TestPod.wire(pod.services()
                            .reads()
                            .windows()
                            .windows("every", List.of("1"), spec.name(), ReadTime.LATEST, null, 100))
                    .get("windows")
                    .items()
                    .forEach(window -> windows.put(window.get("start").text(), window));
            for (LocalDate day = LocalDate.of(2026, 3, 25);
                    Spec.start(day).isBefore(ledger.closing());
                    day = day.plusDays(1)) {
                BigDecimal atClosing = spec.day(ledger, 1, day, Spec.closes(day), PROMPT_KEYS);
                BigDecimal inTheEnd = spec.day(ledger, 1, day, Instant.MAX, EVERY_KEY);
                JsonValue window = windows.get(Spec.start(day).toString());
                if (window == null) {
                    compare(
                            faults,
                            spec,
                            inTheEnd,
                            new JsonValue(Objects.toString(spec.day(ledger, 1, day, Instant.MIN, EVERY_KEY), null)),
                            day + " is not listed");
                    continue;
                }
                List<JsonValue> late = window.get("late_changes").items();
                lateChanges += late.size();
                compare(
                        faults,
                        spec,
                        atClosing,
                        window.get("revisions").items().get(0).get("value"),
                        day + " at its closing");
                compare(faults, spec, frozen ? atClosing : inTheEnd, window.get("value"), day + " now");
                compare(
                        faults,
                        spec,
                        inTheEnd,
                        late.isEmpty()
                                ? window.get("value")
                                : late.get(late.size() - 1).get(frozen ? "value_if_revised" : "value"),
                        day + " with late changes");
                late.stream()
                        .filter(entry -> entry.get("causes").items().isEmpty())
                        .forEach(entry -> faults.add(spec.name() + " has no cause for " + entry));
            }
        }
        assertThat(lateChanges).as("late changes that the history provoked").isGreaterThan(SPECS.size() / 2);
        return faults;
    }

    /** A timeline without a gap has missed no step. */
    private static List<String> timelineFaults(Ledger ledger, TestPod pod) {
        List<String> faults = new ArrayList<>();
        for (Spec spec : SPECS.stream()
                .filter(each -> each.aggregate().matches("(sum|last).*"))
                .toList()) {
            JsonValue lineage = pod.lineage("every", 2, spec.name(), ledger.closing(), 25);
            JsonValue value = null;
            for (JsonValue step : lineage.get("timeline").items()) {
                if (value != null && !value.equals(step.get("old_value"))) {
                    faults.add(spec.name() + " has a gap before " + step.get("at"));
                }
                value = step.get("new_value");
                compare(
                        faults,
                        spec,
                        spec.value(ledger, 2, Instant.parse(step.get("at").text()), EVERY_KEY, PROMPT_KEYS),
                        value,
                        "step at " + step.get("at"));
            }
            if (!lineage.get("value").equals(value)) {
                faults.add(spec.name() + " ends with " + value + ", not " + lineage.get("value"));
            }
            if (spec.aggregate().startsWith("sum") && lineage.get("next").isNull()) {
                compare(
                        faults,
                        spec,
                        lineage.get("changes").items().stream()
                                .map(change ->
                                        new BigDecimal(change.get("value").text()))
                                .reduce(BigDecimal.ZERO, BigDecimal::add),
                        lineage.get("value"),
                        "the sum of its changes");
            }
        }
        return faults;
    }

    private static void compare(
            List<String> faults, Spec spec, @Nullable BigDecimal expected, JsonValue found, String where) {
        if (!spec.agrees(expected, found)) {
            faults.add(spec.name() + " " + where + ": expected " + expected + ", found " + found);
        }
    }

    /** A view that reads a new column gets an entity index of its own, built from history, batch for batch. */
    static void assertRebuildGivesTheSameDeltas(ProjectFolder project, String store) {
        try (TestPod pod = TestPod.start(
                project.view("memos", "table: payments\nentity: account_id\nfeatures: {memos: count(memo)}")
                        .load(),
                store)) {
            await().until(() -> !pod.services().definitions().isBuilding());

            int rebuilt =
                    pod.services().definitions().serving().views().get("every").entityIndexId();
            assertThat(rebuilt).isNotEqualTo(1);
            assertThat(StoredDeltas.described(pod.services().store(), rebuilt))
                    .isNotEmpty()
                    .isEqualTo(StoredDeltas.described(pod.services().store(), 1));
        }
    }
}
