package dev.stichtag.cli.scaffold;

import static dev.stichtag.cli.scaffold.YamlText.scalar;
import static dev.stichtag.project.ProjectFiles.SETTINGS;
import static java.util.Objects.requireNonNull;

import dev.stichtag.project.Catalog;
import dev.stichtag.project.Project;
import dev.stichtag.project.ProjectFiles;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A new project that can be served as it is. No file that exists is ever changed. */
public final class Scaffold {

    private static final List<String> PARTS = Stream.concat(
                    ProjectFiles.SETTINGS_NAMES.stream(), Stream.of(Catalog.CONTRACTS, Catalog.FEATURES))
            .toList();
    private static final List<String> USUAL_POLL_COLUMNS = List.of(
            "updated_at", "modified_at", "changed_at", "last_modified", "last_updated", "last_update", "update_time");

    private final Path folder;
    private final List<String> written = new ArrayList<>();
    private final List<String> kept = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();

    /** @param columns of which each table is polled by the first that it has; none for the usual names */
    public record Poll(String every, List<String> columns) {}

    /** @throws UserError if the folder has a part of a project already */
    public Scaffold(Path folder) throws IOException {
        this.folder = folder;
        if (!Files.exists(folder)) {
            return;
        }
        try (Stream<Path> children = Files.list(folder)) {
            List<String> found = children.map(child -> child.getFileName().toString())
                    .filter(name -> PARTS.contains(Words.lower(name)))
                    .sorted()
                    .toList();
            if (!found.isEmpty()) {
                throw UserError.conflict(
                        "project_exists",
                        "a folder without a project",
                        String.join(", ", found) + " in " + UserError.quote(folder.toString()),
                        "Name another folder, or add tables to this project with 'stichtag contract init'.");
            }
        }
    }

    public ContractGenerator.Result sample() throws IOException {
        for (Map.Entry<String, String> file : SampleProject.files().entrySet()) {
            write(file.getKey(), file.getValue());
        }
        return finish();
    }

    /**
     * @param name of the source, or null to go by its database
     * @param poll null unless that is the way
     */
    public ContractGenerator.Result ofSource(
            SourceSchema survey,
            String url,
            @Nullable String name,
            ContractGenerator.Transport transport,
            @Nullable Poll poll)
            throws IOException {
        Map<String, String> pollColumns = new HashMap<>();
        SourceSchema usable =
                poll == null || survey.dialect() == Dialect.SQLSERVER ? survey : pollable(survey, poll, pollColumns);
        ContractGenerator.Result draft = new ContractGenerator(folder, read(), usable, null, transport).write(name);
        written.addAll(draft.written());
        kept.addAll(draft.kept());
        warnings.addAll(draft.warnings());
        List<Contract> contracts =
                read().catalog().tables().values().stream().map(Table::contract).toList();
        // The draft has just made this file, and ends it with the source's entry.
        Files.writeString(
                folder.resolve(SETTINGS),
                (switch (transport) {
                            case KAFKA -> "url: ${SOURCE_URL:-}  # the database's address, for reconciliation";
                            case CAPTURE ->
                                urlSetting(url)
                                        + "capture: log  # remove it to read a connector's topics from Kafka instead";
                            case POLL -> urlSetting(url) + pollSettings(requireNonNull(poll), contracts, pollColumns);
                        })
                        .indent(4),
                StandardOpenOption.APPEND);
        if (transport == ContractGenerator.Transport.CAPTURE) {
            SourceCatalog.missingForCapture(
                            url,
                            new ConnectorSettings(survey.dialect(), Map.of()),
                            contracts.stream()
                                    .map(contract -> contract.heading().physicalName())
                                    .toList())
                    .forEach(missing -> warnings.add(missing.toString()));
        }
        FirstView view = FirstView.of(contracts);
        if (view != null) {
            write(Catalog.FEATURES + "/" + view.name() + ".yaml", view.text());
        }
        return finish();
    }

    private Project read() {
        return Project.read(folder, Map.of(), new Mistakes());
    }

    /** Leaves out the tables that would hold the watermark for ever, and puts the others' columns by physical name. */
    private static SourceSchema pollable(SourceSchema survey, Poll poll, Map<String, String> columns) {
        List<String> names = poll.columns.isEmpty() ? USUAL_POLL_COLUMNS : poll.columns;
        List<String> warnings = new ArrayList<>(survey.warnings());
        List<TableSchema> tables = new ArrayList<>();
        for (TableSchema table : survey.tables()) {
            TableSchema.Field column = names.stream()
                    .filter(name -> table.hasTimestamp(name, survey.dialect()))
                    .flatMap(name -> Stream.ofNullable(table.field(name)))
                    .findFirst()
                    .orElse(null);
            if (column == null) {
                warnings.add(Words.printable(table.physicalName()) + " is left out: it has no timestamp such as "
                        + Words.printable(names.get(0)) + " to be polled by. Name one with --poll-column.");
            } else {
                tables.add(table);
                columns.put(table.physicalName(), column.name());
            }
        }
        return new SourceSchema(
                survey.dialect(), survey.topicPrefix(), survey.topics(), survey.address(), tables, warnings);
    }

    private static String urlSetting(String url) {
        String withoutPassword =
                url.strip().replaceFirst("(?s)^([^/]+//[^:/]*):.*@", "$1@").replace("}", "%7D");
        return "url: " + scalar("${SOURCE_URL:-" + withoutPassword + "}") + "\n";
    }

    private static String pollSettings(Poll poll, List<Contract> contracts, Map<String, String> columns) {
        StringBuilder text = new StringBuilder("""
                poll:  # misses deletes and intermediate states; 'capture: log' in its place does not
                  every: %s
                """.formatted(poll.every));
        // SQL Server is polled by Change Tracking, and by no column.
        if (columns.isEmpty()) {
            return text.toString();
        }
        text.append("  columns:\n");
        for (Contract contract : contracts) {
            String column = requireNonNull(columns.get(contract.heading().physicalName()));
            text.append("    " + scalar(contract.table()) + ": " + scalar(column) + "\n");
        }
        return text.toString();
    }

    private ContractGenerator.Result finish() throws IOException {
        write(".gitignore", ".stichtag/\n");
        if (kept.contains(".gitignore")) {
            warnings.add("See that .gitignore has .stichtag/, where 'stichtag serve' keeps its data.");
        }
        return new ContractGenerator.Result(written, kept, warnings);
    }

    private void write(String file, String text) throws IOException {
        Path path = folder.resolve(file);
        Files.createDirectories(requireNonNull(path.getParent()));
        try {
            Files.writeString(path, text, StandardOpenOption.CREATE_NEW);
            written.add(file);
        } catch (FileAlreadyExistsException e) {
            kept.add(file);
        }
    }
}
