package dev.stichtag.reconcile;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoredDeltas;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.imports.Imports;
import dev.stichtag.store.embedded.LocalPostgres;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReconciliationTest extends SourceAndStream {
    @Test
    void importedHistoryRaisesNoAlarm() throws IOException {
        start("");
        Imports.load(pod, "payments", folder, """
                id,account_id,counterparty,amount,status,memo,booked_at,valid_from,valid_to
                1001,9,shop,7.00,pending,,,2026-01-01T00:00:00Z,2026-03-03T00:00:00Z
                1001,9,shop,8.00,settled,,,2026-03-03T00:00:00Z,
                5,9,gone since the export,9.00,settled,,,2026-01-01T00:00:00Z,
                """);
        agreeOn(3);

        assertThat(reconcile(DRY).text())
                .contains("\"row_differences\":0,\"feature_differences\":0,\"derived_faults\":0", "\"stream_rows\":3");
    }

    @Test
    void dryRunLogsWhatARunRepairsAndEarlierReceiptsStillReproduce() throws IOException {
        start("");
        pod.push(write("c", 1, 1, "5.00"));
        write("u", 1, 1, "7.00");
        JsonValue before = pod.features("account", 1, null);

        JsonValue dry = reconcile(DRY);
        assertThat(differences(dry, "feature", "view", "entity", "feature", "stream_value", "batch_value", "rows"))
                .contains("account 1 balance 5.00 7.00 [\"1\"]");
        assertThat(dry.get("not_checked").text()).contains("account_activity:returns_7d", "over changes");
        assertThat(balance(1, null)).isEqualTo("5.00");

        JsonValue run = reconcile(REPAIR);
        Instant snapshot = Instant.parse(run.get("snapshot_time").text());
        assertThat(differences(run, "row", "key", "fault", "action")).containsExactly("1 different repaired");
        assertThat(List.of(balance(1, snapshot.minusNanos(1000)), balance(1, snapshot)))
                .containsExactly("5.00", "7.00");
        assertThat(TestPod.caveats(pod.features("account", 1, null))).containsExactly("repaired");
        assertThat(pod.features("account", 1, before.get("receipt").text())).isEqualTo(before);
        assertThat(TestPod.wire(pod.services()
                                .reads()
                                .windows()
                                .windows("account_activity", List.of("1"), "daily_volume", ReadTime.LATEST, null, 1))
                        .text())
                .contains("\"origin\":\"repair\"");
        await().until(() -> pod.meters()
                        .get("stichtag.reconciliation.success.seconds")
                        .gauge()
                        .value()
                > 0);
        assertThat(pod.meters()
                        .get("stichtag.reconciliation.row.differences")
                        .gauge()
                        .value())
                .isEqualTo(1);
    }

    @Test
    void lostChangesThatTurnUpEnterAtTheirOwnTimeAndANewerOneOutranksTheRepair() throws IOException {
        start("");
        Event lostCreate = write("c", 1, 1, "5.00");
        Event lostUpdate = write("u", 1, 1, "7.00");
        reconcile(REPAIR);
        assertThat(List.of(balance(1, null), pod.value("churn", 1, "changes", null)))
                .containsExactly("7.00", "1");

        pod.push(lostCreate.ingested(Instant.now()));
        assertThat(List.of(balance(1, Micros.instant(lostCreate.eventMicros())), balance(1, null)))
                .containsExactly("5.00", "7.00");
        pod.push(lostUpdate.ingested(Instant.now()));
        assertThat(List.of(balance(1, null), pod.value("churn", 1, "changes", null)))
                .containsExactly("7.00", "2");

        pod.push(write("u", 1, 1, "9.00"));
        assertThat(balance(1, null)).isEqualTo("9.00");
        assertThat(pod.history("payments", 1))
                .extracting(version -> version.get("origin").text())
                .containsExactly("log", "log", "repair", "log");
    }

    @Test
    void transactionOpenAcrossTheSnapshotOutranksItsRepairDespiteALowerPosition() throws Exception {
        start("");
        write("c", 1, 1, "5.00");
        try (Connection open = Stores.connect(source);
                Statement statement = open.createStatement()) {
            open.setAutoCommit(false);
            ResultSet written = statement.executeQuery(
                    "UPDATE payments SET amount = 8 RETURNING txid_current(), (pg_current_wal_insert_lsn() - '0/0')::bigint");
            written.next();
            Event update = payment("u", 0, 1, 1, "8.00", "settled")
                    .inTransaction(written.getLong(1))
                    .atPosition(written.getLong(2));
            pod.push(write("c", 2, 2, "1.00"));
            reconcile(REPAIR);
            open.commit();
            pod.push(update.committed(Instant.now()));
        }

        assertThat(balance(1, null)).isEqualTo("8.00");
    }

    @Test
    void laggingReplicaRaisesNoAlarmAndItsRepairStaysBelowWhatItHasNotSeen() throws Exception {
        try (LocalPostgres primary =
                LocalPostgres.start(folder.resolve("primary"), Map.of("shared_buffers", "16MB", "fsync", "off"))) {
            createBank(primary.url());
            Event seen = write(primary.url(), "c", 1, 1, "5.00");
            write(primary.url(), "c", 2, 2, "1.00");
            primary.stop();
            assertThat(new ProcessBuilder(
                                    "cp",
                                    "-a",
                                    folder.resolve("primary").toString(),
                                    folder.resolve("replica").toString())
                            .start()
                            .waitFor())
                    .isZero();
            try (Stream<Path> files = Files.walk(folder.resolve("replica"), 2)) {
                Files.createFile(files.filter(file -> file.endsWith("PG_VERSION"))
                        .findFirst()
                        .orElseThrow()
                        .resolveSibling("standby.signal"));
            }
            primary.restart();
            try (LocalPostgres replica =
                    LocalPostgres.start(folder.resolve("replica"), Map.of("shared_buffers", "16MB", "fsync", "off"))) {
                pod = TestPod.start(project("project", replica.url(), ""), Stores.migrated());
                pod.push(seen, write(primary.url(), "u", 1, 1, "6.00"), write(primary.url(), "c", 3, 1, "10.00"));
                Event unseenAndLate = write(primary.url(), "u", 2, 2, "2.00");

                assertThat(differences(reconcile(REPAIR), "row", "key", "fault"))
                        .containsExactly("2 missing");
                pod.push(unseenAndLate);
                assertThat(List.of(balance(1, null), balance(2, null))).containsExactly("16.00", "2.00");
            }
        }
    }

    @Test
    void differenceWithinItsToleranceIsOnlyLogged() throws IOException {
        ProjectFolder project = ProjectFolder.bank(folder.resolve("project"))
                .source("url: " + source)
                .view(
                        "account",
                        "table: payments\nentity: account_id\nfeatures:\n  balance: {value: sum(amount), tolerance: 0.05}\n  top: {value: max(amount), tolerance: 1%}");
        pod = TestPod.start(project);
        pod.push(write("c", 1, 1, "100.00"), write("c", 2, 2, "100.00"), write("c", 3, 3, "1.00"));
        write("u", 1, 1, "100.05");
        write("u", 2, 2, "100.06");
        write("u", 3, 3, "1.02");

        assertThat(differences(reconcile(REPAIR), "row", "key", "action"))
                .containsExactly("1 tolerated", "2 repaired", "3 repaired");
        assertThat(List.of(balance(1, null), balance(2, null))).containsExactly("100.00", "100.06");
    }

    @Test
    void repairNeverSmugglesInWhatTheContractRefuses() throws IOException {
        start("");
        Stores.execute(
                source,
                "INSERT INTO customers VALUES (1, 'Customer 1', 'odd', 'DE', NULL), (2, 'Customer 2', 'odd', 'DE', NULL)");
        pod.push(Event.customer("c", 1, 1, "low"), Event.customer("u", 2, 1, "odd"), Event.customer("c", 3, 2, "low"));

        assertThat(differences(reconcile(REPAIR), "row", "key", "fault", "action"))
                .containsExactly("1 refused quarantined", "2 refused quarantined");
        assertThat(pod.value("customer", 2, "risk_tier", null)).isEqualTo("low");
        assertThat(TestPod.caveats(pod.features("customer", 2, null))).containsExactly("quarantined_changes");
        reconcile(REPAIR);
        assertThat(pod.status().get("quarantined").number()).isEqualTo(2);
    }

    @Test
    void corruptedDeltaIsFoundAndRebuilt() throws IOException {
        start("");
        agreeOn(11);
        pod.push(write("c", 1, 1, "5.00"));
        StoredDeltas.overwrite(pod.services().store(), "1"::equals, "amount", "6.00");
        assertThat(balance(1, null)).isEqualTo("6.00");
        assertThat(differences(reconcile(REPAIR), "deltas", "action")).containsExactly("rebuilt");
        assertThat(balance(1, at(0).plus(Duration.ofDays(9000)))).isEqualTo("5.00");
        assertThat(reconcile(REPAIR).text()).contains("\"feature_differences\":0,\"derived_faults\":0");
    }

    @Test
    void runWhoseStreamDoesNotCatchUpFailsAndChangesNothing() throws IOException {
        start("catch_up: 1s");
        write("c", 1, 1, "5.00");

        JsonValue run = end(pod.services().reconciler().start(null, REPAIR), false);

        assertThat(run.get("state") + " " + run.get("problem"))
                .startsWith("failed The stream did not reach the snapshot");
        assertThat(pod.rows("payments", null)).isEmpty();
    }

    @Test
    void runThatCannotReachItsSourceFailsVisiblyWithoutThePassword() throws IOException {
        pod = TestPod.start(
                project("project", source.replaceFirst(":[^:@]*@", ":not-the-secret@"), ""), Stores.migrated());

        assertThat(reconcile(REPAIR).get("state").text()).isEqualTo("failed");
        assertThat(pod.status().text()).contains("\"state\":\"failed\"").doesNotContain("not-the-secret");
        await().until(() ->
                pod.meters().get("stichtag.reconciliation.failed").gauge().value() == 1);
    }

    @Test
    void runStoppedHalfWayLeavesNothingBehindAndIsSafeToRunAgain() throws IOException {
        start("rows_per_second: 1");
        agreeOn(40);
        write("c", 1, 1, "5.00");
        long id = pod.services().reconciler().start(null, REPAIR);
        await().until(() ->
                pod.services().reconciler().runs().show(id).toString().contains("reading payments"));
        assertThatThrownBy(() -> pod.services().reconciler().start(null, REPAIR))
                .hasMessageContaining("under way");
        pod.close();
        // As a pod leaves it that was killed, and could tidy nothing.
        Stores.execute(
                pod.storeUrl(),
                "UPDATE stichtag.reconciliation SET state = 'running', alive_us = 0; CREATE TABLE stichtag.staged_1_9 ()");

        pod = TestPod.start(project("again", source, ""), pod.storeUrl());
        assertThat(reconcile(REPAIR).get("repaired_rows").number()).isEqualTo(1);
        assertThat(pod.services().reconciler().runs().show(id).toString()).contains("failed", "went away");
        assertThat(Stores.query(pod.storeUrl(), "SELECT tablename FROM pg_tables WHERE tablename LIKE 'staged%'"))
                .isEmpty();
    }

    @Test
    void missedScheduledRunsAreMadeOnceAcrossPods() throws IOException {
        start("cron: '30 3 * * *', zone: Europe/Berlin");
        try (TestPod other =
                TestPod.start(project("other", source, "cron: '30 3 * * *', zone: Europe/Berlin"), pod.storeUrl())) {
            Stores.execute(
                    pod.storeUrl(),
                    "UPDATE stichtag.reconciliation_schedule SET done_us = "
                            + Micros.of(Instant.parse("2026-03-01T02:30:00Z")));
            pod.services().reconciler().startDue(Instant.parse("2026-03-02T02:29:59Z"));
            assertThat(Stores.query(pod.storeUrl(), "SELECT id FROM stichtag.reconciliation"))
                    .isEmpty();

            Instant daysLater = Instant.parse("2026-03-05T02:30:00Z");
            Stream.of(pod, other)
                    .parallel()
                    .forEach(each -> each.services().reconciler().startDue(daysLater));
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> Stores.query(pod.storeUrl(), "SELECT state FROM stichtag.reconciliation")
                            .equals(List.of("succeeded")));
            other.services().reconciler().startDue(daysLater.plusSeconds(3600));

            assertThat(Stores.query(pod.storeUrl(), "SELECT scheduled FROM stichtag.reconciliation"))
                    .containsExactly("t");
        }
    }

    @Test
    void lostChangeOfALookedUpRowIsFoundInTheFeaturesOfItsOldAndNewEntity() {
        pod = TestPod.start(ProjectFolder.bank(folder).source("url: " + source).view("spend", """
                table: payments
                lookups:
                  account: {table: accounts, key: account_id}
                  then: {table: accounts, key: account_id, at: booked_at}
                entity: account.customer_id
                features:
                  total: sum(amount)
                  parts: {value: count(*), by: account.currency}
                  booked_in: min(then.currency)
                """));
        Stores.execute(
                source,
                "INSERT INTO customers (id, name, risk_tier) VALUES (8, 'n', 'low'); INSERT INTO accounts VALUES (9, 8, 'EUR', 'open')");
        agreeOn(3);
        pod.push(Event.of(
                "accounts",
                "r",
                1,
                9,
                Fields.of("id", 9).and("customer_id", 7).and("currency", "EUR").and("status", "open")));

        JsonValue run = reconcile(REPAIR);

        assertThat(differences(
                        run, "feature", "view", "entity", "feature", "stream_value", "batch_value", "fault", "rows"))
                .filteredOn(line -> line.startsWith("spend"))
                .containsExactlyInAnyOrder(
                        "spend 7 total 3.00 0.00 rows [\"accounts 9\"]",
                        "spend 8 total 0.00 3.00 rows [\"accounts 9\"]",
                        "spend 7 parts {\"EUR\":3} {} rows [\"accounts 9\"]",
                        "spend 8 parts {} {\"EUR\":3} rows [\"accounts 9\"]");
        assertThat(run.get("not_checked").text()).contains("spend:booked_in", "a snapshot has no past");
        JsonValue repaired = pod.features("spend", 8, null, "total");
        assertThat(repaired.get("values").get("total") + " " + TestPod.caveats(repaired))
                .isEqualTo("3.00 [repaired]");

        StoredDeltas.rewrite(
                pod.services().store(),
                (entry, columns) ->
                        entry.entity().equals("8") && entry.delta().key().equals("9") && columns.isEmpty()
                                ? null
                                : entry.delta());
        assertThat(differences(reconcile(REPAIR), "deltas", "view", "action")).containsExactly("spend rebuilt");
        assertThat(pod.value("spend", 8, "total", null)).isEqualTo("3.00");
    }

    @Test
    void deleteThatThePollerMissedIsFoundAndRepaired() throws IOException {
        Stores.execute(
                source,
                Stream.of("customers", "accounts", "payments")
                        .map(table -> "ALTER TABLE " + table + " ADD updated_at timestamptz DEFAULT now();")
                        .collect(Collectors.joining()));
        write("c", 1, 1, "5.00");
        write("c", 2, 1, "2.00");
        pod = TestPod.start(
                ProjectFolder.bank(folder).source("url: " + source + "\npoll: {every: 100ms, overlap: 1s}"));
        await().until(() -> balance(1, null).equals("7.00"));
        Stores.execute(source, "DELETE FROM payments WHERE id = 2");

        assertThat(differences(
                        end(pod.services().reconciler().start(null, REPAIR), false), "row", "key", "fault", "action"))
                .containsExactly("2 extra repaired");
        assertThat(balance(1, null)).isEqualTo("5.00");
        write("c", 2, 1, "3.00");
        await().until(() -> balance(1, null).equals("8.00"));
    }
}
