package dev.stichtag.cli;

import dev.stichtag.value.Fields;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that take a training set's labels from a table. */
final class TableLabelOptions {
    @Option(
            names = "--labels-from",
            paramLabel = "TABLE",
            description = "Its rows are the labels, each at its --time, or all --at some instants.")
    private @Nullable String table;

    @Mixin
    private InstantOptions instants = new InstantOptions();

    @Option(names = "--sample", paramLabel = "SIZE", description = "So many of them, or a percentage.")
    private @Nullable String sample;

    @Option(names = "--seed", paramLabel = "N", description = "Decides the sample. Default: 0.")
    private @Nullable String seed;

    @Option(names = "--keep", paramLabel = "COLUMN", description = "Further columns of the table for the set.")
    private List<String> keep = new ArrayList<>();

    boolean isChosen() {
        return table != null;
    }

    Fields parameters() {
        return Fields.of("labels_from", table)
                .and(instants.parameters())
                .and("sample", sample)
                .and("seed", seed)
                .and("keep", keep.isEmpty() ? null : String.join(",", keep));
    }
}
