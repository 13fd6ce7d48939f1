package dev.stichtag.feature.engine.timeline;

import dev.stichtag.value.ByteWriter;
import java.util.Arrays;

/** Adds moves to a copy of a chunk. Its rows keep their places. */
final class ChunkBuilder {
    private static final int MOST_ROWS = 512;
    private static final int MOST_MOVES = 2048;
    private static final int MOST_BYTES = 128 << 10;

    private final Chunk start;

    private final ByteWriter packed;
    private int[] offsets;
    private int[] keyHashes;
    private byte[] flags;
    private long[] moves;
    private int size;
    private int moveCount;

    ChunkBuilder(Chunk start) {
        this.start = start;

        packed = new ByteWriter(start.packed);
        offsets = start.offsets;
        keyHashes = start.keyHashes;
        flags = start.flags;
        moves = start.moves;
        size = start.size();
        moveCount = start.moveCount();
    }

    boolean isFull() {
        return size >= MOST_ROWS || moveCount >= MOST_MOVES || packed.size() >= MOST_BYTES;
    }

    void add(TimelineRow row, long atMicros, long number, int changeSeq, int weight, boolean retracts) {
        if (Chunk.MOVE * moveCount == moves.length) {
            moves = Arrays.copyOf(moves, Chunk.MOVE * (2 * moveCount + 4));
        }
        int at = Chunk.MOVE * moveCount++;
        moves[at] = atMicros;
        moves[at + 1] = number;
        moves[at + 2] =
                (long) changeSeq << Integer.SIZE | (long) placeOf(row) << 2 | (retracts ? 2 : 0) | (weight > 0 ? 1 : 0);
    }

    private int placeOf(TimelineRow row) {
        int from = packed.size();
        row.write(packed);
        int hash = row.key().hashCode();
        for (int other = size - 1; other >= 0; other--) {
            if (keyHashes[other] == hash && packed.repeats(offsets[other], offsets[other + 1], from)) {
                packed.cutTo(from);
                return other;
            }
        }
        if (size == keyHashes.length) {
            keyHashes = Arrays.copyOf(keyHashes, 2 * size + 4);
            flags = Arrays.copyOf(flags, keyHashes.length);
            offsets = Arrays.copyOf(offsets, keyHashes.length + 1);
        }
        keyHashes[size] = hash;
        flags[size] = (byte) ((row.superseded() ? Chunk.SUPERSEDED : 0) | (row.lacksAny() ? Chunk.LACKING : 0));
        offsets[size + 1] = packed.size();
        return size++;
    }

    Chunk build() {
        Chunk chunk = new Chunk(
                start.columns,
                packed.take(),
                Arrays.copyOf(offsets, size + 1),
                Arrays.copyOf(keyHashes, size),
                Arrays.copyOf(flags, size),
                Arrays.copyOf(moves, Chunk.MOVE * moveCount));
        chunk.inherit(start);
        return chunk;
    }
}
