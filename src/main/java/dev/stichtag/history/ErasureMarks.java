package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Words;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/** Marks the answers whose inputs were erased. See the table {@code erasure_mark}. */
public final class ErasureMarks {
    private static final int HASH_BYTES = 16;

    private final Map<Place, Reach> pending = new HashMap<>();

    /** The answers that a mark concerns. */
    public enum Kind {
        ROWS,
        CHANGES,
        /** Both, under a batch that knew a row only by versions which retention has dropped. */
        EXPIRED
    }

    private record Place(int scope, String entity, Kind kind) {}

    private record Reach(long fromMicros, long untilMicros, long untilNumber) {
        Reach and(Reach other) {
            return new Reach(
                    Math.min(fromMicros, other.fromMicros),
                    Math.max(untilMicros, other.untilMicros),
                    Math.max(untilNumber, other.untilNumber));
        }
    }

    /** SQL for all that is kept of an erased text. */
    public static String hash(String text) {
        return "keyed_hash((SELECT secret FROM erasure_secret), " + text + ")";
    }

    /** Gives what {@link #hash} does in a store with this secret. For one thread. */
    public static Function<String, byte[]> hasher(byte[] secret) {
        MessageDigest digest = DigestUtils.getSha256Digest();
        return text -> {
            digest.update(secret);
            return Arrays.copyOf(digest.digest(text.getBytes(StandardCharsets.UTF_8)), HASH_BYTES);
        };
    }

    public void add(int scope, String entity, Kind kind, long fromMicros, long untilMicros) {
        pending.merge(new Place(scope, entity, kind), new Reach(fromMicros, untilMicros, Long.MAX_VALUE), Reach::and);
    }

    /** For all answers about an entity from an instant on. */
    public void add(int entityIndexId, String entity, long fromMicros) {
        add(entityIndexId, entity, Kind.ROWS, fromMicros, Long.MAX_VALUE);
        add(entityIndexId, entity, Kind.CHANGES, fromMicros, Long.MAX_VALUE);
    }

    /** For the change's row, and for its table. */
    public void add(StoredTable table, Change change) {
        Stream.of(change.key(), Keys.TABLE)
                .forEach(key -> add(-table.id(), key, Kind.ROWS, change.eventMicros(), Long.MAX_VALUE));
    }

    public void expire(int scope, String entity, long untilNumber) {
        pending.merge(
                new Place(scope, entity, Kind.EXPIRED),
                new Reach(Long.MIN_VALUE, Long.MAX_VALUE, untilNumber),
                Reach::and);
    }

    public void flush(Batch batch) {
        pending.keySet().stream()
                .filter(place -> place.scope > 0)
                .forEach(place -> batch.touches().add(place.scope, place.entity));
        new BulkRows<>(List.copyOf(pending.entrySet()))
                .text("entity", each -> each.getKey().entity)
                .integer("scope", each -> each.getKey().scope)
                .text("kind", each -> Words.of(each.getKey().kind))
                .bigint("from_us", each -> each.getValue().fromMicros)
                .bigint("until_us", each -> each.getValue().untilMicros)
                .bigint("until_number", each -> each.getValue().untilNumber)
                .send(batch, """
                        INSERT INTO erasure_mark AS m SELECT from_us, until_us, until_number, scope, %s, kind FROM <rows> ORDER BY 4, 5, 6
                        ON CONFLICT (scope, hash, kind) DO UPDATE SET from_us = least(m.from_us, excluded.from_us),
                            until_us = greatest(m.until_us, excluded.until_us), until_number = greatest(m.until_number, excluded.until_number)""".formatted(hash("entity")));
        pending.clear();
    }

    /** History no longer tells where erased rows belonged, so a new entity index learns it from those with its entity. */
    static void inherit(Batch batch, int entityIndexId) {
        batch.send("""
                INSERT INTO erasure_mark SELECT min(from_us), max(until_us), max(until_number), $1, hash, kind FROM grouping g
                JOIN grouping o ON (o.table_id, o.entity, o.entity_keys) = (g.table_id, g.entity, g.entity_keys)
                JOIN erasure_mark m ON m.scope = o.id WHERE g.id = $1 GROUP BY hash, kind
                ON CONFLICT (scope, hash, kind) DO UPDATE SET from_us = excluded.from_us, until_us = excluded.until_us, until_number = excluded.until_number""", entityIndexId);
    }
}
