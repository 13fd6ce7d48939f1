package dev.stichtag.history.erasure;

import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.IndexSpec;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.project.contract.Column;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.UserError;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Finds the rows that name an owner through an entity index, so that an erasure reads no others. Not for the event loop. */
record OwnerIndexes(ErasureParts parts) {

    /** By link id, for this one and all below it. It builds those that are missing, and keeps all from being retired. */
    Map<Long, DeltaReader> provide(Link top, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        Map<Long, DeltaReader> indexes = new HashMap<>();
        for (Link link : top.all().toList()) {
            StoredTable table = link.table(parts.catalog());
            List<Column> by = link.byIn(table.table());
            if (by == null) {
                throw UserError.conflict(
                        "erasure_needs_contract",
                        "the columns " + link.by() + " in the contract of " + table.name(),
                        "a version without them",
                        "Put them back until the erasure is done.");
            }
            int id = parts.entityIndexes()
                    .provideAny(
                            parts.catalog(),
                            new IndexSpec(
                                    "",
                                    table.name(),
                                    IndexSpec.Purpose.MEMBERS,
                                    by.stream().map(Column::name).toList(),
                                    link.keys(),
                                    Set.of()));
            while (!parts.entityIndexes().build(table, id)) {
                if (System.nanoTime() - deadline > 0) {
                    throw new Building(table);
                }
            }
            indexes.put(link.id(), new DeltaReader(id));
        }
        return indexes;
    }

    /** An index is not ready yet. Asking again goes on with it. */
    static final class Building extends RuntimeException {
        Building(StoredTable table) {
            super("that the one of " + table.name() + " is still being built from history", null, false, false);
        }
    }

    /** Of every row that has ever named one of these owners. */
    static Set<String> keys(StoreReader sql, Link link, DeltaReader index, Collection<String> owners) {
        Set<String> keys = new TreeSet<>(link.depth() == 0 ? owners : List.of());
        sql.await(index.ofEntities(
                sql,
                owners.stream().map(EntityIndex::stored).toList(),
                0,
                (entity, delta, number) -> keys.add(delta.key())));
        return keys;
    }
}
