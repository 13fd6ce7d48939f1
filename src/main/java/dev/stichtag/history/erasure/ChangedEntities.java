package dev.stichtag.history.erasure;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.HistoryRewrite;
import dev.stichtag.history.index.Delta;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Compares the deltas that an erasure removes with those that it writes, so that only the answers which change say so. */
final class ChangedEntities implements HistoryRewrite.Listener {
    /** Beyond these, an entity counts as changed at all times. */
    private static final int MOST_INSTANTS = 200_000;

    private final Map<Timeline, NavigableMap<Long, Long>> differences = new HashMap<>();
    private int instants;

    private record Timeline(int entityIndexId, String entity, ErasureMarks.Kind kind) {}

    /** Each row weighs a hash of itself, so the weights up to an instant cancel where the rows at that instant are the same. */
    @Override
    public void accept(int entityIndexId, String entity, Delta delta, int sign) {
        Delta.Before before = delta.before();
        long rows = 0;
        if (before != null) {
            rows += weigh(delta.becomes() == Delta.State.DELETED, delta.key(), before.seq(), before.row(), "deleted")
                    - weigh(delta.was() == Delta.State.DELETED, delta.key(), before.seq(), before.row(), "deleted")
                    - weigh(delta.was() == Delta.State.ALIVE, delta.key(), before.seq(), before.row());
        }
        rows += weigh(delta.after() != null, delta.key(), delta.seq(), delta.after());
        add(new Timeline(entityIndexId, entity, ErasureMarks.Kind.ROWS), delta.atMicros(), sign * delta.sign() * rows);
        add(
                new Timeline(entityIndexId, entity, ErasureMarks.Kind.CHANGES),
                delta.eventMicros(),
                sign
                        * delta.sign()
                        * weigh(
                                delta.op() != null,
                                delta.key(),
                                delta.seq(),
                                String.valueOf(delta.op()),
                                before == null || delta.was() == Delta.State.DELETED ? null : before.row(),
                                delta.after()));
    }

    private static long weigh(boolean counts, @Nullable Object... parts) {
        long hash = 0;
        for (Object part : parts) {
            hash = Long.rotateLeft((hash + Objects.hashCode(part) + 1) * 0x9e3779b97f4a7c15L, 29);
        }
        return counts ? hash : 0;
    }

    private void add(Timeline timeline, long micros, long weight) {
        if (weight != 0) {
            NavigableMap<Long, Long> own = differences.computeIfAbsent(timeline, none -> new TreeMap<>());
            instants -= own.size();
            own.merge(
                    own.containsKey(micros) || instants + own.size() < MOST_INSTANTS ? micros : Long.MIN_VALUE,
                    weight,
                    (one, other) -> one + other == 0 ? null : one + other);
            instants += own.size();
        }
    }

    /** By entity index, each with the earliest instant. */
    Map<Integer, Map<String, Long>> all() {
        Map<Integer, Map<String, Long>> all = new HashMap<>();
        differences.forEach((timeline, own) -> own.keySet().stream()
                .findFirst()
                .ifPresent(first -> all.computeIfAbsent(timeline.entityIndexId, none -> new HashMap<>())
                        .merge(timeline.entity, first, Math::min)));
        return all;
    }

    /** @param emptied by entity index, the entities of which nothing is left */
    void mark(ErasureMarks marks, Map<Integer, List<String>> emptied) {
        differences.forEach((timeline, own) -> {
            if (!own.isEmpty()) {
                boolean ends =
                        own.values().stream().mapToLong(Long::longValue).sum() == 0 && own.firstKey() != Long.MIN_VALUE;
                marks.add(
                        timeline.entityIndexId,
                        timeline.entity,
                        timeline.kind,
                        own.firstKey(),
                        ends ? own.lastKey() : Long.MAX_VALUE);
            }
        });
        all().forEach((id, changed) -> emptied.getOrDefault(id, List.of()).stream()
                .filter(changed::containsKey)
                .forEach(entity -> marks.add(id, entity, requireNonNull(changed.get(entity)))));
    }
}
