package dev.stichtag.feature.engine.timeline;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** All that an entity index holds of one entity, up to a batch. It answers for that batch and for every earlier one. */
public final class EntityTimeline {
    /** The {@link #serial} of every timeline that has none. Any other is of one key alone. */
    public static final long NO_MOVES = 0;

    private static final AtomicLong SERIALS = new AtomicLong();

    /** So many segments of one level make one of the next. */
    private static final int FAN_OUT = 8;

    /** Full chunks beyond these go to disk. */
    private static final int RESIDENT_CHUNKS = 8;

    private final TimelineKey key;
    private final List<Segment> segments;
    private final EntityMarks marks;
    private final long serial;
    private final int fullChunks;
    private final @Nullable Chunk open;
    private final @Nullable ChunkFile file;

    /** Up to where it was loaded. */
    final StoreHead.Position loaded;

    private EntityTimeline(
            Builder from, List<Segment> segments, @Nullable Chunk open, long serial, StoreHead.Position loaded) {
        key = from.key;
        marks = from.marks.build();
        fullChunks = from.fullChunks;
        file = from.file;
        this.segments = segments;
        this.open = open;
        this.serial = serial;
        this.loaded = loaded;
    }

    public TimelineKey key() {
        return key;
    }

    /** Oldest first. */
    public List<Segment> segments() {
        return segments;
    }

    /** Each segment of one chunk, oldest first. */
    public void forEachLeaf(Consumer<Segment> action) {
        for (Segment segment : segments) {
            segment.forEachLeaf(action);
        }
    }

    /** Of one that has segments. */
    public Segment lastSegment() {
        return segments.get(segments.size() - 1);
    }

    public EntityMarks marks() {
        return marks;
    }

    /** Is equal only for timelines with the same moves. */
    public long serial() {
        return serial;
    }

    public boolean isBusy() {
        return file != null;
    }

    public int chunkCount() {
        return fullChunks + 1;
    }

    long bytes() {
        long bytes = 250 + 2L * key.entity().length() + marks.bytes();
        for (Segment segment : segments) {
            bytes += segment.bytes();
        }
        return bytes;
    }

    /** Makes a timeline, or a longer copy of one. The copy shares the full segments, and with them their checkpoints. */
    static final class Builder {
        final TimelineKey key;
        final EntityMarks.Builder marks = new EntityMarks.Builder();
        private final @Nullable EntityTimeline start;
        private final List<Segment> full = new ArrayList<>();
        private int fullChunks;
        private @Nullable ChunkFile file;
        private final @Nullable Chunk last;
        private @Nullable ChunkBuilder filling;

        Builder(TimelineKey key, @Nullable EntityTimeline start) {
            this.key = key;
            this.start = start;
            if (start != null) {
                full.addAll(start.segments.subList(0, start.segments.size() - (start.open == null ? 0 : 1)));
                fullChunks = start.fullChunks;
                file = start.file;
            }
            last = start == null ? null : start.open;
        }

        ChunkBuilder chunk(List<String> columns) {
            if (filling == null) {
                filling = new ChunkBuilder(last == null ? Chunk.empty(columns) : last);
            }
            if (filling.isFull()) {
                seal(filling.build());
                filling = new ChunkBuilder(Chunk.empty(columns));
            }
            return filling;
        }

        private void seal(Chunk chunk) {
            if (++fullChunks > RESIDENT_CHUNKS && file == null) {
                file = new ChunkFile();
            }
            full.add(new Segment(chunk, file));
            while (full.size() >= FAN_OUT && full.get(full.size() - FAN_OUT).level == full.get(full.size() - 1).level) {
                List<Segment> run = full.subList(full.size() - FAN_OUT, full.size());
                Segment joined = new Segment(run);
                run.clear();
                full.add(joined);
            }
        }

        EntityTimeline build(StoreHead.Position loaded) {
            if (filling == null) {
                return start == null
                        ? new EntityTimeline(this, List.of(), null, NO_MOVES, loaded)
                        : new EntityTimeline(this, start.segments, start.open, start.serial, loaded);
            }
            Chunk open = filling.build();
            full.add(new Segment(open, null));
            return new EntityTimeline(this, List.copyOf(full), open, SERIALS.incrementAndGet(), loaded);
        }
    }
}
