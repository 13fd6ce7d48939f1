package dev.stichtag.feature.engine.aggregate;

import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A sum or an average in which a row's weight halves with each half-life. Time is cut into eras of 64 half-lives. A row weighs a
 * whole number against the start of its era, so that an era's sums are exact: the same in any order, and at any instant.
 */
public final class Decayed implements Accumulator {
    private static final int HALF_LIVES_PER_ERA = 64;
    private static final int FRACTION_BITS = 52;

    private final long halfLifeMicros;
    private final boolean averages;
    private final NavigableMap<Long, Era> eras = new TreeMap<>();

    /**
     * @param product the row's summand times its weight
     * @param weight only for an average
     */
    private record Weighted(
            long era, Object product, @Nullable BigDecimal weight) {}

    private record Era(Sum products, Sum weights) {}

    public Decayed(long halfLifeMicros, boolean averages) {
        this.halfLifeMicros = halfLifeMicros;
        this.averages = averages;
    }

    /** @param summand as {@link Sum} takes it */
    public static Object element(Object summand, long placeMicros, long halfLifeMicros, boolean averages) {
        long eraMicros = HALF_LIVES_PER_ERA * halfLifeMicros;
        long within = Math.floorMod(placeMicros, eraMicros);
        double fraction = StrictMath.pow(2, (double) (within % halfLifeMicros) / halfLifeMicros);
        BigDecimal weight = new BigDecimal(BigInteger.valueOf((long) Math.scalb(fraction, FRACTION_BITS))
                .shiftLeft((int) (within / halfLifeMicros)));
        return new Weighted(
                Math.floorDiv(placeMicros, eraMicros),
                summand instanceof BigDecimal decimal ? decimal.multiply(weight) : summand,
                averages ? weight : null);
    }

    private Era era(long number) {
        return eras.computeIfAbsent(number, none -> new Era(new Sum(), new Sum()));
    }

    @Override
    public void add(Object element, long weight) {
        Weighted row = (Weighted) element;
        Era era = era(row.era);
        era.products.add(row.product, weight);
        if (row.weight != null) {
            era.weights.add(row.weight, weight);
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
        for (Map.Entry<Long, Era> each : eras.descendingMap().entrySet()) {
            Era era = each.getValue();
            if (era.products.count != 0) {
                long start = each.getKey() * HALF_LIVES_PER_ERA * halfLifeMicros;
                // An average is the same at any instant. Against its newest era, no weight is too small for a float.
                reference = reference == null ? start : reference;
                String notFinite = era.products.notFinite();
                products += notFinite != null
                        ? Double.parseDouble(notFinite)
                        : moved(era.products.total(), start - reference);
                weights += moved(era.weights.total(), start - reference);
            }
        }
        return averages && weights == 0
                ? null
                : Values.parse(ColumnType.DOUBLE, Double.toString(averages ? products / weights : products));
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
        return 100 + 400L * eras.size();
    }
}
