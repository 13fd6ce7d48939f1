package dev.stichtag.feature.engine.timeline;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.ChangeId;
import dev.stichtag.value.ByteReader;
import dev.stichtag.value.ByteWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A few hundred rows of a timeline, packed, with their <em>moves</em>: from an instant and a batch on, a row weighs one
 * more or one less. Over all chunks a row's weight is 1 while it counts and 0 otherwise. In one chunk it may be −1.
 */
public final class Chunk {

    private static final long[] NO_NUMBERS = {};
    private static final Object[] NO_SLOTS = {};

    static final byte SUPERSEDED = 1;
    static final byte LACKING = 2;

    /** A move is its instant, its batch's number, and then its change, row and weight in one. */
    static final int MOVE = 3;

    /** Those of its entity index. */
    final List<String> columns;

    final byte[] packed;
    final int[] offsets;
    final int[] keyHashes;
    final byte[] flags;
    final long[] moves;

    /** What features have worked out for each row, by whoever asked. A longer chunk with the same first rows takes it over. */
    final Map<Object, Object> notes = new ConcurrentHashMap<>(4);

    private final boolean plain;
    private final AtomicLong notedBytes = new AtomicLong();

    Chunk(List<String> columns, byte[] packed, int[] offsets, int[] keyHashes, byte[] flags, long[] moves) {
        this.columns = columns;
        this.packed = packed;
        this.offsets = offsets;
        this.keyHashes = keyHashes;
        this.flags = flags;
        this.moves = moves;
        plain = Arrays.equals(flags, new byte[flags.length]);
    }

    static Chunk empty(List<String> columns) {
        return new Chunk(columns, new byte[0], new int[1], new int[0], new byte[0], new long[0]);
    }

    public int size() {
        return keyHashes.length;
    }

    public TimelineRow row(int row) {
        return TimelineRow.read(new ByteReader(packed, offsets[row]), columns);
    }

    public String key(int row) {
        return requireNonNull(new ByteReader(packed, offsets[row]).text());
    }

    public int keyHash(int row) {
        return keyHashes[row];
    }
    /** The first row from this one on that has a key, or −1. */
    public int find(String key, int from) {
        int hash = key.hashCode();
        for (int row = from; row < keyHashes.length; row++) {
            if (keyHashes[row] == hash && new ByteReader(packed, offsets[row]).isAt(key)) {
                return row;
            }
        }
        return -1;
    }

    /** Whether no row is superseded, and none lacks a value. */
    public boolean isPlain() {
        return plain;
    }

    public boolean isSuperseded(int row) {
        return (flags[row] & SUPERSEDED) != 0;
    }

    public boolean lacksAnyOf(int row, Set<String> wanted) {
        return (flags[row] & LACKING) != 0 && row(row).lacksAnyOf(wanted);
    }

    public int moveCount() {
        return moves.length / MOVE;
    }

    public long instantOf(int move) {
        return moves[MOVE * move];
    }

    public long batchOf(int move) {
        return moves[MOVE * move + 1];
    }

    /** The change that made it. */
    public ChangeId changeOf(int move) {
        return new ChangeId(key(rowOf(move)), (int) (moves[MOVE * move + 2] >> Integer.SIZE));
    }

    public int rowOf(int move) {
        return (int) moves[MOVE * move + 2] >>> 2;
    }

    public int weightOf(int move) {
        return ((int) moves[MOVE * move + 2] & 1) * 2 - 1;
    }

    /** Whether a late change has taken its step back. */
    public boolean retracts(int move) {
        return (moves[MOVE * move + 2] & 2) != 0;
    }

    /** Of each row, at an instant and a batch. */
    public int[] weights(long visibleMicros, long known) {
        int[] weights = new int[size()];
        for (int at = 0; at < moves.length; at += MOVE) {
            if (moves[at] <= visibleMicros && moves[at + 1] <= known) {
                int move = (int) moves[at + 2];
                weights[move >>> 2] += (move & 1) * 2 - 1;
            }
        }
        return weights;
    }

    /** A number for each row, as far as they have been worked out. */
    public long[] numbers(Object owner) {
        return (long[]) notes.getOrDefault(owner, NO_NUMBERS);
    }

    public void keep(Object owner, long[] numbers) {
        grow((long) Long.BYTES * (numbers.length - numbers(owner).length));
        notes.put(owner, numbers);
    }

    /** A place for each row. Threads may fill one twice, so what they put there must be immutable. */
    public @Nullable Object[] slots(Object owner) {
        Object[] slots = (Object[]) notes.get(owner);
        if (slots == null || slots.length < size()) {
            grow(slots == null ? 64 + 4L * size() : 4L * (size() - slots.length));
            slots = slots == null ? new Object[size()] : Arrays.copyOf(slots, size());
            notes.put(owner, slots);
        }
        return slots;
    }

    /** Its {@link #slots}, as far as they have been made. */
    public @Nullable Object[] knownSlots(Object owner) {
        return (Object[]) notes.getOrDefault(owner, NO_SLOTS);
    }

    /** Counts what has been put into its slots. */
    public void grow(long bytes) {
        notedBytes.addAndGet(bytes);
    }

    void inherit(Chunk shorter) {
        notes.putAll(shorter.notes);
        grow(shorter.notedBytes.get());
    }

    long bytes() {
        return 300 + packed.length + 9L * size() + (long) Long.BYTES * moves.length + notedBytes.get();
    }

    /** For a {@link ChunkFile}. */
    byte[] toBytes() {
        ByteWriter out = new ByteWriter().count(size()).count(moves.length);
        for (int row = 0; row < size(); row++) {
            out.count(offsets[row + 1] - offsets[row]).number(keyHashes[row]).count(flags[row]);
        }
        for (int i = 0; i < moves.length; i++) {
            out.number(moves[i] - (i < MOVE ? 0 : moves[i - MOVE]));
        }
        return out.block(packed).take();
    }

    static Chunk fromBytes(byte[] bytes, List<String> columns) {
        ByteReader in = new ByteReader(bytes);
        int size = (int) in.count();
        long[] moves = new long[(int) in.count()];
        int[] offsets = new int[size + 1];
        int[] keyHashes = new int[size];
        byte[] flags = new byte[size];
        for (int row = 0; row < size; row++) {
            offsets[row + 1] = offsets[row] + (int) in.count();
            keyHashes[row] = (int) in.number();
            flags[row] = (byte) in.count();
        }
        for (int i = 0; i < moves.length; i++) {
            moves[i] = in.number() + (i < MOVE ? 0 : moves[i - MOVE]);
        }
        return new Chunk(columns, requireNonNull(in.block()), offsets, keyHashes, flags, moves);
    }
}
