package dev.stichtag.source.database;

import dev.stichtag.source.database.TableShape.Field;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads SQL Server's Change Tracking of one table. No test runs this against a server. */
public final class TrackedChanges {
    private final SourceDatabase database;
    private final Engine engine;
    private final TableShape shape;

    /** The versions from which changes can be asked for, both included. */
    public record Versions(long oldest, long current) {
        /** An older one was cleaned up or truncated away. A newer one is from before a restore. */
        public boolean include(long version) {
            return oldest <= version && version <= current;
        }
    }

    /** The statement for one page, and what reads its rows. */
    static final class Query {
        private final Select select;
        private final Map<String, Function<Row, @Nullable String>> key = new LinkedHashMap<>();
        private final int gone;
        private final Function<Row, List<String>> place;
        private final int limit;

        Query(Engine engine, TableShape shape, long version, List<String> after, int limit) {
            this.limit = limit;
            select = new Select(engine, shape);
            List<Field> fields = shape.primaryKey().stream().map(shape::require).toList();
            StringJoiner join = new StringJoiner(" AND ");
            for (Field field : fields) {
                ColumnText text = engine.text(field, select.column("c", field));
                int position = select.also(text.sql());
                key.put(field.name(), row -> text.read(row, position));
                join.add(select.column("t", field) + " = " + select.column("c", field));
            }
            // CHANGETABLE takes a bigint literal or variable, and every parameter of ours is text.
            select.from("CHANGETABLE(CHANGES %1$s, %2$d) c LEFT JOIN %1$s t ON %3$s"
                    .formatted(engine.from(shape), version, join));
            // The join decides, and not the tracked operation: the row may have changed again since.
            gone = select.also("IIF(" + select.column("t", fields.get(0)) + " IS NULL, 1, 0)");
            place = select.page("c", fields, after, limit);
        }

        Select select() {
            return select;
        }

        RowPage read(List<Row> rows, long readMicros) {
            List<Map<String, @Nullable String>> present = new ArrayList<>();
            List<Map<String, @Nullable String>> absent = new ArrayList<>();
            for (Row row : rows) {
                if (row.getInteger(gone) == 0) {
                    present.add(select.values(row));
                } else {
                    Map<String, @Nullable String> parts = new LinkedHashMap<>();
                    key.forEach((name, part) -> parts.put(name, part.apply(row)));
                    absent.add(parts);
                }
            }
            return new RowPage(
                    present, absent, rows.size() < limit ? List.of() : place.apply(rows.get(limit - 1)), readMicros);
        }
    }

    TrackedChanges(SourceDatabase database, Engine engine, TableShape shape) {
        this.database = database;
        this.engine = engine;
        this.shape = shape;
    }

    /** @throws SourceFailure also if the table is not tracked */
    public Versions versions() {
        String table = engine.from(shape);
        Row row = database.read(connection -> connection.rows(
                        "SELECT CHANGE_TRACKING_MIN_VALID_VERSION(OBJECT_ID(@p1)), CHANGE_TRACKING_CURRENT_VERSION()",
                        List.of(table)))
                .get(0);
        if (row.getLong(0) == null || row.getLong(1) == null) {
            throw new SourceFailure(
                    "The changes of " + shape.physicalName() + " are not tracked, or its user may not see them."
                            + " Set CHANGE_TRACKING = ON for the database, run ALTER TABLE " + table
                            + " ENABLE CHANGE_TRACKING, and grant VIEW CHANGE TRACKING");
        }
        return new Versions(row.getLong(0), row.getLong(1));
    }

    /** The rows that changed after a version, as they are now. Complete only if {@link #versions} includes it afterwards. */
    public RowPage after(long version, List<String> place, int rows) {
        Query query = new Query(engine, shape, version, place, rows);
        return database.read(connection -> query.read(query.select().run(connection), engine.clockMicros(connection)));
    }
}
