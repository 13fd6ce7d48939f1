package dev.stichtag.cli;

import dev.stichtag.value.Json;
import java.io.PrintWriter;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A command that prints data. */
abstract class DataCommand {
    @Option(names = "--json", description = "Print the result as JSON.")
    private boolean json;

    @Spec
    CommandSpec spec;

    /** Prints the result as JSON if that was asked for, else for a person. */
    void print(@Nullable Object result, Consumer<PrintWriter> forPerson) {
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(Json.write(result));
        } else {
            forPerson.accept(out);
        }
        out.flush();
    }

    PrintWriter err() {
        return spec.commandLine().getErr();
    }

    ParameterException usage(String message) {
        return new ParameterException(spec.commandLine(), message);
    }
}
