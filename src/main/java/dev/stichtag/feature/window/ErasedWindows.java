package dev.stichtag.feature.window;

import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.engine.AffectedEntities;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.Horizon;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.erasure.DerivedData;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.StoreWriter;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Holds closed windows to erasure and retention, those of earlier definitions too. */
public record ErasedWindows(StoreWriter store, Definitions definitions, Evaluator evaluator) implements DerivedData {

    /** Each as the newest definition that has it. */
    private Collection<WindowSeries> all(StoreReader sql) {
        long count = sql.row("SELECT count(*) FROM window_series").getLong(0);
        Map<Integer, WindowSeries> all = new TreeMap<>();
        for (Iterator<Definition> rest = definitions.newestFirst().iterator(); all.size() < count && rest.hasNext(); ) {
            WindowSeries.of(rest.next().views().values()).forEach(series -> all.putIfAbsent(series.id(), series));
        }
        return all.values();
    }

    @Override
    public void lock(Batch batch, StoredTable table) {
        all(batch).stream().filter(series -> series.reads(table.id())).forEach(series -> series.lock(batch));
    }

    @Override
    public void erase(Batch batch, Map<Integer, Map<String, Long>> changed) {
        for (WindowSeries series : all(batch)) {
            Set<String> entities = new AffectedEntities(
                            store, evaluator.open(evaluator.newest()), id -> changed.getOrDefault(id, Map.of()))
                    .of(series.view(), List.of(series.feature()));
            batch.send(
                    "UPDATE window_state SET stale = true WHERE series_id = $1 AND entity = ANY($2) AND NOT stale",
                    series.id(),
                    entities.stream().map(EntityIndex::stored).toArray(String[]::new));
        }
    }

    @Override
    public void finish(List<StoredTable> tables) {
        for (WindowSeries series : all(store)) {
            for (boolean more = true; more; ) {
                more = store.batch(batch -> {
                    series.lock(batch);
                    return new StaleWindows(batch, evaluator, series).refresh();
                });
            }
        }
    }

    /** A series whose entity index is gone starts anew, should its feature come back. */
    @Override
    public void prune(StoredTable table, Horizon horizon, boolean held) {
        all(store).stream()
                .filter(series -> series.reads(table.id()))
                .forEach(series -> store.inBatch(batch -> {
                    series.lock(batch);
                    boolean gone = batch.anyRow(
                            "UPDATE window_series SET scanned_through = 0 WHERE id = $1 AND (SELECT pruned FROM grouping WHERE id = $2) RETURNING id",
                            series.id(),
                            series.view().entityIndexId());
                    for (String windows : gone || !held ? List.of("window_entry", "window_state") : List.<String>of()) {
                        batch.send(
                                "DELETE FROM " + windows + " w WHERE series_id = $1 AND ($2 OR " + series.expired()
                                        + ")",
                                series.id(),
                                gone);
                    }
                }));
    }
}
