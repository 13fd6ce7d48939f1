package dev.stichtag.feature.decision;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.Receipt;
import dev.stichtag.history.Horizon;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.erasure.DerivedData;
import dev.stichtag.history.erasure.Mention;
import dev.stichtag.history.erasure.Mentions;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import io.vertx.sqlclient.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Empties the decisions about erased subjects, also those that are made afterwards, and drops those whose receipts
 * retention refuses. A hold keeps every decision that names one of its rows.
 */
public final class ErasedDecisions implements DerivedData {
    private static final int PAGE = 1000;

    private final StoreWriter store;
    private final Definitions definitions;
    private final Mentions mentions;
    private final ReadMentions readMentions = new ReadMentions();

    public ErasedDecisions(StoreWriter store, Definitions definitions, Mentions mentions) {
        this.store = store;
        this.definitions = definitions;
        this.mentions = mentions;
    }

    /** The lock waits for the inserts that began before the erasure's names were stored. Every later one marks itself. */
    @Override
    public void finish(List<StoredTable> tables) {
        store.inBatch(batch -> batch.execute("LOCK TABLE decision IN SHARE MODE"));
        store.batch(batch -> batch.rows("""
                UPDATE decision SET to_check = true WHERE NOT to_check AND id = ANY(ARRAY(
                    SELECT d.id FROM (%s) n, LATERAL (SELECT id FROM decision WHERE names @> ARRAY[n.hash] OFFSET 0) d))""".formatted(Mentions.BEING_ERASED)));
        checkMarked();
    }

    /** One that a hold keeps stays marked, and is so erased once that is lifted. */
    public void checkMarked() {
        if (!store.anyRow("SELECT FROM decision WHERE to_check LIMIT 1")) {
            return;
        }
        inPages("to_check", List.of(), (batch, page) -> {
            Map<String, List<Mention>> named = mentionsOf(page);
            Set<Mention> erased = mentions.erasedAmong(
                    batch, named.values().stream().flatMap(List::stream).toList());
            Set<String> held = held(batch, page, named);
            Map<Boolean, List<String>> byErased = named.keySet().stream()
                    .collect(Collectors.partitioningBy(
                            id -> requireNonNull(named.get(id)).stream().anyMatch(erased::contains)));
            batch.send("UPDATE decision SET to_check = false WHERE id = ANY($1)", (Object)
                    requireNonNull(byErased.get(false)).toArray(String[]::new));
            batch.send("""
                    UPDATE decision SET to_check = false, erased_us = micros(clock_timestamp()), values_digest = NULL, names = NULL, request = NULL, result = NULL
                    WHERE id = ANY($1)""", (Object) requireNonNull(byErased.get(true)).stream()
                    .filter(id -> !held.contains(id))
                    .toArray(String[]::new));
        });
    }

    @Override
    public void prune(StoredTable table, Horizon horizon, boolean anyHeld) {
        inPages(
                "$3 = ANY(table_ids) AND (number < $4 OR as_of_us < $5)",
                List.of(table.id(), horizon.firstNumber(), horizon.versionsMicros()),
                (batch, page) -> {
                    Set<String> held = held(batch, page, mentionsOf(page));
                    batch.send("DELETE FROM decision WHERE id = ANY($1)", (Object) page.stream()
                            .map(row -> row.getString("id"))
                            .filter(id -> !held.contains(id))
                            .toArray(String[]::new));
                });
    }

    /** The rows are sought outside of the erasures' lock, and with no limit of time, since that may go through the whole log. */
    private void inPages(String condition, List<Object> parameters, BiConsumer<Batch, List<Row>> work) {
        for (String after = ""; ; ) {
            Object[] all = Stream.concat(Stream.of(after, (long) PAGE), parameters.stream())
                    .toArray();
            List<Row> page = store.batch(batch ->
                    batch.rows("SELECT * FROM decision WHERE id > $1 AND " + condition + " ORDER BY id LIMIT $2", all));
            if (page.isEmpty()) {
                return;
            }
            mentions.inTurn(batch -> {
                work.accept(batch, page);
                return true;
            });
            after = page.get(page.size() - 1).getString("id");
        }
    }

    private Map<String, List<Mention>> mentionsOf(List<Row> page) {
        Map<String, List<Mention>> named = new HashMap<>();
        for (Row row : page) {
            String request = row.getString("request");
            Receipt receipt = Receipt.parse(row.getString("receipt"));
            named.put(
                    row.getString("id"),
                    request == null
                            ? List.of()
                            : readMentions.of(
                                    DecisionRequest.parse(request),
                                    definitions.load(receipt.definitionId()),
                                    receipt.asOfMicros()));
        }
        return named;
    }

    private Set<String> held(Batch batch, List<Row> page, Map<String, List<Mention>> named) {
        Set<Mention> held = mentions.heldAmong(
                batch, named.values().stream().flatMap(List::stream).toList());
        Predicate<List<Integer>> isAnyTableHeld = mentions.heldTables(batch);
        return page.stream()
                .filter(row -> isAnyTableHeld.test(List.of(row.getArrayOfIntegers("table_ids")))
                        || requireNonNull(named.get(row.getString("id"))).stream()
                                .anyMatch(held::contains))
                .map(row -> row.getString("id"))
                .collect(Collectors.toSet());
    }
}
