package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Words;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "import",
        header = "Load a table's history from before it was streamed.",
        description =
                "Each row of the file is one version, which held from its valid-from until just before its valid-to. The whole file is checked before any of it is stored. Loading it twice is safe, but an import cannot be undone.",
        footer =
                "%nExample:%n  stichtag import customers customers_history.csv --valid-from dbt_valid_from \\%n      --valid-to dbt_valid_to --zone Europe/Berlin")
final class ImportCommand extends ServiceCommand implements Callable<Integer> {
    private static final String CUT_OFF =
            "The service went away before the file was stored whole. Run the command again.";

    @Parameters(index = "0", paramLabel = "TABLE", description = "As its contract names it.")
    private String table;

    @Parameters(index = "1", paramLabel = "FILE", description = "CSV or Parquet, with the table's columns.")
    private Path file;

    @Option(names = "--valid-from", paramLabel = "COLUMN", description = "Default: valid_from.")
    private @Nullable String validFrom;

    @Option(
            names = "--valid-to",
            paramLabel = "COLUMN",
            description = "Default: valid_to. With 'none', each version holds until the next.")
    private @Nullable String validTo;

    @Option(
            names = "--inclusive",
            paramLabel = "UNIT",
            description =
                    "A version still held in the day, second, millisecond or microsecond of its valid-to; or 'no'.")
    private @Nullable String inclusive;

    @Option(
            names = "--column",
            paramLabel = "COLUMN=FILE_COLUMN",
            description = "Where the file names a column otherwise than the table.")
    private List<String> columns = new ArrayList<>();

    @Option(
            names = "--unknown",
            split = ",",
            paramLabel = "COLUMN",
            description = "A column that the file lacks. It reads as null, with a caveat.")
    private List<String> unknown = new ArrayList<>();

    @Option(
            names = "--escapes",
            paramLabel = "backslash|none",
            description = "Whether MySQL's INTO OUTFILE wrote the file, if that does not show.")
    private @Nullable String escapes;

    @Mixin
    private FileOptions dates = new FileOptions();

    @Option(names = "--dry-run", description = "Check the file, and store nothing.")
    private boolean dryRun;

    @Override
    public Integer call() throws IOException {
        if (!Files.isRegularFile(file)) {
            throw new NoSuchFileException(file.toString());
        }
        String query = Client.query(Fields.of("valid_from", validFrom)
                .and("valid_to", validTo)
                .and("inclusive", inclusive)
                .and("column", columns.isEmpty() ? null : String.join(",", columns))
                .and("unknown", unknown.isEmpty() ? null : String.join(",", unknown))
                .and("escapes", escapes)
                .and(dates.parameters())
                .and("dry_run", dryRun ? true : null));
        err().println("Checking " + file + " ...");
        err().flush();
        Progress progress = new Progress(err());
        JsonValue line;
        try (BufferedReader lines = client().upload("/v1/tables/" + Client.segment(table) + "/imports" + query, file)) {
            line = Client.nextLine(lines, CUT_OFF);
            while (line.get("result").isNull()) {
                progress.show(
                        "Rows", line.get("done").number(), line.get("rows").number());
                line = Client.nextLine(lines, CUT_OFF);
            }
        } finally {
            progress.end();
        }
        JsonValue result = line.get("result");
        print(result, out -> printResult(result, out));
        return 0;
    }

    private void printResult(JsonValue result, PrintWriter out) {
        out.println(result.format(
                dryRun
                        ? "{rows} rows can be imported. Nothing is stored."
                        : "{rows} rows: {applied} applied, {duplicate} duplicate."));
        if (!result.get("earliest").isNull()) {
            out.println("The earliest is from " + result.get("earliest") + ".");
        }
        if (result.get("empty").number() > 0) {
            out.println("Left out, since they end as they start: " + result.get("empty") + ".");
        }
        if (result.get("gaps").number() > 0) {
            out.println("Gaps, in which a row is deleted until its next version: " + result.get("gaps") + ".");
        }
        List<String> ignored = result.get("ignored_columns").items().stream()
                .map(column -> Words.printable(column.text()))
                .toList();
        if (!ignored.isEmpty()) {
            out.println("Not in the contract, and left out: " + String.join(", ", ignored) + ".");
        }
    }
}
