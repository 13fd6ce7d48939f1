package dev.stichtag.feature.engine.aggregate;

import org.jspecify.annotations.Nullable;

/** {@code bool_or} and {@code bool_and}. */
public final class BooleanAggregate extends Accumulator {
    private final boolean decisive;
    private long rows;
    private long decisiveRows;

    /** @param decisive the value of which one row is enough */
    public BooleanAggregate(boolean decisive) {
        this.decisive = decisive;
    }

    @Override
    public void add(Object element, long weight) {
        rows += weight;
        decisiveRows += (Boolean) element == decisive ? weight : 0;
    }

    @Override
    public void addAll(Accumulator other) {
        rows += ((BooleanAggregate) other).rows;
        decisiveRows += ((BooleanAggregate) other).decisiveRows;
    }

    @Override
    public @Nullable Object value() {
        return rows == 0 ? null : (Object) (decisiveRows > 0 ? decisive : !decisive);
    }
}
