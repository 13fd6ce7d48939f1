package dev.stichtag.source.database;

import dev.stichtag.value.Words;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The binary log, which the server keeps for a time whether or not it was read. */
record MySqlLog(SourceDatabase database) implements SourceLog {
    private static final Map<String, String> NEEDED =
            Map.of("binlog_format", "ROW", "binlog_row_image", "FULL", "binlog_row_value_options", "");
    private static final List<String> RIGHTS = List.of("RELOAD", "REPLICATION SLAVE", "REPLICATION CLIENT");

    private List<Row> rows(String statement) {
        return database.read(connection -> connection.rows(statement));
    }

    @Override
    public List<Missing> missing(List<TableShape> tables) {
        if (database.isMariaDb()) {
            return List.of(new Missing(
                    "The log of MariaDB cannot be captured",
                    "Use Kafka with Debezium's connector for MariaDB, or 'poll'."));
        }
        Map<String, String> variables = new HashMap<>();
        rows("SHOW GLOBAL VARIABLES WHERE variable_name LIKE '%bin%'")
                .forEach(row -> variables.put(row.getString(0), row.getString(1)));
        List<Missing> missing = new ArrayList<>();
        if (!"ON".equals(variables.get("log_bin"))) {
            missing.add(
                    new Missing("The binary log is off", "Put log_bin in the server's option file, and restart it."));
        }
        new TreeMap<>(NEEDED).forEach((name, value) -> {
            if (!variables.getOrDefault(name, value).equalsIgnoreCase(value)) {
                missing.add(new Missing(
                        name + " is " + variables.get(name),
                        "Run this, and let every writer connect anew: SET PERSIST " + name + " = '" + value + "';"));
            }
        });
        String user =
                rows("SELECT CAST(CONCAT(QUOTE(SUBSTRING_INDEX(CURRENT_USER(), '@', 1)), '@', QUOTE(SUBSTRING_INDEX(CURRENT_USER(), '@', -1))) AS CHAR)")
                        .get(0)
                        .getString(0);
        String global = rows("SHOW GRANTS").stream()
                .map(row -> row.getString(0))
                .filter(grant -> grant.contains(" ON *.* "))
                .collect(Collectors.joining());
        List<String> lacking = RIGHTS.stream()
                .filter(right -> !Pattern.compile("\\b(ALL PRIVILEGES|" + right + ")\\b")
                        .matcher(global)
                        .find())
                .toList();
        if (!lacking.isEmpty()) {
            missing.add(new Missing(
                    "The user may not read the log",
                    "Run: GRANT " + String.join(", ", lacking) + " ON *.* TO " + user + ";"));
        }
        return missing;
    }

    @Override
    public @Nullable String loss(Map<String, @Nullable Object> position) {
        String file = String.valueOf(position.get("file"));
        return rows("SHOW BINARY LOGS").stream()
                        .anyMatch(row -> row.getString(0).equals(file) && row.getLong(1) >= offset(position))
                ? null
                : "the source no longer has its binary log " + Words.printable(file);
    }

    private static long offset(Map<String, @Nullable Object> position) {
        return position.get("pos") instanceof Long number ? number : 0;
    }

    private static long number(@Nullable Object file) {
        return Long.parseLong(String.valueOf(file).replaceFirst(".*\\.", ""));
    }

    /** The clock is read first. */
    @Override
    public End end() {
        long clock = database.clockMicros();
        List<Row> files = rows("SHOW BINARY LOGS");
        long file = number(files.get(files.size() - 1).getString(0));
        long size = files.get(files.size() - 1).getLong(1);
        return new End(
                clock,
                position -> number(position.get("file")) > file
                        || (number(position.get("file")) == file && offset(position) >= size));
    }

    @Override
    public @Nullable Slot slot() {
        return null;
    }

    /** The server itself ends an earlier connection with the same server id. */
    @Override
    public void release(boolean drop) {}
}
