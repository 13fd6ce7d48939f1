package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "reconcile",
        header = "Prove the stream against a snapshot of its source, and repair what it has lost.",
        description = "The service makes the run, and goes on with it if this command is ended.",
        footer = "%nExample:%n  stichtag reconcile --dry-run --exit-code")
final class ReconcileCommand extends ServiceCommand implements Callable<Integer> {
    private static final int DIFFERENCES_SHOWN = 20;

    @Option(names = "--source", description = "The source, if the project has several with a url.")
    private @Nullable String source;

    @Option(names = "--dry-run", description = "Log the differences, and change nothing.")
    private boolean dryRun;

    @Option(
            names = "--force",
            arity = "0..*",
            split = ",",
            paramLabel = "TABLE",
            description = "Also make the repairs that were held back in these tables, or in all.")
    private @Nullable List<String> forced;

    @Option(names = "--exit-code", description = "Exit with 3 if the run finds differences.")
    private boolean exitCode;

        @Override
    public Integer call() throws InterruptedException {
        Client client = client();
        Progress progress = new Progress(err());
        JsonValue run = client.reconcile(
                Fields.of("source", source)
                        .and("dry_run", dryRun)
                        .and("force", forced != null && forced.isEmpty() ? (Object) true : forced),
                state -> progress.show(
                        state.get("phase").toString(), state.get("done").number()));
        progress.end();
        JsonValue page = client.get("/v1/reconciliations/" + run.get("id") + "/differences?limit=" + DIFFERENCES_SHOWN);
        print(run, out -> {
            out.println("Reconciliation " + run.get("id") + " of " + run.get("source") + ": " + run.get("summary"));
            run.get("tables").members().forEach((name, table) -> {
                out.println("  " + name + ": " + table.get("source_rows") + " rows at the source, "
                        + table.get("row_differences") + " differ, " + table.get("repaired_rows") + " repaired"
                        + unlessZero(table.get("held_rows"), " held back")
                        + unlessZero(table.get("archived_rows"), " archived") + "; "
                        + table.get("values_compared") + " values compared, " + table.get("feature_differences")
                        + " differ");
            });
            page.get("differences").items().forEach(difference -> out.println("  " + describe(difference)));
            out.print(
                    page.get("next").isNull()
                            ? ""
                            : "  … and more at /v1/reconciliations/" + run.get("id") + "/differences\n");
            run.get("not_checked")
                    .items()
                    .forEach(item ->
                            out.println("Not recomputed: " + item.get("what") + ". " + item.get("reason") + "."));
        });
        if (!run.get("problem").isNull()) {
            err().println("stichtag: " + run.get("problem"));
        }
        if (!run.get("state").text().equals("succeeded")) {
            return Main.REFUSED;
        }
        return exitCode && !page.get("differences").items().isEmpty() ? Main.DIFFERENCES : 0;
    }

    private static String unlessZero(JsonValue count, String what) {
        return count.number() == 0 ? "" : ", " + count + what;
    }

    private static String describe(JsonValue difference) {
        return switch (difference.get("kind").text()) {
            case "row" ->
                "row " + difference.get("table") + " " + difference.get("key") + " is " + difference.get("fault")
                        + "; action: " + difference.get("action");
            case "feature" ->
                difference.get("view") + " " + difference.get("entity") + ": " + difference.get("feature") + " was "
                        + difference.get("stream_value") + ", and the source gives " + difference.get("batch_value")
                        + "; rows " + difference.get("rows")
                        + (difference.get("tolerated").isTrue() ? ", within its tolerance" : "");
            default ->
                "the " + difference.get("kind") + " of " + difference.get("view")
                        + (difference.get("entity").isNull() ? "" : " " + difference.get("entity"))
                        + " disagreed with history; action: " + difference.get("action");
        };
    }
}
