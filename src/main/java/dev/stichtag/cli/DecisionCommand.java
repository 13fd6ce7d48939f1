package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import java.io.PrintWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "decision",
        header = "Show what a model saw, which transactions made it so, and what is known now.",
        footer = "%nExample:%n  stichtag decision payment-322")
final class DecisionCommand extends ServiceCommand implements Runnable {
    @Parameters(paramLabel = "ID", description = "The id that the read was sent with.")
    private String id;

    @Option(names = "--limit", paramLabel = "N", description = "The most changes to show for a value. Default: 5.")
    private int limit = 5;

    @SuppressWarnings("NullAway.Init") // Made from the options, once picocli has set them.
    private Client client;

    @Override
    public void run() {
        if (id.isBlank()) {
            throw usage("Give the decision's ID");
        }
        client = client();
        JsonValue decision = client.get("/v1/decisions/" + Client.segment(id));
        print(decision, out -> printDecision(decision, out));
    }

    private void printDecision(JsonValue decision, PrintWriter out) {
        out.println(decision.format("Decision {id}")
                + decision.formatIfPresent(" of {model}")
                + decision.format(", as of {as_of}, recorded {recorded} for {caller.name}"));
        out.print(decision.formatIfPresent("Result: {result}\n") + decision.formatIfPresent("{problem}\n"));
        List<JsonValue> results = decision.get("served").get("results").items();
        for (int i = 0; i < results.size(); i++) {
            printRead(decision, i, results.get(i), out);
        }
        if (!results.isEmpty()) {
            out.println(
                    decision.get("verified").isTrue()
                            ? "\nThese are the values that were served: their digest is the recorded one."
                            : "\nThese are NOT all the values that were served. See the caveats.");
            out.println(
                    decision.get("changed").isTrue()
                            ? "What is known now would have altered it."
                            : "No late change or repair has altered it.");
        }
        out.println("Receipt: " + decision.get("receipt"));
    }

    private void printRead(JsonValue decision, int place, JsonValue read, PrintWriter out) {
        out.println(read.format("\n{view} {entity}")
                + read.formatIfPresent(", given {request}")
                + read.formatIfPresent(", without {exclude}"));
        read.get("caveats").items().forEach(caveat -> out.println(caveat.format("  Caveat {code}: {detail}")));
        Map<String, JsonValue> differences = new HashMap<>();
        decision.get("differences").items().stream()
                .filter(each -> each.get("read").number() == place)
                .forEach(each -> differences.put(each.get("feature").text(), each));
        read.get("values").members().forEach((feature, value) -> {
            JsonValue difference = differences.get(feature);
            out.println("  " + feature + " = " + value + (difference == null ? "" : since(difference)));
            try {
                printOrigins(read, feature, decision, "      ", out);
                if (difference != null && difference.get("cause").text().equals("late_change")) {
                    Fields then = Fields.of("by", decision.get("receipt").text())
                            .and("as_of", decision.get("as_of").text())
                            .and(
                                    "effective_at",
                                    decision.get("served").get("effective_at").value())
                            .and("features", feature);
                    printChanges(ask(read, "missed-changes", then), "      missed: ", out);
                }
            } catch (Client.Failure e) {
                if (e.isUnavailable()) {
                    throw e;
                }
                out.println("      " + e.getMessage());
            }
        });
    }

    /** What is known now of a value that differs. */
    static String since(JsonValue difference) {
        return switch (difference.get("cause").text()) {
            case "late_change" -> " → " + difference.get("now") + " after a late change";
            case "repair" -> " may have been wrong, as a later repair shows";
            case "redefined" -> " → " + difference.get("now") + " by today's definition";
            case "dated_later" -> " (" + difference.get("now") + " without the commits dated after that instant)";
            default -> " (the feature no longer exists)";
        };
    }

    /** A derived feature is followed to the features that it reads. */
    private void printOrigins(JsonValue read, String feature, JsonValue decision, String indent, PrintWriter out) {
        JsonValue lineage = ask(
                read,
                Client.segment(feature) + "/lineage",
                Fields.of("receipt", decision.get("receipt").text()));
        printChanges(lineage, indent, out);
        for (JsonValue input : lineage.get("inputs").items()) {
            out.println(indent + "from " + input.get("name")
                    + (lineage.get("periods").isNull() ? " = " + input.get("value") : " over time"));
            if (!input.get("entity").isNull()) {
                printOrigins(input, input.get("feature").text(), decision, indent + "    ", out);
            }
        }
    }

    private static void printChanges(JsonValue page, String prefix, PrintWriter out) {
        for (JsonValue change : page.get("changes").items()) {
            out.println(prefix
                    + ExplainCommand.describe(change)
                    + change.get("lookups").members().values().stream()
                            .filter(found -> !found.isNull())
                            .map(found -> ", with " + ExplainCommand.describe(found))
                            .collect(Collectors.joining()));
        }
        out.print(page.get("next").isNull() ? "" : prefix + "… and more; raise --limit\n");
    }

    private JsonValue ask(JsonValue read, String route, Fields parameters) {
        for (String given : List.of("request", "exclude")) {
            read.get(given)
                    .members()
                    .forEach((name, text) -> parameters.put(given + "." + Client.segment(name), text.text()));
        }
        return client.get("/v1/features/" + Client.segment(read.get("view").text()) + "/"
                + Client.key(read.get("entity").text()) + "/" + route + Client.query(parameters.and("limit", limit)));
    }
}
