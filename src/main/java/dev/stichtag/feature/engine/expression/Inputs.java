package dev.stichtag.feature.engine.expression;

import org.jspecify.annotations.Nullable;

/** The values that an expression reads. */
public interface Inputs {
    /** @param index among the inputs that it was compiled with */
    @Nullable
    String canonical(int index);
}
