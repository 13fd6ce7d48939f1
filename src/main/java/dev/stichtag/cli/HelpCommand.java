package dev.stichtag.cli;

import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** picocli's own takes only one word. */
@Command(name = "help", header = "Show a command's help.", footer = "%nExample:%n  stichtag help contract diff")
final class HelpCommand implements Runnable {
    @Parameters(paramLabel = "COMMAND", description = "Default: list them all.")
    private List<String> words = new ArrayList<>();

    @Spec
    private CommandSpec spec;

    @Override
    public void run() {
        CommandLine command = spec.root().commandLine();
        for (int i = 0; i < words.size() && !command.getSubcommands().isEmpty(); i++) {
            CommandLine next = command.getSubcommands().get(words.get(i));
            if (next == null) {
                throw new CommandLine.ParameterException(
                        spec.commandLine(),
                        "There is no command " + UserError.quote(words.get(i)) + ". "
                                + Spelling.suggest(
                                        words.get(i), command.getSubcommands().keySet()));
            }
            command = next;
        }
        command.usage(spec.commandLine().getOut());
    }
}
