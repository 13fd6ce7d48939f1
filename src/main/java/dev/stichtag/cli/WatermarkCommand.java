package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "watermark",
        header = "Say that every change of a source up to an instant has been pushed.",
        description =
                "A source that is fed over HTTP or from files has no other way to move its watermark. One that is polled or read from Kafka needs --force.",
        footer = "%nExample:%n  stichtag watermark bank --through 2026-03-01T00:00:00Z")
final class WatermarkCommand extends ServiceCommand implements Runnable {
    @Parameters(paramLabel = "SOURCE", description = "The source's name in stichtag.yaml.")
    private String source;

    @Option(names = "--through", paramLabel = "INSTANT", description = "Default: the newest commit in the store.")
    private @Nullable String through;

    @Option(
            names = "--force",
            paramLabel = "REASON",
            description =
                    "Also pass what is lost, incomplete or not yet read. This cannot be undone. The reason is recorded.")
    private @Nullable String reason;

    @Override
    public void run() {
        Fields body = Fields.of("through", through).and("force", reason != null).and("reason", reason);
        JsonValue state = client().post("/v1/sources/" + Client.segment(source) + "/watermark", body);
        print(state, out -> out.println("Source " + state.get("source") + ": " + StatusCommand.watermark(state)));
    }
}
