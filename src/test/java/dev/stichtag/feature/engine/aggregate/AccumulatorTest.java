package dev.stichtag.feature.engine.aggregate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stichtag.feature.engine.expression.Datum;
import dev.stichtag.value.ColumnType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is worked out in longs equals what is worked out in decimals, also where a long overflows. */
@Tag("unit")
class AccumulatorTest {
    private final Random random = new Random(7);

    private long ofAnySize() {
        return random.nextLong() >> random.nextInt(Long.SIZE);
    }

    @Test
    void aSumIsExactForAnyDigitsScalesAndWeights() {
        Sum sum = new Sum();
        BigDecimal expected = BigDecimal.ZERO;
        for (int i = 0; i < 20_000; i++) {
            long digits = ofAnySize();
            int scale = random.nextInt(50) == 0 ? random.nextInt(6) : 2;
            long weight = random.nextBoolean() ? 1 : ofAnySize();
            sum.add(digits, scale, weight);
            expected = expected.add(BigDecimal.valueOf(digits, scale).multiply(BigDecimal.valueOf(weight)));
            assertThat(sum.total()).isEqualByComparingTo(expected);
        }
    }

    @Test
    void aWideSumIsExactForEveryShift() {
        WideSum sum = new WideSum();
        BigDecimal expected = BigDecimal.ZERO;
        for (int i = 0; i < 5000; i++) {
            long digits = ofAnySize();
            BigDecimal summand = BigDecimal.valueOf(digits, 2);
            long mantissa = random.nextLong() >>> 11;
            int shift = i % Long.SIZE;
            int times = random.nextInt(5) - 2;
            sum.add(random.nextBoolean() ? summand : null, digits, 2, mantissa, shift, times);
            expected = expected.add(summand.multiply(
                    new BigDecimal(BigInteger.valueOf(mantissa * times).shiftLeft(shift))));
            assertThat(sum.whole().total()).isEqualByComparingTo(expected);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anExtremeOfDigitsIsThatOfTheDecimals(boolean greatest) {
        for (int round = 0; round < 500; round++) {
            Accumulator extreme = new ExtremeNumber(Datum.order(ColumnType.DECIMAL, greatest), greatest, 2);
            List<BigDecimal> rows = new ArrayList<>();
            for (int i = 0; i < 30; i++) {
                long digits = random.nextInt(200) - 100;
                int scale = random.nextInt(3);
                extreme.add(digits, scale, 1);
                rows.add(BigDecimal.valueOf(digits, scale));
            }
            BigDecimal best = greatest ? Collections.max(rows) : Collections.min(rows);
            assertThat((BigDecimal) extreme.value()).isEqualByComparingTo(best);
            extreme.add(best.unscaledValue().longValueExact(), best.scale(), -1);
            rows.remove(best);
            assertThat((BigDecimal) extreme.value())
                    .isEqualByComparingTo(greatest ? Collections.max(rows) : Collections.min(rows));
        }
    }
}
