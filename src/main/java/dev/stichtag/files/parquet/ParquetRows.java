package dev.stichtag.files.parquet;

import dev.stichtag.files.FileFormat;
import dev.stichtag.files.FileRow;
import dev.stichtag.files.Limits;
import dev.stichtag.files.TableFile;
import dev.stichtag.files.TableFileException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.commons.io.function.Uncheck;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.impl.ColumnReadStoreImpl;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.api.Converter;
import org.apache.parquet.io.api.GroupConverter;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** One pass over some columns of a Parquet file. It holds one row group, still compressed, and a page per column. */
public final class ParquetRows implements TableFile.Rows {
    private final ParquetFileReader file;
    private final List<ColumnDecoder> columns;
    private final MessageType schema;
    private final List<ColumnReader> readers = new ArrayList<>();
    private @Nullable PageReadStore rowGroup;
    private long rowsLeftInGroup;
    private long row;

    ParquetRows(Path path, List<ColumnDecoder> columns) {
        this.columns = columns;
        this.schema = new MessageType(
                "labels", columns.stream().<Type>map(ColumnDecoder::type).toList());
        try {
            this.file = openFile(path);
        } catch (IOException e) {
            throw unreadable(e);
        }
        file.setRequestedSchema(schema);
    }

    public static ParquetFileReader openFile(Path path) throws IOException {
        ParquetReadOptions options = ParquetReadOptions.builder(new PlainParquetConfiguration())
                .withCodecFactory(new PageCodecs())
                .usePageChecksumVerification()
                .build();
        return ParquetFileReader.open(new LocalInputFile(path), options);
    }

    /** The library meets damage with runtime exceptions of many kinds, and all mean the same to a user. */
    static TableFileException unreadable(Exception cause) {
        if (cause instanceof TableFileException refusal) {
            return refusal;
        }
        return new TableFileException(
                "The file starts as Parquet does, but is damaged, cut short or encrypted. Write or copy it again.",
                cause);
    }

    @Override
    public @Nullable FileRow next() {
        try {
            while (rowsLeftInGroup <= 0) {
                if (!nextRowGroup()) {
                    return null;
                }
            }
            rowsLeftInGroup--;
            row++;
            return new FileRow(row, cells(), FileFormat.PARQUET);
        } catch (IOException | RuntimeException e) {
            throw unreadable(e);
        }
    }

    @Override
    public void close() {
        releaseRowGroup();
        Uncheck.run(file::close);
    }

    private List<@Nullable String> cells() {
        List<@Nullable String> cells = new ArrayList<>(columns.size());
        long characters = 0;
        for (int column = 0; column < columns.size(); column++) {
            ColumnReader reader = readers.get(column);
            boolean present =
                    reader.getCurrentDefinitionLevel() == reader.getDescriptor().getMaxDefinitionLevel();
            String cell = present ? columns.get(column).text().apply(reader) : null;
            reader.consume();
            cells.add(cell);
            characters += cell == null ? 0 : cell.length();
            if (characters > Limits.ROW_CHARACTERS) {
                throw new TableFileException("row " + row + " has more than " + Limits.ROW_CHARACTERS
                        + " characters, which is the limit. Drop its longest columns.");
            }
        }
        return Collections.unmodifiableList(cells);
    }

    private boolean nextRowGroup() throws IOException {
        releaseRowGroup();
        PageReadStore pages = file.readNextRowGroup();
        if (pages == null) {
            return false;
        }
        rowGroup = pages;
        rowsLeftInGroup = pages.getRowCount();
        ColumnReadStoreImpl store = new ColumnReadStoreImpl(
                pages, new NoRecords(), schema, file.getFileMetaData().getCreatedBy());
        schema.getColumns().forEach(column -> readers.add(store.getColumnReader(column)));
        return true;
    }

    private void releaseRowGroup() {
        readers.clear();
        if (rowGroup != null) {
            rowGroup.close();
            rowGroup = null;
        }
    }

    /** The column store asks for a converter, but calls it only to assemble records, and values are pulled instead. */
    private static final class NoRecords extends GroupConverter {
        @Override
        public Converter getConverter(int field) {
            return new PrimitiveConverter() {};
        }

        @Override
        public void start() {
            // No record is assembled.
        }

        @Override
        public void end() {
            // No record is assembled.
        }
    }
}
