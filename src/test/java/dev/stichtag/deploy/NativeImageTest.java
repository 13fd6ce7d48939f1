package dev.stichtag.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaMethodCall;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.Location;
import dev.stichtag.cli.Main;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Json;
import io.quarkus.runtime.annotations.RegisterForReflection;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What can be known of the native executable without compiling it. {@code native/README.md} has the reasons. */
@Tag("unit")
class NativeImageTest {
    private static final Path RESOURCES = Path.of("src/main/resources");
    private static final Path SETTINGS = RESOURCES.resolve("META-INF/native-image/dev.stichtag/stichtag");
    private static final JavaClasses CLASSES = ArchConfiguration.withThreadLocalScope(configuration -> {
        // Names are enough here, and reading the libraries takes seconds.
        configuration.setResolveMissingDependenciesFromClassPath(false);
        return new ClassFileImporter()
                .withImportOption(NativeImageTest::isShipped)
                .importPackages("dev.stichtag");
    });

    private static boolean isShipped(Location type) {
        String source = type.asURI().toString().replaceAll(".*/(dev/stichtag/[\\w/]+).*", "src/main/java/$1.java");
        return Files.exists(Path.of(source));
    }

    private static Stream<String> calls(Stream<? extends JavaCodeUnit> code, String targets) {
        return code.flatMap(unit -> unit.getCallsFromSelf().stream())
                .filter(call -> (call.getTargetOwner().getName() + "." + call.getName()).matches(targets))
                .map(call -> call.getDescription());
    }

    @Test
    void staticInitialisersKeepNothingOfTheBuildMachine() {
        assertThat(
                        calls(
                                CLASSES.stream()
                                        .map(JavaClass::getStaticInitializer)
                                        .flatMap(Optional::stream),
                                ".*\\.(System|Runtime|Thread|Executors|\\w*Random|InetAddress|HttpClient|SSLContext|Vertx)\\..*"
                                        + "|.*\\.(now|randomUUID|getDefault|systemDefault)|java.lang.\\w+.get(Boolean|Integer|Long)"))
                .isEmpty();
    }

    @Test
    void onlyRegisteredRoutesAreReflectedOn() {
        assertThat(CLASSES.contain(Main.class)).isTrue();
        assertThat(
                        calls(
                                CLASSES.stream()
                                        .filter(type -> !type.getSimpleName().equals("NativeRecords"))
                                        .flatMap(type -> type.getCodeUnits().stream()),
                                "java.lang.reflect\\..*|java.util.(ServiceLoader|ResourceBundle)\\..*"
                                        + "|java.lang.Class.(forName|getRecordComponents|get(Declared)?(Method|Field|Constructor)s?)"))
                .singleElement()
                .asString()
                .contains("Problems.forbidden");
        assertThat(CLASSES.stream().filter(type -> type.isAnnotatedWith(jakarta.ws.rs.Path.class)))
                .isNotEmpty()
                .allMatch(route -> route.isAnnotatedWith(RegisterForReflection.class));
    }

    /** Caffeine finds a cache's class, and that of its entries, by a name that spells its options. */
    @Test
    void everyKindOfCacheIsRegistered() throws IOException {
        Map<String, List<String>> classes = Map.of(
                "maximumSize", List.of("SSMS", "PSMS"),
                "maximumSize expireAfterWrite", List.of("SSMSW", "PSWMS"),
                "maximumWeight weigher executor", List.of("SSMW", "PSMW"));
        List<String> kinds = CLASSES.stream()
                .flatMap(type -> Stream.of(type.getMethodCallsFromSelf().stream()
                        .filter(call -> call.getTargetOwner().getSimpleName().equals("Caffeine")
                                && !call.getName().equals("newBuilder"))
                        .sorted(Comparator.comparing((JavaMethodCall call) -> call.getLineNumber())
                                .thenComparing(call -> call.getName().equals("build")))
                        .map(JavaMethodCall::getName)
                        .collect(Collectors.joining(" "))
                        .split("build")))
                .map(String::strip)
                .filter(kind -> !kind.isEmpty())
                .toList();
        assertThat(kinds).hasSameElementsAs(classes.keySet());
        assertThat(Files.readString(SETTINGS.resolve("reflect-config.json")))
                .contains(classes.values().stream()
                        .flatMap(List::stream)
                        .map(name -> "caffeine.cache." + name + '"')
                        .toList());
    }

    @Test
    void everyResourceIsIncluded() throws IOException {
        Properties application = new Properties();
        try (Reader reader = Files.newBufferedReader(RESOURCES.resolve("application.properties"))) {
            application.load(reader);
        }
        // Quarkus takes care of the first two.
        String included = "glob:{META-INF/**,application.properties,"
                + application.getProperty("quarkus.native.resources.includes") + "}";
        try (Stream<Path> files = Files.walk(RESOURCES)) {
            assertThat(files.filter(Files::isRegularFile)
                            .map(RESOURCES::relativize)
                            .toList())
                    .allMatch(FileSystems.getDefault().getPathMatcher(included)::matches, included);
        }
    }

    /** The compiler only warns of a name that a library's next version no longer has. */
    @ParameterizedTest
    @ValueSource(strings = {"reflect-config.json", "jni-config.json"})
    void registeredMembersExist(String file) throws Exception {
        for (JsonValue entry : new JsonValue(Json.parse(Files.readAllBytes(SETTINGS.resolve(file)))).items()) {
            Class<?> type =
                    Class.forName(entry.get("name").text(), false, getClass().getClassLoader());
            for (JsonValue field : entry.get("fields").items()) {
                assertThat(type).hasDeclaredFields(field.get("name").text());
            }
            for (JsonValue constructor : entry.get("methods").items()) {
                List<Class<?>> parameters = new ArrayList<>();
                for (JsonValue parameter : constructor.get("parameterTypes").items()) {
                    parameters.add(Class.forName(parameter.text()));
                }
                assertThat(type.getConstructors())
                        .anyMatch(each -> List.of(each.getParameterTypes()).equals(parameters));
            }
        }
    }

    /** Only the distribution's launcher names a home. */
    @ParameterizedTest
    @ValueSource(strings = {"demo --exit", "check --project examples/bank"})
    void whatNeedsTheDistributionSaysSo(String command) {
        String home = System.clearProperty("stichtag.home");
        StringWriter err = new StringWriter();
        try {
            assertThat(Main.commandLine().setErr(new PrintWriter(err, true)).execute(command.split(" ")))
                    .isEqualTo(69);
        } finally {
            System.setProperty("stichtag.home", home);
        }
        assertThat(err.toString()).contains("This build of stichtag has no").doesNotContain("\tat ");
    }
}
