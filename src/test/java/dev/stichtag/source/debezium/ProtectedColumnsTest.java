package dev.stichtag.source.debezium;

import static dev.stichtag.ingest.Outcome.APPLIED;
import static dev.stichtag.ingest.Outcome.DUPLICATE;
import static dev.stichtag.ingest.Outcome.QUARANTINED;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.project.Project;
import dev.stichtag.project.yaml.Mistake;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.server.console.RowChanges;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProtectedColumnsTest {
    private static final String KEY = "0123456789abcdef0123456789abcdef";
    private static final String NUMBER = "4111111111111111";
    private static final String PIN = "pin-73519046";

    /** From {@code printf %s NUMBER | openssl dgst -sha256 -hmac KEY}. */
    private static final String HASH = "hmac:7b7e6cb2715c7b1c37110f035123abd3";

    private static final String OPTIONS = "{hash: [number], drop: [pin], hash_key: '${HASH_KEY}'}";
    private static final String NUMBER_COLUMN = "number varchar(19) | logicalTypeOptions: {pattern: '^[0-9]+$'}";
    private static final String PIN_COLUMN = "pin text | required: true, logicalTypeOptions: {minLength: 4}";
    private static final String CREDIT_COLUMN = "credit int | logicalTypeOptions: {minimum: 0}";

    private final Logs logs = new Logs();
    private ProjectFolder project;
    private TestPod pod;
    private String store;

    @BeforeEach
    void writeProject(@TempDir Path folder) {
        project = new ProjectFolder(folder);
        version("1.0.0", "id bigint", NUMBER_COLUMN, PIN_COLUMN, CREDIT_COLUMN);
        options(OPTIONS);
    }

    @AfterEach
    void stop() {
        logs.close();
        if (pod != null) {
            pod.close();
        }
    }

    private void version(String version, String... columns) {
        project.with(
                "contracts/bank/cards-" + version + ".odcs.yaml",
                ContractTexts.of("cards", "public.cards", version, List.of(columns)));
    }

    private void options(String options) {
        project.with(
                "stichtag.yaml", "sources: {bank: {kind: postgres, topic_prefix: bank}}\ntables:\n  cards: " + options);
    }

    private void serve() {
        serve(KEY);
    }

    private void serve(String key) {
        if (pod != null) {
            pod.close();
            pod = null;
        }
        if (store == null) {
            store = Stores.migrated();
        }
        pod = TestPod.start(project.load(Map.of("HASH_KEY", key)), store);
    }

    private static Event card(long seconds) {
        return Event.of(
                "cards",
                "c",
                seconds,
                seconds,
                Fields.of("id", seconds).and("number", NUMBER).and("pin", PIN).and("credit", 1L));
    }

    private String row(long id) {
        return pod.rows("cards", null).get(Long.toString(id)).text();
    }

    private long release() {
        return pod.services()
                .quarantineReplay()
                .release(new QuarantineReader.Selection(null, null, null), "test", null)
                .decided();
    }

    private List<String> traces() {
        return Traces.found(Traces.ofTables(store) + logs, List.of(NUMBER, PIN));
    }

    private List<String> mistakes(Map<String, String> environment) {
        Mistakes mistakes = new Mistakes();
        Project.read(project.path(), environment, mistakes);
        return mistakes.errors().stream().map(Mistake::toString).toList();
    }

    /** The values in every place where a record can have them, in records with every kind of fault. */
    private List<Outcome> pushEverywhere() {
        Fields verbose = card(2).with("credit", -1L).envelope().and("before", card(2).row());
        requireNonNull(Json.object(verbose.get("source"))).put("query", "INSERT … '" + NUMBER + "'");
        Fields schema = Fields.of(
                "fields",
                List.of(Fields.of("field", "pin").and("type", "string").and("default", PIN)));
        Fields flattened = Fields.copyOf(card(3).with("credit", -1L).row())
                .and("__op", "c")
                .and("__lsn", 3L)
                .and("__source_ts_ms", 1000L);
        Observation polled = new Observation("bank", "public.cards", Origin.POLL, 5_000_000, null);
        List<Outcome> outcomes = new ArrayList<>(pod.push(
                card(1).with("copy", NUMBER),
                card(1).with("credit", 2L),
                Json.write(Fields.of("topic", "bank.public.cards")
                        .and("headers", Map.of("__debezium.oldkey", NUMBER))
                        .and("key", Map.of("number", NUMBER))
                        .and("payload", verbose)),
                Json.write(Fields.of("topic", "bank.public.cards")
                        .and("payload", Fields.of("schema", schema).and("payload", flattened))),
                card(4).with("number", Long.valueOf(NUMBER)),
                card(5).without("pin").with("code", PIN),
                Json.write(Fields.of("topic", "bank.public.cards").and("payload", "{\"pin\": \"" + PIN)),
                "{\"" + NUMBER + "\": 1, \"" + NUMBER + "\": 2}"));
        outcomes.addAll(pod.services()
                .writer()
                .observe(
                        List.of(
                                polled.present(Map.of("id", "6", "number", NUMBER, "pin", PIN, "credit", "1")),
                                polled.present(Map.of("id", "7", "number", NUMBER, "pin", PIN, "credit", "-1"))),
                        ChangeWriter.NOTHING_MORE));
        return outcomes;
    }

    @Test
    void valuesReachNoTableAndNoLogByAnyWay() {
        options(OPTIONS.replace("{hash", "{undeclared: keep, hash"));
        serve();

        assertThat(pushEverywhere()).filteredOn(APPLIED::equals).hasSize(2);

        assertThat(Stores.query(store, "SELECT cause FROM stichtag.quarantine"))
                .containsExactlyInAnyOrder(
                        "conflict",
                        "key_changed",
                        "rule",
                        "column_retyped",
                        "column_gone",
                        "unreadable",
                        "unreadable",
                        "rule");
        assertThat(release()).isZero();
        assertThat(logs.toString()).contains("Quarantined");
        assertThat(traces()).isEmpty();
        assertThat(row(1)).isEqualTo("{\"id\":1,\"number\":\"" + HASH + "\",\"pin\":null,\"credit\":1}");
        assertThat(row(6)).contains(HASH);
    }

    @Test
    void searchFindsTheValuesOfAnUnprotectedTable() {
        options("{}");
        serve();

        pod.push(card(1).with("credit", -1L));

        assertThat(traces()).containsExactly(NUMBER, PIN);
    }

    @Test
    void rulesJudgeTheRealValueAlsoAtARelease() {
        serve();

        assertThat(pod.push(
                        card(1).with("number", "4111-1111"),
                        card(2).with("pin", "123"),
                        card(3).with("pin", null),
                        card(4)))
                .containsExactly(QUARANTINED, QUARANTINED, QUARANTINED, APPLIED);
        assertThat(release()).isZero();
    }

    @Test
    void releasedChangeIsHashedOnceAndEqualsItsRedelivery() {
        serve();
        Event refused = card(1).with("credit", -1L);
        pod.push(refused);

        version("1.1.0", "id bigint", NUMBER_COLUMN, PIN_COLUMN, "credit int");
        serve();

        await().until(() -> pod.rows("cards", null).containsKey("1"));
        assertThat(row(1)).contains(HASH);
        assertThat(pod.push(refused)).containsExactly(DUPLICATE);
    }

    @Test
    void renamedColumnStaysProtectedAndLosesNothing() {
        serve();
        assertThat(pod.push(card(1).without("number").with("pan", NUMBER))).containsExactly(QUARANTINED);

        version(
                "2.0.0",
                "id bigint",
                "pan varchar(19) | customProperties: [{property: renamedFrom, value: number}]",
                PIN_COLUMN,
                CREDIT_COLUMN);
        serve();
        pod.push(card(2).without("number").with("pan", NUMBER));

        await().until(() -> pod.rows("cards", null).containsKey("1"));
        assertThat(List.of(row(1), row(2))).allMatch(row -> row.contains("\"pan\":\"" + HASH));
        assertThat(traces()).isEmpty();
    }

    @Test
    void columnThatLeftTheContractCannotComeBackUndeclared() {
        version("2.0.0", "id bigint", NUMBER_COLUMN, CREDIT_COLUMN);
        serve();

        assertThat(pod.push(card(1), card(2).without("pin").with("code", PIN))).containsOnly(APPLIED);
        assertThat(traces()).isEmpty();
    }

    @Test
    void undeclaredColumnsAreDroppedUnlessTheTableSaysKeep() {
        options(OPTIONS.replace("{hash", "{undeclared: keep, hash"));
        serve();
        pod.push(card(1).with("remark", "kept for later"));
        options(OPTIONS);
        serve();
        pod.push(
                card(2).with("remark", "never stored"),
                card(3).with("remark", "never stored").with("credit", -1L));

        assertThat(Traces.found(Traces.ofTables(store), List.of("kept for later", "never stored")))
                .containsExactly("kept for later");
    }

    @ParameterizedTest
    @ValueSource(strings = {"varchar(16)", "bigint", "numeric(19,0)", "uuid", "bytea"})
    void hashIsAKeyAndAnEntity(String type) {
        version("1.0.0", "id " + type, PIN_COLUMN, CREDIT_COLUMN);
        options("{hash: id, hash_key: '${HASH_KEY}'}");
        project.view("card", "{table: cards, entity: id, features: {credit: {value: sum(credit)}}}");
        serve();
        Object id = switch (type) {
            case "bigint", "numeric(19,0)" -> Long.valueOf(NUMBER);
            case "uuid" -> "0b1e7c52-6a3f-4d1e-9c55-2f6d8e4a7b10";
            default -> NUMBER;
        };
        Event created = card(1).without("number").with("id", id);

        pod.push(created, Event.of("cards", "u", 2, 0, created.row()).with("credit", 5L));
        String hash = pod.rows("cards", null).keySet().iterator().next();
        pod.push(Event.delete("cards", 3, 0).with("id", id));

        assertThat(pod.value("card", hash, "credit", Event.at(2))).isEqualTo("5");
        assertThat(pod.rows("cards", null)).isEmpty();
        assertThat(Traces.found(Traces.ofTables(store), List.of(id.toString()))).isEmpty();
    }

    @Test
    void anotherKeyIsRefusedOnceAHashIsStored() {
        serve("a key under which nothing is stored");
        serve();
        pod.push(card(1));

        assertThatThrownBy(() -> serve(KEY + "0"))
                .hasMessageContaining("the hash_key that cards.number was hashed with");
        serve(KEY + "\n");
        assertThat(pod.push(card(1))).containsExactly(DUPLICATE);
    }

    @Test
    void hashesAndRealValuesNeverShareAColumn() {
        serve();
        pod.push(card(1));

        options("{drop: pin}");
        assertThatThrownBy(this::serve).hasMessageContaining("cards.number under 'hash'");
        options("{drop: [pin, number]}");
        serve();
        options("{drop: pin}");
        assertThatThrownBy(this::serve).hasMessageContaining("cards.number under 'hash'");
    }

    @Test
    void columnWithStoredValuesCannotBeHashedAndIsDroppedWithAWarning() {
        options("{}");
        serve();
        pod.push(card(1));

        options(OPTIONS);
        assertThatThrownBy(this::serve).hasMessageContaining("no stored values of cards.number");
        options("{drop: pin}");
        serve();
        assertThat(logs.toString()).contains("is dropped from now on");
    }

    @Test
    void valuesFromBeforeADropAreServedNowhere() {
        options("{}");
        String view = "{table: cards, entity: id, features: {credit: sum(credit)%s}%s}";
        project.view(
                "card",
                view.formatted(
                        ", secret: max(pin), daily: {value: max(pin), over: changes, tumbling: 1d}",
                        ", derived: {copy: secret}"));
        serve();
        pod.push(card(1), card(2).with("credit", -1L));
        String receipt = pod.features("card", 1, null).get("receipt").text();
        ReadTime then = TestPod.when(receipt);
        Supplier<List<Object>> answers = () -> List.of(
                pod.rows("cards", receipt).get("1").text(),
                pod.services().reads().rows().row("cards", List.of("1"), ReadTime.LATEST),
                pod.history("cards", 1).get(0).text(),
                new RowChanges(pod.services().store(), pod.services().snapshots())
                        .at("cards", List.of("1"), card(1).eventMicros(), then, 0, 10),
                pod.services().reads().transactionImpact().of("bank", "1", then, 0, 10),
                pod.services().reads().quarantine().show(1));
        assertThat(answers.get()).allMatch(answer -> Json.write(answer).contains(PIN));

        options("{drop: pin}");
        project.view("card", view.formatted("", ""));
        serve();

        assertThat(answers.get()).noneMatch(answer -> Json.write(answer).contains(PIN));
        assertThat(List.<ThrowingCallable>of(
                        () -> pod.value("card", 1, "secret", receipt),
                        () -> pod.value("card", 1, "copy", receipt),
                        () -> pod.lineage("card", 1, "secret", receipt, 10),
                        () -> pod.services().reads().windows().lateChanges("card", "daily", then, 0, 10)))
                .allSatisfy(read -> assertThatThrownBy(read).hasMessageContaining("read no dropped column"));
        assertThat(pod.value("card", 1, "credit", receipt)).isEqualTo("1");
    }

    @Test
    void redeliveryIsADuplicateAfterADropIsAddedOrRemoved() {
        options("{}");
        serve();
        pod.push(card(1));
        options("{drop: pin}");
        serve();
        assertThat(pod.push(card(1), card(2))).containsExactly(DUPLICATE, APPLIED);
        assertThat(TestPod.caveats(
                        TestPod.wire(pod.services().reads().rows().row("cards", List.of("2"), ReadTime.LATEST))))
                .isEmpty();
        options("{}");
        serve();
        assertThat(pod.push(card(1), card(2))).containsOnly(DUPLICATE);
    }

    @Test
    void valueThatItsColumnCouldNeverHoldIsRefused() {
        project.view("by_number", "{table: cards, entity: number, features: {cards: count(*)}}");
        project.view(
                "card",
                "{table: cards, entity: id, request: {other: text}, uses: {by_number: request.other}, derived: {others: by_number.cards}}");
        serve();
        pod.push(card(1));
        Function<String, String> others = other -> pod.services()
                .reads()
                .features()
                .answer(
                        ReadTime.LATEST,
                        List.of(new Serving.Request(
                                "card",
                                view -> List.of("1"),
                                List.of(),
                                view -> new RequestInputs.Sent(Map.of("other", other), Map.of()))))
                .await()
                .indefinitely()
                .answers()
                .get(0)
                .result()
                .values()
                .get(0);

        assertThat(List.of(pod.value("by_number", HASH, "cards", null), others.apply(HASH)))
                .containsOnly("1");
        assertThat(List.<ThrowingCallable>of(() -> pod.features("by_number", NUMBER, null), () -> others.apply(NUMBER)))
                .allSatisfy(read -> assertThatThrownBy(read)
                        .hasMessageContaining("cards.number, which is hashed")
                        .hasMessageNotContaining(NUMBER));
        assertThatThrownBy(() -> others.apply(NUMBER + NUMBER)).hasMessageContaining("longer than 19");
    }

    @Test
    void featureThatDoesMoreThanCountHashesGetsANote() {
        project.view("card", """
                table: cards
                entity: credit
                features:
                  cards: {value: count(distinct number)}
                  visas: {value: count(*), where: "number like '4%'"}
                """);
        Mistakes mistakes = new Mistakes();

        Project.read(project.path(), Map.of("HASH_KEY", KEY), mistakes);

        assertThat(mistakes.notes())
                .extracting(Mistake::message)
                .filteredOn(message -> message.contains("hashes"))
                .containsExactly("The feature card.visas reads the hashes of number");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {drop: [pim]}                               | Did you mean 'pin'?
            {drop: [signature]}                         | Declare it there
            {drop: [id]}                                | part of the key
            {drop: [pin, PIN]}                          | listed twice
            {drop: [credit]}                            | the feature card.credit (features/card.yaml:1) reads it
            {drop: [number]}                            | names the entity of the view card
            {hash: [credit], hash_key: '${HASH_KEY}'}   | cannot hold a hash
            {hash: [pin]}                               | 'hash_key' is missing
            {hash: [pin], hash_key: in-the-file}        | must come from the environment
            {hash: [pin], hash_key: '${UNSET}'}         | UNSET is not set
            {hash: [pin], hash_key: '${SHORT}'}         | fewer than 32 characters
            {undeclared: hash}                          | 'undeclared' cannot be 'hash'
            {dorp: [pin]}                               | Unknown key 'dorp'
            """)
    void mistakeIsReportedWithItsLine(String options, String message) {
        options(options);
        project.view("card", "{table: cards, entity: number, features: {credit: {value: sum(credit)}}}");

        assertThat(mistakes(Map.of("HASH_KEY", KEY, "SHORT", "secret")))
                .singleElement()
                .asString()
                .contains("stichtag.yaml:3", message);
    }
}
