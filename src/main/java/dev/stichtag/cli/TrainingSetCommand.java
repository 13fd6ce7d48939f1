package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.files.Field;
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
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "training-set",
        header = "Join features to labels, each as of the label's own time.",
        footer =
                "%nExamples:%n  stichtag training-set labels.csv --features account,customer:risk_tier \\%n      --entity customer.id=customer_id --output set.parquet%n  stichtag training-set --labels-from payments --time booked_at \\%n      --sample 5000 --features account")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class TrainingSetCommand implements Callable<Integer> {
    @Parameters(
            arity = "0..1",
            paramLabel = "LABELS",
            description = "A CSV or Parquet file with entity columns, a time, and anything else.")
    private @Nullable Path labels;

    @Mixin
    private TableLabelOptions table = new TableLabelOptions();

    @Option(
            names = "--features",
            required = true,
            split = ",",
            paramLabel = "VIEW[:FEATURE]",
            description = "What to join.")
    private List<String> features;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Parquet if its name ends so, else CSV. Default: CSV on standard output.")
    private @Nullable Path output;

    @Option(
            names = "--time",
            paramLabel = "COLUMN",
            description =
                    "The labels' time. Default: event_timestamp, as_of, time, timestamp, label_time or event_time.")
    private @Nullable String time;

    @Option(
            names = "--entity",
            paramLabel = "[VIEW.]COLUMN=LABEL_COLUMN",
            description = "Where a label column is named otherwise than the entity's.")
    private List<String> entities = new ArrayList<>();

    @Option(
            names = "--request",
            paramLabel = "VALUE=LABEL_COLUMN",
            description = "Where a label column is named otherwise than the request value.")
    private List<String> request = new ArrayList<>();

    @Option(
            names = "--exclude",
            paramLabel = "TABLE[.COLUMN]=LABEL_COLUMN",
            description = "The key of the row that a label leaves out of its own features.")
    private List<String> exclude = new ArrayList<>();

    @Option(
            names = "--known-at",
            paramLabel = "COLUMN",
            description = "A label sees only what was stored by the time in this column.")
    private @Nullable String knownAt;

    @Option(
            names = "--effective-at",
            paramLabel = "COLUMN",
            description = "A label's windows are measured from the business date in this column.")
    private @Nullable String effectiveAt;

    @Mixin
    private FileOptions dates = new FileOptions();

    @Option(names = "--receipt", description = "Reproduce the set that came with this receipt.")
    private @Nullable String receipt;

    @Mixin
    private ServiceOptions service = new ServiceOptions();

    @Override
    public Integer call() throws IOException {
        if ((labels == null) != table.isChosen()) {
            throw service.usage("Give either a file of LABELS, or --labels-from");
        }
        if (labels != null && !Files.isRegularFile(labels)) {
            throw new NoSuchFileException(labels.toString());
        }
        if (output == null) {
            JsonValue summary = download(FileFormat.CSV, System.out);
            // A PrintStream keeps its failures to itself, such as that of a full disk.
            if (System.out.checkError()) {
                throw new IOException("Standard output did not take the whole training set.");
            }
            printSummary(summary, service.err());
            return 0;
        }
        if (labels != null && Files.exists(output) && Files.isSameFile(output, labels)) {
            throw service.usage("--output would overwrite the labels");
        }
        if (Files.isDirectory(output)
                || !Files.isDirectory(output.toAbsolutePath().resolveSibling("."))) {
            throw new IOException("--output must name a file in a folder that exists, and " + output + " does not.");
        }
        // Under its own name only once it is whole.
        Path partial = output.resolveSibling(output.getFileName() + ".partial");
        try {
            JsonValue summary;
            try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(partial))) {
                summary = download(
                        Words.lower(output.toString()).matches(".*\\.(parquet|pq)")
                                ? FileFormat.PARQUET
                                : FileFormat.CSV,
                        out);
            }
            Files.move(partial, output, StandardCopyOption.REPLACE_EXISTING);
            service.print(summary, out -> printSummary(summary, out));
        } finally {
            Files.deleteIfExists(partial);
        }
        return 0;
    }

    private JsonValue download(FileFormat format, OutputStream out) throws IOException {
        String query = Client.query(Fields.of("features", String.join(",", features))
                .and("entity", String.join(",", entities))
                .and("request", request.isEmpty() ? null : String.join(",", request))
                .and("exclude", exclude.isEmpty() ? null : String.join(",", exclude))
                .and("time", time)
                .and("known_at", knownAt)
                .and("effective_at", effectiveAt)
                .and(table.parameters())
                .and(dates.parameters())
                .and("receipt", receipt)
                .and("format", "ndjson"));
        Progress progress = new Progress(service.err());
        try (BufferedReader lines = service.client().upload("/v1/training-sets" + query, labels)) {
            JsonValue head = next(lines);
            List<Field> fields = head.get("fields").items().stream()
                    .map(field -> new Field(
                            field.get("name").text(),
                            Words.parse(Field.Kind.class, field.get("kind").text()),
                            (int) field.get("scale").number()))
                    .toList();
            TableWriter writer = TableWriter.open(
                    format,
                    out,
                    fields,
                    Map.of("stichtag.receipt", head.get("receipt").text()));
            Map<String, Long> caveats = new TreeMap<>();
            long rows = 0;
            JsonValue line = next(lines);
            for (; line.get("end").isNull(); line = next(lines)) {
                List<@Nullable String> cells = new ArrayList<>();
                line.items().forEach(cell -> cells.add((String) cell.value()));
                writer.write(cells);
                String marks = cells.get(cells.size() - 1);
                Stream.of(marks == null ? new String[0] : marks.split(" ", -1))
                        .forEach(code -> caveats.merge(code, 1L, Long::sum));
                progress.show("Labels", ++rows, head.get("rows").number());
            }
            writer.close();
            return new JsonValue(Fields.of("rows", rows)
                    .and("caveats", caveats)
                    .and("unmatched", line.get("unmatched").value())
                    .and("receipt", head.get("receipt").text()));
        } finally {
            progress.end();
        }
    }

    private static JsonValue next(BufferedReader lines) {
        return Client.nextLine(
                lines, "The service went away before the training set was whole. Run the command again.");
    }

    private static void printSummary(JsonValue summary, PrintWriter out) {
        out.println("Wrote " + summary.get("rows") + " rows.");
        summary.get("caveats")
                .members()
                .forEach((code, count) -> out.println(count + " of them are marked " + code + "."));
        for (JsonValue view : summary.get("unmatched").items()) {
            out.println(view.get("labels") + " label(s) matched no entity of " + view.get("view") + ", such as "
                    + view.get("examples").items().stream()
                            .map(example -> "'" + example.text() + "'")
                            .collect(Collectors.joining(", "))
                    + ". " + view.get("likely_cause") + ".");
        }
        out.println("Receipt: " + summary.get("receipt"));
    }
}
