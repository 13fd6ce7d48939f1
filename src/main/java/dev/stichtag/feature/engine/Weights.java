package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.timeline.Chunk;

/**
 * The weight of each row of a chunk at an instant and a batch.
 *
 * @param total of all rows
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Weights(Chunk chunk, long visibleMicros, long known, int[] ofRows, int total) {
    static Weights of(Chunk chunk, long visibleMicros, long known) {
        int[] weights = chunk.weights(visibleMicros, known);
        int total = 0;
        for (int weight : weights) {
            total += weight;
        }
        return new Weights(chunk, visibleMicros, known, weights, total);
    }

    /** Lists the rows that have a weight, and returns how many. */
    int select(int[] into) {
        int count = 0;
        for (int row = 0; row < ofRows.length; row++) {
            into[count] = row;
            count += (ofRows[row] | -ofRows[row]) >>> 31;
        }
        return count;
    }

    /** The same for those whose time is in [from, until). */
    int select(int[] into, long[] places, long fromMicros, long untilMicros) {
        int count = 0;
        for (int row = 0; row < ofRows.length; row++) {
            if (places[row] >= fromMicros && places[row] < untilMicros) {
                into[count] = row;
                count += (ofRows[row] | -ofRows[row]) >>> 31;
            }
        }
        return count;
    }
}
