package dev.stichtag.store.embedded;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** The {@code postgresql.conf} of a local server. */
final class PostgresSettings {
    private static final Pattern NAME = Pattern.compile("[A-Za-z_][A-Za-z0-9_.]*");

    private PostgresSettings() {}

    static String render(int port, Map<String, String> extraSettings) {
        Map<String, String> settings = new LinkedHashMap<>();
        settings.put("fsync", "on");
        settings.put("shared_buffers", "512MB");
        settings.put("max_wal_size", "4GB");
        // For the connector that reads the outbox.
        settings.put("wal_level", "logical");
        settings.put("jit", "off");
        settings.put("timezone", "UTC");
        settings.put("default_text_search_config", "pg_catalog.english");
        // Statements, their parameters and their errors can all quote a row's values. The client is told of errors.
        settings.put("log_min_messages", "log");
        settings.put("log_min_error_statement", "panic");
        settings.put("log_error_verbosity", "terse");
        settings.put("log_parameter_max_length", "0");
        settings.put("log_checkpoints", "off");
        settings.put("log_timezone", "UTC");
        settings.putAll(extraSettings);
        settings.put("listen_addresses", "127.0.0.1");
        settings.put("port", Integer.toString(port));
        settings.put("unix_socket_directories", "");

        StringBuilder text = new StringBuilder("# Written anew at each start. Use ALTER SYSTEM for lasting changes.\n");
        settings.forEach((name, value) -> {
            if (!NAME.matcher(name).matches()) {
                throw new LocalServerFailure("'" + name + "' is not the name of a PostgreSQL setting.");
            }
            String escaped = value.replace("\\", "\\\\").replace("'", "''").replace("\n", "\\n");
            text.append(name).append(" = '").append(escaped).append("'\n");
        });
        return text.toString();
    }
}
