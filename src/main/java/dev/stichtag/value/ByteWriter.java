package dev.stichtag.value;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Packs numbers and texts into bytes, for {@link ByteReader}. Numbers and times in text take half a byte for each
 * character. The store holds this form, and reads it with its function {@code unpack}.
 */
public final class ByteWriter {
    static final int NULL = 0;
    static final int MARK = 1;
    static final int TEXT = 2;
    static final byte[] SYMBOLS = "0123456789-:.TZ,".getBytes(StandardCharsets.ISO_8859_1);
    private static final byte[] CODES = codes();

    private byte[] bytes;
    private int size;

    public ByteWriter() {
        bytes = new byte[64];
    }

    /** Goes on after a copy of these. */
    public ByteWriter(byte[] start) {
        bytes = Arrays.copyOf(start, start.length + 256);
        size = start.length;
    }

    private static byte[] codes() {
        byte[] codes = new byte[128];
        Arrays.fill(codes, (byte) -1);
        for (byte code = 0; code < SYMBOLS.length; code++) {
            codes[SYMBOLS[code]] = code;
        }
        return codes;
    }

    public int size() {
        return size;
    }

    public void cutTo(int shorter) {
        size = shorter;
    }

    /** Returns what it holds, and starts anew. */
    public byte[] take() {
        byte[] taken = Arrays.copyOf(bytes, size);
        size = 0;
        return taken;
    }

    /** Whether the bytes in [from, to) are those from {@code last} to the end. */
    public boolean repeats(int from, int to, int last) {
        return Arrays.equals(bytes, from, to, bytes, last, size);
    }

    /** One that is not negative: seven bits to a byte, lowest first. */
    public ByteWriter count(long count) {
        reserve(Long.BYTES + 2);
        long rest = count;
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            bytes[size++] = (byte) (rest | 0x80);
        }
        bytes[size++] = (byte) rest;
        return this;
    }

    public ByteWriter number(long number) {
        return count((number << 1) ^ (number >> 63));
    }

    public ByteWriter raw(byte[] more, int length) {
        reserve(length);
        System.arraycopy(more, 0, bytes, size, length);
        size += length;
        return this;
    }

    /** With their length. */
    public ByteWriter block(byte @Nullable [] block) {
        return block == null ? count(NULL) : count(block.length + 1L).raw(block, block.length);
    }

    /** In the place of a text. It reads as null, and its meaning is the caller's. */
    public ByteWriter mark() {
        return count(MARK);
    }

    public ByteWriter text(@Nullable String text) {
        if (text == null) {
            return count(NULL);
        }
        int start = size;
        int length = text.length();
        count(TEXT + 2L * length + 1).reserve(length);
        for (int i = 0; i < length; i += 2) {
            int pair = code(text.charAt(i)) << 4 | (i + 1 < length ? code(text.charAt(i + 1)) : 0);
            if (pair < 0) {
                size = start;
                byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
                return count(TEXT + 2L * utf8.length).raw(utf8, utf8.length);
            }
            bytes[size++] = (byte) pair;
        }
        return this;
    }

    private static int code(char symbol) {
        return symbol < CODES.length ? CODES[symbol] : -1;
    }

    private void reserve(int more) {
        if (size + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + more, 2 * bytes.length));
        }
    }
}
