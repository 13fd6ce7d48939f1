package dev.stichtag.feature;

import static dev.stichtag.harness.Event.at;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.training.TrainingSet;
import dev.stichtag.feature.training.TrainingSetSpec;
import dev.stichtag.files.ReadOptions;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.value.Fields;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The account 0000000005 has a posting, and 0000000006 and AB have none. */
class UnknownEntityTest {
    private static final String CONTRACTS = """
            apiVersion: v3.1.0
            kind: DataContract
            version: 1.0.0
            schema:
              - name: accounts
                physicalName: public.accounts
                properties: [{name: id, physicalType: varchar(10), primaryKey: true}, {name: holder, physicalType: text}]
              - name: tills
                physicalName: public.tills
                properties: [{name: id, physicalType: citext, primaryKey: true}]
              - name: postings
                physicalName: public.postings
                relationships: [{from: postings.till, to: tills.id}, {from: postings.free, to: elsewhere.id}]
                properties:
                  - {name: id, physicalType: int, primaryKey: true}
                  - {name: account, physicalType: varchar(10), relationships: [{to: accounts.id}]}
                  - {name: till, physicalType: citext}
                  - {name: free, physicalType: varchar(10)}
            """;

    @TempDir
    static Path folder;

    private static TestPod pod;

    @BeforeAll
    static void start() {
        String view = "{table: postings, entity: %s, lookups: {%s}, features: {n: count(*)}}";
        pod = TestPod.start(new ProjectFolder(folder)
                .source("")
                .with("contracts/bank/all.odcs.yaml", CONTRACTS)
                .view("account", view.formatted("account", ""))
                .view("till", view.formatted("till", ""))
                .view("free", view.formatted("free", ""))
                .view("looked_up", view.formatted("free", "a: {table: accounts, key: free}"))
                .view("holder", view.formatted("a.holder", "a: {table: accounts, key: account}")));
        for (String id : List.of("0000000005", "0000000006", "AB")) {
            pod.push(Event.of("accounts", "c", 1, 0, Fields.of("id", id).and("holder", "of " + id)));
        }
        pod.push(
                Event.of("tills", "c", 1, 0, Fields.of("id", "North")),
                Event.of(
                        "postings",
                        "c",
                        2,
                        1,
                        Fields.of("id", 1)
                                .and("account", "0000000005")
                                .and("till", null)
                                .and("free", "x")));
        pod.vouch(at(9));
    }

    @AfterAll
    static void stop() {
        pod.close();
    }

    @ParameterizedTest
    @CsvSource({
        "account, 0000000005, false",
        "account, 0000000006, false",
        "account, 5, true",
        "till, NORTH, false",
        "till, South, true",
        "free, x, false",
        "free, 0000000006, true",
        "looked_up, x, false",
        "looked_up, 0000000006, false",
        "looked_up, 5, true",
        "holder, of AB, false",
        "holder, nobody, true"
    })
    void entityIsUnknownIfItsOwnTableHasNeverHeldIt(String view, String entity, boolean unknown) {
        assertThat(TestPod.caveats(pod.features(view, entity, at(1))))
                .isEqualTo(unknown ? List.of("unknown_entity") : List.of());
    }

    @Test
    void receiptKeepsTheCaveatOnceTheEntityHasArrived() {
        String receipt = pod.features("account", "7", null).get("receipt").text();
        pod.push(Event.of("accounts", "c", 20, 0, Fields.of("id", "7").and("holder", null)));

        assertThat(TestPod.caveats(pod.features("account", "7", null))).isEmpty();
        assertThat(TestPod.caveats(pod.features("account", "7", receipt))).containsExactly("unknown_entity");
    }

    @ParameterizedTest
    @CsvSource({
        "5, leading zeros",
        "5.0, leading zeros",
        "'AB ', blanks",
        "ab, letter case",
        "#N/A, missing values",
        "99, another column"
    })
    void trainingSetCountsTheLabelsThatMatchNothingAndNamesTheCause(String entity, String cause) throws IOException {
        Path labels = Files.writeString(
                folder.resolve("labels.csv"),
                "account,as_of\n" + ("\"" + entity + "\"," + at(5) + "\n").repeat(4) + "0000000006," + at(5) + "\n");
        TrainingSetSpec spec = new TrainingSetSpec(
                List.of("account"),
                Map.of(),
                Map.of(),
                Map.of(),
                null,
                null,
                null,
                new ReadOptions(null, null),
                DecimalForm.STRING,
                null);
        try (TrainingSet set = pod.services().reads().trainingSets().open(labels, spec)) {
            assertThat(set.next())
                    .map(row -> row.get(3))
                    .containsExactly("unknown_entity", "unknown_entity", "unknown_entity", "unknown_entity", null);
            JsonValue report = TestPod.wire(set.unmatched().get(0));
            assertThat(report.get("labels").number()).isEqualTo(4);
            assertThat(report.get("examples").items()).map(JsonValue::text).containsExactly(entity);
            assertThat(report.get("likely_cause").text()).contains(cause);
        }
    }
}
