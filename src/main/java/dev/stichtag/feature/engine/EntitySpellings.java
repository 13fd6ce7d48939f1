package dev.stichtag.feature.engine;

import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.project.contract.Column;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Folding;
import dev.stichtag.value.Keys;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/** Deltas hold an entity by its comparison key. What names one unasked spells it as its first stored row does. */
public final class EntitySpellings {
    private record Spelled(String text, long number) {
        static final Comparator<Spelled> ORDER =
                Comparator.comparingLong(Spelled::number).thenComparing(Spelled::text, Keys::compare);
    }

    private EntitySpellings() {}

    /** Not for the event loop. */
    public static UnaryOperator<String> of(StoreReader sql, ServedView view, Collection<String> keys) {
        if (view.joins().namesEntity()
                || view.view().entity().stream()
                        .noneMatch(column -> column.comparison().hasSeveralSpellings())) {
            return UnaryOperator.identity();
        }
        List<Column> entity = view.view().entity();
        List<ComparisonKey> unpadded = entity.stream()
                .map(column -> new ComparisonKey(column.comparison().isFixedWidth(), Folding.NONE))
                .toList();
        DeltaReader index = new DeltaReader(view.entityIndexId());
        List<String> columns = sql.await(index.columns(sql));
        Map<String, Spelled> first = new HashMap<>();
        sql.await(index.firstEntries(
                sql, keys.stream().map(EntityIndex::stored).distinct().toList(), (stored, delta, number) -> {
                    for (List<Column> grouping : view.joins().groupings()) {
                        String text =
                                delta.after() == null ? null : EntityIndex.entityOf(delta.after(), columns, grouping);
                        if (text != null && view.stored(text).equals(stored)) {
                            first.merge(
                                    stored,
                                    new Spelled(ComparisonKey.of(unpadded, text), number),
                                    BinaryOperator.minBy(Spelled.ORDER));
                        }
                    }
                }));
        return key -> first.getOrDefault(EntityIndex.stored(key), new Spelled(key, 0)).text;
    }
}
