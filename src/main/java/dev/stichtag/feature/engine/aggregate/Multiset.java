package dev.stichtag.feature.engine.aggregate;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Elements with their weights. One whose weight is 0 is not in it. */
public final class Multiset {
    /** Of one entity. So many take a quarter of the default heap. */
    static final int MOST_ELEMENTS = 2_000_000;

    private final Map<Object, Long> weights = new HashMap<>();

    public static final class TooLarge extends RuntimeException {
        TooLarge() {
            super("the entity has more than 2,000,000 different values", null, false, false);
        }
    }

    public void add(Object element, long weight) {
        weights.merge(element, weight, (one, other) -> one + other == 0 ? null : one + other);
        if (weights.size() > MOST_ELEMENTS) {
            throw new TooLarge();
        }
    }

    public void addAll(Multiset other) {
        other.weights.forEach(this::add);
    }

    public Set<Object> elements() {
        return weights.keySet();
    }

    public long weightOf(Object element) {
        return weights.getOrDefault(element, 0L);
    }

    public long bytes() {
        return 100L * weights.size();
    }
}
