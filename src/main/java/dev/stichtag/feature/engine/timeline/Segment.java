package dev.stichtag.feature.engine.timeline;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One chunk of a timeline, or a run of smaller segments. A read takes it whole, leaves it out, or goes down into it. */
public final class Segment {
    final int level;
    private final List<Segment> parts;
    private final @Nullable Chunk resident;
    private final ChunkFile.@Nullable Place spilled;
    private final int[] sortedKeyHashes;
    private final long moveCount;
    private long firstMicros = Long.MAX_VALUE;
    private long lastMicros = Long.MIN_VALUE;
    private long firstBatch = Long.MAX_VALUE;
    private long lastBatch = Long.MIN_VALUE;
    private final Map<Object, Checkpoint> checkpoints = new ConcurrentHashMap<>(4);

    /** What a reader has worked out for the whole of a segment. */
    public interface Checkpoint {
        long bytes();
    }

    /** @param file null to keep the chunk in memory */
    Segment(Chunk chunk, @Nullable ChunkFile file) {
        level = 0;
        moveCount = chunk.moveCount();
        parts = List.of();
        resident = file == null ? chunk : null;
        spilled = file == null ? null : file.write(chunk);
        sortedKeyHashes = file == null
                ? new int[0]
                : IntStream.of(chunk.keyHashes).sorted().distinct().toArray();
        for (int move = 0; move < chunk.moveCount(); move++) {
            cover(chunk.instantOf(move), chunk.batchOf(move));
        }
    }

    Segment(List<Segment> parts) {
        level = parts.get(0).level + 1;
        this.parts = List.copyOf(parts);
        moveCount = parts.stream().mapToLong(Segment::moveCount).sum();
        resident = null;
        spilled = null;
        sortedKeyHashes = new int[0];
        for (Segment part : parts) {
            cover(part.firstMicros, part.firstBatch);
            cover(part.lastMicros, part.lastBatch);
        }
    }

    private void cover(long micros, long batch) {
        firstMicros = Math.min(firstMicros, micros);
        lastMicros = Math.max(lastMicros, micros);
        firstBatch = Math.min(firstBatch, batch);
        lastBatch = Math.max(lastBatch, batch);
    }

    /** None if it is one chunk. */
    public List<Segment> parts() {
        return parts;
    }

    public long moveCount() {
        return moveCount;
    }

    public long firstMicros() {
        return firstMicros;
    }

    public long lastMicros() {
        return lastMicros;
    }

    public long firstBatch() {
        return firstBatch;
    }

    public long lastBatch() {
        return lastBatch;
    }

    public boolean isHiddenAt(long visibleMicros, long known) {
        return firstMicros > visibleMicros || firstBatch > known;
    }

    public boolean isWholeAt(long visibleMicros, long known) {
        return lastMicros <= visibleMicros && lastBatch <= known;
    }

    /** Whether reading its chunk takes the disk. */
    public boolean isSpilled() {
        return spilled != null;
    }

    public boolean mayHaveKey(String key) {
        int hash = key.hashCode();
        return spilled == null
                || (sortedKeyHashes[0] <= hash
                        && hash <= sortedKeyHashes[sortedKeyHashes.length - 1]
                        && Arrays.binarySearch(sortedKeyHashes, hash) >= 0);
    }

    /** Each segment of one chunk, in their order. */
    void forEachLeaf(Consumer<Segment> action) {
        if (parts.isEmpty()) {
            action.accept(this);
        }
        for (Segment part : parts) {
            part.forEachLeaf(action);
        }
    }

    Chunk chunk(Function<ChunkFile.Place, Chunk> disk) {
        return resident != null ? resident : disk.apply(requireNonNull(spilled));
    }

    public @Nullable Checkpoint checkpoint(Object owner) {
        return checkpoints.get(owner);
    }

    public void keep(Object owner, Checkpoint checkpoint) {
        checkpoints.put(owner, checkpoint);
    }

    long bytes() {
        long bytes = 200 + (long) Integer.BYTES * sortedKeyHashes.length + (resident == null ? 0 : resident.bytes());
        for (Segment part : parts) {
            bytes += part.bytes();
        }
        for (Checkpoint checkpoint : checkpoints.values()) {
            bytes += checkpoint.bytes();
        }
        return bytes;
    }
}
