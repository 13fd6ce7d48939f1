package dev.stichtag.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.client.Client;
import dev.stichtag.harness.Event;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.store.embedded.LoopbackPorts;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code stichtag serve} as a process. */
class ServeIT {
    @TempDir
    Path folder;

    private Process serve(ProjectFolder project, int port, Map<String, String> environment, String... more)
            throws IOException {
        List<String> command = new ArrayList<>(List.of(
                System.getProperty("stichtag.launcher"),
                "serve",
                "--project",
                project.path().toString(),
                "--port",
                Integer.toString(port)));
        command.addAll(List.of(more));
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("output").toFile());
        builder.environment().keySet().removeAll(List.of("STICHTAG_STORE_URL", "KAFKA_BOOTSTRAP_SERVERS"));
        // Here, unlike in the other tests, the JVM verifies the packaged classes.
        builder.environment().put("STICHTAG_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
        builder.environment().putAll(environment);
        return builder.start();
    }

    private String refusal(Process process) throws Exception {
        try {
            assertThat(process.waitFor(60, TimeUnit.SECONDS)).isTrue();
            assertThat(process.exitValue()).isEqualTo(1);
            return Files.readString(folder.resolve("output"));
        } finally {
            process.destroy();
        }
    }

    @Test
    void projectWithAMistakeIsRefusedWithoutAStackTrace() throws Exception {
        ProjectFolder project = ProjectFolder.bank(folder.resolve("project"))
                .view("bad", "table: payments\nentity: account_id\nfeatures:\n  total: sum(status)");

        assertThat(refusal(serve(project, LoopbackPorts.next(), Map.of("STICHTAG_STORE_URL", Stores.migrated()))))
                .startsWith("features/bad.yaml:4: sum needs numbers")
                .doesNotContain("\tat ");
    }

    @Test
    void addressBeyondLoopbackIsRefused() throws Exception {
        assertThat(refusal(serve(
                        ProjectFolder.bank(folder.resolve("project")),
                        LoopbackPorts.next(),
                        Map.of(),
                        "--host",
                        "0.0.0.0")))
                .contains("--allow-unauthenticated");
    }

    @Test
    void failureWhileQuarkusStartsIsNamedWithoutItsPassword() throws Exception {
        assertThat(refusal(serve(
                        ProjectFolder.bank(folder.resolve("project")),
                        LoopbackPorts.next(),
                        Map.of("OTEL_EXPORTER_OTLP_ENDPOINT", "grpc://tracer:hunter2@127.0.0.1:4317"))))
                .contains("Invalid endpoint", "@127.0.0.1:4317", "OTEL_")
                .doesNotContain("hunter2", "\tat ");
    }

    @Test
    void ownStoreKeepsItsDataOverARestart() throws Exception {
        ProjectFolder project = ProjectFolder.bank(folder.resolve("project"));
        int port = LoopbackPorts.next();
        Client client = new Client("http://127.0.0.1:" + port);
        for (String outcome : List.of("applied", "duplicate")) {
            Process process = serve(project, port, Map.of());
            try {
                await().atMost(Duration.ofSeconds(60))
                        .ignoreExceptions()
                        .until(() -> !client.get("/q/health/ready").isNull());
                assertThat(client.push(Event.payment("c", 1, 1, 1, "1.00", "settled")
                                        .toString()
                                        .getBytes(StandardCharsets.UTF_8))
                                .get(outcome)
                                .number())
                        .isEqualTo(1);
            } finally {
                process.destroy();
                assertThat(process.waitFor(30, TimeUnit.SECONDS)).isTrue();
            }
            assertThat(Files.readString(folder.resolve("output"))).doesNotContain("WARN", "ERROR");
        }
    }
}
