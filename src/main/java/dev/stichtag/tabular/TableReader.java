package dev.stichtag.tabular;

import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A label file, read once from first row to last. Not for use by several threads at once. */
public interface TableReader extends AutoCloseable {
    /**
     * Opens a file, whose first bytes give its format. A CSV file is checked to its end, so that a broken row is
     * refused before any work is done.
     *
     * @param wantedColumns names that tell a CSV file's header from the title rows above it, and so its separator; they
     *     need not all be present
     * @throws TabularException if the file is missing, malformed or over a limit
     */
    static TableReader open(Path file, List<String> wantedColumns, ReadOptions options) {
        Table table = FileSignature.formatOf(file) == FileFormat.PARQUET
                ? ParquetTable.open(file)
                : CsvTable.open(file, wantedColumns);
        return new LabelFile(table, options);
    }

    /** Another reader of the same file, from its first row. The file is not checked again. */
    TableReader again();

    FileFormat format();

    /** The columns, named as in the file. Those of a CSV file are all text. */
    List<Field> fields();

    /**
     * The position of the column with this exact name, or else of the one that differs from it only in case, in
     * surrounding blanks, or in spaces for underscores.
     *
     * @throws TabularException if there is none, or several
     */
    int column(String name);

    /** Whether at least one column matches this name, by the rules of {@link #column}. */
    boolean has(String name);

    long rowCount();

    /** The next label, or null after the last. */
    @Nullable
    Line next();

    /**
     * Reads a cell as a label's time.
     *
     * @throws TabularException if it is empty, is no time, or could mean more than one instant
     */
    Instant instant(Line line, int column);

    /**
     * Reads a cell as a date and time that belong to no zone.
     *
     * @throws TabularException if it is empty, is no time, or names a zone
     */
    LocalDateTime localTime(Line line, int column);

    @Override
    void close();
}
