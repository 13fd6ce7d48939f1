package dev.stichtag.feature.engine;

import org.jspecify.annotations.Nullable;

/**
 * What a row gives a feature with lookups. It holds for as long as the rows that were found do.
 *
 * @param entity the row's, unless its owner decides that
 * @param lacking whether a looked-up value is not known
 * @param cell see {@link Cell#compact}
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record JoinedCell(
        @Nullable FoundRow[] found,
        long[] atMicros,
        @Nullable String entity,
        long placeMicros,
        boolean lacking,
        Object cell) {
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
