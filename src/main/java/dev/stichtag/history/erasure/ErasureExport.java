package dev.stichtag.history.erasure;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.UserError;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes erasures and holds over into a store that was restored from before them. Not for the event loop. */
public record ErasureExport(ErasureParts parts) {
    /**
     * An erasure, or a hold in force.
     *
     * @param table of a hold, in place of a subject and a key
     */
    public record Entry(
            boolean isHold,
            @Nullable String subject,
            byte @Nullable [] keyHash,
            @Nullable String table,
            String reason,
            String caller,
            long atMicros) {}

    /** How many were new to the store. */
    public record Applied(long erasures, long holds) {}

    /** In hexadecimal. With it, a guessed key can be checked against the hashes. */
    public String secret() {
        return parts.store()
                .row("SELECT encode(secret, 'hex') FROM erasure_secret")
                .getString(0);
    }

    /** Those that the store has already are left alone, so it is safe to do again. */
    public Applied apply(byte[] secret, List<Entry> entries) {
        entries.forEach(entry -> Stream.ofNullable(entry.subject).forEach(parts::subject));
        return parts.inTurn(batch -> {
            // A decision's names are hashed with the secret, so under another no erasure would find it.
            batch.execute("LOCK TABLE decision IN SHARE MODE");
            if (!batch.anyRow("""
                    UPDATE erasure_secret SET secret = $1 WHERE secret = $1
                    OR NOT (EXISTS (SELECT FROM erasure WHERE subject IS NOT NULL) OR EXISTS (SELECT FROM hold WHERE subject IS NOT NULL)
                        OR EXISTS (SELECT FROM decision)) RETURNING only_row""", Buffer.buffer(secret))) {
                throw UserError.conflict(
                        "export_of_another_store",
                        "an export with this store's secret, since it has erasures, holds or decisions of its own",
                        "another",
                        "Apply it to a restored store before anything is erased, held or decided there.");
            }
            return new Applied(insert(batch, entries, false, """
                    INSERT INTO erasure (subject, key_hash, reason, caller, requested_us, key_sought) SELECT DISTINCT ON (at_us, hash) subject, hash, reason, caller, at_us, true FROM <rows>
                    WHERE NOT EXISTS (SELECT FROM erasure WHERE key_hash = r.hash AND requested_us = r.at_us OFFSET 0) ORDER BY at_us RETURNING id"""), insert(batch, entries, true, """
                    INSERT INTO hold (subject, key_hash, table_id, reason, caller, placed_us) SELECT DISTINCT * FROM <rows>
                    WHERE NOT EXISTS (SELECT FROM hold WHERE placed_us = r.at_us AND key_hash IS NOT DISTINCT FROM r.hash) RETURNING id"""));
        });
    }

    private long insert(Batch batch, List<Entry> entries, boolean holds, String statement) {
        return new BulkRows<>(
                        entries.stream().filter(entry -> entry.isHold == holds).toList())
                .text(
                        "subject",
                        entry -> entry.subject == null
                                ? null
                                : parts.subject(entry.subject).name())
                .bytes("hash", Entry::keyHash)
                .integer(
                        "table_id",
                        entry -> entry.table == null
                                ? null
                                : parts.catalog().table(entry.table).id())
                .text("reason", Entry::reason)
                .text("caller", Entry::caller)
                .bigint("at_us", Entry::atMicros)
                .run(batch, statement)
                .size();
    }

    /** Finds the keys of the running erasures that came by their hashes, in one pass over the owners that rows name. */
    void seekKeys(Link top, Map<Long, DeltaReader> indexes) {
        parts.inTurn(batch -> {
            // Writers that began before these erasures did have committed once this is held.
            batch.lockTables(top.namingTheSubject().stream().map(Link::tableId).toList(), true);
            return true;
        });
        parts.inTurn(batch -> {
            String owners = top.namingTheSubject().stream()
                    .map(link -> requireNonNull(indexes.get(link.id())))
                    .map(index -> "SELECT entity FROM " + index.relation()
                            + " UNION SELECT unnest(entities) FROM unsealed_delta WHERE grouping_id = "
                            + index.entityIndexId())
                    .collect(Collectors.joining(" UNION "));
            batch.execute("SET LOCAL enable_seqscan = on");
            batch.rows(
                            "UPDATE erasure SET key = o.entity FROM (" + owners
                                    + ") o WHERE key_sought AND state = 'running' AND link_id = $1 AND key_hash = "
                                    + ErasureMarks.hash("o.entity") + " RETURNING id, key",
                            top.id())
                    .forEach(row -> Eraser.addTasks(batch, row.getLong("id"), top, row.getString("key")));
            return batch.rows(
                    "UPDATE erasure SET key_sought = false WHERE key_sought AND state = 'running' AND link_id = $1",
                    top.id());
        });
    }
}
