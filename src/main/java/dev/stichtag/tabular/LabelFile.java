package dev.stichtag.tabular;

import java.time.Instant;
import java.time.LocalDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A table of either format, read as labels. */
final class LabelFile implements TableReader {
    private final Table table;
    private final ReadOptions options;
    private final Table.Rows rows;
    private final Map<Integer, TimeColumn> timeColumns = new HashMap<>();

    LabelFile(Table table, ReadOptions options) {
        this.table = table;
        this.options = options;
        this.rows = table.rows();
    }

    @Override
    public TableReader again() {
        return new LabelFile(table, options);
    }

    @Override
    public FileFormat format() {
        return table.format();
    }

    @Override
    public List<Field> fields() {
        return table.fields();
    }

    @Override
    public int column(String name) {
        return Columns.find(fields(), name);
    }

    @Override
    public boolean has(String name) {
        return !Columns.matching(fields(), name).isEmpty();
    }

    @Override
    public long rowCount() {
        return table.rowCount();
    }

    @Override
    public @Nullable Line next() {
        return rows.next();
    }

    @Override
    public Instant instant(Line line, int column) {
        return timeColumn(column).instant(line);
    }

    @Override
    public LocalDateTime localTime(Line line, int column) {
        return timeColumn(column).localTime(line);
    }

    private TimeColumn timeColumn(int column) {
        return timeColumns.computeIfAbsent(column, position -> new TimeColumn(table, position, options));
    }

    @Override
    public void close() {
        rows.close();
    }
}
