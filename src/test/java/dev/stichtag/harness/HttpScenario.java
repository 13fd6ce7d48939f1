package dev.stichtag.harness;

import static io.restassured.RestAssured.given;

import dev.stichtag.cli.Main;
import dev.stichtag.pod.Host;
import dev.stichtag.store.DatabaseUrl;
import io.restassured.RestAssured;
import io.restassured.response.ValidatableResponse;
import io.restassured.specification.RequestSpecification;
import jakarta.inject.Inject;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The base of a {@code @QuarkusTest} that serves a project from a new store, and talks to it over HTTP. */
public abstract class HttpScenario {
    /** The exit code and the output of a command. */
    public record Run(int exitCode, String out, String err) {}

    @Inject
    Host host;

    private Path folder;

    @BeforeEach
    void makeFolder() throws IOException {
        folder = Files.createTempDirectory(Path.of("target"), "scenario-");
    }

    @AfterEach
    void stopPod() {
        host.stop();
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
        host.stop();
        host.start(project.load(), DatabaseUrl.parse(store, "the test's store"), false);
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
    protected static Run run(Object... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        String[] all = Stream.concat(
                        Stream.of(arguments).map(String::valueOf),
                        Stream.of("--url", "http://127.0.0.1:" + RestAssured.port))
                .toArray(String[]::new);
        int code = Main.commandLine()
                .setOut(new PrintWriter(out, true))
                .setErr(new PrintWriter(err, true))
                .execute(all);
        return new Run(code, out.toString(), err.toString());
    }
}
