package dev.stichtag.project;

import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.yaml.FileLine;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Spelling;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A user's project, as read from its folder. */
public record Project(
        Map<String, Source> sources,
        Catalog catalog,
        Map<String, TableOptions> tableOptions,
        Map<String, KnownSince> knownSince,
        Map<String, ArchiveHorizon> archives,
        Map<String, Subject> subjects,
        Map<String, Retention> retention,
        Map<String, SearchIndex> indexes) {
    /** The columns of a table of which no value may be stored. */
    public Stream<ProtectedColumn> droppedColumns(Table table) {
        TableOptions options = tableOptions.get(table.name());
        return options == null
                ? Stream.empty()
                : options.protect(table).columns().stream().filter(column -> column.key() == null);
    }

    /** Where the values of those columns would be stored. */
    public Set<String> droppedSlots(Table table) {
        return droppedColumns(table).flatMap(column -> column.slots().stream()).collect(Collectors.toSet());
    }

    /** Reads as much as it can. The project may be served only if no mistake was added. */
    public static Project read(Path folder, Map<String, String> environment, Mistakes mistakes) {
        SortedMap<String, String> files = new TreeMap<>();
        Map<String, Source> sources = Map.of();
        Yaml settings = null;
        Path settingsFile = ProjectFiles.settings(folder);
        if (settingsFile == null) {
            mistakes.add(
                    new FileLine(ProjectFiles.SETTINGS, 1),
                    "There is no " + ProjectFiles.SETTINGS + " in "
                            + folder.toAbsolutePath().normalize(),
                    "Give the project's folder with --project, or start one with 'stichtag init'.");
        } else {
            String text = ProjectFiles.text(settingsFile, ProjectFiles.SETTINGS, mistakes);
            settings = text == null ? null : Yaml.parse(ProjectFiles.SETTINGS, text, mistakes);
            sources = settings == null ? sources : new SettingsReader(environment).sources(settings);
            ProjectFiles.collect(folder, Catalog.CONTRACTS, files, mistakes);
            if (files.isEmpty()) {
                mistakes.add(
                        new FileLine(ProjectFiles.SETTINGS, 1),
                        "The project has no contract",
                        "Add one for each table, as contracts/<source>/<table>.odcs.yaml.");
            }
            ProjectFiles.collect(folder, Catalog.FEATURES, files, mistakes);
            ProjectFiles.collect(folder, Catalog.FEATURE_SETS, files, mistakes);
        }
        Map<String, Dialect> dialects = new TreeMap<>();
        sources.forEach((name, source) -> dialects.put(name, source.wire().dialect()));
        Catalog catalog = Catalog.read(dialects, files, mistakes);
        return settings == null
                ? new Project(sources, catalog, Map.of(), Map.of(), Map.of(), Map.of(), Map.of(), Map.of())
                : new SettingsReader(environment).complete(settings, sources, catalog);
    }

    public Source source(String name) {
        return Spelling.require(sources, name, "source");
    }

    /** Matches the topics of all sources but those that we capture ourselves. */
    public String topicPattern() {
        return sources.values().stream()
                .filter(source -> !source.captured())
                .map(Source::topicPattern)
                .collect(Collectors.joining("|"));
    }
}
