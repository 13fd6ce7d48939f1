package dev.stichtag.cli.scaffold;

import static dev.stichtag.cli.scaffold.YamlText.scalar;
import static dev.stichtag.project.ProjectFiles.SETTINGS;
import static java.util.Objects.requireNonNull;

import dev.stichtag.project.CaptureSettings;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.LossyColumns;
import dev.stichtag.project.PollSettings;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.source.debezium.UnsentTypes;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files that bring a surveyed source into a project. No file that exists is ever changed. */
public final class ContractGenerator {

    private final Path folder;
    private final SourceSchema survey;
    private final @Nullable ConnectorConfig connector;
    private final Project project;
    private final Transport transport;
    private final Map<String, String> files = new LinkedHashMap<>();
    private final List<String> kept = new ArrayList<>();
    private final List<String> warnings;

    /** By physical name. */
    private final Map<String, String> tableNames = new HashMap<>();

    public enum Transport {
        KAFKA,
        CAPTURE,
        POLL
    }

    /** Paths are relative to the project's folder. */
    public record Result(List<String> written, List<String> kept, List<String> warnings) {

        /** For a person. */
        public List<String> lines() {
            List<String> lines = new ArrayList<>();
            written.forEach(file -> lines.add("wrote " + file));
            kept.forEach(file -> lines.add("kept  " + file));
            warnings.forEach(warning -> lines.add("warning: " + warning));
            return lines;
        }
    }

    /**
     * @param connector the one that the user runs, if known
     * @param transport by which the changes of a new source are going to come
     */
    public ContractGenerator(
            Path folder,
            Project project,
            SourceSchema survey,
            @Nullable ConnectorConfig connector,
            Transport transport) {
        this.transport = transport;
        this.folder = folder;
        this.project = project;
        this.survey = survey;
        this.connector = connector;
        warnings = new ArrayList<>(survey.warnings());
    }

    /**
     * Writes the files, once it is certain that they have no mistake.
     *
     * @param name of the source, or null to go by its topic prefix or its database
     */
    public Result write(@Nullable String name) throws IOException {
        if (connector != null && connector.dialect() != survey.dialect()) {
            throw UserError.invalid(
                    "other_source",
                    "a connector for " + Words.of(survey.dialect()),
                    "one for " + Words.of(connector.dialect()),
                    "Give the settings of the connector that reads this database.");
        }
        String knownPrefix =
                survey.topicPrefix() != null || connector == null ? survey.topicPrefix() : connector.topicPrefix();
        String source = name == null ? defaultName(knownPrefix) : name;
        Source existing = Spelling.lookUp(project.sources(), source);
        String prefix = existing != null ? existing.topicPrefix() : knownPrefix != null ? knownPrefix : source;
        if (existing == null) {
            settings(source, prefix);
        } else if (existing.wire().dialect() != survey.dialect()
                || (knownPrefix != null && !knownPrefix.equals(prefix))) {
            throw UserError.invalid(
                    "other_source",
                    "the kind and topic_prefix that " + SETTINGS + " gives " + source,
                    Words.of(survey.dialect())
                            + (knownPrefix == null ? "" : " with the prefix " + UserError.quote(knownPrefix)),
                    "Correct the file, or name another source with --source.");
        }
        List<String> covered = contracts(existing == null ? source : existing.name(), existing);
        if (covered.isEmpty()) {
            throw UserError.invalid(
                    "no_tables",
                    "a table with a key",
                    warnings.isEmpty() ? "no table" : "none",
                    warnings.isEmpty()
                            ? "Check the database's name and the user's rights."
                            : String.join(" ", warnings));
        }
        String suggestion = "debezium/" + source + ".json";
        if (existing == null ? transport == Transport.CAPTURE : existing.captured()) {
            if (existing != null && !files.isEmpty()) {
                warnings.add("Run 'stichtag check' for what the source needs before the new tables can be captured.");
            }
        } else if (Files.exists(folder.resolve(suggestion))) {
            kept.add(suggestion);
            if (!files.isEmpty() && !isPolled(existing)) {
                warnings.add("Add the new tables to table.include.list in " + suggestion + ".");
            }
        } else {
            SuggestedConnector suggested = new SuggestedConnector(source, prefix, survey, covered);
            files.put(suggestion, suggested.json());
            if (!suggested.setUp().isEmpty() && !isPolled(existing)) {
                warnings.add("The heartbeat in " + suggestion + " writes to a table, which moves the watermark of a"
                        + " quiet source. Before the connector starts, run: " + String.join(" ", suggested.setUp()));
            }
        }
        if (connector != null) {
            connector.warnings().forEach(warning -> warnings.add(warning.toString()));
        }
        for (Map.Entry<String, String> file : files.entrySet()) {
            Path path = folder.resolve(file.getKey());
            Files.createDirectories(requireNonNull(path.getParent()));
            Files.writeString(path, file.getValue(), StandardOpenOption.CREATE_NEW);
        }
        return new Result(List.copyOf(files.keySet()), kept, warnings);
    }

    private String defaultName(@Nullable String prefix) {
        List<Source> candidates = project.sources().values().stream()
                .filter(source -> prefix == null || source.topicPrefix().equals(prefix))
                .toList();
        if (candidates.size() == 1) {
            return candidates.get(0).name();
        }
        Map<String, String> address = survey.address();
        String name = prefix != null
                ? prefix
                : address.getOrDefault("database.dbname", address.getOrDefault("database.include.list", "source"));
        return name.replaceAll("[^\\w-]", "_").replaceFirst("^(?=[\\d-])", "_");
    }

    private void settings(String source, String prefix) {
        if (!source.matches("[A-Za-z_][\\w-]{0,99}") || !prefix.matches("[\\w.-]{1,200}")) {
            throw UserError.invalid(
                    "invalid_name",
                    "a source's name and topic prefix of letters, digits, _ and -",
                    UserError.quote(source) + " and " + UserError.quote(prefix),
                    "Give another name with --source.");
        }
        List<String> lines = new ArrayList<>(List.of(
                "  " + scalar(source) + ":",
                "    kind: " + Words.of(survey.dialect()),
                "    topic_prefix: " + scalar(prefix)));
        if (!survey.topics().isEmpty()) {
            lines.add("    topics: " + scalar(String.join("|", survey.topics()).replace(".", "\\.")));
        }
        if (connector != null && !connector.shaping().isEmpty()) {
            lines.add("    debezium:");
            connector.shaping().forEach((name, value) -> lines.add("      " + scalar(name) + ": " + scalar(value)));
        }
        String block = String.join("\n", lines) + "\n";
        if (!project.sources().isEmpty() || Files.exists(folder.resolve(SETTINGS))) {
            throw UserError.invalid(
                    "unknown_source",
                    "the source " + source + " in " + SETTINGS,
                    project.sources().isEmpty()
                            ? "none that can be read"
                            : String.join(", ", project.sources().keySet()),
                    "Name one of those with --source, or add this under 'sources:' and run the command again:\n"
                            + block);
        }
        files.put(SETTINGS, "sources:\n" + block);
    }

    private boolean isPolled(@Nullable Source existing) {
        return existing == null ? transport == Transport.POLL : existing.polling() != null;
    }

    /** Returns the physical names of the tables that have a contract now. */
    private List<String> contracts(String source, @Nullable Source existing) {
        Map<String, Contract> present = new HashMap<>();
        project.catalog()
                .tablesOf(source)
                .flatMap(table -> table.versions().stream())
                .forEach(contract -> present.put(contract.heading().physicalName(), contract));
        Set<String> included = new HashSet<>(present.keySet());
        Set<String> names = new HashSet<>();
        project.catalog().tables().keySet().forEach(name -> names.add(Words.lower(name)));
        Map<String, Integer> partitions = new TreeMap<>();
        // A table is decided before its partitions.
        List<TableSchema> shapes = survey.tables().stream()
                .filter(shape -> !shape.isNamed(SuggestedConnector.HEARTBEAT_TABLE))
                .sorted(Comparator.comparingInt(shape -> shape.replication() == null
                        ? 0
                        : shape.replication().ancestors().size()))
                .toList();
        present.forEach((physicalName, contract) -> tableNames.put(physicalName, contract.table()));
        shapes.forEach(shape -> tableNames.computeIfAbsent(shape.physicalName(), none -> name(source, shape, names)));
        for (TableSchema shape : shapes) {
            Contract contract = present.get(shape.physicalName());
            String ancestor = shape.ancestorAmong(included);
            if (contract != null) {
                kept.add(contract.heading().place().file());
            } else if (ancestor != null) {
                partitions.merge(ancestor, 1, Integer::sum);
            } else if (contract(source, existing, requireNonNull(tableNames.get(shape.physicalName())), shape)) {
                included.add(shape.physicalName());
            }
        }
        partitions.forEach((table, count) -> warnings.add(
                count + " partition(s) of " + Words.printable(table) + " are left out: their rows are that table's."));
        return shapes.stream()
                .map(TableSchema::physicalName)
                .filter(included::contains)
                .toList();
    }

    /** A table's name is also that of its file, and is unique in the project. */
    private static String name(String source, TableSchema shape, Set<String> taken) {
        String qualified = source + "." + shape.physicalName();
        return Stream.concat(
                        Stream.of(shape.simpleName(), shape.physicalName(), qualified),
                        IntStream.iterate(2, number -> number + 1).mapToObj(number -> qualified + number))
                .map(name -> name.replaceAll("[^\\p{L}\\p{N}_-]", "_"))
                .filter(name -> taken.add(Words.lower(name)))
                .findFirst()
                .orElseThrow();
    }

    private boolean contract(String source, @Nullable Source existing, String name, TableSchema whole) {
        String table = Words.printable(whole.physicalName());
        if (whole.key().isEmpty()) {
            warnings.add(table + " is left out: no key is known. If some columns identify a row, add --key " + table
                    + "=<columns>.");
            return false;
        }
        PollSettings polling = existing == null ? null : existing.polling();
        if (polling != null && !polling.tracked() && !whole.hasTimestamp(polling.columnOf(name), survey.dialect())) {
            warnings.add(table + " is left out: it has no timestamp " + Words.printable(polling.columnOf(name))
                    + " to be polled by. If it has another, add '" + name + ": <column>' under poll.columns in "
                    + SETTINGS + ", and run this again.");
            return false;
        }
        List<TableSchema.Field> unsent = whole.fields().stream()
                .filter(field -> !isPolled(existing) && !UnsentTypes.isSent(field.sqlType(), survey.dialect()))
                .toList();
        if (unsent.stream().anyMatch(field -> whole.key().contains(field.name()))) {
            warnings.add(table + " is left out: Debezium does not send the type of its key.");
            return false;
        }
        TableSchema shape = whole.withFields(
                whole.fields().stream().filter(field -> !unsent.contains(field)).toList());
        String path = Catalog.CONTRACTS + "/" + source + "/" + name + ".odcs.yaml";
        String text = ContractText.of(source, name, shape, survey.dialect(), tableNames);
        Mistakes mistakes = new Mistakes();
        Catalog catalog = Catalog.read(Map.of(source, survey.dialect()), new TreeMap<>(Map.of(path, text)), mistakes);
        if (mistakes.count() > 0) {
            warnings.add(
                    table + " is left out: " + mistakes.errors().get(0).message() + ". Write its contract by hand.");
            return false;
        }
        if (Files.exists(folder.resolve(path))) {
            throw UserError.conflict(
                    "file_exists",
                    "to write the contract of " + table + " to " + path,
                    "another file there",
                    "Move that file, or leave the table out with --table. Nothing was written.");
        }
        unsent.forEach(field -> warnings.add(Words.printable(table + "." + field.name())
                + " is left out: Debezium does not send the type " + Words.printable(field.sqlType()) + "."));
        warnings.addAll(shape.warnings());
        if (!isPolled(existing)) {
            LogLosses.of(shape, shape.key(), survey.dialect()).forEach(loss -> warnings.add(loss.toString()));
            ConnectorSettings wire = connector != null
                    ? connector.wire()
                    : existing != null
                            ? existing.wire()
                            : new ConnectorSettings(
                                    survey.dialect(),
                                    transport == Transport.CAPTURE
                                            ? CaptureSettings.lossless(survey.dialect())
                                            : Map.of());
            LossyColumns.note(catalog.table(name).contract(), wire, mistakes);
            mistakes.notes().forEach(note -> warnings.add(note.message() + ". " + note.suggestion()));
        }
        files.put(path, text);
        return true;
    }
}
