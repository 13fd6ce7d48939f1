package dev.stichtag.store.embedded;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Starts and stops the server process of one data folder, including one that an earlier owner left running. */
final class Postmaster {
    /**
     * Runs pg_ctl, which detaches the server from the terminal, and then waits on a pipe from this process. The pipe
     * closes however this process ends, and the guard then asks the server for a fast shutdown.
     */
    private static final String GUARD = """
            trap '' INT TERM HUP PIPE
            "$@" </dev/null >&2 || exit
            read -r server <"$PGDATA/postmaster.pid"
            echo started
            read -r _
            read -r current 2>/dev/null <"$PGDATA/postmaster.pid" && [ "$current" = "$server" ] && kill -INT "$server"
            """;

    /** Long enough to replay a full write-ahead log after a crash. */
    private static final Duration START_TIMEOUT = Duration.ofMinutes(10);

    private static final Duration FAST_STOP_TIMEOUT = Duration.ofSeconds(20);

    /** Only a disk that has stalled can hold up an immediate shutdown, and then nothing helps but to wait. */
    private static final Duration IMMEDIATE_STOP_TIMEOUT = Duration.ofMinutes(5);

    private static final Duration POLL_INTERVAL = Duration.ofMillis(10);

    private final PostgresPrograms programs;
    private final PostgresFolder folder;

    /** Shows in the server's command line. A process id alone proves nothing, since ids are used again. */
    private final String marker;

    private @Nullable Process guard;

    Postmaster(PostgresPrograms programs, PostgresFolder folder) {
        this.programs = programs;
        this.folder = folder;
        this.marker = "cluster_name=stichtag-"
                + UUID.nameUUIDFromBytes(folder.root().toString().getBytes(StandardCharsets.UTF_8));
    }

    /** Returns once the server takes connections. */
    void start() {
        List<String> command = new ArrayList<>(List.of("/bin/sh", "-c", GUARD, "postgres-guard"));
        command.addAll(programs.command(
                "pg_ctl",
                List.of(
                        "start",
                        "--wait",
                        "--silent",
                        "--timeout=" + START_TIMEOUT.toSeconds(),
                        "-o",
                        "-c " + marker)));
        ProcessBuilder builder = PostgresPrograms.process(command)
                .redirectError(ProcessBuilder.Redirect.appendTo(folder.log().toFile()));
        builder.environment().put("PGDATA", folder.cluster().toString());
        try {
            guard = builder.start();
            try (BufferedReader answer = guard.inputReader(StandardCharsets.US_ASCII)) {
                if ("started".equals(answer.readLine())) {
                    return;
                }
            }
        } catch (IOException e) {
            throw new LocalServerFailure("Cannot start PostgreSQL in " + folder.root() + " (" + e + ").", e);
        }
        stop();
        throw new LocalServerFailure("PostgreSQL did not start. " + LogTail.of(folder.log()));
    }

    boolean isRunning() {
        try {
            return recordedProcess().filter(this::isOurs).isPresent();
        } catch (IOException e) {
            throw new LocalServerFailure("Cannot use " + folder.pidFile() + " (" + e + ").", e);
        }
    }

    /** Returns once no server runs in the folder. */
    void stop() {
        try {
            Optional<ProcessHandle> recorded = recordedProcess();
            if (recorded.isPresent() && isOurs(recorded.get())) {
                shutDown(recorded.get());
            } else if (recorded.isPresent() && !commandLine(recorded.get()).contains("/postgres ")) {
                // The server died and its id went to another program, which PostgreSQL would take for a rival.
                Files.deleteIfExists(folder.pidFile());
            }
        } catch (IOException e) {
            throw new LocalServerFailure("Cannot use " + folder.pidFile() + " (" + e + ").", e);
        } finally {
            if (guard != null) {
                guard.destroyForcibly().onExit().join();
                guard = null;
            }
        }
    }

    private void shutDown(ProcessHandle server) {
        // A fast shutdown, and if that hangs an immediate one, after which the next start replays the log.
        if (!endsOn(server, "INT", FAST_STOP_TIMEOUT) && !endsOn(server, "QUIT", IMMEDIATE_STOP_TIMEOUT)) {
            throw new LocalServerFailure("The PostgreSQL in " + folder.root() + " (process " + server.pid()
                    + ") does not stop. End that process and try again. " + LogTail.of(folder.log()));
        }
    }

    private boolean endsOn(ProcessHandle server, String signal, Duration patience) {
        PostgresPrograms.run(
                PostgresPrograms.process(List.of("/bin/sh", "-c", "kill -" + signal + " " + server.pid())));
        long deadlineNanos = System.nanoTime() + patience.toNanos();
        while (isOurs(server) && System.nanoTime() - deadlineNanos < 0) {
            LockSupport.parkNanos(POLL_INTERVAL.toNanos());
        }
        return !isOurs(server);
    }

    private Optional<ProcessHandle> recordedProcess() throws IOException {
        try (BufferedReader lines = Files.newBufferedReader(folder.pidFile(), StandardCharsets.ISO_8859_1)) {
            String pid = lines.readLine();
            return pid != null && pid.matches("\\d{1,10}") ? ProcessHandle.of(Long.parseLong(pid)) : Optional.empty();
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    private boolean isOurs(ProcessHandle process) {
        return commandLine(process).contains(marker);
    }

    /** Empty for a process that has ended, also while nobody has collected its exit status. */
    private static String commandLine(ProcessHandle process) {
        return process.info().commandLine().orElse("");
    }
}
