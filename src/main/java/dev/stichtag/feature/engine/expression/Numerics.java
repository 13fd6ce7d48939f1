package dev.stichtag.feature.engine.expression;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;

/** Where PostgreSQL's {@code numeric} differs from {@code BigDecimal}: in the scale of a quotient. */
public final class Numerics {
    /** It counts in digits of base 10,000. */
    private static final int DECIMALS_PER_DIGIT = 4;

    private static final int LEAST_SIGNIFICANT = 16;
    private static final int MOST_SCALE = 1000;

    private Numerics() {}

    public static BigDecimal divide(BigDecimal dividend, BigDecimal divisor) {
        return dividend.divide(divisor, scaleOfQuotient(dividend, divisor), RoundingMode.HALF_UP);
    }

    /** Rounded to the scale of the square. */
    public static BigDecimal sqrt(BigDecimal square) {
        BigInteger withOneMoreDigit =
                square.movePointRight(2 * square.scale() + 2).toBigInteger().sqrt();
        return new BigDecimal(withOneMoreDigit, square.scale() + 1).setScale(square.scale(), RoundingMode.HALF_UP);
    }

    /** As {@code trim_scale}. */
    public static BigDecimal trimmed(BigDecimal value) {
        BigDecimal stripped = value.stripTrailingZeros();
        return stripped.scale() < 0 ? stripped.setScale(0) : stripped;
    }

    private static int scaleOfQuotient(BigDecimal dividend, BigDecimal divisor) {
        int weight = weight(dividend) - weight(divisor) - (firstDigit(dividend) <= firstDigit(divisor) ? 1 : 0);
        return Math.min(
                MOST_SCALE,
                Math.max(LEAST_SIGNIFICANT - weight * DECIMALS_PER_DIGIT, Math.max(dividend.scale(), divisor.scale())));
    }

    private static int weight(BigDecimal value) {
        return value.signum() == 0 ? 0 : Math.floorDiv(value.precision() - value.scale() - 1, DECIMALS_PER_DIGIT);
    }

    private static int firstDigit(BigDecimal value) {
        return value.abs()
                .scaleByPowerOfTen(-weight(value) * DECIMALS_PER_DIGIT)
                .intValue();
    }
}
