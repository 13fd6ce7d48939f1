package dev.stichtag.feature;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.lineage.Lineage;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.search.SearchQuery;
import dev.stichtag.server.Services;
import dev.stichtag.server.console.RowChanges;
import dev.stichtag.value.Micros;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Eleven items of a megabyte are more than a page holds. */
class LargePagesTest {
    private static final int ITEMS = 11;
    private static final int MEGABYTE = 1 << 20;
    private static final List<Integer> ALL = IntStream.range(0, ITEMS).boxed().toList();

    private static TestPod test;
    private static Services.Reads reads;

    private static String large(int number) {
        return number + " " + "x".repeat(MEGABYTE);
    }

    private static int number(JsonValue large) {
        assertThat(large.text()).hasSizeGreaterThan(MEGABYTE);
        return Integer.parseInt(large.text().substring(0, large.text().indexOf(' ')));
    }

    @BeforeAll
    static void start(@TempDir Path folder) {
        test = TestPod.start(ProjectFolder.bank(folder)
                .settings("indexes: {shops: {table: payments, text: [counterparty]}}")
                .view("memo", """
                        table: payments
                        entity: account_id
                        time: booked_at
                        features:
                          newest: last(memo)
                          daily: {value: max(memo), tumbling: 1d}
                        """));
        reads = test.services().reads();
        for (int i : ALL) {
            test.push(
                    payment("c", i, 10 + i, 1, "1.00", "settled")
                            .with("memo", large(i))
                            .with("booked_at", at(0).minus(Duration.ofDays(ITEMS - i)))
                            .inTransaction(7),
                    Event.customer("u", 100 + i, 1, "low")
                            .with("notes", large(i))
                            .committed(at(100)));
        }
        test.vouch(at(200));
    }

    @AfterAll
    static void stop() {
        test.close();
    }

    /** Follows the pages to their end. */
    private static List<JsonValue> items(String list, String cursor, Function<@Nullable String, Object> page) {
        List<JsonValue> items = new ArrayList<>();
        String after = null;
        do {
            JsonValue answer = TestPod.wire(page.apply(after));
            assertThat(answer.get(list).items()).hasSizeBetween(1, 8);
            items.addAll(answer.get(list).items());
            after = (String) answer.get(cursor).value();
        } while (after != null);
        return items;
    }

    private static long skipped(@Nullable String after) {
        return after == null ? 0 : Long.parseLong(after);
    }

    private static @Nullable Long micros(@Nullable String instant) {
        return instant == null ? null : Micros.of(Instant.parse(instant));
    }

    @Test
    void rowsAndHitsComeWholeAndOnce() {
        assertThat(items("rows", "next", after -> reads.rows().page("payments", ReadTime.LATEST, after, 1000)))
                .map(row -> number(row.get("values").get("memo")))
                .isEqualTo(ALL);
        assertThat(items(
                        "hits",
                        "next",
                        after -> test.services()
                                .search()
                                .answer(
                                        "shops",
                                        new SearchQuery(
                                                "shop",
                                                SearchQuery.Mode.TEXT,
                                                Map.of(),
                                                ReadTime.LATEST,
                                                after,
                                                1000))))
                .map(hit -> number(hit.get("values").get("memo")))
                .containsExactlyInAnyOrderElementsOf(ALL);
    }

    @Test
    void versionsAndChangesComeWholeAndOnce() {
        assertThat(items(
                        "versions",
                        "next",
                        after ->
                                reads.rows().history("customers", List.of("1"), ReadTime.LATEST, skipped(after), 1000)))
                .map(version -> number(version.get("values").get("notes")))
                .isEqualTo(ALL);
        RowChanges changes =
                new RowChanges(test.services().store(), test.services().snapshots());
        assertThat(items(
                                "changes",
                                "next",
                                after -> changes.at(
                                        "customers",
                                        List.of("1"),
                                        Micros.of(at(100)),
                                        ReadTime.LATEST,
                                        skipped(after),
                                        1000))
                        .subList(1, ITEMS))
                .map(change -> number(change.get("before").get("notes")))
                .isEqualTo(ALL.subList(0, ITEMS - 1));
        assertThat(items(
                        "changes",
                        "next",
                        after -> reads.transactionImpact().of("bank", "7", ReadTime.LATEST, skipped(after), 1000)))
                .map(change -> number(change.get("after").get("memo")))
                .isEqualTo(ALL);
    }

    @Test
    void unchangedValueComesFromALargeRecordOfAnEarlierPage() {
        String unchanged = "__debezium_unavailable_value";
        test.push(
                Event.customer("c", 301, 2, "low").with("notes", large(1)),
                Event.customer("u", 302, 2, "low").with("notes", large(2)),
                Event.customer("u", 303, 2, "medium").with("notes", unchanged),
                Event.customer("u", 304, 2, "high").with("notes", unchanged));

        JsonValue last = TestPod.wire(reads.rows().history("customers", List.of("2"), ReadTime.LATEST, 3, 1));
        assertThat(number(last.get("versions").items().get(0).get("values").get("notes")))
                .isEqualTo(2);
        assertThat(TestPod.caveats(last)).isEmpty();
        assertThat(number(test.rows("customers", null).get("2").get("notes"))).isEqualTo(2);
    }

    @Test
    void lineageAndWindowsComeWholeAndOnce() {
        Serving.Request newest = new Serving.Request("memo", view -> List.of("1"), List.of("newest"));
        assertThat(items(
                        "changes",
                        "next",
                        after -> reads.lineage()
                                .of(newest, ReadTime.LATEST, new Lineage.Page(1000, skipped(after), 0L))))
                .map(change -> number(change.get("value")))
                .isEqualTo(ALL);
        assertThat(items(
                        "timeline",
                        "earlier",
                        before -> reads.lineage()
                                .of(newest, ReadTime.LATEST, new Lineage.Page(1000, ITEMS, micros(before)))))
                .map(step -> number(step.get("new_value")))
                .containsExactlyInAnyOrderElementsOf(ALL);
        assertThat(items(
                        "windows",
                        "next",
                        before -> reads.windows()
                                .windows("memo", List.of("1"), "daily", ReadTime.LATEST, micros(before), 1000)))
                .map(window -> number(window.get("value")))
                .containsExactlyInAnyOrderElementsOf(ALL);
        assertThat(items(
                        "late_changes",
                        "next",
                        after -> reads.windows().lateChanges("memo", "daily", ReadTime.LATEST, skipped(after), 1000)))
                .map(late -> number(late.get("value")))
                .containsExactlyInAnyOrderElementsOf(ALL);
    }

    @Test
    void rowTakesALargeUnchangedValueFromItsFormerKey(@TempDir Path folder) {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            pod.push(
                    Event.customer("c", 1, 1, "low").with("notes", large(7)),
                    Event.delete("customers", 2, 1),
                    Event.customer("c", 2, 2, "low").with("notes", "__debezium_unavailable_value"));
            assertThat(number(pod.rows("customers", null).get("2").get("notes")))
                    .isEqualTo(7);
            assertThat(number(pod.history("customers", 2).get(0).get("values").get("notes")))
                    .isEqualTo(7);
        }
    }
}
