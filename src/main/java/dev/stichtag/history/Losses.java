package dev.stichtag.history;

import dev.stichtag.project.Polling;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.store.Store;

/** Records which sources are polled, so that every answer on them says what it misses, under a receipt too. */
public final class Losses {
    private Losses() {}

    public static void record(Store store, Project project, StoredCatalog catalog) {
        for (Source source : project.sources().values()) {
            Polling polling = source.polling();
            int id = catalog.sourceId(source.name());
            if (polling != null
                    && store.rows("SELECT 1 FROM lossy_source WHERE source_id = $1", id)
                            .isEmpty()) {
                store.batch(batch -> batch.rows(
                        "INSERT INTO lossy_source VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                        id,
                        batch.number(),
                        polling.loss()));
            }
        }
    }
}
