package dev.stichtag.feature.engine.timeline;

import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.Touches;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/** What a pod has cached since the store's past last changed, as it does in a rebuild or a restore. */
public final class Generation {
    private static final int SLOT_BITS = 18;

    /** Timelines by their keys, chunks by their places on disk, and facts by whatever names them. */
    private final BoundedCache cache;

    /** The last batch that touched a timeline whose hash has this slot. */
    private final AtomicLongArray touchedBy;

    private final Map<TimelineKey, CompletableFuture<EntityTimeline>> loading = new ConcurrentHashMap<>();
    private final Map<Integer, List<String>> columns = new ConcurrentHashMap<>();
    private volatile long allTouchedBy;
    private volatile StoreHead.Position position = new StoreHead.Position(-1, 0);

    /** By how much a batch's id has at most been below one that was seen before it. */
    private volatile long idLag;

    Generation(long mostBytes) {
        cache = new BoundedCache(mostBytes);
        touchedBy = new AtomicLongArray(mostBytes == 0 ? 1 : 1 << SLOT_BITS);
    }

    StoreHead.Position position() {
        return position;
    }

    void startAt(StoreHead.Position start) {
        position = start;
    }

    /** @param touched null for all */
    void advance(long number, long firstId, long lastId, @Nullable Buffer touched) {
        if (touched == null) {
            allTouchedBy = number;
        }
        for (int at = 0; touched != null && at < touched.length(); at += Integer.BYTES) {
            touchedBy.set(slot(touched.getInt(at)), number);
        }
        idLag = Math.max(idLag, position.highestId() - firstId);
        position = new StoreHead.Position(number, Math.max(position.highestId(), lastId));
    }

    private int slot(int hash) {
        return (hash * 0x9e3779b9 >>> (Integer.SIZE - SLOT_BITS)) % touchedBy.length();
    }

    /** @param known no later than its position */
    boolean answers(EntityTimeline timeline, long known) {
        long loaded = timeline.loaded.number();
        return known <= loaded
                || (allTouchedBy <= loaded
                        && touchedBy.get(slot(Touches.hash(
                                        timeline.key().entityIndexId(),
                                        timeline.key().entity())))
                                <= loaded);
    }

    /** No batch that a timeline lacks has a lower id. */
    long firstIdAfter(EntityTimeline timeline) {
        return Math.max(1, timeline.loaded.highestId() - idLag);
    }

    @Nullable
    EntityTimeline timeline(TimelineKey key) {
        return (EntityTimeline) get(key);
    }

    /** Also for a timeline that has grown by what was worked out from it. If an older one wins a race, it is only extended again. */
    void keep(EntityTimeline timeline) {
        EntityTimeline kept = timeline(timeline.key());
        if (kept == null || kept.loaded.number() <= timeline.loaded.number()) {
            cache.put(timeline.key(), timeline, timeline.bytes());
        }
    }

    /** Those of an entity index. */
    Uni<List<String>> columns(StoreReader sql, int entityIndexId) {
        List<String> known = columns.get(entityIndexId);
        return known != null
                ? Uni.createFrom().item(known)
                : new DeltaReader(entityIndexId).columns(sql).invoke(read -> columns.put(entityIndexId, read));
    }

    Map<TimelineKey, CompletableFuture<EntityTimeline>> loading() {
        return loading;
    }

    /** Its weight leaves room for what features will note. */
    Chunk chunk(ChunkFile.Place place) {
        Chunk chunk = (Chunk) get(place);
        if (chunk == null) {
            chunk = place.read();
            put(place, chunk, 4 * chunk.bytes());
        }
        return chunk;
    }

    public @Nullable Object get(Object key) {
        return cache.get(key);
    }

    /** For a fact that only a change of the past can undo. */
    public void put(Object key, Object value, long bytes) {
        cache.put(key, value, bytes);
    }

    long bytes() {
        return cache.bytes();
    }
}
