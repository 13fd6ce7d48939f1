package dev.stichtag.feature.engine.aggregate;

import java.math.BigDecimal;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** {@code sum}, of decimals. Floats are added as decimals too, so that the order of the rows cannot show. */
public class Sum extends Accumulator {
    long count;
    private BigDecimal total = BigDecimal.ZERO;

    /** A part of the total, for as long as it fits and the rows have one scale. */
    private long digits;

    private int scale;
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
    public void add(long moreDigits, int theirScale, long weight) {
        long product = moreDigits * weight;
        if (Math.multiplyHigh(moreDigits, weight) != product >> (Long.SIZE - 1)) {
            super.add(moreDigits, theirScale, weight);
            return;
        }
        long sum = digits + product;
        if (theirScale != scale || ((digits ^ sum) & (product ^ sum)) < 0) {
            total = total();
            scale = theirScale;
            sum = product;
        }
        digits = sum;
        count += weight;
    }

    final BigDecimal total() {
        BigDecimal part = BigDecimal.valueOf(digits, scale);
        return total.signum() == 0 ? part : digits == 0 ? total : total.add(part);
    }

    final void multiply(BigDecimal factor) {
        total = total().multiply(factor);
        digits = 0;
    }

    @Override
    public void addAll(Accumulator other) {
        Sum sum = (Sum) other;
        count += sum.count;
        total = total.add(sum.total());
        nans += sum.nans;
        infinities += sum.infinities;
        minusInfinities += sum.minusInfinities;
    }

    @Override
    public @Nullable Object value() {
        return Objects.requireNonNullElse(notFinite(), total());
    }

    @Nullable
    String notFinite() {
        if (nans > 0 || (infinities > 0 && minusInfinities > 0)) {
            return "NaN";
        }
        return infinities > 0 ? "Infinity" : minusInfinities > 0 ? "-Infinity" : null;
    }
}
