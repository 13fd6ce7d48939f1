package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.timeline.Chunk;

/**
 * The weight of each row of a chunk at an instant and a batch.
 *
 * @param total of all rows
 * @param end the rows from here on have none, as those have that came later
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Weights(Chunk chunk, long visibleMicros, long known, int[] ofRows, int total, int end) {
    static Weights of(Chunk chunk, long visibleMicros, long known) {
        int[] weights = chunk.weights(visibleMicros, known);
        int total = 0;
        for (int weight : weights) {
            total += weight;
        }
        int end = weights.length;
        while (end > 0 && weights[end - 1] == 0) {
            end--;
        }
        return new Weights(chunk, visibleMicros, known, weights, total, end);
    }

    /** Lists the rows that have a weight, and returns how many. */
    int select(int[] into) {
        int count = 0;
        for (int row = 0; row < end; row++) {
            into[count] = row;
            count += (ofRows[row] | -ofRows[row]) >>> 31;
        }
        return count;
    }

    /** The same for those whose time is in [from, until). */
    int select(int[] into, long[] places, long fromMicros, long untilMicros) {
        int count = 0;
        for (int row = 0; row < end; row++) {
            if (places[row] >= fromMicros && places[row] < untilMicros) {
                into[count] = row;
                count += (ofRows[row] | -ofRows[row]) >>> 31;
            }
        }
        return count;
    }
}
