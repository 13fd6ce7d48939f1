package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "wait",
        header = "Wait until the service is ready, and complete up to an instant.",
        description = "When the time is up, it exits with 69 if no service answers, and else with 1.",
        footer = "%nExample:%n  stichtag wait --through now --timeout 10m")
final class WaitCommand extends ServiceCommand implements Callable<Integer> {
    private static final Duration PAUSE = Duration.ofMillis(200);

    @Option(
            names = "--through",
            paramLabel = "INSTANT",
            description = "Every table must be complete up to this instant, or 'now'. Default: do not wait for that.")
    private @Nullable String through;

    @Option(names = "--source", paramLabel = "NAME", description = "Only this source's tables.")
    private @Nullable String source;

    @Option(
            names = "--timeout",
            paramLabel = "DURATION",
            description = "Such as 25s or 10m; a number alone is seconds. Default: 2m.")
    private Duration timeout = Duration.ofMinutes(2);

    @Override
    public Integer call() throws InterruptedException {
        Instant wanted = through == null
                ? null
                : through.equalsIgnoreCase("now")
                        ? Instant.now().truncatedTo(ChronoUnit.MICROS)
                        : Micros.instant(ReadTime.instant("--through", through));
        long deadline = System.nanoTime() + timeout.toNanos();
        Client client = client();
        Progress progress = new Progress(err());
        while (true) {
            boolean last = System.nanoTime() - deadline >= 0;
            JsonValue status = status(client, last);
            Optional<String> lacking = status == null ? Optional.of("the service") : lacking(status, wanted);
            if (status != null && lacking.isEmpty()) {
                print(status, out -> out.println(wanted == null ? "Ready." : "Complete through " + wanted));
                return 0;
            }
            if (last) {
                err().println("stichtag: Gave up after " + timeout.toSeconds() + " s, waiting for "
                        + lacking.orElseThrow());
                return Main.REFUSED;
            }
            progress.say("Waiting for " + lacking.orElseThrow());
            Thread.sleep(PAUSE.toMillis());
        }
    }

    /** Null while the service is not there and may still come. */
    private static @Nullable JsonValue status(Client client, boolean last) {
        try {
            return client.get("/v1/status");
        } catch (Client.Failure e) {
            if (last || !e.isUnavailable()) {
                throw e;
            }
            return null;
        }
    }

    private Optional<String> lacking(JsonValue status, @Nullable Instant wanted) {
        Map<String, JsonValue> sources = status.get("sources").items().stream()
                .collect(Collectors.toMap(each -> each.get("source").text(), each -> each));
        if (source != null && sources.keySet().stream().noneMatch(source::equalsIgnoreCase)) {
            throw UserError.unknown("source", source, sources.keySet());
        }
        if (status.get("building").isTrue()) {
            return Optional.of("views that are being built");
        }
        return sources.values().stream()
                .filter(each -> source == null
                        || source.equalsIgnoreCase(each.get("source").text()))
                .flatMap(each -> each.get("tables").items().stream())
                .filter(table -> isBehind(table.get("watermark"), wanted))
                .map(table -> table.get("table") + ": " + StatusCommand.watermark(table))
                .findFirst();
    }

    private static boolean isBehind(JsonValue watermark, @Nullable Instant wanted) {
        return wanted != null
                && (watermark.isNull() || Instant.parse(watermark.text()).isBefore(wanted));
    }
}
