package dev.stichtag.feature.window;

import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.history.TableChange;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.store.Sequence;
import io.vertx.sqlclient.Row;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Works out the entries of windows anew after an erasure. Each keeps its instant and its batch, and no event is sent
 * again. The lock of their series must be held.
 */
record StaleWindows(Batch batch, Evaluator evaluator, WindowSeries series) {
    private static final long ENTITIES_AT_ONCE = 20;

    /** Does some entities, and returns whether there were any. */
    boolean refresh() {
        String[] entities = batch
                .rows(
                        "SELECT DISTINCT entity FROM window_state WHERE series_id = $1 AND stale ORDER BY entity LIMIT $2",
                        series.id(),
                        ENTITIES_AT_ONCE)
                .stream()
                .map(row -> row.getString(0))
                .toArray(String[]::new);
        if (entities.length == 0) {
            return false;
        }
        long known = evaluator.newest();
        Set<WindowScan.Due> left =
                new WindowScan(batch, series, 0, known).windowsOf(Set.of(entities), evaluator.open(known));
        for (String table : List.of("window_entry", "window_state")) {
            batch.send(
                    "DELETE FROM " + table
                            + " WHERE series_id = $1 AND entity = ANY($2) AND (entity, start_us) NOT IN (SELECT * FROM unnest($3::text[], $4::bigint[]))",
                    series.id(),
                    entities,
                    left.stream().map(WindowScan.Due::entity).toArray(String[]::new),
                    left.stream().map(due -> due.window().startMicros()).toArray(Long[]::new));
        }
        Sequence.pages(
                        batch.rows(
                                "SELECT ctid::text AS place, entity, start_us, visible_us, known, causes FROM window_entry WHERE series_id = $1 AND entity = ANY($2) ORDER BY entity",
                                series.id(),
                                entities),
                        1000)
                .forEach(this::rewrite);
        batch.send(
                "UPDATE window_state SET stale = false WHERE series_id = $1 AND entity = ANY($2) AND stale",
                series.id(),
                entities);
        return true;
    }

    private void rewrite(List<Row> entries) {
        List<FeatureResult> results = series.evaluate(
                evaluator,
                entries,
                row -> FeatureQuery.ofWindow(
                        row.getString("entity"),
                        row.getLong("start_us"),
                        row.getLong("visible_us"),
                        row.getLong("known")));
        Set<TableChange> stored = TableChange.describe(
                        batch,
                        entries.stream()
                                .flatMap(row -> WindowEntry.causes(series.view(), row.getString("causes")))
                                .toList())
                .keySet();
        new BulkRows<>(IntStream.range(0, entries.size()).boxed().toList())
                .text("place", i -> entries.get(i).getString("place"))
                .text("value", i -> results.get(i).values().get(0))
                .text("failure", i -> results.get(i).failures().isEmpty() ? null : WindowEntry.FAILED)
                .text(
                        "causes",
                        i -> WindowEntry.toText(
                                series.view(),
                                WindowEntry.causes(series.view(), entries.get(i).getString("causes"))
                                        .filter(stored::contains)
                                        .toList()))
                .send(
                        batch,
                        "UPDATE window_entry e SET value = r.value, failure = r.failure, causes = r.causes FROM <rows> WHERE e.ctid = r.place::tid");
    }
}
