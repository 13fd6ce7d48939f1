package dev.stichtag.cli;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.scaffold.ProjectPlan;
import dev.stichtag.feature.engine.TypeChecker;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.Project;
import dev.stichtag.project.ProjectOptions;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.Words;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "plan",
        header = "Say what a change to a project would add, rebuild, redefine or break.",
        description =
                "It compares the project with the one that the service has in force, and changes nothing. Exits with 1 if something breaks.",
        footer = "%nExamples:%n  stichtag plan%n  stichtag plan --against ../released")
final class PlanCommand extends ServiceCommand implements Callable<Integer> {
    @Mixin
    private ProjectOption.OrArgument place = new ProjectOption.OrArgument();

    @Option(
            names = "--against",
            paramLabel = "DIR",
            description = "Another folder of the project, instead of the service.")
    private @Nullable Path against;

    @Option(names = "--allow-breaking", description = "Exit with 0 all the same.")
    private boolean allowBreaking;

    private record Earlier(Catalog catalog, ProjectOptions options) {
        static Earlier of(Project project) {
            return new Earlier(project.catalog(), ProjectOptions.of(project));
        }

        static Earlier of(JsonValue files) {
            Map<String, SortedMap<String, String>> options = new TreeMap<>();
            files.get("options")
                    .members()
                    .forEach((kind, texts) -> texts.members()
                            .forEach((subject, text) -> options.computeIfAbsent(kind, none -> new TreeMap<>())
                                    .put(subject, text.text())));
            return new Earlier(Catalog.fromJson(Json.write(files.value())), new ProjectOptions(options));
        }
    }

    @Override
    public Integer call() throws IOException {
        Mistakes mistakes = new Mistakes();
        Project project = place.read(mistakes);
        mistakes.throwIfAny();
        Earlier earlier = against == null
                ? Earlier.of(client().get("/v1/project/files"))
                : Earlier.of(Project.read(against, System.getenv(), mistakes));
        Catalog before = earlier.catalog;
        Catalog after = project.catalog().after(before, mistakes);
        mistakes.throwIfAny();
        List<ProjectPlan.Step> steps = CommandStore.withStore(store -> {
            ProjectPlan.Version older = new ProjectPlan.Version(
                    before,
                    earlier.options,
                    TypeChecker.ofRecorded(store, mistakes).check(before));
            ProjectPlan.Version newer = new ProjectPlan.Version(
                    after, ProjectOptions.of(project), new TypeChecker(store, mistakes).check(after));
            mistakes.throwIfAny();
            return ProjectPlan.steps(project, older, newer);
        });
        long breaks = steps.stream()
                .filter(step -> step.effect() == ProjectPlan.Effect.BREAKS)
                .count();
        List<Fields> described = steps.stream()
                .map(step -> Fields.of("effect", Words.of(step.effect()))
                        .and("subject", step.subject())
                        .and("detail", step.detail()))
                .toList();
        print(Fields.of("breaking", breaks > 0).and("steps", described), out -> {
            steps.forEach(step -> out.println("%-10s %s  %s"
                    .formatted(Words.of(step.effect()), Words.printable(step.subject()), step.detail())
                    .strip()));
            out.println(steps.isEmpty() ? "No changes." : steps.size() + " change(s), " + breaks + " breaking.");
        });
        return breaks == 0 || allowBreaking ? 0 : Main.REFUSED;
    }
}
