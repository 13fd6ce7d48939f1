package dev.stichtag.source.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stichtag.cli.Commands;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.files.ReadOptions;
import dev.stichtag.harness.Jvms;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.harness.Stores;
import dev.stichtag.harness.TestPod;
import dev.stichtag.ingest.imports.ImportOptions;
import dev.stichtag.ingest.imports.Imports;
import dev.stichtag.reconcile.Differences;
import dev.stichtag.reconcile.Reconciler;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.value.Json;
import dev.stichtag.value.Keys;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A table with a column of every type goes through {@code contract init}, and then reaches a pod on each path. */
class EveryTypeIT {
    private static final Path RESOURCES = Path.of("src/test/resources/dev/stichtag/source/debezium");
    private static final String TABLE = "every_type";

    /** One for each of a column's values, and one of nulls. */
    private static final int ROWS = 4;

    @TempDir
    Path folder;

    private TypedSource source;
    private List<Sample> samples;
    private final List<String> faults = new ArrayList<>();

    private record Sample(String definition, boolean compared, List<String> values) {
        static Sample of(String line) {
            List<String> parts = List.of(line.split(" \\| "));
            return new Sample(
                    parts.get(0).replaceFirst("^~", ""), !line.startsWith("~"), parts.subList(1, parts.size()));
        }

        boolean namesEntities() {
            return !definition.matches(".*(]|jsonb?|hstore)");
        }

        String name() {
            return definition.substring(0, definition.indexOf(' '));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"postgres", "mysql"})
    void everyPathGivesTheSameValuesAndTheyCompareAsAtTheSource(String kind) throws Exception {
        samples = Files.readAllLines(RESOURCES.resolve(kind + "-types.txt")).stream()
                .skip(1)
                .map(Sample::of)
                .toList();
        try (TypedSource server = kind.equals("mysql")
                ? TypedSource.MySql.shared()
                : TypedSource.Postgres.start(Files.createTempDirectory("every-type-"))) {
            source = server;
            createTable();
            Commands.Run init = Commands.run(
                    "contract",
                    "init",
                    "--project",
                    folder.resolve("init"),
                    "--source",
                    "bank",
                    "--source-url",
                    source.url(),
                    "--table",
                    TABLE);
            assertThat(init.exitCode()).as(init.err()).isZero();
            List<String> records = stream();
            Map<String, JsonValue> polled;
            try (TestPod pod = TestPod.start(project("poll", "poll: {every: 100ms}"))) {
                polled = await().until(() -> pod.rows(TABLE, null), rows -> rows.size() == 2 * ROWS);
            }
            try (TestPod pod = TestPod.start(withViews(project("log", "")))) {
                pod.push(records.toArray());
                assertThat(Stores.query(pod.storeUrl(), "SELECT detail FROM stichtag.quarantine"))
                        .isEmpty();
                compare("log", pod, polled);
                compareWithTheSource(pod, polled);
                faults.addAll(reconcile(pod));
            }
            try (TestPod pod = TestPod.start(project("import", ""))) {
                importExport(pod);
                compare("import", pod, polled);
            }
            try (TestPod pod = TestPod.start(project("repair", ""))) {
                assertThat(reconcile(pod)).hasSize(2 * ROWS);
                compare("repair", pod, polled);
            }
            assertThat(faults).isEmpty();
        }
    }

    private void createTable() {
        source.execute("CREATE TABLE " + TABLE + " (id int PRIMARY KEY, batch int, updated_at timestamp NULL, "
                + samples.stream().map(Sample::definition).collect(Collectors.joining(", ")) + ")");
        insert(0);
    }

    private void insert(int base) {
        for (int row = 0; row < ROWS; row++) {
            int index = row;
            source.execute("INSERT INTO %s VALUES (%d, 1, '2020-01-01 00:00:00', %s)"
                    .formatted(
                            TABLE,
                            base + row,
                            samples.stream()
                                    .map(sample -> index < sample.values.size() ? sample.values.get(index) : "NULL")
                                    .collect(Collectors.joining(", "))));
        }
    }

    /** Every value once from the snapshot and once from the log, by the connector that was suggested. */
    private List<String> stream() throws Exception {
        Map<String, String> settings = new HashMap<>();
        Json.object(Json.object(Json.parse(Files.readString(folder.resolve("init/debezium/bank.json"))))
                        .get("config"))
                .forEach((name, value) -> settings.put(name, value.toString()));
        DatabaseUrl url = DatabaseUrl.parse(source.url().replaceFirst("^mysql", "postgresql"), "the source");
        settings.putAll(Map.of(
                "name", "bank",
                "database.user", url.user(),
                "database.password", url.password(),
                "poll.interval.ms", "25",
                "schema.history.internal", "io.debezium.relational.history.MemorySchemaHistory"));
        if (source instanceof TypedSource.MySql) {
            source.execute("CREATE TABLE stichtag_heartbeat (id int PRIMARY KEY, beats bigint NOT NULL)");
        }
        Path home = Path.of(System.getProperty("stichtag.home"));
        Process connector = Jvms.java(
                        "-cp",
                        home.resolve("lib/*").toString(),
                        RESOURCES.resolve("ConnectorTask.java").toString(),
                        Files.writeString(folder.resolve("connector.json"), Json.write(settings))
                                .toString(),
                        "bank." + source.schema() + "." + TABLE)
                .redirectOutput(folder.resolve("records").toFile())
                .redirectError(folder.resolve("connector.log").toFile())
                .start();
        try {
            awaitRecords(connector, ROWS);
            insert(10);
            return awaitRecords(connector, 2 * ROWS);
        } finally {
            connector.destroyForcibly().waitFor();
        }
    }

    private List<String> awaitRecords(Process connector, int count) throws IOException {
        Path records = folder.resolve("records");
        await().until(() -> !connector.isAlive()
                || Files.readString(records, StandardCharsets.ISO_8859_1)
                                .chars()
                                .filter(c -> c == '\n')
                                .count()
                        == count);
        String log = Files.readString(folder.resolve("connector.log"));
        assertThat(connector.isAlive())
                .as(log.substring(Math.max(0, log.length() - 4000)))
                .isTrue();
        return Files.readAllLines(records);
    }

    private ProjectFolder project(String name, String setting) throws IOException {
        PathUtils.copyDirectory(folder.resolve("init"), folder.resolve(name));
        return new ProjectFolder(folder.resolve(name)).settings(("url: " + source.url() + "\n" + setting).indent(4));
    }

    private List<Sample> compared() {
        return samples.stream().filter(Sample::compared).toList();
    }

    private ProjectFolder withViews(ProjectFolder project) {
        StringBuilder whole = new StringBuilder("table: " + TABLE + "\nentity: batch\nfeatures:\n");
        for (Sample sample : compared()) {
            whole.append("  distinct_%1$s: count(distinct %1$s)\n".formatted(sample.name()));
            if (sample.namesEntities()) {
                project.view(
                        "by_" + sample.name(),
                        "{table: %s, entity: %s, features: {n: count(*)}}".formatted(TABLE, sample.name()));
            }
            if (isScalar(sample)) {
                whole.append("  equal_%s: {value: count(*), where: %s}\n"
                        .formatted(sample.name(), Json.write(equality(sample))));
            }
        }
        return project.view("whole", whole.toString());
    }

    /** Whether its first value is a literal that the source and a feature spell alike. */
    private static boolean isScalar(Sample sample) {
        return sample.values.get(0).matches("'[^'\\\\]*'|[-\\d.]+")
                && !sample.definition.matches(".* (money|json|hstore|bit\\(\\d+\\))");
    }

    private static String equality(Sample sample) {
        return sample.name() + " = " + sample.values.get(0);
    }

    private void compare(String path, TestPod pod, Map<String, JsonValue> polled) {
        Map<String, JsonValue> rows = pod.rows(TABLE, null);
        assertThat(rows.keySet()).as(path).isEqualTo(polled.keySet());
        rows.forEach((id, row) -> samples.forEach(sample -> expect(
                path + " " + id + " " + sample.name(),
                row.get(sample.name()).value(),
                polled.get(id).get(sample.name()).value())));
    }

    private void compareWithTheSource(TestPod pod, Map<String, JsonValue> rows) {
        JsonValue whole = pod.features("whole", 1, null).get("values");
        for (Sample sample : compared()) {
            String name = sample.name();
            expect("distinct " + name, whole.get("distinct_" + name).text(), count("DISTINCT " + name, "true"));
            if (isScalar(sample)) {
                expect(equality(sample), whole.get("equal_" + name).text(), count("*", equality(sample)));
            }
            for (int id = 0; id < sample.values.size() && sample.namesEntities(); id++) {
                String entity = rows.get(Integer.toString(id)).get(name).text();
                expect(
                        "entity " + name + " " + entity,
                        pod.value("by_" + name, Keys.join(List.of(entity)), "n", null),
                        count("*", "%1$s = (SELECT %1$s FROM %2$s WHERE id = %3$d)".formatted(name, TABLE, id)));
            }
        }
    }

    private String count(String what, String where) {
        return source.value("SELECT count(" + what + ") FROM " + TABLE + " WHERE " + where);
    }

    private void expect(String what, Object found, Object right) {
        if (!Objects.equals(found, right)) {
            faults.add(what + ": " + Json.write(found) + " for " + Json.write(right));
        }
    }

    private void importExport(TestPod pod) throws Exception {
        Path file = folder.resolve("export.csv");
        source.export(
                "SELECT t.*, updated_at AS valid_from, NULL AS valid_to FROM " + TABLE + " t",
                Stream.of(
                                Stream.of("id", "batch", "updated_at"),
                                samples.stream().map(Sample::name),
                                Stream.of("valid_from", "valid_to"))
                        .flatMap(names -> names)
                        .toList(),
                file);
        Imports.load(
                pod,
                TABLE,
                file,
                new ImportOptions(
                        "valid_from",
                        "valid_to",
                        null,
                        Map.of(),
                        List.of(),
                        null,
                        new ReadOptions(ZoneOffset.UTC, null)));
    }

    /** The differences that a run finds, and repairs. */
    private static List<String> reconcile(TestPod pod) {
        Reconciler reconciler = pod.services().reconciler();
        long id = reconciler.start(null, new Reconciler.Order(false, Set.of("*"), false));
        JsonValue run = await().until(
                        () -> {
                            pod.vouch(Instant.now());
                            return TestPod.wire(reconciler.runs().show(id));
                        },
                        shown -> !shown.get("state").text().equals("running"));
        assertThat(run.get("state").text()).as(run.text()).isEqualTo("succeeded");
        return TestPod.wire(
                        new Differences(pod.services().store(), pod.services().definitions()).page(id, 0, 1000))
                .get("differences")
                .items()
                .stream()
                .map(JsonValue::text)
                .toList();
    }
}
