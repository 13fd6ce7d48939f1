package dev.stichtag.feature.engine.aggregate;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The first element in an order: {@code min}, {@code max}, {@code first} and {@code last}. It keeps only the first few,
 * and knows from where on it has dropped some. If all that it kept are taken out, it cannot tell.
 */
public class Extreme extends Accumulator {
    private final Comparator<Object> order;
    private final UnaryOperator<Object> valueOfElement;
    private final int depth;
    private Object[] elements = new Object[2];
    private long[] weights = new long[2];
    private int size;
    private @Nullable Object firstDropped;

    /** The rows must be folded again, with a greater depth. */
    public static final class TooShallow extends RuntimeException {
        TooShallow() {
            super(null, null, false, false);
        }
    }

    public Extreme(Comparator<Object> order, UnaryOperator<Object> valueOfElement, int depth) {
        this.order = order;
        this.valueOfElement = valueOfElement;
        this.depth = depth;
    }

    @Override
    public void add(Object element, long weight) {
        if (firstDropped != null && order.compare(element, firstDropped) >= 0) {
            return;
        }
        int place = Arrays.binarySearch(elements, 0, size, element, order);
        if (place < 0) {
            insert(-place - 1, element, weight);
            return;
        }
        weights[place] += weight;
        if (weights[place] == 0) {
            size--;
            System.arraycopy(elements, place + 1, elements, place, size - place);
            System.arraycopy(weights, place + 1, weights, place, size - place);
        }
    }

    /** It only ever moves forward in the order. */
    final @Nullable Object firstDropped() {
        return firstDropped;
    }

    private void insert(int place, Object element, long weight) {
        if (size == elements.length) {
            elements = Arrays.copyOf(elements, 2 * size + 1);
            weights = Arrays.copyOf(weights, 2 * size + 1);
        }
        System.arraycopy(elements, place, elements, place + 1, size - place);
        System.arraycopy(weights, place, weights, place + 1, size - place);
        elements[place] = element;
        weights[place] = weight;
        if (++size > depth) {
            firstDropped = elements[--size];
        }
    }

    @Override
    public void addAll(Accumulator other) {
        Extreme extreme = (Extreme) other;
        Object dropped = extreme.firstDropped;
        if (dropped != null && (firstDropped == null || order.compare(dropped, firstDropped) < 0)) {
            firstDropped = dropped;
            while (size > 0 && order.compare(elements[size - 1], dropped) >= 0) {
                size--;
            }
        }
        for (int i = 0; i < extreme.size; i++) {
            add(extreme.elements[i], extreme.weights[i]);
        }
    }

    @Override
    public @Nullable Object value() {
        if (size == 0 && firstDropped != null) {
            throw new TooShallow();
        }
        return size == 0 ? null : valueOfElement.apply(elements[0]);
    }

    /** The first so many elements, or all if there are fewer. */
    public List<Object> first(long count) {
        if (size < count && firstDropped != null) {
            throw new TooShallow();
        }
        return List.of(Arrays.copyOf(elements, (int) Math.min(size, count)));
    }

    /** The values of the first so many, each as often as it weighs. */
    List<Object> firstValues(int count) {
        List<Object> values = new ArrayList<>();
        for (int i = 0; i < size && values.size() < count; i++) {
            values.addAll(Collections.nCopies(
                    (int) Math.min(weights[i], count - values.size()), valueOfElement.apply(elements[i])));
        }
        if (values.size() < count && firstDropped != null) {
            throw new TooShallow();
        }
        return values;
    }

    @Override
    public long bytes() {
        return 100 + 60L * size;
    }
}
