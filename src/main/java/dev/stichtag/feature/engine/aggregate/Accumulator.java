package dev.stichtag.feature.engine.aggregate;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/**
 * An aggregate's state. Rows come and go in any order, so on the way a value may have been taken out more often than added. It is
 * called for each row, which costs less through a class than through an interface.
 */
public abstract class Accumulator {
    /** @param weight negative to take it out */
    public abstract void add(Object element, long weight);

    /** The same for a decimal, by its digits and its scale. */
    public void add(long digits, int scale, long weight) {
        add(BigDecimal.valueOf(digits, scale), weight);
    }

    /** Leaves the other as it is. It is of the same class. */
    public abstract void addAll(Accumulator other);

    /**
     * A datum of the feature's type, or null.
     *
     * @throws Extreme.TooShallow if the rows must be folded again, keeping more
     */
    public abstract @Nullable Object value();

    /** The same, as it is at the edge of its window. Only what decays depends on that. */
    public @Nullable Object valueAt(long edgeMicros) {
        return value();
    }

    /** About what it takes in memory. A small one can be kept as a checkpoint. */
    public long bytes() {
        return 100;
    }
}
