package dev.stichtag.feature.engine.aggregate;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** An exact sum of summands times whole factors of up to 135 bits. A factor is cut into limbs, so that most products fit a long. */
final class WideSum {
    private static final int LIMB_BITS = 27;
    private static final BigDecimal LIMB = BigDecimal.valueOf(1L << LIMB_BITS);

    private final Sum[] limbs = {new Sum(), new Sum(), new Sum(), new Sum(), new Sum()};

    /**
     * Adds a summand times the factor {@code mantissa << shift}, so many times.
     *
     * @param summand as {@link Sum} takes it; null to go by the digits and the scale
     */
    void add(@Nullable Object summand, long digits, int scale, long mantissa, int shift, long times) {
        int limb = shift / LIMB_BITS;
        int taken = LIMB_BITS - shift % LIMB_BITS;
        long part = (mantissa & (1L << taken) - 1) << (LIMB_BITS - taken);
        for (long rest = mantissa >>> taken; part != 0 || rest != 0; rest >>>= LIMB_BITS) {
            if (summand == null) {
                limbs[limb++].add(digits, scale, part * times);
            } else {
                limbs[limb++].add(summand, part * times);
            }
            part = rest & (1L << LIMB_BITS) - 1;
        }
    }

    void addAll(WideSum other) {
        for (int i = 0; i < limbs.length; i++) {
            limbs[i].addAll(other.limbs[i]);
        }
    }

    /** Its count is 0 only if nothing is left in it. */
    Sum whole() {
        Sum whole = new Sum();
        for (int i = limbs.length - 1; i >= 0; i--) {
            whole.multiply(LIMB);
            whole.addAll(limbs[i]);
        }
        return whole;
    }
}
