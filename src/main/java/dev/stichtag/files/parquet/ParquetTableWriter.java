package dev.stichtag.files.parquet;

import dev.stichtag.files.CellException;
import dev.stichtag.files.ColumnNames;
import dev.stichtag.files.Field;
import dev.stichtag.files.Limits;
import dev.stichtag.files.TableFileException;
import dev.stichtag.files.TableWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.commons.io.function.Uncheck;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/** Writes Parquet in row groups small enough to hold in memory, each sent on as soon as it is full. */
public final class ParquetTableWriter implements TableWriter {
    public static final int ROW_GROUP_ROWS = 100_000;

    private static final int ROW_GROUP_BYTES = 16 * Limits.MEBIBYTE;

    private final ParquetProperties properties = ParquetProperties.builder().build();
    private final List<Field> fields;
    private final Map<String, String> metadata;
    private final List<ColumnEncoder> encoders;
    private final MessageType schema;
    private final ParquetFileWriter file;
    private @Nullable RowGroup rowGroup;
    private long rowsWritten;
    private boolean closed;

    public ParquetTableWriter(OutputStream out, List<Field> fields, Map<String, String> metadata) {
        this.fields = List.copyOf(fields);
        this.metadata = new TreeMap<>(metadata);
        this.encoders = encoders(fields);
        this.schema = new MessageType(
                "training_set", encoders.stream().<Type>map(ColumnEncoder::type).toList());
        try {
            this.file = new ParquetFileWriter(
                    new StreamedFile(out), schema, ParquetFileWriter.Mode.CREATE, ROW_GROUP_BYTES, 0, null, properties);
            file.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A Parquet column needs a name, so one with none gets what pandas would call it. */
    private static List<ColumnEncoder> encoders(List<Field> fields) {
        Set<String> taken = fields.stream().map(Field::name).collect(Collectors.toSet());
        List<ColumnEncoder> encoders = new ArrayList<>();
        for (Field field : fields) {
            String name = field.name();
            if (name.isEmpty()) {
                String unnamed = "Unnamed: " + encoders.size();
                name = unnamed;
                for (int suffix = 1; taken.contains(name); suffix++) {
                    name = unnamed + "." + suffix;
                }
            }
            encoders.add(ColumnEncoder.of(name, field));
        }
        return encoders;
    }

    @Override
    public void write(List<@Nullable String> cells) {
        ColumnNames.requireOneCellEach(fields, cells);
        List<ColumnEncoder.Value> values = new ArrayList<>(cells.size());
        long bytes = 0;
        for (int column = 0; column < cells.size(); column++) {
            String cell = cells.get(column);
            values.add(encode(column, cell));
            bytes += Long.BYTES + (cell == null ? 0 : cell.length());
        }
        if (rowGroup == null) {
            rowGroup = new RowGroup();
        }
        rowGroup.add(values, bytes);
        rowsWritten++;
        if (rowGroup.isFull()) {
            sendRowGroup();
        }
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        sendRowGroup();
        Uncheck.run(() -> file.end(metadata));
    }

    private ColumnEncoder.Value encode(int column, @Nullable String cell) {
        try {
            return encoders.get(column).encode(cell);
        } catch (CellException e) {
            throw TableFileException.inCell(
                    "row " + (rowsWritten + 1) + " of the training set",
                    fields.get(column).name(),
                    String.valueOf(cell),
                    e);
        }
    }

    private void sendRowGroup() {
        RowGroup full = rowGroup;
        rowGroup = null;
        try {
            if (full != null) {
                full.send();
            }
        } catch (IOException e) {
            // A file with a hole in it must not get the footer that makes it look whole.
            closed = true;
            throw new UncheckedIOException(e);
        }
    }

    /** The rows not yet sent. */
    private final class RowGroup {
        private final ColumnChunkPageWriteStore pages = new ColumnChunkPageWriteStore(
                new PageCodecs().getCompressor(CompressionCodecName.SNAPPY),
                schema,
                properties.getAllocator(),
                properties.getColumnIndexTruncateLength());
        private final ColumnWriteStore store = properties.newColumnWriteStore(schema, pages);
        private final List<ColumnWriter> columns =
                schema.getColumns().stream().map(store::getColumnWriter).toList();
        private long rows;
        private long bytes;

        void add(List<ColumnEncoder.Value> values, long rowBytes) {
            for (int column = 0; column < values.size(); column++) {
                values.get(column).addTo(columns.get(column));
            }
            store.endRecord();
            rows++;
            bytes += rowBytes;
        }

        boolean isFull() {
            return rows >= ROW_GROUP_ROWS || bytes >= ROW_GROUP_BYTES;
        }

        void send() throws IOException {
            try (pages;
                    store) {
                file.startBlock(rows);
                store.flush();
                pages.flushToFileWriter(file);
                file.endBlock();
            }
        }
    }
}
