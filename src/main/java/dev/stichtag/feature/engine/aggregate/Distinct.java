package dev.stichtag.feature.engine.aggregate;

import org.jspecify.annotations.Nullable;

/** An aggregate that needs each different value, as {@code count(distinct x)} does. */
public class Distinct extends Accumulator {
    final Multiset values = new Multiset();

    @Override
    public void add(Object element, long weight) {
        values.add(element, weight);
    }

    @Override
    public void addAll(Accumulator other) {
        values.addAll(((Distinct) other).values);
    }

    @Override
    public @Nullable Object value() {
        return (long) values.elements().size();
    }

    @Override
    public long bytes() {
        return 100 + values.bytes();
    }
}
