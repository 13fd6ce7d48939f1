package dev.stichtag.feature.engine;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a row has looked up for a feature. Rows that find the same share one.
 *
 * @param entity the row's, unless its owner decides that
 * @param placeMicros the row's time, if that is looked up
 * @param lacking whether a looked-up value is not known
 */
@SuppressWarnings("ArrayRecordComponent") // Compared by isLike.
record Join(
        @Nullable FoundRow[] found,
        long[] atMicros,
        @Nullable String entity,
        long placeMicros,
        boolean lacking) {

    boolean isLike(Join other) {
        return Arrays.equals(atMicros, other.atMicros)
                && Arrays.equals(found, other.found)
                && Objects.equals(entity, other.entity)
                && placeMicros == other.placeMicros;
    }

    /** The first later instant as of which another row may be found. */
    long untilMicros() {
        long until = Long.MAX_VALUE;
        for (int i = 0; i < found.length; i++) {
            FoundRow row = found[i];
            if (row != null && row.key() != null && row.untilMicros() <= atMicros[i]) {
                until = Math.min(until, row.untilMicros());
            }
        }
        return until;
    }
}
