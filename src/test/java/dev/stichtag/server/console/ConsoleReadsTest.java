package dev.stichtag.server.console;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Receipt;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConsoleReadsTest {
    private static TestPod pod;

    @BeforeAll
    static void start(@TempDir Path folder) {
        pod = TestPod.start(ProjectFolder.bank(folder));
    }

    @AfterAll
    static void stop() {
        pod.close();
    }

    private static JsonValue traffic(int pages) {
        return TestPod.wire(new Traffic(pod.services().store(), pages)
                .of(pod.services().catalog().table("customers"), Duration.ofHours(1)));
    }

    /** Makes all that is stored so far older. */
    private static void age(Duration by) {
        Stores.execute(pod.storeUrl(), "UPDATE stichtag.batch SET stored_us = stored_us - " + Micros.of(by));
    }

    @Test
    void trafficCountsChangesByStoredTimeAndMeasuresThoseFromTheLog() {
        assertThat(traffic(Traffic.PAGES).get("buckets").items()).isEmpty();
        pod.push(Event.customer("c", 1, 1, "low"));
        age(Duration.ofHours(1));
        pod.push(LongStream.range(100, 600)
                .mapToObj(id -> Event.customer("r", 2, id, "low"))
                .toArray());
        age(Duration.ofMinutes(10));
        pod.push(
                Event.customer("c", 3, 3, "low").ingested(at(3).plusMillis(2)),
                Event.customer("c", 4, 4, "low").ingested(at(4).plusMillis(900)),
                Event.customer("c", 5, 5, "low").ingested(at(5).plusMillis(7)));

        JsonValue all = traffic(Traffic.PAGES);
        List<JsonValue> buckets = all.get("buckets").items();
        assertThat(all.get("estimated").value()).isEqualTo(false);
        assertThat(all.get("changes").number()).isEqualTo(503);
        assertThat(buckets).extracting(bucket -> bucket.get("changes").number()).containsExactly(500L, 3L);
        assertThat(buckets.get(0).get("event_to_stored").isNull()).isTrue();
        assertThat(buckets.get(1).get("event_to_ingestion").get("median_us").number())
                .isEqualTo(7000);
        assertThat(buckets.get(1).get("event_to_ingestion").get("max_us").number())
                .isEqualTo(900_000);
        Instant stored = Instant.parse(
                pod.history("customers", 3).get(0).get("stored_time").text());
        assertThat(buckets.get(1).get("event_to_stored").get("max_us").number())
                .isEqualTo(Micros.of(stored) - Micros.of(at(3)));
        assertThat(stored)
                .isBetween(
                        Instant.parse(buckets.get(1).get("start").text()),
                        Instant.parse(buckets.get(1).get("end").text()));

        JsonValue tail = traffic(3);
        assertThat(tail.get("estimated").value()).isEqualTo(true);
        assertThat(tail.get("changes").number()).isBetween(4L, 200L);
        assertThat(tail.get("start").text())
                .isEqualTo(
                        pod.history("customers", 599).get(0).get("stored_time").text());
    }

    @Test
    void changesOfOneInstantEachHaveTheirOwnBeforeAndAfter() {
        pod.push(
                payment("r", 1, 1, 1, "1.00", "pending"),
                payment("u", 2, 1, 1, "2.00", "pending").atPosition(20));
        ReadTime earlier =
                TestPod.when(pod.features("account", 1, null).get("receipt").text());
        pod.push(payment("u", 2, 1, 1, "3.00", "pending").atPosition(21), Event.truncate("payments", 30));

        assertThat(changes(1, ReadTime.LATEST, 0)).containsExactly("r null 1.00");
        assertThat(changes(2, ReadTime.LATEST, 0)).containsExactly("u 1.00 2.00", "u 2.00 3.00");
        assertThat(changes(2, ReadTime.LATEST, 1)).containsExactly("u 2.00 3.00");
        assertThat(changes(2, earlier, 0)).containsExactly("u 1.00 2.00");
        assertThat(changes(3, ReadTime.LATEST, 0)).isEmpty();
        assertThat(changes(30, ReadTime.LATEST, 0)).containsExactly("t 3.00 null");
    }

    private static List<String> changes(long seconds, ReadTime when, int skipped) {
        return TestPod.wire(
                        new RowChanges(pod.services().store(), pod.services().snapshots())
                                .at("payments", List.of("1"), Micros.of(at(seconds)), when, skipped, 10))
                .get("changes")
                .items()
                .stream()
                .map(change -> change.get("op").text() + " "
                        + change.get("before").get("amount").text() + " "
                        + change.get("after").get("amount").text())
                .toList();
    }

    @Test
    void receiptIsDescribedOnlyIfThisStoreIssuedIt() {
        ProjectOutline outline = new ProjectOutline(pod.services().snapshots());
        Receipt own =
                Receipt.parse(pod.features("account", 1, at(5)).get("receipt").text());

        assertThat(Json.members(outline.receipt(own.toString())))
                .containsEntry("as_of", at(5).toString())
                .containsEntry("time", "instant")
                .containsEntry("batch", own.number());
        assertThatThrownBy(() -> outline.receipt(new Receipt(
                                own.storeId() + 1,
                                own.number(),
                                own.storedMicros(),
                                own.definitionId(),
                                own.time(),
                                0,
                                null)
                        .toString()))
                .hasMessageContaining("another store");
    }
}
