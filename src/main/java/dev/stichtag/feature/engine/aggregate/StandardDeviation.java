package dev.stichtag.feature.engine.aggregate;

import dev.stichtag.feature.engine.expression.Numerics;
import java.math.BigDecimal;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/** {@code stddev} of a sample, with the digits that PostgreSQL gives. Those depend on the largest scale among the rows. */
public final class StandardDeviation extends Sum {
    private final Multiset scales = new Multiset();
    private BigDecimal squares = BigDecimal.ZERO;

    @Override
    public void add(Object element, long weight) {
        super.add(element, weight);
        if (element instanceof BigDecimal decimal) {
            squares = squares.add(decimal.multiply(decimal).multiply(BigDecimal.valueOf(weight)));
            scales.add(decimal.scale(), weight);
        }
    }

    @Override
    public void add(long digits, int scale, long weight) {
        add(BigDecimal.valueOf(digits, scale), weight);
    }

    @Override
    public void addAll(Accumulator other) {
        super.addAll(other);
        squares = squares.add(((StandardDeviation) other).squares);
        scales.addAll(((StandardDeviation) other).scales);
    }

    @Override
    public @Nullable Object value() {
        if (count < 2 || notFinite() != null) {
            return count < 2 ? null : "NaN";
        }
        int scale =
                scales.elements().stream().mapToInt(Integer.class::cast).max().orElse(0);
        BigDecimal rows = BigDecimal.valueOf(count);
        BigDecimal spread =
                rows.multiply(squares).subtract(total().pow(2)).setScale(2 * scale, RoundingMode.UNNECESSARY);
        return spread.signum() == 0
                ? BigDecimal.ZERO
                : Numerics.sqrt(Numerics.divide(spread, rows.multiply(rows.subtract(BigDecimal.ONE))));
    }

    @Override
    public long bytes() {
        return 200 + scales.bytes();
    }
}
