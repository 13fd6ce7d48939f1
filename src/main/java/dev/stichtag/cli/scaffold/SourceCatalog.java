package dev.stichtag.cli.scaffold;

import dev.stichtag.source.database.ReplicationInfo;
import dev.stichtag.source.database.SourceDatabase;
import dev.stichtag.source.database.SourceFailure;
import dev.stichtag.source.database.SourceLog;
import dev.stichtag.source.database.TableShape;
import dev.stichtag.source.debezium.ConnectorSettings;
import dev.stichtag.store.DatabaseUrl;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.vertx.core.Vertx;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Learns a source's tables from its catalog, as its connector would send them. No row is read. */
public final class SourceCatalog {
    private SourceCatalog() {}

    /**
     * @param setting where the address came from, for the error
     * @param wanted of the physical names
     * @param progress hears how many of how many tables are done
     */
    public static SourceSchema survey(
            String url, String setting, Predicate<String> wanted, BiConsumer<Integer, Integer> progress) {
        Dialect dialect =
                Objects.requireNonNullElse(Dialect.ofConnector(url.replaceFirst("(?s):.*", "")), Dialect.POSTGRES);
        DatabaseUrl address = DatabaseUrl.parse(url, setting, dialect);
        // A MySQL server shows the tables of all its databases.
        String prefix = dialect == Dialect.MYSQL && !address.database().isEmpty() ? address.database() + "." : "";
        List<TableSchema> shapes = new ArrayList<>();
        Map<String, String> connector = connectorAddress(address, dialect);
        ask(url, new ConnectorSettings(dialect, Map.of()), database -> {
            if (database.isMariaDb()) {
                connector.putAll(SuggestedConnector.MARIADB);
            }
            List<String> names = database.tables().stream()
                    .filter(name -> name.startsWith(prefix) && wanted.test(name))
                    .toList();
            for (String name : names) {
                progress.accept(shapes.size(), names.size());
                TableShape table = database.describe(name);
                if (table != null) {
                    shapes.add(shape(table, database.replication(table), dialect));
                }
            }
            return shapes;
        });
        return new SourceSchema(dialect, null, Set.of(), connector, shapes, List.of());
    }

    /** What a source lacks for these tables to be captured. */
    public static List<SourceLog.Missing> missingForCapture(
            String url, ConnectorSettings wire, List<String> physicalNames) {
        return ask(url, wire, database -> database.log().missing(database.require(physicalNames)));
    }

    /** Connects for one question of a command. */
    public static <T extends @Nullable Object> T ask(
            String url, ConnectorSettings wire, Function<SourceDatabase, T> question) {
        Vertx vertx = Vertx.vertx();
        try (SourceDatabase database = SourceDatabase.connect(vertx, wire, url)) {
            return question.apply(database);
        } catch (SourceFailure e) {
            throw UserError.unavailable(
                    "source_unavailable",
                    "to read the tables of " + DatabaseUrl.parse(url, "the source's url", wire.dialect()),
                    "a failure",
                    e.reason());
        } finally {
            vertx.close().toCompletionStage().toCompletableFuture().join();
        }
    }

    private static TableSchema shape(TableShape table, ReplicationInfo replication, Dialect dialect) {
        List<TableSchema.Field> fields = new ArrayList<>();
        List<String> warnings = new ArrayList<>();
        String name = Words.printable(table.physicalName());
        for (TableShape.Field column : table.columns()) {
            if (column.generated() && dialect == Dialect.POSTGRES) {
                warnings.add(name + "." + Words.printable(column.name())
                        + " is left out: PostgreSQL's log does not hold generated columns.");
            } else {
                fields.add(new TableSchema.Field(
                        column.name(), column.contractType(), column.collation(), column.nullable()));
            }
        }
        return new TableSchema(table.physicalName(), fields, table.primaryKey(), replication, warnings);
    }

    private static Map<String, String> connectorAddress(DatabaseUrl address, Dialect dialect) {
        Map<String, String> settings = new HashMap<>(Map.of(
                "database.hostname", address.host(),
                "database.port", Integer.toString(address.port()),
                "database.user", address.user()));
        if (!address.database().isEmpty()) {
            settings.put(
                    switch (dialect) {
                        case POSTGRES -> "database.dbname";
                        case MYSQL -> "database.include.list";
                        case SQLSERVER -> "database.names";
                    },
                    address.database());
        }
        return settings;
    }
}
