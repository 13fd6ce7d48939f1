package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.server.access.SecretFile;
import dev.stichtag.value.Fields;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** A command that asks a running service. */
abstract class ServiceCommand extends DataCommand {
    @Option(
            names = "--url",
            paramLabel = "URL",
            defaultValue = "${env:STICHTAG_URL:-http://127.0.0.1:8080}",
            description = "The service. Default: $$STICHTAG_URL, or http://127.0.0.1:8080.")
    private String url;

    /** There is no option for the token itself, since every user of a computer can read its command lines. */
    @Option(
            names = "--token-file",
            paramLabel = "FILE",
            description = "Holds the API key or OIDC token. Default: the one in $$STICHTAG_TOKEN.")
    private @Nullable Path tokenFile;

    private @Nullable String lastToken;

    Client client() {
        return new Client(url, this::token);
    }

    private @Nullable String token() {
        if (tokenFile == null) {
            String token = System.getenv().getOrDefault("STICHTAG_TOKEN", "").strip();
            return token.isEmpty() ? null : token;
        }
        // A pipe can be read only once.
        if (lastToken == null || Files.isRegularFile(tokenFile)) {
            lastToken = SecretFile.read(tokenFile, "--token-file").strip();
        }
        return lastToken;
    }

    /** For a further command to the same service: those of these options that were given. */
    List<String> serviceOptions() {
        CommandLine.ParseResult given = spec.commandLine().getParseResult();
        return Stream.of("--url", "--token-file")
                .filter(given::hasMatchedOption)
                .flatMap(name ->
                        Stream.of(name, given.matchedOption(name).stringValues().get(0)))
                .toList();
    }

    void print(JsonValue answer, Consumer<PrintWriter> forPerson) {
        print(answer.value(), forPerson);
    }

    /** Prints all pages of a listing, each item on a line. */
    void printAll(String path, String member, Function<JsonValue, String> line) {
        List<JsonValue> items = client().all(path, member);
        print(
                Fields.of(member, items.stream().map(JsonValue::value).toList()),
                out -> out.println(
                        items.isEmpty()
                                ? "No " + member + "."
                                : items.stream().map(line).collect(Collectors.joining("\n"))));
    }
}
