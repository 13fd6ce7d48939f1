package dev.stichtag.store;

import io.vertx.core.buffer.Buffer;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The timelines that a batch changes. It is stored with the batch, and tells every pod which cached ones still hold. */
public final class Touches {
    /** A larger batch is taken to touch all. */
    private static final int MOST = 2000;

    private final Set<Integer> hashes = new HashSet<>();
    private boolean all;
    private boolean rewrite;
    private boolean news;

    Touches() {}

    /** Stable, since the store holds it. */
    public static int hash(int entityIndexId, String entity) {
        return entity.hashCode() + entityIndexId * 0x61c88647;
    }

    public void add(int entityIndexId, String entity) {
        if (!all) {
            news |= hashes.add(hash(entityIndexId, entity));
            all = hashes.size() > MOST;
        }
    }

    public void addAll() {
        all = true;
        news = true;
    }

    /** What earlier batches wrote is changed, so nothing that is cached may be extended. */
    public void rewrite() {
        rewrite = true;
        addAll();
    }

    /** The same for the timelines that it touches alone. */
    public void rewriteTouched() {
        rewrite = true;
        news = true;
    }

    boolean isRewrite() {
        return rewrite;
    }

    /** Whether anything was added since the last call. */
    boolean takeNews() {
        boolean had = news;
        news = false;
        return had;
    }

    /** Null for all. */
    @Nullable
    Buffer hashes() {
        if (all) {
            return null;
        }
        Buffer bytes = Buffer.buffer(Integer.BYTES * hashes.size());
        hashes.forEach(bytes::appendInt);
        return bytes;
    }
}
