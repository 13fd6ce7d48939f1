package dev.stichtag.feature.decision;

import dev.stichtag.feature.Receipt;
import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.erasure.Mentions;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreWriter;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Stores decisions, many in one statement. */
final class DecisionWriter {
    /** The hashes are made here, since all that wait for a group wait for each thing that the store does with it. */
    private static final String INSERT = """
            INSERT INTO decision (recorded_us, number, as_of_us, to_check, id, model, caller, via, subject, receipt, sent_hash, table_ids, values_digest, names, request)
            SELECT (SELECT micros(clock_timestamp())), number, as_of_us, %s, id, model, caller, via, subject, receipt, sent_hash, table_ids::integer[], values_digest, hashes, request
            FROM <rows>, LATERAL (SELECT names::bytea[] AS hashes OFFSET 0) n WHERE (SELECT secret FROM erasure_secret) = $1
              AND (assumed_us IS NULL OR assumed_us = (SELECT stored_us FROM newest_batch WHERE only_row))
            ON CONFLICT (id) DO NOTHING RETURNING id""".formatted(Mentions.MAY_BE_ERASED.formatted("hashes"));

    private final StoreWriter store;

    /** The store's, as it was last read. */
    private volatile Buffer secret = Buffer.buffer();

    /**
     * @param request as JSON
     * @param names see {@link Mentions#names}
     * @param assumedMicros the stored time of the batch that its read took for the newest; null if it asked
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Entry(
            DecisionLog.Announced decision,
            Receipt receipt,
            String request,
            byte[] valuesDigest,
            Set<Integer> tableIds,
            Set<String> names,
            @Nullable Long assumedMicros) {}

    DecisionWriter(StoreWriter store) {
        this.store = store;
    }

    /** Gives the ids that it has stored, once they are durable: those that are new, and assumed nothing wrong. */
    Uni<Set<String>> insert(List<Entry> entries) {
        Buffer used = secret;
        return insert(entries, used)
                .chain(ids -> !ids.isEmpty()
                        ? Uni.createFrom().item(ids)
                        : store.ask("SELECT secret FROM erasure_secret").chain(rows -> {
                            Buffer now = Buffer.buffer(rows.get(0).getBuffer(0).getBytes());
                            secret = now;
                            return now.equals(used) ? Uni.createFrom().item(ids) : insert(entries);
                        }));
    }

    /** Stores none if the store has another secret. */
    private Uni<Set<String>> insert(List<Entry> entries, Buffer used) {
        Function<String, byte[]> hash = ErasureMarks.hasher(used.getBytes());
        return new BulkRows<>(entries, used)
                .text("id", entry -> entry.decision.id())
                .text("model", entry -> entry.decision.model())
                .text("caller", entry -> entry.decision.caller().name())
                .text("via", entry -> entry.decision.caller().via())
                .text("subject", entry -> entry.decision.caller().subject())
                .bytes("sent_hash", entry -> hash.apply(entry.decision.sent()))
                .bigint("number", entry -> entry.receipt.number())
                .bigint("as_of_us", entry -> entry.receipt.asOfMicros())
                .text("receipt", entry -> entry.receipt.toString())
                .text("table_ids", entry -> array(entry.tableIds, String::valueOf))
                .bytes("values_digest", Entry::valuesDigest)
                .text(
                        "names",
                        entry -> array(
                                entry.names, name -> "\\\\x" + HexFormat.of().formatHex(hash.apply(name))))
                .bigint("assumed_us", Entry::assumedMicros)
                .text("request", Entry::request)
                .change(store, INSERT)
                .map(rows -> rows.stream().map(row -> row.getString("id")).collect(Collectors.toSet()));
    }

    /** An array's literal, since {@code unnest} takes no array of arrays. */
    private static <T> String array(Set<T> items, Function<T, String> spelling) {
        StringJoiner array = new StringJoiner(",", "{", "}");
        items.forEach(item -> array.add(spelling.apply(item)));
        return array.toString();
    }
}
