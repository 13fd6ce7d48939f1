package dev.stichtag.feature;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.RowImage;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A change with its row before and after.
 *
 * @param unavailable the columns whose values after it are not known, and so null
 */
public record RowChange(
        @JsonUnwrapped Provenance change,
        @Nullable Map<String, @Nullable Object> before,
        @Nullable Map<String, @Nullable Object> after,
        List<String> unavailable,
        List<String> unavailableBefore) {
    /** @param step null for a truncate */
    public static RowChange of(Provenance change, Redaction redaction, StoredTable table, @Nullable Step step) {
        RowImage before = step == null ? null : step.aliveBefore();
        RowImage after = step == null ? null : step.after();
        return new RowChange(
                change,
                redaction.row(table, before),
                redaction.row(table, after),
                redaction.unknownColumns(table, after),
                redaction.unknownColumns(table, before));
    }
}
