package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import java.util.List;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Goes through the batches that may have changed one key's timeline: those with its records, and those that changed the
 * table's ranking or a key that it takes values from.
 *
 * @param selfContained whether a change has all the values that the caller reads
 */
record BatchReplay(VersionOrder ranking, HistoryRecords records, Predicate<Change> selfContained) {
    interface Visitor {
        /** @param tail the key's records up to that batch, from one that hides all earlier ones from the batch's */
        void visit(List<Version> tail, long number, long batchId);
    }

    /** Visits those with numbers in (after, through], in their order. */
    void over(List<Version> versions, long after, long through, Visitor visitor) {
        SortedMap<Long, Long> inherited = records.ancestorBatches(versions);
        NavigableMap<Long, Long> batches = new TreeMap<>(ranking.batches().subMap(after, false, through, true));
        batches.putAll(inherited);
        versions.forEach(version -> batches.put(version.number(), version.batchId()));
        batches.subMap(after, false, through, true).forEach((number, batchId) -> {
            int start = VersionOrder.firstWhere(versions, version -> version.number() >= number);
            int end = VersionOrder.firstWhere(versions, version -> version.number() > number);
            if (end > 0) {
                List<Change> arriving = Stream.concat(
                                versions.subList(start, end).stream().map(Version::change),
                                ranking.truncatesIn(number - 1, number).stream())
                        .toList();
                int anchor = inherited.containsKey(number) || ranking.reranksIn(number - 1, number)
                        ? 0
                        : ChangeBounds.anchor(
                                versions.subList(0, start), arriving, ranking.knownBy(number), selfContained);
                visitor.visit(versions.subList(Math.max(0, anchor), end), number, batchId);
            }
        });
    }
}
