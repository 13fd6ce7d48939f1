package dev.stichtag.cli;

import dev.stichtag.cli.client.Client;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.source.debezium.RecordLines;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.input.BoundedInputStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "replay",
        header = "Load dumps of Kafka records.",
        description =
                "A dump has a JSON line for each record, as 'kcat -C -J' prints it, or bare Debezium envelopes. It may be gzipped. Loading it twice is safe.",
        footer = "%nExample:%n  stichtag replay payments.jsonl.gz transactions.jsonl.gz")
final class ReplayCommand extends ServiceCommand implements Callable<Integer> {
    @Parameters(paramLabel = "FILE", arity = "1..*", description = "In any order.")
    private List<Path> files;

    @Override
    public Integer call() throws IOException {
        Client client = client();
        Map<String, Long> totals = new LinkedHashMap<>();
        Stream.concat(Stream.of("received"), Stream.of(Outcome.values()).map(Words::of))
                .forEach(name -> totals.put(name, 0L));
        long totalBytes = 0;
        for (Path file : files) {
            totalBytes += Files.size(file);
        }
        Progress progress = new Progress(err());
        long doneBytes = 0;
        for (Path file : files) {
            try (BoundedInputStream in =
                    BoundedInputStream.builder().setPath(file).get()) {
                RecordLines lines = new RecordLines(in, Long.MAX_VALUE);
                for (List<byte[]> batch = firstLines(lines, file); !batch.isEmpty(); batch = lines.nextLines()) {
                    JsonValue counts = client.push(join(batch));
                    totals.replaceAll((name, count) -> count + counts.get(name).number());
                    progress.show("Kilobytes", (doneBytes + in.getCount()) >> 10, totalBytes >> 10);
                }
                doneBytes += in.getCount();
            } catch (IOException e) {
                throw new IOException(
                        file + " cannot be read to its end (" + e.getMessage()
                                + "). What came before is stored, and loading it again is safe.",
                        e);
            } finally {
                progress.end();
            }
        }
        print(
                totals,
                out -> out.println(totals.entrySet().stream()
                        .map(total -> total.getValue() + " " + total.getKey())
                        .collect(Collectors.joining(", "))));
        if (totals.getOrDefault(Words.of(Outcome.QUARANTINED), 0L) > 0) {
            err().println("See why with 'stichtag quarantine list'.");
        }
        if (totals.getOrDefault(Words.of(Outcome.IGNORED), 0L) > 0) {
            err().println("A record is ignored if no source of the project has a contract for its table.");
        }
        return 0;
    }

    /** Refuses another kind of file, each of whose lines would otherwise enter the quarantine for good. */
    private static List<byte[]> firstLines(RecordLines lines, Path file) throws IOException {
        List<byte[]> first = lines.nextLines();
        if (!first.isEmpty() && first.stream().noneMatch(ReplayCommand::isObject)) {
            throw UserError.invalid(
                    "no_dump",
                    "a JSON object on each line of " + file,
                    "none at its start",
                    "Nothing of it was loaded. 'jq -c .' puts indented JSON on single lines, and 'jq -c .[]' an array.");
        }
        return first;
    }

    private static boolean isObject(byte[] line) {
        try {
            return Json.object(Json.parse(line)) != null;
        } catch (Json.Malformed e) {
            return false;
        }
    }

    private static byte[] join(List<byte[]> lines) {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        for (byte[] line : lines) {
            body.writeBytes(line);
            body.write('\n');
        }
        return body.toByteArray();
    }
}
