package dev.stichtag.cli;

import dev.stichtag.change.Json;
import dev.stichtag.client.Answer;
import dev.stichtag.client.Client;
import java.io.PrintWriter;
import java.util.function.Consumer;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options of every command that asks a running service. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class Remote {
    @Option(
            names = "--url",
            paramLabel = "URL",
            defaultValue = "${env:STICHTAG_URL:-http://127.0.0.1:8080}",
            description = "The service. Default: $$STICHTAG_URL, or http://127.0.0.1:8080.")
    private String url;

    @Option(names = "--json", description = "Print the result as JSON.")
    private boolean json;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec spec;

    Client client() {
        return new Client(url);
    }

    PrintWriter err() {
        return spec.commandLine().getErr();
    }

    CommandLine.ParameterException usage(String message) {
        return new CommandLine.ParameterException(spec.commandLine(), message);
    }

    /** Prints the answer as JSON if that was asked for, else for a person. */
    void print(Answer answer, Consumer<PrintWriter> forPerson) {
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(Json.write(answer.value()));
        } else {
            forPerson.accept(out);
        }
        out.flush();
    }
}
