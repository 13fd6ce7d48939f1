package dev.stichtag.feature;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.engine.TypeChecker;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.Project;
import dev.stichtag.project.yaml.Mistake;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.value.Json;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Padded, case-blind and enumerated texts compare as in a real PostgreSQL that holds the same rows. */
class ComparisonKeyTest {
    private static final String SOURCE = """
            CREATE EXTENSION citext;
            CREATE TYPE tier AS ENUM ('low', 'medium', 'high');
            CREATE TABLE branches (id char(6) PRIMARY KEY, name text, owner citext);
            CREATE TABLE cards (id bigint PRIMARY KEY, holder bigint, status char(8), branch varchar(6), mail citext, risk tier, note text);
            INSERT INTO branches VALUES ('AB', 'North', 'Ann,B'), ('C,%', 'South', 'ANN,b'), ('ab', 'East', 'Eve');
            INSERT INTO cards VALUES (1, 10, 'settled', 'AB', 'Ann@Example.org', 'high', 'settled'),
                (2, 10, 'open', 'C,%', 'ann@example.org', 'medium', 'open '), (3, 10, 'Open', 'ab', 'ÄNN@example.org', 'low', 'ann@example.org'),
                (4, 10, NULL, NULL, NULL, NULL, NULL), (5, 10, 'open', 'AB', 'bob@example.org', 'low', 'Bob@example.org')""";

    private static final String CONTRACTS = """
            apiVersion: v3.1.0
            kind: DataContract
            version: 1.0.0
            schema:
              - name: branches
                physicalName: public.branches
                properties:
                  - {name: id, physicalType: char(6), primaryKey: true}
                  - {name: name, physicalType: text}
                  - {name: owner, physicalType: citext}
              - name: cards
                physicalName: public.cards
                properties:
                  - {name: id, physicalType: bigint, primaryKey: true}
                  - {name: holder, physicalType: bigint}
                  - {name: status, physicalType: char(8)}
                  - {name: branch, physicalType: varchar(6)}
                  - {name: mail, physicalType: citext}
                  - {name: risk, physicalType: "enum('low','medium','high')"}
                  - {name: note, physicalType: text}
            """;

    private static final List<String> CONDITIONS = List.of(
            "status = 'settled'",
            "'open   ' = status",
            "status <> 'open'",
            "status in ('open', 'settled')",
            "status not in ('open')",
            "status = note",
            "status = note::text or status = branch",
            "status is distinct from 'open'",
            "status like 'open'",
            "status like 'open%'",
            "length(status) = 4",
            "status || '!' = 'open!'",
            "upper(status) = 'OPEN'",
            "status::text = 'open'",
            "coalesce(status, 'open') = 'open'",
            "nullif(status, 'open') is null",
            "case status when 'open' then true else false end",
            "concat(status, '!') = 'open    !'",
            "mail = 'ANN@example.org'",
            "mail::text = 'ann@example.org'",
            "mail = note",
            "mail like 'ANN%'",
            "mail ~ '^ANN'",
            "mail = any(array['BOB@example.org']::text[]) or mail in ('x', 'ann@EXAMPLE.org')",
            "not mail = 'ann@example.org' and risk < 'high'",
            "(mail, status) = ('ANN@example.org', 'open')",
            "strpos(mail, 'EXAMPLE') > 0",
            "risk >= 'medium'",
            "risk between 'low' and 'medium'",
            "risk::text > 'low'",
            "greatest(risk, 'medium') = 'medium'",
            "least(risk, 'medium') = 'medium'",
            "risk = 'low' or id + 1 = 2 * 1");

    private static final List<String> AGGREGATES = List.of(
            "count(distinct mail)",
            "count(distinct status)",
            "count(distinct mail::text)",
            "max(risk)",
            "min(risk)",
            "max(risk::text)",
            "max(status)",
            "max(case when id > 1 then risk end)",
            "max(status || '')");

    @TempDir
    static Path folder;

    private static String source;
    private static TestPod pod;

    @BeforeAll
    static void start() {
        source = Stores.create();
        Stores.execute(source, SOURCE);
        pod = TestPod.start(project("main")
                .view("conditions", view(CONDITIONS, "{value: sum(id * id * id), where: \"%s\"}"))
                .view("aggregates", view(AGGREGATES, "\"%s\""))
                .view("by_mail", "table: cards\nentity: mail\nfeatures: {n: count(*)}")
                .view("branch", "table: branches\nentity: id\nfeatures: {name: name}")
                .view("owner", """
                        table: cards
                        lookups: {office: {table: branches, key: branch}}
                        entity: office.owner
                        features: {ids: sum(id), first_name: min(office.name)}""")
                .view("grouped", """
                        table: cards
                        entity: holder
                        features:
                          mails: {value: count(*), by: mail}
                          states: {value: count(*), by: status}
                          worst: max(risk)
                        derived: {risky: worst > 'medium'}"""));
        load(pod);
    }

    @AfterAll
    static void stop() {
        pod.close();
    }

    private static ProjectFolder project(String name) {
        return new ProjectFolder(folder.resolve(name)).source("").with("contracts/bank/all.odcs.yaml", CONTRACTS);
    }

    private static String view(List<String> expressions, String form) {
        return IntStream.range(0, expressions.size())
                .mapToObj(i -> "  f" + i + ": " + form.formatted(expressions.get(i)) + "\n")
                .collect(Collectors.joining("", "table: cards\nentity: holder\nfeatures:\n", ""));
    }

    private static void load(TestPod into) {
        long second = 0;
        for (String table : List.of("branches", "cards")) {
            for (String row : Stores.query(source, "SELECT row_to_json(t) FROM " + table + " t")) {
                into.push(Event.of(table, "c", ++second, 0, requireNonNull(Json.object(Json.parse(row)))));
            }
        }
    }

    @ParameterizedTest
    @FieldSource("CONDITIONS")
    void conditionHoldsForTheRowsForWhichItHoldsAtTheSource(String condition) {
        assertThat(pod.value("conditions", 10, "f" + CONDITIONS.indexOf(condition), null))
                .isEqualTo(Stores.query(source, "SELECT coalesce(sum(id * id * id), 0) FROM cards WHERE " + condition)
                        .get(0));
    }

    @Test
    void aggregatesEqualTheSourcesWhenServedAndWhenSwept() {
        List<String> expected = AGGREGATES.stream()
                .map(aggregate -> Stores.query(source, "SELECT " + aggregate + " FROM cards")
                        .get(0))
                .toList();
        assertThat(IntStream.range(0, AGGREGATES.size()).mapToObj(i -> pod.value("aggregates", 10, "f" + i, null)))
                .containsExactlyElementsOf(expected);
    }

    @Test
    void entityAnswersToEverySpellingThatTheSourceTakesForIt() {
        assertThat(pod.value("by_mail", "ANN@EXAMPLE.ORG", "n", null)).isEqualTo("2");
        assertThat(pod.value("branch", "AB", "name", null)).isEqualTo("North");
        assertThat(pod.value("branch", "AB    ", "name", null)).isEqualTo("North");
        assertThat(pod.value("branch", "ab", "name", null)).isEqualTo("East");
        assertThat(pod.history("branches", "AB")).hasSize(1);
        assertThat(pod.rows("branches", null)).containsKey("AB    ");
    }

    @Test
    void lookupsAndTheirEntitiesMatchAsTheSourcesJoin() {
        JsonValue values = pod.features("owner", "ann%2CB", null).get("values");
        assertThat(values.get("ids").text() + "|" + values.get("first_name").text())
                .isEqualTo(Stores.query(
                                source,
                                "SELECT sum(c.id), min(b.name) FROM cards c JOIN branches b ON b.id = c.branch WHERE b.owner = 'ann,B'")
                        .get(0))
                .isEqualTo("8|North");
    }

    @Test
    void groupsMergeSpellingsAndDerivedFeaturesKeepTheOrderOfLabels() {
        JsonValue answer = pod.features("grouped", 10, null);
        assertThat(answer.get("values").get("mails").value())
                .isEqualTo(Map.of("Ann@Example.org", 2L, "bob@example.org", 1L, "ÄNN@example.org", 1L));
        assertThat(answer.get("values").get("states").value()).isEqualTo(Map.of("Open", 1L, "open", 2L, "settled", 1L));
        assertThat(answer.get("values").get("risky").text()).isEqualTo("true");
        assertThat(TestPod.caveats(answer)).isEmpty();
    }

    @Test
    void labelThatTheEnumLacksIsAMistake() {
        Mistakes mistakes = new Mistakes();
        new TypeChecker(pod.services().store(), mistakes)
                .check(project("typo")
                        .view("v", view(List.of("risk = 'hihg'"), "{value: count(*), where: \"%s\"}"))
                        .load()
                        .catalog());
        assertThat(mistakes.errors())
                .map(Mistake::toString)
                .singleElement()
                .asString()
                .contains("features/v.yaml:4", "no label 'hihg'", "high, low, medium");
    }

    @Test
    void orderOfATypeWithoutLabelsCarriesACaveat() {
        try (TestPod unlabelled = TestPod.start(project("unlabelled")
                .with(
                        "contracts/bank/all.odcs.yaml",
                        CONTRACTS.replace("\"enum('low','medium','high')\"", "tier, logicalType: string"))
                .view("v", view(List.of("max(risk)", "count(distinct risk)"), "%s")))) {
            load(unlabelled);
            assertThat(TestPod.caveats(unlabelled.features("v", 10, null, "f0")))
                    .containsExactly("inexact_comparison");
            assertThat(TestPod.caveats(unlabelled.features("v", 10, null, "f1")))
                    .isEmpty();
        }
    }

    @Test
    void receiptOfTheFirstRevisionGivesWhatWasServed() {
        Project now = project("upgraded")
                .view(
                        "v",
                        "table: cards\nentity: mail\nfeatures: {settled: {value: count(*), where: status = 'settled'}, n: count(*)}")
                .load();
        Catalog first = Catalog.fromJson(now.catalog().toJson().replaceFirst("\"revision\":\\d+", "\"revision\":1"));
        String store = Stores.migrated();
        JsonValue served;
        try (TestPod old = TestPod.start(
                new Project(
                        now.sources(),
                        first,
                        now.tableOptions(),
                        now.knownSince(),
                        now.archives(),
                        now.subjects(),
                        now.retention(),
                        now.indexes()),
                store)) {
            load(old);
            served = old.features("v", "Ann@Example.org", null);
        }
        assertThat(served.get("values").value()).isEqualTo(Map.of("settled", 0L, "n", 1L));

        try (TestPod upgraded = TestPod.start(now, store)) {
            await().until(() -> !upgraded.services().definitions().isBuilding());
            assertThat(upgraded.features("v", "Ann@Example.org", null)
                            .get("values")
                            .value())
                    .isEqualTo(Map.of("settled", 1L, "n", 2L));
            assertThat(upgraded.features(
                                    "v",
                                    "Ann@Example.org",
                                    served.get("receipt").text())
                            .get("values")
                            .value())
                    .isEqualTo(served.get("values").value());
        }
    }
}
