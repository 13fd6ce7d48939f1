package dev.stichtag.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.demo.LocalService;
import dev.stichtag.harness.Stores;
import dev.stichtag.store.embedded.LoopbackPorts;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs a page's {@code sh} blocks in one shell, and looks for its {@code text} blocks in what they print. */
class TutorialIT {
    @TempDir
    Path folder;

    @Test
    void tutorialPrintsWhatItShows() throws Exception {
        Path ledger = Files.createDirectory(folder.resolve("ledger"));
        follow("docs/tutorial.md", ledger, Map.of("SOURCE_URL", Stores.create()));
        assertThat(Files.readString(ledger.resolve("serve.log"))).doesNotContain("WARN", "ERROR", "Quarkus");
    }

    @Test
    void workedExamplePrintsWhatItShows() throws Exception {
        assertThat(follow("examples/fraud-model/README.md", Path.of("."), Map.of()))
                .doesNotContain("Warning");
    }

    /** Returns all that was printed. */
    private String follow(String file, Path directory, Map<String, String> variables) throws Exception {
        String python = System.getenv("STICHTAG_PYTHON_BIN");
        Assumptions.assumeTrue(
                python != null
                        && new ProcessBuilder("sh", "-c", "command -v bash && command -v psql && command -v curl")
                                        .start()
                                        .waitFor()
                                == 0,
                "It needs bash, psql and curl on the PATH, and the Python that .ci/tools installs");
        String page = Files.readString(Path.of(file));
        int port = LoopbackPorts.next();
        // The page's ports and folder may be taken.
        String script = String.join("echo\n", blocks(page, "sh"))
                .replace("8081", Integer.toString(LoopbackPorts.next()))
                .replace("localhost:8080", "localhost:" + port)
                .replaceAll("stichtag serve(?!.*--port)", "stichtag serve --port " + port)
                .replace("/tmp/fraud-model", folder.resolve("model").toString());
        Path output = folder.resolve("output");
        ProcessBuilder builder = new ProcessBuilder("bash", "-euc", "trap 'kill $(jobs -p) 2>&- || :' EXIT\n" + script)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile());
        Map<String, String> environment = builder.environment();
        environment.keySet().removeIf(name -> name.matches("KAFKA_.*|STICHTAG_(STORE_URL|API_KEYS.*|OIDC_.*)"));
        environment.putAll(variables);
        environment.put("STICHTAG_URL", "http://127.0.0.1:" + port);
        environment.put("STICHTAG_JAVA_OPTS", LocalService.QUICK_START);
        // Here, unlike in the other tests, the JVM verifies the classes of Debezium and of our engine.
        environment.put("STICHTAG_CAPTURE_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
        environment.put(
                "PATH",
                Path.of(System.getProperty("stichtag.launcher")).getParent()
                        + File.pathSeparator
                        + python
                        + File.pathSeparator
                        + System.getenv("PATH"));

        Process shell = builder.start();
        try {
            assertThat(shell.waitFor(5, TimeUnit.MINUTES)).isTrue();
        } finally {
            shell.descendants().forEach(ProcessHandle::destroy);
            shell.destroy();
        }

        String printed = Files.readString(output).replace("\r", "");
        assertThat(shell.exitValue()).as(printed).isZero();
        List<String> shown =
                blocks(page, "text").stream().flatMap(String::lines).toList();
        assertThat(shown).isNotEmpty();
        List<String> rest = printed.lines().toList();
        for (String line : shown) {
            String pattern = Stream.of(line.split("…", -1)).map(Pattern::quote).collect(Collectors.joining(".*"));
            rest = rest.stream().dropWhile(each -> !each.matches(pattern)).toList();
            assertThat(rest).as("%s%nin:%n%s", line, printed).isNotEmpty();
        }
        return printed;
    }

    private static List<String> blocks(String page, String language) {
        return Pattern.compile("(?ms)^```" + language + "\n(.*?)^```$")
                .matcher(page)
                .results()
                .map(block -> block.group(1))
                .toList();
    }
}
