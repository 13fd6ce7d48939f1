package dev.stichtag.ingest.poll;

import static java.util.Objects.requireNonNull;

import dev.stichtag.ingest.poll.PollCursor.Phase;
import dev.stichtag.project.PollSettings;
import dev.stichtag.source.database.RowPage;
import dev.stichtag.source.database.SourceFailure;
import dev.stichtag.source.database.SourceTable;
import dev.stichtag.source.database.TableShape.Field;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Micros;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds changed rows by a column such as {@code updated_at}.
 *
 * <p>The mark is the column's newest value, and not the clock, so a lagging replica or a column in an unexpected zone
 * loses nothing. It is never after the clock, so neither does a row dated in the future.
 */
final class ColumnPoller implements Poller {
    /** When summer time ends, local time starts this much again. */
    private static final Duration FALL_BACK = Duration.ofHours(1);

    private final SourceTable table;
    private final PollSettings settings;
    private final Field column;

    ColumnPoller(SourceTable table, PollSettings settings, String columnName) {
        this.table = table;
        this.settings = settings;
        column = table.shape().require(columnName);
        ColumnType.Kind kind = column.columnType().kind();
        if (kind != ColumnType.Kind.TIMESTAMP && kind != ColumnType.Kind.INSTANT) {
            throw new SourceFailure("The column " + name() + " is of type " + column.type()
                    + ", and polling needs a date with a time. Name another under poll.columns");
        }
    }

    @Override
    public PolledPage read(PollCursor stored) {
        PollCursor cursor = stored.pass() == null ? begin(stored) : stored;
        PollCursor.Pass pass = cursor.underWay();
        RowPage page = switch (pass.phase()) {
            case CHANGES ->
                table.changed(
                        column, from(requireNonNull(cursor.passed()), overlap()), pass.place(), settings.pageRows());
            case UNDATED -> table.whereNull(column, pass.place(), settings.pageRows());
            case ALL_ROWS, DELETES -> table.all(pass.place(), settings.pageRows());
        };
        boolean undatedNext = pass.phase() == Phase.CHANGES && page.next().isEmpty() && column.nullable();
        return new PolledPage(
                page,
                undatedNext ? cursor.begin(Phase.UNDATED, pass.startMicros(), pass.mark()) : cursor.at(page.next()));
    }

    private Duration overlap() {
        boolean local = column.columnType().kind() == ColumnType.Kind.TIMESTAMP && settings.fallsBack();
        return local ? settings.overlap().plus(FALL_BACK) : settings.overlap();
    }

    private PollCursor begin(PollCursor cursor) {
        long nowMicros = table.clockMicros();
        ZoneId zone = column.columnType().kind() == ColumnType.Kind.INSTANT ? ZoneOffset.UTC : settings.zone();
        LocalDateTime newest = table.newest(column, LocalDateTime.ofInstant(Micros.instant(nowMicros), zone));
        return cursor.begin(
                cursor.passed() == null ? Phase.ALL_ROWS : Phase.CHANGES,
                nowMicros,
                newest == null ? null : Micros.of(newest.toInstant(ZoneOffset.UTC)));
    }

    /**
     * The earliest value, included, that the pass before may have missed. Once a pass has started a whole overlap after
     * the mark was found, all rows up to the mark were committed and read, so a quiet table is not read again and again.
     */
    static @Nullable LocalDateTime from(PollCursor.Passed passed, Duration overlap) {
        Long mark = passed.mark();
        if (mark == null) {
            return null;
        }
        boolean settled = passed.startMicros() - passed.markFoundMicros() > Micros.of(overlap);
        return LocalDateTime.ofInstant(Micros.instant(settled ? mark + 1 : mark - Micros.of(overlap)), ZoneOffset.UTC);
    }

    @Override
    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        if (!table.shape().indexedColumns().contains(column.name())) {
            warnings.add("No index starts with " + name() + ", so every page reads the whole table. Create one on ("
                    + Stream.concat(Stream.of(column), table.key().stream())
                            .map(Field::name)
                            .distinct()
                            .collect(Collectors.joining(", "))
                    + ")");
        }
        if (column.nullable()) {
            warnings.add(name() + " may be null, so every pass reads all such rows again. Make it NOT NULL");
        }
        return warnings;
    }

    private String name() {
        return table.shape().physicalName() + "." + column.name();
    }
}
