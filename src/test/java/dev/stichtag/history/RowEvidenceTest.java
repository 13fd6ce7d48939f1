package dev.stichtag.history;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.source.database.Contracts;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a record says of its row beyond the key and the position. */
class RowEvidenceTest {
    private TestPod pod;

    @BeforeEach
    void start(@TempDir Path folder) {
        pod = TestPod.start(ProjectFolder.bank(folder)
                .with(
                        "contracts/bank/curves.odcs.yaml",
                        Contracts.text("public.curves", Map.of("id", "int", "rates", "numeric[]"), List.of("id"))));
    }

    @AfterEach
    void stop() {
        pod.close();
    }

    private static String line(Event event, Fields envelope) {
        return Json.write(
                Fields.of("topic", event.topic()).and("key", event.key()).and("payload", envelope));
    }

    private static String inPartition(String table, Event event) {
        Fields envelope = event.envelope();
        return line(
                event,
                envelope.and(
                        "source",
                        Fields.copyOf(Json.object(envelope.get("source"))).and("table", table)));
    }

    private List<String> caveats(@Nullable Object asOf) {
        return TestPod.caveats(pod.features("account", 1, asOf));
    }

    private String balance(@Nullable Object asOf) {
        return pod.value("account", 1, "balance", asOf);
    }

    @Test
    void beforeImageThatContradictsOurRowIsACaveatUntilTheMissingChangeArrives() {
        Event first = payment("c", 1, 1, 1, "1.00", "settled");
        Event second = payment("u", 5, 1, 1, "2.00", "settled");
        pod.push(first, payment("u", 9, 1, 1, "3.00", "settled").following(second));
        pod.vouch(at(10));
        String receipt = pod.features("account", 1, at(6)).get("receipt").text();

        assertThat(List.of(caveats(at(1)), caveats(at(6)))).containsExactly(List.of(), List.of("inconsistent_changes"));
        pod.push(second.following(first));
        assertThat(List.of(caveats(at(6)), caveats(null))).containsOnly(List.of());
        assertThat(caveats(receipt)).containsExactly("inconsistent_changes");
    }

    /** {@code UPDATE payments SET id = id + 1} under a deferrable key gives each id to its next row before it is free. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3})
    void keyThatIsUniqueOnlyAtCommitMayPassFromRowToRow(int seed) {
        List<Event> events = new ArrayList<>();
        for (int id = 1; id <= 3; id++) {
            events.add(payment("c", id, id, 1, id + ".00", "settled"));
            events.add(payment("d", 10, id, 1, id + ".00", "settled").atPosition(10 + id));
            events.add(payment("c", 10, id + 1, 1, id + ".00", "settled").atPosition(10 + id));
        }
        Collections.shuffle(events, new Random(seed));
        events.forEach(event -> assertThat(pod.push(event)).containsExactly(Outcome.APPLIED));

        assertThat(pod.rows("payments", null).entrySet())
                .map(row -> row.getKey() + " " + row.getValue().get("amount"))
                .containsExactly("2 1.00", "3 2.00", "4 3.00");
        assertThat(balance(null)).isEqualTo("6.00");
        assertThat(caveats(null)).isEmpty();
    }

    @Test
    void shardsThatShareAKeyAreACaveatWhileBothRowsLive() {
        pod.push(
                inPartition("payments_a", payment("c", 1, 1, 1, "1.00", "settled")),
                inPartition("payments_b", payment("c", 3, 1, 1, "2.00", "settled")),
                inPartition("payments_b", Event.delete("payments", 5, 1)));
        pod.vouch(at(10));

        assertThat(List.of(caveats(at(2)), caveats(at(4)), caveats(at(6))))
                .containsExactly(List.of(), List.of("inconsistent_changes"), List.of());
        assertThat(balance(at(6))).isEqualTo("1.00");
    }

    @Test
    void truncateOfAPartitionLeavesInDoubtARowWhosePartitionIsNotKnown() {
        pod.push(
                payment("r", 1, 1, 1, "1.00", "settled"),
                inPartition("payments_a", payment("c", 2, 2, 1, "2.00", "settled")),
                inPartition("payments_a", Event.truncate("payments", 3)));

        assertThat(balance(null)).isEqualTo("1.00");
        assertThat(caveats(null)).containsExactly("inconsistent_changes");
    }

    @Test
    void bareTombstoneOfAFlattenedStreamDeletesItsRowAtAnUnknownTime() {
        Event created = payment("c", 1, 1, 1, "1.00", "settled");
        Fields record = Fields.of("topic", created.topic()).and("key", created.key());
        Fields row = Fields.copyOf(created.row())
                .and("__op", "c")
                .and("__lsn", 1)
                .and("__source_ts_ms", at(1).toEpochMilli());
        pod.push(
                Json.write(Fields.copyOf(record).and("ts", at(2).toEpochMilli()).and("payload", row)),
                Json.write(record.and("ts", at(8).toEpochMilli()).and("payload", null)));
        pod.vouch(at(10));

        assertThat(List.of(balance(at(5)), balance(at(8)))).containsExactly("1.00", "0.00");
        assertThat(List.of(caveats(at(5)), caveats(at(8)))).containsExactly(List.of("inconsistent_changes"), List.of());
    }

    @Test
    void nullInPlaceOfAValueThatMayBeUnchangedIsUnknownUnlessTheRecordProvesIt() {
        Event filled = Event.of("curves", "c", 1, 1, Fields.of("id", 1).and("rates", List.of("1.5")));
        Event emptied = Event.of("curves", "u", 2, 1, Fields.of("id", 1).and("rates", null));
        Event other = filled.with("id", 2);
        pod.push(filled, emptied, other, emptied.with("id", 2).following(other));

        assertThat(List.of("1", "2"))
                .map(key -> TestPod.wire(pod.services().reads().rows().row("curves", List.of(key), TestPod.when(null))))
                .allSatisfy(row -> assertThat(row.get("values").get("rates")).matches(JsonValue::isNull))
                .map(TestPod::caveats)
                .containsExactly(List.of("unavailable_value"), List.of());
    }
}
