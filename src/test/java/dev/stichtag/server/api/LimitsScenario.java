package dev.stichtag.server.api;

import static dev.stichtag.harness.Event.payment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.stichtag.cli.client.Client;
import dev.stichtag.harness.HttpScenario;
import dev.stichtag.harness.Stores;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.value.Json;
import io.restassured.RestAssured;
import io.restassured.response.ValidatableResponse;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

abstract class LimitsScenario extends HttpScenario {

    /** Sends no body, so an answer shows that none was waited for. */
    private static String statusOfHead(String request, String header) throws IOException {
        try (Socket socket = new Socket("127.0.0.1", RestAssured.port)) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream()
                    .write((request + " HTTP/1.1\r\nHost: localhost\r\n" + header + "\r\n\r\n")
                            .getBytes(StandardCharsets.UTF_8));
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8))
                    .readLine()
                    .split(" ")[1];
        }
    }

    @Test
    void requestBeyondALimitIsRefusedFromItsHead() throws IOException {
        assertThat(statusOfHead("POST /v1/changes", "Content-Length: " + ((256 << 20) + 1)))
                .isEqualTo("413");
        assertThat(statusOfHead("POST /v1/training-sets", "Content-Length: " + ((2L << 30) + 1)))
                .isEqualTo("413");
        assertThat(statusOfHead("GET /v1/" + "x".repeat(4096), "Accept: */*")).isEqualTo("414");
        assertThat(statusOfHead("GET /v1/status", "Authorization: " + "x".repeat(20 << 10)))
                .isEqualTo("431");
        assertThat(statusOfHead("GET /v1/features/account/%zz", "Accept: */*")).isEqualTo("400");
        assertThat(statusOfHead("GET /v1/actions?caller=%", "Accept: */*")).isEqualTo("400");
    }

    @Test
    void recordOrBodyBeyondALimitIsRefusedAndTheNextIsTaken() {
        serve(bank());
        String deep = "[".repeat(Json.MAX_DEPTH + 1) + "]".repeat(Json.MAX_DEPTH + 1);
        String large = payment("c", 1, 1, 10, "1.00", "settled")
                .with("memo", "x".repeat(InputRecord.MAX_BYTES))
                .toString();
        String lines = String.join(
                "\n",
                large,
                deep,
                "[" + "9".repeat(4001) + "]",
                payment("c", 2, 2, 10, "1.00", "settled").toString());

        assertThat(new Client(serviceUrl())
                        .push(lines.getBytes(StandardCharsets.UTF_8))
                        .text())
                .contains("\"applied\":1", "\"quarantined\":3");
        get("/v1/quarantine")
                .body(
                        "entries.detail",
                        contains(containsString("16 MB"), containsString("200 levels"), containsString("overlong")));
        post("/v1/features", deep).statusCode(400).body("detail", containsString("200 levels"));
        String one = "{\"view\": \"account\", \"entity\": 1}";
        post("/v1/features", "{\"requests\": [" + (one + ",").repeat(FeatureRequests.MAX_ENTITIES) + one + "]}")
                .body("detail", containsString("10000"));
        get("/v1/actions?limit=1000").statusCode(200);
        get("/v1/actions?limit=1001").statusCode(400);
        get("/v1/actions?caller=%00").statusCode(400);
    }

    /** PostgreSQL ends a statement in the same way at its time limit and on request, so the test need not wait. */
    @Test
    void readThatPostgresEndsAtItsTimeLimitSaysSo() throws SQLException {
        String store = serve(bank());
        assertThat(bean(Lifecycle.class)
                        .services()
                        .store()
                        .row("SHOW statement_timeout")
                        .getString(0))
                .isEqualTo("30s");

        try (Connection blocker = Stores.connect(store)) {
            blocker.setAutoCommit(false);
            blocker.createStatement().execute("LOCK stichtag.action");
            CompletableFuture<ValidatableResponse> read =
                    CompletableFuture.supplyAsync(() -> get("/v1/actions"), work -> new Thread(work).start());
            await().until(() -> !Stores.query(
                            store,
                            "SELECT pg_cancel_backend(pid) FROM pg_locks WHERE NOT granted AND relation = 'stichtag.action'::regclass")
                    .isEmpty());

            read.join().statusCode(422).body("code", equalTo("too_slow"));
        }
    }
}
