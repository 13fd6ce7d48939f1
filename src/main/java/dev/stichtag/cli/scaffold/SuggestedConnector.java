package dev.stichtag.cli.scaffold;

import dev.stichtag.project.CaptureSettings;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Json;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The settings of a Debezium connector that lose nothing. */
final class SuggestedConnector {
    static final Map<String, String> MARIADB =
            Map.of("connector.class", "io.debezium.connector.mariadb.MariaDbConnector");

    /** Only PostgreSQL can commit something to its log without a table. */
    static final String HEARTBEAT_TABLE = "stichtag_heartbeat";

    private final String source;
    private final Dialect dialect;
    private final Map<String, String> config = new LinkedHashMap<>();

    /** The schema of the heartbeat's table, which in MySQL is a database. */
    private final String schema;

    /** @param physicalNames at least one */
    SuggestedConnector(String source, String topicPrefix, SourceSchema survey, List<String> physicalNames) {
        this.source = source;
        dialect = survey.dialect();
        schema = physicalNames.get(0).replaceFirst("(?s)\\..*", "");
        config.put(
                "connector.class",
                "io.debezium.connector."
                        + switch (dialect) {
                            case POSTGRES -> "postgresql.PostgresConnector";
                            case MYSQL -> "mysql.MySqlConnector";
                            case SQLSERVER -> "sqlserver.SqlServerConnector";
                        });
        config.put("topic.prefix", topicPrefix);
        config.putAll(new TreeMap<>(survey.address()));
        for (String part : List.of("hostname", "user", "password")) {
            config.putIfAbsent("database." + part, "${env:SOURCE_" + part.toUpperCase(Locale.ROOT) + "}");
        }
        new TreeMap<>(ofDialect()).forEach(config::putIfAbsent);
        List<String> captured = new ArrayList<>(physicalNames);
        if (dialect != Dialect.POSTGRES) {
            config.put("schema.history.internal.kafka.bootstrap.servers", "${env:KAFKA_BOOTSTRAP_SERVERS}");
            config.put("schema.history.internal.kafka.topic", "schema-history." + topicPrefix);
            captured.add(schema + "." + HEARTBEAT_TABLE);
        }
        config.put("table.include.list", CaptureSettings.includeList(captured));
        config.putAll(CaptureSettings.lossless(dialect));
        config.put("heartbeat.interval.ms", "10000");
        config.put("heartbeat.action.query", heartbeat());
        for (String side : List.of("key", "value")) {
            config.put(side + ".converter", "org.apache.kafka.connect.json.JsonConverter");
            config.put(side + ".converter.schemas.enable", "true");
            config.put(side + ".converter.replace.null.with.default", "false");
        }
    }

    private Map<String, String> ofDialect() {
        String slot = "stichtag_" + Words.lower(source).replaceAll("\\W", "_");
        return switch (dialect) {
            case POSTGRES ->
                Map.of(
                        "database.dbname",
                        "${env:SOURCE_DATABASE}",
                        "slot.name",
                        slot,
                        "publication.name",
                        slot,
                        // A publication of all tables would make PostgreSQL refuse updates of those without a key.
                        "publication.autocreate.mode",
                        "filtered");
            case MYSQL ->
                Map.of(
                        "database.server.id",
                        Integer.toString(10_000 + Math.floorMod(source.hashCode(), 50_000)),

                        // While nothing is written, only the server's keep-alive makes the connector beat.
                        "connect.keep.alive.interval.ms",
                        "15000");
            case SQLSERVER -> Map.of("database.names", "${env:SOURCE_DATABASE}");
        };
    }

    private String heartbeat() {
        return switch (dialect) {
            case POSTGRES -> "SELECT pg_logical_emit_message(true, 'stichtag', '')";
            case MYSQL ->
                "INSERT INTO " + heartbeatTable() + " VALUES (1, 0) ON DUPLICATE KEY UPDATE beats = beats + 1";
            case SQLSERVER -> "UPDATE " + heartbeatTable() + " SET beats = beats + 1";
        };
    }

    private String heartbeatTable() {
        String quoted = dialect == Dialect.MYSQL
                ? '`' + schema.replace("`", "``") + '`'
                : '[' + schema.replace("]", "]]") + ']';
        return (schema.matches("[A-Za-z_]\\w*") ? schema : quoted) + "." + HEARTBEAT_TABLE;
    }

    /** The statements that the source needs before the connector starts. */
    List<String> setUp() {
        String table = heartbeatTable();
        String create = "CREATE TABLE " + table + " (id int PRIMARY KEY, beats bigint NOT NULL);";
        String user = config.getOrDefault("database.user", "$").replaceFirst("(?s)^\\$.*", "<the connector's user>");
        return switch (dialect) {
            case POSTGRES -> List.of();
            case MYSQL -> List.of(create, "GRANT SELECT, INSERT, UPDATE ON " + table + " TO " + user + ";");
            case SQLSERVER ->
                List.of(
                        create,
                        "INSERT INTO " + table + " VALUES (1, 0);",
                        "EXEC sys.sp_cdc_enable_table '" + schema.replace("'", "''") + "', '" + HEARTBEAT_TABLE
                                + "', @role_name = NULL;",
                        "GRANT SELECT, UPDATE ON " + table + " TO " + user + ";");
        };
    }

    /** A document for Kafka Connect's REST interface. */
    String json() {
        return config.entrySet().stream()
                .map(setting -> "    " + Json.write(setting.getKey()) + ": " + Json.write(setting.getValue()))
                .collect(Collectors.joining(
                        ",\n", "{\n  \"name\": " + Json.write(source) + ",\n  \"config\": {\n", "\n  }\n}\n"));
    }
}
