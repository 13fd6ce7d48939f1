package dev.stichtag.feature.engine.expression;

import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Decimals;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Times;
import dev.stichtag.value.Values;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;

/**
 * A value as the engine computes with it: a {@code Boolean}, a {@code Long} for an integer and for the microseconds of a
 * date or time, a {@code BigDecimal} with PostgreSQL's scale, and else canonical text. So NaN and infinity are text.
 */
public final class Datum {
    private static final int LAST_YEAR_IN_MICROS = 290_000;

    private Datum() {}

    public static Object of(ColumnType type, String canonical) {
        return switch (type.kind()) {
            case BOOLEAN -> Boolean.valueOf(canonical);
            case INTEGER -> type.size() <= Long.SIZE ? (Object) Long.valueOf(canonical) : new BigDecimal(canonical);
            case DECIMAL -> Decimals.nonFinite(canonical) == null ? new BigDecimal(canonical) : canonical;
            case DATE, TIMESTAMP, INSTANT -> {
                LocalDateTime time = Times.order(canonical);
                yield Math.abs(time.getYear()) > LAST_YEAR_IN_MICROS || time.getNano() % 1000 != 0
                        ? canonical
                        : (Object) (time.toEpochSecond(ZoneOffset.UTC) * Micros.PER_SECOND + time.getNano() / 1000);
            }
            default -> canonical;
        };
    }

    /** Text that {@link Values#parse} reads. */
    public static String text(ColumnType type, Object datum) {
        if (datum instanceof BigDecimal decimal) {
            return decimal.toPlainString();
        }
        return datum instanceof Long micros && type.isMoment()
                ? Times.moment(type, micros, ChronoUnit.MICROS)
                : datum.toString();
    }

    /**
     * One spelling of a feature's value, however it was computed.
     *
     * @throws BadValue if the type cannot hold it
     */
    public static String canonical(ColumnType type, Object datum) {
        if (datum instanceof BigDecimal decimal && type.kind() == ColumnType.Kind.DECIMAL) {
            return Decimals.decimal(type, type.scale() == ColumnType.ANY ? decimal.stripTrailingZeros() : decimal);
        }
        return datum instanceof BigDecimal ? Values.parse(type, text(type, datum)) : text(type, datum);
    }

    /** As PostgreSQL orders numbers and times, and as it orders text by code points. */
    public static Comparator<Object> order(ColumnType type) {
        return order(type, false);
    }

    public static Comparator<Object> order(ColumnType type, boolean descending) {
        return (first, second) -> {
            Object left = descending ? second : first;
            Object right = descending ? first : second;
            if (left instanceof Long one && right instanceof Long other) {
                return one.compareTo(other);
            }
            if (left instanceof BigDecimal one && right instanceof BigDecimal other) {
                return one.compareTo(other);
            }
            return type.isNumber() || type.isMoment()
                    ? Values.compare(type, text(type, left), text(type, right))
                    : Keys.compare(left.toString(), right.toString());
        };
    }

    /** Is equal for the values of a scalar type that PostgreSQL takes for equal. */
    public static Object identity(ColumnType type, Object datum) {
        if (datum instanceof BigDecimal decimal) {
            return decimal.stripTrailingZeros();
        }
        return type.kind() == ColumnType.Kind.FLOAT && datum.equals("-0.0") ? "0.0" : datum;
    }
}
