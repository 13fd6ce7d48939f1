package dev.stichtag.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.Main;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.ProjectFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.yaml.snakeyaml.Yaml;

/** The overlays under {@code k8s}, before a real API server, in a namespace of the strictest Pod Security level. */
class ManifestsTest {
    /** A folder with the definitions of KEDA's and Knative's kinds. Without it, objects of those kinds are left out. */
    private static final @Nullable String DEFINITIONS = System.getenv("STICHTAG_CRDS");

    private static final Map<String, String> RENDERED = new HashMap<>();
    private static @Nullable ApiServer server;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        server = new ApiServer(folder);
        server.start();
        List<Object> setUp = new ArrayList<>();
        setUp.add(new Yaml().load("""
                apiVersion: v1
                kind: Namespace
                metadata: {name: stichtag, labels: {pod-security.kubernetes.io/warn: restricted}}"""));
        if (DEFINITIONS == null) {
            System.err.println("STICHTAG_CRDS is not set, so KEDA's and Knative's objects are not validated.");
        } else {
            try (Stream<Path> files = Files.list(Path.of(DEFINITIONS))) {
                for (Path file : files.toList()) {
                    Map<String, Map<String, Object>> definition = new Yaml().load(Files.readString(file));
                    // No webhook runs here.
                    definition.get("spec").remove("conversion");
                    setUp.add(definition);
                }
            }
        }
        succeeded(server.kubectl(new Yaml().dumpAll(setUp.iterator()), "create", "--validate=false", "-f", "-"));
        if (DEFINITIONS != null) {
            succeeded(server.kubectl("", "wait", "--for=condition=Established", "--timeout=2m", "crd", "--all"));
        }
    }

    @AfterAll
    static void stop() {
        if (server != null) {
            server.close();
        }
    }

    private static String succeeded(Programs.Result result) {
        assertThat(result.exitCode()).as(result.output()).isZero();
        return result.output();
    }

    private static String render(String overlay) throws IOException, InterruptedException {
        if (!RENDERED.containsKey(overlay)) {
            RENDERED.put(
                    overlay,
                    succeeded(server.kubectl(
                            "", "kustomize", "--load-restrictor=LoadRestrictionsNone", "k8s/" + overlay)));
        }
        return RENDERED.get(overlay);
    }

    private static Programs.Result apply(String manifests) throws IOException, InterruptedException {
        List<String> known = Stream.of(manifests.split("(?m)^---\n"))
                .filter(object -> DEFINITIONS != null || !object.matches("(?s)apiVersion: \\S*(keda|knative).*"))
                .toList();
        return server.kubectl(
                String.join("---\n", known),
                "create",
                "--dry-run=server",
                "--warnings-as-errors",
                "--namespace=stichtag",
                "-f",
                "-");
    }

    private static List<JsonValue> objects(String overlay) throws IOException, InterruptedException {
        List<JsonValue> objects = new ArrayList<>();
        new Yaml().loadAll(render(overlay)).forEach(object -> objects.add(new JsonValue(object)));
        return objects;
    }

    private static JsonValue only(List<JsonValue> objects, String path, String value) {
        List<JsonValue> found = objects.stream()
                .filter(object -> at(object, path).text().equals(value))
                .toList();
        assertThat(found).as(path + " " + value).hasSize(1);
        return found.get(0);
    }

    private static JsonValue at(JsonValue object, String path) {
        return Stream.of(path.split("\\.")).reduce(object, JsonValue::get, (left, right) -> right);
    }

    @ParameterizedTest
    @ValueSource(strings = {"bank", "keda", "knative", "monitoring", "split", "sidecar"})
    void apiServerAcceptsItWithoutAWarning(String overlay) throws Exception {
        assertThat(succeeded(apply(render(overlay)))).contains("created (server dry run)");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            bank    | runAsNonRoot: true | runAsNonRoot: false | PodSecurity
            bank    | livenessProbe      | livelinessProbe     | livelinessProbe
            keda    | minReplicaCount    | minReplicas         | minReplicas
            knative | enableServiceLinks | serviceLinks        | serviceLinks
            knative | consumerGroup      | group               | spec.group
            """)
    void plantedMistakeIsRefused(String overlay, String right, String wrong, String named) throws Exception {
        Programs.Result result = apply(render(overlay).replace(right, wrong));

        if (DEFINITIONS != null || overlay.equals("bank")) {
            assertThat(result.exitCode()).isNotZero();
            assertThat(result.output()).contains(named);
        } else {
            assertThat(result.exitCode())
                    .as("objects of unknown kinds are left out")
                    .isZero();
        }
    }

    @ParameterizedTest
    @CsvSource({"keda, Deployment", "knative, Service"})
    void podMountsTheExampleProjectAndRunsACommandThatExists(String overlay, String kind) throws Exception {
        List<JsonValue> objects = objects(overlay);
        JsonValue pod = at(only(objects, "kind", kind), "spec.template.spec");
        JsonValue volume = only(pod.get("volumes").items(), "name", "project").get("configMap");
        JsonValue files =
                only(objects, "metadata.name", volume.get("name").text()).get("data");
        Map<String, String> mounted = new TreeMap<>();
        volume.get("items")
                .items()
                .forEach(item -> mounted.put(
                        item.get("path").text(),
                        files.get(item.get("key").text()).text()));
        Map<String, String> example = new TreeMap<>();
        Path bank = Path.of("examples/bank");
        try (Stream<Path> paths = Files.walk(bank)) {
            for (Path file :
                    paths.filter(path -> path.toString().endsWith(".yaml")).toList()) {
                example.put(bank.relativize(file).toString(), Files.readString(file));
            }
        }
        JsonValue container = pod.get("containers").items().get(0);
        JsonValue kafka =
                at(only(container.get("env").items(), "name", "KAFKA_BOOTSTRAP_SERVERS"), "valueFrom.configMapKeyRef");

        assertThat(mounted).isEqualTo(example);
        assertThat(only(objects, "metadata.name", kafka.get("name").text())
                        .get("data")
                        .get(kafka.get("key").text())
                        .text())
                .as("an address that resolves from KEDA's and Knative's namespaces")
                .matches("[\\w-]+\\.[\\w-]+\\.svc\\.cluster\\.local:\\d+");
        assertThat(Main.commandLine()
                        .parseArgs(container.get("args").items().stream()
                                .map(JsonValue::text)
                                .toArray(String[]::new))
                        .subcommand()
                        .hasMatchedOption("--allow-unauthenticated"))
                .isFalse();
    }

    @Test
    void knativeStartupProbeNamesTheContainersPortByNumber() throws Exception {
        JsonValue container = at(only(objects("knative"), "kind", "Service"), "spec.template.spec.containers")
                .items()
                .get(0);

        assertThat(at(container, "startupProbe.httpGet.port").value())
                .isEqualTo(container
                        .get("ports")
                        .items()
                        .get(0)
                        .get("containerPort")
                        .value());
    }

    @Test
    void splitPodsAreSelectedAndScaledApart() throws Exception {
        List<JsonValue> objects = objects("split");
        Map<String, String> duties = Map.of("stichtag", "serve", "stichtag-ingest", "ingest");

        assertThat(objects.stream().filter(object -> object.get("kind").text().matches("Deployment|Service")))
                .hasSize(4)
                .allSatisfy(object -> {
                    String workload = duties.get(at(object, "metadata.name").text());
                    assertThat(at(object, "spec.selector").text()).contains("component\":\"" + workload);
                    assertThat(object.get("kind").text().equals("Service")
                                    || object.text().contains("--only=" + workload))
                            .isTrue();
                });
        assertThat(at(only(objects, "kind", "ScaledObject"), "spec.scaleTargetRef.name")
                        .text())
                .isEqualTo("stichtag-ingest");
        assertThat(at(only(objects, "kind", "HorizontalPodAutoscaler"), "spec.scaleTargetRef.name")
                        .text())
                .isEqualTo("stichtag");
    }

    @Test
    void bothAutoscalersKeepOnePod() throws Exception {
        assertThat(at(only(objects("keda"), "kind", "ScaledObject"), "spec.minReplicaCount")
                        .text())
                .isEqualTo("1");
        assertThat(at(only(objects("keda"), "kind", "Deployment"), "spec.replicas")
                        .isNull())
                .isTrue();
        assertThat(at(only(objects("knative"), "kind", "Service"), "spec.template.metadata.annotations")
                        .get("autoscaling.knative.dev/min-scale")
                        .text())
                .isEqualTo("1");
    }

    @Test
    void kafkaSourcePushesOnlyTopicsOfTheProject() throws Exception {
        String pattern = new ProjectFolder(Path.of("examples/bank")).load().topicPattern();

        assertThat(at(only(objects("knative"), "kind", "KafkaSource"), "spec.topics")
                        .items())
                .isNotEmpty()
                .allMatch(topic -> topic.text().matches(pattern));
    }
}
