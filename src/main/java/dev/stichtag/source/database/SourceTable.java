package dev.stichtag.source.database;

import dev.stichtag.project.contract.Contract;
import dev.stichtag.source.database.TableShape.Field;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Dialect;
import io.vertx.sqlclient.Row;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a live table in pages. Each is a short transaction of its own, and a place outlives the connection. */
public final class SourceTable {
    /** Earlier values stand for "never": zero dates, the epoch, {@code -infinity}. */
    private static final LocalDateTime EARLIEST = LocalDateTime.of(1970, 1, 2, 0, 0);

    private static final DateTimeFormatter MOMENT =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);

    /** SQL Server takes 2,100 parameters in a statement. */
    private static final int MAX_PARAMETERS = 1000;

    private final SourceDatabase database;
    private final Engine engine;
    private final TableShape shape;
    private final List<Field> key;

    SourceTable(SourceDatabase database, Engine engine, TableShape shape, Contract contract) {
        this.database = database;
        this.engine = engine;
        this.shape = shape;
        key = contract.key().stream()
                .map(column -> shape.require(column.sourceName()))
                .toList();
    }

    public TableShape shape() {
        return shape;
    }

    /** The columns of the contract's key. */
    public List<Field> key() {
        return key;
    }

    public long clockMicros() {
        return database.clockMicros();
    }

    /** Any rows, in the order of the key. */
    public RowPage all(List<String> after, int rows) {
        return page(select(), key, after, rows);
    }

    /**
     * The rows whose column is at or after a time, in the order of that column and the key.
     *
     * @param from in UTC if the column has a zone. Null for any time
     */
    public RowPage changed(Field column, @Nullable LocalDateTime from, List<String> after, int rows) {
        Select select = select();
        LocalDateTime bound = from == null || from.isBefore(EARLIEST) ? EARLIEST : from;
        select.where(select.column("t", column) + " >= " + engine.keyValue(column, select.bind(MOMENT.format(bound))));
        return page(
                select,
                Stream.concat(Stream.of(column), key.stream()).distinct().toList(),
                after,
                rows);
    }

    /** The rows in which a column is null, in the order of the key. */
    public RowPage whereNull(Field column, List<String> after, int rows) {
        Select select = select();
        select.where(select.column("t", column) + " IS NULL");
        return page(select, key, after, rows);
    }

    /** The column's greatest value up to a time, both in UTC if it has a zone. Null if there is none. */
    public @Nullable LocalDateTime newest(Field column, LocalDateTime atMost) {
        String name = "t." + engine.quote(column.name());
        String sql = "SELECT " + engine.keyText(column, name) + " FROM " + engine.from(shape) + " t WHERE " + name
                + " BETWEEN "
                + engine.keyValue(column, engine.parameter(1)) + " AND " + engine.keyValue(column, engine.parameter(2))
                + " ORDER BY " + name + " DESC" + engine.limit(1);
        List<Row> rows = database.read(
                connection -> connection.rows(sql, List.of(MOMENT.format(EARLIEST), MOMENT.format(atMost))));
        return rows.isEmpty()
                ? null
                : LocalDateTime.parse(rows.get(0).getString(0).replace(' ', 'T').replace("+00", ""));
    }

    /** How many keys {@link #withKeys} takes. */
    public int maxKeys() {
        return MAX_PARAMETERS / key.size();
    }

    /** @param keys at least one, each as the canonical text of its parts */
    public RowPage withKeys(List<List<String>> keys) {
        Select select = select();
        StringJoiner any = new StringJoiner(" OR ", "(", ")");
        for (List<String> parts : keys) {
            StringJoiner all = new StringJoiner(" AND ");
            for (int i = 0; i < key.size(); i++) {
                Field field = key.get(i);
                all.add(select.column("t", field) + " = "
                        + engine.keyValue(field, select.bind(keyText(field, parts.get(i)))));
            }
            any.add(all.toString());
        }
        select.where(any.toString());
        return database.read(connection -> new RowPage(
                select.values(select.run(connection)), List.of(), List.of(), engine.clockMicros(connection)));
    }

    private static String keyText(Field field, String canonical) {
        if (field.columnType().kind() != ColumnType.Kind.BYTES) {
            return canonical;
        }
        return (field.dialect() == Dialect.POSTGRES ? "\\x" : "")
                + HexFormat.of().formatHex(Base64.getDecoder().decode(canonical));
    }

    /** SQL Server's record of the table's changes. */
    public TrackedChanges tracked() {
        return new TrackedChanges(database, engine, shape);
    }

    private Select select() {
        return new Select(engine, shape);
    }

    private RowPage page(Select select, List<Field> order, List<String> after, int limit) {
        Function<Row, List<String>> place = select.page("t", order, after, limit);
        return database.read(connection -> {
            List<Row> rows = select.run(connection);
            return new RowPage(
                    select.values(rows),
                    List.of(),
                    rows.size() < limit ? List.of() : place.apply(rows.get(limit - 1)),
                    engine.clockMicros(connection));
        });
    }
}
