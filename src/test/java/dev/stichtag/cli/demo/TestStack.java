package dev.stichtag.cli.demo;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/**
 * The source, the broker and the connector of an end-to-end test. {@code -Dstichtag.stack=local} takes the demo's
 * {@link Stack}, and {@code containers} takes Testcontainers. Without the property, Docker is used if it is there.
 */
public interface TestStack extends AutoCloseable {
    /**
     * Debezium's {@code poll.interval.ms} for a test under a steady load. A batch costs the pods, the store and the broker
     * far more than its records do, so the same changes in fewer batches leave the processor to the test.
     */
    String POLL_INTERVAL_MS = "500";

    static TestStack start(Path workFolder) {
        String choice = System.getProperty("stichtag.stack", "auto");
        boolean containers = switch (choice) {
            case "local" -> false;
            case "containers" -> true;
            case "auto" -> ContainerStack.isDockerPresent();
            default ->
                throw new IllegalArgumentException(
                        "stichtag.stack is '" + choice + "', but must be local, containers or auto");
        };
        return containers ? ContainerStack.start(workFolder) : new Local(Stack.start(workFolder));
    }

    /** See {@link Stack#sourceUrl()}. */
    String sourceUrl();

    /** See {@link Stack#source()}. */
    Connection source() throws SQLException;

    String bootstrapServers();

    /** See {@link Stack#startConnector(Map)}. */
    LocalConnector startConnector(Map<String, String> overrides);

    @Override
    void close();

    /** The demo's stack. */
    record Local(Stack stack) implements TestStack {
        @Override
        public String sourceUrl() {
            return stack.sourceUrl();
        }

        @Override
        public Connection source() throws SQLException {
            return stack.source();
        }

        @Override
        public String bootstrapServers() {
            return stack.bootstrapServers();
        }

        @Override
        public LocalConnector startConnector(Map<String, String> overrides) {
            return stack.startConnector(overrides);
        }

        @Override
        public void close() {
            stack.close();
        }
    }
}
