package dev.stichtag.feature.engine.aggregate;

import java.util.Comparator;
import java.util.function.UnaryOperator;

/** The first elements in an order, as a list: {@code last(x, n)}. */
public final class FirstValues extends Extreme {
    private final int count;

    public FirstValues(Comparator<Object> order, UnaryOperator<Object> valueOfElement, int count, int depth) {
        super(order, valueOfElement, count + depth);
        this.count = count;
    }

    @Override
    public Object value() {
        return firstValues(count);
    }
}
