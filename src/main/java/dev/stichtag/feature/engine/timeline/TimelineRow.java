package dev.stichtag.feature.engine.timeline;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.index.PackedRow;
import dev.stichtag.source.debezium.LogPosition;
import dev.stichtag.value.ByteReader;
import dev.stichtag.value.ByteWriter;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One row of a timeline, with the columns of its entity index as canonical text.
 *
 * @param seq of the record that has its values
 * @param op of a change
 * @param position of a change in the source's log
 * @param before of a change; null for a create
 * @param after null for a delete
 */
public record TimelineRow(
        String key,
        int seq,
        long eventMicros,
        boolean superseded,
        @Nullable String op,
        @Nullable LogPosition position,
        @Nullable Image before,
        @Nullable Image after) {
    /** The values of the columns with these names. Each is unpacked once. */
    public static final class Image {
        private final List<String> columns;
        private final PackedRow row;
        private @Nullable String @Nullable [] values;
        private @Nullable Boolean lacksAny;

        Image(List<String> columns, PackedRow row) {
            this.columns = columns;
            this.row = row;
        }

        static @Nullable Image of(List<String> columns, @Nullable PackedRow row) {
            return row == null ? null : new Image(columns, row);
        }

        @Nullable
        String value(String column) {
            int index = columns.indexOf(column);
            if (index < 0) {
                return null;
            }
            @Nullable String[] known = values;
            if (known == null) {
                known = new String[columns.size()];
                values = known;
            }
            String value = known[index];
            if (value == null) {
                value = row.value(index);
                known[index] = value;
            }
            return value;
        }

        private boolean lacksAny() {
            Boolean known = lacksAny;
            if (known == null) {
                known = row.lacksAny();
                lacksAny = known;
            }
            return known;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Image image && row.equals(image.row) && columns.equals(image.columns);
        }

        @Override
        public int hashCode() {
            return row.hashCode();
        }
    }

    /** Equal rows have equal bytes. */
    void write(ByteWriter out) {
        out.text(key)
                .number(seq)
                .number(eventMicros)
                .count(superseded ? 1 : 0)
                .text(op)
                .block(LogPosition.bytesOf(position));
        out.block(before == null ? null : before.row.bytes()).block(after == null ? null : after.row.bytes());
    }

    static TimelineRow read(ByteReader in, List<String> columns) {
        return new TimelineRow(
                requireNonNull(in.text()),
                (int) in.number(),
                in.number(),
                in.count() == 1,
                in.text(),
                positionOf(in.block()),
                Image.of(columns, PackedRow.of(in.block())),
                Image.of(columns, PackedRow.of(in.block())));
    }

    private static @Nullable LogPosition positionOf(byte @Nullable [] bytes) {
        return bytes == null ? null : LogPosition.ofBytes(bytes);
    }

    public @Nullable String value(String column) {
        return after == null ? null : after.value(column);
    }

    public @Nullable String valueBefore(String column) {
        return before == null ? null : before.value(column);
    }

    /** What a lookup goes by: a delete has only the row before. */
    public @Nullable String lastValue(String column) {
        return after == null ? valueBefore(column) : value(column);
    }

    public boolean lacksAnyOf(Set<String> columns) {
        return lacks(before, columns) || lacks(after, columns);
    }

    boolean lacksAny() {
        return (before != null && before.lacksAny()) || (after != null && after.lacksAny());
    }

    private static boolean lacks(@Nullable Image image, Set<String> columns) {
        return image != null
                && image.lacksAny()
                && IntStream.range(0, image.columns.size())
                        .anyMatch(i -> !image.row.isKnown(i) && columns.contains(image.columns.get(i)));
    }
}
