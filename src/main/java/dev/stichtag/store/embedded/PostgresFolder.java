package dev.stichtag.store.embedded;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.io.file.PathUtils;

/** A local server's data folder, locked for this process. The operating system drops the lock if the process dies. */
final class PostgresFolder {
    private static final long MAX_LOG_BYTES = 10L << 20;
    private static final int FIRST_VERSION_WITH_BUILTIN_LOCALE = 17;

    /** Closing any channel to a file drops all of a process's locks on it, so a second claim must not open one. */
    private static final Set<Path> CLAIMED = ConcurrentHashMap.newKeySet();

    private final Path root;
    private final FileChannel lock;

    private PostgresFolder(Path root, FileChannel lock) {
        this.root = root;
        this.lock = lock;
    }

    static PostgresFolder claim(Path folder) throws IOException {
        Path root = Files.createDirectories(folder).toRealPath();
        if (!CLAIMED.add(root)) {
            throw inUse(root, Long.toString(ProcessHandle.current().pid()));
        }
        try {
            return new PostgresFolder(root, lock(root));
        } catch (IOException | RuntimeException e) {
            CLAIMED.remove(root);
            throw e;
        }
    }

    private static FileChannel lock(Path root) throws IOException {
        Path file = root.resolve("owner.lock");
        FileChannel channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        try {
            if (channel.tryLock() == null) {
                throw inUse(root, Files.readString(file).strip());
            }
            channel.truncate(0).write(ascii(ProcessHandle.current().pid() + "\n"));
            return channel;
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    private static LocalServerFailure inUse(Path root, String pid) {
        return new LocalServerFailure("The data folder " + root + " is in use by process " + pid
                + ". Stop that process, or choose another folder.");
    }

    void release() {
        try {
            lock.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            CLAIMED.remove(root);
        }
    }

    Path root() {
        return root;
    }

    Path cluster() {
        return root.resolve("cluster");
    }

    Path configuration() {
        return cluster().resolve("postgresql.conf");
    }

    /** Names the port of the last start, which the next one keeps if it can, so that a connector finds the server again. */
    Path portFile() {
        return root.resolve("port");
    }

    Path pidFile() {
        return cluster().resolve("postmaster.pid");
    }

    Path log() {
        return root.resolve("postgres.log");
    }

    /** Creates the cluster if there is none, makes it ready for these programs, and returns its password. */
    String prepare(PostgresPrograms programs) throws IOException {
        Path passwordFile = root.resolve("password");
        if (!Files.exists(cluster())) {
            initialize(programs, passwordFile);
        }
        String version = Files.readString(cluster().resolve("PG_VERSION")).strip();
        if (!version.equals(Integer.toString(programs.majorVersion()))) {
            throw new LocalServerFailure("The data in " + root + " belongs to PostgreSQL " + version + ", but "
                    + programs.bin() + " holds version " + programs.majorVersion()
                    + ". Set STICHTAG_POSTGRES_BIN to the bin folder of PostgreSQL " + version + ".");
        }
        if (!Files.exists(passwordFile)) {
            throw new LocalServerFailure("The password of the PostgreSQL in " + root + " is gone. Restore "
                    + passwordFile + " from a backup, or choose another folder to start empty.");
        }
        programs.handOver(cluster());
        if (Files.exists(log()) && Files.size(log()) > MAX_LOG_BYTES) {
            Files.move(log(), root.resolve("postgres.log.1"), StandardCopyOption.REPLACE_EXISTING);
        }
        if (!Files.exists(log())) {
            writePrivate(log(), "");
        }
        return Files.readString(passwordFile).strip();
    }

    /** The cluster gets its name only when it is whole, so an interrupted first start leaves nothing to repair. */
    private void initialize(PostgresPrograms programs, Path passwordFile) throws IOException {
        byte[] secret = new byte[24];
        new SecureRandom().nextBytes(secret);
        writePrivate(passwordFile, HexFormat.of().formatHex(secret) + "\n");
        Path unfinished = root.resolve("cluster.unfinished");
        deleteTree(unfinished);
        Files.createDirectory(unfinished);
        programs.handOver(unfinished);
        programs.handOver(passwordFile);

        List<String> arguments = new ArrayList<>(List.of(
                "--pgdata=" + unfinished,
                "--username=postgres",
                "--pwfile=" + passwordFile,
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C"));
        if (programs.majorVersion() >= FIRST_VERSION_WITH_BUILTIN_LOCALE) {
            // Sorts by code point like C, and also knows the case of letters beyond ASCII.
            arguments.addAll(List.of("--locale-provider=builtin", "--builtin-locale=C.UTF-8"));
        }
        ProcessBuilder initdb = PostgresPrograms.process(programs.command("initdb", arguments));
        // Without it, initdb reads every time zone's file to guess the computer's.
        initdb.environment().put("TZ", "UTC");
        PostgresPrograms.Outcome outcome = PostgresPrograms.run(initdb);
        if (!outcome.succeeded()) {
            throw new LocalServerFailure("Cannot create a PostgreSQL database in " + root + ":\n"
                    + outcome.output().strip().indent(2).stripTrailing());
        }
        Files.move(unfinished, cluster(), StandardCopyOption.ATOMIC_MOVE);
        try (FileChannel directory = FileChannel.open(root)) {
            directory.force(true);
        }
    }

    private static void writePrivate(Path file, String text) throws IOException {
        Files.deleteIfExists(file);
        try (FileChannel channel = FileChannel.open(
                file,
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
            channel.write(ascii(text));
            channel.force(true);
        }
    }

    private static ByteBuffer ascii(String text) {
        return ByteBuffer.wrap(text.getBytes(StandardCharsets.US_ASCII));
    }

    static void deleteTree(Path tree) throws IOException {
        if (Files.exists(tree)) {
            PathUtils.deleteDirectory(tree);
        }
    }
}
