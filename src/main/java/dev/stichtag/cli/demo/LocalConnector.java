package dev.stichtag.cli.demo;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.stichtag.store.embedded.LocalServerFailure;
import dev.stichtag.store.embedded.LoopbackPorts;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A standalone Kafka Connect worker with one connector or several. Its settings, offsets and log are in one folder. */
public final class LocalConnector implements AutoCloseable {
    private static final String JSON_CONVERTER = "org.apache.kafka.connect.json.JsonConverter";
    private static final int STATUS_TIMEOUT_MILLIS = 5_000;

    private final ObjectMapper json = new ObjectMapper();
    private final ChildJvm jvm;
    private final URI statusAddress;
    private final int connectorCount;
    private final BooleanSupplier streaming;

    private LocalConnector(ChildJvm jvm, URI statusAddress, int connectorCount, BooleanSupplier streaming) {
        this.connectorCount = connectorCount;
        this.jvm = jvm;
        this.statusAddress = statusAddress;
        this.streaming = streaming;
    }

    /**
     * Returns once the connector's task runs. It goes on from the offsets in the folder, if there are any.
     *
     * @param settings the connector's settings; converters default to JSON with schemas
     * @throws LocalServerFailure if the worker or the connector fails
     */
    public static LocalConnector start(Path folder, String bootstrapServers, Map<String, String> settings) {
        return start(folder, bootstrapServers, List.of(settings), List.of(), () -> true);
    }

    /** Also waits, now and at each restart, until the source says that the connector is streaming. */
    static LocalConnector start(
            Path folder,
            String bootstrapServers,
            List<Map<String, String>> settings,
            List<Path> libraries,
            BooleanSupplier streaming) {
        String listener = "http://127.0.0.1:" + LoopbackPorts.next();
        Path workerFile = ChildJvm.writeSettings(
                folder.resolve("worker.properties"), workerSettings(folder, bootstrapServers, listener));
        String classPath = Stream.concat(Stream.of(ChildJvm.home().resolve("lib")), libraries.stream())
                .map(library -> library.resolve("*").toString())
                .collect(Collectors.joining(File.pathSeparator));
        List<String> arguments = new ArrayList<>(List.of(
                "-cp",
                classPath,
                "-Dorg.slf4j.simpleLogger.log.io.debezium=info",
                "org.apache.kafka.connect.cli.ConnectStandalone",
                workerFile.toString()));
        for (int i = 0; i < settings.size(); i++) {
            String name = i == 0 ? "connector" : "connector-" + i;
            Map<String, String> named = new HashMap<>(settings.get(i));
            named.putIfAbsent("name", name);
            arguments.add(ChildJvm.writeSettings(folder.resolve(name + ".properties"), named)
                    .toString());
        }
        ChildJvm jvm = new ChildJvm("Kafka Connect", folder.resolve("connect.log"), arguments);
        LocalConnector connector =
                new LocalConnector(jvm, URI.create(listener + "/connectors?expand=status"), settings.size(), streaming);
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
        return status.findValues("tasks").stream()
                        .filter(tasks ->
                                "RUNNING".equals(tasks.path(0).path("state").asText()))
                        .count()
                == connectorCount;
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
