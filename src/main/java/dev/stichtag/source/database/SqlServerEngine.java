package dev.stichtag.source.database;

import dev.stichtag.source.database.TableShape.Field;
import dev.stichtag.source.database.TableShape.IndexPart;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Tls;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Dialect;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.mssqlclient.MSSQLConnectOptions;
import io.vertx.mssqlclient.MSSQLConnection;
import io.vertx.sqlclient.Row;
import io.vertx.sqlclient.SqlConnection;
import java.util.List;

/** SQL Server 2016 and later. No test runs this against a server. */
final class SqlServerEngine implements Engine {

    /** The protocol cannot fall back, so {@code prefer} encrypts the login alone unless the server asks for more. */
    @Override
    public Future<? extends SqlConnection> connect(Vertx vertx, DatabaseUrl url) {
        Tls tls = Tls.of(url);
        MSSQLConnectOptions options = new MSSQLConnectOptions();
        Engine.address(options, url, tls);
        options.setSsl(
                switch (tls.mode()) {
                    case DISABLE, ALLOW, PREFER -> false;
                    case REQUIRE, VERIFY_CA, VERIFY_FULL -> true;
                });
        return MSSQLConnection.connect(vertx, options);
    }

    /** Needs no snapshot isolation, which is off by default. There is no read-only transaction. */
    @Override
    public void begin(SourceConnection connection) {
        connection.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED; BEGIN TRANSACTION");
    }

    @Override
    public Point beginSnapshot(SourceConnection connection) {
        throw new SourceFailure("Consistent snapshots are taken of PostgreSQL and MySQL, and not of SQL Server");
    }

    @Override
    public long clockMicros(SourceConnection connection) {
        return connection
                .row("SELECT DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS datetime2), SYSUTCDATETIME())")
                .getLong(0);
    }

    @Override
    public String tablesSql() {
        return "SELECT SCHEMA_NAME(schema_id), name FROM sys.tables WHERE is_ms_shipped = 0 ORDER BY 1, 2";
    }

    @Override
    public TableShape describe(SourceConnection connection, Name name) {
        List<String> table = List.of(quote(name.schema()) + "." + quote(name.table()));
        List<Field> columns = connection.rows("""
                SELECT name, coalesce(TYPE_NAME(system_type_id), TYPE_NAME(user_type_id)), CAST(max_length AS int), CAST(precision AS int),
                       CAST(scale AS int), is_nullable, is_computed, collation_name
                FROM sys.columns WHERE object_id = OBJECT_ID(@p1) ORDER BY column_id""", table).stream()
                .map(row -> {
                    String type = typeName(row.getString(1), row.getInteger(2), row.getInteger(3), row.getInteger(4));
                    return new Field(
                            row.getString(0),
                            type,
                            type,
                            row.getString(7),
                            Dialect.SQLSERVER,
                            row.getBoolean(5),
                            row.getBoolean(6));
                })
                .toList();
        List<IndexPart> indexed = connection.rows("""
                SELECT COL_NAME(k.object_id, k.column_id), i.is_primary_key, CAST(k.key_ordinal AS int)
                FROM sys.indexes i JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
                WHERE i.object_id = OBJECT_ID(@p1) AND k.key_ordinal > 0 AND i.has_filter = 0 AND i.is_disabled = 0 ORDER BY k.key_ordinal""", table).stream()
                .map(row -> new IndexPart(row.getString(0), row.getBoolean(1), row.getInteger(2) == 1))
                .toList();
        return TableShape.of(name, columns, indexed, false);
    }

    @Override
    public ReplicationInfo replication(SourceConnection connection, TableShape table) {
        List<Row> unique = connection.rows("""
                SELECT i.name, COL_NAME(k.object_id, k.column_id)
                FROM sys.indexes i JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
                WHERE i.object_id = OBJECT_ID(@p1) AND k.key_ordinal > 0 AND i.is_unique = 1 AND i.has_filter = 0 AND i.is_disabled = 0""", List.of(from(table)));
        List<Row> references = connection.rows("""
                SELECT OBJECT_NAME(constraint_object_id), COL_NAME(parent_object_id, parent_column_id),
                       OBJECT_SCHEMA_NAME(referenced_object_id) + '.' + OBJECT_NAME(referenced_object_id), COL_NAME(referenced_object_id, referenced_column_id)
                FROM sys.foreign_key_columns WHERE parent_object_id = OBJECT_ID(@p1) ORDER BY constraint_column_id""", List.of(from(table)));
        return new ReplicationInfo(
                List.of(),
                false,
                List.of(),
                ReplicationInfo.uniqueKeys(unique),
                ReplicationInfo.references(references),
                List.of());
    }

    /** @param lengthBytes -1 for {@code max} */
    static String typeName(String base, int lengthBytes, int digits, int scale) {
        return base
                + switch (base) {
                    case "char", "varchar", "binary", "varbinary" ->
                        lengthBytes < 0 ? "(max)" : "(" + lengthBytes + ")";
                    case "nchar", "nvarchar" -> lengthBytes < 0 ? "(max)" : "(" + lengthBytes / 2 + ")";
                    case "decimal", "numeric" -> "(" + digits + "," + scale + ")";
                    case "time", "datetime2", "datetimeoffset" -> "(" + scale + ")";
                    default -> "";
                };
    }

    @Override
    public String quote(String identifier) {
        return '[' + identifier.replace("]", "]]") + ']';
    }

    @Override
    public String parameter(int number) {
        return "@p" + number;
    }

    @Override
    public String limit(int rows) {
        return " OFFSET 0 ROWS FETCH NEXT " + rows + " ROWS ONLY";
    }

    @Override
    public ColumnText text(Field field, String column) {
        return ColumnText.of(
                field.columnType().kind() == ColumnType.Kind.BYTES
                        ? "CONVERT(varbinary(max), " + column + ")"
                        : keyText(field, column));
    }

    /** The styles: 2 is bare hexadecimal, or money with four places; 3 is all 17 digits; 126 and 127 are ISO-8601. */
    @Override
    public String keyText(Field field, String column) {
        return "CONVERT(nvarchar(max), "
                + switch (field.columnType().kind()) {
                    case BYTES -> "CONVERT(varbinary(max), " + column + "), 2";
                    case DECIMAL -> column + (field.typeWord().endsWith("money") ? ", 2" : "");
                    case FLOAT -> "CONVERT(float, " + column + "), 3";
                    case DATE, TIMESTAMP -> column + ", 126";
                    case INSTANT -> column + ", 127";
                    default -> column;
                }
                + ")";
    }

    /** Text stays as it is bound, since a cast to {@code varchar} would go through the database's code page. */
    @Override
    public String keyValue(Field field, String parameter) {
        return switch (field.columnType().kind()) {
            case TEXT -> parameter;
            case BYTES -> "CONVERT(varbinary(900), " + parameter + ", 2)";
            default -> "CONVERT(" + field.type() + ", " + parameter + ")";
        };
    }
}
