package dev.stichtag.ingest;

import dev.stichtag.change.Change;
import dev.stichtag.change.Op;
import dev.stichtag.change.Origin;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.store.Store;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds the polled rows that say nothing new, so that reading a row again and again does not grow its history. */
final class Confirmations {
    private static final Judged DUPLICATE = new Judged.Skipped(Outcome.DUPLICATE);

    private Confirmations() {}

    /** @param observations of one table */
    static List<Judged> skip(Store store, List<Judged> observations) {
        List<Judged.Admitted> admitted = observations.stream()
                .filter(Judged.Admitted.class::isInstance)
                .map(Judged.Admitted.class::cast)
                .filter(each -> each.verdict().change().origin() == Origin.POLL)
                .toList();
        if (admitted.isEmpty()) {
            return observations;
        }
        StoredTable table = admitted.get(0).table();
        Map<String, Step> stored = new HistoryReader(
                        store, table, store.row("SELECT number FROM head").getLong(0))
                .stepsAt(
                        admitted.stream()
                                .map(each -> each.verdict().change().key())
                                .distinct()
                                .toList(),
                        Long.MAX_VALUE);
        Set<String> changed = new HashSet<>();
        List<Judged> rest = new ArrayList<>();
        for (Judged each : observations) {
            Change change = each instanceof Judged.Admitted one ? one.verdict().change() : null;
            boolean confirms =
                    change != null && !changed.contains(change.key()) && confirms(change, stored.get(change.key()));
            if (change != null && !confirms) {
                changed.add(change.key());
            }
            rest.add(confirms ? DUPLICATE : each);
        }
        return rest;
    }

    private static boolean confirms(Change observed, @Nullable Step step) {
        if (step == null || step.after() == null) {
            return observed.op() == Op.DELETE;
        }
        return observed.op() != Op.DELETE && step.version().change().values().equals(observed.values());
    }
}
