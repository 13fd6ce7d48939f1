package dev.stichtag.store.outbox;

import dev.stichtag.value.Digest;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import dev.stichtag.value.Words;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One outgoing event.
 *
 * @param key events of one topic and key reach a consumer in the order of their commits
 * @param payload JSON
 */
public record OutboxEvent(UUID id, Type type, String key, String payload) {
    /** An event lists so many of the changes behind it, and counts the rest. */
    public static final int LISTED_CAUSES = 20;

    /** A record beyond Kafka's default limit of 1 MiB would stop the connector. */
    private static final int VALUES_BYTES = 256 << 10;

    /** Each has a JSON schema of its name in {@code examples/events/schemas}. */
    public enum Type {
        FEATURE_CHANGED("feature"),
        WINDOW_CLOSED("feature"),
        WINDOW_REVISED("feature"),
        ROW_DELETED("row"),
        TABLE_TRUNCATED("row"),
        CONTRACT_BROKEN("contract"),
        SUBJECT_ERASED("erasure"),
        RECONCILIATION_FINISHED("reconciliation");

        private final String topic;

        Type(String topic) {
            this.topic = topic;
        }

        /** The last part of its topic's name. */
        String topic() {
            return topic;
        }
    }

    /** Why an event lacks a feature's value. */
    public enum Missing {
        FAILED,
        TIMED_OUT,
        TOO_LARGE
    }

    /** @param cause JSON that tells the event from every other of its type and key. The id is a hash of these three */
    public static OutboxEvent of(Type type, String key, Object cause, Fields members) {
        ByteBuffer hash = ByteBuffer.wrap(Digest.of(utf8(Words.of(type)), utf8(key), utf8(Json.write(cause))));
        // Version 8 and the standard variant, which RFC 9562 keeps for UUIDs of one's own making.
        UUID id = new UUID((hash.getLong() & ~0xF000L) | 0x8000L, (hash.getLong() >>> 2) | Long.MIN_VALUE);
        return new OutboxEvent(
                id,
                type,
                key,
                Json.write(Fields.of("id", id.toString())
                        .and("type", Words.of(type))
                        .and(members)));
    }

    /** The key of an entity in a view, or of a row in a table. */
    public static String key(String scope, String member) {
        return scope + ":" + member;
    }

    /** Whether a value is small enough for an event that has so many values. */
    public static boolean fits(@Nullable Object json, int values) {
        return utf8(Json.write(json)).length <= VALUES_BYTES / values;
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
