package dev.stichtag.server.api;

import static dev.stichtag.harness.Event.at;
import static dev.stichtag.harness.Event.customer;
import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.hamcrest.Matchers.containsString;

import dev.stichtag.cli.Commands.Run;
import dev.stichtag.files.Field;
import dev.stichtag.files.FileFormat;
import dev.stichtag.files.ReadOptions;
import dev.stichtag.files.TableReader;
import dev.stichtag.files.TableWriter;
import dev.stichtag.harness.HttpScenario;
import io.netty.util.concurrent.EventExecutor;
import io.restassured.response.ValidatableResponse;
import io.vertx.core.Vertx;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

abstract class TrainingSetScenario extends HttpScenario {
    private static final String LAST_LABEL_FAILS =
            "account_id,time\n" + ("10," + at(2) + "\n").repeat(1500) + "66," + at(2);

    @BeforeEach
    void serveTheBank() {
        serve(bank().view("ratio", "table: payments\nentity: account_id\nfeatures: {inverse: sum(1 / amount)}"));
        push(
                payment("c", 1, 1, 10, "9999999999999999.98", "settled"),
                payment("c", 5, 2, 10, "0.01", "settled"),
                payment("c", 1, 3, 66, "0.00", "settled"),
                customer("c", 1, 7, "low"),
                customer("u", 5, 7, "high"));
        post("/v1/sources/bank/watermark", "{\"through\": \"" + at(6) + "\"}").statusCode(200);
    }

    private static ValidatableResponse set(String query, String labels) {
        return request()
                .contentType("text/csv")
                .body(labels.getBytes(StandardCharsets.UTF_8))
                .post("/v1/training-sets?" + query)
                .then();
    }

    private static List<String> lines(ValidatableResponse response) {
        return response.statusCode(200).extract().asString().lines().toList();
    }

    @Test
    void eachLabelGetsItsOwnTimeInItsOwnOrderAndIsMarkedWhereInDoubt() {
        String labels = "account_id,who,event_timestamp,fraud\n"
                + Stream.of(
                                "10,7," + at(5) + ",1",
                                "10,7," + at(5).minusNanos(1000) + ",0",
                                "10,7," + at(5) + ",0",
                                "10.0,7," + at(7) + ",0",
                                "10,7," + at(0) + ",0",
                                ",7," + at(2) + ",0")
                        .collect(Collectors.joining("\n"));

        assertThat(lines(set("features=account:balance,customer:risk_tier&entity=customer.id=who", labels)))
                .containsExactly(
                        "account_id,who,event_timestamp,fraud,account__balance,customer__risk_tier,caveats",
                        "10,7,2026-03-02T09:00:05Z,1,9999999999999999.99,high,",
                        "10,7,2026-03-02T09:00:04.999999Z,0,9999999999999999.98,low,",
                        "10,7,2026-03-02T09:00:05Z,0,9999999999999999.99,high,",
                        "10.0,7,2026-03-02T09:00:07Z,0,9999999999999999.99,high,ahead_of_watermark",
                        "10,7,2026-03-02T09:00:00Z,0,0.00,,before_history",
                        ",7,2026-03-02T09:00:02Z,0,,low,no_entity");
    }

    @Test
    void manyLabelsEqualWhatServingReturnsAndOneReceiptReproducesThem() {
        String labels = IntStream.range(0, 500)
                .mapToObj(n -> (10 + n % 2) + "," + at(n % 8))
                .collect(Collectors.joining("\n", "account_id,time\n", ""));
        ValidatableResponse first = set("features=account_activity:volume_24h,account:payments", labels);
        for (String line : lines(first).subList(490, 501)) {
            String[] cells = line.split(",", -1);
            assertThat(cells[2])
                    .isEqualTo(get("/v1/features/account_activity/" + cells[0] + "?as_of=" + cells[1])
                            .extract()
                            .path("values.volume_24h"));
        }
        push(payment("c", 2, 9, 11, "3.00", "settled"));

        assertThat(lines(set(
                        "features=account_activity:volume_24h,account:payments&receipt="
                                + first.extract().header("Stichtag-Receipt"),
                        labels)))
                .isEqualTo(lines(first));
        assertThat(lines(set("features=account_activity:volume_24h,account:payments", labels)))
                .isNotEqualTo(lines(first));
    }

    @Test
    void knownAtColumnHidesWhatServingCouldNotHaveSeen() {
        push(payment("c", 2, 9, 11, "3.00", "settled"));
        Instant stored =
                Instant.parse(get("/v1/tables/payments/rows/9").extract().path("change.stored_time"));
        String labels = Stream.of(at(0), stored.minusNanos(1000), stored)
                .map(known -> "11," + at(3) + "," + known)
                .collect(Collectors.joining("\n", "account_id,time,seen\n", ""));

        assertThat(lines(set("features=account:payments&known_at=seen", labels)))
                .extracting(line -> line.split(",", 4)[3])
                .containsExactly(
                        "account__payments,caveats",
                        "0,ahead_of_watermark before_history unknown_entity",
                        "0,unknown_entity",
                        "1,");
    }

    @Test
    void badLabelIsRefusedBeforeAnyRowWithItsLine() {
        set("features=account", "account_id,time\n10," + at(1) + "\nten," + at(1))
                .statusCode(400)
                .body("detail", containsString("line 3"));
        set("features=account", "account_id,time\n1.23457E+15," + at(1))
                .statusCode(400)
                .body("detail", containsString("all its digits"));
        set("features=account", "account_id,time\n10,2026-03-02 10:00")
                .statusCode(400)
                .body("detail", containsString("--zone"));
        set("features=customer", "customer,time\n7," + at(1))
                .statusCode(400)
                .body("detail", containsString("--entity customer.id="));
    }

    @Test
    void commandTurnsASpreadsheetIntoParquetWhichIsNoLabelFileItself() throws IOException {
        Path labels = Files.writeString(
                folder().resolve("labels.csv"), "\uFEFFAccount ID;Time\r\n10;02.03.2026 10:00:05\r\n");
        Path parquet = folder().resolve("set.parquet");

        assertThat(run(
                                "training-set",
                                labels,
                                "--features",
                                "account:balance",
                                "--zone",
                                "Europe/Berlin",
                                "-o",
                                parquet)
                        .out())
                .startsWith("Wrote 1 rows.");
        byte[] again = request()
                .body(Files.readAllBytes(parquet))
                .post("/v1/training-sets?features=account:payments&zone=Europe/Berlin")
                .then()
                .statusCode(400)
                .extract()
                .asByteArray();
        assertThat(new String(again, StandardCharsets.UTF_8)).contains("'caveats', which the training set adds");
        try (TableReader reader = TableReader.open(parquet, List.of(), new ReadOptions(null, null))) {
            assertThat(reader.fields().get(2)).isEqualTo(new Field("account__balance", Field.Kind.DECIMAL, 2));
            assertThat(reader.next().cells()).containsExactly("10", "02.03.2026 10:00:05", "9999999999999999.99", null);
        }
    }

    @Test
    void parquetLabelsGiveParquet() throws IOException {
        ByteArrayOutputStream labels = new ByteArrayOutputStream();
        try (TableWriter writer = TableWriter.open(
                FileFormat.PARQUET,
                labels,
                List.of(new Field("account_id", Field.Kind.INTEGER, 0), new Field("time", Field.Kind.INSTANT, 0)),
                Map.of())) {
            writer.write(List.of("10", at(5).toString()));
        }
        Path set = Files.write(
                folder().resolve("set"),
                request()
                        .body(labels.toByteArray())
                        .post("/v1/training-sets?features=account:payments")
                        .asByteArray());

        try (TableReader reader = TableReader.open(set, List.of(), new ReadOptions(null, null))) {
            assertThat(reader.next().cells()).containsExactly("10", at(5).toString(), "2", null);
        }
    }

    @ParameterizedTest
    @EnumSource(HttpClient.Version.class)
    void failureAfterTheFirstRowsNeverEndsAsAWholeResponse(HttpClient.Version version) throws Exception {
        HttpClient client = HttpClient.newBuilder().version(version).build();
        URI service = URI.create(serviceUrl());
        HttpRequest status =
                HttpRequest.newBuilder(service.resolve("/v1/status")).build();
        HttpRequest set = HttpRequest.newBuilder(service.resolve("/v1/training-sets?features=ratio"))
                .header("Content-Type", "text/csv")
                .POST(HttpRequest.BodyPublishers.ofString(LAST_LABEL_FAILS))
                .build();
        assertThat(client.send(status, BodyHandlers.discarding()).version()).isEqualTo(version);

        // A busy event loop finds the cut and the response's end waiting together.
        List<Future<?>> load = new ArrayList<>();
        for (EventExecutor loop : bean(Vertx.class).nettyEventLoopGroup()) {
            load.add(loop.scheduleWithFixedDelay(() -> LockSupport.parkNanos(30_000_000), 0, 1, TimeUnit.NANOSECONDS));
        }
        try {
            assertThatThrownBy(() -> client.send(set, BodyHandlers.ofString())).isInstanceOf(IOException.class);
        } finally {
            load.forEach(task -> task.cancel(false));
        }
    }

    @Test
    void setFromATableSaysThatARowInTheQuarantineHasNoLabel() {
        push(payment("c", 4, 4, 11, "1.00", "settled").with("amount", null));
        Path output = folder().resolve("set.csv");

        for (String labels : List.of("labels_from=payments", "all_entities=true")) {
            String query = "features=account:balance&" + labels + "&at=";
            set(query + at(3), "").statusCode(200).header("Stichtag-Table-Caveats", "");
            ValidatableResponse later = set(query + at(3) + "," + at(4), "");
            assertThat(lines(later)).noneMatch(line -> line.matches("(4,)?11,.*|.*quarantined.*"));
            later.header("Stichtag-Table-Caveats", "quarantined_changes");
        }
        assertThat(run(
                                "training-set",
                                "--labels-from",
                                "payments",
                                "--time",
                                "booked_at",
                                "--features",
                                "account",
                                "-o",
                                output)
                        .out())
                .contains(
                        "Wrote 3 rows.",
                        "Labels may be missing (quarantined_changes). The quarantine holds a change that is missing here.");
    }

    @Test
    void failureAfterTheFirstRowsLeavesNoFileThatLooksWhole() throws IOException {
        Path output = folder().resolve("set.csv");

        assertThat(run(
                                "training-set",
                                Files.writeString(folder().resolve("labels.csv"), LAST_LABEL_FAILS),
                                "--features",
                                "ratio",
                                "-o",
                                output)
                        .err())
                .contains("ratio:inverse for '66'", "division by zero");
        assertThat(output).doesNotExist();
    }

    @Test
    void standardOutputThatFailsIsNoSuccess() throws IOException {
        Path labels = Files.writeString(folder().resolve("labels.csv"), "account_id,time\n10," + at(2));
        PrintStream original = System.out;
        PrintStream failing = new PrintStream(new ByteArrayOutputStream(), true, StandardCharsets.UTF_8);
        failing.close();
        System.setOut(failing);
        try {
            Run run = run("training-set", labels, "--features", "account");
            assertThat(run.exitCode()).isEqualTo(1);
            assertThat(run.err()).contains("did not take the whole").doesNotContain("Wrote");
        } finally {
            System.setOut(original);
        }
    }
}
