package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.expression.Failure;
import org.jspecify.annotations.Nullable;

/**
 * What one row gives one feature, if it lies in the window.
 *
 * @param argument a datum; null if it is, or if the filter leaves the row out
 * @param element what the aggregate takes
 * @param groupKey null unless the row counts in a group, which it may without an element
 */
public record Cell(
        @Nullable Object argument,
        @Nullable Object element,
        @Nullable Object groupKey,
        @Nullable String groupName,
        @Nullable Failure failure) {
    public static final Cell FILTERED = new Cell(null, null, null, null, null);

    /** Of a row that does not count because of this result: failed if that is a failure, and else filtered. */
    static Cell leftOut(@Nullable Object result) {
        return result instanceof Failure failure ? new Cell(null, null, null, null, failure) : FILTERED;
    }

    /** As it is kept for the next read: the element alone, where that tells all. */
    Object compact() {
        return groupKey != null || failure != null ? this : element == null ? FILTERED : element;
    }

    @SuppressWarnings("ReferenceEquality") // A row whose argument is null has an equal cell.
    public boolean passesFilter() {
        return this != FILTERED;
    }
}
