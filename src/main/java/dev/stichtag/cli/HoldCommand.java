package dev.stichtag.cli;

import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "hold",
        header = "Keep a subject or a table from erasure and retention, list the holds, or lift one.",
        footer =
                "%nExamples:%n  stichtag hold place customer 17 --reason 'dispute 2026-31'%n  stichtag hold place --table payments --reason audit%n  stichtag hold lift 3")
final class HoldCommand extends ServiceCommand implements Runnable {
    enum Action {
        LIST,
        PLACE,
        LIFT
    }

    @Parameters(
            index = "0",
            arity = "0..1",
            defaultValue = "list",
            paramLabel = "ACTION",
            description = "list (the default), place or lift.")
    private Action action;

    @Parameters(
            index = "1..2",
            arity = "0..2",
            paramLabel = "WHAT",
            description = "To place one, a subject and its key. To lift one, its id.")
    private List<String> what = List.of();

    @Option(names = "--table", description = "Place it on a whole table.")
    private @Nullable String table;

    @Option(names = "--reason", description = "Goes on record. Placing one needs it.")
    private @Nullable String reason;

    @Option(names = "--all", description = "List lifted holds too.")
    private boolean all;

    @Override
    public void run() {
        switch (action) {
            case LIST -> list();
            case PLACE -> place();
            case LIFT -> lift();
        }
    }

    private void list() {
        if (!what.isEmpty() || table != null) {
            throw usage("list takes no subject or table");
        }
        printAll("/v1/holds?state=" + (all ? "all&" : "active&"), "holds", HoldCommand::line);
    }

    private void place() {
        if (reason == null || what.size() != (table == null ? 2 : 0)) {
            throw usage("place needs --reason, and either a subject and its key or --table");
        }
        Fields held =
                table == null ? Fields.of("subject", what.get(0)).and("key", what.get(1)) : Fields.of("table", table);
        printHold(client().post("/v1/holds", held.and("reason", reason)));
    }

    private void lift() {
        if (what.size() != 1 || !what.get(0).matches("\\d{1,18}")) {
            throw usage("lift needs the id of a hold");
        }
        printHold(client().delete("/v1/holds/" + what.get(0)));
    }

    private void printHold(JsonValue hold) {
        print(hold, out -> out.println(line(hold)));
    }

    private static String line(JsonValue hold) {
        return hold.format("{id}  {placed}  {caller}  ")
                + (hold.get("table").isNull()
                        ? hold.get("subject") + hold.formatIfPresent(" {key}")
                        : hold.format("table {table}"))
                + hold.format("  {reason}")
                + hold.formatIfPresent("  [lifted {lifted} by {lifted_by}]");
    }
}
