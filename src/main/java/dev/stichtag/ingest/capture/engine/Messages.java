package dev.stichtag.ingest.capture.engine;

import static java.util.Objects.requireNonNull;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The service sends a {@link Start}. Debezium answers with {@link Output}s, and waits for one byte after each. */
public final class Messages {
    private Messages() {}

    /** @param position null to start without one */
    public record Start(
            Map<String, String> settings, @Nullable String position, List<String> schemaHistory) {
        public void write(DataOutputStream out) throws IOException {
            writeMap(out, settings);
            writeText(out, position);
            writeTexts(out, schemaHistory);
            out.flush();
        }

        static Start read(DataInputStream in) throws IOException {
            return new Start(readMap(in), readText(in), readTexts(in));
        }
    }

    /** A record as Kafka would carry it. */
    @SuppressWarnings("ArrayRecordComponent") // Records are passed on, never compared.
    public record Entry(String topic, Map<String, String> headers, byte @Nullable [] key, byte @Nullable [] value) {}

    /**
     * @param position from which the connector would go on after these entries; null while a snapshot is under way
     * @param schemaHistory what has been added to it
     * @param failure if it is not null, nothing follows
     */
    public record Output(
            List<Entry> entries,
            @Nullable String position,
            List<String> schemaHistory,
            @Nullable String failure) {
        void write(DataOutputStream out) throws IOException {
            out.writeInt(entries.size());
            for (Entry entry : entries) {
                writeText(out, entry.topic);
                writeMap(out, entry.headers);
                writeBytes(out, entry.key);
                writeBytes(out, entry.value);
            }
            writeText(out, position);
            writeTexts(out, schemaHistory);
            writeText(out, failure);
            out.flush();
        }

        public static Output read(DataInputStream in) throws IOException {
            List<Entry> entries = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                entries.add(new Entry(requireNonNull(readText(in)), readMap(in), readBytes(in), readBytes(in)));
            }
            return new Output(entries, readText(in), readTexts(in), readText(in));
        }
    }

    private static void writeBytes(DataOutputStream out, byte @Nullable [] bytes) throws IOException {
        out.writeInt(bytes == null ? -1 : bytes.length);
        if (bytes != null) {
            out.write(bytes);
        }
    }

    private static byte @Nullable [] readBytes(DataInputStream in) throws IOException {
        int length = in.readInt();
        if (length < 0) {
            return null;
        }
        byte[] bytes = in.readNBytes(length);
        if (bytes.length < length) {
            throw new EOFException();
        }
        return bytes;
    }

    private static void writeText(DataOutputStream out, @Nullable String text) throws IOException {
        writeBytes(out, text == null ? null : text.getBytes(StandardCharsets.UTF_8));
    }

    private static @Nullable String readText(DataInputStream in) throws IOException {
        byte[] bytes = readBytes(in);
        return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
    }

    private static void writeTexts(DataOutputStream out, Collection<String> texts) throws IOException {
        out.writeInt(texts.size());
        for (String text : texts) {
            writeText(out, text);
        }
    }

    private static List<String> readTexts(DataInputStream in) throws IOException {
        List<String> texts = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            texts.add(requireNonNull(readText(in)));
        }
        return texts;
    }

    private static void writeMap(DataOutputStream out, Map<String, String> map) throws IOException {
        writeTexts(
                out,
                map.entrySet().stream()
                        .flatMap(each -> Stream.of(each.getKey(), each.getValue()))
                        .toList());
    }

    private static Map<String, String> readMap(DataInputStream in) throws IOException {
        Map<String, String> map = new LinkedHashMap<>();
        for (Iterator<String> texts = readTexts(in).iterator(); texts.hasNext(); ) {
            map.put(texts.next(), texts.next());
        }
        return map;
    }
}
