package dev.stichtag.value;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import org.jspecify.annotations.Nullable;

/** The canonical text of numbers. A value that its type cannot hold without loss is refused, never rounded. */
public final class Decimals {
    static final int MAX_DIGITS = 4000;
    private static final int FLOAT_DIGITS = 9;
    private static final int LONG_DIGITS = 19;

    private Decimals() {}

    /** {@code NaN}, {@code Infinity} or {@code -Infinity} if the text spells one of them, else null. */
    public static @Nullable String nonFinite(String text) {
        if (text.isEmpty() || Character.isDigit(text.charAt(text.length() - 1))) {
            return null;
        }
        return switch (Words.lower(text)) {
            case "nan" -> "NaN";
            case "infinity", "+infinity", "positive_infinity" -> "Infinity";
            case "-infinity", "negative_infinity" -> "-Infinity";
            default -> null;
        };
    }

    static BigDecimal parse(String text) {
        try {
            if (text.length() > MAX_DIGITS) {
                throw tooLong();
            }
            return bounded(new BigDecimal(text));
        } catch (NumberFormatException e) {
            throw BadValue.retyped("is not a number");
        }
    }

    public static BigDecimal unscaled(byte[] twosComplement, long scale) {
        if (twosComplement.length == 0) {
            throw BadValue.retyped("is an empty decimal");
        }
        if (twosComplement.length > MAX_DIGITS || scale > MAX_DIGITS || scale < -MAX_DIGITS) {
            throw tooLong();
        }
        return bounded(new BigDecimal(new BigInteger(twosComplement), (int) scale));
    }

    private static BigDecimal bounded(BigDecimal value) {
        long digits = Math.max(value.scale(), value.precision() - Math.min(0L, value.scale()));
        if (digits > MAX_DIGITS) {
            throw tooLong();
        }
        return value;
    }

    private static BadValue tooLong() {
        return BadValue.unstorable("has more than " + MAX_DIGITS + " digits");
    }

    public static String integer(ColumnType type, long value) {
        if (Long.SIZE - Long.numberOfLeadingZeros(value < 0 ? ~value : value) >= type.size()) {
            throw outOfRange();
        }
        return Long.toString(value);
    }

    static String integer(ColumnType type, BigDecimal value) {
        if (value.scale() == 0 && value.precision() < LONG_DIGITS) {
            return integer(type, value.longValue());
        }
        try {
            BigInteger whole = value.toBigIntegerExact();
            if (whole.bitLength() >= type.size()) {
                throw outOfRange();
            }
            return whole.toString();
        } catch (ArithmeticException e) {
            throw BadValue.retyped("is not a whole number");
        }
    }

    private static BadValue outOfRange() {
        return BadValue.retyped("is out of the type's range");
    }

    public static String decimal(ColumnType type, BigDecimal value) {
        if (type.scale() == ColumnType.ANY) {
            return value.toPlainString();
        }
        try {
            BigDecimal scaled = value.setScale(type.scale(), RoundingMode.UNNECESSARY);
            if (type.size() != ColumnType.ANY && scaled.precision() > type.size()) {
                throw outOfRange();
            }
            return scaled.toPlainString();
        } catch (ArithmeticException e) {
            throw BadValue.retyped("has more than " + type.scale() + " decimal places");
        }
    }

    /** Jackson prints the shortest form on every JDK, which {@code Double.toString} does only from Java 19. */
    public static String floating(double value) {
        return NumberOutput.toString(value, true);
    }

    static String floating(ColumnType type, String text) {
        int digits = parse(text).stripTrailingZeros().precision();
        double wide = Double.parseDouble(text);
        float narrow = Float.parseFloat(text);
        if (Double.isInfinite(wide) || (type.size() == Float.SIZE && Float.isInfinite(narrow))) {
            throw outOfRange();
        }
        if (type.size() != Float.SIZE) {
            return floating(wide);
        }
        if ((double) narrow != wide && digits > FLOAT_DIGITS) {
            throw BadValue.retyped("has more digits than a 32-bit float holds");
        }
        return NumberOutput.toString(narrow, true);
    }
}
