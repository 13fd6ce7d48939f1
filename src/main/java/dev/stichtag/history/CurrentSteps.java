package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.Sequence;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/** Finds the step of each key that is in force at an instant, as known at a batch. */
record CurrentSteps(StoredTable table, HistoryRecords records, VersionOrder ranking, long known) {
    /**
     * A key with no step by then is absent.
     *
     * @param read is told of the records from which each step is made
     */
    Uni<Map<String, Step>> at(List<String> keys, long visibleMicros, BiConsumer<String, List<Version>> read) {
        Map<String, List<Version>> histories = new HashMap<>();
        Predicate<Version> visible =
                version -> version.number() <= known && version.change().eventMicros() <= visibleMicros;
        return records.byKey(
                        "unnest($1::text[]) k, LATERAL (SELECT * FROM %s WHERE key = k AND event_us <= $3 AND "
                                + HistoryRecords.KNOWN + " ORDER BY seq DESC LIMIT 1) h",
                        keys.toArray(String[]::new),
                        known,
                        visibleMicros)
                .invoke(histories::putAll)
                .chain(newest -> NewestRecords.read(
                        records,
                        newest.entrySet().stream()
                                .filter(each -> !standsAlone(each.getValue().get(0)))
                                .map(Map.Entry::getKey)
                                .toList(),
                        tail -> ChangeBounds.anchor(tail, List.of(), ranking, change -> false, visible),
                        histories::put))
                .chain(busy -> Sequence.each(
                        busy,
                        key -> Excerpt.knownAt(
                                        records, ranking, key, known, List.of(TimeOrder.after(visibleMicros)), false)
                                .invoke(versions -> histories.put(key, versions))))
                .chain(() -> records.loadAncestors(histories.values()))
                .map(loaded -> {
                    Timelines timelines = new Timelines(table.contract(), ranking, records::ancestorOf);
                    Map<String, Step> steps = new HashMap<>();
                    histories.forEach(read.andThen((key, versions) -> timelines.steps(versions, known).stream()
                            .filter(step -> step.atMicros() <= visibleMicros)
                            .forEach(step -> steps.put(key, step))));
                    return steps;
                });
    }

    /** Whether the newest visible record tells the row by itself. */
    private static boolean standsAlone(Version version) {
        Change change = version.change();
        return version.top()
                && change.unavailable().isEmpty()
                && (change.op() != Op.DELETE || change.evidence().table() == null)
                && (change.fromLog() || version.seq() == 1);
    }
}
