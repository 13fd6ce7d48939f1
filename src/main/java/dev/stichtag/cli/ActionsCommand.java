package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.value.Fields;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "actions",
        header = "List what operators did, newest first.",
        footer = "%nExample:%n  stichtag actions --action quarantine.discard")
final class ActionsCommand extends ServiceCommand implements Runnable {
    @Option(names = "--caller", paramLabel = "NAME", description = "Only those of this key, user or subject.")
    private @Nullable String caller;

    @Option(names = "--action", paramLabel = "NAME", description = "Only this kind.")
    private @Nullable String action;

    @Option(names = "--after", paramLabel = "ID", description = "Go on after this one.")
    private @Nullable Long after;

    @Override
    public void run() {
        Fields filter = Fields.of("caller", caller).and("action", action).and("after", after);
        JsonValue page = client().get("/v1/actions" + Client.query(filter));
        print(page, out -> {
            for (JsonValue each : page.get("actions").items()) {
                out.println(each.format("{id}  {at}  {caller.name} ({caller.via})  {action} {request} → ")
                        + (each.get("outcome").isNull() ? "no end recorded" : each.get("outcome")));
            }
            if (page.get("actions").items().isEmpty()) {
                out.println("No actions.");
            } else if (!page.get("next").isNull()) {
                out.println("There are more: add --after " + page.get("next"));
            }
        });
    }
}
