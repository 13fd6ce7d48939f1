package dev.stichtag.value;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads what {@link ByteWriter} has packed. */
public final class ByteReader {
    private final byte[] bytes;
    private int at;

    public ByteReader(byte[] bytes) {
        this(bytes, 0);
    }

    public ByteReader(byte[] bytes, int at) {
        this.bytes = bytes;
        this.at = at;
    }

    public int position() {
        return at;
    }

    public boolean hasMore() {
        return at < bytes.length;
    }

    public void skip(int count) {
        at += count;
    }

    public long count() {
        long bits = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes[at++];
            bits |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return bits;
            }
        }
    }

    public long number() {
        long bits = count();
        return (bits >>> 1) ^ -(bits & 1);
    }

    public byte @Nullable [] block() {
        int length = (int) count() - 1;
        if (length < 0) {
            return null;
        }
        at += length;
        return Arrays.copyOfRange(bytes, at - length, at);
    }

    /** Whether a mark stands in the place of the next text. */
    public boolean isAtMark() {
        return bytes[at] == ByteWriter.MARK;
    }

    /** Whether the next text is this one, after which nothing more is read. A key is looked for in every read, so digits are compared as they lie. */
    public boolean isAt(String text) {
        int start = at;
        if (count() != ByteWriter.TEXT + 2L * text.length() + 1) {
            at = start;
            return text.equals(text());
        }
        for (int i = 0; i < text.length(); i++) {
            if (symbol(i) != text.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    private byte symbol(int index) {
        return ByteWriter.SYMBOLS[bytes[at + index / 2] >> (index % 2 == 0 ? 4 : 0) & 15];
    }

    public void skipText() {
        long head = count() - ByteWriter.TEXT;
        at += head < 0 ? 0 : (int) (head % 2 == 0 ? head / 2 : (head / 2 + 1) / 2);
    }

    public @Nullable String text() {
        long head = count() - ByteWriter.TEXT;
        if (head < 0) {
            return null;
        }
        int length = (int) (head / 2);
        if (head % 2 == 0) {
            at += length;
            return new String(bytes, at - length, length, StandardCharsets.UTF_8);
        }
        byte[] symbols = new byte[length];
        for (int i = 0; i < length; i++) {
            symbols[i] = symbol(i);
        }
        at += (length + 1) / 2;
        return new String(symbols, StandardCharsets.ISO_8859_1);
    }
}
