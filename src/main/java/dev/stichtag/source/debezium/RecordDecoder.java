package dev.stichtag.source.debezium;

import static java.util.Objects.requireNonNull;

import dev.stichtag.value.BadValue;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Words;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads what a Debezium record says. Safe for several threads; every input ends in a {@link Message}. */
public final class RecordDecoder {
    private static final Message CONTROL = new Message.Control(false);
    private static final Message TOMBSTONE = new Message.Control(true);

    private static final Pattern MARIADB_GTID = Pattern.compile("\\d+-\\d+-\\d+");
    private static final JsonPayloads.Payload NOTHING = new JsonPayloads.Payload(null, Map.of());

    private final JsonPayloads values = new JsonPayloads();
    private final JsonPayloads keys = new JsonPayloads();

    /** For a source whose records are JSON. */
    public Message decode(InputRecord record, @Nullable ConnectorSettings settings) {
        return decode(record, settings, null);
    }

    /**
     * @param settings of the source that the record's topic belongs to, where that is known
     * @param avro of that source, if it has a schema registry, whose outage is the one failure that is thrown
     */
    public Message decode(InputRecord record, @Nullable ConnectorSettings settings, @Nullable AvroFormat avro) {
        if (record.size() > InputRecord.MAX_BYTES) {
            return new Message.Unreadable("The record is larger than " + (InputRecord.MAX_BYTES >> 20) + " MB");
        }
        try {
            JsonPayloads.Payload payload = read(record.value(), record, AvroFormat.Part.VALUE, avro);
            if (payload.value() == null) {
                // By default the flattening transform turns a delete into a tombstone, which only headers tell apart.
                return FlattenedRecords.isDelete(record.headers(), settings)
                        ? classify(record, Map.of(), Map.of(), settings, avro)
                        : TOMBSTONE;
            }
            Map<String, @Nullable Object> fields = Json.object(payload.value());
            return fields == null
                    ? new Message.Unreadable("The record is JSON, but not an object")
                    : classify(record, fields, payload.schema(), settings, avro);
        } catch (Json.Malformed e) {
            return new Message.Unreadable("The record is not JSON: " + e.getMessage());
        } catch (BadValue e) {
            return new Message.Unreadable("The record " + e.reason());
        }
    }

    private JsonPayloads.Payload read(
            byte @Nullable [] bytes, InputRecord record, AvroFormat.Part part, @Nullable AvroFormat avro) {
        if (bytes == null) {
            return NOTHING;
        }
        if (!AvroFormat.isAvro(bytes, record.headers(), part)) {
            return (part == AvroFormat.Part.KEY ? keys : values).read(bytes);
        }
        if (avro == null) {
            throw BadValue.unstorable("looks like Avro, and its source has no registry: in stichtag.yaml");
        }
        return avro.read(bytes, record.headers(), part);
    }

    private Message classify(
            InputRecord record,
            Map<String, @Nullable Object> fields,
            Map<String, FieldSchema> schema,
            @Nullable ConnectorSettings settings,
            @Nullable AvroFormat avro) {
        Map<String, @Nullable Object> source = Json.object(fields.get("source"));
        if (source != null && Observation.CONNECTOR.equals(source.get("connector"))) {
            return Observation.read(fields, new SourceBlock(source));
        }
        if (source != null && fields.get("op") instanceof String op) {
            return op.equals("m")
                    ? commit(new SourceBlock(source), fields)
                    : envelope(record, fields, source, schema, settings, avro);
        }
        if (fields.containsKey("data_collections")
                && fields.get("id") instanceof String id
                && fields.get("status") instanceof String status) {
            return marker(id, status, fields);
        }
        boolean heartbeat =
                fields.containsKey("ts_ms") && fields.keySet().stream().allMatch(name -> name.startsWith("ts_"));
        if (heartbeat || (source != null && (fields.containsKey("ddl") || fields.containsKey("tableChanges")))) {
            return CONTROL;
        }
        if (fields.containsKey("specversion") && fields.containsKey("source")) {
            return new Message.Unreadable(
                    "The record is a CloudEvent of Debezium's CloudEventsConverter, which is not read. Set the connector's value.converter to a JSON or Avro one");
        }
        Map<String, @Nullable Object> restored = FlattenedRecords.restore(fields, record.headers(), settings);
        if (restored != null) {
            return envelope(
                    record, restored, requireNonNull(Json.object(restored.get("source"))), schema, settings, avro);
        }
        return new Message.Unreadable("The record is not a Debezium envelope: it has no op and source. "
                + "A flattened record needs add.fields with op, source.ts_ms and the log position");
    }

    private static Message commit(SourceBlock source, Map<String, @Nullable Object> fields) {
        Long commitMicros = source.eventMicros();
        // A message outside a transaction bears the connector's clock, which proves nothing about the log.
        return commitMicros == null || source.transaction(fields.get("transaction")) == null
                ? CONTROL
                : new Message.Commit(source.name(), commitMicros);
    }

    private Message envelope(
            InputRecord record,
            Map<String, @Nullable Object> fields,
            Map<String, @Nullable Object> sourceFields,
            Map<String, FieldSchema> schema,
            @Nullable ConnectorSettings settings,
            @Nullable AvroFormat avro) {
        SourceBlock source = new SourceBlock(sourceFields);
        Op op = Op.ofCode(fields.get("op") instanceof String code ? code : null);
        if (op == null) {
            return new Message.Unreadable("The record's op is none of c, u, d, r, t and m");
        }
        // Old MySQL connectors call a snapshot row a create.
        boolean observed = op == Op.READ || (op == Op.CREATE && source.isSnapshot());
        Long ingestion = SourceBlock.micros(fields);
        if (ingestion == null) {
            ingestion = sentMicros(record);
        }
        Long event = source.eventMicros() == null && observed ? ingestion : source.eventMicros();
        if (event == null) {
            return new Message.Unreadable(
                    "The record has no commit time: source.ts_ms is missing, or is not a whole number");
        }
        LogPosition position = source.position();
        if (position == null && !observed) {
            return new Message.Unreadable(
                    "The record has no log position: its source has no lsn, file and pos, or commit_lsn");
        }
        Map<String, @Nullable Object> row = Json.object(fields.get(op == Op.DELETE ? "before" : "after"));
        if (row == null && !op.removes()) {
            return new Message.Unreadable("The record's op is " + op.code() + ", but it has no row in after");
        }
        JsonPayloads.Payload key = key(record, avro);
        Map<String, FieldSchema> types = schema.isEmpty() && (row == null || row.isEmpty()) ? key.schema() : schema;
        List<String> tableNames = source.tableNames();
        RecordMetadata metadata = RecordMetadata.of(record, fields, source, tableNames, settings);
        return new Message.Envelope(
                observed ? Op.READ : op,
                observed ? Origin.SNAPSHOT : Origin.LOG,
                source.name(),
                tableNames,
                position,
                event,
                ingestion == null ? event : ingestion,
                observed ? null : source.transaction(fields.get("transaction")),
                null,
                Json.object(key.value()),
                row == null ? Map.of() : row,
                types,
                observed ? metadata.ofObservation() : metadata);
    }

    /** Reads a tombstone as the delete of its key, which Kafka's time and offset place. */
    public Message decodeAbsence(InputRecord record, @Nullable AvroFormat avro) {
        JsonPayloads.Payload key = key(record, avro);
        Map<String, @Nullable Object> fields = Json.object(key.value());
        Long sent = sentMicros(record);
        if (fields == null || sent == null) {
            return new Message.Unreadable("The tombstone stands for a delete, and has no key or no timestamp."
                    + " Set the flattening transform's delete.tombstone.handling.mode to rewrite");
        }
        return new Message.Envelope(
                Op.DELETE,
                Origin.TOMBSTONE,
                null,
                List.of(),
                null,
                sent,
                sent,
                null,
                null,
                fields,
                fields,
                key.schema(),
                new RecordMetadata(List.of(), null, RecordMetadata.offset(record), null, false, null));
    }

    private static @Nullable Long sentMicros(InputRecord record) {
        Long sent = record.timestampMillis();
        return sent != null && sent > 0 && sent < Micros.END_OF_TIME / 1000 ? sent * 1000 : null;
    }

    /** A key in another format is no fault, since the row holds the key too. */
    private JsonPayloads.Payload key(InputRecord record, @Nullable AvroFormat avro) {
        try {
            return read(record.key(), record, AvroFormat.Part.KEY, avro);
        } catch (Json.Malformed | BadValue e) {
            return NOTHING;
        }
    }

    private static Message marker(String id, String status, Map<String, @Nullable Object> fields) {
        // MariaDB's connector dates a BEGIN with the commit before it. Each transaction would seem to overlap the next,
        // and a watermark could never stand between two.
        if (!status.equals("END") && MARIADB_GTID.matcher(id).matches()) {
            return CONTROL;
        }
        Map<String, Long> counts = new LinkedHashMap<>();
        if (fields.get("data_collections") instanceof List<?> collections) {
            for (Object each : collections) {
                if (each instanceof Map<?, ?> table
                        && table.get("data_collection") instanceof String name
                        && table.get("event_count") instanceof Long count) {
                    counts.put(Words.printable(name), count);
                }
            }
        }
        return new Message.Marker(
                SourceBlock.transactionId(id), status.equals("END"), SourceBlock.micros(fields), counts);
    }
}
