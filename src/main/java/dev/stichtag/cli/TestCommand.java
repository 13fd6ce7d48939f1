package dev.stichtag.cli;

import dev.stichtag.cli.scaffold.TestCase;
import dev.stichtag.project.Project;
import dev.stichtag.project.ProjectFiles;
import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.server.Services;
import dev.stichtag.server.Workload;
import dev.stichtag.store.Primary;
import dev.stichtag.store.Store;
import dev.stichtag.value.Fields;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "test",
        header = "Run a project's own cases: some changes, an instant, and the values expected.",
        description =
                "Each file in its folder tests/ runs in an empty, temporary store. No source, Kafka or service is needed.",
        footer = "%nExample:%n  stichtag test examples/credit")
final class TestCommand extends DataCommand implements Callable<Integer> {
    private static final String TESTS = "tests";

    @Mixin
    private ProjectOption.OrArgument place = new ProjectOption.OrArgument();

    @Override
    public Integer call() throws IOException {
        Mistakes mistakes = new Mistakes();
        Project whole = place.read(mistakes);
        Map<String, String> files = new TreeMap<>();
        ProjectFiles.collect(place.folder(), TESTS, files, mistakes);
        if (files.isEmpty()) {
            mistakes.add(
                    new FileLine(TESTS, 1),
                    "The project has no tests",
                    "Add tests/<name>.yaml, with 'changes' and 'expect'.");
        }
        mistakes.throwIfAny();
        // Nothing may expire, and no embedding endpoint be asked.
        Project project = new Project(
                whole.sources(),
                whole.catalog(),
                whole.tableOptions(),
                Map.of(),
                Map.of(),
                Map.of(),
                Map.of(),
                Map.of());
        List<Integer> checked = new ArrayList<>();
        CommandStore.withPostgres(null, (vertx, server) -> {
            files.forEach((path, text) -> {
                Yaml file = Yaml.parse(path, text, mistakes);
                if (file != null) {
                    try (Services services = Services.start(
                            vertx,
                            Store.open(vertx, Primary.createDatabase(server, "test_" + checked.size())),
                            project,
                            new Services.Settings(null, 32 << 20, Workload.SERVE),
                            new SimpleMeterRegistry())) {
                        checked.add(new TestCase(services, file, mistakes).run());
                    }
                }
            });
            return checked;
        });
        int values = checked.stream().mapToInt(count -> count).sum();
        print(
                Fields.of("files", files.size())
                        .and("values", values)
                        .and("mistakes", CheckCommand.toJson(mistakes.errors())),
                out -> {
                    mistakes.throwIfAny();
                    out.println("All " + values + " value(s) in " + files.size() + " file(s) are as expected.");
                });
        return mistakes.count() == 0 ? 0 : Main.REFUSED;
    }
}
