package dev.stichtag.authoring;

import dev.stichtag.change.Dialect;
import dev.stichtag.change.Json;
import dev.stichtag.change.Refusal;
import dev.stichtag.change.WireSettings;
import dev.stichtag.change.Words;
import dev.stichtag.project.ConnectorWarnings;
import dev.stichtag.project.ProjectFiles;
import dev.stichtag.yaml.Mistakes;
import dev.stichtag.yaml.Yaml;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The settings of a Debezium connector: those that a user has, and those that we suggest. */
public final class Connector {
    /** What shapes records or earns a warning. Everything else stays out of a project, since it may be a secret. */
    private static final Pattern SHAPING = Pattern.compile(
            "(unavailable|toasted)\\.value\\.placeholder|message\\.key\\.columns|skipped\\.operations"
                    + "|topic\\.(transaction|heartbeat\\.prefix)|value\\.converter\\.schemas\\.enable"
                    + "|transforms\\..+\\.(add\\.(fields|headers)(\\.prefix)?|delete\\.(tombstone\\.)?handling\\.mode)");

    private final Map<String, String> settings;

    private Connector(Map<String, String> settings) {
        this.settings = settings;
    }

    /** Reads the JSON of Kafka Connect's REST interface, the same as YAML, or a {@code .properties} file. */
    public static Connector read(Path file) throws IOException {
        Mistakes mistakes = new Mistakes();
        String text = ProjectFiles.text(file);
        Map<String, String> settings = new TreeMap<>();
        if (file.toString().endsWith(".properties")) {
            Properties properties = new Properties();
            properties.load(new StringReader(text));
            properties.forEach((name, value) ->
                    settings.put(Words.lower(name.toString()), value.toString().strip()));
        } else {
            Yaml yaml = Yaml.parse(file.toString(), text, mistakes);
            for (Yaml entry :
                    yaml == null ? List.<Yaml>of() : yaml.get("config").or(yaml).entries()) {
                if (entry.isScalar()) {
                    settings.put(
                            Words.lower(entry.name()),
                            String.valueOf(entry.text()).strip());
                }
            }
            mistakes.throwIfAny();
        }
        if (!settings.containsKey("connector.class")) {
            throw Refusal.invalid(
                    "no_connector",
                    "a connector's settings in " + file,
                    "no connector.class",
                    "Give what Kafka Connect answers at /connectors/<name>.");
        }
        return new Connector(settings);
    }

    public Dialect dialect() {
        String type = Words.lower(settings.getOrDefault("connector.class", ""));
        return type.contains("postgres")
                ? Dialect.POSTGRES
                : type.contains("sqlserver") ? Dialect.SQLSERVER : Dialect.MYSQL;
    }

    public WireSettings wire() {
        return new WireSettings(dialect(), settings);
    }

    @Nullable
    String topicPrefix() {
        return settings.getOrDefault("topic.prefix", settings.get("database.server.name"));
    }

    List<ConnectorWarnings.Warning> warnings() {
        return ConnectorWarnings.of(settings, dialect());
    }

    /** The settings that belong under {@code debezium:} in a project. */
    Map<String, String> shaping() {
        Map<String, String> shaping = new TreeMap<>(settings);
        shaping.entrySet()
                .removeIf(setting -> !WireSettings.MODES.containsKey(setting.getKey())
                        && !SHAPING.matcher(setting.getKey()).matches()
                        && !setting.getValue().endsWith("ExtractNewRecordState"));
        return shaping;
    }

    /** A document for Kafka Connect's REST interface, with settings that lose nothing. */
    static String suggest(String source, String topicPrefix, Survey survey, List<String> physicalNames) {
        Map<String, String> config = new LinkedHashMap<>();
        config.put(
                "connector.class",
                "io.debezium.connector."
                        + switch (survey.dialect()) {
                            case POSTGRES -> "postgresql.PostgresConnector";
                            case MYSQL -> "mysql.MySqlConnector";
                            case SQLSERVER -> "sqlserver.SqlServerConnector";
                        });
        config.put("topic.prefix", topicPrefix);
        config.putAll(new TreeMap<>(survey.address()));
        for (String part : List.of("hostname", "user", "password")) {
            config.putIfAbsent("database." + part, "${env:SOURCE_" + part.toUpperCase(Locale.ROOT) + "}");
        }
        config.putAll(new TreeMap<>(ofDialect(source, survey.dialect(), config)));
        config.put(
                "table.include.list",
                physicalNames.stream()
                        .map(name -> name.replaceAll("\\W", "\\\\$0"))
                        .collect(Collectors.joining(",")));
        config.put("skipped.operations", "none");
        config.put("provide.transaction.metadata", "true");
        config.put("heartbeat.interval.ms", "10000");
        config.put(WireSettings.DECIMAL_MODE, "string");
        // Otherwise a schema does not tell a decimal that is sent as a string from text.
        config.put("datatype.propagate.source.type", "(.+\\.)?(NUMERIC|DECIMAL|BIGINT UNSIGNED)");
        for (String side : List.of("key", "value")) {
            config.put(side + ".converter", "org.apache.kafka.connect.json.JsonConverter");
            config.put(side + ".converter.schemas.enable", "true");
            config.put(side + ".converter.replace.null.with.default", "false");
        }
        return config.entrySet().stream()
                .map(setting -> "    " + Json.write(setting.getKey()) + ": " + Json.write(setting.getValue()))
                .collect(Collectors.joining(
                        ",\n", "{\n  \"name\": " + Json.write(source) + ",\n  \"config\": {\n", "\n  }\n}\n"));
    }

    private static Map<String, String> ofDialect(String source, Dialect dialect, Map<String, String> known) {
        Map<String, String> history = Map.of(
                "schema.history.internal.kafka.bootstrap.servers",
                "${env:KAFKA_BOOTSTRAP_SERVERS}",
                "schema.history.internal.kafka.topic",
                "schema-history." + known.get("topic.prefix"));
        String slot = "stichtag_" + Words.lower(source).replaceAll("\\W", "_");
        Map<String, String> settings = new HashMap<>(dialect == Dialect.POSTGRES ? Map.of() : history);
        settings.putAll(
                switch (dialect) {
                    case POSTGRES ->
                        Map.of(
                                "database.dbname", known.getOrDefault("database.dbname", "${env:SOURCE_DATABASE}"),
                                "plugin.name", "pgoutput",
                                "slot.name", slot,
                                "publication.name", slot,
                                // A publication of all tables would make PostgreSQL refuse updates of those without a
                                // key.
                                "publication.autocreate.mode", "filtered",
                                "publish.via.partition.root", "true",
                                "heartbeat.action.query", "SELECT pg_logical_emit_message(true, 'stichtag', '')");
                    case MYSQL ->
                        Map.of(
                                "database.server.id",
                                Integer.toString(10_000 + Math.floorMod(source.hashCode(), 50_000)));
                    case SQLSERVER -> Map.of("database.names", "${env:SOURCE_DATABASE}");
                });
        return settings;
    }
}
