package dev.stichtag.chaos;

import com.sun.net.httpserver.HttpServer;
import dev.stichtag.store.embedded.LoopbackPorts;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Map;

/** Takes OTLP over HTTP. Protocol Buffers hold texts as they are, so a test can search them. */
final class TraceCollector implements AutoCloseable {
    private final StringBuffer received = new StringBuffer();
    private final HttpServer server =
            HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), LoopbackPorts.next()), 0);

    TraceCollector() throws IOException {
        server.createContext("/", exchange -> {
            byte[] body = exchange.getRequestBody().readAllBytes();
            if (received.length() < 50_000_000) {
                received.append(new String(body, StandardCharsets.ISO_8859_1));
            }
            exchange.sendResponseHeaders(200, -1);
            exchange.close();
        });
        server.start();
    }

    Map<String, String> settings() {
        return Map.of(
                "OTEL_EXPORTER_OTLP_ENDPOINT",
                "http://127.0.0.1:" + server.getAddress().getPort(),
                "OTEL_EXPORTER_OTLP_PROTOCOL",
                "http/protobuf");
    }

    boolean has(String text) {
        return received.indexOf(text) >= 0;
    }

    boolean hasTrace(String id) {
        return has(new String(HexFormat.of().parseHex(id), StandardCharsets.ISO_8859_1));
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
