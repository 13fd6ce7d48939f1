package dev.stichtag.source.database;

import dev.stichtag.project.contract.Contract;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.UserError;
import io.vertx.core.Vertx;
import io.vertx.core.VertxException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A source database, read-only. Any call may throw a {@link SourceFailure}, and the next one connects anew. */
public final class SourceDatabase implements AutoCloseable {
    private final Vertx vertx;
    private final DatabaseUrl url;
    private final ConnectorSettings wire;
    private final Engine engine;
    private final AtomicReference<@Nullable SourceConnection> idle = new AtomicReference<>();
    private volatile boolean closed;

    private SourceDatabase(Vertx vertx, DatabaseUrl url, ConnectorSettings wire) {
        this.vertx = vertx;
        this.url = url;
        this.wire = wire;
        engine = switch (wire.dialect()) {
            case POSTGRES -> new PostgresEngine();
            case MYSQL -> new MySqlEngine();
            case SQLSERVER -> new SqlServerEngine();
        };
    }

    /** For a source whose connector has Debezium's defaults. */
    public static SourceDatabase connect(Vertx vertx, Dialect dialect, String url) {
        return connect(vertx, new ConnectorSettings(dialect, Map.of()), url);
    }

    /** @param wire gives the dialect, and names the slot and the publication of its {@link #log} */
    public static SourceDatabase connect(Vertx vertx, ConnectorSettings wire, String url) {
        DatabaseUrl address;
        try {
            address = DatabaseUrl.parse(url, "the source's url", wire.dialect());
        } catch (UserError e) {
            throw new SourceFailure("Expected " + e.expected() + ", and found " + e.found() + ". " + e.next());
        }
        SourceDatabase database = new SourceDatabase(vertx, address, wire);
        database.idle.set(database.open());
        return database;
    }

    /** The qualified names of all tables but the system's. */
    public List<String> tables() {
        return read(engine::tables).stream().map(Engine.Name::toString).toList();
    }

    /** Finds a table in any letter case. Null if there is none. */
    public @Nullable TableShape describe(String physicalName) {
        return read(connection -> Optional.ofNullable(engine.find(connection, physicalName)))
                .orElse(null);
    }

    public ReplicationInfo replication(TableShape table) {
        return read(connection -> engine.replication(connection, table));
    }

    /** Not for SQL Server. */
    public SourceLog log() {
        return engine instanceof PostgresEngine ? new PostgresLog(this, wire) : new MySqlLog(this);
    }

    /** The tables of these physical names. One that is not there is a failure. */
    public List<TableShape> require(Collection<String> physicalNames) {
        return read(connection -> physicalNames.stream()
                .map(name -> engine.require(connection, name))
                .toList());
    }

    public DatabaseUrl address() {
        return url;
    }

    public boolean isMariaDb() {
        return engine instanceof MySqlEngine && read(MySqlEngine::isMariaDb);
    }

    /** Takes a connection of its own, until it is closed. */
    public Snapshot snapshot() {
        SourceConnection connection = open();
        try {
            return new Snapshot(engine, connection);
        } catch (RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    /** The contract's table in the shape that it has now, for reading outside a snapshot. */
    public SourceTable table(Contract contract) {
        TableShape shape =
                read(connection -> engine.require(connection, contract.heading().physicalName()));
        return new SourceTable(this, engine, shape, contract);
    }

    public long clockMicros() {
        return read(engine::clockMicros);
    }

    /** Runs the work in one short transaction. */
    <T> T read(Function<SourceConnection, T> work) {
        SourceConnection kept = idle.getAndSet(null);
        SourceConnection connection = kept != null && kept.isOpen() ? kept : open();
        try {
            engine.begin(connection);
            T result = work.apply(connection);
            connection.execute("COMMIT");
            if (!idle.compareAndSet(null, connection) || closed) {
                connection.close();
            }
            return result;
        } catch (RuntimeException e) {
            connection.close();
            throw e;
        }
    }

    private SourceConnection open() {
        try {
            return new SourceConnection(url, engine.connect(vertx, url));
        } catch (UserError | IllegalArgumentException | VertxException e) {
            throw new SourceFailure("Cannot connect to the source " + url + " with these options: " + e.getMessage());
        }
    }

    @Override
    public void close() {
        closed = true;
        SourceConnection connection = idle.getAndSet(null);
        if (connection != null) {
            connection.close();
        }
    }
}
