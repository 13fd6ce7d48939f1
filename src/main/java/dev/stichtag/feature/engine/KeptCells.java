package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.timeline.Chunk;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What the rows of a chunk give a feature without lookups, kept for the next read. Threads may fill one twice, with the same. */
final class KeptCells {
    private static final int OBJECT_BYTES = 48;

    /** With the values that it holds. */
    private static final int RECORD_BYTES = 120;

    private final Chunk chunk;
    private final Formula formula;

    /** Each of the two is made when the first cell needs it, since most features need one alone. */
    private long[] numbers;

    private @Nullable Object[] objects;

    /** Is the same for the features of a view that take the same of a row, in whatever window. */
    static final class Formula {
        final Object joined = new Object();
        private final Object numbers = new Object();

        /** Cells that were made lately, by their hashes. Rows that give the same share one. */
        private final @Nullable Object[] recent = new Object[4096];

        /** Whether one of its cells has been a number. Rows that the filter leaves out are noted beside the others. */
        private boolean givesNumbers;

        /** The cell as an object that a chunk keeps and counts. */
        Object keep(Cell cell, Chunk chunk) {
            Object compact = cell.compact();
            if (compact instanceof Cell other && !other.passesFilter()) {
                return compact;
            }
            int place = compact.hashCode() & recent.length - 1;
            Object earlier = recent[place];
            if (earlier != null && earlier.equals(compact)) {
                return earlier;
            }
            int length = cell.argument() instanceof String text ? text.length() : 0;
            if (length <= OBJECT_BYTES) {
                recent[place] = compact;
            }
            chunk.grow(length + (compact instanceof Record ? RECORD_BYTES : OBJECT_BYTES));
            return compact;
        }
    }

    KeptCells(Chunk chunk, Formula formula) {
        this.chunk = chunk;
        this.formula = formula;
        numbers = chunk.numbers(formula.numbers);
        objects = chunk.knownSlots(formula);
    }

    /** See {@link CellNumbers}. */
    long number(int row) {
        return row < numbers.length ? numbers[row] : CellNumbers.NONE;
    }

    /** Of a row without a number: see {@link Cell#compact}. */
    @Nullable
    Object object(int row) {
        return row < objects.length ? objects[row] : null;
    }

    /** Works a row's cell out unless it is kept. Returns false while something is missing. */
    boolean fill(int row, FeaturePlan plan, Fetcher fetcher) {
        if (number(row) != CellNumbers.NONE || object(row) != null) {
            return true;
        }
        Cell cell = plan.cell(chunk, row, fetcher);
        if (cell == null) {
            return false;
        }
        long number = CellNumbers.of(cell.compact());
        if (number == CellNumbers.NONE || (number == CellNumbers.FILTERED && !formula.givesNumbers)) {
            objects = objects.length < chunk.size() ? chunk.slots(formula) : objects;
            objects[row] = formula.keep(cell, chunk);
            return true;
        }
        if (numbers.length < chunk.size()) {
            formula.givesNumbers = true;
            numbers = Arrays.copyOf(numbers, chunk.size());
            chunk.keep(formula.numbers, numbers);
        }
        numbers[row] = number;
        return true;
    }
}
