package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.scaffold.SourceCatalog;
import dev.stichtag.ingest.capture.Sidecar;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.source.database.SourceLog;
import dev.stichtag.value.Fields;
import dev.stichtag.value.UserError;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "capture",
        header = "Manage the reading of a source with 'capture: log'.",
        subcommands = {CaptureCommand.Snapshot.class, CaptureCommand.DropSlot.class, CaptureCommand.RunSidecar.class},
        footer = "%nExamples:%n  stichtag capture snapshot bank%n  stichtag capture drop-slot bank")
final class CaptureCommand {
    @Command(
            name = "snapshot",
            header = "Start anew from a snapshot, as after a lost slot.",
            description =
                    "History stays. A reconciliation follows, and finds the rows that were deleted meanwhile. Answers for the time between carry lossy_source.",
            footer = "%nExample:%n  stichtag capture snapshot bank --reason 'the slot was dropped'")
    static final class Snapshot extends ServiceCommand implements Runnable {
        @Parameters(paramLabel = "SOURCE", description = "The source's name in stichtag.yaml.")
        private String source;

        @Option(names = "--reason", description = "Goes on record.")
        private @Nullable String reason;

        @Override
        public void run() {
            print(
                    client().post("/v1/sources/" + Client.segment(source) + "/snapshots", Fields.of("reason", reason)),
                    out -> out.println("A new snapshot is asked for. 'stichtag status' shows how far it is."));
        }
    }

    @Command(
            name = "drop-slot",
            header = "Drop a PostgreSQL source's replication slot, which frees the WAL that it retains.",
            description =
                    "It needs the project and the source, and no service. Changes that were not read are lost for good.",
            footer = "%nExample:%n  stichtag capture drop-slot bank")
    static final class DropSlot extends DataCommand implements Runnable {
        @Parameters(paramLabel = "SOURCE", description = "The source's name in stichtag.yaml.")
        private String name;

        @Option(names = "--force", description = "Even while it is being read.")
        private boolean force;

        @Mixin
        private ProjectOption place = new ProjectOption();

        @Override
        public void run() {
            Mistakes mistakes = new Mistakes();
            Project project = place.read(mistakes);
            mistakes.throwIfAny();
            Source source = project.source(name);
            if (!source.captured() || source.url() == null) {
                throw UserError.invalid(
                        "source_not_captured",
                        "a source with 'capture: log' and a url",
                        source.name(),
                        "Drop its slot before you remove those.");
            }
            SourceLog.Slot slot = SourceCatalog.ask(source.url(), source.wire(), database -> drop(database.log()));
            print(
                    Fields.of("dropped", slot == null ? null : slot.name()),
                    out -> out.println(
                            slot == null
                                    ? source + " has no slot."
                                    : "Dropped the replication slot " + slot.name() + "."));
        }

        private SourceLog.@Nullable Slot drop(SourceLog log) {
            SourceLog.Slot slot = log.slot();
            if (slot != null && slot.active() && !force) {
                throw UserError.conflict(
                        "slot_in_use",
                        "a replication slot that nobody reads",
                        slot.name() + " in use",
                        "Stop the service, or add --force.");
            }
            log.release(true);
            if (log.slot() != null) {
                throw UserError.conflict(
                        "slot_in_use",
                        "a slot of this database",
                        "one of another",
                        "Choose another debezium.slot.name.");
            }
            return slot;
        }
    }

    @Command(
            name = "sidecar",
            header = "Run Debezium for a service that has no JVM.",
            description = "The service finds it by STICHTAG_CAPTURE_SOCKET, and must run as the same user.",
            footer = "%nExample:%n  stichtag capture sidecar /run/capture/socket")
    static final class RunSidecar implements Callable<Integer> {
        @Parameters(paramLabel = "SOCKET", description = "The file at which it listens.")
        private Path socket;

        @Spec
        private CommandSpec spec;

        @Override
        public Integer call() throws IOException {
            Sidecar.listen(socket, () -> spec.commandLine().getOut().println("Listening at " + socket));
            return 0;
        }
    }
}
