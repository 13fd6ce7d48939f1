package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Words;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "quarantine",
        header = "List, show, release or discard the records that could not be applied.",
        footer =
                "%nExamples:%n  stichtag quarantine list --table payments%n  stichtag quarantine show 17%n  stichtag quarantine discard 17 --reason 'a test record'")
final class QuarantineCommand extends ServiceCommand implements Runnable {
    enum Action {
        LIST,
        SHOW,
        RELEASE,
        DISCARD
    }

    @Parameters(
            index = "0",
            arity = "0..1",
            defaultValue = "list",
            paramLabel = "ACTION",
            description = "list (the default), show, release or discard.")
    private Action action;

    @Parameters(index = "1", arity = "0..1", paramLabel = "ID", description = "One entry.")
    private @Nullable Long id;

    @Option(names = "--table", description = "Only this table's entries.")
    private @Nullable String table;

    @Option(names = "--cause", description = "Only entries with this cause.")
    private @Nullable String cause;

    @Option(names = "--reason", description = "Recorded with the decision. A discard needs one.")
    private @Nullable String reason;

    @Option(names = "--after", paramLabel = "ID", description = "List the entries after this one.")
    private @Nullable Long after;

    @Option(names = "--all", description = "List released and discarded entries too.")
    private boolean all;

    @Override
    public void run() {
        switch (action) {
            case LIST -> list();
            case SHOW -> show();
            case RELEASE, DISCARD -> decide();
        }
    }

    private void list() {
        if (id != null) {
            throw usage("list takes no ID. Use show for one entry, or --after for those that follow it");
        }
        Fields filter = Fields.of("table", table)
                .and("cause", cause)
                .and("after", after)
                .and("state", all ? "all" : null);
        JsonValue page = client().get("/v1/quarantine" + Client.query(filter));
        print(page, out -> {
            page.get("entries").items().forEach(entry -> out.println(line(entry)));
            out.println(
                    page.get("entries").items().isEmpty()
                            ? "No entries."
                            : page.get("next").isNull() ? "" : "There are more: add --after " + page.get("next"));
        });
    }

    private void show() {
        if (id == null) {
            throw usage("show needs the ID of an entry");
        }
        JsonValue entry = client().get("/v1/quarantine/" + id);
        JsonValue record = entry.get("record");
        String value = record.format(record.get("value").isNull() ? "base64 {value_base64}" : "{value}");
        print(
                entry,
                out -> out.println(
                        line(entry) + entry.format("\nKafka: {kafka}\nKey:   {record.key}\nValue: ") + value));
    }

    private void decide() {
        if (after != null) {
            throw usage("--after is for list. Choose the entries by an ID, --table or --cause");
        }
        if (action == Action.DISCARD && (reason == null || (id == null && table == null && cause == null))) {
            throw usage("discard needs --reason, and an ID, --table or --cause");
        }
        Fields body =
                Fields.of("id", id).and("table", table).and("cause", cause).and("reason", reason);
        JsonValue result = client().post("/v1/quarantine/" + Words.of(action), body);
        String told = action == Action.DISCARD
                ? "Discarded {discarded}."
                : "Released {released}. {remaining} still fail, and stay.";
        print(result, out -> out.println(result.format(told)));
    }

    private static String line(JsonValue entry) {
        return entry.format(entry.get("table").isNull() ? "{id}  -" : "{id}  {table}")
                + entry.formatIfPresent(" {key}")
                + entry.format("  {cause}: {detail}")
                + entry.formatIfPresent("  [{decision}: {reason}]")
                + entry.formatIfPresent(" by {decided_by}");
    }
}
