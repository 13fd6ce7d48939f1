package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Words;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "explain",
        header = "Show what makes up a value and how it came to be, or what a source transaction changed.",
        footer =
                "%nExamples:%n  stichtag explain account 10 balance --as-of 2026-03-01T12:00:00Z%n  stichtag explain --transaction 7421")
final class ExplainCommand extends ServiceCommand implements Runnable {
    @Parameters(
            arity = "0..3",
            paramLabel = "VIEW ENTITY FEATURE",
            hideParamSyntax = true,
            description = "The value. Join the parts of an entity with commas.")
    private List<String> value = new ArrayList<>();

    @Option(names = "--transaction", paramLabel = "ID", description = "A source transaction, instead of a value.")
    private @Nullable String transaction;

    @Option(names = "--source", description = "The transaction's source, if the project has several.")
    private @Nullable String source;

    @Option(names = "--as-of", paramLabel = "TIME", description = "An instant, watermark or latest (the default).")
    private @Nullable String asOf;

    @Option(
            names = "--effective-at",
            paramLabel = "INSTANT",
            description = "The business date, from which windows are measured.")
    private @Nullable String effectiveAt;

    @Option(names = "--known-at", paramLabel = "INSTANT", description = "Use only what was stored by then.")
    private @Nullable String knownAt;

    @Option(names = "--receipt", description = "Explain the answer that came with this receipt.")
    private @Nullable String receipt;

    @Option(names = "--request", paramLabel = "NAME=VALUE", description = "A request value that the answer was given.")
    private Map<String, String> request = new LinkedHashMap<>();

    @Option(names = "--exclude", paramLabel = "TABLE=KEY", description = "The row that the answer left out.")
    private Map<String, String> exclude = new LinkedHashMap<>();

    @Option(
            names = "--limit",
            paramLabel = "N",
            defaultValue = "20",
            description = "The most changes and steps to show. Default: 20.")
    private int limit;

    @Override
    public void run() {
        if (transaction == null ? value.size() != 3 : !value.isEmpty() || asOf != null) {
            throw usage("Give either VIEW ENTITY FEATURE, or --transaction without --as-of");
        }
        Client client = client();
        Fields parameters = Fields.of("as_of", asOf)
                .and("effective_at", effectiveAt)
                .and("known_at", knownAt)
                .and("receipt", receipt)
                .and("limit", limit);
        request.forEach((name, text) -> parameters.put("request." + Client.segment(name), text));
        exclude.forEach((table, key) -> parameters.put("exclude." + Client.segment(table), key));
        String query = Client.query(parameters);
        if (transaction != null) {
            JsonValue effects = client.get("/v1/sources/" + Client.segment(source == null ? onlySource(client) : source)
                    + "/transactions/" + Client.segment(transaction) + query);
            print(effects, out -> printEffects(effects, out));
            return;
        }
        String entity = Client.key(value.get(1));
        JsonValue lineage = client.get("/v1/features/" + Client.segment(value.get(0)) + "/" + entity + "/"
                + Client.segment(value.get(2)) + "/lineage" + query);
        print(lineage, out -> printLineage(lineage, out));
    }

    private String onlySource(Client client) {
        List<JsonValue> sources = client.get("/v1/status").get("sources").items();
        if (sources.size() != 1) {
            throw usage("The project has several sources. Name one with --source");
        }
        return sources.get(0).get("source").text();
    }

    /** Explains an input as the derived feature read it: at its instant and batch, and with what it was given. */
    private String command(JsonValue input, JsonValue lineage) {
        List<String> words = new ArrayList<>(List.of(
                "stichtag", "explain", "--receipt", lineage.get("receipt").text()));
        words.addAll(serviceOptions());
        for (String given : List.of("request", "exclude")) {
            input.get(given)
                    .members()
                    .forEach((name, text) -> words.addAll(List.of("--" + given, name + "=" + text.text())));
        }
        if (input.get("entity").text().startsWith("-")) {
            words.add("--");
        }
        Stream.of("view", "entity", "feature")
                .forEach(part -> words.add(input.get(part).text()));
        return words.stream().map(ExplainCommand::quoted).collect(Collectors.joining(" "));
    }

    /** For a shell. */
    static String quoted(String word) {
        return word.matches("[\\w%+=:,./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    private void printLineage(JsonValue lineage, PrintWriter out) {
        out.println(lineage.format("{view} {entity}: {feature} = {value} as of {as_of}")
                + lineage.formatIfPresent(", effective at {effective_at}"));
        lineage.get("caveats").items().forEach(caveat -> out.println(caveat.format("Caveat {code}: {detail}")));
        out.println("\nIt is defined as:");
        lineage.get("definition")
                .members()
                .forEach((setting, text) -> out.println("  " + setting + ": " + Words.printable(text.text())));
        if (!lineage.get("inputs").isNull()) {
            out.println("\nIt is derived from:");
            for (JsonValue input : lineage.get("inputs").items()) {
                out.println(input.format("  {name} = {value}")
                        + (input.get("entity").isNull() ? "" : "\n      " + command(input, lineage)));
            }
            printPeriods(lineage, out);
            out.println("\nReceipt: " + lineage.get("receipt"));
            return;
        }
        out.println(
                lineage.get("changes").items().isEmpty() ? "\nNo change counts towards it." : "\nIt is made up of:");
        lineage.get("changes").items().forEach(change -> printChange(change, out));
        out.print(lineage.get("next").isNull() ? "" : "  … and more; raise --limit\n");
        out.print(
                lineage.get("unmatched").isNull()
                        ? ""
                        : lineage.format("\n{unmatched_count} row(s) are left out, since a lookup finds no row:\n"));
        lineage.get("unmatched").items().forEach(change -> printChange(change, out));
        out.println(lineage.get("timeline").items().isEmpty() ? "\nIt has never changed." : "\nIt came to be so:");
        out.print(lineage.get("earlier").isNull() ? "" : "  … after earlier steps; raise --limit\n");
        for (JsonValue step : lineage.get("timeline").items()) {
            out.println(step.format("  {at}  {old_value} → {new_value}"));
            for (JsonValue cause : step.get("causes").items()) {
                out.println("      "
                        + switch (cause.get("cause").text()) {
                            case "expiry" -> "left the window: ";
                            case "entry" -> "entered the window: ";
                            default -> "";
                        }
                        + describe(cause));
            }
            long hidden = step.get("cause_count").number()
                    - step.get("causes").items().size();
            out.print(hidden == 0 ? "" : "      … and " + hidden + " more\n");
        }
        out.println("\nReceipt: " + lineage.get("receipt"));
    }

    private static void printPeriods(JsonValue lineage, PrintWriter out) {
        if (!lineage.get("periods").isNull()) {
            out.println(
                    lineage.get("periods").items().isEmpty()
                            ? "\nNo period counts towards it."
                            : "\nThese periods count:");
            out.print(lineage.get("earlier").isNull() ? "" : "  … after earlier ones; raise --limit\n");
            for (JsonValue period : lineage.get("periods").items()) {
                out.println(period.format("  {from} to {until}")
                        + period.formatIfPresent("  {value}")
                        + period.formatIfPresent("  ({samples} sample(s))"));
            }
        }
    }

    private static void printChange(JsonValue change, PrintWriter out) {
        out.printf(
                Locale.ROOT,
                "  %14s  %s%s, %s%n",
                change.get("value"),
                change.formatIfPresent("in {group}: "),
                describe(change),
                change.get("event_time"));
        change.get("lookups")
                .members()
                .forEach((name, found) -> out.printf(
                        Locale.ROOT,
                        "  %14s    %s: %s%n",
                        "",
                        name,
                        found.isNull() ? "no row" : change.get("looked_up").get(name) + " from " + describe(found)));
    }

    private static void printEffects(JsonValue effects, PrintWriter out) {
        boolean whole = effects.get("failed_features").items().isEmpty()
                && effects.get("unlisted_views").items().isEmpty();
        out.println(effects.format("Transaction {transaction} of {source} changed these rows:"));
        for (JsonValue change : effects.get("changes").items()) {
            out.println("  " + describe(change) + ", " + change.get("event_time"));
            Stream.of("before", "after")
                    .filter(side -> !change.get(side).isNull())
                    .forEach(side -> out.printf(Locale.ROOT, "      %-6s %s%n", side, change.get(side)));
        }
        out.println(
                effects.get("features").items().isEmpty()
                        ? "\nIt changed no feature" + (whole ? "." : " that can be listed.")
                        : "\nand these features:");
        for (JsonValue feature : effects.get("features").items()) {
            out.println(feature.format("  {view} {entity}: {feature}  {old_value} → {new_value}"));
        }
        for (JsonValue failed : effects.get("failed_features").items()) {
            out.println(failed.format("{view}:{feature} may have changed too. {detail}"));
        }
        for (JsonValue view : effects.get("unlisted_views").items()) {
            out.println("The view " + view + " looks up these rows, and may have changed too.");
        }
        out.print(effects.get("next").isNull() ? "" : "\nIt has more changes; raise --limit.\n");
    }

    static String describe(JsonValue change) {
        String row = change.get("table") + change.formatIfPresent(" {key}");
        if (change.get("origin").text().equals("import")) {
            return row
                    + switch (change.get("op").text()) {
                        case "d" -> " ended, as imported";
                        case "t" -> " handed over from the import to the first snapshot";
                        default -> " imported";
                    };
        }
        return switch (change.get("op").text()) {
                    case "c" -> row + " created";
                    case "u" -> row + " updated";
                    case "d" ->
                        row
                                + (change.get("origin").text().equals("log")
                                        ? " deleted"
                                        : " found gone by a " + change.get("origin"));
                    case "t" -> row + " truncated";
                    default -> row + " read by a " + change.get("origin");
                }
                + change.formatIfPresent(" by transaction {transaction} at position {position}");
    }
}
