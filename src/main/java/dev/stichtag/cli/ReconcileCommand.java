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
            out.println(run.format("Reconciliation {id} of {source}: {summary}"));
            run.get("tables").members().forEach((name, table) -> {
                out.println("  " + name
                        + table.format(
                                ": {source_rows} rows at the source, {row_differences} differ, {repaired_rows} repaired")
                        + unlessZero(table.get("held_rows"), " held back")
                        + unlessZero(table.get("archived_rows"), " archived")
                        + table.format("; {values_compared} values compared, {feature_differences} differ"));
            });
            page.get("differences").items().forEach(difference -> out.println("  " + describe(difference)));
            out.print(
                    page.get("next").isNull()
                            ? ""
                            : run.format("  … and more at /v1/reconciliations/{id}/differences\n"));
            run.get("not_checked")
                    .items()
                    .forEach(item -> out.println(item.format("Not recomputed: {what}. {reason}.")));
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
            case "row" -> difference.format("row {table} {key} is {fault}; action: {action}");
            case "feature" ->
                difference.format(
                                "{view} {entity}: {feature} was {stream_value}, and the source gives {batch_value}; rows {rows}")
                        + (difference.get("tolerated").isTrue() ? ", within its tolerance" : "");
            default ->
                difference.format("the {kind} of {view}")
                        + difference.formatIfPresent(" {entity}")
                        + difference.format(" disagreed with history; action: {action}");
        };
    }
}
