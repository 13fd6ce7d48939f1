package dev.stichtag.source.debezium;

import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.Words;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Records for the quarantine that are written anew from what was understood of the original. So nothing else comes
 * along: no header, {@code source.query} or default of a schema.
 */
public final class RedactedRecords {
    private RedactedRecords() {}

    /** A record that decodes to this envelope, with the table named as given. */
    public static InputRecord of(InputRecord original, Message.Envelope envelope, String physicalName) {
        Fields source = Fields.of("name", envelope.sourceName())
                .and("table", physicalName)
                .and("ts_us", envelope.eventMicros());
        if (envelope.position() != null) {
            source.and(envelope.position().toSourceFields());
        }
        if (envelope.origin().isOwnReading()) {
            source.and("connector", Observation.CONNECTOR)
                    .and("origin", Words.of(envelope.origin()))
                    .and(
                            "seen",
                            envelope.seen() == null ? null : envelope.seen().toString());
        }
        Fields payload = Fields.of("op", envelope.op().code())
                .and(envelope.op() == Op.DELETE ? "before" : "after", envelope.row())
                .and("source", source)
                .and("transaction", envelope.transaction() == null ? null : Map.of("id", envelope.transaction()))
                .and("ts_us", envelope.ingestionMicros())
                .and(RecordMetadata.KEPT, envelope.metadata().toKept());
        if (envelope.metadata().before() != null) {
            payload.and("before", envelope.metadata().before());
        }
        return new InputRecord(
                original.coordinates(),
                original.timestampMillis(),
                ownHeaders(original),
                envelope.key() == null ? null : bytes(envelope.key()),
                envelope.origin() == Origin.TOMBSTONE
                        ? null
                        : bytes(
                                envelope.schema().isEmpty()
                                        ? payload
                                        : Fields.of("schema", schema(envelope.schema()))
                                                .and("payload", payload)));
    }

    /** Stands for a record of which nothing may be kept but where it stood. It is as unreadable as the original. */
    public static InputRecord withoutContent(InputRecord original) {
        KafkaCoordinates at = original.coordinates();
        // The quarantine keeps equal records once, and a digest of the bytes could be searched for a card number.
        String identity = at.offset() == null ? UUID.randomUUID().toString() : at.partition() + "/" + at.offset();
        return new InputRecord(
                at,
                original.timestampMillis(),
                Map.of(),
                null,
                bytes(Fields.of("withheld", "It may hold protected columns")
                        .and("bytes", original.size())
                        .and("record", identity)));
    }

    /** Those by which a release numbers its attempts. */
    private static Map<String, String> ownHeaders(InputRecord original) {
        Map<String, String> own = new TreeMap<>(original.headers());
        own.keySet().removeIf(name -> !name.startsWith("stichtag."));
        return own;
    }

    private static Fields schema(Map<String, FieldSchema> columns) {
        List<Fields> fields = columns.entrySet().stream()
                .map(column -> Fields.of("field", column.getKey())
                        .and(column.getValue().toJson()))
                .toList();
        return Fields.of(
                "fields",
                List.of(
                        Fields.of("field", "after").and("fields", fields),
                        Fields.of("field", "source"),
                        Fields.of("field", "op")));
    }

    /** Half of a surrogate pair is escaped, since UTF-8 would turn it into a question mark that could be stored. */
    private static byte[] bytes(Map<String, @Nullable Object> json) {
        String text = Json.write(json);
        StringBuilder escaped = new StringBuilder(text.length());
        text.codePoints().forEach(point -> {
            if (Character.getType(point) == Character.SURROGATE) {
                escaped.append("\\u").append(Integer.toHexString(point));
            } else {
                escaped.appendCodePoint(point);
            }
        });
        return escaped.toString().getBytes(StandardCharsets.UTF_8);
    }
}
