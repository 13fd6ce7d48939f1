package dev.stichtag.store.embedded;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jboss.logging.Logger;

/**
 * A PostgreSQL server that this process runs for itself: durable, on loopback, and behind a generated password.
 *
 * <p>The data folder holds {@code cluster/} (PostgreSQL's own files), {@code password}, {@code postgres.log} and
 * {@code owner.lock}. It outlives the server, and one process at a time may use it.
 *
 * <p>The server does not hear the terminal's Ctrl-C, so its owner can finish writing before {@link #close()}. If the
 * owner ends without closing it, the server shuts down by itself.
 */
public final class LocalPostgres implements AutoCloseable {
    private static final int PORT_ATTEMPTS = 3;

    private final PostgresFolder folder;
    private final Postmaster postmaster;
    private final String password;
    private final int port;
    private boolean closed;

    private LocalPostgres(PostgresFolder folder, Postmaster postmaster, String password, int port) {
        this.folder = folder;
        this.postmaster = postmaster;
        this.password = password;
        this.port = port;
    }

    /**
     * Starts the PostgreSQL in {@code STICHTAG_POSTGRES_BIN}, or else the one in the distribution, and returns once it
     * takes connections.
     *
     * @param extraSettings server settings that outrank ours, such as {@code wal_level}
     * @throws LocalServerFailure if it cannot be started
     */
    public static LocalPostgres start(Path dataDir, Map<String, String> extraSettings) {
        return start(dataDir, extraSettings, PostgresBinaries.locate());
    }

    /** As {@link #start(Path, Map)}, with the {@code bin} folder of an installed PostgreSQL. */
    public static LocalPostgres start(Path dataDir, Map<String, String> extraSettings, Path binFolder) {
        try {
            PostgresFolder folder = PostgresFolder.claim(dataDir);
            try {
                return start(folder, extraSettings, PostgresPrograms.find(binFolder, folder.root()));
            } catch (IOException | RuntimeException e) {
                folder.release();
                throw e;
            }
        } catch (IOException e) {
            throw new LocalServerFailure(
                    "Cannot keep PostgreSQL's data in " + dataDir + " (" + e + "). Choose another folder.", e);
        }
    }

    static LocalPostgres start(PostgresFolder folder, Map<String, String> extraSettings, PostgresPrograms programs)
            throws IOException {
        Postmaster postmaster = new Postmaster(programs, folder);
        postmaster.stop();
        String password = folder.prepare(programs);
        for (int attempt = 1; ; attempt++) {
            int port = LoopbackPorts.preferring(folder.portFile());
            Files.writeString(folder.portFile(), port + "\n");
            Files.writeString(folder.configuration(), PostgresSettings.render(port, extraSettings));
            try {
                postmaster.start();
                return new LocalPostgres(folder, postmaster, password, port);
            } catch (LocalServerFailure e) {
                // Another program can take the port between our look at it and the server's bind.
                if (attempt == PORT_ATTEMPTS || LoopbackPorts.isFree(port)) {
                    throw e;
                }
            }
        }
    }

    /** The address in the form of {@code STICHTAG_STORE_URL}. It holds the password, so keep it out of logs. */
    public String url() {
        return "postgresql://postgres:" + password + "@127.0.0.1:" + port + "/postgres";
    }

    public int port() {
        return port;
    }

    /** The password of the user {@code postgres}. */
    public String password() {
        return password;
    }

    /** Ends all connections and stops the server, but keeps the claim on the data folder. */
    public synchronized void stop() {
        if (!closed) {
            postmaster.stop();
        }
    }

    /** Stops the server if it runs, and starts it at the same address. */
    public synchronized void restart() {
        if (closed) {
            throw new IllegalStateException("The PostgreSQL in " + folder.root() + " was closed");
        }
        postmaster.stop();
        postmaster.start();
    }

    /** Starts the server again if it has ended. PostgreSQL replaces its own children, but nothing replaces it. */
    public synchronized void keepRunning() {
        if (!closed && !postmaster.isRunning()) {
            Logger log = Logger.getLogger(LocalPostgres.class);
            log.errorf("The built-in PostgreSQL has ended, and is started again. Its log is %s.", folder.log());
            restart();
            log.info("The built-in PostgreSQL is running again. Nothing that was committed is lost.");
        }
    }

    /** Stops the server and frees the data folder. The data stays. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        try {
            postmaster.stop();
        } finally {
            folder.release();
        }
    }
}
