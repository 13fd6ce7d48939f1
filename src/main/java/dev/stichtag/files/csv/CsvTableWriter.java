package dev.stichtag.files.csv;

import dev.stichtag.files.ColumnNames;
import dev.stichtag.files.Field;
import dev.stichtag.files.Field.Kind;
import dev.stichtag.files.TableWriter;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.QuoteMode;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;

/** Writes RFC 4180 in UTF-8. Null is an empty cell, and empty text is a pair of quotes. */
public final class CsvTableWriter implements TableWriter {
    private static final CSVFormat PLAIN = CSVFormat.RFC4180;
    private static final CSVFormat QUOTED =
            PLAIN.builder().setQuoteMode(QuoteMode.ALL).get();
    private static final String FORMULA_STARTS = "=+-@\t\r";
    private static final Pattern SIGNED_NUMBER =
            Pattern.compile("[+-](?:[\\d.,]*+(?:e[+-]?\\d++)?%?|inf|infinity)", Pattern.CASE_INSENSITIVE);

    private final Writer out;
    private final List<Field> fields;
    private final StringBuilder line = new StringBuilder();

    public CsvTableWriter(OutputStream out, List<Field> fields) {
        this.out = new BufferedWriter(new OutputStreamWriter(out, StandardCharsets.UTF_8));
        this.fields = List.copyOf(fields);
        List<@Nullable String> names = new ArrayList<>();
        for (Field field : fields) {
            names.add(field.name().isEmpty() ? null : field.name());
        }
        print(names, true);
    }

    @Override
    public void write(List<@Nullable String> cells) {
        ColumnNames.requireOneCellEach(fields, cells);
        print(cells, false);
    }

    @Override
    public void close() {
        Uncheck.run(out::flush);
    }

    private void print(List<@Nullable String> cells, boolean header) {
        try {
            for (int column = 0; column < cells.size(); column++) {
                String cell = cells.get(column);
                if (cell != null && (header || fields.get(column).kind() == Kind.TEXT) && isFormula(cell)) {
                    cell = "'" + cell;
                }
                CSVFormat format = cell != null && needsQuotes(cell) ? QUOTED : PLAIN;
                format.print(cell, line, column == 0);
            }
            PLAIN.println(line);
            out.append(line);
            line.setLength(0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Beyond what RFC 4180 asks for: a spreadsheet may split on semicolons and tabs as well. */
    private static boolean needsQuotes(String cell) {
        return cell.isEmpty() || cell.indexOf(';') >= 0 || cell.indexOf('\t') >= 0;
    }

    private static boolean isFormula(String cell) {
        return !cell.isEmpty()
                && FORMULA_STARTS.indexOf(cell.charAt(0)) >= 0
                && !SIGNED_NUMBER.matcher(cell).matches();
    }
}
