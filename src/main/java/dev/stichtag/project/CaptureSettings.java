package dev.stichtag.project;

import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The connector that stichtag runs itself, for a source with {@code capture: log}. */
public final class CaptureSettings {
    public static final String DEFAULT_NAME = "stichtag";

    /** What a user may set under {@code debezium}. Any other setting could lose changes, or hide where the connector is. */
    private static final Pattern OPEN = Pattern.compile(
            "slot\\.(name|failover)|publication\\.name|database\\.server\\.id|snapshot\\.(locking\\.mode|fetch\\.size|lock\\.timeout\\.ms)"
                    + "|heartbeat\\.interval\\.ms|event\\.converting\\.failure\\.handling\\.mode|database\\.ssl[\\w.]*|driver\\..+");

    private CaptureSettings() {}

    /** Whether the source's entry asks for it. */
    static boolean isAsked(Yaml source, Dialect dialect) {
        Yaml capture = source.get("capture");
        if (!capture.isPresent()) {
            return false;
        }
        if (!"log".equalsIgnoreCase(String.valueOf(capture.text()).strip())) {
            capture.reject(
                    "'capture' can only be 'log'", "Leave it out for a source that comes through Kafka, or is polled.");
        } else if (dialect == Dialect.SQLSERVER) {
            capture.reject("Only the log of PostgreSQL and MySQL can be captured", "Use Kafka, or 'poll'.");
        } else if (!source.get("url").isPresent()) {
            capture.reject(
                    "A captured source needs a 'url'",
                    "Add 'url: ${SOURCE_URL}', and set that variable to the database's address.");
        } else if (source.get("poll").isPresent()
                && !(source.get("poll").isScalar() && !source.get("poll").flag(false))) {
            capture.reject("A source is either captured or polled", "Remove 'poll'. Its history stays.");
        }
        return true;
    }

    /** All settings that shape its records. */
    static Map<String, String> read(Yaml given, Dialect dialect, SettingsReader.Expander expander) {
        Map<String, String> settings = lossless(dialect);
        for (Yaml entry : given.get("config").or(given).entries()) {
            String name = Words.lower(entry.name());
            if (!OPEN.matcher(name).matches()) {
                entry.reject(
                        "With 'capture: log', stichtag chooses " + UserError.quote(name) + " itself",
                        "Remove it. You may set slot.name, publication.name and the others that the manual lists under 'Capture'.");
                continue;
            }
            String value = Objects.requireNonNullElse(expander.text(entry), "");
            if (name.endsWith(".name") && !value.matches("[a-z0-9_]{1,63}")) {
                entry.reject(
                        UserError.quote(value) + " cannot be the " + name, "Use up to 63 small letters, digits and _.");
            }
            settings.put(name.startsWith("driver.") ? entry.name() : name, value);
        }
        return settings;
    }

    /** Those with which a connector loses nothing of a row or a transaction. */
    public static Map<String, String> lossless(Dialect dialect) {
        Map<String, String> settings = new TreeMap<>(Map.of(
                "skipped.operations",
                "none",
                "provide.transaction.metadata",
                "true",
                ConnectorSettings.DECIMAL_MODE,
                "string",
                // Otherwise a schema does not tell a decimal that is sent as a string from text, nor how a text
                // compares.
                "datatype.propagate.source.type",
                "(.+\\.)?(NUMERIC|DECIMAL|BIGINT UNSIGNED|BPCHAR|CITEXT)"));
        settings.putAll(
                switch (dialect) {
                    case POSTGRES ->
                        Map.of(
                                "plugin.name",
                                "pgoutput",
                                "publish.via.partition.root",
                                "true",
                                "interval.handling.mode",
                                "string");
                    case MYSQL -> Map.of("enable.time.adjuster", "false");
                    case SQLSERVER -> Map.of("data.query.mode", "function", "time.precision.mode", "isostring");
                });
        return settings;
    }

    public static String slot(ConnectorSettings wire) {
        return wire.get("slot.name", DEFAULT_NAME);
    }

    public static String publication(ConnectorSettings wire) {
        return wire.get("publication.name", DEFAULT_NAME);
    }

    /** The value of {@code table.include.list}. */
    public static String includeList(Collection<String> physicalNames) {
        return physicalNames.stream()
                .map(name -> name.replaceAll("\\W", "\\\\$0"))
                .collect(Collectors.joining(","));
    }
}
