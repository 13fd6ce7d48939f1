package dev.stichtag.feature.decision;

import dev.stichtag.feature.Receipt;
import dev.stichtag.history.ErasureMarks;
import dev.stichtag.history.erasure.Mentions;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.UserError;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Stores decisions in groups: all that arrive while one statement commits go into the next. No thread waits. */
final class DecisionWriter {
    private static final int MOST_IN_GROUP = 500;
    /** Beyond what a healthy store ever leaves waiting. */
    private static final int MOST_WAITING = 5000;

    private static final String INSERT = """
            INSERT INTO decision (recorded_us, number, as_of_us, to_check, id, model, caller, via, subject, receipt, sent_hash, table_ids, values_digest, names, request)
            SELECT micros(clock_timestamp()), number, as_of_us, %s, id, model, caller, via, subject, receipt, %s, table_ids::integer[], values_digest, hashes, request
            FROM <rows>, LATERAL (SELECT ARRAY(SELECT %s FROM json_array_elements_text(names::json) name) AS hashes OFFSET 0) n
            ON CONFLICT (id) DO NOTHING RETURNING id""".formatted(
                    Mentions.MAY_BE_ERASED.formatted("hashes"), ErasureMarks.hash("sent"), ErasureMarks.hash("name"));

    private final StoreWriter store;
    private final Deque<Waiting> waiting = new ArrayDeque<>();
    private boolean writing;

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

    private record Waiting(Entry entry, UniEmitter<? super Boolean> stored) {}

    DecisionWriter(StoreWriter store) {
        this.store = store;
    }

    /** Gives true once it is durable, or false if its id was taken. */
    Uni<Boolean> write(Entry entry) {
        return Uni.createFrom().emitter(stored -> {
            if (!enqueue(new Waiting(entry, stored))) {
                stored.fail(new UserError(
                        UserError.Kind.UNAVAILABLE,
                        "busy",
                        "a store that keeps up with the decisions",
                        "one that does not",
                        "Try again shortly."));
            }
            writeNext();
        });
    }

    private synchronized boolean enqueue(Waiting one) {
        return waiting.size() < MOST_WAITING && waiting.add(one);
    }

    /** In the order of their ids, so that two pods do not wait for each other. The second of one id waits for the next group. */
    private synchronized List<Waiting> takeGroup() {
        SortedMap<String, Waiting> group = new TreeMap<>();
        while (!writing
                && !waiting.isEmpty()
                && group.size() < MOST_IN_GROUP
                && !group.containsKey(waiting.getFirst().entry.decision.id())) {
            group.put(waiting.getFirst().entry.decision.id(), waiting.removeFirst());
        }
        writing |= !group.isEmpty();
        return List.copyOf(group.values());
    }

    private synchronized void endGroup() {
        writing = false;
    }

    private void writeNext() {
        List<Waiting> group = takeGroup();
        if (group.isEmpty()) {
            return;
        }
        Uni.createFrom()
                .deferred(() -> insert(group.stream().map(Waiting::entry).toList()))
                .onTermination()
                .invoke(() -> {
                    endGroup();
                    writeNext();
                })
                .subscribe()
                .with(
                        ids -> group.forEach(each -> each.stored.complete(ids.contains(each.entry.decision.id()))),
                        failure -> group.forEach(each -> each.stored.fail(failure)));
    }

    private Uni<Set<String>> insert(List<Entry> entries) {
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
