package dev.stichtag.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.Commands;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.demo.LocalService;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.store.embedded.LoopbackPorts;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.yaml.snakeyaml.Yaml;

/**
 * Runs both containers of {@code k8s/sidecar} as their manifests say: the user, the arguments, the variables, the probes, and a
 * root that is read-only but for the volumes. Only the address is another, since a test listens on loopback.
 */
class PodIT {
    private static final String KEY = "0123456789abcdef0123456789abcdef";

    @TempDir
    Path folder;

    private final int port = LoopbackPorts.next();
    private final List<Process> containers = new ArrayList<>();

    private static JsonValue podOf(String file) throws IOException {
        return new JsonValue(new Yaml().load(Files.readString(Path.of(file))))
                .get("spec")
                .get("template")
                .get("spec");
    }

    @Test
    void podCapturesThroughItsSidecarAndAnswersItsProbes() throws Exception {
        String source = Stores.create();
        Stores.execute(
                source,
                "CREATE TABLE payments (id int PRIMARY KEY, account_id int, amount int); INSERT INTO payments VALUES (1, 1, 7); CREATE PUBLICATION stichtag FOR TABLE payments");
        Commands.run("init", folder.resolve("project"), "--source", "bank", "--source-url", source);
        Map<String, String> secrets = Map.of(
                "url",
                Stores.create(),
                "api-keys",
                "ops:operate+ingest:" + KEY,
                "bootstrap-servers",
                "127.0.0.1:" + LoopbackPorts.next());
        JsonValue service =
                podOf("k8s/base/deployment.yaml").get("containers").items().get(0);
        JsonValue patch = podOf("k8s/sidecar/sidecar.yaml");
        try {
            start(List.of(patch.get("initContainers").items().get(0)), Map.of(), Map.of());
            start(
                    List.of(service, patch.get("containers").items().get(0)),
                    secrets,
                    Map.of("SOURCE_URL", source),
                    "--only=ingest");

            for (String probe : List.of("startupProbe", "readinessProbe", "livenessProbe")) {
                await().atMost(Duration.ofMinutes(2))
                        .ignoreExceptions()
                        .untilAsserted(() -> assertThat(get(
                                                service.get(probe)
                                                        .get("httpGet")
                                                        .get("path")
                                                        .text(),
                                                "")
                                        .statusCode())
                                .as(log())
                                .isEqualTo(200));
            }
            Stores.execute(source, "UPDATE payments SET amount = 8");

            await().atMost(Duration.ofMinutes(2))
                    .ignoreExceptions()
                    .untilAsserted(() -> assertThat(
                                    Stores.query(secrets.get("url"), "SELECT amount FROM stichtag.payments_changes"))
                            .as(log())
                            .contains("8"));
            assertThat(get("/v1/status", "").statusCode()).isEqualTo(401);
            assertThat(get("/v1/status", KEY).body()).contains("\"state\":\"streaming\"");
            assertThat(get("/v1/features/payments/1", KEY).body()).contains("other_duty");
            assertThat(containers
                            .get(1)
                            .descendants()
                            .map(child -> child.info().commandLine().orElse("")))
                    .noneMatch(line -> line.contains("EmbeddedDebezium"));
            assertThat(log().lines().filter(line -> !line.startsWith("Listening at")))
                    .isNotEmpty()
                    .allMatch(line -> line.startsWith("{") && !line.contains("\"ERROR\""));
        } finally {
            containers.forEach(container -> container.destroyForcibly().onExit().join());
            Commands.run(
                    "capture",
                    "drop-slot",
                    "bank",
                    "--force",
                    "--project",
                    new ProjectFolder(folder.resolve("project"))
                            .with(
                                    "stichtag.yaml",
                                    "sources: {bank: {kind: postgres, capture: log, url: '" + source + "'}}")
                            .path());
        }
    }

    @Test
    void brokerAndDebeziumAreOffTheServicesClassPath() throws IOException {
        try (Stream<Path> jars = Files.walk(Path.of(System.getProperty("stichtag.home"), "app"))) {
            assertThat(jars.map(jar -> jar.getFileName().toString())
                            .filter(name -> name.matches(".*(debezium|org.apache.kafka).*")))
                    .singleElement()
                    .asString()
                    .contains("kafka-clients");
        }
    }

    private String log() throws IOException {
        return Files.readString(folder.resolve("log"));
    }

    private HttpResponse<String> get(String path, String key) throws IOException, InterruptedException {
        return HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                                .header("Authorization", "Bearer " + key)
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
    }

    /** @param parts a container, and the patches of it */
    private void start(
            List<JsonValue> parts, Map<String, String> secrets, Map<String, String> environment, String... arguments)
            throws IOException {
        JsonValue security = parts.get(0).get("securityContext");
        assertThat(security.get("readOnlyRootFilesystem").isTrue()).isTrue();
        String launcher = System.getProperty("stichtag.launcher");
        List<String> command = new ArrayList<>(List.of(
                Programs.find("bwrap", "STICHTAG_BUBBLEWRAP_BIN"),
                "--die-with-parent",
                "--unshare-user",
                "--cap-drop",
                "ALL",
                "--uid",
                security.get("runAsUser").text(),
                "--gid",
                security.get("runAsGroup").text(),
                "--dir",
                "/tmp"));
        List<String> mounts = new ArrayList<>();
        for (JsonValue mount : parts.stream()
                .flatMap(part -> part.get("volumeMounts").items().stream())
                .toList()) {
            mounts.addAll(List.of(
                    mount.get("readOnly").isTrue() ? "--ro-bind" : "--bind",
                    Files.createDirectories(folder.resolve(mount.get("name").text()))
                            .toString(),
                    mount.get("mountPath").text()));
        }
        command.addAll(mounts);
        for (String image : List.of(
                "/usr",
                "/bin",
                "/lib",
                "/lib64",
                "/etc",
                "/proc",
                "/sys",
                System.getProperty("java.home"),
                System.getProperty("stichtag.home"),
                launcher)) {
            command.addAll(List.of("--ro-bind-try", image, image));
        }
        command.addAll(List.of(
                "--dev-bind",
                "/dev/null",
                "/dev/null",
                "--dev-bind",
                "/dev/urandom",
                "/dev/urandom",
                "--dev-bind",
                "/dev/random",
                "/dev/random",
                "--remount-ro",
                "/",
                "--chdir",
                "/",
                launcher));
        parts.get(0)
                .get("args")
                .items()
                .forEach(word -> command.add(
                        word.text().replace("0.0.0.0", "127.0.0.1").replace("8080", Integer.toString(port))));
        command.addAll(List.of(arguments));
        ProcessBuilder container = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(
                        ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()));
        setVariables(container.environment(), parts, secrets, environment);
        containers.add(container.start());
    }

    private static void setVariables(
            Map<String, String> variables,
            List<JsonValue> parts,
            Map<String, String> secrets,
            Map<String, String> environment) {
        variables.clear();
        variables.putAll(Map.of(
                "PATH",
                "/usr/bin:/bin",
                "JAVA_HOME",
                System.getProperty("java.home"),
                "STICHTAG_JAVA_OPTS",
                LocalService.QUICK_START));
        variables.putAll(environment);
        for (JsonValue variable :
                parts.stream().flatMap(part -> part.get("env").items().stream()).toList()) {
            JsonValue from = variable.get("valueFrom");
            variables.put(
                    variable.get("name").text(),
                    from.isNull()
                            ? variable.get("value").text()
                            : secrets.get(
                                    from.get(from.get("secretKeyRef").isNull() ? "configMapKeyRef" : "secretKeyRef")
                                            .get("key")
                                            .text()));
        }
    }
}
