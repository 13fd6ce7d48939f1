package dev.stichtag.cli;

import static java.util.Objects.requireNonNull;

import dev.stichtag.cli.scaffold.ContractGenerator;
import dev.stichtag.cli.scaffold.Scaffold;
import dev.stichtag.cli.scaffold.SourceSchema;
import dev.stichtag.value.Dialect;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "init",
        header = "Start a project, from your database or with sample data.",
        description =
                "It reads the database's catalog and no row. It prints the statements that capturing the log needs, and runs none. It overwrites no file, and writes no password.",
        footer = {
            "%nExamples:",
            "  stichtag init sample",
            "  stichtag init ledger --source-url postgresql://reader@db/core",
            "  stichtag init ledger --source-url \"$$SOURCE_URL\" --table payments --poll 10s"
        })
final class InitCommand extends DataCommand implements Callable<Integer> {
    @Mixin
    private ProjectOption.OrArgument place = new ProjectOption.OrArgument();

    @Mixin
    private SourceOptions source = new SourceOptions();

    @Mixin
    private TableChoice tables = new TableChoice();

    @Option(
            names = "--poll",
            paramLabel = "EVERY",
            description =
                    "Query the tables this often, such as 10s. It needs no access to the log, and misses deletes.")
    private @Nullable String every;

    @Option(
            names = "--poll-column",
            paramLabel = "NAME",
            split = ",",
            description = "The time that every insert and update sets. Default: updated_at, or a name like it.")
    private List<String> pollColumns = new ArrayList<>();

    @Option(
            names = "--kafka",
            description = "Read the topics of a connector that you run, and not the database's log itself.")
    private boolean kafka;

    @Override
    public Integer call() throws IOException {
        Path home = place.folder();
        String url = source.url();
        checkUsage(home, url);
        Scaffold scaffold = new Scaffold(home);
        SourceSchema survey = source.survey(null);
        ContractGenerator.Transport transport = survey == null ? null : transport(survey);
        ContractGenerator.Result result = survey == null
                ? scaffold.sample()
                : scaffold.ofSource(
                        tables.narrow(survey),
                        requireNonNull(url),
                        source.name(),
                        requireNonNull(transport),
                        every == null ? null : new Scaffold.Poll(every, pollColumns));
        print(result, out -> {
            result.lines().forEach(out::println);
            out.println("\nNext:");
            if (!home.equals(Path.of("."))) {
                out.println("  cd " + forShell(home.toString()));
            }
            out.print(nextSteps(transport).indent(2));
        });
        return 0;
    }

    private ContractGenerator.Transport transport(SourceSchema survey) {
        boolean capturable =
                survey.dialect() != Dialect.SQLSERVER && !survey.address().containsKey("connector.class");
        return every != null
                ? ContractGenerator.Transport.POLL
                : kafka || !capturable ? ContractGenerator.Transport.KAFKA : ContractGenerator.Transport.CAPTURE;
    }

    private void checkUsage(Path home, @Nullable String url) {
        if (home.toString().matches("(?s)[a-zA-Z:]{2,}:/.*")) {
            throw usage("That is an address, and not a folder. Give it with --source-url");
        }
        if (url == null && (source.name() != null || !tables.isEmpty() || every != null || kafka)) {
            throw usage("--source, --table, --key, --poll and --kafka need --source-url");
        }
        if (kafka && every != null) {
            throw usage("Give --poll or --kafka, and not both");
        }
        if (every == null ? !pollColumns.isEmpty() : !every.matches("[1-9]\\d{0,3}[smh]")) {
            throw usage("Give --poll a whole number of seconds, minutes or hours, such as 10s, 5m or 1h");
        }
    }

    private static String nextSteps(ContractGenerator.@Nullable Transport transport) {
        if (transport == null) {
            return """
                    stichtag serve &
                    stichtag wait
                    stichtag replay sample/changes.jsonl
                    stichtag watermark bank
                    stichtag training-set sample/labels.csv --features account
                    """;
        }
        return transport != ContractGenerator.Transport.KAFKA ? """
                export SOURCE_URL=…   # the database's address, with its password
                stichtag serve &
                stichtag wait --through now
                """ : """
                # Give the settings in debezium/ to Kafka Connect.
                export SOURCE_URL=…   # the database's address, for reconciliation
                KAFKA_BOOTSTRAP_SERVERS=… stichtag serve
                """;
    }

    private static String forShell(String word) {
        return word.matches("[\\w./][\\w./-]*") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}
