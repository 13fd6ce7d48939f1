package dev.stichtag.contract;

import java.math.BigDecimal;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** How a new contract version reads a column's older values: multiplied by a factor, or replaced from a list. */
public record Conversion(@Nullable BigDecimal factor, SortedMap<String, String> replacements) {

    String apply(String value) {
        if (factor == null) {
            return replacements.getOrDefault(value, value);
        }
        return Character.isDigit(value.charAt(value.length() - 1))
                ? new BigDecimal(value).multiply(factor).toPlainString()
                : value;
    }
}
