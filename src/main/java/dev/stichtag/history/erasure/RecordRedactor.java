package dev.stichtag.history.erasure;

import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.InputRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads and rewrites the records that the quarantine keeps, which takes the sources' decoders. */
public interface RecordRedactor {
    /** As much of its change as can be read; null if that is nothing. */
    @Nullable
    Change read(InputRecord record);

    /**
     * The record without these columns, and without those that its table protects.
     *
     * @param keepBefore whether it may go on telling the row before an update
     */
    InputRecord without(InputRecord record, StoredTable table, List<ProtectedColumn> columns, boolean keepBefore);
}
