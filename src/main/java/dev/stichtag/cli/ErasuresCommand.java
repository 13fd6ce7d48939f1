package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.store.Sequence;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "erasures",
        header = "List the erasures, export them, or apply an export after a restore.",
        description =
                "An export also has the holds in force. It has no key, but the secret with which a guessed one can be checked.",
        footer =
                "%nExamples:%n  stichtag erasures%n  stichtag erasures export erasures.jsonl%n  stichtag erasures apply erasures.jsonl")
final class ErasuresCommand extends ServiceCommand implements Callable<Integer> {
    private static final long MAX_FILE_BYTES = 256 << 20;

    /** With the longest reasons, so many fit in a request. */
    private static final int LINES_AT_ONCE = 300;

    enum Action {
        LIST,
        EXPORT,
        APPLY
    }

    @Parameters(
            index = "0",
            arity = "0..1",
            defaultValue = "list",
            paramLabel = "ACTION",
            description = "list (the default), export or apply.")
    private Action action;

    @Parameters(index = "1", arity = "0..1", paramLabel = "FILE", description = "The export, as JSON lines.")
    private @Nullable Path file;

    @Override
    public Integer call() throws IOException {
        if ((action == Action.LIST) != (file == null)) {
            throw usage(file == null ? Words.of(action) + " needs a FILE" : "list takes no FILE");
        }
        if (file == null) {
            printAll("/v1/erasures?", "erasures", ErasuresCommand::line);
        } else if (action == Action.EXPORT) {
            export(file);
        } else {
            apply(file);
        }
        return 0;
    }

    private void export(Path target) throws IOException {
        Client client = client();
        List<String> lines =
                new ArrayList<>(List.of(client.get("/v1/erasures/secret").text()));
        List<JsonValue> holds = client.all("/v1/holds?", "holds");
        List<JsonValue> erasures = client.all("/v1/erasures?", "erasures").stream()
                .filter(each -> !each.get("subject").isNull())
                .toList();
        for (JsonValue each : Stream.concat(holds.stream(), erasures.stream()).toList()) {
            Fields entry = new Fields();
            Stream.of("subject", "key_hash", "table", "reason", "caller", "placed", "requested")
                    .filter(name -> !each.get(name).isNull())
                    .forEach(name -> entry.put(name, each.get(name).value()));
            lines.add(Json.write(entry));
        }
        // Only its owner may read it, and an earlier export stays whole until this one is.
        Path written = Files.write(Files.createTempFile(target.toAbsolutePath().getParent(), ".erasures-", ""), lines);
        Files.move(written, target, StandardCopyOption.REPLACE_EXISTING);
        report("Exported", erasures.size(), holds.size());
    }

    /** Holds go first, so that no erasure starts without them. */
    private void apply(Path source) throws IOException {
        List<JsonValue> entries = read(source);
        long holds = send(entries, "holds", each -> !each.get("placed").isNull());
        long erasures = send(entries, "erasures", each -> each.get("placed").isNull());
        report("Took over", erasures, holds);
    }

    /** Returns how many of that kind the service took over. */
    private long send(List<JsonValue> entries, String kind, Predicate<JsonValue> isOfKind) {
        List<JsonValue> some = entries.stream().skip(1).filter(isOfKind).toList();
        long applied = 0;
        for (List<JsonValue> page : Sequence.pages(some, LINES_AT_ONCE)) {
            Fields body = Fields.of("secret", entries.get(0).get("secret").value())
                    .and(kind, page.stream().map(JsonValue::value).toList());
            applied += client().post("/v1/erasures/apply", body).get(kind).number();
        }
        return applied;
    }

    /** The lines of an export, of which the first holds the secret. */
    private static List<JsonValue> read(Path source) throws IOException {
        if (Files.size(source) > MAX_FILE_BYTES) {
            throw UserError.invalid(
                    "too_large",
                    "an export of up to " + (MAX_FILE_BYTES >> 20) + " MB",
                    "more in " + source,
                    "Split it, and start each part with its first line.");
        }
        List<JsonValue> entries = new ArrayList<>();
        String[] lines = new String(Files.readAllBytes(source), StandardCharsets.UTF_8)
                .replace("\uFEFF", "")
                .split("\\R");
        for (int i = 0; i < lines.length; i++) {
            try {
                entries.addAll(lines[i].isBlank() ? List.of() : List.of(new JsonValue(Json.parse(lines[i]))));
            } catch (Json.Malformed e) {
                throw UserError.invalid(
                        "invalid_export",
                        "JSON in line " + (i + 1) + " of " + source,
                        "that " + e.getMessage(),
                        "Use the file as 'stichtag erasures export' wrote it.");
            }
        }
        if (entries.isEmpty() || entries.get(0).get("secret").isNull()) {
            throw UserError.invalid(
                    "invalid_export",
                    "the secret in the first line of " + source,
                    "none",
                    "Use the file as 'stichtag erasures export' wrote it.");
        }
        return entries;
    }

    private void report(String verb, long erasures, long holds) {
        print(
                Fields.of("erasures", erasures).and("holds", holds),
                out -> out.println(verb + " " + erasures + " erasure(s) and " + holds + " hold(s)."));
    }

    static String line(JsonValue erasure) {
        return erasure.format("{id}  {requested}  {caller}  ")
                + erasure.format(erasure.get("subject").isNull() ? "{table} {columns}  " : "{subject}  ")
                + (erasure.get("hold").isNull()
                        ? erasure.format("{state}: ") + counts(erasure)
                        : erasure.format("held: it waits for hold {hold}"))
                + erasure.format("  {reason}");
    }

    static String counts(JsonValue erasure) {
        return erasure.get("records").members().entrySet().stream()
                .map(each -> each.getValue() + " of " + Words.printable(each.getKey()))
                .collect(Collectors.joining(", "));
    }
}
