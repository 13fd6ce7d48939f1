package dev.stichtag.feature.engine.aggregate;

import dev.stichtag.feature.engine.expression.Numerics;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** {@code avg}. Its digits do not depend on how many zeros the rows were written with. */
public final class Average extends Sum {
    @Override
    public @Nullable Object value() {
        return count == 0 || notFinite() != null
                ? notFinite()
                : Numerics.divide(Numerics.trimmed(total()), BigDecimal.valueOf(count));
    }
}
