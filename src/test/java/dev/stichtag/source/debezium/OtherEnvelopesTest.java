package dev.stichtag.source.debezium;

import static dev.stichtag.ingest.Outcome.APPLIED;
import static dev.stichtag.ingest.Outcome.CONTROL;
import static dev.stichtag.ingest.Outcome.DUPLICATE;
import static dev.stichtag.ingest.Outcome.QUARANTINED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.TestPod;
import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.ingest.Verdicts;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Records that no server here produces, written after their connectors' source code. */
class OtherEnvelopesTest {
    @TempDir
    private Path folder;

    private TestPod pod;

    @AfterEach
    void stop() {
        pod.close();
    }

    private void serve(String source, String physicalName, String tables, String... columns) {
        pod = TestPod.start(new ProjectFolder(folder)
                .with(
                        "stichtag.yaml",
                        "sources: {bank: {topic_prefix: bank, " + source + "}}\ntables: {" + tables + "}")
                .with("contracts/bank/t.odcs.yaml", ContractTexts.of("t", physicalName, "1.0.0", List.of(columns))));
    }

    private String row() {
        return pod.rows("t", null).get("1").text();
    }

    private static String sqlServer(String op, @Nullable String changeLsn, int serial, String row) {
        Fields source = Fields.of("connector", "sqlserver")
                .and("name", "bank")
                .and("ts_ms", 1_700_000_000_000L)
                .and("snapshot", Boolean.toString(changeLsn == null))
                .and("db", "Core")
                .and("schema", "dbo")
                .and("table", "Payments")
                .and("change_lsn", changeLsn)
                .and("commit_lsn", "00000027:00000ac0:0007")
                .and("event_serial_no", changeLsn == null ? null : serial);
        return Json.write(Fields.of("topic", "bank.Core.dbo.Payments")
                .and(
                        "payload",
                        Fields.of("op", op)
                                .and(op.equals("d") ? "before" : "after", Json.parse(row))
                                .and("source", source)
                                .and("ts_ms", 1_700_000_001_000L)));
    }

    @Test
    void sqlServerTypesAreReadWithoutASchema() {
        serve(
                "kind: sqlserver",
                "dbo.payments",
                "",
                "id int",
                "tiny tinyint",
                "flag bit",
                "cash money",
                "change smallmoney",
                "ratio float",
                "narrow real",
                "day date",
                "clock time",
                "old datetime",
                "rough smalldatetime",
                "stamp datetime2",
                "stamp6 datetime2(6)",
                "instant datetimeoffset",
                "ident uniqueidentifier",
                "words nvarchar(max)",
                "body varbinary(max)");

        assertThat(pod.push(sqlServer("r", null, 0, """
                {"ID": 1, "Tiny": 255, "flag": true, "cash": "MDk=", "change": "/w==", "ratio": 0.1, "narrow": 0.1,
                 "day": 19782, "clock": 47655123456700, "old": 1709212455123, "rough": 1709212440000,
                 "stamp": 1709212455123456700, "stamp6": 1709212455123456, "instant": "2024-02-29T13:14:15.1234567+05:30",
                 "ident": "0B1E7C52-6A3F-4D1E-9C55-2F6D8E4A7B10", "words": "é", "body": "APs="}"""))).containsExactly(APPLIED);
        assertThat(row()).isEqualToIgnoringWhitespace("""
                {"id": 1, "tiny": 255, "flag": true, "cash": "1.2345", "change": "-0.0001", "ratio": 0.1, "narrow": 0.1,
                 "day": "2024-02-29", "clock": "13:14:15.123456700", "old": "2024-02-29T13:14:15.123", "rough": "2024-02-29T13:14:00",
                 "stamp": "2024-02-29T13:14:15.123456700", "stamp6": "2024-02-29T13:14:15.123456", "instant": "2024-02-29T07:44:15.123456700Z",
                 "ident": "0b1e7c52-6a3f-4d1e-9c55-2f6d8e4a7b10", "words": "é", "body": "APs="}""");
    }

    @Test
    void sqlServerChangesOfOneCommitRankByChangeLsnAndSerialInAnyOrder() {
        serve("kind: sqlserver", "Core.dbo.Payments", "", "id int", "step int", "words nvarchar(max)");
        String last = sqlServer(
                "u",
                "00000027:00000ac0:0010",
                2,
                "{\"id\": 1, \"step\": 3, \"words\": \"__debezium_unavailable_value\"}");

        assertThat(pod.push(
                        last,
                        sqlServer("c", "00000027:00000ac0:000a", 2, "{\"id\": 1, \"step\": 2, \"words\": \"long\"}"),
                        sqlServer("d", "00000027:00000ac0:000a", 1, "{\"id\": 1}"),
                        last))
                .containsExactly(APPLIED, APPLIED, APPLIED, DUPLICATE);
        assertThat(row()).isEqualTo("{\"id\":1,\"step\":3,\"words\":\"long\"}");
    }

    @Test
    void sqlServerChangeKeepsItsPositionThroughTheQuarantineOfAProtectedTable() {
        serve("kind: sqlserver", "dbo.Payments", "t: {undeclared: drop}", "id int", "step int");
        String conflicting = sqlServer("c", "00000027:00000ac0:000a", 2, "{\"id\": 1, \"step\": 2}");
        pod.push(sqlServer("c", "00000027:00000ac0:000a", 2, "{\"id\": 1, \"step\": 1}"), conflicting);

        InputRecord kept = pod.services()
                .reads()
                .quarantine()
                .waiting(new QuarantineReader.Selection(null, null, null), 0, 1)
                .await()
                .indefinitely()
                .get(0)
                .record();

        assertThat(Verdicts.of(pod.services().writer(), kept))
                .isEqualTo(Verdicts.of(
                        pod.services().writer(), RecordLines.record(conflicting.getBytes(StandardCharsets.UTF_8))));
    }

    @Test
    void sqlServerChangesThatAreDatedByTheirStartGiveEveryPastAnswerACaveat() {
        serve("kind: sqlserver", "dbo.Payments", "", "id int");
        pod.push(sqlServer("c", "00000027:00000ac0:000a", 1, "{\"id\": 1}")
                .replace("\"connector\"", "\"version\":\"3.6.0.Final\",\"connector\""));

        assertThat(Stream.of("2024-01-01T00:00:00Z", "latest"))
                .map(asOf -> TestPod.wire(pod.services().reads().rows().page("t", TestPod.when(asOf), null, 1)))
                .map(page -> TestPod.caveats(page).contains("lossy_source"))
                .containsExactly(true, false);
    }

    @Test
    void sqlServerWatermarkMovesThoughEachEndHasTheTimeOfTheNextTransaction() {
        serve("kind: sqlserver", "dbo.Payments", "", "id int");
        for (int number = 1; number <= 3; number++) {
            pod.push(
                    Event.marker("BEGIN", number, Event.at(10L * number), Map.of()),
                    Event.marker("END", number, Event.at(10L * number + 10), Map.of()));
        }
        pod.push(Event.marker("BEGIN", 4, Event.at(40), Map.of()));

        assertThat(pod.vouch(Event.at(35)).watermark()).isEqualTo(Event.at(35));
        assertThat(pod.vouch(Event.at(45)).watermark()).isEqualTo(Event.at(40).minusNanos(1000));
    }

    private static String flattened(String topic, Map<String, String> headers, @Nullable Object payload) {
        return Json.write(Fields.of("topic", topic)
                .and("headers", headers)
                .and("key", Map.of("id", 1))
                .and("payload", payload));
    }

    @Test
    void flattenedTombstoneIsADeleteIfItsHeadersGiveAPosition() {
        serve("kind: postgres", "public.t", "", "id int");
        Map<String, String> asJson = Map.of(
                "__op",
                "{\"schema\":{\"type\":\"string\"},\"payload\":\"c\"}",
                "__lsn",
                "1",
                "__source_ts_ms",
                "1000",
                "__table",
                "\"t\"");

        assertThat(pod.push(
                        flattened("bank.public.t", asJson, Map.of("id", 1)),
                        flattened("bank.public.t", Map.of("__op", "d"), null)))
                .containsExactly(APPLIED, CONTROL);
        assertThat(pod.push(
                        flattened("bank.public.t", Map.of("__op", "d", "__lsn", "2", "__source_ts_ms", "2000"), null)))
                .containsExactly(APPLIED);
        assertThat(pod.rows("t", null)).isEmpty();
    }

    @Test
    void flattenedRecordOnAMergedTopicMustNameItsTable() {
        serve("kind: postgres, topics: all", "public.t", "", "id int");
        Map<String, String> headers =
                new HashMap<>(Map.of("__op", "c", "__lsn", "1", "__source_ts_ms", "1000", "__table", "t"));

        assertThat(pod.push(flattened("all", headers, Map.of("id", 1)))).containsExactly(QUARANTINED);
        headers.put("__schema", "public");
        assertThat(pod.push(flattened("all", headers, Map.of("id", 1)))).containsExactly(APPLIED);
    }
}
