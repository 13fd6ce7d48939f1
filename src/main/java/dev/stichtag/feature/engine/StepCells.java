package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.aggregate.Accumulator;
import dev.stichtag.feature.engine.expression.Failure;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the steps of a timeline give one feature. Steps in a row that give the same are one. */
final class StepCells {
    private static final int OBJECT_BYTES = 70;

    /** From which each cell holds, oldest first. */
    final long[] instants;

    private final long[] numbers;

    /** For the cells without a number. */
    private final @Nullable Object @Nullable [] objects;

    private final long bytes;

    static final class Builder {
        private final long[] steps;
        private final long[] instants;
        private final long[] numbers;
        private final @Nullable Object[] objects;
        private int size;
        private int objectCount;

        Builder(long[] steps) {
            this.steps = steps;
            instants = new long[steps.length];
            numbers = new long[steps.length];
            objects = new Object[steps.length];
        }

        /** Each step in turn. */
        void put(int step, Cell cell) {
            Object compact = cell.compact();
            long number = CellNumbers.of(compact);
            Object object = number == CellNumbers.NONE ? compact : null;
            if (size == 0 || numbers[size - 1] != number || !Objects.equals(objects[size - 1], object)) {
                instants[size] = steps[step];
                numbers[size] = number;
                objects[size++] = object;
                objectCount += object == null ? 0 : 1;
            }
        }

        StepCells build() {
            return new StepCells(this);
        }
    }

    private StepCells(Builder from) {
        boolean merged = from.size < from.steps.length;
        instants = merged ? Arrays.copyOf(from.instants, from.size) : from.steps;
        numbers = Arrays.copyOf(from.numbers, from.size);
        objects = from.objectCount == 0 ? null : Arrays.copyOf(from.objects, from.size);
        bytes = 80
                + (8L + (merged ? 8 : 0) + (objects == null ? 0 : 4)) * from.size
                + (long) OBJECT_BYTES * from.objectCount;
    }

    /** Returns the cell's failure, if it has one in place of a value. */
    @Nullable
    Failure add(int place, long weight, Accumulator state) {
        Object object = objects == null ? null : objects[place];
        if (object instanceof Cell cell) {
            return cell.failure();
        }
        if (weight > 0 && object != null) {
            state.add(object, weight);
        } else if (weight > 0) {
            CellNumbers.add(numbers[place], weight, state);
        }
        return null;
    }

    /** As those of the least and of the greatest balance are. */
    boolean isLike(StepCells other) {
        return Arrays.equals(numbers, other.numbers)
                && Arrays.equals(instants, other.instants)
                && Arrays.equals(objects, other.objects);
    }

    long bytes() {
        return bytes;
    }
}
