package dev.stichtag.source.debezium;

import dev.stichtag.value.BadValue;
import dev.stichtag.value.Json;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Values;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.input.ReaderInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads JSON lines, each a Kafka record as {@code kcat -C -J} prints it or a bare Debezium envelope. They may be gzipped,
 * and UTF-16 with its mark. Binary parts come as {@code key_base64} and {@code payload_base64}.
 * A line that cannot be read becomes a record with those bytes.
 */
public final class RecordLines {
    /** A record's bytes double at worst when they are printed as a JSON string. */
    public static final int MAX_LINE_BYTES = 2 * InputRecord.MAX_BYTES;

    private static final int BATCH_RECORDS = 10_000;
    private static final int BATCH_BYTES = 8 << 20;
    private static final int MAX_TOPIC_CHARS = 249;

    private final InputStream in;
    private final long maxBytes;
    private final byte[] buffer = new byte[1 << 16];
    private int start;
    private int end;
    private long bytesRead;
    private long lineNumber;

    /** @param maxBytes the most that it may hold once unpacked */
    public RecordLines(InputStream raw, long maxBytes) throws IOException {
        BufferedInputStream marked = new BufferedInputStream(raw);
        marked = (peek(marked) >> 8) == 0x1f8b
                ? new BufferedInputStream(new GZIPInputStream(marked, buffer.length))
                : marked;
        int mark = peek(marked);
        if (mark == 0xefbbbf) {
            marked.skipNBytes(3);
        }
        boolean utf16 = (mark >> 8) == 0xfffe || (mark >> 8) == 0xfeff;
        in = utf16
                ? ReaderInputStream.builder()
                        .setReader(new InputStreamReader(marked, StandardCharsets.UTF_16))
                        .setCharset(StandardCharsets.UTF_8)
                        .get()
                : marked;
        this.maxBytes = maxBytes;
    }

    private static int peek(BufferedInputStream in) throws IOException {
        in.mark(3);
        byte[] first = Arrays.copyOf(in.readNBytes(3), 3);
        in.reset();
        return (first[0] & 0xff) << 16 | (first[1] & 0xff) << 8 | (first[2] & 0xff);
    }

    /** As many lines as make a good batch, without the blank ones. None at the end. */
    public List<byte[]> nextLines() throws IOException {
        List<byte[]> lines = new ArrayList<>();
        for (long bytes = 0; lines.size() < BATCH_RECORDS && bytes < BATCH_BYTES; ) {
            byte[] line = nextLine();
            if (line == null) {
                break;
            }
            if (IntStream.range(0, line.length).anyMatch(i -> line[i] != ' ' && line[i] != '\t')) {
                lines.add(line);
                bytes += line.length;
            }
        }
        return lines;
    }

    private byte @Nullable [] nextLine() throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream(0);
        while (start < end || fill()) {
            int stop = start;
            while (stop < end && buffer[stop] != '\n' && buffer[stop] != '\r') {
                stop++;
            }
            line.write(buffer, start, stop - start);
            if (line.size() > MAX_LINE_BYTES) {
                throw tooLarge("lines of up to " + (MAX_LINE_BYTES >> 20) + " MB", "a longer line " + (lineNumber + 1));
            }
            start = Math.min(stop + 1, end);
            if (stop < end) {
                lineNumber += buffer[stop] == '\n' ? 1 : 0;
                return line.toByteArray();
            }
        }
        return line.size() == 0 ? null : line.toByteArray();
    }

    private boolean fill() throws IOException {
        start = 0;
        end = Math.max(0, in.read(buffer));
        bytesRead += end;
        if (bytesRead > maxBytes) {
            throw tooLarge("up to " + (maxBytes >> 20) + " MB", "more");
        }
        return end > 0;
    }

    private static UserError tooLarge(String expected, String found) {
        return UserError.tooLarge(
                expected,
                found,
                "Send it in parts. Lines before this point may be stored, and sending them again is safe.");
    }

    public static InputRecord record(byte[] line) {
        if (!mayNameTopic(line)) {
            return InputRecord.bare(line);
        }
        Map<String, @Nullable Object> fields;
        try {
            fields = Json.object(Json.parse(line));
        } catch (Json.Malformed e) {
            return InputRecord.bare(line);
        }
        if (fields == null
                || !(fields.get("topic") instanceof String topic)
                || !(fields.containsKey("payload") || fields.containsKey("payload_base64"))
                || topic.length() > MAX_TOPIC_CHARS
                || topic.indexOf(0) >= 0) {
            return InputRecord.bare(line);
        }
        Integer partition = fields.get("partition") instanceof Long number && number == number.intValue()
                ? Integer.valueOf(number.intValue())
                : null;
        try {
            return new InputRecord(
                    new KafkaCoordinates(topic, partition, fields.get("offset") instanceof Long offset ? offset : null),
                    fields.get("ts") instanceof Long millis ? millis : null,
                    headers(fields.get("headers")),
                    fields.get("key_base64") instanceof String key ? Values.base64(key) : bytes(fields.get("key")),
                    fields.get("payload_base64") instanceof String payload
                            ? Values.base64(payload)
                            : bytes(fields.get("payload")));
        } catch (BadValue e) {
            return InputRecord.bare(line);
        }
    }

    /** Spares a bare envelope a parse before the decoder's. Only an escape or a wide encoding could hide the name. */
    private static boolean mayNameTopic(byte[] line) {
        String text = new String(line, StandardCharsets.ISO_8859_1);
        return text.contains("\"topic\"") || text.contains("\\u00") || text.indexOf(0) >= 0;
    }

    /** kcat prints names and values in one flat array; other tools print an object. */
    private static Map<String, String> headers(@Nullable Object printed) {
        Map<String, String> headers = new LinkedHashMap<>();
        if (printed instanceof List<?> flat) {
            for (int i = 0; i + 1 < flat.size(); i += 2) {
                addHeader(headers, flat.get(i), flat.get(i + 1));
            }
        } else if (printed instanceof Map<?, ?> named) {
            named.forEach((name, value) -> addHeader(headers, name, value));
        }
        return headers;
    }

    private static void addHeader(Map<String, String> headers, @Nullable Object name, @Nullable Object value) {
        if (name instanceof String text && value != null && InputRecord.keepsHeader(text)) {
            headers.put(text, value instanceof String plain ? plain : Json.write(value));
        }
    }

    private static byte @Nullable [] bytes(@Nullable Object value) {
        return value == null
                ? null
                : (value instanceof String text ? text : Json.write(value)).getBytes(StandardCharsets.UTF_8);
    }
}
