package dev.stichtag.cli;

import dev.stichtag.cli.client.JsonValue;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;

@Command(
        name = "status",
        header = "Show each table's watermark, what holds it, and its quarantine.",
        footer = "%nExample:%n  stichtag status")
final class StatusCommand extends ServiceCommand implements Runnable {
    @Override
    public void run() {
        JsonValue status = client().get("/v1/status");
        print(status, out -> {
            for (JsonValue source : status.get("sources").items()) {
                out.println("Source " + source.get("source") + ": " + watermark(source)
                        + (source.get("stale").isTrue() ? ", STALE" : ""));
                printCapture(out, source.get("capture"));
                printRun(out, "reconciliation", source.get("reconciliation"));
                printRun(out, "dry run", source.get("dry_run"));
                for (JsonValue table : source.get("tables").items()) {
                    out.println(table.format("  {table}, contract {contract_version}")
                            + (table.get("broken").isTrue() ? ": BROKEN, " + watermark(table) : "")
                            + table.get("caveats").items().stream()
                                    .map(caveat -> ", " + caveat.get("code"))
                                    .collect(Collectors.joining())
                            + unlessEmpty(", quarantined ", table.get("quarantined"))
                            + unlessEmpty(", undeclared columns ", table.get("undeclared_columns")));
                    source.get("polling").get("tables").items().stream()
                            .filter(polled -> polled.get("table").equals(table.get("table")))
                            .forEach(polled -> printPolling(out, polled));
                }
            }
            out.println("Views: " + status.get("views")
                    + (status.get("building").isTrue() ? ", and new ones are being built" : ""));
            status.get("indexes").items().forEach(index -> out.println(index(index)));
            out.println("Quarantine: " + status.get("quarantined") + " waiting");
            status.get("kafka_gaps").items().forEach(gap -> out.println(gap(gap)));
            if (status.get("halted").isTrue()) {
                out.println("Consumption has HALTED. The log says why.");
            }
        });
    }

    private static void printRun(PrintWriter out, String kind, JsonValue run) {
        if (!run.isNull()) {
            out.println("  Last " + kind + run.format(", at {ended}: {summary}") + run.formatIfPresent(". {problem}"));
        }
    }

    private static void printCapture(PrintWriter out, JsonValue capture) {
        if (!capture.isNull()) {
            JsonValue retained = capture.get("retained_bytes");
            out.println("  Capture: "
                    + (capture.get("problem").isNull()
                            ? capture.get("state")
                            : capture.get("state").text().toUpperCase(Locale.ROOT) + ", " + capture.get("problem"))
                    + (retained.isNull() ? "" : "; its slot retains " + (retained.number() >> 20) + " MB of WAL"));
        }
    }

    private static void printPolling(PrintWriter out, JsonValue table) {
        out.println(table.format("    Polled by {by}, ")
                + table.format(table.get("last_pass").isNull() ? "no complete pass yet" : "last pass {last_pass}")
                + (table.get("reading").isNull() ? "" : ", one under way"));
        if (!table.get("failure").isNull()) {
            out.println(table.format("    FAILING since {failing_since}: {failure}"));
        }
        table.get("warnings").items().forEach(warning -> out.println("    Warning: " + warning));
    }

    private static String gap(JsonValue gap) {
        return gap.format("Gap in Kafka, noticed {noticed}: {topic} partition {partition}")
                + (gap.get("topic_recreated").isTrue() ? " was made anew at offset " : " lost records from offset ")
                + gap.format("{stored_offset}, and reading went on at {resumed_from}");
    }

    private static String index(JsonValue index) {
        JsonValue vectors = index.get("vectors");
        return "Index " + index.get("index") + ": "
                + (index.get("lag_seconds").isNull() ? "none yet" : index.get("lag_seconds") + " s behind")
                + (index.get("building").isTrue() ? ", being built" : "")
                + (vectors.isNull() ? "" : vectors.format(", {waiting} text(s) wait for {model}"))
                + unlessEmpty(". ", vectors.get("problem"));
    }

    static String watermark(JsonValue state) {
        return (state.get("watermark").isNull() ? "no watermark" : "watermark " + state.get("watermark"))
                + state.formatIfPresent(" ({holding})");
    }

    private static String unlessEmpty(String label, JsonValue value) {
        return value.isNull() || List.of("", "[]", "{}").contains(value.text()) ? "" : label + value;
    }
}
