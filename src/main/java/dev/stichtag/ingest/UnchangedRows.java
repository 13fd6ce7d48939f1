package dev.stichtag.ingest;

import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.erasure.ErasureFilter;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the polled rows that say nothing new, so that reading a row again and again does not grow its history. */
final class UnchangedRows {
    private static final ValidatedRecord DUPLICATE = new ValidatedRecord.Skipped(Outcome.DUPLICATE);

    private UnchangedRows() {}

    /** @param observations of one table */
    static List<ValidatedRecord> skip(StoreReader store, List<ValidatedRecord> observations) {
        List<ValidatedRecord.Admitted> admitted = observations.stream()
                .filter(ValidatedRecord.Admitted.class::isInstance)
                .map(ValidatedRecord.Admitted.class::cast)
                .filter(each -> each.verdict().change().origin() == Origin.POLL)
                .toList();
        if (admitted.isEmpty()) {
            return observations;
        }
        StoredTable table = admitted.get(0).table();
        HistoryReader history = new HistoryReader(store, table, KnownAt.newest(store));
        List<String> keys = admitted.stream()
                .map(each -> each.verdict().change().key())
                .distinct()
                .toList();
        Map<String, Step> stored = history.stepsAt(keys, Long.MAX_VALUE);
        // A row that returns from a quarantined state to the stored one must outrank that state once it is released.
        Set<String> changed = new HashSet<>(history.quarantined(keys));
        ErasureFilter erasures = store.await(ErasureFilter.load(store, table));
        store.await(erasures.read(
                admitted.stream().map(each -> each.verdict().change()).toList()));
        List<ValidatedRecord> rest = new ArrayList<>();
        for (ValidatedRecord each : observations) {
            Change change =
                    each instanceof ValidatedRecord.Admitted one ? one.verdict().change() : null;
            boolean confirms = change != null
                    && !changed.contains(change.key())
                    && confirms(erasures.erase(change), stored.get(change.key()), erasures);
            if (change != null && !confirms) {
                changed.add(change.key());
            }
            rest.add(confirms ? DUPLICATE : each);
        }
        return rest;
    }

    private static boolean confirms(Change observed, @Nullable Step step, ErasureFilter erasures) {
        if (step == null || step.after() == null) {
            return observed.op() == Op.DELETE || (observed.isErasedWhole() && erasures.wasErased(observed.key()));
        }
        // An imported row ends where polling starts, so the poll must store its own.
        return observed.op() != Op.DELETE
                && !step.version().change().isImported()
                && step.version().change().values().equals(observed.values());
    }
}
