package dev.stichtag.source.database;

import dev.stichtag.source.database.TableShape.Field;
import dev.stichtag.source.database.TableShape.IndexPart;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Tls;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Json;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.mysqlclient.MySQLConnectOptions;
import io.vertx.mysqlclient.MySQLConnection;
import io.vertx.mysqlclient.SslMode;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.SqlConnection;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** MySQL and MariaDB. */
final class MySqlEngine implements Engine {
    @Override
    public Future<? extends SqlConnection> connect(Vertx vertx, DatabaseUrl url) {
        Tls tls = Tls.of(url);
        MySQLConnectOptions options = new MySQLConnectOptions().setCharset("utf8mb4");
        Engine.address(options, url, tls);
        options.setSslMode(
                switch (tls.mode()) {
                    case DISABLE -> SslMode.DISABLED;
                    case ALLOW, PREFER -> SslMode.PREFERRED;
                    case REQUIRE -> SslMode.REQUIRED;
                    case VERIFY_CA -> SslMode.VERIFY_CA;
                    case VERIFY_FULL -> SslMode.VERIFY_IDENTITY;
                });
        return MySQLConnection.connect(vertx, options);
    }

    @Override
    public void begin(SourceConnection connection) {
        prepare(connection);
        connection.execute("START TRANSACTION READ ONLY");
    }

    @Override
    public Point beginSnapshot(SourceConnection connection) {
        prepare(connection);
        return new Point(MySqlSnapshots.begin(connection), null);
    }

    /** The server's own {@code sql_mode} might pad text, or refuse the zero dates that a table holds. */
    private static void prepare(SourceConnection connection) {
        connection.execute("SET time_zone = '+00:00', sql_mode = ''");
        connection.execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ");
    }

    @Override
    public long clockMicros(SourceConnection connection) {
        return connection
                .row("SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))")
                .getLong(0);
    }

    @Override
    public String tablesSql() {
        return """
                SELECT CAST(table_schema AS CHAR), CAST(table_name AS CHAR) FROM information_schema.tables
                WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
                  AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') ORDER BY 1, 2""";
    }

    @Override
    public TableShape describe(SourceConnection connection, Name name) {
        List<String> parts = List.of(name.schema(), name.table());
        List<Field> columns = connection.rows("""
                SELECT CAST(column_name AS CHAR), CAST(column_type AS CHAR), is_nullable = 'YES',
                       coalesce(generation_expression, '') <> '', CAST(collation_name AS CHAR)
                FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position""", parts).stream()
                .map(row -> new Field(
                        row.getString(0),
                        row.getString(1),
                        row.getString(1),
                        row.getString(4),
                        Dialect.MYSQL,
                        row.getLong(2) == 1,
                        row.getLong(3) == 1))
                .toList();
        List<IndexPart> indexed = connection.rows("""
                SELECT CAST(column_name AS CHAR), index_name = 'PRIMARY', seq_in_index FROM information_schema.statistics
                WHERE table_schema = ? AND table_name = ? AND column_name IS NOT NULL ORDER BY seq_in_index""", parts).stream()
                .map(row -> new IndexPart(row.getString(0), row.getLong(1) == 1, row.getLong(2) == 1))
                .toList();
        return TableShape.of(name, columns, indexed, false);
    }

    @Override
    public ReplicationInfo replication(SourceConnection connection, TableShape table) {
        List<String> parts = List.of(table.schema(), table.name());
        boolean partitioned = !connection.rows("""
                SELECT 1 FROM information_schema.partitions
                WHERE table_schema = ? AND table_name = ? AND partition_name IS NOT NULL LIMIT 1""", parts).isEmpty();
        List<Row> unique = connection.rows("""
                SELECT CAST(index_name AS CHAR), CAST(coalesce(column_name, '') AS CHAR) FROM information_schema.statistics
                WHERE table_schema = ? AND table_name = ? AND non_unique = 0""", parts);
        // A server that has this setting off runs cascades above the storage engine, and logs them.
        boolean logsCascades = connection.rows("SHOW VARIABLES LIKE 'innodb_native_foreign_keys'").stream()
                .anyMatch(row -> row.getString(1).equals("OFF"));
        List<String> cascades = logsCascades
                ? List.of()
                : connection.rows("""
                SELECT CAST(constraint_name AS CHAR) FROM information_schema.referential_constraints
                WHERE constraint_schema = ? AND table_name = ?
                  AND (delete_rule IN ('CASCADE', 'SET NULL') OR update_rule IN ('CASCADE', 'SET NULL')) ORDER BY 1""", parts).stream()
                        .map(row -> row.getString(0))
                        .toList();
        List<Row> references = connection.rows("""
                SELECT CAST(constraint_name AS CHAR), CAST(column_name AS CHAR),
                       CAST(CONCAT(referenced_table_schema, '.', referenced_table_name) AS CHAR), CAST(referenced_column_name AS CHAR)
                FROM information_schema.key_column_usage
                WHERE table_schema = ? AND table_name = ? AND referenced_table_name IS NOT NULL ORDER BY ordinal_position""", parts);
        return new ReplicationInfo(
                List.of(),
                partitioned,
                List.of(),
                ReplicationInfo.uniqueKeys(unique),
                ReplicationInfo.references(references),
                cascades);
    }

    static boolean isMariaDb(SourceConnection connection) {
        return connection.row("SELECT version()").getString(0).contains("MariaDB");
    }

    @Override
    public String quote(String identifier) {
        return '`' + identifier.replace("`", "``") + '`';
    }

    @Override
    public String parameter(int number) {
        return "?";
    }

    @Override
    public ColumnText text(Field field, String column) {
        ColumnType type = field.columnType();
        if (MySqlTexts.isPacked(field.type(), type)) {
            return new ColumnText(
                    "CAST(" + column + " AS BINARY)",
                    text -> MySqlTexts.ofBytes(
                            field.type(), type, Base64.getDecoder().decode(text)));
        }
        return switch (type.kind()) {
            case BYTES -> ColumnText.of(column);
            case BITS -> ColumnText.of(asText("LPAD(BIN(" + column + " + 0), " + type.size() + ", '0')"));
            // As text, MySQL drops digits. The binary protocol has them all.
            case FLOAT -> ColumnText.of(column);
            case BOOLEAN, INTEGER -> ColumnText.of(asText(column + " + 0"));
            case DATE, TIMESTAMP, INSTANT -> new ColumnText(asText(column), text -> moment(field, type, text));
            // The binary log's reader writes no spaces.
            case JSON -> new ColumnText(asText(column), MySqlEngine::compact);
            default -> ColumnText.of(asText(column));
        };
    }

    private static @Nullable String moment(Field field, ColumnType type, String text) {
        return MySqlTexts.isZeroDate(text)
                ? MySqlTexts.ofZeroDate(type, field.nullable())
                : text + (type.kind() == ColumnType.Kind.INSTANT ? "Z" : "");
    }

    private static String compact(String json) {
        try {
            return Json.write(Json.parse(json));
        } catch (Json.Malformed e) {
            // The contract refuses this row, and no other.
            return json;
        }
    }

    @Override
    public String keyText(Field field, String column) {
        if (sortsByNumber(field)) {
            return asText(column + " + 0");
        }
        return switch (field.columnType().kind()) {
            case BYTES -> asText("HEX(" + column + ")");
            case FLOAT -> column + " * 1e0";
            default -> asText(column);
        };
    }

    /** A number compared with text would pass through a double, and a parameter cast to UNSIGNED stops at 2^63. */
    @Override
    public String keyValue(Field field, String parameter) {
        ColumnType type = field.columnType();
        if (sortsByNumber(field) || type.kind() == ColumnType.Kind.INTEGER) {
            return "CAST(" + parameter + " AS DECIMAL(20, 0))";
        }
        return switch (type.kind()) {
            case BYTES -> "UNHEX(" + parameter + ")";

            case DECIMAL -> "CAST(" + parameter + " AS DECIMAL(65, " + type.scale() + "))";
            case DATE, TIMESTAMP, INSTANT -> "CAST(" + parameter + " AS DATETIME(6))";
            case TIME -> "CAST(" + parameter + " AS TIME(6))";
            default -> parameter;
        };
    }

    private static boolean sortsByNumber(Field field) {
        return Set.of("enum", "set", "bit").contains(field.typeWord());
    }

    private static String asText(String value) {
        return "CAST(" + value + " AS CHAR CHARACTER SET utf8mb4)";
    }
}
