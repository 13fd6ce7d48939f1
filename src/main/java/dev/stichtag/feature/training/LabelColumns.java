package dev.stichtag.feature.training;

import dev.stichtag.feature.engine.RequestInputs;
import dev.stichtag.files.Field;
import dev.stichtag.files.FileRow;
import dev.stichtag.files.TableReader;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which columns of a label file say what. */
record LabelColumns(
        int timeColumn,
        @Nullable Integer knownAtColumn,
        @Nullable Integer effectiveAtColumn,
        List<ViewJoin> joins,
        RequestColumns requestColumns) {

    private static final String CAVEATS = "caveats";

    /** @param entities one for each join; null where the label names none */
    record Label(
            long micros,
            @Nullable Long knownAtMicros,
            @Nullable Long effectiveMicros,
            List<@Nullable String> entities,
            RequestInputs inputs) {}

    Label read(TableReader reader, FileRow line) {
        List<@Nullable String> entities = new ArrayList<>();
        RequestInputs inputs = requestColumns.read(reader, line);
        joins.forEach(join -> entities.add(join.entity(reader, line, inputs)));
        return new Label(
                micros(reader, line, timeColumn),
                knownAtColumn == null ? null : micros(reader, line, knownAtColumn),
                effectiveAtColumn == null ? null : micros(reader, line, effectiveAtColumn),
                entities,
                inputs);
    }

    /** The columns of the training set: those of the labels, the features, and the caveats. */
    List<Field> fields(TableReader reader) {
        List<Field> added = new ArrayList<>();
        joins.forEach(join -> added.addAll(join.fields()));
        added.add(Field.text(CAVEATS));
        List<Field> fields = new ArrayList<>(reader.fields());
        for (Field field : added) {
            if (fields.stream().anyMatch(other -> other.name().equalsIgnoreCase(field.name()))) {
                throw UserError.invalid(
                        "invalid_labels",
                        "labels without a column " + UserError.quote(field.name()) + ", which the training set adds",
                        "one",
                        "Rename or remove it.");
            }
            fields.add(field);
        }
        return fields;
    }

    private static long micros(TableReader reader, FileRow line, int column) {
        Instant instant = reader.instant(line, column);
        if (instant.isBefore(Micros.instant(Micros.START_OF_TIME))
                || instant.isAfter(Micros.instant(Micros.END_OF_TIME))) {
            throw UserError.invalid(
                    "invalid_labels",
                    "a time in the years 1 to 9999 in " + line.place(),
                    instant.toString(),
                    "Correct it.");
        }
        return Micros.of(instant);
    }
}
