package dev.stichtag.cli.demo;

import dev.stichtag.store.embedded.LocalServerFailure;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.postgresql.ds.PGSimpleDataSource;

/** The {@code postgres} database of a server with {@code wal_level=logical}, and Debezium's settings for it. */
final class PostgresSource {
    private static final String NAME = "postgres";

    /** A sender that has begun the log. One that is only creating its slot is in the state {@code startup}. */
    private static final String STREAMING = """
            select from pg_replication_slots slot
            join pg_stat_replication sender on sender.pid = slot.active_pid
            where slot.slot_name = ? and sender.state in ('catchup', 'streaming')
            """;

    private final String host;
    private final int port;
    private final String password;

    PostgresSource(String host, int port, String password) {
        this.host = host;
        this.port = port;
        this.password = password;
    }

    String url() {
        return "postgresql://" + NAME + ":" + password + "@" + host + ":" + port + "/" + NAME;
    }

    Connection connect() throws SQLException {
        PGSimpleDataSource dataSource = new PGSimpleDataSource();
        dataSource.setServerNames(new String[] {host});
        dataSource.setPortNumbers(new int[] {port});
        dataSource.setDatabaseName(NAME);
        return dataSource.getConnection(NAME, password);
    }

    /** Starts Debezium, and returns once its snapshot is read and it follows the log. */
    LocalConnector capture(Path workFolder, String bootstrapServers, Map<String, String> overrides) {
        Map<String, String> settings = settings(overrides);
        String slot = settings.getOrDefault("slot.name", "debezium");
        return LocalConnector.start(
                workFolder.resolve("connector-" + slot),
                bootstrapServers,
                List.of(settings),
                List.of(),
                () -> isStreaming(slot));
    }

    Map<String, String> settings(Map<String, String> overrides) {
        Map<String, String> settings = defaultSettings(overrides.getOrDefault("topic.prefix", "bank"));
        settings.putAll(overrides);
        return settings;
    }

    private Map<String, String> defaultSettings(String prefix) {
        Map<String, String> settings = new HashMap<>();
        settings.put("name", prefix);
        settings.put("connector.class", "io.debezium.connector.postgresql.PostgresConnector");
        settings.put("plugin.name", "pgoutput");
        settings.put("database.hostname", host);
        settings.put("database.port", Integer.toString(port));
        settings.put("database.user", NAME);
        settings.put("database.password", password);
        settings.put("database.dbname", NAME);
        settings.put("topic.prefix", prefix);
        settings.put("heartbeat.interval.ms", "1000");
        settings.put("poll.interval.ms", "20");
        settings.put("provide.transaction.metadata", "true");
        settings.put("skipped.operations", "none");
        for (String side : new String[] {"key", "value"}) {
            settings.put(side + ".converter", "org.apache.kafka.connect.json.JsonConverter");
            settings.put(side + ".converter.schemas.enable", "true");
            settings.put(side + ".converter.replace.null.with.default", "false");
        }
        settings.put("topic.creation.default.partitions", "3");
        settings.put("topic.creation.default.replication.factor", "1");
        settings.put("topic.creation.groups", "control");
        settings.put("topic.creation.control.partitions", "1");
        settings.put(
                "topic.creation.control.include",
                Pattern.quote(prefix + ".transaction") + "," + Pattern.quote("__debezium-heartbeat." + prefix));
        return settings;
    }

    private boolean isStreaming(String slot) {
        try (Connection connection = connect();
                PreparedStatement query = connection.prepareStatement(STREAMING)) {
            query.setString(1, slot);
            try (ResultSet senders = query.executeQuery()) {
                return senders.next();
            }
        } catch (SQLException e) {
            throw new LocalServerFailure("Cannot ask the source database about its connector: " + e.getMessage(), e);
        }
    }
}
