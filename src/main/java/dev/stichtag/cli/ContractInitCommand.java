package dev.stichtag.cli;

import dev.stichtag.cli.scaffold.ConnectorConfig;
import dev.stichtag.cli.scaffold.ContractGenerator;
import dev.stichtag.cli.scaffold.LatestRecords;
import dev.stichtag.cli.scaffold.RecordSchemas;
import dev.stichtag.cli.scaffold.SourceSchema;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Spelling;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "init",
        header = "Write contracts and suggested Debezium settings, from a database or its records.",
        description = "A table that has a contract keeps it, and no file is overwritten.",
        footer = {
            "%nExamples:",
            "  stichtag contract init --source-url postgresql://reader@db/core",
            "  stichtag contract init --topic 'bank\\.public\\..*' --connector bank.json",
            "  stichtag contract init --dump payments.jsonl.gz --key payments=id"
        })
final class ContractInitCommand extends DataCommand implements Callable<Integer> {
    @Mixin
    private ProjectOption place = new ProjectOption();

    @Mixin
    private SourceOptions source = new SourceOptions();

    @Option(
            names = "--topic",
            paramLabel = "PATTERN",
            description = "Kafka topics with schemas, at $$KAFKA_BOOTSTRAP_SERVERS.")
    private List<Pattern> topics = new ArrayList<>();

    @Option(
            names = "--dump",
            paramLabel = "FILE",
            arity = "1..*",
            description = "Records with schemas, as 'kcat -C -J' prints them. May be gzipped.")
    private List<Path> dumps = new ArrayList<>();

    @Mixin
    private TableChoice tables = new TableChoice();

    @Option(
            names = "--connector",
            paramLabel = "FILE",
            description = "The settings of the connector that you run, to be checked and read.")
    private @Nullable Path connectorFile;

    @Option(
            names = "--kind",
            paramLabel = "KIND",
            description = "postgres, mysql or sqlserver, for records that do not say.")
    private @Nullable Dialect kind;

    @Override
    public Integer call() throws IOException {
        Path folder = place.folder();
        // The project may be new, or lack just what is about to be written.
        Project project = place.read(new Mistakes());
        ConnectorConfig connector = connectorFile == null ? null : ConnectorConfig.read(connectorFile);
        ContractGenerator.Result result = new ContractGenerator(
                        folder,
                        project,
                        tables.narrow(survey(project, connector)),
                        connector,
                        ContractGenerator.Transport.KAFKA)
                .write(source.name());
        print(result, out -> {
            result.lines().forEach(out::println);
            out.println(
                    result.written().isEmpty()
                            ? "Nothing is new. 'stichtag contract diff' compares the contracts with the source."
                            : "Next: add a view under features/, and run 'stichtag check'.");
        });
        return 0;
    }

    private SourceSchema survey(Project project, @Nullable ConnectorConfig connector) throws IOException {
        if (topics.isEmpty() && dumps.isEmpty()) {
            String name = source.name();
            Source known = name != null
                    ? Spelling.lookUp(project.sources(), name)
                    : project.sources().size() == 1
                            ? project.sources().values().iterator().next()
                            : null;
            SourceSchema survey = source.survey(known);
            if (survey == null) {
                throw usage("Say what to read: --source-url, --topic or --dump");
            }
            return survey;
        }
        if (source.url() != null) {
            throw usage("Give either --source-url, or --topic and --dump");
        }
        RecordSchemas schemas = new RecordSchemas(connector == null ? null : connector.wire());
        for (Path dump : dumps) {
            schemas.addDump(dump);
        }
        if (!topics.isEmpty()) {
            LatestRecords.read(topics, System.getenv(), schemas::add);
        }
        return schemas.survey(kind != null || connector == null ? kind : connector.dialect());
    }
}
