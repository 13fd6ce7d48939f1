package dev.stichtag.ingest.imports;

import dev.stichtag.files.FileFormat;
import dev.stichtag.files.FileRow;
import dev.stichtag.files.TableReader;
import dev.stichtag.files.csv.MySqlOutfile;
import dev.stichtag.history.ImportedPeriod;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.contract.Validation;
import dev.stichtag.source.database.ExportFormat;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.nio.BufferUnderflowException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One pass over a history file, which gives its rows as their contract admits them. */
final class HistoryFile implements AutoCloseable {
    private static final long MAX_ROWS = 20_000_000;

    private static final int BATCH_ROWS = 2000;
    private static final int BATCH_CHARACTERS = 8 << 20;

    /** Spellings of "not yet" that are no time, or none in every zone. */
    private static final Pattern NO_END =
            Pattern.compile("(?i)|\\+?infinity|null|nat|\\\\N|9999-12-31.*|31.12.9999.*|12.31.9999.*");

    /** What database clients write for null. Only a text could be meant as it stands. */
    private static final Set<String> NULLS = Set.of("NULL", "\\N");

    private final TableReader reader;
    private final Contract contract;
    private final ImportOptions layout;
    private final Admitter admitter;
    private final long nowMicros;
    private final int fromColumn;
    private final int toColumn;
    private final boolean outfile;
    private final Map<String, ExportFormat> exports = new HashMap<>();

    /** The file's column for each of the table's that it has. */
    private final Map<Column, Integer> positions = new LinkedHashMap<>();

    /** Protects a row, given by the source's column names, and holds it to the contract. */
    interface Admitter {
        Validation admit(Map<String, @Nullable Object> row, long validFromMicros);
    }

    record Entry(long line, ImportedPeriod period) {
        /** Its version, and its end if it has one. */
        List<Change> changes(Contract contract) {
            Change version = period.version();
            if (period.untilMicros() == ImportedPeriod.OPEN) {
                return List.of(version);
            }
            Map<String, @Nullable String> key = new LinkedHashMap<>();
            contract.key()
                    .forEach(column -> key.put(column.slot(), version.values().get(column.slot())));
            long until = period.untilMicros();
            return List.of(
                    version,
                    new Change(version.key(), Op.DELETE, Origin.IMPORT, null, until, until, null, null, key, Set.of()));
        }

        /** It was replaced at the instant at which it was written. */
        boolean isEmpty() {
            return period.fromMicros() == period.untilMicros();
        }
    }

    /** @param dropped the columns that are never stored, so that the file need not have them */
    HistoryFile(
            Path file,
            Contract contract,
            Set<Column> dropped,
            ImportOptions layout,
            Admitter admitter,
            long nowMicros) {
        this.contract = contract;
        this.layout = layout;
        this.admitter = admitter;
        this.nowMicros = nowMicros;
        List<String> wanted = new ArrayList<>(List.of(layout.validFrom(), layout.validTo()));
        wanted.addAll(layout.columns().values());
        wanted.addAll(contract.columnNames());
        outfile = layout.escapes() == null
                ? contract.heading().dialect() == Dialect.MYSQL && MySqlOutfile.isOne(file)
                : layout.escapes() == ImportOptions.Escapes.BACKSLASH;
        reader = outfile
                ? TableReader.openOutfile(file, wanted, rawColumns(), layout.options())
                : TableReader.open(file, wanted, layout.options());
        try {
            if (reader.rowCount() > MAX_ROWS) {
                throw UserError.tooLarge(
                        "a file of up to " + MAX_ROWS + " rows", Long.toString(reader.rowCount()), "Split it.");
            }
            fromColumn = position(layout.validFrom(), "Name the column from which a version held with --valid-from.");
            toColumn = ImportOptions.NO_END.equalsIgnoreCase(layout.validTo())
                    ? -1
                    : position(
                            layout.validTo(),
                            "Name the column at which a version ended with --valid-to, or pass --valid-to none.");
            findColumns(dropped);
        } catch (RuntimeException e) {
            reader.close();
            throw e;
        }
    }

    /** By the names that the file may have for them. */
    private List<String> rawColumns() {
        Map<Column, String> renamed = renamed();
        return contract.columns().stream()
                .filter(column -> contract.heading().dialect() == Dialect.MYSQL && ExportFormat.isRaw(column))
                .flatMap(column -> renamed.containsKey(column)
                        ? Stream.of(renamed.get(column))
                        : Stream.of(column.name(), column.sourceName()))
                .toList();
    }

    private Map<Column, String> renamed() {
        Map<Column, String> names = new HashMap<>();
        layout.columns().forEach((name, inFile) -> names.put(column(name), inFile));
        return names;
    }

    private void findColumns(Set<Column> dropped) {
        Map<Column, String> renamed = renamed();
        Set<Column> unknown = new HashSet<>();
        layout.unknown().forEach(name -> unknown.add(column(name)));
        for (Column column : contract.columns()) {
            boolean key = contract.key().contains(column);
            String name = renamed.getOrDefault(
                    column,
                    !reader.has(column.name()) && reader.has(column.sourceName())
                            ? column.sourceName()
                            : column.name());
            if (key || !(unknown.contains(column) || (dropped.contains(column) && !reader.has(name)))) {
                positions.put(
                        column,
                        position(
                                name,
                                "Say which one it is with --column " + column.name() + "=<column>"
                                        + (key ? "." : ", or pass --unknown " + column.name() + ".")));
            }
        }
    }

    private Column column(String name) {
        Column column = contract.column(name);
        if (column == null) {
            throw UserError.invalid(
                    "unknown_column",
                    "a column of " + contract.table(),
                    UserError.quote(name),
                    Spelling.suggest(name, contract.columnNames()));
        }
        return column;
    }

    private int position(String name, String otherwise) {
        if (!reader.has(name)) {
            throw refusal("a column " + UserError.quote(name), reader.describeColumns(), otherwise);
        }
        return reader.column(name);
    }

    static UserError refusal(String expected, String found, String next) {
        return UserError.invalid("invalid_import", expected, found, next);
    }

    boolean hasEnds() {
        return toColumn >= 0;
    }

    long rowCount() {
        return reader.rowCount();
    }

    String place(long line) {
        return reader.format().place(line);
    }

    /** The file's columns of which nothing is stored. */
    List<String> ignoredColumns() {
        return IntStream.range(0, reader.fields().size())
                .filter(i -> i != fromColumn && i != toColumn && !positions.containsValue(i))
                .mapToObj(i -> reader.fields().get(i).name())
                .toList();
    }

    /** As many rows as go into one batch. None at the end. */
    List<Entry> next() {
        List<Entry> entries = new ArrayList<>();
        long characters = 0;
        while (entries.size() < BATCH_ROWS && characters < BATCH_CHARACTERS) {
            FileRow line = reader.next();
            if (line == null) {
                break;
            }
            entries.add(entry(line));
            for (String cell : line.cells()) {
                characters += cell == null ? 0 : cell.length();
            }
        }
        return entries;
    }

    private Entry entry(FileRow line) {
        long from = Math.max(Micros.START_OF_TIME, micros(reader.instant(line, fromColumn)));
        long until = until(line);
        if (from > nowMicros) {
            throw refusal(
                    "a valid-from in the past",
                    Micros.text(from) + " in " + line.place(),
                    "Give the time at which the version was written, not one from which it is to apply.");
        }
        if (until < from) {
            throw refusal(
                    "a version that ends after it starts",
                    Micros.text(from) + " to " + Micros.text(until) + " in " + line.place(),
                    "Correct the row, or check --valid-from and --valid-to.");
        }
        Fields row = new Fields();
        for (Column column : contract.columns()) {
            Integer position = positions.get(column);
            row.put(column.sourceName(), position == null ? Table.unknownValue() : value(line, position, column));
        }
        Validation verdict = admitter.admit(row, from);
        if (verdict instanceof Validation.Rejected rejected) {
            throw refusal(
                    "rows that version " + contract.version() + " of the contract of " + contract.table() + " admits",
                    "a fault in " + line.place(),
                    rejected.detail() + ".");
        }
        return new Entry(line.number(), new ImportedPeriod(((Validation.Admitted) verdict).change(), until));
    }

    /** An end that is still to come has not happened, and must not show in the latest rows. */
    private long until(FileRow line) {
        String cell = toColumn < 0 ? null : line.cells().get(toColumn);
        if (cell == null || NO_END.matcher(cell.strip()).matches()) {
            return ImportedPeriod.OPEN;
        }
        Instant written = reader.instant(line, toColumn);
        ImportOptions.Inclusive inclusive = Objects.requireNonNullElse(layout.inclusive(), ImportOptions.Inclusive.NO);
        long until = inclusive == ImportOptions.Inclusive.DAY
                ? micros(written.atZone(
                                Objects.requireNonNullElse(layout.options().zone(), ZoneOffset.UTC))
                        .plusDays(1)
                        .toInstant())
                : micros(written) + inclusive.micros();
        return until > nowMicros ? ImportedPeriod.OPEN : until;
    }

    /** Rounds up, so that no version shows before its time. */
    private static long micros(Instant instant) {
        return Micros.of(instant.plusNanos(999));
    }

    private @Nullable String value(FileRow line, int position, Column column) {
        ColumnType type = column.type();
        if (type.kind() == ColumnType.Kind.INTEGER
                || (type.kind() != ColumnType.Kind.FLOAT && contract.key().contains(column))) {
            reader.requireAllDigits(line, position, type.isNumber());
        }
        String cell = line.cells().get(position);
        if (cell == null || type.kind() == ColumnType.Kind.TEXT) {
            return cell;
        }
        ExportFormat export = exports.computeIfAbsent(
                column.name(),
                name -> ExportFormat.of(column, contract.heading().dialect(), outfile));
        if (reader.format() == FileFormat.CSV
                && ((cell.isBlank() && !export.emptyIsValue())
                        || (type.kind() != ColumnType.Kind.BYTES && !export.emptyIsValue() && NULLS.contains(cell)))) {
            return null;
        }
        String respelled;
        try {
            respelled = export.respell().apply(cell);
        } catch (IllegalArgumentException | IndexOutOfBoundsException | BufferUnderflowException e) {
            throw refusal(
                    "a value of type " + Words.printable(column.physicalType()) + " for " + column.name(),
                    "another in " + line.place(),
                    "Write it as the database exports it, or as answers give it.");
        }
        return cell.equals(respelled) ? reader.value(line, position, type) : respelled;
    }

    @Override
    public void close() {
        reader.close();
    }
}
