package dev.stichtag.feature.lineage;

import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Things by instant, of which only the newest before a limit are kept. */
final class NewestInstants<T> {
    private static final int MOST = 1000;

    final NavigableMap<Long, T> kept = new TreeMap<>();
    private final long beforeMicros;
    private long fromMicros = Long.MIN_VALUE;

    NewestInstants(long beforeMicros) {
        this.beforeMicros = beforeMicros;
    }

    boolean wants(long micros) {
        return micros >= fromMicros && micros < beforeMicros;
    }

    /** @param update gets null for a new instant, and gives null to drop one */
    void update(long micros, UnaryOperator<@Nullable T> update) {
        if (wants(micros)) {
            kept.compute(micros, (same, old) -> update.apply(old));
            if (kept.size() > MOST) {
                dropBefore(kept.firstKey() + 1);
            }
        }
    }

    void dropBefore(long micros) {
        fromMicros = Math.max(fromMicros, micros);
        kept.headMap(fromMicros).clear();
    }

    ValueChanges.Candidates candidates() {
        return new ValueChanges.Candidates(List.copyOf(kept.descendingKeySet()), fromMicros);
    }
}
