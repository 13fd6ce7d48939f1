package dev.stichtag.deploy;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds and runs the optional programs that some tests need. */
public final class Programs {
    private Programs() {}

    /** @param output both streams */
    record Result(int exitCode, String output) {}

    /** In the folder that the variable names, else on the PATH. Without it, the test is skipped. */
    public static String find(String name, String variable) {
        String folders = System.getenv().getOrDefault(variable, System.getenv("PATH"));
        Optional<Path> found = Stream.of(folders.split(File.pathSeparator))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
        assumeTrue(found.isPresent(), "Needs " + name + " on the PATH, or its folder in " + variable);
        return found.get().toString();
    }

    /** These are Go programs that live for seconds, and would spend many of them collecting garbage. */
    static ProcessBuilder process(List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().put("GOGC", "400");
        return builder;
    }

    static Result run(List<String> command, String input) throws IOException, InterruptedException {
        Process process = process(command).start();
        try (OutputStream in = process.getOutputStream()) {
            in.write(input.getBytes(StandardCharsets.UTF_8));
        }
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        return new Result(process.waitFor(), output);
    }
}
