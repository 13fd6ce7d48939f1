package dev.stichtag.store.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("unit")
class LogTailTest {
    @TempDir
    Path folder;

    private static Stream<String> chatter(String word, int lines) {
        return IntStream.rangeClosed(1, lines).mapToObj(line -> word + " " + line);
    }

    private List<String> quoted(Stream<String> lines) throws IOException {
        Path log = Files.write(folder.resolve("server.log"), lines.toList());
        return LogTail.of(log).lines().skip(1).map(String::strip).toList();
    }

    @Test
    void lastErrorAndItsCauseAreQuotedHoweverMuchFollowsThem() throws IOException {
        for (int following = 1; following <= 40; following++) {
            Stream<String> failure =
                    Stream.of("ERROR Stopping", "\tat a.Frame.run(Frame.java:1)", "Caused by: a wrong password");
            Stream<String> before = Stream.concat(Stream.of("ERROR Of an earlier run"), chatter("starting", 20));

            assertThat(quoted(Stream.concat(Stream.concat(before, failure), chatter("stopping", following))))
                    .containsSequence("ERROR Stopping", "Caused by: a wrong password")
                    .endsWith("stopping " + following)
                    .doesNotContain("ERROR Of an earlier run")
                    .doesNotHaveDuplicates()
                    .hasSizeLessThan(18);
        }
    }

    @Test
    void logWithoutAnErrorGivesItsLastLines() throws IOException {
        assertThat(quoted(chatter("line", 20)))
                .isEqualTo(chatter("line", 20).skip(8).toList());
    }
}
