package dev.stichtag.cli;

import dev.stichtag.value.Fields;
import java.io.IOException;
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
        name = "training-set",
        header = "Join features to labels, each as of the label's own time.",
        footer =
                "%nExamples:%n  stichtag training-set labels.csv --features account,customer:risk_tier \\%n      --entity customer.id=customer_id --output set.parquet%n  stichtag training-set --labels-from payments --time booked_at \\%n      --sample 5000 --features account")
final class TrainingSetCommand extends ServiceCommand implements Callable<Integer> {
    @Parameters(
            arity = "0..1",
            paramLabel = "LABELS",
            description = "A CSV or Parquet file with entity columns, a time, and anything else.")
    private @Nullable Path labels;

    @Mixin
    private TableLabelOptions table = new TableLabelOptions();

    @Mixin
    private TrainingSetDownload download = new TrainingSetDownload();

    @Option(
            names = "--time",
            paramLabel = "COLUMN",
            description =
                    "The labels' time. Default: event_timestamp, as_of, time, timestamp, label_time or event_time.")
    private @Nullable String time;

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

    @Override
    public Integer call() throws IOException {
        if ((labels == null) != table.isChosen()) {
            throw usage("Give either a file of LABELS, or --labels-from");
        }
        if (labels != null && !Files.isRegularFile(labels)) {
            throw new NoSuchFileException(labels.toString());
        }
        download.run(
                this,
                Fields.of("request", request.isEmpty() ? null : String.join(",", request))
                        .and("exclude", exclude.isEmpty() ? null : String.join(",", exclude))
                        .and("time", time)
                        .and("known_at", knownAt)
                        .and("effective_at", effectiveAt)
                        .and(table.parameters())
                        .and(dates.parameters()),
                labels);
        return 0;
    }
}
