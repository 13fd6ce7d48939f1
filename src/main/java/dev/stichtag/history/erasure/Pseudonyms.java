package dev.stichtag.history.erasure;

import dev.stichtag.history.ErasureMarks;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.StoreReader;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A row of which every version is erased keeps its records, and so their ranks, under the hash of its key. */
final class Pseudonyms {
    private Pseudonyms() {}

    /** By key. No row's key is spelled like one. */
    static Uni<Map<String, String>> of(StoreReader sql, Collection<String> keys) {
        return new BulkRows<>(List.copyOf(keys))
                .text("key", key -> key)
                .ask(
                        sql,
                        "SELECT key, '%!' || encode(" + ErasureMarks.hash("key") + ", 'hex') AS pseudonym FROM <rows>")
                .map(rows -> rows.stream()
                        .collect(Collectors.toMap(row -> row.getString("key"), row -> row.getString("pseudonym"))));
    }

    /** Whether a change needs its key, since it has a row's values. */
    static boolean needsKey(Change change) {
        return !change.op().removes() && !change.isErasedWhole();
    }

    static Change under(String pseudonym, Change change) {
        Change erased = change.erasedWhole();
        return erased.ofRow(pseudonym, erased.values());
    }
}
