package dev.stichtag.feature.engine.aggregate;

import dev.stichtag.value.Decimals;
import java.math.BigDecimal;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A sum or an average in which a row's weight halves with each half-life. Time is cut into eras of 64 half-lives. A row weighs a
 * whole number against the start of its era, so that an era's sums are exact: the same in any order, and at any instant.
 */
public final class Decayed extends Accumulator {
    private static final int HALF_LIVES_PER_ERA = 64;
    private static final int FRACTION_BITS = 52;

    private final long halfLifeMicros;
    private final boolean averages;
    private final NavigableMap<Long, Era> eras = new TreeMap<>();
    private @Nullable Era last;

    /** Weighs its mantissa, doubled for each half-life since the start of its era. */
    private static final class Weighted {
        private static final int LONG_DIGITS = 19;

        final long halfLives;
        final long mantissa;
        final long digits;
        final int scale;

        /** Null if the digits and the scale tell it. */
        final @Nullable Object summand;

        Weighted(Object summand, long halfLives, long mantissa) {
            this.halfLives = halfLives;
            this.mantissa = mantissa;
            BigDecimal small =
                    summand instanceof BigDecimal decimal && decimal.precision() < LONG_DIGITS ? decimal : null;
            digits = small == null ? 0 : small.scaleByPowerOfTen(small.scale()).longValue();
            scale = small == null ? 0 : small.scale();
            this.summand = small == null ? summand : null;
        }
    }

    private record Era(long number, WideSum products, WideSum weights) {}

    public Decayed(long halfLifeMicros, boolean averages) {
        this.halfLifeMicros = halfLifeMicros;
        this.averages = averages;
    }

    /** @param summand as {@link Sum} takes it */
    public static Object element(Object summand, long placeMicros, long halfLifeMicros) {
        double fraction = StrictMath.pow(2, (double) Math.floorMod(placeMicros, halfLifeMicros) / halfLifeMicros);
        return new Weighted(
                summand, Math.floorDiv(placeMicros, halfLifeMicros), (long) Math.scalb(fraction, FRACTION_BITS));
    }

    private Era era(long number) {
        if (last == null || last.number != number) {
            last = eras.computeIfAbsent(number, none -> new Era(number, new WideSum(), new WideSum()));
        }
        return last;
    }

    @Override
    public void add(Object element, long weight) {
        Weighted row = (Weighted) element;
        Era era = era(Math.floorDiv(row.halfLives, HALF_LIVES_PER_ERA));
        int shift = Math.floorMod(row.halfLives, HALF_LIVES_PER_ERA);
        era.products.add(row.summand, row.digits, row.scale, row.mantissa, shift, weight);
        if (averages) {
            era.weights.add(null, 1, 0, row.mantissa, shift, weight);
        }
    }

    @Override
    public void addAll(Accumulator other) {
        ((Decayed) other).eras.forEach((number, theirs) -> {
            era(number).products.addAll(theirs.products);
            era(number).weights.addAll(theirs.weights);
        });
    }

    @Override
    public @Nullable Object value() {
        throw new IllegalStateException("What decays has a value only at an instant");
    }

    @Override
    public @Nullable Object valueAt(long edgeMicros) {
        double products = 0;
        double weights = 0;
        Long reference = averages ? null : edgeMicros;
        for (Era era : eras.descendingMap().values()) {
            Sum sum = era.products.whole();
            if (sum.count != 0) {
                long start = era.number * HALF_LIVES_PER_ERA * halfLifeMicros;
                // An average is the same at any instant. Against its newest era, no weight is too small for a float.
                reference = reference == null ? start : reference;
                String notFinite = sum.notFinite();
                products += notFinite != null ? Double.parseDouble(notFinite) : moved(sum.total(), start - reference);
                weights += averages ? moved(era.weights.whole().total(), start - reference) : 0;
            }
        }
        return averages && weights == 0 ? null : Decimals.floating(averages ? products / weights : products);
    }

    private double moved(BigDecimal total, long micros) {
        long halvings = Math.max(Short.MIN_VALUE, Math.min(Math.floorDiv(micros, halfLifeMicros), Short.MAX_VALUE));
        return Math.scalb(
                total.doubleValue()
                        * StrictMath.pow(2, (double) Math.floorMod(micros, halfLifeMicros) / halfLifeMicros),
                (int) halvings - FRACTION_BITS);
    }

    @Override
    public long bytes() {
        return 100 + 700L * eras.size();
    }
}
