package dev.stichtag.source.database;

import dev.stichtag.source.database.TableShape.Field;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.store.Tls;
import dev.stichtag.value.Spelling;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.sqlclient.SqlConnectOptions;
import io.vertx.sqlclient.SqlConnection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What differs between the kinds of database. */
sealed interface Engine permits PostgresEngine, MySqlEngine, SqlServerEngine {

    /** A table's name in two parts, since either may hold a dot. */
    record Name(String schema, String table) {
        @Override
        public String toString() {
            return schema + "." + table;
        }
    }

    /** The place of a snapshot in the source's log. The supplier fails for a source that cannot tell it. */
    record Point(Supplier<String> seen, @Nullable Long lastCommitMicros) {}

    Future<? extends SqlConnection> connect(Vertx vertx, DatabaseUrl url);

    /** Starts a read-only transaction in which values are spelled as {@link #text} expects. */
    void begin(SourceConnection connection);

    /** As {@link #begin}, and takes the snapshot that the whole transaction reads. */
    Point beginSnapshot(SourceConnection connection);

    long clockMicros(SourceConnection connection);

    /** Selects the schema and the name of all tables but the system's. */
    String tablesSql();

    default List<Name> tables(SourceConnection connection) {
        return connection.rows(tablesSql()).stream()
                .map(row -> new Name(row.getString(0), row.getString(1)))
                .toList();
    }

    /** Finds the table that a contract's {@code physicalName} means. */
    default @Nullable TableShape find(SourceConnection connection, String physicalName) {
        Map<String, Name> names = new HashMap<>();
        tables(connection).forEach(name -> names.put(name.toString(), name));
        Name name = Spelling.lookUp(names, physicalName);
        if (name == null && this instanceof SqlServerEngine) {
            // Its connector's topics name the database too.
            name = Spelling.lookUp(names, physicalName.substring(physicalName.indexOf('.') + 1));
        }
        return name == null ? null : describe(connection, name);
    }

    default TableShape require(SourceConnection connection, String physicalName) {
        TableShape table = find(connection, physicalName);
        if (table == null) {
            List<String> known = tables(connection).stream().map(Name::toString).toList();
            throw new SourceFailure("The source has no table " + physicalName + " that its user may see. "
                    + Spelling.suggest(physicalName, known));
        }
        return table;
    }

    TableShape describe(SourceConnection connection, Name name);

    ReplicationInfo replication(SourceConnection connection, TableShape table);

    String quote(String identifier);

    /** The mark for a statement's parameter, counted from 1. */
    String parameter(int number);

    /** How to read a column as text. {@code column} is SQL. */
    ColumnText text(Field field, String column);

    /** The SQL for a key's value as text that {@link #keyValue} reads back exactly. */
    String keyText(Field field, String column);

    String keyValue(Field field, String parameter);

    /** The end of an ordered statement that returns so many rows at most. */
    default String limit(int rows) {
        return " LIMIT " + rows;
    }

    default String from(TableShape table) {
        return quote(table.schema()) + "." + quote(table.name());
    }

    /** The condition that the columns sort after the values. Each call of {@code value} binds a parameter. */
    default String after(List<String> columns, IntFunction<String> value) {
        StringBuilder condition = new StringBuilder();
        int last = columns.size() - 1;
        for (int i = 0; i < last; i++) {
            condition.append(
                    "%1$s >= %2$s AND (%1$s > %3$s OR ".formatted(columns.get(i), value.apply(i), value.apply(i)));
        }
        return condition + columns.get(last) + " > " + value.apply(last) + ")".repeat(last);
    }

    /** Sets what all drivers have in common. */
    static void address(SqlConnectOptions options, DatabaseUrl url, Tls tls) {
        options.setHost(url.host())
                .setPort(url.port())
                .setDatabase(url.database())
                .setUser(url.user())
                .setPassword(url.password());
        options.setConnectTimeout(5000).setTcpKeepAlive(true);
        tls.applyTo(options);
    }
}
