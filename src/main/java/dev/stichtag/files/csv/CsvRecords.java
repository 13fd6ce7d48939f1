package dev.stichtag.files.csv;

import dev.stichtag.files.FileFormat;
import dev.stichtag.files.FileRow;
import dev.stichtag.files.Limits;
import dev.stichtag.files.TableFile;
import dev.stichtag.files.TableFileException;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Objects;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.csv.QuoteMode;
import org.apache.commons.io.function.Uncheck;
import org.apache.commons.io.input.ProxyReader;
import org.jspecify.annotations.Nullable;

/** The records of CSV text as they stand, each with its line, and none longer than the limit. */
final class CsvRecords implements TableFile.Rows {
    /** The quote mode makes the parser tell an empty cell, which is null, from a quoted one, which is empty text. */
    private static final CSVFormat FORMAT =
            CSVFormat.RFC4180.builder().setQuoteMode(QuoteMode.ALL_NON_NULL).get();

    /** More than the parser reads ahead, so that a row within the limit is never refused. */
    private static final int READ_AHEAD_CHARACTERS = 1 << 16;

    private final CSVParser parser;
    private final Iterator<CSVRecord> records;
    private final long firstLine;
    private long line;
    private long rowCharacters;

    CsvRecords(Reader text, char separator, boolean padded, long firstLine) throws IOException {
        this.firstLine = firstLine;
        this.parser = FORMAT.builder()
                .setDelimiter(separator)
                .setIgnoreSurroundingSpaces(padded)
                .get()
                .parse(new Metered(text));
        this.records = parser.iterator();
    }

    /** Whether a cell shows nothing. Old Windows programs end a file with Ctrl-Z. */
    static boolean isBlank(@Nullable String cell) {
        return cell == null || cell.isBlank() || "\032".equals(cell);
    }

    @Override
    public @Nullable FileRow next() {
        line = firstLine + parser.getCurrentLineNumber();
        rowCharacters = 0;
        try {
            return records.hasNext()
                    ? new FileRow(line, Arrays.asList(records.next().values()), FileFormat.CSV)
                    : null;
        } catch (UncheckedIOException e) {
            if (e.getCause() instanceof CSVException) {
                throw new TableFileException(
                        "line " + line + " has a quote that is not closed, or text after a closing quote. "
                                + "Close the quote, and write a quote inside a cell as two (\"\").",
                        e);
            }
            throw TextFile.unreadable(Objects.requireNonNull(e.getCause()));
        }
    }

    @Override
    public void close() {
        Uncheck.run(parser::close);
    }

    /** Counts what the parser takes for one record, which it would otherwise collect until memory runs out. */
    private final class Metered extends ProxyReader {
        Metered(Reader text) {
            super(text);
        }

        @Override
        protected void afterRead(int count) {
            rowCharacters += count;
            if (rowCharacters > Limits.ROW_CHARACTERS + READ_AHEAD_CHARACTERS) {
                throw new TableFileException("line " + line + " starts a row of more than " + Limits.ROW_CHARACTERS
                        + " characters, which is the limit. Look there for a quote that is not closed.");
            }
        }
    }
}
