package dev.stichtag.feature.engine.aggregate;

import java.math.BigDecimal;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** {@code sum}, of decimals. Floats are added as decimals too, so that the order of the rows cannot show. */
public class Sum implements Accumulator {
    long count;
    BigDecimal total = BigDecimal.ZERO;
    private long nans;
    private long infinities;
    private long minusInfinities;

    @Override
    public void add(Object element, long weight) {
        count += weight;
        if (element instanceof BigDecimal decimal) {
            total = total.add(weight == 1 ? decimal : decimal.multiply(BigDecimal.valueOf(weight)));
        } else if (element.equals("NaN")) {
            nans += weight;
        } else if (element.equals("Infinity")) {
            infinities += weight;
        } else {
            minusInfinities += weight;
        }
    }

    @Override
    public void addAll(Accumulator other) {
        Sum sum = (Sum) other;
        count += sum.count;
        total = total.add(sum.total);
        nans += sum.nans;
        infinities += sum.infinities;
        minusInfinities += sum.minusInfinities;
    }

    @Override
    public @Nullable Object value() {
        return Objects.requireNonNullElse(notFinite(), total);
    }

    @Nullable
    String notFinite() {
        if (nans > 0 || (infinities > 0 && minusInfinities > 0)) {
            return "NaN";
        }
        return infinities > 0 ? "Infinity" : minusInfinities > 0 ? "-Infinity" : null;
    }
}
