package dev.stichtag.feature.engine.aggregate;

/** {@code count}. */
public final class Count extends Accumulator {
    private long count;

    @Override
    public void add(Object element, long weight) {
        count += weight;
    }

    @Override
    public void addAll(Accumulator other) {
        count += ((Count) other).count;
    }

    @Override
    public Object value() {
        return count;
    }
}
