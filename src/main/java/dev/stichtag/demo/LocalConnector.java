package dev.stichtag.demo;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.stichtag.store.LoopbackPorts;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** One connector in a standalone Kafka Connect worker. Its settings, its offsets and its log are in one folder. */
public final class LocalConnector implements AutoCloseable {
    private static final String JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter";
    private static final int STATUS_TIMEOUT_MILLIS = 5_000;

    private final ObjectMapper json = new ObjectMapper();
    private final ChildJvm jvm;
    private final URI statusAddress;
    private final BooleanSupplier streaming;

    private LocalConnector(ChildJvm jvm, URI statusAddress, BooleanSupplier streaming) {
        this.jvm = jvm;
        this.statusAddress = statusAddress;
        this.streaming = streaming;
    }

    /**
     * Returns once the connector's task runs. It goes on from the offsets in the folder, if there are any.
     *
     * @param settings the connector's settings; converters default to JSON with schemas
     * @throws StackFailure if the worker or the connector fails
     */
    public static LocalConnector start(Path folder, String bootstrapServers, Map<String, String> settings) {
        return start(folder, bootstrapServers, settings, () -> true);
    }

    /** Also waits, now and at each restart, until the source says that the connector is streaming. */
    static LocalConnector start(
            Path folder, String bootstrapServers, Map<String, String> settings, BooleanSupplier streaming) {
        String listener = "http://127.0.0.1:" + LoopbackPorts.next();
        Path workerFile = ChildJvm.writeSettings(
                folder.resolve("worker.properties"), workerSettings(folder, bootstrapServers, listener));
        Map<String, String> named = new HashMap<>(settings);
        named.putIfAbsent("name", "connector");
        Path connectorFile = ChildJvm.writeSettings(folder.resolve("connector.properties"), named);
        ChildJvm jvm = new ChildJvm(
                "Kafka Connect",
                folder.resolve("connect.log"),
                List.of(
                        "-Dorg.slf4j.simpleLogger.log.io.debezium=info",
                        "org.apache.kafka.connect.cli.ConnectStandalone",
                        workerFile.toString(),
                        connectorFile.toString()));
        LocalConnector connector =
                new LocalConnector(jvm, URI.create(listener + "/connectors?expand=status"), streaming);
        connector.restart();
        return connector;
    }

    private static Map<String, String> workerSettings(Path folder, String bootstrapServers, String listener) {
        return Map.of(
                "bootstrap.servers", bootstrapServers,
                "listeners", listener,
                "key.converter", JSON_CONVERTER,
                "value.converter", JSON_CONVERTER,
                "offset.storage.file.filename", folder.resolve("offsets").toString(),
                "offset.flush.interval.ms", "1000",
                "plugin.discovery", "service_load");
    }

    /** Ends the worker as {@code kill -9} does. After a restart, it sends up to a second of changes again. */
    public void kill() {
        jvm.kill();
    }

    /** Kills the worker if it runs, and starts it from its stored offsets. */
    public void restart() {
        jvm.launch();
        jvm.await("stream changes", () -> isRunning() && streaming.getAsBoolean());
    }

    @Override
    public void close() {
        jvm.kill();
    }

    private boolean isRunning() {
        JsonNode status = status();
        JsonNode trace = status.findPath("trace");
        if (trace.isTextual()) {
            String causes = trace.asText()
                    .lines()
                    .filter(line -> !line.startsWith("\t"))
                    .collect(Collectors.joining("\n  "));
            throw jvm.failure("reports that the connector failed:\n  " + causes);
        }
        return "RUNNING".equals(status.findPath("tasks").path(0).path("state").asText());
    }

    /** Missing while the worker does not answer yet. */
    private JsonNode status() {
        try {
            URLConnection connection = statusAddress.toURL().openConnection(Proxy.NO_PROXY);
            connection.setRequestProperty("Accept", "application/json");
            connection.setConnectTimeout(STATUS_TIMEOUT_MILLIS);
            connection.setReadTimeout(STATUS_TIMEOUT_MILLIS);
            try (InputStream body = connection.getInputStream()) {
                return json.readTree(body);
            }
        } catch (IOException e) {
            return MissingNode.getInstance();
        }
    }
}
