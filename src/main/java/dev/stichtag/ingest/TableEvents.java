package dev.stichtag.ingest;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.IncomingChange;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.quarantine.Quarantine;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.Batch;
import dev.stichtag.store.outbox.Outbox;
import dev.stichtag.store.outbox.OutboxEvent;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Words;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** The events about a table: deletes, truncates and a broken contract. None holds a value other than a row's key. */
final class TableEvents {
    private TableEvents() {}

    /**
     * @param removals the deletes and truncates that this batch has added to history
     * @param existing the deleted keys whose rows live all the same
     */
    static void removed(Batch batch, StoredTable table, List<IncomingChange> removals, Set<String> existing) {
        Outbox.write(
                batch,
                removals.stream()
                        .sorted(Comparator.comparingLong(
                                removal -> removal.change().eventMicros()))
                        .map(removal -> event(table, removal, existing))
                        .toList());
    }

    private static OutboxEvent event(StoredTable table, IncomingChange removal, Set<String> existing) {
        Change change = removal.change();
        String position = Objects.toString(change.position(), null);
        // A redelivered change from the log has another ingestion time.
        List<?> identity = Arrays.asList(
                change.origin().code(),
                position,
                change.eventMicros(),
                change.fromLog() ? 0 : change.ingestionMicros());
        Fields members = about(table)
                .and("origin", Words.of(change.origin()))
                .and("transaction", change.transaction())
                .and("position", position)
                .and("event_time", Micros.text(change.eventMicros()))
                .and("kafka", removal.coordinates().orNull());
        return change.op() == Op.TRUNCATE
                ? OutboxEvent.of(OutboxEvent.Type.TABLE_TRUNCATED, table.name(), identity, members)
                : OutboxEvent.of(
                        OutboxEvent.Type.ROW_DELETED,
                        OutboxEvent.key(table.name(), change.key()),
                        identity,
                        members.and("key", change.key()).and("recreated", existing.contains(change.key())));
    }

    /** @param breaks the first record of each table whose contract was whole before this batch */
    static void broken(Batch batch, List<Quarantine.Entry> breaks) {
        Outbox.write(batch, breaks.stream().map(TableEvents::event).toList());
    }

    private static OutboxEvent event(Quarantine.Entry entry) {
        StoredTable table = requireNonNull(entry.table());
        Change change = entry.change();
        return OutboxEvent.of(
                OutboxEvent.Type.CONTRACT_BROKEN,
                table.name(),
                HexFormat.of().formatHex(entry.digest()),
                about(table)
                        .and("contract_version", table.contract().version().toString())
                        .and("cause", Words.of(entry.cause()))
                        .and("detail", entry.detail())
                        .and("transaction", change == null ? null : change.transaction())
                        .and("event_time", change == null ? null : Micros.text(change.eventMicros()))
                        .and("kafka", entry.record().coordinates().orNull()));
    }

    private static Fields about(StoredTable table) {
        return Fields.of("source", table.table().source()).and("table", table.name());
    }
}
