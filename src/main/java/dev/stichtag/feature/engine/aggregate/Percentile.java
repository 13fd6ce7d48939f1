package dev.stichtag.feature.engine.aggregate;

import dev.stichtag.feature.engine.expression.Datum;
import dev.stichtag.value.ColumnType;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** As {@code percentile_cont}, but in exact decimals. */
public final class Percentile extends Distinct {
    private final BigDecimal fraction;

    public Percentile(BigDecimal fraction) {
        this.fraction = fraction;
    }

    @Override
    public @Nullable Object value() {
        List<Object> sorted = values.elements().stream()
                .sorted(Datum.order(ColumnType.DECIMAL))
                .toList();
        if (sorted.isEmpty()) {
            return null;
        }
        BigDecimal place = fraction.multiply(
                BigDecimal.valueOf(sorted.stream().mapToLong(values::weightOf).sum() - 1));
        BigDecimal beyond = place.remainder(BigDecimal.ONE);
        Object below = at(sorted, place.longValue());
        Object above = at(sorted, place.longValue() + beyond.signum());
        if (below instanceof BigDecimal low && above instanceof BigDecimal high) {
            return low.add(beyond.multiply(high.subtract(low)));
        }
        return below.equals(above) ? below : below instanceof BigDecimal ? above : "NaN";
    }

    private Object at(List<Object> sorted, long place) {
        int index = 0;
        for (long passed = values.weightOf(sorted.get(0));
                passed <= place;
                passed += values.weightOf(sorted.get(index))) {
            index++;
        }
        return sorted.get(index);
    }
}
