package dev.stichtag.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.Stores;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Searches all that a store holds for values that must not be there. */
final class Traces {
    private Traces() {}

    /** Every row of every table as text, with bytes in hexadecimal. */
    static String ofTables(String storeUrl) {
        return Stores.query(
                        storeUrl,
                        "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')")
                .stream()
                .flatMap(table -> Stores.query(storeUrl, "SELECT t::text FROM " + table + " t").stream())
                .collect(Collectors.joining("\n"));
    }

    /** The output of an installed {@code pg_dump} that is no older than the server, if there is one. */
    static Optional<String> ofDump(String storeUrl) throws IOException {
        String major = Stores.query(storeUrl, "SELECT current_setting('server_version_num')::int / 10000")
                .get(0);
        Optional<Path> program = IntStream.range(Integer.parseInt(major), Integer.parseInt(major) + 10)
                .mapToObj(version -> Path.of("/usr/lib/postgresql/" + version + "/bin/pg_dump"))
                .filter(Files::isExecutable)
                .findFirst();
        if (program.isEmpty()) {
            return Optional.empty();
        }
        Process dump = new ProcessBuilder(program.get().toString(), storeUrl)
                .redirectErrorStream(true)
                .start();
        String text = new String(dump.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(dump.onExit().join().exitValue()).as(text).isZero();
        return Optional.of(text);
    }

    /** Those of the values that the text holds: as they are, in hexadecimal, or in base64 at any alignment. */
    static List<String> found(String text, List<String> values) {
        return values.stream()
                .filter(value -> spellings(value)
                        .flatMap(each -> Stream.of(each, hex(each)))
                        .anyMatch(text::contains))
                .toList();
    }

    private static Stream<String> spellings(String value) {
        Stream<String> base64 = IntStream.range(0, 3)
                .mapToObj(skipped -> value.substring(skipped, skipped + (value.length() - skipped) / 3 * 3))
                .map(part -> Base64.getEncoder().encodeToString(part.getBytes(StandardCharsets.UTF_8)));
        return Stream.concat(Stream.of(value), base64);
    }

    private static String hex(String text) {
        return HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8));
    }
}
