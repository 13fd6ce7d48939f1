package dev.stichtag.store.embedded;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.XZInputStream;

/** Finds a PostgreSQL to run: the one that the user names, or the distribution's, unpacked into the user's cache. */
final class PostgresBinaries {
    private static final String SUFFIX = ".tar.xz";

    private PostgresBinaries() {}

    /** The {@code bin} folder to use. */
    static Path locate() {
        String installed = System.getenv("STICHTAG_POSTGRES_BIN");
        if (installed != null && !installed.isBlank()) {
            return Path.of(installed);
        }
        String cacheHome = System.getenv("XDG_CACHE_HOME");
        // Java's user.home ignores HOME, and a service account's is often a folder that does not exist.
        String userHome = System.getenv().getOrDefault("HOME", "");
        Path cache = cacheHome == null || cacheHome.isBlank()
                ? Path.of(userHome.isBlank() ? System.getProperty("user.home") : userHome, ".cache")
                : Path.of(cacheHome);
        return bundled(System.getProperty("stichtag.home"), cache.resolve("stichtag"));
    }

    static Path bundled(@Nullable String home, Path cache) {
        Path archive = archiveIn(home)
                .orElseThrow(() -> new LocalServerFailure("This build of stichtag has no PostgreSQL of its own."
                        + " Set STICHTAG_STORE_URL to postgresql://user:password@host:port/database,"
                        + " or STICHTAG_POSTGRES_BIN to the bin folder of an installed PostgreSQL."));
        String name = archive.getFileName().toString();
        Path unpacked = cache.resolve(name.substring(0, name.length() - SUFFIX.length()));
        try {
            if (!Files.isDirectory(unpacked)) {
                unpackAtomically(archive, cache, unpacked);
            }
        } catch (IOException e) {
            throw new LocalServerFailure(
                    "Cannot unpack " + archive + " into " + cache + " (" + e + ")."
                            + " Set XDG_CACHE_HOME to a folder that you can write to.",
                    e);
        }
        return unpacked.resolve("bin");
    }

    private static Optional<Path> archiveIn(@Nullable String home) {
        if (home == null || !Files.isDirectory(Path.of(home, "postgres"))) {
            return Optional.empty();
        }
        try (Stream<Path> files = Files.list(Path.of(home, "postgres"))) {
            return files.filter(file -> file.toString().endsWith(SUFFIX)).findFirst();
        } catch (IOException e) {
            throw new LocalServerFailure("Cannot read " + Path.of(home, "postgres") + " (" + e + ").", e);
        }
    }

    /** Several processes may do this at once. Each unpacks its own copy, and the first rename wins. */
    private static void unpackAtomically(Path archive, Path cache, Path target) throws IOException {
        Path scratch = Files.createTempDirectory(Files.createDirectories(cache), "unpacking-");
        try {
            unpack(archive, scratch.toAbsolutePath().normalize());
            Files.setPosixFilePermissions(scratch, PosixFilePermissions.fromString("rwxr-xr-x"));
            Files.move(scratch, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            if (!Files.isDirectory(target)) {
                throw e;
            }
        } finally {
            PostgresFolder.deleteTree(scratch);
        }
    }

    private static void unpack(Path archive, Path folder) throws IOException {
        try (InputStream compressed = new BufferedInputStream(Files.newInputStream(archive));
                TarArchiveInputStream tar = new TarArchiveInputStream(new XZInputStream(compressed))) {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                Path file = inside(folder, folder.resolve(entry.getName()));
                Files.createDirectories(entry.isDirectory() ? file : file.resolveSibling(""));
                if (entry.isSymbolicLink()) {
                    inside(folder, file.resolveSibling(entry.getLinkName()));
                    Files.createSymbolicLink(file, Path.of(entry.getLinkName()));
                } else if (entry.isLink()) {
                    Files.createLink(file, inside(folder, folder.resolve(entry.getLinkName())));
                } else if (!entry.isDirectory()) {
                    Files.copy(tar, file);
                    boolean executable = (entry.getMode() & 0b001_000_000) != 0;
                    Files.setPosixFilePermissions(
                            file, PosixFilePermissions.fromString(executable ? "rwxr-xr-x" : "rw-r--r--"));
                }
            }
        }
    }

    private static Path inside(Path folder, Path file) throws IOException {
        Path normalized = file.normalize();
        if (!normalized.startsWith(folder)) {
            throw new IOException("an entry points outside the archive: " + file);
        }
        return normalized;
    }
}
