package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.project.view.Lookup;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** A row that lies in a feature's window and passes its filter. */
public record CountedRow(TimelineRow row, String owner, Cell cell, long placeMicros, JoinedRow joined) {
    /** Gives each with its weight. A busy entity's row may come again with the opposite one. Not for the event loop. */
    public static void forEach(
            FeaturePlan plan, FeatureQuery query, Fetcher fetcher, BiConsumer<CountedRow, Integer> sink) {
        forEach(
                plan,
                query,
                fetcher,
                (row, part) -> row.cell.passesFilter() && !(plan.isWindowed() && row.placeMicros == Placement.NOWHERE),
                sink);
    }

    /** The same for the rows that would count, had they found all that they look up. */
    public static void forEachUnmatched(
            FeaturePlan plan, FeatureQuery query, Fetcher fetcher, BiConsumer<CountedRow, Integer> sink) {
        if (plan.looksUpByRow) {
            forEach(plan, query, fetcher, (row, part) -> plan.isUnmatched(row.joined, row.cell, part), sink);
        }
    }

    private static void forEach(
            FeaturePlan plan,
            FeatureQuery query,
            Fetcher fetcher,
            BiPredicate<CountedRow, Fetcher> wanted,
            BiConsumer<CountedRow, Integer> sink) {
        Frame frame = fetcher.apart(part -> Optional.ofNullable(Frame.of(plan, query, part)))
                .orElseThrow();
        Owners owners = new Owners(plan.view, frame.entity(), frame.visibleMicros(), frame.known());
        fetcher.forEachChunk(
                fetcher.apart(owners::candidates).stream().map(plan::timelineOf).toList(),
                leaf -> !leaf.isHiddenAt(frame.visibleMicros(), frame.known()),
                (timeline, chunk, part) -> {
                    List<Map.Entry<CountedRow, Integer>> rows = new ArrayList<>();
                    String owner = timeline.key().entity();
                    JoinedRow shared = owners.resolve(owner, plan, part);
                    if (shared != null) {
                        new Fold(plan, timeline, frame, part)
                                .scan(chunk, part, new Totals(plan, 1), null, (index, joined, weight) -> {
                                    TimelineRow own = chunk.row(index);
                                    JoinedRow row = joined == null
                                            ? new JoinedRow(own, shared.found(), shared.atMicros())
                                            : new JoinedRow(own, joined.found(), joined.atMicros());
                                    Cell cell = plan.cell(row, part);
                                    CountedRow counted = cell == null
                                            ? null
                                            : new CountedRow(own, owner, cell, plan.place(row, part), row);
                                    if (counted != null
                                            && wanted.test(counted, part)
                                            && !own.key().equals(frame.excludedKey())) {
                                        rows.add(Map.entry(counted, weight));
                                    }
                                });
                    }
                    return rows;
                },
                rows -> rows.forEach(each -> sink.accept(each.getKey(), each.getValue())));
    }

    /** Null if the lookup was not needed. */
    public @Nullable FoundRow found(Lookup lookup) {
        return joined.found()[lookup.index()];
    }

    /** See {@link LookupPlan.Sought#atMicros}. */
    public long soughtMicros(Lookup lookup) {
        return joined.atMicros()[lookup.index()];
    }

    /** Is equal for rows that give the feature the same. */
    public static List<@Nullable Object> contribution(Cell cell) {
        return Arrays.asList(cell.argument(), cell.groupName(), cell.element(), cell.failure());
    }
}
