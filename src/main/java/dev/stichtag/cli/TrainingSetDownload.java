package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.cli.client.TableLines;
import dev.stichtag.files.FileFormat;
import dev.stichtag.files.TableWriter;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Words;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of the commands that fetch a training set, and the fetching. */
final class TrainingSetDownload {
    @Option(
            names = "--features",
            required = true,
            split = ",",
            paramLabel = "VIEW[:FEATURE]",
            description = "What to read. A feature set is NAME@VERSION.")
    private List<String> features;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Parquet if its name ends so, else CSV. Default: CSV on standard output.")
    private @Nullable Path output;

    @Option(
            names = "--entity",
            paramLabel = "[VIEW.]COLUMN=LABEL_COLUMN",
            description = "Where a label column is named otherwise than the entity's.")
    private List<String> entities = new ArrayList<>();

    @Option(
            names = "--decimals",
            paramLabel = "FORM",
            description = "double makes every decimal feature one. Default: they stay exact.")
    private @Nullable String decimals;

    @Option(names = "--receipt", description = "Reproduce the set that came with this receipt.")
    private @Nullable String receipt;

    /** @param labels null if the parameters say where they come from */
    void run(ServiceCommand command, Fields parameters, @Nullable Path labels) throws IOException {
        String query = Client.query(Fields.of("features", String.join(",", features))
                .and("entity", String.join(",", entities))
                .and(parameters)
                .and("decimals", decimals)
                .and("receipt", receipt)
                .and("format", "ndjson"));
        if (output == null) {
            JsonValue summary = download(command, query, labels, FileFormat.CSV, System.out);
            // A PrintStream keeps its failures to itself, such as that of a full disk.
            if (System.out.checkError()) {
                throw new IOException("Standard output did not take the whole training set.");
            }
            printSummary(summary, command.err());
            return;
        }
        if (labels != null && Files.exists(output) && Files.isSameFile(output, labels)) {
            throw command.usage("--output would overwrite the labels");
        }
        if (Files.isDirectory(output)
                || !Files.isDirectory(output.toAbsolutePath().resolveSibling("."))) {
            throw new IOException("--output must name a file in a folder that exists, and " + output + " does not.");
        }
        // Under its own name only once it is whole.
        Path partial = output.resolveSibling(output.getFileName() + ".partial");
        FileFormat format =
                Words.lower(output.toString()).matches(".*\\.(parquet|pq)") ? FileFormat.PARQUET : FileFormat.CSV;
        try {
            JsonValue summary;
            try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(partial))) {
                summary = download(command, query, labels, format, out);
            }
            Files.move(partial, output, StandardCopyOption.REPLACE_EXISTING);
            command.print(summary, out -> printSummary(summary, out));
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    private static JsonValue download(
            ServiceCommand command, String query, @Nullable Path labels, FileFormat format, OutputStream out)
            throws IOException {
        Progress progress = new Progress(command.err());
        try (BufferedReader reader = command.client().upload("/v1/training-sets" + query, labels)) {
            TableLines lines = new TableLines(
                    reader, "The service went away before the training set was whole. Run the command again.");
            String receipt = lines.head().get("receipt").text();
            TableWriter writer = TableWriter.open(format, out, lines.fields(), Map.of("stichtag.receipt", receipt));
            Map<String, Long> caveats = new TreeMap<>();
            long rows = 0;
            for (List<@Nullable String> cells = lines.next(); cells != null; cells = lines.next()) {
                writer.write(cells);
                String marks = cells.get(cells.size() - 1);
                Stream.of(marks == null ? new String[0] : marks.split(" ", -1))
                        .forEach(code -> caveats.merge(code, 1L, Long::sum));
                progress.show("Labels", ++rows, lines.head().get("rows").number());
            }
            writer.close();
            return new JsonValue(Fields.of("rows", rows)
                    .and("caveats", caveats)
                    .and("unmatched", lines.end().get("unmatched").value())
                    .and("table_caveats", lines.end().get("table_caveats").value())
                    .and("receipt", receipt));
        } finally {
            progress.end();
        }
    }

    private static void printSummary(JsonValue summary, PrintWriter out) {
        out.println("Wrote " + summary.get("rows") + " rows.");
        summary.get("caveats")
                .members()
                .forEach((code, count) -> out.println(count + " of them are marked " + code + "."));
        for (JsonValue view : summary.get("unmatched").items()) {
            out.println(view.format("{labels} label(s) matched no entity of {view}, such as ")
                    + view.get("examples").items().stream()
                            .map(example -> "'" + example.text() + "'")
                            .collect(Collectors.joining(", "))
                    + view.format(". {likely_cause}."));
        }
        for (JsonValue caveat : summary.get("table_caveats").items()) {
            out.println(caveat.format("Labels may be missing ({code}). {detail}."));
        }
        out.println("Receipt: " + summary.get("receipt"));
    }
}
