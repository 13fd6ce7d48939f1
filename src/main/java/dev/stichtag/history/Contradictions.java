package dev.stichtag.history;

import dev.stichtag.project.contract.RowImage;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.KnownAt;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Marks the answers that rest on a {@link Contradiction}. Like deltas, marks are signed and only appended, so the change
 * that settles one takes it back, and a receipt still sees it.
 */
public final class Contradictions {
    private final Map<Mark, Integer> pending = new HashMap<>();

    /** @param scope an entity index, or minus a table's id with a key as the entity */
    private record Mark(int scope, String entity, long atMicros, long batchId) {}

    /** SQL that is true if an entity is in doubt at an instant, as known at a batch. */
    public static String at(String scope, String entity, String instant, String number, String floor) {
        return "(SELECT sum(c.sign) > 0 FROM contradiction c WHERE c.scope = %s AND c.entity = %s AND c.at_us <= %s AND %s)"
                .formatted(scope, entity, instant, KnownAt.by("c.batch_id", number, floor));
    }

    void add(int scope, Function<RowImage, List<String>> entities, List<Contradiction> all, int sign, long batchId) {
        for (Contradiction each : all) {
            for (String entity : entities.apply(each.row())) {
                pending.merge(new Mark(scope, entity, each.fromMicros(), batchId), sign, Integer::sum);
                if (each.untilMicros() != Contradiction.OPEN) {
                    pending.merge(new Mark(scope, entity, each.untilMicros(), batchId), -sign, Integer::sum);
                }
            }
        }
    }

    /** Removes the marks that cancel each other within a batch, as those do that were derived anew. */
    static void compact(Batch batch, int scope, Collection<String> entities) {
        batch.send("""
                WITH gone AS (DELETE FROM contradiction WHERE scope = $1 AND entity = ANY($2) RETURNING *)
                INSERT INTO contradiction SELECT at_us, batch_id, $1, sum(sign), entity FROM gone GROUP BY at_us, batch_id, entity HAVING sum(sign) <> 0""", scope, entities.toArray(String[]::new));
    }

    int size() {
        return pending.size();
    }

    void flush(Batch batch) {
        pending.values().removeIf(sign -> sign == 0);
        pending.keySet().stream()
                .filter(mark -> mark.scope > 0)
                .forEach(mark -> batch.touches().add(mark.scope, mark.entity));
        new BulkRows<>(List.copyOf(pending.entrySet()))
                .bigint("at_us", each -> each.getKey().atMicros)
                .bigint("batch_id", each -> each.getKey().batchId)
                .integer("scope", each -> each.getKey().scope)
                .integer("sign", Map.Entry::getValue)
                .text("entity", each -> each.getKey().entity)
                .send(batch, "INSERT INTO contradiction SELECT * FROM <rows>");
        pending.clear();
    }
}
