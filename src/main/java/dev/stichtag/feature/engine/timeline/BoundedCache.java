package dev.stichtag.feature.engine.timeline;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Policy;
import org.jspecify.annotations.Nullable;

/**
 * A cache that is bounded in bytes. A miss costs a round trip however little it brings, so small entries can claim a third
 * of the room, and large ones the rest. Either kind uses what the other leaves.
 */
final class BoundedCache {
    private static final int SMALL_BYTES = 4096;

    private final long mostBytes;
    private final Cache<Object, Entry> small;
    private final Cache<Object, Entry> large;

    private record Entry(Object value, int bytes) {}

    BoundedCache(long mostBytes) {
        this.mostBytes = mostBytes;
        small = of(mostBytes);
        large = of(mostBytes);
    }

    private static Cache<Object, Entry> of(long bytes) {
        return Caffeine.newBuilder()
                .maximumWeight(bytes)
                .weigher((Object key, Entry entry) -> entry.bytes)
                .executor(Runnable::run)
                .build();
    }

    @Nullable
    Object get(Object key) {
        Entry entry = large.getIfPresent(key);
        entry = entry == null ? small.getIfPresent(key) : entry;
        return entry == null ? null : entry.value;
    }

    void put(Object key, Object value, long bytes) {
        boolean isSmall = bytes <= SMALL_BYTES;
        Cache<Object, Entry> own = isSmall ? small : large;
        Cache<Object, Entry> other = isSmall ? large : small;
        other.invalidate(key);
        eviction(own).setMaximum(Math.max(mostBytes / 3 * (isSmall ? 1 : 2), mostBytes - bytes(other)));
        own.put(key, new Entry(value, (int) Math.min(bytes, Integer.MAX_VALUE)));
        eviction(other).setMaximum(Math.max(0, mostBytes - bytes(own)));
    }

    long bytes() {
        return bytes(small) + bytes(large);
    }

    private static long bytes(Cache<Object, Entry> cache) {
        return eviction(cache).weightedSize().orElse(0);
    }

    private static Policy.Eviction<Object, Entry> eviction(Cache<Object, Entry> cache) {
        return cache.policy().eviction().orElseThrow();
    }
}
