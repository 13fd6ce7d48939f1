package dev.stichtag.server.console;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Redaction;
import dev.stichtag.feature.RowChange;
import dev.stichtag.history.ChangeId;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.store.StoreReader;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The changes of one row that were committed at one instant, each with the row before and after. Unlike a source
 * transaction, this also finds snapshots, polls and repairs. Not for the event loop.
 */
public record RowChanges(StoreReader store, ReadSnapshots snapshots) {

    public record ChangePage(
            List<RowChange> changes, @Nullable String next) {}

    /** @param skipped how many changes earlier pages had */
    public ChangePage at(
            String tableName, List<String> keyParts, long eventMicros, ReadTime when, long skipped, int limit) {
        ReadSnapshot snapshot = snapshots.ofTable(when, tableName);
        StoredTable table = snapshot.definition().catalog().table(tableName);
        String key = table.contract().rowKey(keyParts);
        Redaction redaction = snapshot.definition().redaction();
        redaction.requireHashes(table, key);
        HistoryReader reader = new HistoryReader(store, table, snapshot.known());
        List<Step> all = reader.committedAt(key, eventMicros);
        List<Step> steps =
                reader.pageOfChanges(all.stream().skip(skipped).limit(limit).toList());
        Map<ChangeId, Provenance> origins = Provenance.of(
                store,
                table,
                steps.stream().map(step -> Provenance.idOf(key, step)).toList());
        return new ChangePage(
                steps.stream()
                        .map(step -> RowChange.of(
                                requireNonNull(origins.get(Provenance.idOf(key, step))), redaction, table, step))
                        .toList(),
                skipped + steps.size() < all.size() ? Long.toString(skipped + steps.size()) : null);
    }
}
