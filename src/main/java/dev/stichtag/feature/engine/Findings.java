package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.timeline.Mark;
import dev.stichtag.value.UserError;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What an evaluation learns beside the values. See {@link FeatureResult}. */
final class Findings {
    boolean unknown;
    boolean seen;
    private Set<Mark> marks = Set.of();
    private Map<Integer, Long> lookedUpMicros = Map.of();

    void add(Set<Mark> more) {
        if (!more.isEmpty()) {
            Set<Mark> all = EnumSet.copyOf(more);
            all.addAll(marks);
            marks = all;
        }
    }

    void lookedUp(int tableId, long micros) {
        lookedUpMicros = lookedUpMicros.isEmpty() ? new HashMap<>(2) : lookedUpMicros;
        lookedUpMicros.merge(tableId, micros, Math::min);
    }

    void addAll(Findings other) {
        unknown |= other.unknown;
        add(other.marks);
        if (!other.lookedUpMicros.isEmpty()) {
            other.lookedUpMicros.forEach(this::lookedUp);
        }
    }

    /** Whether {@link #addAll} would take nothing from it. */
    boolean isEmpty() {
        return !unknown && marks.isEmpty() && lookedUpMicros.isEmpty();
    }

    FeatureResult result(List<@Nullable String> values, Map<Integer, UserError> failures) {
        return new FeatureResult(values, failures, marks, unknown, seen, lookedUpMicros);
    }
}
