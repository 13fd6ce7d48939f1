package dev.stichtag.cli;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.scaffold.ProjectPlan;
import dev.stichtag.feature.engine.TypeChecker;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.Project;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.Words;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "plan",
        header = "Say what a project's contracts and views would add, rebuild, redefine or break.",
        description =
                "It compares them with those that the service has in force, and changes nothing. Exits with 1 if something breaks.",
        footer = "%nExamples:%n  stichtag plan%n  stichtag plan --against ../released")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class PlanCommand implements Callable<Integer> {
    @Mixin
    private ProjectOption.OrArgument place = new ProjectOption.OrArgument();

    @Option(
            names = "--against",
            paramLabel = "DIR",
            description = "Another folder of the project, instead of the service.")
    private @Nullable Path against;

    @Option(names = "--allow-breaking", description = "Exit with 0 all the same.")
    private boolean allowBreaking;

    @Mixin
    private ServiceOptions service = new ServiceOptions();

    @Override
    public Integer call() throws IOException {
        Mistakes mistakes = new Mistakes();
        Project project = Project.read(place.folder(), System.getenv(), mistakes);
        mistakes.throwIfAny();
        Catalog before = against == null
                ? Catalog.fromJson(
                        Json.write(service.client().get("/v1/project/files").value()))
                : Project.read(against, System.getenv(), mistakes).catalog();
        Catalog after = project.catalog().after(before, mistakes);
        mistakes.throwIfAny();
        List<ProjectPlan.Step> steps = CheckCommand.withStore(store -> {
            ProjectPlan.Typed older = new ProjectPlan.Typed(
                    before, TypeChecker.ofRecorded(store, mistakes).check(before));
            ProjectPlan.Typed newer = new ProjectPlan.Typed(after, new TypeChecker(store, mistakes).check(after));
            mistakes.throwIfAny();
            return ProjectPlan.steps(project, older, newer);
        });
        long breaks = steps.stream()
                .filter(step -> step.effect() == ProjectPlan.Effect.BREAKS)
                .count();
        service.print(
                new JsonValue(Fields.of("breaking", breaks > 0)
                        .and(
                                "steps",
                                steps.stream()
                                        .map(step -> Fields.of("effect", Words.of(step.effect()))
                                                .and("subject", step.subject())
                                                .and("detail", step.detail()))
                                        .toList())),
                out -> {
                    steps.forEach(step -> out.println("%-10s %s  %s"
                            .formatted(Words.of(step.effect()), Words.printable(step.subject()), step.detail())
                            .strip()));
                    out.println(
                            steps.isEmpty() ? "No changes." : steps.size() + " change(s), " + breaks + " breaking.");
                });
        return breaks == 0 || allowBreaking ? 0 : Main.REFUSED;
    }
}
