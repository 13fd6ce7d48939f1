package dev.stichtag.harness;

import dev.stichtag.store.StoreWriter;
import io.vertx.sqlclient.Row;
import java.util.Set;
import java.util.TreeSet;

/** Searches all that a store holds, as its packed forms decode. */
public final class StoreText {
    private StoreText() {}

    /** The tables that hold a text, in any letter case. */
    public static Set<String> tablesWith(StoreWriter store, String text) {
        Set<String> found = new TreeSet<>();
        for (Row table : store.rows("SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()")) {
            String name = table.getString(0);
            String decoded =
                    name.matches("history_\\d+") ? " || unpack(row_values)::text || unpack(before_values)::text" : "";
            if (!store.rows(
                            "SELECT FROM (SELECT lower(t::text" + decoded + ") AS content FROM ONLY " + name + " t) c"
                                    + " WHERE strpos(content, lower($1)) > 0 OR strpos(content, encode(convert_to($1, 'UTF8'), 'hex')) > 0 LIMIT 1",
                            text)
                    .isEmpty()) {
                found.add(name.replaceFirst("_\\d+$", ""));
            }
        }
        for (int id : StoredDeltas.indexIds(store)) {
            if (StoredDeltas.described(store, id).stream().anyMatch(delta -> delta.contains(text))) {
                found.add("entity index " + id);
            }
        }
        return found;
    }
}
