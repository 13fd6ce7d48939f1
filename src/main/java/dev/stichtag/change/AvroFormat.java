package dev.stichtag.change;

import java.math.BigInteger;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How a source's Avro records name their schemas: after a zero byte, or in Apicurio's headers.
 *
 * @param series of an id that follows the zero byte
 * @param idBytes the length of such an id
 * @param schemas throws {@link BadValue} for an id that has no schema, and anything else for an outage
 */
public record AvroFormat(SchemaId.Series series, int idBytes, Function<SchemaId, AvroSchema> schemas) {
    private static final Set<String> ID_HEADERS = Set.of(
            "apicurio.key.globalId", "apicurio.key.contentId", "apicurio.value.globalId", "apicurio.value.contentId");

    /** The two parts of a record, which name their schemas separately. */
    enum Part {
        KEY("apicurio.key."),
        VALUE("apicurio.value.");

        private final String globalId;
        private final String contentId;

        Part(String prefix) {
            globalId = prefix + "globalId";
            contentId = prefix + "contentId";
        }
    }

    /** No JSON starts with a zero byte. */
    static boolean isAvro(byte[] bytes, Map<String, String> headers, Part part) {
        return (bytes.length > 0 && bytes[0] == 0)
                || headers.containsKey(part.globalId)
                || headers.containsKey(part.contentId);
    }

    /** Apicurio's ids are binary numbers, which text could not hold. Returns null for any other header. */
    static @Nullable String idInHeader(String name, byte[] value) {
        return ID_HEADERS.contains(name) && (value.length == Long.BYTES || value.length == Integer.BYTES)
                ? new BigInteger(value).toString()
                : null;
    }

    Payloads.Payload read(byte[] bytes, Map<String, String> headers, Part part) {
        String global = headers.get(part.globalId);
        String named = global == null ? headers.get(part.contentId) : global;
        if (named != null) {
            if (!named.matches("\\d{1,18}")) {
                throw BadValue.unstorable("has a schema id in its headers that is not a number");
            }
            SchemaId.Series of = global == null ? SchemaId.Series.CONTENT : SchemaId.Series.GLOBAL;
            return schemas.apply(new SchemaId(of, Long.parseLong(named))).read(bytes, 0);
        }
        if (bytes.length <= idBytes || bytes[1] < 0) {
            throw BadValue.unstorable("starts like Avro, and has no schema id of " + idBytes + " bytes");
        }
        long number = new BigInteger(bytes, 1, idBytes).longValue();
        return schemas.apply(new SchemaId(series, number)).read(bytes, 1 + idBytes);
    }
}
