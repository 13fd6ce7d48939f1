package dev.stichtag.history.index;

import dev.stichtag.value.ByteReader;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The values of an entity index's columns, in their order. A mark stands for one that is not known. */
@SuppressWarnings("ArrayRecordComponent") // It is compared by their content.
public record PackedRow(byte[] bytes) {
    public static @Nullable PackedRow of(byte @Nullable [] bytes) {
        return bytes == null ? null : new PackedRow(bytes);
    }

    /** Canonical text. Null also if it is not known. */
    public @Nullable String value(int column) {
        return at(column).text();
    }

    public boolean isKnown(int column) {
        return !at(column).isAtMark();
    }

    public boolean lacksAny() {
        for (ByteReader in = new ByteReader(bytes); in.hasMore(); in.skipText()) {
            if (in.isAtMark()) {
                return true;
            }
        }
        return false;
    }

    private ByteReader at(int column) {
        ByteReader in = new ByteReader(bytes);
        for (int i = 0; i < column; i++) {
            in.skipText();
        }
        return in;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PackedRow row && Arrays.equals(bytes, row.bytes);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(bytes);
    }

    @Override
    public String toString() {
        return bytes.length + " packed bytes";
    }
}
