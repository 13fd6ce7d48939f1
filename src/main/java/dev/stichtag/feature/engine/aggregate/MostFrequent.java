package dev.stichtag.feature.engine.aggregate;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;

/** {@code top(x, n)}. Of the spellings that one value has, the least stands for it. */
public final class MostFrequent extends Distinct {
    private final Comparator<Object> order;
    private final int count;

    /** @param key is equal for values that count as one */
    public record Spelled(Object key, Object value) {}

    private record Counted(Object value, long weight) {}

    public MostFrequent(Comparator<Object> order, int count) {
        this.order = order;
        this.count = count;
    }

    @Override
    public Object value() {
        Map<Object, Counted> byKey = new HashMap<>();
        for (Object element : values.elements()) {
            Spelled spelled = (Spelled) element;
            byKey.merge(
                    spelled.key,
                    new Counted(spelled.value, values.weightOf(element)),
                    (one, other) -> new Counted(
                            order.compare(one.value, other.value) <= 0 ? one.value : other.value,
                            one.weight + other.weight));
        }
        return byKey.values().stream()
                .sorted(Comparator.comparingLong(Counted::weight).reversed().thenComparing(Counted::value, order))
                .limit(count)
                .map(Counted::value)
                .toList();
    }
}
