package dev.stichtag.benchmark;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** A child process whose processor time and memory are read from Linux's {@code /proc}. */
record Measured(Process process, Path log) implements AutoCloseable {
    private static final double TICKS_PER_SECOND = 100;

    static Measured start(Path log, Map<String, String> environment, List<String> command) throws IOException {
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().putAll(environment);
        return new Measured(builder.start(), log);
    }

    /** A JVM of the same JDK as this one. */
    static Measured java(Path log, String... arguments) throws IOException {
        return start(
                log,
                Map.of(),
                Stream.concat(
                                Stream.of(Path.of(System.getProperty("java.home"), "bin", "java")
                                        .toString()),
                                Stream.of(arguments))
                        .toList());
    }

    /** Fails with the log if the process ends first. */
    void awaitThat(Duration interval, Callable<Boolean> condition) {
        await().atMost(Duration.ofHours(1)).pollInterval(interval).until(() -> {
            if (!process.isAlive()) {
                throw new AssertionError(Files.readString(log));
            }
            return condition.call();
        });
    }

    void awaitLine(String line) {
        awaitThat(Duration.ofMillis(200), () -> Files.readString(log).contains(line));
    }

    double processorSeconds() {
        return processorSeconds(process.toHandle());
    }

    /** With that of its children, ended ones too. */
    static double processorSeconds(ProcessHandle parent) {
        return Stream.concat(Stream.of(parent), parent.children())
                        .mapToLong(Measured::ticks)
                        .sum()
                / TICKS_PER_SECOND;
    }

    private static long ticks(ProcessHandle process) {
        try {
            String stat = Files.readString(Path.of("/proc/" + process.pid() + "/stat"));
            return Stream.of(stat.substring(stat.lastIndexOf(')') + 2).split(" "))
                    .skip(11)
                    .limit(4)
                    .mapToLong(Long::parseLong)
                    .sum();
        } catch (IOException ended) {
            return 0;
        }
    }

    double peakResidentMegabytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
                        .filter(line -> line.startsWith("VmHWM"))
                        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                        .sum()
                / 1024.0;
    }

    @Override
    public void close() {
        process.destroy();
        process.onExit().join();
    }
}
