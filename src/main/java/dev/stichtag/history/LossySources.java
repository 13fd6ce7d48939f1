package dev.stichtag.history;

import dev.stichtag.project.PollSettings;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;

/** Records which sources are polled, so that every answer on them says what it misses, under a receipt too. */
public final class LossySources {
    private LossySources() {}

    public static void record(StoreWriter store, Project project, StoredCatalog catalog) {
        for (Source source : project.sources().values()) {
            PollSettings polling = source.polling();
            int id = catalog.sourceId(source.name());
            if (polling != null
                    && !store.anyRow("SELECT 1 FROM lossy_source WHERE source_id = $1 AND ended_by IS NULL", id)) {
                store.batch(batch -> batch.rows(
                        "INSERT INTO lossy_source SELECT $1, $2, $3 WHERE NOT EXISTS (SELECT FROM lossy_source WHERE source_id = $1 AND ended_by IS NULL)",
                        id,
                        batch.number(),
                        polling.loss()));
            }
        }
    }

    /** From this batch on, a gap stands for the time in which the source was polled. Returns whether it was. */
    public static boolean end(Batch batch, int sourceId) {
        return batch.anyRow(
                "UPDATE lossy_source SET ended_by = $2 WHERE source_id = $1 AND ended_by IS NULL RETURNING 1",
                sourceId,
                batch.number());
    }
}
