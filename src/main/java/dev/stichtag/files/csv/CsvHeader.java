package dev.stichtag.files.csv;

import dev.stichtag.files.ColumnNames;
import dev.stichtag.files.FileRow;
import dev.stichtag.files.Limits;
import dev.stichtag.files.TableFileException;
import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Where a CSV file's table starts, and what separates its cells.
 *
 * @param offset the characters before the header
 * @param padded whether a space follows every separator, so that spaces around a cell are layout and not data
 * @param names the header's cells, with a blank one as empty text
 */
record CsvHeader(long line, int offset, char separator, boolean padded, List<String> names) {
    private static final String SEPARATORS = ",;\t|";
    private static final int SEARCHED_CHARACTERS = 1 << 20;
    private static final Pattern DECLARED_SEPARATOR =
            Pattern.compile("\"?sep=([^\"\r\n])\"?[,;\t ]*(?:\r\n?|\n)", Pattern.CASE_INSENSITIVE);
    private static final Pattern LINE_BREAK = Pattern.compile("\r\n?|\n");

    /** Takes the first line that has the most wanted names; failing that, the first that looks like a table's row. */
    static CsvHeader find(TextFile file, List<String> wantedColumns) throws IOException {
        Set<String> wanted = wantedColumns.stream().map(ColumnNames::loosely).collect(Collectors.toSet());
        String start = start(file);
        Matcher declared = DECLARED_SEPARATOR.matcher(start);
        boolean isDeclared = declared.lookingAt();
        String separators = isDeclared ? declared.group(1) : SEPARATORS;
        Matcher lineBreak = LINE_BREAK.matcher(start);
        CsvHeader best = null;
        int offset = isDeclared ? declared.end() : 0;
        for (int line = isDeclared ? 2 : 1; line <= Limits.LINES_ABOVE_HEADER + 1; line++) {
            for (int i = 0; i < separators.length(); i++) {
                CsvHeader candidate = read(start, line, offset, separators.charAt(i));
                if (candidate != null && (best == null || candidate.beats(best, wanted))) {
                    best = candidate;
                }
            }
            if (!lineBreak.find(offset)) {
                break;
            }
            offset = lineBreak.end();
        }
        if (best == null) {
            throw new TableFileException("The file has no header. Start it with a line of column names.");
        }
        return best;
    }

    /** The records from the header on. */
    CsvRecords records(TextFile file) throws IOException {
        Reader text = file.open();
        try {
            if (text.skip(offset) != offset) {
                throw new IOException("it changed while being read");
            }
            return new CsvRecords(text, separator, padded, line);
        } catch (IOException e) {
            text.close();
            throw e;
        }
    }

    /** The cells that a row must have: as far as the last column with a name. */
    int namedWidth() {
        int width = names.size();
        while (names.get(width - 1).isEmpty()) {
            width--;
        }
        return width;
    }

    private boolean beats(CsvHeader earlier, Set<String> wanted) {
        long found = found(wanted);
        long foundEarlier = earlier.found(wanted);
        if (found != foundEarlier) {
            return found > foundEarlier;
        }
        boolean earlierIsTitle = found == 0 && earlier.named() == 1;
        return (line == earlier.line || earlierIsTitle) && named() > earlier.named();
    }

    private long found(Set<String> wanted) {
        return names.stream()
                .limit(Limits.COLUMNS)
                .map(ColumnNames::loosely)
                .filter(wanted::contains)
                .distinct()
                .count();
    }

    private boolean looksPadded() {
        int width = namedWidth();
        return width > 1 && names.subList(1, width).stream().allMatch(name -> name.startsWith(" "));
    }

    private long named() {
        return names.stream().filter(name -> !name.isEmpty()).count();
    }

    /** Reads each line on its own terms, since a title need not be valid CSV. */
    private static @Nullable CsvHeader read(String start, int line, int offset, char separator) throws IOException {
        CsvHeader verbatim = read(start, line, offset, separator, false);
        return verbatim != null && verbatim.looksPadded() ? read(start, line, offset, separator, true) : verbatim;
    }

    private static @Nullable CsvHeader read(String start, int line, int offset, char separator, boolean padded)
            throws IOException {
        Reader text = new StringReader(start);
        text.skip(offset);
        try (CsvRecords records = new CsvRecords(text, separator, padded, line)) {
            FileRow first = records.next();
            if (first == null) {
                return null;
            }
            List<String> names = new ArrayList<>();
            for (String cell : first.cells()) {
                names.add(cell == null || CsvRecords.isBlank(cell) ? "" : cell);
            }
            CsvHeader header = new CsvHeader(line, offset, separator, padded, names);
            return header.named() == 0 ? null : header;
        } catch (TableFileException e) {
            return null;
        }
    }

    private static String start(TextFile file) throws IOException {
        char[] start = new char[SEARCHED_CHARACTERS];
        String text;
        try (Reader reader = file.open()) {
            text = new String(start, 0, IOUtils.read(reader, start));
        }
        int zero = text.indexOf('\0');
        if (zero >= 0) {
            throw TextFile.notText(text.substring(0, zero + 1).lines().count(), "text in " + file.unmarked());
        }
        return text;
    }
}
