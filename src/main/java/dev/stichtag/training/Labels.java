package dev.stichtag.training;

import dev.stichtag.change.Micros;
import dev.stichtag.change.Refusal;
import dev.stichtag.feature.Given;
import dev.stichtag.tabular.Line;
import dev.stichtag.tabular.TableReader;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which columns of a label file say what. */
record Labels(int timeColumn, @Nullable Integer knownAtColumn, List<Join> joins, Extras extras) {

    /** @param entities one for each join; null where the label names none */
    record Label(Line line, long micros, @Nullable Long knownAtMicros, List<@Nullable String> entities, Given given) {}

    Label read(TableReader reader, Line line) {
        List<@Nullable String> entities = new ArrayList<>();
        joins.forEach(join -> entities.add(join.entity(line)));
        return new Label(
                line,
                micros(reader, line, timeColumn),
                knownAtColumn == null ? null : micros(reader, line, knownAtColumn),
                entities,
                extras.read(reader, line));
    }

    private static long micros(TableReader reader, Line line, int column) {
        Instant instant = reader.instant(line, column);
        if (instant.isBefore(Micros.instant(Micros.START_OF_TIME))
                || instant.isAfter(Micros.instant(Micros.END_OF_TIME))) {
            throw Refusal.invalid(
                    "invalid_labels",
                    "a time in the years 1 to 9999 in " + line.place(),
                    instant.toString(),
                    "Correct it.");
        }
        return Micros.of(instant);
    }
}
