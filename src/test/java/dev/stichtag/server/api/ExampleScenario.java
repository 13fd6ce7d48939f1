package dev.stichtag.server.api;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.cli.Commands;
import dev.stichtag.cli.Commands.Run;
import dev.stichtag.cli.client.JsonValue;
import dev.stichtag.harness.HttpScenario;
import dev.stichtag.harness.Jvms;
import dev.stichtag.harness.ProjectFolder;
import dev.stichtag.value.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs the commands of an example's README, and looks for its {@code text} blocks in what they print. */
abstract class ExampleScenario extends HttpScenario {
    private static final Pattern BLOCK = Pattern.compile("(?s)```(sh|text)\n(.*?)```");

    /**
     * Returns those blocks.
     *
     * @param afterCurl is given each answer
     */
    List<String> walkThrough(String example, Consumer<JsonValue> afterCurl) throws IOException, InterruptedException {
        Matcher block = BLOCK.matcher(Files.readString(Path.of("examples", example, "README.md")));
        List<String> shown = new ArrayList<>();
        String output = "";
        while (block.find()) {
            if (block.group(1).equals("text")) {
                assertThat(output).contains(block.group(2).strip());
                shown.add(block.group(2));
                continue;
            }
            for (String line : block.group(2).replace("\\\n", "").lines().toList()) {
                output = execute(line.replaceAll(" +#.*| --url \\S+|'", "")
                        .replace("/tmp/" + example, folder().toString())
                        .split(" +", -1));
                if (line.startsWith("curl")) {
                    afterCurl.accept(new JsonValue(Json.parse(output)));
                }
            }
        }
        return shown;
    }

    private String execute(String... words) throws IOException, InterruptedException {
        if (words[0].equals("java")) {
            Process java = Jvms.java(Arrays.copyOfRange(words, 1, words.length))
                    .redirectErrorStream(true)
                    .start();
            String output = new String(java.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            assertThat(java.waitFor()).as(output).isZero();
            return output;
        }
        if (words[0].equals("curl")) {
            return json(get(words[1].substring(words[1].indexOf('/')))).text();
        }
        if (words[1].equals("serve")) {
            serve(new ProjectFolder(Path.of(words[3])));
            return "";
        }
        Run run = words[1].equals("test")
                ? Commands.run(words[1], words[2])
                : run(Stream.of(words).skip(1).toArray());
        assertThat(run.exitCode()).as(run.err()).isZero();
        return run.out();
    }
}
