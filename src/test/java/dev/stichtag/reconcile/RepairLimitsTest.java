package dev.stichtag.reconcile;

import static dev.stichtag.harness.Event.at;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.DecimalForm;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.decision.DecisionLog;
import dev.stichtag.feature.decision.DecisionReader;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.value.Actor;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a run must leave alone, and what it must say. */
class RepairLimitsTest extends SourceAndStream {
    private static Reconciler.Order forcing(String table) {
        return new Reconciler.Order(false, Set.of(table), false);
    }

    private static String outcome(JsonValue run) {
        return run.get("state") + " " + run.get("repaired_rows") + " "
                + run.get("problem").text();
    }

    /** Thirty payments of 1.00 on both sides. Number n was booked n days before the events start. */
    private void agreeOnAMonth() {
        Stores.execute(
                source,
                "INSERT INTO payments SELECT n, 9, 'shop', 1, 'settled', NULL, '%s'::timestamptz - n * interval '24 hours' FROM generate_series(1, 30) n"
                        .formatted(Event.START));
        pod.push(LongStream.rangeClosed(1, 30)
                .mapToObj(n -> Event.of(
                        "payments",
                        "r",
                        1,
                        n,
                        Fields.of("id", n)
                                .and("account_id", 9)
                                .and("counterparty", "shop")
                                .and("amount", "1.00")
                                .and("status", "settled")
                                .and("memo", null)
                                .and(
                                        "booked_at",
                                        Event.START.minus(Duration.ofDays(n)).toString())))
                .toArray());
    }

    @Test
    void rowBeyondTheArchiveHorizonStaysAndALostDeleteOfAYoungerOneIsRepaired() {
        long ageDays = Duration.between(Event.START, Instant.now()).toDays() + 10;
        pod = TestPod.start(ProjectFolder.bank(folder)
                .source("url: " + source)
                .settings("tables: {payments: {archive: {by: booked_at, age: " + ageDays + "d}}}"));
        agreeOnAMonth();
        Stores.execute(source, "DELETE FROM payments WHERE id > 11 OR id = 3");

        JsonValue run = reconcile(REPAIR);

        assertThat(differences(run, "row", "key", "action")).containsExactly("3 repaired");
        assertThat(run.get("tables").get("payments").get("archived_rows").number())
                .isEqualTo(19);
        assertThat(balance(9, null)).isEqualTo("29.00");
        assertThat(reconcile(REPAIR).get("summary").text()).isEqualTo("succeeded: found no differences");
    }

    @ParameterizedTest
    @CsvSource({"29, 30", "11, 15", "10, 30"})
    void oldRangeThatLeftTheSourceIsReportedAndKeptUntilItsTableIsForced(int first, int last) throws IOException {
        start("");
        agreeOnAMonth();
        Stores.execute(source, "DELETE FROM payments WHERE id = 3 OR id BETWEEN " + first + " AND " + last);
        int gone = last - first + 1;

        assertThat(outcome(reconcile(REPAIR)))
                .startsWith(
                        "needs_force 1 payments: " + gone + " rows have left the source as one old range of booked_at")
                .contains("tables.payments.archive")
                .doesNotContain("url");
        assertThat(balance(9, null)).isEqualTo("29.00");

        assertThat(reconcile(forcing("payments")).get("state").text()).isEqualTo("succeeded");
        assertThat(balance(9, null)).isEqualTo((29 - gone) + ".00");
    }

    @Test
    void scatteredDeletesAndThoseOfTheNewestRowsAreRepaired() throws IOException {
        start("");
        agreeOnAMonth();
        Stores.execute(source, "DELETE FROM payments WHERE id IN (1, 2, 3, 4, 5, 6, 10, 11, 20, 30)");

        assertThat(outcome(reconcile(REPAIR))).startsWith("succeeded 10");
    }

    @Test
    void guardHoldsOneTableNamesTheCauseAndYieldsOnlyToForceOnThatTable() throws IOException {
        start("");
        agreeOn(30);
        Stores.execute(
                source,
                "UPDATE payments SET amount = 2 WHERE id <= 1016; INSERT INTO customers VALUES (1, 'n', 'low', 'DE', NULL)");

        assertThat(outcome(reconcile(REPAIR)))
                .startsWith(
                        "needs_force 1 payments: 16 of its 30 rows would be rewritten, and the limit is 15. 16 differ in amount.")
                .doesNotContain("url");
        assertThat(outcome(reconcile(forcing("customers")))).startsWith("needs_force 0");
        assertThat(List.of(balance(9, null), pod.value("customer", 1, "risk_tier", null)))
                .containsExactly("30.00", "low");

        assertThat(outcome(reconcile(forcing("payments")))).startsWith("succeeded 16");
        assertThat(balance(9, null)).isEqualTo("46.00");

        Stores.execute(source, "TRUNCATE payments");
        assertThat(outcome(reconcile(REPAIR)))
                .startsWith("needs_force 0 payments: 30 of its 30 rows would be rewritten, since the source has none");
    }

    @ParameterizedTest
    @CsvSource({"4, 10", "3000, 1500", "10000, 5000", "10010, 1001"})
    void limitIsHalfOfASmallTableAndATenthOfALargeOne(long rows, long limit) {
        assertThat(RepairGuard.repairLimit(rows)).isEqualTo(limit);
    }

    @Test
    void defaultOfAnAddedColumnIsFilledInWithoutForceAndCastsNoDoubtOnThePast() throws IOException {
        start("");
        agreeOn(30);
        pod.close();
        Stores.execute(source, "ALTER TABLE payments ADD channel text DEFAULT 'web'");
        ProjectFolder next = ProjectFolder.bank(folder.resolve("next")).source("url: " + source);
        Path contract = folder.resolve("next/contracts/bank/payments.odcs.yaml");
        Files.writeString(
                contract,
                Files.readString(contract)
                                .replace("version: 1.0.0", "version: 1.1.0")
                                .stripTrailing() + "\n      - {name: channel, physicalType: text}\n");
        pod = TestPod.start(next.load(), pod.storeUrl());

        assertThat(outcome(reconcile(REPAIR))).startsWith("succeeded 30");
        assertThat(pod.rows("payments", null).get("1001").toString()).contains("web");
        assertThat(TestPod.caveats(pod.features("account", 9, at(5)))).doesNotContain("before_repair");
    }

    @Test
    void dryRunSaysWhatItFoundAndIsNotTheLastReconciliation() throws IOException {
        start("");
        JsonValue real = reconcile(REPAIR);
        write("c", 1, 1, "5.00");

        JsonValue dry = reconcile(DRY);

        assertThat(dry.get("summary").text())
                .startsWith("a dry run found differences in 1 row(s)")
                .endsWith("changed nothing");
        JsonValue status = pod.status().get("sources").items().get(0);
        assertThat(List.of(status.get("reconciliation"), status.get("dry_run"))).containsExactly(real, dry);
    }

    @Test
    void readsBetweenARowsLastGoodInstantAndItsRepairCarryACaveat() throws IOException {
        start("");
        pod.push(write("c", 1, 1, "5.00"), write("c", 2, 2, "5.00"), write("c", 3, 3, "5.00"));
        Instant agreed = Instant.parse(reconcile(REPAIR).get("snapshot_time").text());
        Event lastGood = write("u", 2, 2, "6.00");
        Instant good = Micros.instant(lastGood.eventMicros());
        pod.push(lastGood);
        write("u", 2, 2, "7.00");
        write("c", 4, 1, "1.00");
        Instant lost = Instant.now().truncatedTo(ChronoUnit.MICROS);
        pod.vouch(lost);
        JsonValue served = pod.features("account", 2, lost);

        Instant repaired = Instant.parse(reconcile(REPAIR).get("snapshot_time").text());

        BiFunction<Integer, Instant, List<String>> caveats =
                (account, asOf) -> TestPod.caveats(pod.features("account", account, asOf));
        assertThat(List.of(caveats.apply(1, lost), caveats.apply(2, lost), caveats.apply(2, good)))
                .containsOnly(List.of("before_repair"));
        assertThat(List.of(caveats.apply(3, lost), caveats.apply(1, agreed), caveats.apply(2, good.minusNanos(1000))))
                .containsOnly(List.of());
        assertThat(caveats.apply(2, repaired)).containsExactly("repaired");
        assertThat(pod.features("account", 2, served.get("receipt").text())).isEqualTo(served);
        ReadTime then = ReadTime.parse(lost.toString(), null, null);
        assertThat(Stream.of(
                        pod.services().reads().rows().page("payments", then, null, 1),
                        pod.services().reads().rows().row("payments", List.of("2"), then),
                        pod.services().reads().rows().row("payments", List.of("3"), then)))
                .map(answer -> TestPod.caveats(TestPod.wire(answer)))
                .containsExactly(List.of("before_repair"), List.of("before_repair"), List.of());
    }

    @Test
    void decisionOnARowThatWasLaterRepairedIsListedAsChanged() throws IOException {
        start("");
        pod.push(write("c", 1, 1, "5.00"), write("c", 2, 2, "5.00"));
        write("u", 2, 2, "7.00");
        for (String account : List.of("1", "2")) {
            Serving.Request read = new Serving.Request("account", view -> List.of(account), List.of("balance"));
            pod.services()
                    .decisionLog()
                    .record(
                            new DecisionLog.Announced(
                                    "on " + account,
                                    null,
                                    new Actor("scoring", "key", null),
                                    account,
                                    List.of(),
                                    DecimalForm.STRING),
                            ReadTime.LATEST,
                            when -> pod.services().reads().features().answer(when, List.of(read)))
                    .await()
                    .indefinitely();
        }

        reconcile(REPAIR);

        JsonValue changed = TestPod.wire(pod.services()
                .reads()
                .decisions()
                .list(new DecisionReader.Filter(null, 0, Long.MAX_VALUE, true), null, 10));
        assertThat(changed.get("decisions").items())
                .map(each -> each.get("id") + " "
                        + each.get("differences").items().get(0).get("cause"))
                .containsExactly("on 2 repair");
    }
}
