package dev.stichtag.feature;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.value.ByteReader;
import dev.stichtag.value.ByteWriter;
import dev.stichtag.value.Fields;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an auditor sees with nothing but SQL. */
class HistoryViewsTest {
    private static final String CONTRACT = """
            apiVersion: v3.1.0
            kind: DataContract
            id: fees
            name: fees
            version: %s
            status: active
            schema:
              - name: fees
                physicalName: public.fees
                properties:
                  - {name: id, logicalType: integer, physicalType: bigint, primaryKey: true}
                  - %s
            """;

    @TempDir
    Path folder;

    private static void awaitRows(TestPod pod, String query, String... rows) {
        await().ignoreExceptions()
                .untilAsserted(() -> assertThat(Stores.query(pod.storeUrl(), "SELECT " + query))
                        .containsExactly(rows));
    }

    @Test
    void viewHasTypedColumnsTheOperationTheThreeTimesAndTheTransaction() {
        try (TestPod pod = TestPod.start(ProjectFolder.bank(folder))) {
            pod.push(
                    Event.payment("c", 1, 7, 2, "10.50", "settled")
                            .with("memo", "Müller's \"€\", " + "x".repeat(200))
                            .inTransaction(99),
                    Event.payment("u", 2, 7, 2, "0.25", "settled").with("memo", "__debezium_unavailable_value"),
                    Event.delete("payments", 3, 7));
            String stored = pod.history("payments", 7).get(0).get("stored_time").text();

            awaitRows(
                    pod,
                    "__op, __origin, __transaction, id + 1, amount * 2, left(memo, 12), length(memo), __unknown FROM stichtag.payments_changes ORDER BY __position",
                    "c|log|99|8|21.00|Müller's \"€\"|214|{}",
                    "u|log|2|8|0.50|null|null|{memo}",
                    "d|log|3|8|null|null|null|{}");
            awaitRows(
                    pod,
                    "__event_time - booked_at, __ingestion_time - __event_time, __stored_time = '" + stored
                            + "', __topic FROM stichtag.payments_changes WHERE __seq = 1",
                    "00:00:01|00:00:00.001|t|bank.public.payments");
            assertThatThrownBy(() -> Stores.execute(pod.storeUrl(), "DELETE FROM stichtag.payments_changes"))
                    .hasMessageContaining("cannot delete from view");
        }
    }

    @Test
    void viewFollowsTheContractAndKeepsItsRights() {
        ProjectFolder project = ProjectFolder.bank(folder)
                .with(
                        "contracts/bank/fees.yaml",
                        CONTRACT.formatted("1.0.0", "{name: cents, logicalType: integer, physicalType: integer}"));
        String store = Stores.migrated();
        try (TestPod pod = TestPod.start(project.load(), store)) {
            pod.push(Event.of("fees", "c", 1, 1, Fields.of("id", 1).and("cents", 250)));
            awaitRows(pod, "cents FROM stichtag.fees_changes", "250");
            Stores.execute(
                    store,
                    "GRANT USAGE ON SCHEMA stichtag TO pg_monitor; GRANT SELECT ON stichtag.fees_changes TO pg_monitor");
        }
        project.with(
                "contracts/bank/fees.yaml",
                CONTRACT.formatted(
                        "2.0.0",
                        "{name: euros, logicalType: number, physicalType: 'numeric(9,2)', customProperties: "
                                + "[{property: renamedFrom, value: cents}, {property: convert, value: {multiply: 0.01}}]}"));
        try (TestPod pod = TestPod.start(project.load(), store)) {
            pod.push(Event.of("fees", "c", 2, 2, Fields.of("id", 2).and("euros", "1.10")));

            awaitRows(
                    pod,
                    "euros, __contract_version FROM stichtag.fees_changes ORDER BY id",
                    "2.50|1.0.0",
                    "1.10|2.0.0");
            Stores.execute(store, "SET ROLE pg_monitor; SELECT * FROM stichtag.fees_changes");
            assertThatThrownBy(() -> Stores.execute(store, "SET ROLE pg_monitor; SELECT * FROM stichtag.history"))
                    .hasMessageContaining("permission denied");
        }
    }

    @Test
    void droppedColumnIsNotInTheView() {
        ProjectFolder project = ProjectFolder.bank(folder).settings("tables: {payments: {drop: [memo]}}\n");
        try (TestPod pod = TestPod.start(project)) {
            awaitRows(
                    pod,
                    "column_name FROM information_schema.columns WHERE table_name = 'payments_changes' AND column_name IN ('memo', 'amount')",
                    "amount");
        }
    }

    @Test
    void storeUnpacksWhatJavaPacks() throws SQLException {
        Random random = new Random(1);
        List<@Nullable String> texts = new ArrayList<>(Arrays.asList(
                null,
                "",
                "0",
                "a",
                "-1.5",
                "2026-03-02T09:00:00Z",
                "1,2",
                "𝄞'\\",
                "9".repeat(62),
                "9".repeat(63),
                "é".repeat(20_000)));
        IntStream.range(0, 300)
                .forEach(i -> texts.add(random.ints(random.nextInt(140), 0, 16 + i % 2 * 3)
                        .mapToObj(symbol -> "0123456789-:.TZ,aü ".substring(symbol, symbol + 1))
                        .collect(Collectors.joining())));
        ByteWriter out = new ByteWriter();
        texts.forEach(out::text);
        byte[] packed = out.take();

        ByteReader in = new ByteReader(packed);
        assertThat(texts.stream().map(text -> in.text()).toList()).isEqualTo(texts);
        try (Connection connection = Stores.connect(Stores.migrated());
                PreparedStatement unpack = connection.prepareStatement("SELECT stichtag.unpack(?)")) {
            unpack.setBytes(1, packed);
            ResultSet result = unpack.executeQuery();
            assertThat(result.next()).isTrue();
            assertThat((Object[]) result.getArray(1).getArray()).containsExactlyElementsOf(texts);
        }
    }
}
