package dev.stichtag.cli;

import dev.stichtag.change.Fields;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that sends a CSV or Parquet file. */
final class DateOptions {
    @Option(names = "--zone", description = "The zone of times that have none, such as UTC or Europe/Berlin.")
    private @Nullable String zone;

    @Option(names = "--date-order", paramLabel = "DMY|MDY", description = "How to read a date like 03/04/2026.")
    private @Nullable String dateOrder;

    Fields parameters() {
        return Fields.of("zone", zone).and("date_order", dateOrder);
    }
}
