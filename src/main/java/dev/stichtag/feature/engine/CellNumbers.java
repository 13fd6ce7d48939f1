package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.aggregate.Accumulator;
import java.math.BigDecimal;

/** Most cells are a small number, and take eight bytes: a kind, a scale and the digits. */
final class CellNumbers {
    /** Of a cell that must be kept as an object. */
    static final long NONE = 0;

    static final long FILTERED = 1;

    private static final int WHOLE = 2;
    private static final int DECIMAL = 3;
    private static final int KIND_BITS = 2;
    private static final int SCALE_BITS = 6;
    private static final int DIGITS_SHIFT = KIND_BITS + SCALE_BITS;
    private static final int MOST_DIGITS = 16;

    private CellNumbers() {}

    /** @param compact see {@link Cell#compact} */
    static long of(Object compact) {
        if (compact instanceof Long whole && whole << DIGITS_SHIFT >> DIGITS_SHIFT == whole) {
            return whole << DIGITS_SHIFT | WHOLE;
        }
        if (compact instanceof BigDecimal decimal
                && decimal.precision() <= MOST_DIGITS
                && decimal.scale() >>> SCALE_BITS == 0) {
            return decimal.scaleByPowerOfTen(decimal.scale()).longValue() << DIGITS_SHIFT
                    | (long) decimal.scale() << KIND_BITS
                    | DECIMAL;
        }
        return compact instanceof Cell cell && !cell.passesFilter() ? FILTERED : NONE;
    }

    /** @param number not {@link #NONE} */
    static void add(long number, long weight, Accumulator state) {
        int kind = (int) number & (1 << KIND_BITS) - 1;
        if (kind == DECIMAL) {
            state.add(number >> DIGITS_SHIFT, (int) (number >> KIND_BITS) & (1 << SCALE_BITS) - 1, weight);
        } else if (kind == WHOLE) {
            state.add(number >> DIGITS_SHIFT, weight);
        }
    }
}
