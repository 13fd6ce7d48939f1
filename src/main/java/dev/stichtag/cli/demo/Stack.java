package dev.stichtag.cli.demo;

import dev.stichtag.store.embedded.LocalPostgres;
import dev.stichtag.store.embedded.LocalServerFailure;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A source PostgreSQL and a Kafka broker, and Debezium between them once the caller has made its tables.
 *
 * <p>The servers ignore Ctrl-C and end with this process, however that ends. So a shutdown hook can first stop what
 * uses them, and then call {@link #close()}.
 */
public final class Stack implements AutoCloseable {
    private static final Map<String, String> SOURCE_SETTINGS = Map.of(
            "wal_level", "logical", "shared_buffers", "64MB", "max_replication_slots", "32", "max_wal_senders", "32");

    private final Path workFolder;
    private final LocalPostgres postgres;
    private final LocalKafka kafka;
    private final PostgresSource source;
    private final List<LocalConnector> connectors = new CopyOnWriteArrayList<>();

    private Stack(Path workFolder, LocalPostgres postgres, LocalKafka kafka) {
        this.workFolder = workFolder;
        this.postgres = postgres;
        this.kafka = kafka;
        this.source = new PostgresSource("127.0.0.1", postgres.port(), postgres.password());
    }

    /**
     * Starts the source and the broker side by side, with their data and logs below the folder.
     *
     * @throws LocalServerFailure if either cannot be started; nothing is left running then
     */
    public static Stack start(Path workFolder) {
        return start(workFolder, Map.of());
    }

    /** With further settings of the broker, such as a secured listener beside the plain one. */
    public static Stack start(Path workFolder, Map<String, String> brokerSettings) {
        LocalPostgres postgres = null;
        LocalKafka kafka = LocalKafka.launch(workFolder.resolve("kafka"), brokerSettings);
        try {
            postgres = LocalPostgres.start(workFolder.resolve("source"), SOURCE_SETTINGS);
            kafka.awaitReady();
            return new Stack(workFolder, postgres, kafka);
        } catch (RuntimeException e) {
            kafka.close();
            if (postgres != null) {
                postgres.close();
            }
            throw e;
        }
    }

    /**
     * Starts Debezium on all of the source's tables, and returns once it has read its snapshot and follows the log.
     *
     * <p>By default the topic prefix is {@code bank}, a table's topic has three partitions, records are JSON with
     * schemas, and transaction markers, truncates and heartbeats are on. A second connector needs its own {@code
     * slot.name} and {@code topic.prefix}.
     *
     * @param overrides connector settings that outrank the defaults
     * @throws LocalServerFailure if the connector fails
     */
    public LocalConnector startConnector(Map<String, String> overrides) {
        LocalConnector connector = source.capture(workFolder, kafka.bootstrapServers(), overrides);
        connectors.add(connector);
        return connector;
    }

    /** The settings that {@link #startConnector} would use. */
    public Map<String, String> connectorSettings(Map<String, String> overrides) {
        return source.settings(overrides);
    }

    /**
     * Starts connectors of any kind in one worker, and returns once their tasks run.
     *
     * @param libraries folders with further jars, such as converters
     * @throws LocalServerFailure if a connector fails
     */
    public LocalConnector startConnectors(List<Map<String, String>> settings, List<Path> libraries) {
        LocalConnector worker = LocalConnector.start(
                workFolder.resolve("worker-" + connectors.size()),
                kafka.bootstrapServers(),
                settings,
                libraries,
                () -> true);
        connectors.add(worker);
        return worker;
    }

    /** The source as {@code postgresql://user:password@host:port/database}. */
    public String sourceUrl() {
        return source.url();
    }

    /** A new connection to the source, which the caller closes. */
    public Connection source() throws SQLException {
        return source.connect();
    }

    public String bootstrapServers() {
        return kafka.bootstrapServers();
    }

    public LocalKafka kafka() {
        return kafka;
    }

    /** Ends every process. The work folder stays. */
    @Override
    public void close() {
        connectors.forEach(LocalConnector::close);
        kafka.close();
        postgres.close();
    }
}
