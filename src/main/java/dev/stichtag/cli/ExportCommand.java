package dev.stichtag.cli;

import dev.stichtag.cli.export.HistoryExport;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Words;
import java.io.IOException;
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
        name = "export",
        header = "Write features or history to files, for batch scoring or a lakehouse.",
        footer = "%nExample:%n  stichtag export history lake",
        subcommands = {ExportCommand.Features.class, ExportCommand.History.class})
final class ExportCommand {
    @Command(
            name = "features",
            header = "Write the features of all entities at an instant, or at each month's end.",
            description = "The first view names the entities.",
            footer =
                    "%nExample:%n  stichtag export features --features account --month-ends 2026-01..2026-06 \\%n      --zone Europe/Berlin --output accounts.parquet")
    static final class Features extends ServiceCommand implements Callable<Integer> {
        @Mixin
        private TrainingSetDownload download = new TrainingSetDownload();

        @Mixin
        private InstantOptions instants = new InstantOptions();

        @Option(names = "--zone", description = "In which months end. Default: UTC.")
        private @Nullable String zone;

        @Override
        public Integer call() throws IOException {
            download.run(
                    this,
                    Fields.of("all_entities", true).and(instants.parameters()).and("zone", zone),
                    null);
            return 0;
        }
    }

    @Command(
            name = "history",
            header = "Bring a folder of partitioned Parquet up to date with history.",
            description = "It adds what is new since its last run, and writes a table anew after an erasure.",
            footer = "%nExample:%n  stichtag export history lake --table payments,cards")
    static final class History extends ServiceCommand implements Callable<Integer> {
        @Parameters(paramLabel = "FOLDER", description = "An empty or new one, or that of an earlier export.")
        private Path folder;

        @Option(
                names = "--table",
                split = ",",
                paramLabel = "TABLE",
                description = "Tables to add to it. Default for a new folder: all.")
        private List<String> tables = new ArrayList<>();

        @Override
        public Integer call() throws IOException {
            Progress progress = new Progress(err());
            List<HistoryExport.Written> written;
            try {
                written = HistoryExport.run(client(), folder, tables, progress::show);
            } finally {
                progress.end();
            }
            print(
                    Fields.of("tables", written),
                    out -> written.forEach(table -> {
                        out.println(Words.printable(table.table()) + ": " + table.lines() + " version(s) "
                                + (table.whole() ? "in all" : "new or changed") + ", through batch " + table.batch()
                                + ".");
                        table.caveats().forEach(caveat -> out.println("  Caveat " + caveat));
                    }));
            return 0;
        }
    }
}
