package dev.stichtag.ingest.imports;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.payment;
import static dev.stichtag.harness.TestPod.caveats;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.files.Field;
import dev.stichtag.files.FileFormat;
import dev.stichtag.files.ReadOptions;
import dev.stichtag.files.TableWriter;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.project.KnownSince;
import dev.stichtag.project.Project;
import dev.stichtag.search.SearchQuery;
import dev.stichtag.source.debezium.Observation;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ImportTest {
    private static final String HEADER =
            "id,account_id,counterparty,amount,status,memo,booked_at,valid_from,valid_to\n";

    @TempDir
    Path folder;

    private Project project(String settings) throws IOException {
        ProjectFolder bank = ProjectFolder.bank(Files.createTempDirectory(folder, "bank"));
        return bank.settings(settings).view("churn", """
                        table: payments
                        entity: account_id
                        features:
                          ever: {over: changes, value: count(*)}
                          lately: {over: changes, value: count(*), sliding: 1m}
                          kept: {deletes: supersede, value: count(*)}
                        """).load(Map.of("KEY", "0123456789abcdef0123456789abcdef"));
    }

    private TestPod start(String settings) throws IOException {
        return TestPod.start(project(settings), Stores.migrated());
    }

    private static String row(long id, String amount, long from, @Nullable Object to) {
        return "%d,1,shop,%s,settled,rent,%s,%s,%s\n"
                .formatted(
                        id,
                        amount,
                        at(0),
                        at(from),
                        to instanceof Integer seconds ? at(seconds) : to == null ? "" : to);
    }

    private JsonValue load(TestPod pod, String... rows) throws IOException {
        return Imports.load(pod, "payments", folder, HEADER + String.join("", rows));
    }

    private static List<String> balances(TestPod pod, int... seconds) {
        return IntStream.of(seconds)
                .mapToObj(second -> pod.features("account", 1, at(second), "balance"))
                .map(answer -> (answer.get("values").get("balance") + " " + String.join(" ", caveats(answer))).strip())
                .toList();
    }

    private static JsonValue search(TestPod pod, @Nullable Instant asOf) {
        return TestPod.wire(pod.services()
                .search()
                .answer(
                        "memos",
                        new SearchQuery("rent", SearchQuery.Mode.TEXT, Map.of(), TestPod.when(asOf), null, 10)));
    }

    @Test
    void importedVersionsHoldUntilTheSnapshotAndSayThatTheyAreImported() throws IOException {
        try (TestPod pod = start("indexes: {memos: {table: payments, text: [memo]}}")) {
            pod.push(payment("r", 100, 1, 1, "2.00", "settled"), payment("u", 200, 1, 1, "3.00", "settled"));
            pod.vouch(at(1000));
            JsonValue earlier = pod.features("account", 1, at(50));
            String[] rows = {
                row(1, "1.00", 10, 20),
                row(1, "2.00", 20, 199),
                row(1, "3.00", 199, "9999-12-31"),
                row(2, "10.00", 30, 40),
                row(2, "20.00", 50, null),
                row(3, "500.00", 60, 60)
            };

            assertThat(load(pod, rows).text()).contains("\"rows\":6,\"empty\":1,\"gaps\":1", "\"applied\":5");
            assertThat(load(pod, rows).text()).contains("\"applied\":0,\"duplicate\":5");

            assertThat(balances(pod, 9, 10, 20, 39, 40, 99, 100, 199, 200))
                    .containsExactly(
                            "0.00 before_history",
                            "1.00 reconstructed",
                            "2.00 reconstructed",
                            "12.00 reconstructed",
                            "2.00 reconstructed",
                            "22.00 reconstructed",
                            "2.00",
                            "2.00",
                            "3.00");
            assertThat(pod.features("account", 1, earlier.get("receipt"))).isEqualTo(earlier);
            assertThat(pod.features("churn", 1, at(200)).get("values").text())
                    .isEqualTo("{\"ever\":6,\"lately\":1,\"kept\":2}");
            assertThat(Stream.of("ever", "lately", "kept")
                            .map(name -> caveats(pod.features("churn", 1, at(200), name))))
                    .containsExactly(List.of("reconstructed"), List.of(), List.of("reconstructed"));
            assertThat(pod.history("payments", 2).stream().map(each -> each.get("origin") + " " + each.get("op")))
                    .containsExactly("import r", "import d", "import r", "import t");
            assertThat(pod.rows("payments", null)).containsOnlyKeys("1");
            assertThat(caveats(TestPod.wire(
                            pod.services().reads().rows().page("payments", TestPod.when(at(50)), null, 9))))
                    .containsExactly("reconstructed");
            JsonValue lineage = pod.lineage("account", 1, "balance", null, 25);
            assertThat(caveats(lineage)).containsExactly("reconstructed");
            await().pollInterval(Duration.ofMillis(50))
                    .ignoreExceptions()
                    .until(() -> search(pod, at(50)).get("hits").items().size() == 2);
            assertThat(caveats(search(pod, at(50)))).containsExactly("reconstructed");
            assertThat(search(pod, null).get("hits").items()).isEmpty();
            assertThat(caveats(search(pod, null))).isEmpty();
        }
    }

    @Test
    void withoutASnapshotImportedRowsStayUntilTheStreamChangesThem() throws IOException {
        try (TestPod pod = start("")) {
            load(pod, row(1, "1.00", 10, null), row(2, "10.00", 10, null), row(3, "100.00", 150, null));
            assertThat(pod.status().text()).doesNotContain(at(10).toString(), at(150).toString());
            pod.push(payment("u", 100, 1, 1, "2.00", "settled"), payment("c", 151, 3, 1, "100.00", "settled"));
            pod.vouch(at(1000));

            assertThat(balances(pod, 99, 150, 151))
                    .containsExactly("11.00 reconstructed", "12.00 reconstructed", "112.00 reconstructed");
            assertThat(pod.value("churn", 1, "ever", null)).isEqualTo("4");
        }
    }

    @Test
    void aPollThatAgreesWithAnImportedRowIsStoredAllTheSame() throws IOException {
        try (TestPod pod = start("")) {
            load(pod, row(1, "1.00", 10, null), row(2, "20.00", 10, null));
            Map<String, String> polled = new HashMap<>();
            Json.object(pod.rows("payments", null).get("1").value())
                    .forEach((column, value) -> polled.put(column, String.valueOf(value)));
            Observation poll = new Observation("bank", "public.payments", Origin.POLL, Micros.of(at(100)), null);
            pod.services().writer().observe(List.of(poll.present(polled)), ChangeWriter.NOTHING_MORE);
            pod.vouch(at(1000));

            assertThat(balances(pod, 99, 100)).containsExactly("21.00 reconstructed", "1.00");
        }
    }

    @Test
    void aBadFileIsRefusedWithItsLineAndNothingOfItIsStored() throws IOException {
        try (TestPod pod = start("")) {
            load(pod, row(9, "1.00", 10, 50));
            String filler = IntStream.range(100, 2200)
                    .mapToObj(id -> row(id, "1.00", 10, null))
                    .collect(Collectors.joining());
            assertThatThrownBy(() -> load(pod, row(1, "1.00", 10, 30), filler, row(1, "2.00", 20, null)))
                    .hasMessageContaining("line 2 and line 2103 have the same key and overlap");
            Map.of(
                            row(1, "1.005", 40, null), "line 3. The value of amount",
                            row(1, "", 40, null), "line 3. amount must not be null",
                            row(1, "1.00", 40, 35), "in line 3",
                            row(1, "1.00", 40, "soon"), "line 3, column \"valid_to\"",
                            row(1, "1.00", 9_000_000_000L, null), "a valid-from in the past",
                            row(1, "2.00", 10, 30), "line 2 and line 3 have the same key",
                            row(1, "2.00", 31, null), "pass --inclusive second",
                            row(9, "2.00", 10, 50), "line 3 contradicts",
                            row(9, "1.00", 20, null), "line 3 contradicts",
                            row(9, "1.00", 5, 11), "line 3 contradicts")
                    .forEach((row, says) -> assertThatThrownBy(() -> load(pod, row(1, "1.00", 10, 30), row))
                            .isInstanceOf(UserError.class)
                            .hasMessageContaining(says));
            assertThatThrownBy(() -> load(pod, row(1, "1.00", 10, null).replaceFirst("1", "1.23457E+15")))
                    .hasMessageContaining("line 2, column \"id\": an id needs all its digits");
            assertThatThrownBy(() -> Imports.load(pod, "payments", folder, HEADER.replace("memo", "note")))
                    .hasMessageContaining("--column memo=<column>, or pass --unknown memo");

            assertThat(Stores.query(pod.storeUrl(), "SELECT DISTINCT key FROM stichtag.history"))
                    .containsExactly("9");
            assertThat(Stores.query(pod.storeUrl(), "SELECT id FROM stichtag.quarantine"))
                    .isEmpty();
        }
    }

    @Test
    void aSpreadsheetsExportAndParquetGiveTheCleanFilesVersions() throws IOException {
        try (TestPod pod = start("")) {
            Imports.load(pod, "payments", folder, HEADER + """
                    1,1,shop,1.50,settled,,2026-01-13T09:30:00Z,2026-01-12T23:00:00Z,2026-01-31T23:00:00Z
                    1,1,shop,2.50,settled,,,2026-01-31T23:00:00Z,
                    """);
            Path sheet = Files.writeString(folder.resolve("sheet.csv"), """
                    \uFEFFPayments, all versions
                    ID;Account ID;Counterparty;Betrag;Status;Booked At;Von;Bis;Clerk
                    1;1;shop;2.5;settled;;01.02.2026;31.12.9999;x
                    1;1;shop;1.5;settled;13.01.2026 10:30;13.01.2026;31.01.2026;x
                    """.replace("\n", "\r\n"));
            ImportOptions german = new ImportOptions(
                    "von",
                    "bis",
                    ImportOptions.Inclusive.DAY,
                    Map.of("amount", "betrag"),
                    List.of("memo"),
                    null,
                    new ReadOptions(ZoneId.of("Europe/Berlin"), null));
            Path parquet = folder.resolve("history.parquet");
            try (OutputStream out = Files.newOutputStream(parquet)) {
                List<Field> fields = Stream.of(HEADER.strip().split(",", -1))
                        .map(name -> name.matches("valid.*|.*_at")
                                ? new Field(name, Field.Kind.INSTANT, 0)
                                : name.equals("amount") ? new Field(name, Field.Kind.DECIMAL, 4) : Field.text(name))
                        .toList();
                TableWriter writer = TableWriter.open(FileFormat.PARQUET, out, fields, Map.of());
                writer.write(Arrays.asList(
                        "1", "1", "shop", "2.5000", "settled", null, null, "2026-01-31T23:00:00Z", "infinity"));
                writer.close();
            }

            assertThat(Imports.load(pod, "payments", sheet, german).text())
                    .contains("\"ignored_columns\":[\"Clerk\"],\"applied\":0,\"duplicate\":2");
            assertThat(Imports.load(pod, "payments", parquet, Imports.PLAIN).text())
                    .contains("\"applied\":0,\"duplicate\":1");

            Imports.load(
                    pod,
                    "payments",
                    Files.writeString(sheet, Files.readString(sheet).replace("\n1;", "\n2;")),
                    german);
            assertThat(caveats(
                            TestPod.wire(pod.services().reads().rows().row("payments", List.of("2"), ReadTime.LATEST))))
                    .containsExactly("reconstructed", "unavailable_value");
        }
    }

    @Test
    void protectedColumnsAreHashedOrDroppedAsInTheStream() throws IOException {
        try (TestPod pod = start("tables: {payments: {drop: [memo], hash: [counterparty], hash_key: '${KEY}'}}")) {
            pod.push(payment("r", 100, 1, 1, "1.00", "settled"));
            Imports.load(
                    pod,
                    "payments",
                    folder,
                    HEADER.strip() + ",iban\n" + row(1, "1.00", 10, null).strip() + ",DE89");
            Imports.load(
                    pod,
                    "payments",
                    folder,
                    HEADER.replace("memo,", "") + row(2, "1.00", 10, null).replace("rent,", ""));

            assertThat(pod.rows("payments", at(10)).get("1"))
                    .isEqualTo(pod.rows("payments", null).get("1"));
            assertThat(caveats(TestPod.wire(
                            pod.services().reads().rows().row("payments", List.of("2"), TestPod.when(at(10))))))
                    .doesNotContain("unavailable_value");
            assertThat(Stores.query(
                            pod.storeUrl(), "SELECT stichtag.unpack(row_values) FROM stichtag.history WHERE op = 'r'"))
                    .hasSize(3)
                    .noneMatch(values -> values.matches(".*(shop|rent|DE89).*"));
        }
    }

    private static Event snapshot(long id, String amount, @Nullable Instant bookedAt) {
        return payment("r", 100, id, 1, amount, "settled").with("booked_at", bookedAt);
    }

    @Test
    void knownSinceDatesSnapshotRowsBackWhetherTheyComeBeforeOrAfterItsDeclaration() throws IOException {
        String store = Stores.migrated();
        JsonValue earlier;
        try (TestPod pod = TestPod.start(project(""), store)) {
            pod.push(
                    snapshot(1, "1.00", at(10)).with("memo", "secret"),
                    snapshot(2, "20.00", null),
                    snapshot(3, "300.00", at(150)));
            pod.vouch(at(1000));
            earlier = pod.features("account", 1, at(50));
        }
        try (TestPod pod =
                TestPod.start(project("tables: {payments: {known_since: Booked_At, drop: [memo]}}"), store)) {
            pod.push(
                    snapshot(4, "4000.00", at(20)),
                    payment("c", 200, 5, 1, "50000.00", "settled"),
                    snapshot(5, "50000.00", at(0)).committed(at(300)));
            await().pollInterval(Duration.ofMillis(50))
                    .until(() -> balances(pod, 10).equals(List.of("1.00 reconstructed")));

            assertThat(balances(pod, 9, 20, 99, 100, 200))
                    .containsExactly(
                            "0.00 before_history",
                            "4001.00 reconstructed",
                            "4001.00 reconstructed",
                            "4321.00",
                            "54321.00");
            assertThat(pod.features("account", 1, earlier.get("receipt"))).isEqualTo(earlier);
            assertThat(pod.history("payments", 1).stream()
                            .map(each -> each.get("origin").text()))
                    .containsExactly("import", "snapshot");
            assertThat(
                            Stores.query(
                                    store,
                                    "SELECT origin FROM stichtag.history WHERE stichtag.unpack(row_values)::text LIKE '%secret%'"))
                    .containsExactly("s");
        }
        Stores.execute(store, "UPDATE stichtag.known_since SET identity = 'created_at'");
        assertThatThrownBy(() -> TestPod.start(project("tables: {payments: {known_since: booked_at}}"), store))
                .hasMessageContaining("back by created_at");
    }

    @Test
    void aKnownSinceColumnThatCannotDateRowsIsAMistake() {
        Map.of(
                        "known_since: boked_at", "Did you mean 'booked_at'?",
                        "known_since: amount", "no date or timestamp",
                        "known_since: {zone: UTC}", "column",
                        "known_since: ", "has no value")
                .forEach((options, says) -> assertThatThrownBy(() -> project("tables: {payments: {" + options + "}}"))
                        .hasMessageContaining(says));
    }

    @Test
    void aDateOrARepeatedHourMeansItsLatestInstant() {
        ZoneId berlin = ZoneId.of("Europe/Berlin");
        assertThat(KnownSince.micros(ColumnType.of(ColumnType.Kind.DATE), "2026-03-01", berlin))
                .isEqualTo(Micros.of(Instant.parse("2026-03-01T23:00:00Z")));
        assertThat(KnownSince.micros(ColumnType.of(ColumnType.Kind.TIMESTAMP), "2025-10-26T02:30:00", berlin))
                .isEqualTo(Micros.of(Instant.parse("2025-10-26T01:30:00Z")));
        assertThat(KnownSince.micros(ColumnType.of(ColumnType.Kind.INSTANT), "-infinity", berlin))
                .isNull();
    }
}
