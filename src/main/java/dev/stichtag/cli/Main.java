package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.files.TableFileException;
import dev.stichtag.project.yaml.Durations;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.embedded.LocalServerFailure;
import dev.stichtag.value.UserError;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.time.Duration;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** Only {@code serve} starts Quarkus, so that the other commands answer at once. */
@QuarkusMain
@Command(
        name = "stichtag",
        version = "stichtag 0.1.0",
        mixinStandardHelpOptions = true,
        scope = CommandLine.ScopeType.INHERIT,
        footer = {"%nExamples:", "  stichtag demo", "  stichtag init sample", "  stichtag help training-set"},
        header = "Point-in-time features from a ledger's change log.",
        subcommands = {
            DemoCommand.class,
            InitCommand.class,
            ServeCommand.class,
            CheckCommand.class,
            TestCommand.class,
            PlanCommand.class,
            StatusCommand.class,
            WaitCommand.class,
            ReplayCommand.class,
            ImportCommand.class,
            WatermarkCommand.class,
            TrainingSetCommand.class,
            ExplainCommand.class,
            DecisionCommand.class,
            DecisionsCommand.class,
            ExportCommand.class,
            QuarantineCommand.class,
            ReconcileCommand.class,
            EpochCommand.class,
            CaptureCommand.class,
            EraseCommand.class,
            ErasuresCommand.class,
            HoldCommand.class,
            MigrateCommand.class,
            ActionsCommand.class,
            ContractCommand.class,
            CompletionCommand.class,
            HelpCommand.class
        },
        exitCodeListHeading = "%nExit codes:%n",
        exitCodeList = {
            "0:done",
            "1:refused, or mistakes found",
            "2:wrong usage",
            "3:differences found, for reconcile --exit-code",
            "69:the service, the store or a source is not available",
            "70:a fault of stichtag"
        })
public final class Main {
    static final int REFUSED = 1;
    static final int DIFFERENCES = 3;
    static final int UNAVAILABLE = 69;
    static final int FAULT = 70;

    public static void main(String... arguments) {
        System.exit(commandLine()
                .setOut(new PrintWriter(System.out, true, StandardCharsets.UTF_8))
                .setErr(new PrintWriter(System.err, true, StandardCharsets.UTF_8))
                .execute(arguments));
    }

    public static CommandLine commandLine() {
        return new CommandLine(new Main())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .registerConverter(Duration.class, Main::duration)
                .setParameterExceptionHandler(Usage::explain)
                .setExecutionExceptionHandler((failure, command, parsed) -> explain(failure, command.getErr()));
    }

    private static Duration duration(String text) {
        Duration length = Durations.ofOption(text);
        if (length == null) {
            throw new CommandLine.TypeConversionException(
                    UserError.quote(text)
                            + " is not a length of time. Write seconds, or a whole number and one of ms, s, m (minutes), h, d or w, such as 25s");
        }
        return length;
    }

    /** Prints a failure, and returns its exit code. Only a fault of our own gets a stack trace. */
    static int explain(Throwable failure, PrintWriter err) {
        if (failure instanceof Mistakes.Found) {
            err.println(failure.getMessage());
            return REFUSED;
        }
        boolean unavailable = failure instanceof StoreFailures.Outage
                || failure instanceof LocalServerFailure
                || (failure instanceof UserError refusal && refusal.kind() == UserError.Kind.UNAVAILABLE)
                || (failure instanceof Client.Failure client && client.isUnavailable());
        if (unavailable
                || failure instanceof UserError
                || failure instanceof Client.Failure
                || failure instanceof TableFileException) {
            err.println("stichtag: " + failure.getMessage());
            return unavailable ? UNAVAILABLE : REFUSED;
        }
        Throwable cause = failure instanceof UncheckedIOException unchecked ? unchecked.getCause() : failure;
        if (cause instanceof IOException || cause instanceof InvalidPathException) {
            err.println("stichtag: " + fileProblem(cause) + cause.getMessage());
            return REFUSED;
        }
        LogRedactor.redact(failure).printStackTrace(err);
        return FAULT;
    }

    /** The message of these is the path alone. */
    private static String fileProblem(Throwable failure) {
        if (failure instanceof NoSuchFileException) {
            return "There is no such file or folder: ";
        }
        if (failure instanceof NotDirectoryException || failure instanceof FileAlreadyExistsException) {
            return "A file is in the way: ";
        }
        if (failure instanceof DirectoryNotEmptyException) {
            return "A folder is in the way: ";
        }
        return failure instanceof AccessDeniedException ? "Access is denied to " : "";
    }
}
