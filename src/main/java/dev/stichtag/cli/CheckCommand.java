package dev.stichtag.cli;

import dev.stichtag.cli.scaffold.SourceCheck;
import dev.stichtag.cli.scaffold.SourceSchema;
import dev.stichtag.feature.engine.TypeChecker;
import dev.stichtag.project.Project;
import dev.stichtag.project.ProjectFiles;
import dev.stichtag.project.Source;
import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Mistake;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.value.Fields;
import dev.stichtag.value.UserError;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "check",
        header = "Report every mistake in a project.",
        description =
                "Expressions are checked by PostgreSQL: by the one in STICHTAG_STORE_URL, where nothing is written, or else by a temporary one. A source that has a url is asked for its tables' columns, keys, replica identities and partitions, and for what capturing its log needs.",
        footer = "%nExample:%n  stichtag check --project examples/bank")
final class CheckCommand extends DataCommand implements Callable<Integer> {
    @Mixin
    private ProjectOption.OrArgument place = new ProjectOption.OrArgument();

    @Mixin
    private SourceOptions live = new SourceOptions();

    @Override
    public Integer call() throws IOException {
        Mistakes mistakes = new Mistakes();
        Project project = place.read(mistakes);
        checkTypes(project, mistakes);
        checkSources(project, mistakes);
        print(Fields.of("mistakes", toJson(mistakes.errors())).and("notes", toJson(mistakes.notes())), out -> {
            mistakes.notes().forEach(note -> out.println("note: " + note));
            mistakes.throwIfAny();
            out.printf(
                    Locale.ROOT,
                    "No mistakes in %d table(s) and %d view(s).%n",
                    project.catalog().tables().size(),
                    project.catalog().views().size());
        });
        return mistakes.count() == 0 ? 0 : Main.REFUSED;
    }

    private void checkSources(Project project, Mistakes mistakes) {
        String name = live.name();
        Collection<Source> sources = name == null ? project.sources().values() : List.of(project.source(name));
        if (live.url() != null && sources.size() > 1) {
            throw UserError.invalid(
                    "several_sources",
                    "one source for --source-url",
                    project.sources().keySet().toString(),
                    "Choose one with --source.");
        }
        for (Source source : sources) {
            SourceCheck check = new SourceCheck(project, source, mistakes);
            check.ofSettings();
            try {
                SourceSchema survey = live.survey(source, check::needs);
                if (survey != null) {
                    check.against(survey);
                    check.ofLog(Objects.requireNonNullElse(live.url(), source.url()), survey);
                }
            } catch (UserError e) {
                // A project is often checked where its databases are out of reach.
                if (live.url() != null) {
                    throw e;
                }
                mistakes.note(
                        new FileLine(ProjectFiles.SETTINGS, 1),
                        "The tables of " + source.name() + " are not checked against the source",
                        "Expected " + e.expected() + ", and found " + e.found() + ". " + e.next());
            }
        }
    }

    static void checkTypes(Project project, Mistakes mistakes) throws IOException {
        if (project.catalog().views().values().stream()
                .allMatch(view -> view.features().isEmpty())) {
            return;
        }
        CommandStore.withStore(store -> new TypeChecker(store, mistakes).check(project.catalog()));
    }

    static List<Fields> toJson(List<Mistake> mistakes) {
        return mistakes.stream()
                .map(mistake -> Fields.of("file", mistake.place().file())
                        .and("line", mistake.place().line())
                        .and("message", mistake.message())
                        .and("suggestion", mistake.suggestion()))
                .toList();
    }
}
