package dev.stichtag.ingest;

import dev.stichtag.history.StoredTable;
import dev.stichtag.history.quarantine.Quarantine;
import dev.stichtag.project.contract.Validation;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.Message;
import dev.stichtag.source.debezium.StreamTrait;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A record after all that can be decided about it without the store. */
public sealed interface ValidatedRecord {

    record Admitted(
            InputRecord record,
            StoredTable table,
            Validation.Admitted verdict,
            @Nullable StreamTrait trait) implements ValidatedRecord {}

    /** It follows a delete, or stands for one if the table's stream has shown {@link StreamTrait#BARE_TOMBSTONES}. */
    record Tombstone(StoredTable table, Supplier<ValidatedRecord> asDelete) implements ValidatedRecord {}

    record Rejected(Quarantine.Entry entry) implements ValidatedRecord {}

    record Marked(int sourceId, Message.Marker marker) implements ValidatedRecord {}

    /** It changes no table of ours, but shows that the source has committed up to this time. */
    record SourceProgress(Outcome outcome, int sourceId, long commitMicros) implements ValidatedRecord {}

    record Skipped(Outcome outcome) implements ValidatedRecord {}
}
