package dev.stichtag.chaos;

import static dev.stichtag.chaos.Cluster.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.harness.Stores;
import dev.stichtag.store.embedded.LocalPostgres;
import dev.stichtag.store.embedded.LoopbackPorts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;

/** A store at one of two addresses. A standby is made at the other when it is needed. */
final class ReplicatedStore implements AutoCloseable {
    private static final Map<String, String> SETTINGS =
            Map.of("fsync", "off", "wal_keep_size", "128MB", "shared_buffers", "128MB");

    final List<Integer> ports = List.of(LoopbackPorts.next(), LoopbackPorts.next());

    private final Path folder;
    private volatile LocalPostgres primary;
    private @Nullable LocalPostgres standby;
    private int promotions;

    ReplicatedStore(Path folder) throws IOException {
        this.folder = folder;
        primary = Stores.quickToConnect(LocalPostgres.start(emptyFolder(0), SETTINGS));
    }

    private Path folder(int number) {
        return folder.resolve("store-" + number % 2);
    }

    private Path emptyFolder(int number) throws IOException {
        FileUtils.deleteDirectory(folder(number).toFile());
        Files.writeString(Files.createDirectories(folder(number)).resolve("port"), ports.get(number % 2) + "\n");
        return folder(number);
    }

    LocalPostgres primary() {
        return primary;
    }

    String url() {
        return primary.url();
    }

    /** Returns once it has all that was committed before. */
    void addStandby(boolean synchronous) throws IOException, SQLException {
        Path from = folder(promotions);
        Path to = emptyFolder(promotions + 1);
        try (Connection connection = Stores.connect(url());
                Statement backup = connection.createStatement()) {
            backup.execute("SELECT pg_backup_start('standby', true)");
            Files.copy(from.resolve("password"), to.resolve("password"));
            copy(from.resolve("cluster"), to.resolve("cluster"));
            ResultSet label = backup.executeQuery("SELECT labelfile FROM pg_backup_stop(false)");
            label.next();
            Files.writeString(to.resolve("cluster/backup_label"), label.getString(1));
        }
        Files.createFile(to.resolve("cluster/standby.signal"));
        Files.writeString(
                to.resolve("cluster/postgresql.auto.conf"),
                "primary_conninfo = 'host=127.0.0.1 port=%d user=postgres password=%s'\n"
                        .formatted(primary.port(), primary.password()));
        standby = LocalPostgres.start(to, SETTINGS);
        if (synchronous) {
            Stores.execute(url(), "ALTER SYSTEM SET synchronous_standby_names = '*'");
            Stores.execute(url(), "SELECT pg_reload_conf()");
        }
        patiently("the standby follows")
                .until(() -> Stores.query(url(), "SELECT state, sync_state FROM pg_stat_replication")
                        .contains(synchronous ? "streaming|sync" : "streaming|async"));
    }

    /** The WAL comes by streaming. */
    private static void copy(Path from, Path to) throws IOException {
        try {
            if (Files.isDirectory(from)) {
                Files.createDirectory(
                        to, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
                try (Stream<Path> children = Files.list(from)) {
                    for (Path child : children.toList()) {
                        if (!from.endsWith("pg_replslot")
                                && !child.endsWith("postmaster.pid")
                                && (!from.endsWith("pg_wal") || child.toString().endsWith(".history"))) {
                            copy(child, to.resolve(child.getFileName()));
                        }
                    }
                }
            } else {
                Files.copy(from, to);
            }
        } catch (NoSuchFileException droppedMeanwhile) {
            // Replaying the WAL drops it too.
        }
    }

    /** What is committed from here on is lost with the primary. */
    void cutOffStandby() {
        Stores.execute(standby.url(), "ALTER SYSTEM SET primary_conninfo = ''");
        Stores.execute(standby.url(), "SELECT pg_reload_conf()");
        patiently("the standby is cut off")
                .until(() -> Stores.query(standby.url(), "SELECT FROM pg_stat_wal_receiver")
                        .isEmpty());
    }

    /** The primary ends at once, without sending what it has left. */
    void failOver() throws IOException {
        String pid = Files.readAllLines(folder(promotions).resolve("cluster/postmaster.pid"))
                .get(0);
        new ProcessBuilder("sh", "-c", "kill -QUIT " + Long.parseLong(pid))
                .start()
                .onExit()
                .join();
        ProcessHandle.of(Long.parseLong(pid))
                .ifPresent(postmaster -> patiently("the primary ends").until(() -> !postmaster.isAlive()));
        primary.close();
        assertThat(Stores.query(standby.url(), "SELECT pg_promote()")).containsExactly("t");
        primary = standby;
        standby = null;
        promotions++;
    }

    @Override
    public void close() {
        if (standby != null) {
            standby.close();
        }
        primary.close();
    }
}
