package dev.stichtag.cli;

import dev.stichtag.value.Fields;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose rows of a table, and the instants at which each is a label. */
final class InstantOptions {
    @Option(names = "--where", paramLabel = "CONDITION", description = "Which of the table's rows.")
    private @Nullable String where;

    @Option(
            names = "--at",
            paramLabel = "INSTANT",
            description = "A label for each as it was then. Give several with commas.")
    private List<String> instants = new ArrayList<>();

    @Option(
            names = "--month-ends",
            paramLabel = "FIRST..LAST",
            description = "The same at the end of each month in --zone, as in 2026-01..2026-06.")
    private @Nullable String monthEnds;

    Fields parameters() {
        return Fields.of("where", where)
                .and("at", instants.isEmpty() ? null : String.join(",", instants))
                .and("month_ends", monthEnds);
    }
}
