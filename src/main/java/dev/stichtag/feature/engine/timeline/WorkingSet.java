package dev.stichtag.feature.engine.timeline;

import dev.stichtag.store.Batch;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The timelines of one evaluation. It holds on to them, whatever the cache evicts meanwhile. For one thread at a time. */
public final class WorkingSet {
    private final TimelineCache cache;
    private final Generation generation;
    private final long known;
    private final @Nullable Batch batch;
    private final Map<TimelineKey, EntityTimeline> held = new HashMap<>();
    private final Set<TimelineKey> missing = new LinkedHashSet<>();
    private final Set<EntityTimeline> grown = new HashSet<>();

    WorkingSet(TimelineCache cache, Generation generation, long known, @Nullable Batch batch) {
        this.cache = cache;
        this.generation = generation;
        this.known = known;
        this.batch = batch;
    }

    /** An empty one for the same batch. */
    public WorkingSet another() {
        return new WorkingSet(cache, generation, known, batch);
    }

    /** Null until it has been {@link #load}ed. */
    public @Nullable EntityTimeline get(TimelineKey key) {
        EntityTimeline timeline = held.get(key);
        if (timeline == null && !missing.contains(key)) {
            timeline = batch == null ? cache.find(generation, key, known) : null;
            if (timeline == null) {
                missing.add(key);
            } else {
                held.put(timeline.key(), timeline);
            }
        }
        return timeline;
    }

    public Chunk chunk(Segment leaf) {
        return leaf.chunk(generation::chunk);
    }

    /** Says that something has been noted on a timeline's chunks or segments. */
    public void grew(EntityTimeline timeline) {
        grown.add(timeline);
    }

    /** Has the cache count what has been noted. */
    public void close() {
        if (batch == null) {
            grown.forEach(generation::keep);
        }
        grown.clear();
    }

    /** One load for each entity index of which something is missing. Some may still be missing afterwards. */
    public List<Uni<Runnable>> load() {
        Map<List<Object>, List<TimelineKey>> alike = new HashMap<>();
        missing.forEach(
                key -> alike.computeIfAbsent(List.of(key.entityIndexId(), key.kind()), none -> new ArrayList<>())
                        .add(key));
        missing.clear();
        return alike.values().stream()
                .map(keys -> committed(keys)
                        .flatMap(this::withOwnBatch)
                        .<Runnable>map(
                                timelines -> () -> timelines.forEach(timeline -> held.put(timeline.key(), timeline))))
                .toList();
    }

    private Uni<List<EntityTimeline>> committed(List<TimelineKey> keys) {
        List<CompletableFuture<EntityTimeline>> all = new ArrayList<>();
        List<TimelineKey> absent = new ArrayList<>();
        for (TimelineKey key : keys) {
            EntityTimeline cached = batch == null ? null : cache.find(generation, key, known);
            if (cached == null) {
                absent.add(key);
            } else {
                all.add(CompletableFuture.completedFuture(cached));
            }
        }
        all.addAll(cache.load(generation, absent));
        return Uni.createFrom()
                .completionStage(CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new)))
                .map(done -> all.stream()
                        .map(CompletableFuture::join)
                        .filter(timeline -> generation.answers(timeline, known))
                        .toList());
    }

    private Uni<List<EntityTimeline>> withOwnBatch(List<EntityTimeline> timelines) {
        Batch own = batch;
        return own == null || timelines.isEmpty()
                ? Uni.createFrom().item(timelines)
                : TimelineLoader.load(
                        own,
                        generation,
                        timelines.stream()
                                .map(timeline -> new TimelineLoader.Load(timeline.key(), timeline, own.id()))
                                .toList(),
                        new StoreHead.Position(known + 1, 0));
    }
}
