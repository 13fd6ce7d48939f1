package dev.stichtag.feature.engine.timeline;

import static java.util.Objects.requireNonNull;

import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreReader;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A pod's timelines. A cached one is used only while the store's own record of its batches shows that it is whole. */
public final class TimelineCache {
    private final StoreReader store;
    private final StoreHead head;
    private final Counter hits;
    private final Counter tails;
    private final Counter misses;

    public TimelineCache(StoreReader store, long mostBytes, MeterRegistry meters) {
        this.store = store;
        head = new StoreHead(store, () -> new Generation(mostBytes));
        hits = meters.counter("stichtag.cache.reads", "result", "hit");
        tails = meters.counter("stichtag.cache.reads", "result", "extended");
        misses = meters.counter("stichtag.cache.reads", "result", "miss");
    }

    /** One that keeps nothing, and so reads what the store holds. */
    public static TimelineCache none(StoreReader store) {
        return new TimelineCache(store, 0, new CompositeMeterRegistry());
    }

    /** Every read starts with this. */
    public Uni<StoreHead.Newest> newest() {
        return head.read();
    }

    /** What {@link #newest} gave so short a time ago, if it was called. Another batch may have committed since. */
    public StoreHead.@Nullable Newest newestWithin(Duration age) {
        return head.seenWithin(age);
    }

    public boolean hasSeen(long number) {
        return number <= head.generation().position().number();
    }

    public Generation generation() {
        return head.generation();
    }

    public long bytes() {
        return head.generation().bytes();
    }

    /** @param known a batch that it {@link #hasSeen} */
    public WorkingSet open(long known) {
        return new WorkingSet(this, head.generation(), known, null);
    }

    /** With what a batch has written so far, which is kept from every other reader. It must have taken its number. */
    public WorkingSet openWithin(Batch batch) {
        return new WorkingSet(this, head.generation(), batch.number() - 1, batch);
    }

    @Nullable
    EntityTimeline find(Generation generation, TimelineKey key, long known) {
        EntityTimeline timeline = generation.timeline(key);
        if (timeline == null || !generation.answers(timeline, known)) {
            return null;
        }
        hits.increment();
        return timeline;
    }

    /** Readers share a load that is under way, so what comes back may be too old for one of them. */
    List<CompletableFuture<EntityTimeline>> load(Generation generation, List<TimelineKey> alike) {
        StoreHead.Position through = generation.position();
        List<CompletableFuture<EntityTimeline>> all = new ArrayList<>();
        Map<TimelineKey, CompletableFuture<EntityTimeline>> own = new HashMap<>();
        List<TimelineLoader.Load> loads = new ArrayList<>();
        for (TimelineKey key : alike) {
            CompletableFuture<EntityTimeline> offered = new CompletableFuture<>();
            CompletableFuture<EntityTimeline> running = generation.loading().putIfAbsent(key, offered);
            all.add(running == null ? offered : running);
            if (running == null) {
                EntityTimeline start = generation.timeline(key);
                if (start != null && start.loaded.number() >= through.number()) {
                    generation.loading().remove(key);
                    offered.complete(start);
                    continue;
                }
                (start == null ? misses : tails).increment();
                own.put(key, offered);
                loads.add(new TimelineLoader.Load(key, start, start == null ? 0 : generation.firstIdAfter(start)));
            }
        }
        if (!loads.isEmpty()) {
            TimelineLoader.load(store, generation, loads, through)
                    .invoke(timelines -> timelines.forEach(generation::keep))
                    .onTermination()
                    .invoke(() -> own.keySet().forEach(generation.loading()::remove))
                    .subscribe()
                    .with(
                            timelines -> timelines.forEach(timeline ->
                                    requireNonNull(own.get(timeline.key())).complete(timeline)),
                            failure -> own.values().forEach(waiting -> waiting.completeExceptionally(failure)));
        }
        return all;
    }
}
