package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.aggregate.Accumulator;
import dev.stichtag.feature.engine.expression.Failure;
import org.jspecify.annotations.Nullable;

/** What each step of a timeline gives one feature. */
final class StepCells {
    private static final int OBJECT_BYTES = 70;

    private final long[] numbers;

    /** For the steps without a number. */
    private @Nullable Object @Nullable [] objects;

    private long bytes;

    StepCells(int steps) {
        numbers = new long[steps];
        bytes = 60 + (long) Long.BYTES * steps;
    }

    /** Each step in turn, before it is shared. */
    void put(int step, Cell cell) {
        Object compact = cell.compact();
        numbers[step] = CellNumbers.of(compact);
        if (numbers[step] == CellNumbers.NONE) {
            bytes += objects == null ? 4L * numbers.length : 0;
            objects = objects == null ? new Object[numbers.length] : objects;
            objects[step] = compact;
            bytes += compact instanceof Boolean ? 0 : OBJECT_BYTES;
        }
    }

    /** Returns the step's failure, if it has one in place of a value. */
    @Nullable
    Failure add(int step, long weight, Accumulator state) {
        Object object = objects == null ? null : objects[step];
        if (object instanceof Cell cell) {
            return cell.failure();
        }
        if (weight > 0 && object != null) {
            state.add(object, weight);
        } else if (weight > 0) {
            CellNumbers.add(numbers[step], weight, state);
        }
        return null;
    }

    long bytes() {
        return bytes;
    }
}
