package dev.stichtag.tabular;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A file whose columns are known, and whose rows can be read any number of times. */
sealed interface Table permits CsvTable, ParquetTable {
    FileFormat format();

    List<Field> fields();

    long rowCount();

    Rows rows();

    /** One pass over a table. */
    interface Rows extends AutoCloseable {
        @Nullable
        Line next();

        @Override
        void close();
    }
}
