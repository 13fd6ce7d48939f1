package dev.stichtag.files;

import static java.util.Objects.requireNonNull;

import dev.stichtag.files.csv.CsvTable;
import dev.stichtag.files.csv.MySqlOutfile;
import dev.stichtag.files.csv.TextFile;
import dev.stichtag.files.parquet.ParquetTable;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Values;
import dev.stichtag.value.Words;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A file of either format, read once from first row to last. Not for use by several threads at once. */
public final class TableReader implements AutoCloseable {
    private final TableFile table;
    private final ReadOptions options;
    private final TableFile.Rows rows;
    private final Map<Integer, TimeColumn> timeColumns = new HashMap<>();
    private final Map<Integer, NumberColumn> numberColumns = new HashMap<>();

    private TableReader(TableFile table, ReadOptions options) {
        this.table = table;
        this.options = options;
        this.rows = table.rows();
    }

    /**
     * Opens a file, whose first bytes give its format. A CSV file is checked to its end, so that a broken row is
     * refused before any work is done.
     *
     * @param wantedColumns names that tell a CSV file's header from the title rows above it, and so its separator; they
     *     need not all be present
     * @throws TableFileException if the file is missing, malformed or over a limit
     */
    public static TableReader open(Path file, List<String> wantedColumns, ReadOptions options) {
        TableFile table = FileSignature.formatOf(file) == FileFormat.PARQUET
                ? ParquetTable.open(file)
                : CsvTable.open(new TextFile(file, options.encoding(), bytes -> bytes), wantedColumns);
        return new TableReader(table, options);
    }

    /** As {@link #open}, for a {@link MySqlOutfile}. The cells of the binary columns are given in base64. */
    public static TableReader openOutfile(
            Path file, List<String> wantedColumns, List<String> binaryColumns, ReadOptions options) {
        if (FileSignature.formatOf(file) != FileFormat.CSV) {
            throw new TableFileException("The file is Parquet, which has no escapes. Leave out --escapes.");
        }
        TextFile text = new TextFile(file, options.encoding(), bytes -> new MySqlOutfile(bytes, binaryColumns));
        return new TableReader(CsvTable.open(text, wantedColumns), options);
    }

    /** Another reader of the same file, from its first row. The file is not checked again. */
    public TableReader again() {
        return new TableReader(table, options);
    }

    public FileFormat format() {
        return table.format();
    }

    /** The columns, named as in the file. Those of a CSV file are all text. */
    public List<Field> fields() {
        return table.fields();
    }

    /** What a refusal has found, where a column is missing. */
    public String describeColumns() {
        return "the columns "
                + Words.printable(fields().stream().map(Field::name).toList().toString());
    }

    /**
     * The position of the column with this exact name, or else of the one that differs from it only in case, in
     * surrounding blanks, or in spaces for underscores.
     *
     * @throws TableFileException if there is none, or several
     */
    public int column(String name) {
        return ColumnNames.find(fields(), name);
    }

    /** Whether at least one column matches this name, by the rules of {@link #column}. */
    public boolean has(String name) {
        return !ColumnNames.matching(fields(), name).isEmpty();
    }

    public long rowCount() {
        return table.rowCount();
    }

    /** The next row, or null after the last. */
    public @Nullable FileRow next() {
        return rows.next();
    }

    /**
     * Reads a cell as an instant.
     *
     * @throws TableFileException if it is empty, is no time, or could mean more than one instant
     */
    public Instant instant(FileRow line, int column) {
        return timeColumn(column).instant(line);
    }

    /**
     * A cell that is not null, as {@link Values#parse} takes it: a number with a decimal point and no grouping, and a
     * time in ISO-8601. Any other is given as it is.
     *
     * @throws TableFileException if it could mean two values
     */
    public String value(FileRow line, int column, ColumnType type) {
        String cell = requireNonNull(line.cells().get(column));
        if (type.isNumber()) {
            return numberColumns
                    .computeIfAbsent(column, position -> new NumberColumn(table, position, options.decimalMark()))
                    .number(line, cell);
        }
        try {
            return type.isMoment() ? Values.parse(type, cell) : cell;
        } catch (BadValue e) {
            return type.kind() == ColumnType.Kind.INSTANT
                    ? instant(line, column).toString()
                    : timeColumn(column).localTime(line).toString();
        }
    }

    /**
     * Checks a cell that is an id.
     *
     * @param numeric whether it will be read as a number, and not as text
     * @throws TableFileException if a spreadsheet or a float may have rounded it
     */
    public void requireAllDigits(FileRow line, int column, boolean numeric) {
        LostDigits.refuse(table, line, column, numeric);
    }

    private TimeColumn timeColumn(int column) {
        return timeColumns.computeIfAbsent(column, position -> new TimeColumn(table, position, options));
    }

    @Override
    public void close() {
        rows.close();
    }
}
