package dev.stichtag.source.database;

import dev.stichtag.project.contract.Contract;
import dev.stichtag.source.database.TableShape.Field;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One consistent, read-only transaction of a source. For one thread. */
public final class Snapshot implements AutoCloseable {
    private final Engine engine;
    private final SourceConnection connection;
    private final Engine.Point point;
    private final long readMicros;

    Snapshot(Engine engine, SourceConnection connection) {
        this.engine = engine;
        this.connection = connection;
        point = engine.beginSnapshot(connection);
        readMicros = engine.clockMicros(connection);
    }

    /** The source's clock just after the snapshot was taken. */
    public long readMicros() {
        return readMicros;
    }

    /**
     * Which transactions the snapshot sees. PostgreSQL: the text of {@code pg_current_snapshot()}, a space, and in decimal
     * an LSN that none of them lies beyond. MySQL: their GTID set; or, from a server too busy to tell, a set that holds
     * only such transactions, a bar, and a set that holds them all.
     *
     * @throws SourceFailure if MySQL has no GTIDs. The snapshot can still be scanned
     */
    public String seen() {
        return point.seen().get();
    }

    /** When the last transaction that a PostgreSQL replica has replayed was committed. Null for any other source. */
    public @Nullable Long lastCommitMicros() {
        return point.lastCommitMicros();
    }

    /**
     * Reads all rows in no promised order, with every column that the source has, by its name there. A value is text
     * that {@link Values#parse} turns into what Debezium's record of it would give.
     *
     * @throws SourceFailure also if the table does not exist
     */
    public void scan(Contract contract, int pageRows, Consumer<List<Map<String, @Nullable String>>> page) {
        TableShape table = engine.require(connection, contract.heading().physicalName());
        // For a cursor, MySQL first copies the whole result into a temporary table.
        if (engine instanceof MySqlEngine && !table.primaryKey().isEmpty()) {
            scanByKey(table, pageRows, page);
        } else {
            Select select = new Select(engine, table);
            connection.stream(select.sql(), pageRows, rows -> page.accept(select.values(rows)));
        }
    }

    private void scanByKey(TableShape table, int pageRows, Consumer<List<Map<String, @Nullable String>>> page) {
        List<Field> key = table.primaryKey().stream().map(table::require).toList();
        List<String> after = List.of();
        List<Row> rows;
        do {
            Select select = new Select(engine, table);
            Function<Row, List<String>> place = select.page("t", key, after, pageRows);
            rows = select.run(connection);
            if (!rows.isEmpty()) {
                page.accept(select.values(rows));
                after = place.apply(rows.get(rows.size() - 1));
            }
        } while (rows.size() == pageRows);
    }

    @Override
    public void close() {
        connection.close();
    }
}
