package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "epoch",
        header = "Record that a source's log positions started again, after a restore or a failover.",
        description =
                "Changes committed from then on rank above all earlier ones. Those that were quarantined for their positions are released.",
        footer = "%nExample:%n  stichtag epoch bank --start 2026-03-01T04:00:00Z")
final class EpochCommand extends ServiceCommand implements Runnable {
    @Parameters(paramLabel = "SOURCE", description = "The source's name in stichtag.yaml.")
    private String source;

    @Option(
            names = "--start",
            required = true,
            paramLabel = "INSTANT",
            description = "After the old log's last commit, and no later than the new log's first.")
    private String start;

    @Override
    public void run() {
        JsonValue epoch = client().post("/v1/sources/" + Client.segment(source) + "/epochs", Fields.of("start", start));
        print(
                epoch,
                out -> out.println(
                        epoch.format("An epoch of {source} starts at {start}. Released {released} change(s).")));
    }
}
