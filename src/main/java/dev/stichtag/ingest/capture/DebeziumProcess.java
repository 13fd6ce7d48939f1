package dev.stichtag.ingest.capture;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The two streams of a JVM that runs Debezium: a child of ours, or of the sidecar. It ends when they are closed. */
record DebeziumProcess(InputStream from, OutputStream to, Closeable end) implements Closeable {
    static final String SOCKET = "STICHTAG_CAPTURE_SOCKET";
    private static final String MAIN = "dev.stichtag.ingest.capture.engine.EmbeddedDebezium";

    static DebeziumProcess start() throws IOException {
        String socket = System.getenv().getOrDefault(SOCKET, "");
        if (socket.isBlank()) {
            return child();
        }
        try {
            return over(SocketChannel.open(UnixDomainSocketAddress.of(socket)));
        } catch (IOException e) {
            throw new IOException("no sidecar listens at " + socket, e);
        }
    }

    static DebeziumProcess child() throws IOException {
        String home = System.getProperty("stichtag.home");
        if (home == null || !Files.isDirectory(Path.of(home, "lib"))) {
            throw new IOException(
                    "this build of stichtag has no Debezium. Run 'stichtag capture sidecar' of the JVM's build beside it, and set "
                            + SOCKET);
        }
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home", ""), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:+DisplayVMOutputToStderr",
                "-Xlog:disable",
                "-Duser.timezone=UTC"));
        Stream.of(System.getenv().getOrDefault("STICHTAG_CAPTURE_JAVA_OPTS", "").split(" "))
                .filter(option -> !option.isEmpty())
                .forEach(command::add);
        command.addAll(List.of("-cp", Path.of(home, "lib", "*").toString(), MAIN));
        // Debezium's log can quote a row.
        Process process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        return new DebeziumProcess(
                process.getInputStream(),
                process.getOutputStream(),
                () -> process.destroyForcibly().onExit().join());
    }

    static DebeziumProcess over(SocketChannel socket) {
        // On a socket itself, Java 17's streams share a lock, so that a read would hold up every write.
        ByteChannel plain = new ByteChannel() {
            @Override
            public int read(ByteBuffer into) throws IOException {
                return socket.read(into);
            }

            @Override
            public int write(ByteBuffer bytes) throws IOException {
                return socket.write(bytes);
            }

            @Override
            public boolean isOpen() {
                return socket.isOpen();
            }

            @Override
            public void close() throws IOException {
                socket.close();
            }
        };
        return new DebeziumProcess(Channels.newInputStream(plain), Channels.newOutputStream(plain), socket);
    }

    @Override
    public void close() throws IOException {
        end.close();
    }
}
