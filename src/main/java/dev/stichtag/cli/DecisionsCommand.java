package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "decisions",
        header = "List decisions, or those that late changes or repairs would have altered.",
        footer = "%nExample:%n  stichtag decisions --changed --since 2026-03-01T00:00:00Z")
final class DecisionsCommand extends ServiceCommand implements Runnable {
    @Option(names = "--changed", description = "Only those whose values are now known to have been others.")
    private boolean changed;

    @Option(names = "--model", description = "Only those of this model.")
    private @Nullable String model;

    @Option(names = "--since", paramLabel = "INSTANT", description = "Only those recorded from then on.")
    private @Nullable String since;

    @Option(names = "--until", paramLabel = "INSTANT", description = "Only those recorded before then.")
    private @Nullable String until;

    @Option(names = "--limit", paramLabel = "N", description = "The most to list, oldest first. Default: 1000.")
    private int limit = 1000;

    @Option(names = "--after", paramLabel = "NEXT", description = "Go on where an earlier list has ended.")
    private @Nullable String after;

    @Override
    public void run() {
        Client client = client();
        Progress progress = new Progress(err());
        List<JsonValue> decisions = new ArrayList<>();
        long searched = 0;
        long unchecked = 0;
        String next = after;
        do {
            JsonValue page = client.get("/v1/decisions"
                    + Client.query(Fields.of("model", model)
                            .and("since", since)
                            .and("until", until)
                            .and("changed", changed)
                            .and("limit", Math.min(1000, limit - decisions.size()))
                            .and("after", next)));
            decisions.addAll(page.get("decisions").items());
            searched += page.get("searched").number();
            unchecked += page.get("unchecked").number();
            next = (String) page.get("next").value();
            progress.show("Decisions", searched);
        } while (next != null && decisions.size() < limit);
        progress.end();
        JsonValue all = new JsonValue(
                Fields.of("decisions", decisions.stream().map(JsonValue::value).toList())
                        .and("searched", searched)
                        .and("unchecked", unchecked)
                        .and("next", next));
        print(all, out -> printDecisions(all, out));
    }

    private void printDecisions(JsonValue all, PrintWriter out) {
        for (JsonValue decision : all.get("decisions").items()) {
            out.println(decision.format("{id}  {recorded}  {model}  ")
                    + (!decision.get("erased").isNull()
                            ? "erased"
                            : decision.get("result").isNull() ? "no result" : decision.get("result")));
            for (JsonValue each : decision.get("differences").items()) {
                out.println(each.format("    {view} {entity}: {feature}  {served}") + DecisionCommand.since(each));
            }
            out.print(decision.formatIfPresent("    It can no longer be read. {problem}\n"));
        }
        int count = all.get("decisions").items().size();
        out.println(
                changed
                        ? count + " of " + all.get("searched") + " decision(s) would have been altered."
                        : count + " decision(s).");
        out.print(
                all.get("unchecked").number() == 0
                        ? ""
                        : all.get("unchecked")
                                + " could not be compared, since they are erased or their receipts are refused.\n");
        out.print(
                all.get("next").isNull()
                        ? ""
                        : "There may be more: add --after "
                                + ExplainCommand.quoted(all.get("next").toString()) + "\n");
    }
}
