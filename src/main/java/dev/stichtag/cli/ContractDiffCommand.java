package dev.stichtag.cli;

import dev.stichtag.cli.scaffold.ContractDiff;
import dev.stichtag.cli.scaffold.ContractFile;
import dev.stichtag.cli.scaffold.Difference;
import dev.stichtag.cli.scaffold.SourceSchema;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.value.Dialect;
import java.io.File;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "diff",
        header = "Compare two versions of a contract, or contracts with their live source.",
        description = "Exits with 1 on a breaking change, or if the version is not raised enough. Needs no store.",
        footer = {
            "%nExamples:",
            "  stichtag contract diff payments.odcs.yaml payments-2.odcs.yaml",
            "  stichtag contract diff payments.odcs.yaml --source-url mysql://ci@db/core",
            "  stichtag contract diff --project bank"
        })
final class ContractDiffCommand extends DataCommand implements Callable<Integer> {
    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "OLD",
            description = "A contract. Default: the newest of each table of the project's source.")
    private @Nullable Path older;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "NEW",
            description = "Its next version. Default: the live source.")
    private @Nullable Path newer;

    @Option(
            names = "--project",
            paramLabel = "DIR",
            description =
                    "The project whose features and indexes are named. Default: the one around the files, or this folder.")
    private @Nullable Path folder;

    @Mixin
    private SourceOptions live = new SourceOptions();

    @Option(
            names = "--kind",
            paramLabel = "KIND",
            defaultValue = "postgres",
            description =
                    "Whose type names two files outside a project use: postgres (the default), mysql or sqlserver.")
    private Dialect kind;

    @Option(names = "--allow-breaking", description = "Pass a breaking change if the major version is raised.")
    private boolean allowBreaking;

    @Override
    public Integer call() {
        Mistakes mistakes = new Mistakes();
        Path home = folder == null ? projectAround() : folder;
        Project project = home == null ? null : Project.read(home, System.getenv(), mistakes);
        // A source team has the project's files, but not its environment. Only what is compared must be right.
        if (project != null && project.sources().isEmpty()) {
            mistakes.throwIfAny();
        }
        if (older == null) {
            mistakes.within(Catalog.CONTRACTS).throwIfAny();
        }
        Source source = project == null ? null : source(project);
        ContractDiff diff;
        if (older != null && newer != null) {
            if (live.url() != null) {
                throw usage("Compare with either NEW or --source-url");
            }
            ConnectorSettings wire = source == null ? new ConnectorSettings(kind, Map.of()) : source.wire();
            diff = ContractDiff.ofVersions(ContractFile.read(older, wire), ContractFile.read(newer, wire), project);
        } else {
            diff = withSource(source, project);
        }
        print(diff.toJson(), out -> printDiff(diff, out));
        ContractDiff.Bump bump = diff.bump();
        boolean passes = bump == null ? diff.breaks() == 0 : bump.suffices() && (allowBreaking || diff.breaks() == 0);
        return passes ? 0 : Main.REFUSED;
    }

    private ContractDiff withSource(@Nullable Source source, @Nullable Project project) {
        SourceSchema survey = live.survey(source);
        if (survey == null) {
            throw usage(
                    "Say what to compare with: a NEW file, --source-url, or a source whose url is set in stichtag.yaml");
        }
        if (source != null && source.wire().dialect() != survey.dialect()) {
            throw usage("The source " + source.name() + " is of another kind than that database");
        }
        ConnectorSettings wire = source == null ? new ConnectorSettings(survey.dialect(), Map.of()) : source.wire();
        if (older != null) {
            ContractFile file = ContractFile.read(older, wire);
            return ContractDiff.withSource(file.following(Map.of()).values(), List.of(file), survey, wire, project);
        }
        List<Contract> contracts = source == null || project == null
                ? List.of()
                : project.catalog().tablesOf(source.name()).map(Table::contract).toList();
        if (contracts.isEmpty()) {
            throw usage("Say what to compare: a contract's file, or --project and one of its sources with contracts");
        }
        return ContractDiff.withSource(contracts, List.of(), survey, wire, project);
    }

    private @Nullable Path projectAround() {
        return Stream.of(newer, older, Path.of("."))
                .filter(Objects::nonNull)
                .flatMap(file -> Stream.iterate(file.toAbsolutePath().normalize(), Objects::nonNull, Path::getParent))
                .filter(place ->
                        Files.exists(place.resolve("stichtag.yaml")) || Files.exists(place.resolve("stichtag.yml")))
                .findFirst()
                .orElse(null);
    }

    private Source source(Project project) {
        String name = live.name();
        if (name != null) {
            return project.source(name);
        }
        List<Source> candidates = project.sources().values().stream()
                .filter(source -> project.sources().size() == 1
                        || Stream.of(newer, older)
                                .filter(Objects::nonNull)
                                .anyMatch(file -> file.toAbsolutePath()
                                        .toString()
                                        .replace(File.separatorChar, '/')
                                        .contains("/" + Catalog.CONTRACTS + "/" + source.name() + "/")))
                .toList();
        if (candidates.size() != 1) {
            throw usage("Choose one of the sources " + project.sources().keySet() + " with --source");
        }
        return candidates.get(0);
    }

    private static void printDiff(ContractDiff diff, PrintWriter out) {
        for (ContractDiff.Entry entry : diff.entries()) {
            Difference difference = entry.difference();
            out.println((difference.breaking() ? "breaking    " : "compatible  ") + difference.describe() + ".");
            if (entry.features() != null && !entry.features().isEmpty()) {
                out.println("            affects " + String.join(", ", entry.features()));
            }
            if (entry.featureSets() != null) {
                entry.featureSets().forEach(set -> out.println("            affects the feature set " + set));
            }
            if (entry.indexes() != null) {
                entry.indexes().forEach(index -> out.println("            affects the index " + index));
            }
        }
        out.println(
                diff.entries().isEmpty()
                        ? "No changes."
                        : diff.entries().size() + " change(s), " + diff.breaks() + " breaking.");
        if (diff.entries().stream().anyMatch(entry -> entry.features() == null)) {
            out.println("Add --project to see the features affected.");
        }
        ContractDiff.Bump bump = diff.bump();
        if (bump != null && !bump.suffices()) {
            out.println("The version goes from " + bump.from() + " to " + bump.to() + ", and must be at least "
                    + bump.least() + ".");
        } else if (bump != null && !bump.from().equals(bump.to())) {
            out.println("The version goes from " + bump.from() + " to " + bump.to() + ", which is enough.");
        }
    }
}
