package dev.stichtag.feature.engine.aggregate;

import java.math.BigDecimal;
import java.util.Comparator;

/** {@code min} and {@code max} of numbers. Most rows come after one that was dropped, which their digits alone can tell. */
public final class ExtremeNumber extends Extreme {
    private final boolean greatest;

    /** Of a decimal that was dropped. No row has a negative scale. */
    private int droppedScale = -1;

    private long droppedDigits;

    /** @param bestFirst orders by size, the greatest first or the least */
    public ExtremeNumber(Comparator<Object> bestFirst, boolean greatest, int depth) {
        super(bestFirst, number -> number, depth);
        this.greatest = greatest;
    }

    @Override
    public void add(long digits, int scale, long weight) {
        if (scale == droppedScale && (greatest ? digits <= droppedDigits : digits >= droppedDigits)) {
            return;
        }
        add(BigDecimal.valueOf(digits, scale), weight);
        if (firstDropped() instanceof BigDecimal dropped && dropped.scale() == scale && dropped.precision() < 19) {
            droppedScale = scale;
            droppedDigits = dropped.scaleByPowerOfTen(scale).longValue();
        }
    }
}
