package dev.stichtag.source.debezium;

import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.Values;
import dev.stichtag.value.Words;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A row that we read from a source ourselves, as a record. So it takes the same way as any other, through contract and
 * quarantine. Its values are text that {@link Values#parse} reads.
 *
 * @param topicPrefix of the source
 * @param readMicros the source's clock at the reading
 * @param seen of a repair
 */
public record Observation(
        String topicPrefix,
        String physicalName,
        Origin origin,
        long readMicros,
        @Nullable SnapshotVisibility seen) {
    /** As {@code source.connector}. */
    static final String CONNECTOR = "stichtag";

    /** @param row by the source's column names */
    public InputRecord present(Map<String, @Nullable String> row) {
        return record(Op.READ, "after", row);
    }

    /** What the decoder makes of {@link #present}, without the way through JSON. */
    public Message.Envelope decoded(Map<String, @Nullable String> row) {
        return Message.Envelope.observed(
                Op.READ, origin, topicPrefix, readMicros, seen, Collections.unmodifiableMap(row));
    }

    /** Says that no row has this key. */
    public InputRecord absent(Map<String, @Nullable String> key) {
        return record(Op.DELETE, "before", key);
    }

    private InputRecord record(Op op, String side, Map<String, @Nullable String> values) {
        Fields source = Fields.of("connector", CONNECTOR)
                .and("name", topicPrefix)
                .and("origin", Words.of(origin))
                .and("ts_us", readMicros)
                .and("seen", Objects.toString(seen, null));
        return new InputRecord(
                new KafkaCoordinates(topicPrefix + "." + physicalName, null, null),
                null,
                Map.of(),
                null,
                Json.write(Fields.of("op", op.code()).and(side, values).and("source", source))
                        .getBytes(StandardCharsets.UTF_8));
    }

    /** Reads the fields of such a record. */
    static Message read(Map<String, @Nullable Object> fields, SourceBlock source) {
        Op op = Op.DELETE.code().equals(fields.get("op")) ? Op.DELETE : Op.READ;
        Map<String, @Nullable Object> row = Json.object(fields.get(op == Op.DELETE ? "before" : "after"));
        Origin origin = Words.of(Origin.REPAIR).equals(source.fields().get("origin")) ? Origin.REPAIR : Origin.POLL;
        Long readMicros = source.eventMicros();
        if (row == null || readMicros == null) {
            return new Message.Unreadable("The observation has no row or no time");
        }
        SnapshotVisibility seen = source.fields().get("seen") instanceof String text && origin == Origin.REPAIR
                ? SnapshotVisibility.parse(text)
                : null;
        return Message.Envelope.observed(op, origin, source.name(), readMicros, seen, row);
    }
}
