package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.timeline.Chunk;
import java.math.BigDecimal;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What the rows of a chunk give a feature without lookups, kept for the next read. Most cells are a small number, and
 * take eight bytes: a kind, a scale and the digits. Threads may fill one twice, with the same.
 */
final class KeptCells {
    private static final int KIND_BITS = 3;
    private static final int SCALE_BITS = 5;
    private static final int DIGITS_SHIFT = KIND_BITS + SCALE_BITS;
    private static final int MOST_DIGITS = 16;

    private static final int FILTERED = 1;
    private static final int COUNTED = 2;
    private static final int WHOLE = 3;
    private static final int DECIMAL = 4;

    private static final int OBJECT_BYTES = 40;

    private final Chunk chunk;
    private final Recipe recipe;
    /** Each of the two is made when the first cell needs it, since most features need one alone. */
    private long[] numbers;

    private @Nullable Object[] objects;

    /** Is the same for the features of a view that take the same of a row, in whatever window. */
    static final class Recipe {
        private final Object numbers = new Object();

        /** Cells that were made lately, by their hashes. Rows that give the same share one. */
        private final @Nullable Object[] recent = new Object[4096];
    }

    KeptCells(Chunk chunk, Recipe recipe) {
        this.chunk = chunk;
        this.recipe = recipe;
        numbers = chunk.numbers(recipe.numbers);
        objects = chunk.knownSlots(recipe);
    }

    /** See {@link Cell#compact}. Null if it has not been worked out. */
    @Nullable
    Object get(int row) {
        long number = row < numbers.length ? numbers[row] : 0;
        return switch ((int) number & (1 << KIND_BITS) - 1) {
            case FILTERED -> Cell.FILTERED;
            case COUNTED -> Boolean.TRUE;
            case WHOLE -> number >> DIGITS_SHIFT;
            case DECIMAL ->
                BigDecimal.valueOf(number >> DIGITS_SHIFT, (int) (number >> KIND_BITS) & (1 << SCALE_BITS) - 1);
            default -> row < objects.length ? objects[row] : null;
        };
    }

    /** Returns it as it is kept. */
    Object put(int row, Cell cell) {
        Object compact = cell.compact();
        if (compact instanceof Long whole && whole << DIGITS_SHIFT >> DIGITS_SHIFT == whole) {
            numbers()[row] = whole << DIGITS_SHIFT | WHOLE;
        } else if (compact instanceof BigDecimal decimal
                && decimal.precision() <= MOST_DIGITS
                && decimal.scale() >>> SCALE_BITS == 0) {
            numbers()[row] = decimal.scaleByPowerOfTen(decimal.scale()).longValue() << DIGITS_SHIFT
                    | (long) decimal.scale() << KIND_BITS
                    | DECIMAL;
        } else if (compact instanceof Boolean counted && counted) {
            numbers()[row] = COUNTED;
        } else if (compact instanceof Cell other && !other.passesFilter()) {
            numbers()[row] = FILTERED;
        } else {
            objects()[row] = shared(compact, cell);
        }
        return compact;
    }

    private Object shared(Object compact, Cell cell) {
        int place = compact.hashCode() & recipe.recent.length - 1;
        Object recent = recipe.recent[place];
        if (recent != null && recent.equals(compact)) {
            return recent;
        }
        int length = cell.argument() instanceof String text ? text.length() : 0;
        if (length <= OBJECT_BYTES) {
            recipe.recent[place] = compact;
        }
        chunk.grow(length + OBJECT_BYTES * (compact instanceof Cell ? 2L : compact instanceof Record ? 4L : 1L));
        return compact;
    }

    private long[] numbers() {
        if (numbers.length < chunk.size()) {
            numbers = Arrays.copyOf(numbers, chunk.size());
            chunk.keep(recipe.numbers, numbers);
        }
        return numbers;
    }

    private @Nullable Object[] objects() {
        objects = objects.length < chunk.size() ? chunk.slots(recipe) : objects;
        return objects;
    }
}
