package dev.stichtag.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.LocalMySql;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class ContractInitTest {
    private static final Path STANDARD = Path.of("../shared/public/odcs/odcs-json-schema-v3.1.0.json");
    private static final String TABLES = """
            CREATE TYPE mood AS ENUM ('calm', 'wary');
            CREATE DOMAIN euros AS numeric(12,2);
            CREATE SCHEMA archive;
            CREATE TABLE archive.payments (id uuid PRIMARY KEY);
            CREATE TABLE payments (
                day date, id bigint, amount euros NOT NULL, twice numeric GENERATED ALWAYS AS (amount * 2) STORED, "no" boolean,
                "Memo: #1" varchar(20), mood mood, tags text[], doc jsonb, at timestamptz, clock time(3), PRIMARY KEY (id, day));
            CREATE TABLE audit (line text)""";
    private static final String COLUMNS = """
            {"field": "id", "type": "int32", "optional": false},
            {"field": "amount", "type": "bytes", "optional": false, "name": "org.apache.kafka.connect.data.Decimal",
             "parameters": {"scale": "2", "connect.decimal.precision": "18"}},
            {"field": "at", "type": "int64", "optional": true, "name": "io.debezium.time.Timestamp"},
            {"field": "rate", "type": "string", "optional": true},
            {"field": "tags", "type": "array", "optional": true, "items": {"type": "int16"}}""";

    @TempDir
    Path folder;

    @Test
    void liveSourceBecomesAProjectThatPassesCheckAndEqualsIt() throws IOException {
        String url = source();

        Commands.Run run = init("--source-url", url, "--source", "bank");

        assertThat(run.out())
                .contains("public.audit is left out: no key is known", "public.payments.twice is left out");
        assertThat(Commands.run("check", project()).out()).startsWith("No mistakes in 2 table(s)");
        assertThat(Commands.run("contract", "diff", "--project", project(), "--source-url", url)
                        .out())
                .startsWith("No changes.");
        assertThat(columns("public_payments"))
                .containsExactly(
                        "day date!",
                        "id integer(64)!",
                        "amount decimal(12,2)!",
                        "no boolean",
                        "Memo: #1 text(20)",
                        "mood text",
                        "tags text[]",
                        "doc json",
                        "at instant",
                        "clock time(3)");
        assertThat(contract("public_payments").key()).extracting(Column::name).containsExactly("id", "day");
        assertThat(run.out() + Files.readString(project().resolve("debezium/bank.json")))
                .doesNotContain(DatabaseUrl.parse(url, "url").password());
    }

    @Test
    void mySqlSourceBecomesAProjectAndItsMigrationIsSeen() {
        Assumptions.assumeTrue(LocalMySql.isInstalled(), LocalMySql.ABSENT);
        try (LocalMySql mysql = LocalMySql.start(folder.resolve("mysql"))) {
            mysql.execute("""
                    CREATE TABLE payments (id bigint unsigned PRIMARY KEY, amount decimal(18,2) NOT NULL,
                        state enum('new','it''s paid'), at datetime(3), seen timestamp NULL, memo varchar(20))""");

            assertThat(init("--source-url", mysql.url()).out())
                    .contains("wrote debezium/bank.json")
                    .containsOnlyOnce("warning")
                    .contains("CREATE TABLE bank.stichtag_heartbeat");
            assertThat(contract("payments").heading().physicalName()).isEqualTo("bank.payments");
            assertThat(columns("payments"))
                    .containsExactly(
                            "id integer(65)!",
                            "amount decimal(18,2)!",
                            "state text",
                            "at timestamp(3)",
                            "seen instant",
                            "memo text(20)");

            mysql.execute("ALTER TABLE payments MODIFY memo varchar(21)");
            assertThat(Commands.run("contract", "diff", "--project", project(), "--source-url", mysql.url())
                            .out())
                    .startsWith("breaking    payments.memo is varchar(21) at the source")
                    .contains("1 change(s)");
        }
    }

    @TestFactory
    Stream<DynamicTest> writtenContractIsValidAgainstTheStandardsSchemaWhereThatIsAtHand() {
        return Stream.of(STANDARD)
                .filter(Files::exists)
                .map(file -> DynamicTest.dynamicTest(file.getFileName().toString(), () -> {
                    init("--source-url", source(), "--source", "bank", "--table", "public.payments");
                    String contract = Files.readString(project().resolve("contracts/bank/payments.odcs.yaml"));
                    Schema schema = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2019_09)
                            .getSchema(Files.readString(file));

                    assertThat(schema.validate(contract, InputFormat.YAML)).isEmpty();
                    assertThat(schema.validate(contract.replace("required:", "mandatory:"), InputFormat.YAML))
                            .isNotEmpty();
                }));
    }

    @Test
    void secondRunAddsNewTablesAndChangesNoFile() throws IOException {
        String url = source();
        init("--source-url", url, "--source", "bank", "--table", "public.payments");
        Path file = project().resolve("contracts/bank/payments.odcs.yaml");
        Files.writeString(file, "# Ours\n", StandardOpenOption.APPEND);

        JsonValue second = init(
                        "--source-url", url, "--table", "public.payments,audit", "--key", "audit=line", "--json")
                .json();

        assertThat(second.get("written").text()).isEqualTo("[\"contracts/bank/audit.odcs.yaml\"]");
        assertThat(second.get("kept").text())
                .isEqualTo("[\"contracts/bank/payments.odcs.yaml\",\"debezium/bank.json\"]");
        assertThat(second.get("warnings").text()).contains("REPLICA IDENTITY FULL");
        assertThat(file).content().endsWith("# Ours\n");
    }

    @Test
    void fileInTheWayStopsItBeforeAnythingIsWritten() throws IOException {
        new ProjectFolder(project()).with("contracts/bank/payments.odcs.yaml", "mine");

        Commands.Run run =
                Commands.run("contract", "init", "--project", project(), "--dump", dump(withSchema(1, COLUMNS)));

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.err()).contains("contracts/bank/payments.odcs.yaml", "Nothing was written");
        assertThat(project().resolve("stichtag.yaml")).doesNotExist();
    }

    @Test
    void projectWithoutTheSourceIsToldWhatToAdd() throws IOException {
        new ProjectFolder(project()).with("stichtag.yaml", "sources: {shop: {kind: mysql, topic_prefix: shop}}");

        Commands.Run run =
                Commands.run("contract", "init", "--project", project(), "--dump", dump(withSchema(1, COLUMNS)));

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.err()).contains("  bank:\n    kind: postgres\n    topic_prefix: bank\n");
    }

    @Test
    void newestSchemaOfADumpBecomesAContractThatAdmitsItsRecords() throws IOException {
        String newest = withSchema(2, COLUMNS);

        Commands.Run run =
                init("--dump", dump(newest, "not a record", withSchema(1, "{\"field\": \"id\", \"type\": \"int32\"}")));

        assertThat(columns("payments"))
                .containsExactly(
                        "id integer(32)!",
                        "amount decimal(18,2)!",
                        "at timestamp(3)",
                        "rate text",
                        "tags integer(16)[]");
        assertThat(run.out()).contains("public.payments.rate is declared as text, and may be a decimal");
        try (TestPod pod = TestPod.start(new ProjectFolder(project()))) {
            assertThat(pod.push(newest)).containsExactly(Outcome.APPLIED);
            assertThat(pod.rows("payments", null).get("1").get("amount").text()).isEqualTo("100.00");
        }
    }

    @Test
    void dumpWithoutSchemasIsRefusedRatherThanGuessedAt() throws IOException {
        Commands.Run run = Commands.run(
                "contract",
                "init",
                "--project",
                project(),
                "--dump",
                dump(Event.customer("c", 1, 1, "low").toString()));

        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.err()).contains("changes without schemas", "--source-url");
        assertThat(project()).doesNotExist();
    }

    @Test
    void usersConnectorIsWarnedAboutAndOnlyItsShapingSettingsAreCopied() throws IOException {
        Path connector = Files.writeString(folder.resolve("bank.properties"), """
                connector.class=io.debezium.connector.postgresql.PostgresConnector
                database.password=hunter2
                decimal.handling.mode=double
                """);

        Commands.Run run = init("--dump", dump(withSchema(1, COLUMNS)), "--connector", connector);

        assertThat(run.out()).contains("skipped.operations=t (the default)", "amounts are rounded");
        assertThat(project().resolve("stichtag.yaml"))
                .content()
                .contains("decimal.handling.mode: double")
                .doesNotContain("hunter2");
        assertThat(init(
                                "--dump",
                                folder.resolve("dump.jsonl"),
                                "--connector",
                                project().resolve("debezium/bank.json"))
                        .out())
                .doesNotContain("warning");
    }

    private static String source() {
        String url = Stores.create();
        Stores.execute(url, TABLES);
        return url;
    }

    private Path project() {
        return folder.resolve("project");
    }

    private Commands.Run init(Object... options) {
        Commands.Run run =
                Commands.run(Stream.concat(Stream.of("contract", "init", "--project", project()), Stream.of(options))
                        .toArray());
        // A slow source shows its progress.
        assertThat(run.err().lines()).allMatch(line -> line.startsWith("Tables: "));
        assertThat(run.exitCode()).isZero();
        return run;
    }

    private Contract contract(String table) {
        return new ProjectFolder(project()).load().catalog().table(table).contract();
    }

    /** With ! after those that are required. */
    private List<String> columns(String table) {
        return contract(table).columns().stream()
                .map(column -> column.name() + " " + column.type() + (column.required() ? "!" : ""))
                .toList();
    }

    private Path dump(String... lines) throws IOException {
        return Files.write(folder.resolve("dump.jsonl"), List.of(lines));
    }

    private static String withSchema(long seconds, String columns) {
        Event event = Event.of(
                "payments",
                "c",
                seconds,
                1,
                Fields.of("id", 1L)
                        .and("amount", "JxA=")
                        .and("at", 1000L)
                        .and("rate", "1.25")
                        .and("tags", List.of(1L)));
        Object schema = Json.parse("""
                {"type": "struct", "fields": [{"field": "after", "type": "struct", "fields": [%s]},
                  {"field": "source", "type": "struct"}, {"field": "op", "type": "string"}]}""".formatted(columns));
        return Json.write(Fields.of("topic", event.topic())
                .and("key", event.key())
                .and("payload", Fields.of("schema", schema).and("payload", event.envelope())));
    }
}
