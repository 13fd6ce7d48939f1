package dev.stichtag.feature.engine.aggregate;

import java.util.List;

/** Gives all its different values, for a type that only the store can order or tell apart. */
public final class EveryValue extends Distinct {
    @Override
    public Object value() {
        return List.copyOf(values.elements());
    }
}
