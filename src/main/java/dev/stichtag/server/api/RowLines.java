package dev.stichtag.server.api;

import dev.stichtag.feature.training.TrainingSet;
import dev.stichtag.files.Field;
import dev.stichtag.files.TableWriter;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;

/** Writes a training set as JSON lines: a head with its fields, an array of texts for each row, and an end. */
final class RowLines implements TableWriter {
    private final OutputStream out;
    private final TrainingSet set;
    private long rows;

    RowLines(OutputStream out, TrainingSet set) {
        this.out = out;
        this.set = set;
        line(
                out,
                Fields.of("receipt", set.receipt().toString())
                        .and("rows", set.rowCount())
                        .and("fields", set.fields().stream().map(Field::toJson).toList()));
    }

    @Override
    public void write(List<@Nullable String> cells) {
        line(out, cells);
        rows++;
    }

    @Override
    public void close() {
        line(out, Fields.of("end", rows).and("unmatched", set.unmatched()).and("table_caveats", set.tableCaveats()));
        Uncheck.run(out::flush);
    }

    static void line(OutputStream out, Object value) {
        Uncheck.run(() -> out.write((Json.write(value) + "\n").getBytes(StandardCharsets.UTF_8)));
    }
}
