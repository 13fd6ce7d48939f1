package dev.stichtag.harness;

import static io.restassured.RestAssured.given;

import dev.stichtag.cli.Commands;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.server.Lifecycle;
import dev.stichtag.server.Workload;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.value.Json;
import io.restassured.RestAssured;
import io.restassured.response.ValidatableResponse;
import io.restassured.specification.RequestSpecification;
import jakarta.enterprise.inject.spi.CDI;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The base of a part of {@code HttpTest}, which serves a project from a new store and talks to it over HTTP. */
public abstract class HttpScenario {
    private Path folder;

    @BeforeEach
    void makeFolder() throws IOException {
        folder = Files.createTempDirectory(Path.of("target"), "scenario-");
    }

    @AfterEach
    void stopPod() {
        bean(Lifecycle.class).stop();
    }

    /** Quarkus injects nothing into a nested test. */
    protected static <T> T bean(Class<T> type) {
        return CDI.current().select(type).get();
    }

    protected Path folder() {
        return folder;
    }

    protected ProjectFolder bank() {
        return ProjectFolder.bank(folder.resolve("project"));
    }

    /** Returns the store's address. */
    protected String serve(ProjectFolder project) {
        String store = Stores.migrated();
        serve(project, store);
        return store;
    }

    protected void serve(ProjectFolder project, String store) {
        bean(Lifecycle.class).stop();
        bean(Lifecycle.class).start(project.load(), DatabaseUrl.parse(store, "the test's store"), false, Workload.ALL);
    }

    protected static String serviceUrl() {
        return "http://127.0.0.1:" + RestAssured.port;
    }

    protected static RequestSpecification request() {
        return given().urlEncodingEnabled(false);
    }

    protected static ValidatableResponse get(String path) {
        return request().get(path).then();
    }

    protected static ValidatableResponse post(String path, String json) {
        return request().contentType("application/json").body(json).post(path).then();
    }

    protected static ValidatableResponse push(Object... lines) {
        return push(Stream.of(lines)
                        .map(String::valueOf)
                        .collect(Collectors.joining("\n"))
                        .getBytes(StandardCharsets.UTF_8))
                .statusCode(200);
    }

    protected static ValidatableResponse push(byte[] body) {
        return request()
                .contentType("application/x-ndjson")
                .body(body)
                .post("/v1/changes")
                .then();
    }

    /** Runs a command of {@code stichtag} against the service. */
    protected static Commands.Run run(Object... arguments) {
        return Commands.run(Stream.concat(Stream.of(arguments), Stream.of("--url", serviceUrl()))
                .toArray());
    }

    protected static JsonValue json(ValidatableResponse response) {
        return new JsonValue(Json.parse(response.statusCode(200).extract().asString()));
    }
}
