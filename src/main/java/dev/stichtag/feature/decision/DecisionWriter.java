package dev.stichtag.feature.decision;

import dev.stichtag.feature.Receipt;
import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.erasure.Mentions;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreWriter;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Stores decisions, many in one statement. */
final class DecisionWriter {
    private static final String INSERT = """
            INSERT INTO decision (recorded_us, number, as_of_us, to_check, id, model, caller, via, subject, receipt, sent_hash, table_ids, values_digest, names, request)
            SELECT micros(clock_timestamp()), number, as_of_us, %s, id, model, caller, via, subject, receipt, %s, table_ids::integer[], values_digest, hashes, request
            FROM <rows>, LATERAL (SELECT ARRAY(SELECT %s FROM json_array_elements_text(names::json) name) AS hashes OFFSET 0) n
            ON CONFLICT (id) DO NOTHING RETURNING id""".formatted(
                    Mentions.MAY_BE_ERASED.formatted("hashes"), ErasureMarks.hash("sent"), ErasureMarks.hash("name"));

    private final StoreWriter store;

    /**
     * @param request as JSON
     * @param names a JSON array of {@link Mentions#names}
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Entry(
            DecisionLog.Announced decision,
            Receipt receipt,
            String request,
            byte[] valuesDigest,
            Set<Integer> tableIds,
            String names) {}

    DecisionWriter(StoreWriter store) {
        this.store = store;
    }

    /** Gives the ids that were new, once they are durable. */
    Uni<Set<String>> insert(List<Entry> entries) {
        return new BulkRows<>(entries)
                .text("id", entry -> entry.decision.id())
                .text("model", entry -> entry.decision.model())
                .text("caller", entry -> entry.decision.caller().name())
                .text("via", entry -> entry.decision.caller().via())
                .text("subject", entry -> entry.decision.caller().subject())
                .text("sent", entry -> entry.decision.sent())
                .bigint("number", entry -> entry.receipt.number())
                .bigint("as_of_us", entry -> entry.receipt.asOfMicros())
                .text("receipt", entry -> entry.receipt.toString())
                .text(
                        "table_ids",
                        entry ->
                                entry.tableIds.stream().map(String::valueOf).collect(Collectors.joining(",", "{", "}")))
                .bytes("values_digest", Entry::valuesDigest)
                .text("names", Entry::names)
                .text("request", Entry::request)
                .change(store, INSERT)
                .map(rows -> rows.stream().map(row -> row.getString("id")).collect(Collectors.toSet()));
    }
}
