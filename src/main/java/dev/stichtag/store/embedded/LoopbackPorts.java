package dev.stichtag.store.embedded;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Ports on 127.0.0.1 for servers that this process starts. They lie below the range that operating systems give to
 * outgoing connections, so that no client takes a server's port while it restarts.
 */
public final class LoopbackPorts {
    private static final int FIRST = 20_000;
    private static final int END = 30_000;
    private static final int HIGHEST = 65_535;
    private static final int ATTEMPTS = 1_000;
    private static final Set<Integer> GIVEN_OUT = ConcurrentHashMap.newKeySet();

    private LoopbackPorts() {}

    /** A port that is free now, and that this process has not been given before. */
    public static int next() {
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(FIRST, END);
            if (isFree(port) && GIVEN_OUT.add(port)) {
                return port;
            }
        }
        throw new LocalServerFailure("Cannot listen on 127.0.0.1 at any port from " + FIRST + " to " + END + ".");
    }

    /** The port that a file names, if it is free. Otherwise the next one. */
    static int preferring(Path file) throws IOException {
        String text = Files.exists(file)
                ? Files.readString(file, StandardCharsets.ISO_8859_1).strip()
                : "";
        int port = text.matches("[0-9]{1,5}") ? Integer.parseInt(text) : 0;
        if (port == 0 || port > HIGHEST || !isFree(port)) {
            return next();
        }
        GIVEN_OUT.add(port);
        return port;
    }

    static boolean isFree(int port) {
        try (ServerSocket socket = new ServerSocket()) {
            socket.bind(new InetSocketAddress("127.0.0.1", port));
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
