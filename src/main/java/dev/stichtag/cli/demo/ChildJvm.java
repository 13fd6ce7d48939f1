package dev.stichtag.cli.demo;

import dev.stichtag.store.embedded.LocalServerFailure;
import dev.stichtag.store.embedded.LogTail;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A Java program of the distribution, run as a child that cannot outlive this process. */
final class ChildJvm {
    /**
     * The program ignores the terminal's Ctrl-C, so that its owner decides the order of a shutdown. A subshell waits on
     * a pipe from this process, which closes however this process ends, and then kills the program.
     */
    private static final String GUARD = """
            trap '' INT HUP
            exec 3<&0
            (trap '' TERM; read -r _ <&3; kill -KILL $$ 2>/dev/null) &
            exec "$@" </dev/null 3<&-
            """;

    private static final List<String> JVM_OPTIONS = List.of(
            "-Xmx512m",
            "-XX:-UsePerfData",
            "-XX:+ExitOnOutOfMemoryError",
            "-Djava.net.preferIPv4Stack=true",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dorg.slf4j.simpleLogger.showDateTime=true",
            "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS");

    private static final Duration TIMEOUT = Duration.ofMinutes(2);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(200);

    private final String name;
    private final Path log;
    private final Map<String, String> environment;
    private final List<String> command = new ArrayList<>();
    private volatile @Nullable Process process;

    /** A program from {@code lib}. The arguments are further JVM options, then the main class, then its own. */
    ChildJvm(String name, Path log, List<String> arguments) {
        this(name, log, Map.of());
        command.add(Path.of(System.getProperty("java.home", ""), "bin", "java").toString());
        command.addAll(List.of(LocalService.QUICK_START.split(" ")));
        command.addAll(JVM_OPTIONS);
        command.addAll(List.of("-cp", home().resolve("lib/*").toString()));
        command.addAll(arguments);
    }

    private ChildJvm(String name, Path log, Map<String, String> environment) {
        this.name = name;
        this.log = log;
        this.environment = environment;
        command.addAll(List.of("/bin/sh", "-c", GUARD, "stichtag-demo"));
    }

    /** The distribution's launcher. Of the settings in our own environment it gets none, so it reaches no other store. */
    static ChildJvm service(Path log, List<String> arguments, Map<String, String> environment) {
        ChildJvm jvm = new ChildJvm("stichtag", log, environment);
        jvm.command.add(home().resolve("bin/stichtag").toString());
        jvm.command.addAll(arguments);
        return jvm;
    }

    /** Any other program, under the same guard. */
    static ChildJvm program(String name, Path log, List<String> command) {
        ChildJvm child = new ChildJvm(name, log, Map.of());
        child.command.addAll(command);
        return child;
    }

    static Path home() {
        String home = System.getProperty("stichtag.home");
        if (home == null || !Files.isDirectory(Path.of(home, "lib"))) {
            throw new LocalServerFailure("This build of stichtag has no Kafka and no Debezium of its own."
                    + " Use bin/stichtag of the full distribution, which ./mvnw package leaves in target/dist.");
        }
        return Path.of(home).toAbsolutePath();
    }

    /** Writes a settings file that only its owner can read, since it may hold a password. */
    static Path writeSettings(Path file, Map<String, String> settings) {
        Properties properties = new Properties();
        properties.putAll(settings);
        try {
            Files.createDirectories(file.toAbsolutePath().resolveSibling(""));
            Files.deleteIfExists(file);
            Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            try (OutputStream out = Files.newOutputStream(file)) {
                properties.store(out, null);
            }
            return file;
        } catch (IOException e) {
            throw new LocalServerFailure("Cannot write " + file + " (" + e + ").", e);
        }
    }

    /** Starts the program anew, without waiting for it. */
    synchronized void launch() {
        kill();
        try {
            ProcessBuilder builder = new ProcessBuilder(command);
            builder.environment().keySet().removeIf(name -> name.matches("(KAFKA|STICHTAG|QUARKUS)_.*"));
            builder.environment().put("JAVA_HOME", System.getProperty("java.home", ""));
            builder.environment().put("STICHTAG_JAVA_OPTS", LocalService.QUICK_START);
            builder.environment().putAll(environment);
            process = builder.redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                    .start();
        } catch (IOException e) {
            throw new LocalServerFailure("Cannot start " + name + " (" + e + ").", e);
        }
    }

    /** Waits for a condition. If the program ends, the time runs out or the condition throws, it is killed. */
    void await(String goal, BooleanSupplier reached) {
        long deadlineNanos = System.nanoTime() + TIMEOUT.toNanos();
        try {
            while (!reached.getAsBoolean()) {
                Process current = process;
                if (current == null || !current.isAlive()) {
                    throw failure("ended before it could " + goal + ".");
                }
                if (System.nanoTime() - deadlineNanos > 0) {
                    throw failure("did not " + goal + " within " + TIMEOUT.toSeconds() + " seconds.");
                }
                Thread.sleep(POLL_INTERVAL.toMillis());
            }
        } catch (InterruptedException e) {
            kill();
            Thread.currentThread().interrupt();
            throw new LocalServerFailure("Interrupted while waiting for " + name + " to " + goal + ".", e);
        } catch (RuntimeException e) {
            kill();
            throw e;
        }
    }

    LocalServerFailure failure(String whatHappened) {
        return new LocalServerFailure(name + " " + whatHappened + "\n" + LogTail.of(log));
    }

    /** Sends a signal that {@code kill} knows by this name. */
    synchronized void signal(String signal) {
        Process current = process;
        if (current == null) {
            throw failure("does not run.");
        }
        try {
            new ProcessBuilder("/bin/sh", "-c", "kill -" + signal + " " + current.pid())
                    .start()
                    .onExit()
                    .join();
        } catch (IOException e) {
            throw new LocalServerFailure("Cannot signal " + name + " (" + e + ").", e);
        }
    }

    boolean isRunning() {
        Process current = process;
        return current != null && current.isAlive();
    }

    /** Sends SIGKILL and returns once the program is gone. */
    synchronized void kill() {
        Process current = process;
        if (current != null) {
            current.destroyForcibly().onExit().join();
            process = null;
        }
    }
}
