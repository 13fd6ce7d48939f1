package dev.stichtag.feature.lineage;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.CountedRow;
import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.Fetcher;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.engine.aggregate.Extreme;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.feature.lineage.Explanation.Contribution;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.TableChange;
import dev.stichtag.project.view.Aggregate;
import dev.stichtag.project.view.Roles;
import dev.stichtag.store.PageSize;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Lists the rows or changes that make up a value, oldest first. Not for the event loop. */
record Contributions(StoreReader store, FeaturePlan plan) {
    /** Tells any two rows apart, so that one which is taken back meets itself. */
    private static final Comparator<CountedRow> ORDER = Comparator.comparing(
            CountedRow::row,
            Comparator.comparingLong(TimelineRow::eventMicros)
                    .thenComparing(TimelineRow::key, Keys.BY_LENGTH)
                    .thenComparing(TimelineRow::position, Comparator.nullsLast(Comparator.naturalOrder()))
                    .thenComparingInt(TimelineRow::seq)
                    .thenComparing(row -> row.lastValue(Roles.COLUMN), Comparator.nullsLast(Comparator.naturalOrder()))
                    .thenComparing(TimelineRow::toString));

    Lineage.Listed<Contribution> page(FeatureQuery query, Lineage.Page page, Fetcher fetcher) {
        TypedFeature feature = plan.typed();
        return page(
                page,
                sink -> CountedRow.forEach(plan, query, fetcher, (row, weight) -> {
                    if ((row.cell().argument() != null || feature.feature().aggregate() == Aggregate.ROW)
                            && (feature.group() == null || row.cell().groupName() != null)) {
                        sink.accept(row, weight);
                    }
                }));
    }

    /** The first of so many rows. */
    record Unmatched(List<Contribution> rows, long count) {
        static final Unmatched NONE = new Unmatched(List.of(), 0);
    }

    /** The rows that are left out because a lookup finds no row. */
    Unmatched unmatched(FeatureQuery query, Lineage.Page page, Fetcher fetcher) {
        LongAdder count = new LongAdder();
        List<Contribution> rows = page(page, sink -> {
                    count.reset();
                    CountedRow.forEachUnmatched(plan, query, fetcher, sink.andThen((row, weight) -> count.add(weight)));
                })
                .items();
        return new Unmatched(rows, count.sum());
    }

    private Lineage.Listed<Contribution> page(Lineage.Page page, Consumer<BiConsumer<CountedRow, Integer>> source) {
        List<CountedRow> all = first(page.skipped() + page.limit() + 1, source);
        List<CountedRow> rows = new ArrayList<>();
        PageSize size = new PageSize();
        for (CountedRow row :
                all.stream().skip(page.skipped()).limit(page.limit()).toList()) {
            if (!size.isFull()) {
                rows.add(row);
                size.add(String.valueOf(row.cell().argument()).length());
            }
        }
        Map<TableChange, Provenance> origins = TableChange.describe(
                store,
                rows.stream()
                        .flatMap(row -> Stream.concat(Stream.of(change(row)), LookedUpRows.changes(plan, row)))
                        .toList());
        return new Lineage.Listed<>(
                rows.stream().map(row -> describe(row, origins)).toList(), all.size() > page.skipped() + rows.size());
    }

    private static List<CountedRow> first(long count, Consumer<BiConsumer<CountedRow, Integer>> source) {
        for (long depth = count; ; depth = 4 * depth + 1000) {
            Extreme first = new Extreme(Comparator.comparing(CountedRow.class::cast, ORDER), row -> row, (int)
                    Math.min(depth, Integer.MAX_VALUE));
            source.accept(first::add);
            try {
                return first.first(count).stream().map(CountedRow.class::cast).toList();
            } catch (Extreme.TooShallow e) {
                // The next round keeps more.
            }
        }
    }

    private TableChange change(CountedRow row) {
        return LookedUpRows.change(plan.view().table(), row.row());
    }

    private Contribution describe(CountedRow row, Map<TableChange, Provenance> origins) {
        return new Contribution(
                requireNonNull(origins.get(change(row))),
                plan.typed().argumentToJson(row.cell().argument()),
                row.row().superseded(),
                row.cell().groupName(),
                LookedUpRows.of(plan, row, origins));
    }
}
