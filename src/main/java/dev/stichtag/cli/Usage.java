package dev.stichtag.cli;

import dev.stichtag.value.Spelling;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Tells what is wrong with a command line, in a few lines. */
final class Usage {
    /** Of two options that are as near to a mistyped one, a command's own is suggested before these. */
    private static final List<String> SHARED =
            List.of("--url", "--token-file", "--json", "-h", "--help", "-V", "--version");

    private Usage() {}

    static int explain(ParameterException mistake, String... arguments) {
        CommandLine command = mistake.getCommandLine();
        PrintWriter err = command.getErr();
        String message = String.valueOf(mistake.getMessage());
        if (message.startsWith("Missing required subcommand")) {
            command.usage(err);
            return CommandLine.ExitCode.USAGE;
        }
        if (mistake instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            message = unmatched(command, unmatched.getUnmatched().get(0), message);
        }
        err.println(forUser(message));
        err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return CommandLine.ExitCode.USAGE;
    }

    private static String unmatched(CommandLine command, String word, String otherwise) {
        Map<String, CommandLine> commands = command.getSubcommands();
        if (word.startsWith("-")) {
            String name = word.replaceFirst("(?s)=.*", "");
            String meant = Spelling.nearest(
                    name,
                    command.getCommandSpec().optionsMap().keySet().stream()
                            .sorted(Comparator.comparingInt(SHARED::indexOf))
                            .toList());
            return "Unknown option: '" + name + "'." + (meant == null ? "" : " Did you mean '" + meant + "'?");
        }
        return commands.isEmpty()
                ? otherwise
                : "There is no command '" + word + "'. " + Spelling.suggest(word, commands.keySet());
    }

    /** picocli names Java's types and exceptions, and repeats arguments, of which an address may hold a password. */
    private static String forUser(String message) {
        return withoutPasswords(
                message.replaceFirst("(?s) to [\\w. ]+ \\((?:\\w+\\.)+\\w+Exception: (\\V*?)(?:\\v.*|\\)$)", ": $1")
                        .replaceFirst("is not an? (int|long)$", "is not a whole number, or is too large"));
    }

    /** A library's message without control characters, and without the password of an address that it repeats. */
    static String withoutPasswords(String message) {
        return message.replaceAll("(://[^:/\\s]*):.*@", "$1:…@").replaceAll("\\p{Cc}", "?");
    }
}
