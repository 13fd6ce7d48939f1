package dev.stichtag.ingest.capture;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;

/** Starts Debezium for a service that has no JVM of its own. Each connection to its socket gets one child. */
public final class Sidecar {
    private Sidecar() {}

    /** Never returns. Only its own user can connect, since a caller chooses Debezium's settings. */
    public static void listen(Path socket, Runnable onListening) throws IOException {
        if (Files.exists(socket)
                && Files.readAttributes(socket, BasicFileAttributes.class).isOther()) {
            Files.delete(socket);
        }
        try (ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            server.bind(UnixDomainSocketAddress.of(socket));
            Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-------"));
            onListening.run();
            while (true) {
                DebeziumProcess service = DebeziumProcess.over(server.accept());
                DebeziumProcess child = DebeziumProcess.child();
                new Thread(() -> copy(service, child)).start();
                new Thread(() -> copy(child, service)).start();
            }
        }
    }

    private static void copy(DebeziumProcess source, DebeziumProcess target) {
        byte[] buffer = new byte[1 << 16];
        try (source;
                target) {
            for (int count; (count = source.from().read(buffer)) >= 0; ) {
                target.to().write(buffer, 0, count);
                target.to().flush();
            }
        } catch (IOException ended) {
            // The service sees its connection close, and says why.
        }
    }
}
