package dev.stichtag.server.api;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.customer;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.stichtag.cli.client.Client;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.HttpScenario;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.source.debezium.RecordLines;
import dev.stichtag.value.Json;
import io.restassured.path.json.JsonPath;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

abstract class RoutesScenario extends HttpScenario {
    private static final Event[] LIFE = {
        payment("c", 1, 1, 10, "50.00", "pending"), payment("u", 2, 1, 10, "50.00", "settled"),
                payment("c", 3, 2, 10, "7.50", "settled"),
        payment("u", 4, 2, 10, "7.50", "settled").with("memo", "no matter"),
                payment("u", 5, 1, 10, "50.00", "returned"),
                customer("c", 5, 1, "low").inTransaction(5)
    };

    @BeforeEach
    void serveTheBank() {
        serve(bank().view("pair", "table: payments\nentity: [account_id, counterparty]\nfeatures: {n: count(*)}"));
        push((Object[]) LIFE).body("applied", equalTo(LIFE.length));
    }

    @Test
    void outcomesAddUpAndGarbageIsKeptWithItsBytes() {
        byte[] garbage = {(byte) 0xc3, '(', 0, '{'};
        push(garbage).body("quarantined", equalTo(1));
        push(
                        LIFE[0],
                        "[1]",
                        "{\"topic\":\"bank.public.accounts\",\"payload\":\"{\\\"id\\\":1}\"}",
                        Event.of("audit", "c", 6, 1, Map.of()),
                        "",
                        Event.marker("BEGIN", 7, at(7), Map.of()),
                        Json.write(payment("c", 8, 3, 10, "1.00", "settled").envelope()))
                .body(
                        equalTo(
                                "{\"received\":6,\"applied\":1,\"duplicate\":1,\"quarantined\":2,\"control\":1,\"ignored\":1}"));

        get("/v1/quarantine/1")
                .body(
                        "cause",
                        equalTo("unreadable"),
                        "record.value_base64",
                        equalTo(Base64.getEncoder().encodeToString(garbage)));
    }

    @Test
    void bodyReadsTheSameWithAByteOrderMarkCrlfUtf16OrGzip() throws IOException {
        String lines = LIFE[0] + "\r\n\r\n" + LIFE[1] + "\r\n";
        ByteArrayOutputStream zipped = new ByteArrayOutputStream();
        try (GZIPOutputStream out = new GZIPOutputStream(zipped)) {
            out.write(lines.getBytes(StandardCharsets.UTF_8));
        }
        for (byte[] body : List.of(
                ("\uFEFF" + lines).getBytes(StandardCharsets.UTF_8),
                lines.getBytes(StandardCharsets.UTF_16),
                zipped.toByteArray())) {
            push(body).body("received", equalTo(2), "duplicate", equalTo(2));
        }
        push(new byte[0]).body("received", equalTo(0));
    }

    @Test
    void featuresAreAnsweredAsOfAnyInstantAndForAnUnseenEntity() {
        get("/v1/features/account/10?as_of=2026-03-02T10:00:03+01:00")
                .body(
                        "view",
                        equalTo("account"),
                        "entity",
                        equalTo("10"),
                        "as_of",
                        equalTo(at(3).toString()),
                        "values.balance",
                        equalTo("57.50"),
                        "values.payments",
                        equalTo(2),
                        "caveats.code",
                        contains("ahead_of_watermark"),
                        "watermark",
                        nullValue());
        get("/v1/features/account/404?features=balance")
                .statusCode(200)
                .body("values", equalTo(Map.of("balance", "0.00")));
    }

    @Test
    void keyIsTheOneThatWasRoutedAndItsPartsMayHoldCommasSlashesAndPlusSigns() {
        push(payment("c", 9, 9, 10, "1.00", "settled").with("counterparty", "a,b/c+d %ä;x"));

        get("/v1/features/pair/10,a%2Cb%2Fc+d%20%25%C3%A4%3Bx").body("values.n", equalTo(1));
        get("/v1/features/account/11/../10").body("entity", equalTo("10"), "values.balance", equalTo("8.50"));
        get("/v1/tables/payments/rows/1/../2").body("values.id", equalTo(2));
        post("/v1/features", """
                {"requests": [{"view": "pair", "entity": {"counterparty": "a,b/c+d %ä;x", "account_id": 10}}, {"view": "pair", "entity": [10, "shop"]}, {"view": "customer", "entity": 1}]}""")
                .body(
                        "results.values",
                        contains(Map.of("n", 1), Map.of("n", 2), Map.of("risk_tier", "low", "is_high_risk", false)));
    }

    @Test
    void rowsArePagedAndHistoryNamesWhereEachVersionCameFrom() {
        String next = get("/v1/tables/payments/rows?limit=1")
                .body("rows.values.status", contains("returned"))
                .extract()
                .path("next");
        get("/v1/tables/payments/rows?limit=1&after=" + next).body("rows.values.id", contains(2), "next", nullValue());
        get("/v1/tables/payments/rows/1?as_of=" + at(2)).body("values.status", equalTo("settled"));
        get("/v1/tables/payments/rows/1/history")
                .body(
                        "versions.values.status",
                        contains("pending", "settled", "returned"),
                        "versions.transaction",
                        contains("1", "2", "5"),
                        "versions[0].ingestion_time",
                        equalTo(at(1).plusMillis(1).toString()),
                        "versions[0].kafka.topic",
                        equalTo("bank.public.payments"),
                        "versions[0].contract_version",
                        equalTo("1.0.0"));
    }

    @Test
    void lineageNamesEachStepsChangeOrExpiry() {
        get("/v1/features/account/10/balance/lineage")
                .body(
                        "value",
                        equalTo("7.50"),
                        "changes.key",
                        contains("2"),
                        "changes.position",
                        contains("4"),
                        "timeline.old_value",
                        contains("0.00", "50.00", "57.50"),
                        "timeline.new_value",
                        contains("50.00", "57.50", "7.50"),
                        "timeline.causes.transaction.flatten()",
                        contains("2", "3", "5"));
        get("/v1/features/account_activity/10/volume_24h/lineage?limit=1")
                .body(
                        "timeline.causes.cause.flatten()",
                        contains("expiry", "expiry"),
                        "earlier",
                        equalTo(at(86_400).toString()));

        assertThat(run("explain", "account", 10, "balance").out())
                .contains("balance = 7.50", "57.50 → 7.50", "payments 1 updated by transaction 5 at position 5");
    }

    @Test
    void transactionShowsTheRowsAndFeaturesThatItChanged() {
        get("/v1/sources/bank/transactions/5")
                .body(
                        "changes.table",
                        contains("customers", "payments"),
                        "changes[1].before.status",
                        equalTo("settled"),
                        "features.feature",
                        contains("risk_tier", "is_high_risk", "balance", "returns_7d"));

        assertThat(run("explain", "--transaction", 5).out()).contains("account 10: balance  57.50 → 7.50");
    }

    @Test
    void featureThatFailsIsNamedAndHidesNoOtherOfItsTransaction() {
        serve(ProjectFolder.bank(folder().resolve("failing"))
                .view(
                        "ratio",
                        "table: payments\nentity: account_id\nfeatures: {inverse: sum(1 / amount), n: count(*)}"));
        push(payment("c", 1, 1, 10, "0.00", "settled"));

        get("/v1/sources/bank/transactions/1").body("failed_features.feature", contains("inverse"));
        assertThat(run("explain", "--transaction", 1).out())
                .contains("ratio 10: n  0 → 1", "ratio:inverse may have changed too", "division by zero");
    }

    @Test
    void watermarkOfAPushedSourceMovesWhenItsSenderSaysSo() {
        get("/v1/features/account/10?as_of=watermark").statusCode(409).body("code", equalTo("no_watermark"));

        assertThat(run("watermark", "bank", "--through", at(3)).out()).contains("watermark " + at(3));
        get("/v1/features/account/10?as_of=watermark")
                .body("values.balance", equalTo("57.50"), "caveats.size()", equalTo(0));
        post("/v1/sources/bank/watermark", "").body("watermark", equalTo(at(5).toString()));
        assertThat(run("status").out()).contains("Source bank: watermark " + at(5), "payments, contract 1.0.0");
    }

    @Test
    void feastClientGetsColumnsInItsOrder() {
        post("/get-online-features", """
                {"features": ["account:balance", "customer:risk_tier"], "entities": {"account_id": [10, 11], "id": [1, 2]}, "full_feature_names": true}""")
                .body(
                        "metadata.feature_names",
                        contains("account_id", "id", "account__balance", "customer__risk_tier"),
                        "results[2].values",
                        contains("7.50", "0.00"),
                        "results[3].statuses",
                        contains("PRESENT", "NOT_FOUND"))
                .header("Stichtag-Receipt", containsString("r1."));
        post(
                        "/get-online-features?decimals=number",
                        "{\"feature_service\": \"account\", \"entities\": {\"account_id\": [10]}}")
                .body(containsString("\"values\":[7.50]"));
        post("/numbers/get-online-features", "{\"feature_service\": \"account\", \"entities\": {\"account_id\": [10]}}")
                .body(containsString("\"values\":[7.50]"));
    }

    @Test
    void replayLoadsAGzippedDump() throws IOException {
        Path dump = folder().resolve("dump.jsonl.gz");
        try (GZIPOutputStream out = new GZIPOutputStream(Files.newOutputStream(dump))) {
            out.write((LIFE[0] + "\n" + payment("c", 9, 9, 10, "1.00", "settled")).getBytes(StandardCharsets.UTF_8));
        }

        assertThat(run("replay", dump).out()).startsWith("2 received, 1 applied, 1 duplicate");
        assertThat(run("replay", folder().resolve("absent")).err()).startsWith("stichtag: There is no such file");
    }

    @Test
    void everyMistakeGetsAProblemDocumentWithItsCode() {
        Map.ofEntries(
                        Map.entry("/v1/features/acount/10", "404 unknown_view Did you mean 'account'?"),
                        Map.entry("/v1/features/account/ten", "400 invalid_key"),
                        Map.entry("/v1/features/account/1,2", "400 invalid_key"),
                        Map.entry("/v1/features/pair/1,%00", "400 invalid_key"),
                        Map.entry(
                                "/v1/features/account/10?asof=2026-01-01T00:00:00Z",
                                "400 unknown_parameter Did you mean 'as_of'?"),
                        Map.entry("/v1/features/account/10?as_of=2026-01-01T00:00:00", "400 invalid_time"),
                        Map.entry("/v1/features/account/10?known_at=2001-01-01T00:00:00Z", "404 known_at_before_store"),
                        Map.entry("/v1/features/account/10?receipt=r2.AAAA", "400 invalid_receipt"),
                        Map.entry("/v1/features/account/10/balance/windows", "400 not_tumbling"),
                        Map.entry("/v1/tables/payments/rows?limit=1001", "400 invalid_parameter"),
                        Map.entry("/v1/tables/payments/rows?after=7", "400 invalid_parameter"),
                        Map.entry("/v1/tables/payments/rows/77", "404 row_not_found"),
                        Map.entry("/v1/sources/bank/transactions/77", "404 unknown_transaction"),
                        Map.entry("/v1/tables/payments/traffic?seconds=604801", "400 invalid_parameter"),
                        Map.entry("/v1/tables/payments/traffic?seconds=1h", "400 invalid_parameter"),
                        Map.entry("/v1/tables/payments/rows/1/changes/noon", "400 invalid_time"),
                        Map.entry("/v1/project?as_of=latest", "400 unknown_parameter"),
                        Map.entry("/v1/nothing", "404 not_found"),
                        Map.entry("/v1/changes", "405 method_not_allowed"))
                .forEach((path, expected) -> {
                    JsonPath problem = get(path)
                            .contentType("application/problem+json")
                            .extract()
                            .jsonPath();
                    assertThat(problem.get("status") + " " + problem.get("code") + " " + problem.get("next"))
                            .as(path)
                            .startsWith(expected);
                });
        post("/v1/features", "{\"requests\": [").statusCode(400).body("code", equalTo("invalid_body"));
        post("/v1/features", " ".repeat(JsonBody.MAX_BYTES + 1)).statusCode(413);
        assertThatThrownBy(() -> new Client(serviceUrl()).push(new byte[RecordLines.MAX_LINE_BYTES + 1]))
                .hasMessageContaining("a longer line 1");
    }

    @Test
    void probesAndMetricsTellOutcomesAndGapsAndNoEntity() {
        Stream.of("live", "ready", "started")
                .forEach(probe -> get("/q/health/" + probe).statusCode(200));
        get("/v1/features/account/987654321");
        get("/v1/features/account/987654321x");

        assertThat(get("/q/metrics").extract().asString())
                .contains(
                        "stichtag_records_total{outcome=\"applied\",table=\"payments\"}",
                        "stichtag_watermark_seconds",
                        "gap=\"event_to_ingestion\"",
                        "gap=\"ingestion_to_stored\"")
                .doesNotContain("account/987654321");
    }

    @Test
    void searchTakesFiltersAndPages() {
        serve(ProjectFolder.bank(folder().resolve("searched")).with("stichtag.yaml", """
                sources: {bank: {kind: postgres, topic_prefix: bank, debezium: {decimal.handling.mode: string}}}
                indexes: {memos: {table: payments, text: [memo, counterparty], filters: [account_id]}}
                """));
        push(
                Event.payment("c", 1, 1, 10, "1.00", "settled"),
                Event.payment("c", 2, 2, 11, "1.00", "settled"),
                Event.payment("c", 3, 3, 12, "1.00", "settled"));
        String search = "/v1/search/memos?q=shops&filter.account_id=10&filter.account_id=12&limit=1";

        String next = get(search)
                .statusCode(200)
                .body("hits.key", contains("1"))
                .extract()
                .path("next");

        get(search + "&after=" + next).body("hits.key", contains("3")).body("next", nullValue());
        get(search + "&asof=latest").statusCode(400).body("code", equalTo("unknown_parameter"));
        get("/v1/search/memos").statusCode(400);
        get("/v1/search/memo?q=shop").statusCode(404).body("code", equalTo("unknown_index"));
        get("/v1/status").body("indexes.index", contains("memos"));
    }

    @Test
    void openApiDescribesEveryRoute() {
        Map<String, Map<String, Map<String, Object>>> paths =
                get("/q/openapi?format=json").extract().path("paths");
        Set<String> routes = new TreeSet<>();
        for (JavaClass type : new ClassFileImporter().importPath("target/classes/dev/stichtag/server/api")) {
            type.tryGetAnnotationOfType(jakarta.ws.rs.Path.class)
                    .ifPresent(base -> type.getMethods().stream()
                            .filter(method -> method.isMetaAnnotatedWith(jakarta.ws.rs.HttpMethod.class))
                            .forEach(method -> routes.add(base.value()
                                    + method.tryGetAnnotationOfType(jakarta.ws.rs.Path.class)
                                            .map(jakarta.ws.rs.Path::value)
                                            .orElse(""))));
        }

        assertThat(paths.keySet()).containsExactlyInAnyOrderElementsOf(routes);
        // A parameter that lacks its annotation is taken for a body.
        paths.forEach((path, methods) ->
                assertThat(methods.getOrDefault("get", Map.of())).as(path).doesNotContainKey("requestBody"));
    }

    @Test
    void openApiHasTheMembersOfAnAnswer() {
        Map<String, Object> answer = get("/v1/features/account/1").extract().path("");
        Map<String, Object> described =
                get("/q/openapi?format=json").extract().path("components.schemas.OneResult.properties");

        assertThat(described.keySet()).containsAll(answer.keySet()).contains("as_of", "request", "exclude");
    }
}
