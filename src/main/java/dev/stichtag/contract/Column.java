package dev.stichtag.contract;

import dev.stichtag.change.ColumnType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column of one contract version.
 *
 * @param name its name in features and answers
 * @param sourceName its name in records
 * @param slot its name in history. A rename keeps the slot; a conversion starts a new one
 * @param previous the same column in the version before
 * @param conversion how a value of {@code previous} becomes one of this column, if a cast does not do
 */
public record Column(
        String name,
        String sourceName,
        String slot,
        ColumnType type,
        boolean required,
        List<Rule> rules,
        @Nullable Column previous,
        @Nullable Conversion conversion) {

    /** Whether earlier versions left values of another type in this column's slot. */
    boolean isRetyped() {
        return previous != null && previous.slot.equals(slot) && (!previous.type.equals(type) || previous.isRetyped());
    }
}
