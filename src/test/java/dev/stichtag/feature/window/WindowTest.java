package dev.stichtag.feature.window;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.StoredTable;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.project.Project;
import dev.stichtag.project.contract.Validation;
import dev.stichtag.project.view.Window;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.source.debezium.SnapshotVisibility;
import dev.stichtag.value.Micros;
import io.vertx.sqlclient.Row;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WindowTest {
    private static final String VIEW = """
            table: payments
            entity: account_id
            time: booked_at
            zone: Europe/Berlin
            grace: 5m
            features:
              revised: {value: sum(amount), tumbling: 1d, read: closed}
              frozen: {value: sum(amount), tumbling: 1d, read: closed, late: freeze}
              share: {value: sum(1 / amount), tumbling: 1d}
              memos: {value: count(memo), tumbling: 1d}
              whole: {value: 'sum(nullif(memo, ''rent'')::numeric::int)', tumbling: 1d}
            """;
    private static final Instant MIDNIGHT = Instant.parse("2026-03-02T23:00:00Z");
    private static final Instant NEXT_NOON = MIDNIGHT.plus(Duration.ofHours(12));

    private TestPod pod;

    @BeforeEach
    void start(@TempDir Path folder) {
        pod = TestPod.start(ProjectFolder.bank(folder).view("daily", VIEW));
    }

    @AfterEach
    void stop() {
        pod.close();
    }

    private static Event bookedAt2350(long id, String amount, Instant committed) {
        return payment("c", id, id, 1, amount, "settled")
                .with("booked_at", MIDNIGHT.minus(Duration.ofMinutes(10)))
                .committed(committed);
    }

    private List<JsonValue> windows(String feature, @Nullable Object asOf) {
        return TestPod.wire(pod.services()
                        .reads()
                        .windows()
                        .windows("daily", List.of("1"), feature, TestPod.when(asOf), null, 10))
                .get("windows")
                .items();
    }

    private static List<String> revisions(JsonValue window) {
        return window.get("revisions").items().stream()
                .map(revision -> revision.get("value").text())
                .toList();
    }

    @Test
    void valueLeavesASlidingWindowOnTheMicrosecondWithNoNewEvent() {
        pod.push(payment("c", 0, 1, 1, "5.00", "settled"));
        Instant expiry = at(0).plus(Duration.ofHours(24));

        assertThat(Stream.of(at(0), expiry.minusNanos(1000), expiry, null)
                        .map(asOf -> pod.value("account_activity", 1, "volume_24h", asOf)))
                .containsExactly("5.00", "5.00", "0.00", "0.00");
    }

    @Test
    void windowClosesWhenTheWatermarkReachesItsEndPlusGrace() {
        pod.push(bookedAt2350(1, "10.00", MIDNIGHT.plus(Duration.ofMinutes(5))));
        pod.vouch(MIDNIGHT.plus(Duration.ofMinutes(5)).minusNanos(1000));
        assertThat(windows("revised", null)).isEmpty();

        pod.vouch(MIDNIGHT.plus(Duration.ofMinutes(5)));
        assertThat(revisions(windows("revised", null).get(0))).containsExactly("10.00");
    }

    @Test
    void paymentBookedAt2350AndCommittedAt0020IsLateForTheDayBefore() {
        Instant late = MIDNIGHT.plus(Duration.ofMinutes(20));
        pod.push(
                bookedAt2350(1, "10.00", MIDNIGHT.minusSeconds(1)),
                bookedAt2350(2, "1.00", late),
                bookedAt2350(3, "0.10", late.plusSeconds(1)));
        pod.vouch(NEXT_NOON);

        assertThat(revisions(windows("revised", null).get(0))).containsExactly("10.00", "11.00", "11.10");
        assertThat(revisions(windows("revised", late).get(0))).containsExactly("10.00", "11.00");
        assertThat(Stream.of(late.minusNanos(1000), late, NEXT_NOON)
                        .map(asOf -> pod.value("daily", 1, "revised", asOf)))
                .containsExactly("10.00", "11.00", "11.10");

        JsonValue frozen = windows("frozen", null).get(0);
        assertThat(revisions(frozen)).containsExactly("10.00");
        assertThat(frozen.get("late_changes").items())
                .extracting(
                        entry -> entry.get("causes").items().get(0).get("key").text())
                .containsExactly("2", "3");
        assertThat(pod.value("daily", 1, "frozen", NEXT_NOON)).isEqualTo("10.00");
        assertThat(Stream.of("stichtag.windows.closed", "stichtag.window.revisions", "stichtag.late.changes")
                        .map(name -> pod.meters()
                                .get(name)
                                .tag("feature", "frozen")
                                .counter()
                                .count()))
                .containsExactly(1.0, 0.0, 2.0);
    }

    @Test
    void changeStoredAfterTheClosingIsLateThoughCommittedInTime() {
        pod.push(bookedAt2350(1, "10.00", MIDNIGHT.minusSeconds(2)));
        pod.vouch(NEXT_NOON);
        String receipt = pod.features("daily", 1, NEXT_NOON).get("receipt").text();
        pod.push(bookedAt2350(2, "1.00", MIDNIGHT.minusSeconds(1)));

        assertThat(revisions(windows("revised", null).get(0))).containsExactly("10.00", "11.00");
        assertThat(revisions(windows("revised", receipt).get(0))).containsExactly("10.00");
        assertThat(List.of(pod.value("daily", 1, "revised", NEXT_NOON), pod.value("daily", 1, "frozen", NEXT_NOON)))
                .containsExactly("11.00", "10.00");
        assertThat(TestPod.wire(pod.services().reads().windows().lateChanges("daily", "frozen", ReadTime.LATEST, 0, 10))
                        .get("late_changes")
                        .items())
                .extracting(entry -> entry.get("entity") + " " + entry.get("value_if_revised"))
                .containsExactly("1 11.00");
    }

    @Test
    void changeThatLeavesTheValueAloneIsNotLate() {
        pod.push(
                bookedAt2350(1, "10.00", MIDNIGHT.minusSeconds(1)),
                bookedAt2350(1, "10.00", NEXT_NOON).with("memo", "corrected").atPosition(9));
        pod.vouch(NEXT_NOON);

        assertThat(windows("revised", null).get(0).get("late_changes").items()).isEmpty();
    }

    @Test
    void listingsSayThatAChangeIsQuarantinedOrARowRepaired() {
        pod.push(
                bookedAt2350(1, "10.00", MIDNIGHT),
                bookedAt2350(2, "1.00", MIDNIGHT).with("account_id", 2));
        pod.vouch(NEXT_NOON);
        ReadTime earlier = TestPod.when(pod.features("daily", 1, null).get("receipt"));
        pod.push(bookedAt2350(3, "5.00", MIDNIGHT).with("status", null));
        StoredTable table = pod.services().catalog().table("payments");
        Map<String, String> values = new HashMap<>();
        table.contract().columns().forEach(column -> values.put(column.slot(), null));
        values.put(table.contract().column("account_id").slot(), "2");
        long read = Micros.of(NEXT_NOON);
        Change repair = new Change(
                "2",
                Op.READ,
                Origin.REPAIR,
                null,
                read,
                read,
                null,
                SnapshotVisibility.parse("700:700: 700"),
                values,
                Set.of());
        pod.services()
                .writer()
                .writeAdmitted(
                        table,
                        List.of(new Validation.Admitted(table.contract(), repair, List.of())),
                        ChangeWriter.NOTHING_MORE);

        WindowListings listings = pod.services().reads().windows();
        assertThat(Stream.of(
                                listings.windows("daily", List.of("1"), "revised", ReadTime.LATEST, null, 10),
                                listings.windows("daily", List.of("2"), "revised", ReadTime.LATEST, null, 10),
                                listings.lateChanges("daily", "revised", ReadTime.LATEST, 0, 10),
                                listings.windows("daily", List.of("1"), "revised", earlier, null, 10),
                                listings.lateChanges("daily", "revised", earlier, 0, 10))
                        .map(listing -> String.join(" ", TestPod.caveats(TestPod.wire(listing)))))
                .containsExactly("quarantined_changes", "repaired", "repaired quarantined_changes", "", "");
    }

    @Test
    void expressionThatFailsForOneEntityLeavesTheOthersWindowsClosing() {
        pod.push(
                bookedAt2350(1, "4.00", MIDNIGHT),
                bookedAt2350(2, "0.00", MIDNIGHT).with("account_id", 2));
        pod.vouch(NEXT_NOON);

        assertThat(pod.services()
                        .reads()
                        .windows()
                        .windows("daily", List.of("2"), "share", ReadTime.LATEST, null, 10)
                        .toString())
                .contains("failure");
        assertThat(revisions(windows("share", null).get(0))).containsExactly("0.25");
    }

    @Test
    void castThatPostgresDoesNotSupportFailsOneWindowOnly() {
        pod.push(
                bookedAt2350(1, "4.00", MIDNIGHT).with("memo", "7"),
                bookedAt2350(2, "4.00", MIDNIGHT).with("account_id", 2).with("memo", "NaN"));
        pod.vouch(NEXT_NOON);
        assertThat(pod.services()
                        .reads()
                        .windows()
                        .windows("daily", List.of("2"), "whole", ReadTime.LATEST, null, 10)
                        .toString())
                .contains("The expression fails");
        assertThat(revisions(windows("whole", null).get(0))).containsExactly("7");
    }

    @Test
    void listingNeedsNoLockAndWritesNothing() {
        // As if another pod had the schedule, or this one would close the other features' windows at any moment.
        Stores.execute(pod.storeUrl(), """
                INSERT INTO stichtag.lease VALUES ('%s', gen_random_uuid(), 9e18)
                ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, until_us = excluded.until_us""".formatted(WindowCloser.lease(
                pod.services().definitions().serving().id())));
        pod.push(bookedAt2350(1, "4.00", MIDNIGHT));
        pod.vouch(NEXT_NOON);
        windows("revised", null);
        long newest = pod.services().evaluator().newest();
        List<String> whileLocked = pod.services().store().batch(batch -> {
            batch.lockTables(List.of(pod.services().catalog().table("payments").id()), true);
            return CompletableFuture.supplyAsync(
                            () -> revisions(windows("revised", null).get(0)), work -> new Thread(work).start())
                    .orTimeout(20, TimeUnit.SECONDS)
                    .join();
        });
        assertThat(whileLocked).containsExactly("4.00");
        assertThat(pod.services().evaluator().newest()).isEqualTo(newest);
    }

    @Test
    void storeAndServiceAgreeOnWindowsAcrossDaylightSaving() {
        List<Window.Tumbling> sizes = Stream.of(
                        "0 PT15M", "0 PT1H", "0 PT2H", "0 PT6H", "0 P1D", "0 P7D", "1 PT0S", "3 PT0S")
                .map(size -> size.split(" "))
                .map(size -> new Window.Tumbling(
                        Integer.parseInt(size[0]),
                        Duration.parse(size[1]),
                        Window.Read.CURRENT,
                        Duration.ZERO,
                        Window.Late.REVISE))
                .toList();
        Map<String, String> changes = Map.of(
                "2026-03-29T01:00:00Z",
                "Europe/Berlin",
                "2026-10-25T01:00:00Z",
                "Europe/Berlin",
                "2025-11-02T05:00:00Z",
                "America/Havana",
                "2025-03-09T05:00:00Z",
                "America/Havana",
                "1999-12-31T18:30:00Z",
                "Asia/Kolkata");
        changes.forEach((change, zone) -> sizes.forEach(size -> {
            for (Row row : pod.services()
                    .store()
                    .rows("""
                    SELECT micros(t), micros(window_start(t, $2, $3, $4, 0)), micros(window_start(t, $2, $3, $4, 1))
                    FROM generate_series(-12, 12) n, LATERAL (SELECT $1::text::timestamptz + n * interval '20 minutes') s (t)""", change, size.months(), size.length().toSeconds(), zone)) {
                Instant instant = Micros.instant(row.getLong(0));
                assertThat(Micros.instant(row.getLong(1)))
                        .as("%s at %s in %s", size, instant, zone)
                        .isEqualTo(size.startOfWindowReadAt(instant, ZoneId.of(zone)))
                        .isBeforeOrEqualTo(instant);
                assertThat(row.getLong(2)).isGreaterThan(row.getLong(0));
            }
        }));
    }

    @Test
    void windowThatReadsAnUnknownValueSaysSoUntilItArrives() {
        Event created = bookedAt2350(1, "10.00", MIDNIGHT.minusSeconds(9)).with("memo", "rent");
        pod.push(payment("u", 2, 1, 1, "11.00", "settled")
                .with("booked_at", created.row().get("booked_at"))
                .with("memo", "__debezium_unavailable_value")
                .committed(NEXT_NOON));
        pod.vouch(NEXT_NOON);
        Function<String, List<String>> caveats = feature -> TestPod.caveats(TestPod.wire(pod.services()
                .reads()
                .windows()
                .windows("daily", List.of("1"), feature, TestPod.when(null), null, 10)));

        assertThat(caveats.apply("memos")).containsExactly("unavailable_value");
        assertThat(caveats.apply("revised")).isEmpty();
        pod.push(created);
        assertThat(caveats.apply("memos")).isEmpty();
    }

    @Test
    void newProjectComesInForceWhileAnotherPodScansItsWindows(@TempDir Path folder) throws SQLException {
        Project next = ProjectFolder.bank(folder)
                .view("daily", VIEW + "  legs: {value: count(*), tumbling: 1d}")
                .load();
        try (Connection connection = Stores.connect(pod.storeUrl());
                Statement scan = connection.createStatement()) {
            scan.execute("BEGIN; UPDATE stichtag.window_series SET scanned_through = scanned_through");

            try (TestPod other = TestPod.start(next, pod.storeUrl())) {
                assertThat(other.value("daily", 1, "legs", null)).isEqualTo("0");
            }
        }
    }
}
