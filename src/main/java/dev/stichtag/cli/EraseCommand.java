package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "erase",
        header = "Erase a subject from every version of every table that it owns.",
        description = "It cannot be undone, so look at a dry run first. It waits until the erasure is done or held.",
        footer =
                "%nExamples:%n  stichtag erase customer 17 --dry-run%n  stichtag erase customer 17 --reason 'request 2026-114'")
final class EraseCommand extends ServiceCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "SUBJECT", description = "Its kind, as under 'subjects' in stichtag.yaml.")
    private String subject;

    @Parameters(index = "1", paramLabel = "KEY", description = "Its key, with commas between the parts.")
    private String key;

    @Option(names = "--reason", description = "Goes on record, so it should hold nothing personal.")
    private @Nullable String reason;

    @Option(names = "--dry-run", description = "Only show the rows and the features that would change.")
    private boolean dryRun;

    @Override
    public Integer call() throws InterruptedException {
        if (reason == null && !dryRun) {
            throw usage("erase needs --reason, or --dry-run");
        }
        Client client = client();
        JsonValue outlook = client.post(
                "/v1/erasures",
                Fields.of("subject", subject)
                        .and("key", key)
                        .and("reason", reason)
                        .and("dry_run", dryRun));
        if (dryRun) {
            print(outlook, out -> show(outlook, out));
            return 0;
        }
        JsonValue erasure = client.get("/v1/erasures/" + outlook.get("id"));
        if (!hasStopped(erasure)) {
            err().println(erasure.format("Erasure {id} is recorded, and goes on if this command is ended."));
        }
        while (!hasStopped(erasure)) {
            Thread.sleep(200);
            erasure = client.get("/v1/erasures/" + outlook.get("id"));
        }
        JsonValue last = erasure;
        print(last, out -> out.println(ErasuresCommand.line(last)));
        return last.get("state").text().equals("done") ? 0 : Main.REFUSED;
    }

    private static boolean hasStopped(JsonValue erasure) {
        return List.of("done", "held").contains(erasure.get("state").text());
    }

    private static void show(JsonValue outlook, PrintWriter out) {
        for (JsonValue row : outlook.get("rows").items()) {
            out.println(row.format("{table} {key}: {records} record(s), ")
                    + (row.get("columns").isNull() ? "whole" : list(row.get("columns"))));
        }
        out.println("Records that would change: " + ErasuresCommand.counts(outlook) + ".");
        out.println("Features that read them: " + list(outlook.get("features")) + ".");
        out.println(outlook.formatIfPresent("It would wait for hold {hold}. ") + "Nothing was changed.");
    }

    private static String list(JsonValue items) {
        return items.items().isEmpty()
                ? "none"
                : items.items().stream().map(JsonValue::toString).collect(Collectors.joining(", "));
    }
}
