package dev.stichtag.tabular;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One label.
 *
 * @param number counted from 1: in CSV, the line of the file on which the label starts; in Parquet, its row
 * @param cells one for each field, as canonical text
 */
public record Line(long number, List<@Nullable String> cells, FileFormat format) {
    /** Where a user finds this label: "line 7" or "row 7". */
    public String place() {
        return (format == FileFormat.CSV ? "line " : "row ") + number;
    }
}
