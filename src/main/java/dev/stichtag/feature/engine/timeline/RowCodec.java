package dev.stichtag.feature.engine.timeline;

import static java.util.Objects.requireNonNull;

import dev.stichtag.value.CompactMap;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Packs a row into bytes. Equal rows of one chunk have equal bytes. Names and the first few short values stand once, as
 * the chunk's words, and numbers and times take half a byte for each character. */
final class RowCodec {
    private static final int ABSENT = 0;

    /** The low bits of a text's head. The others are its length, or its place among the words. */
    private static final int UTF8 = 1;

    private static final int DIGITS = 2;
    private static final int WORD = 3;

    private static final byte[] DIGIT_SYMBOLS = "0123456789-:.TZ,".getBytes(StandardCharsets.ISO_8859_1);
    private static final int MOST_WORDS = 24;
    private static final int LONGEST_WORD = 24;

    private final List<String> words;
    private byte[] bytes;
    private int at;

    /** @param words gains each name that is written for the first time */
    RowCodec(List<String> words, byte[] bytes, int at) {
        this.words = words;
        this.bytes = bytes;
        this.at = at;
    }

    byte[] bytes() {
        return bytes;
    }

    int position() {
        return at;
    }

    void moveTo(int position) {
        at = position;
    }

    void write(TimelineRow row) {
        write(row.key());
        write(row.seq());
        write(row.eventMicros());
        write(row.superseded() ? 1 : 0);
        write(row.op());
        write(row.position());
        write(row.before());
        write(row.after());
    }

    TimelineRow readRow() {
        return new TimelineRow(
                requireNonNull(readText()),
                (int) readNumber(),
                readNumber(),
                readNumber() == 1,
                readText(),
                readText(),
                readImage(),
                readImage());
    }

    private void write(TimelineRow.@Nullable Image image) {
        write(
                image == null
                        ? ABSENT
                        : 1 + image.values().size() + image.unknown().size());
        if (image != null) {
            image.values().forEach(this::write);
            image.unknown().forEach(column -> write(column, null));
        }
    }

    private TimelineRow.@Nullable Image readImage() {
        int count = (int) readNumber() - 1;
        if (count < 0) {
            return null;
        }
        Map<String, @Nullable String> values = new CompactMap<>(count);
        List<String> unknown = List.of();
        for (int i = 0; i < count; i++) {
            String column = words.get((int) readNumber());
            String value = readText();
            if (value == null) {
                unknown = new ArrayList<>(unknown);
                unknown.add(column);
            } else {
                values.put(column, value);
            }
        }
        return new TimelineRow.Image(values, unknown);
    }

    private void write(String column, @Nullable String value) {
        if (!words.contains(column)) {
            words.add(column);
        }
        write(words.indexOf(column));
        if (value != null
                && words.size() < MOST_WORDS
                && value.length() <= LONGEST_WORD
                && !isDigits(value)
                && !words.contains(value)) {
            words.add(value);
        }
        int word = value == null || isDigits(value) ? -1 : words.indexOf(value);
        if (word < 0) {
            write(value);
        } else {
            write((long) word << 2 | WORD);
        }
    }

    void write(@Nullable String text) {
        if (text == null) {
            write(ABSENT);
        } else if (isDigits(text)) {
            write((long) text.length() << 2 | DIGITS);
            reserve(text.length());
            for (int i = 0; i < text.length(); i += 2) {
                bytes[at++] =
                        (byte) (digit(text.charAt(i)) << 4 | (i + 1 < text.length() ? digit(text.charAt(i + 1)) : 0));
            }
        } else {
            byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
            write((long) utf8.length << 2 | UTF8);
            reserve(utf8.length);
            System.arraycopy(utf8, 0, bytes, at, utf8.length);
            at += utf8.length;
        }
    }

    private static boolean isDigits(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (digit(text.charAt(i)) < 0) {
                return false;
            }
        }
        return true;
    }

    private static int digit(char symbol) {
        return symbol >= '0' && symbol <= '9'
                ? symbol - '0'
                : switch (symbol) {
                    case '-' -> 10;
                    case ':' -> 11;
                    case '.' -> 12;
                    case 'T' -> 13;
                    case 'Z' -> 14;
                    case ',' -> 15;
                    default -> -1;
                };
    }

    @Nullable
    String readText() {
        long head = readNumber();
        int length = (int) (head >> 2);
        return switch ((int) head & 3) {
            case ABSENT -> null;
            case WORD -> words.get(length);
            case UTF8 -> {
                at += length;
                yield new String(bytes, at - length, length, StandardCharsets.UTF_8);
            }
            default -> {
                byte[] symbols = new byte[length];
                for (int i = 0; i < length; i++) {
                    symbols[i] = DIGIT_SYMBOLS[bytes[at + i / 2] >> (i % 2 == 0 ? 4 : 0) & 15];
                }
                at += (length + 1) / 2;
                yield new String(symbols, StandardCharsets.ISO_8859_1);
            }
        };
    }

    /** Seven bits to a byte, lowest first, with the sign as the lowest bit. */
    void write(long number) {
        reserve(Long.BYTES + 2);
        long rest = (number << 1) ^ (number >> 63);
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            bytes[at++] = (byte) (rest | 0x80);
        }
        bytes[at++] = (byte) rest;
    }

    long readNumber() {
        long bits = 0;
        for (int shift = 0; ; shift += 7) {
            byte next = bytes[at++];
            bits |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return (bits >>> 1) ^ -(bits & 1);
            }
        }
    }

    private void reserve(int more) {
        if (at + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(at + more, 2 * bytes.length));
        }
    }
}
