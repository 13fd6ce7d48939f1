package dev.stichtag.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.StoredDeltas;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.ingest.OutcomeCounts;
import dev.stichtag.model.Seeds;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.Store;
import dev.stichtag.value.ByteWriter;
import dev.stichtag.value.Micros;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A row with many versions is read in excerpts. They must give what its whole history gives. */
class BusyRowTest {
    private static final String KEY = "1";
    private static final String UNCHANGED = "__debezium_unavailable_value";

    @TempDir
    Path folder;

    private TestPod pod;
    private Store store;
    private StoredTable table;

    private void start(ProjectFolder project) {
        pod = TestPod.start(project);
        store = pod.services().store();
        table = pod.services().catalog().table("payments");
    }

    @AfterEach
    void stop() {
        pod.close();
    }

    private static Event update(int n) {
        return Event.payment(n == 1 ? "c" : "u", n, 1, 1, n + ".00", "settled").with("memo", "note " + n);
    }

    /** Mostly updates, among deletes, truncates, snapshots, unchanged values, shared transactions and clocks that step back. */
    private static List<Event> troubled(Random random) {
        List<Event> events = new ArrayList<>();
        for (int n = 1; n <= 600; n++) {
            int kind = random.nextInt(120);
            Event plain = update(n).with("account_id", 1 + random.nextInt(20) / 19);
            events.add(
                    switch (kind) {
                        case 0 -> Event.delete("payments", n, 1);
                        case 1 -> Event.payment("c", n, 1, 1, "0.50", "pending");
                        case 2 -> random.nextBoolean() ? Event.truncate("payments", n) : plain;
                        case 3 -> Event.payment("r", n, 1, 2, "0.25", "settled");
                        case 4, 5, 6, 7 -> plain.with("counterparty", UNCHANGED);
                        case 8, 9, 10 -> plain.committed(Event.at(n - 1 - random.nextInt(4)));
                        case 11, 12 -> plain.committed(Event.at(n - 1)).inTransaction(n - 1);
                        case 13 -> plain.ingested(Event.at(n + random.nextInt(100)));
                        default -> plain;
                    });
        }
        return events;
    }

    static Stream<Arguments> deliveries() {
        return Seeds.all()
                .boxed()
                .flatMap(seed -> Stream.of("shuffled", "reversed", "late").map(order -> Arguments.of(order, seed)));
    }

    @ParameterizedTest(name = "{0}, seed {1}")
    @MethodSource("deliveries")
    void deltasPagesAndRowsEqualThoseOfTheWholeHistoryInAnyOrderOfArrival(String order, long seed) {
        Random random = new Random(seed);
        start(ProjectFolder.bank(folder));
        List<Event> events = troubled(random);
        switch (order) {
            case "shuffled" -> Collections.shuffle(events, random);
            case "reversed" -> Collections.reverse(events);
            default -> IntStream.range(0, 25).forEach(i -> events.add(events.remove(random.nextInt(500))));
        }
        IntStream.range(0, 10).forEach(i -> events.add(events.get(random.nextInt(600))));
        List<Outcome> outcomes = new ArrayList<>();
        while (outcomes.size() < events.size()) {
            int from = outcomes.size();
            outcomes.addAll(pod.push(events.subList(
                            from, Math.min(events.size(), from + 1 + random.nextInt(from < 570 ? 40 : 3)))
                    .toArray()));
        }
        assertThat(OutcomeCounts.NONE.plus(outcomes)).isEqualTo(new OutcomeCounts(610, 600, 10, 0, 0, 0));

        long newest = KnownAt.newest(store);
        for (long known : new long[] {newest, newest - random.nextInt(15)}) {
            assertDeltas(known);
            assertReads(known, random);
        }
    }

    private List<Version> whole() {
        return store.await(new HistoryRecords(store, table).all(List.of(KEY))).get(KEY);
    }

    private VersionOrder ranking(long known) {
        return store.await(VersionOrder.load(store, table)).knownBy(known);
    }

    private void assertDeltas(long known) {
        EntityIndex index = store.batch(
                        batch -> batch.await(new EntityIndexes(store, new Catalogs(store)).live(batch, table.id())))
                .get(0)
                .entityIndex();
        Map<List<Object>, Integer> signs = new HashMap<>();
        for (Step step : new Timelines(table.contract(), ranking(known), create -> List.of()).steps(whole(), known)) {
            index.deltasOf(
                    KEY,
                    step,
                    new ByteWriter(),
                    (entity, delta) -> signs.merge(List.of(entity, delta.takeBack()), -1, Integer::sum));
        }
        assertThat(signs).hasSizeGreaterThan(300);
        StoredDeltas.of(store, index.id()).stream()
                .filter(entry -> entry.number() <= known)
                .forEach(entry -> signs.merge(
                        List.of(entry.entity(), entry.delta().takeBack()),
                        entry.delta().sign(),
                        Integer::sum));
        signs.values().removeIf(sign -> sign == 0);
        assertThat(signs).isEmpty();
    }

    private void assertReads(long known, Random random) {
        Timelines timelines = new Timelines(table.contract(), ranking(known), create -> List.of());
        List<Step> listed = new KeyHistory(
                        table, new HistoryRecords(store, table), ranking(known), timelines, known, (key, read) -> {})
                .of(whole());
        HistoryReader reader = new HistoryReader(store, table, known);
        List<Step> paged = new ArrayList<>();
        for (List<Step> page = reader.history(KEY, null, 30, Long.MAX_VALUE);
                !page.isEmpty();
                page = reader.history(KEY, Provenance.idOf(KEY, page.get(page.size() - 1)), 30, Long.MAX_VALUE)) {
            paged.addAll(page);
        }
        assertThat(paged).isEqualTo(listed);
        List<Step> steps = timelines.steps(whole(), known);
        for (int i = 0; i < 15; i++) {
            Step step = listed.get(random.nextInt(listed.size()));
            long micros = step.version().change().eventMicros();
            ChangeId id = Provenance.idOf(KEY, step);
            assertThat(Optional.ofNullable(reader.stepsAt(List.of(KEY), micros).get(KEY))
                            .map(Step::after))
                    .isEqualTo(steps.stream()
                            .filter(each -> each.atMicros() <= micros)
                            .reduce((earlier, later) -> later)
                            .map(Step::after));
            assertThat(reader.committedAt(KEY, micros))
                    .isEqualTo(listed.stream()
                            .filter(each -> each.version().change().eventMicros() == micros)
                            .toList());
            if (id.seq() > 0) {
                assertThat(reader.outlinesOf(List.of(id))).isEqualTo(Map.of(id, step));
            }
        }
    }

    @Test
    void rowWithMoreVersionsThanAPageIsReadInSmallPartsAndIndexedInSlices() {
        ProjectFolder project = ProjectFolder.bank(folder);
        start(project);
        int count = 21_000;
        for (int from = 0; from < count; from += 3000) {
            pod.push(IntStream.rangeClosed(from + 1, from + 3000)
                    .filter(n -> n != 500)
                    .mapToObj(BusyRowTest::update)
                    .toArray());
        }
        pod.push(update(500));
        pod.push(Event.truncate("payments", count + 1), Event.payment("c", count + 2, 1, 1, "3.00", "settled"));

        Excerpt.Focus focus =
                new Excerpt.Focus(KEY, count, List.of(TimeOrder.before(Micros.of(Event.at(9000)))), false);
        assertThat(store.await(Excerpt.at(
                        new HistoryRecords(store, table), ranking(Long.MAX_VALUE), focus, List.of(), change -> false)))
                .hasSizeBetween(2, 40);
        assertThat(Stream.of(499, 500, count, count + 1, count + 2)
                        .map(n -> pod.value("account", 1, "balance", Event.at(n))))
                .containsExactly("499.00", "500.00", "21000.00", "0.00", "3.00");

        project.view("memos", "table: payments\nentity: account_id\nfeatures: {ids: sum(id)}")
                .settings("indexes: {states: {table: payments, text: [status]}}\n");
        try (TestPod next = TestPod.start(project.load(), pod.storeUrl())) {
            await().until(() -> !next.services().definitions().isBuilding());
            int rebuilt = next.services()
                    .definitions()
                    .serving()
                    .views()
                    .get("account")
                    .entityIndexId();
            Function<Integer, List<String>> withoutId = id -> StoredDeltas.described(store, id).stream()
                    .map(delta -> delta.replace(" id=1,", ""))
                    .toList();
            assertThat(rebuilt).isNotEqualTo(1);
            assertThat(withoutId.apply(rebuilt)).isEqualTo(withoutId.apply(1));
            await().ignoreExceptions()
                    .untilAsserted(() -> assertThat(
                                    Stores.query(
                                            pod.storeUrl(),
                                            "SELECT count(*), count(*) FILTER (WHERE until_us IS NULL) FROM stichtag.documents_1 WHERE end_number IS NULL"))
                            .containsExactly((count + 1) + "|1"));
        }
    }

    @Test
    void polledRowNeedsOnlyItsNewestReading() {
        start(ProjectFolder.bank(folder));
        pod.push(IntStream.rangeClosed(1, 300)
                .mapToObj(n -> Event.payment("r", n, 1, 1, n + ".00", "settled"))
                .toArray());

        Change next = whole().get(299).change();
        assertThat(ChangeBounds.anchor(
                        whole().subList(0, 299), List.of(next), ranking(Long.MAX_VALUE), change -> false))
                .isEqualTo(298);
        pod.push(
                Event.payment("r", 150, 1, 1, "0.10", "settled")
                        .committed(Event.at(150).plusMillis(500)),
                Event.payment("r", 301, 1, 1, "301.00", "settled"));
        pod.push(Event.payment("r", 302, 1, 1, "302.00", "settled"));
        assertDeltas(KnownAt.newest(store));
        assertReads(KnownAt.newest(store), new Random(1));
    }
}
