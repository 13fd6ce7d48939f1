package dev.stichtag.feature.lineage;

import dev.stichtag.feature.engine.CountedRow;
import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.Fetcher;
import dev.stichtag.feature.engine.aggregate.Multiset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Compares the rows that count in a feature under two queries. Not for the event loop. */
final class RowDifference {
    private RowDifference() {}

    /** The rows that count under only one of them, or give something else. Those of the second come last. */
    static List<CountedRow> of(FeaturePlan plan, FeatureQuery first, FeatureQuery second, Fetcher fetcher) {
        Map<Object, List<CountedRow>> rows = new LinkedHashMap<>();
        Multiset difference = new Multiset();
        for (int side : new int[] {-1, 1}) {
            CountedRow.forEach(plan, side < 0 ? first : second, fetcher, (counted, weight) -> {
                Object identity = List.of(
                        counted.row().key(),
                        counted.row().op() == null ? 0 : counted.row().seq(),
                        CountedRow.contribution(counted.cell()));
                difference.add(identity, (long) side * weight);
                if (difference.weightOf(identity) == 0) {
                    rows.remove(identity);
                } else {
                    rows.computeIfAbsent(identity, none -> new ArrayList<>(1)).add(counted);
                }
            });
        }
        return rows.values().stream().flatMap(List::stream).toList();
    }
}
