package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.engine.AffectedEntities;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.history.Horizon;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.erasure.DerivedData;
import dev.stichtag.history.erasure.ErasureFilter;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.store.Batch;
import dev.stichtag.store.PageOfRows;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes erased values out of what runs have found. A difference stays on record, and says that it was erased. */
public record ErasedDifferences(StoreWriter store, Definitions definitions, Evaluator evaluator)
        implements DerivedData {
    private static final int PAGE = 2000;
    private static final String BLANK = """
            key = NULL, content = (content::jsonb || '{"stream_value": null, "batch_value": null, "erased": true}'
                || CASE content::jsonb ->> 'kind' WHEN 'row' THEN '{"key": null}' ELSE '{"entity": null, "rows": []}' END::jsonb)::text""";

    /** Those of the features that have changed. */
    @Override
    public void erase(Batch batch, Map<Integer, Map<String, Long>> changed) {
        for (Row row : batch.rows(
                "SELECT DISTINCT content::jsonb ->> 'view' FROM difference WHERE key IS NULL AND content::jsonb ->> 'entity' IS NOT NULL")) {
            String name = row.getString(0);
            definitions
                    .newestFirst()
                    .map(definition -> definition.views().get(name))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .ifPresent(view -> batch.send(
                            "UPDATE difference SET " + BLANK
                                    + " WHERE key IS NULL AND content::jsonb ->> 'view' = $1 AND content::jsonb ->> 'entity' = ANY($2)",
                            name,
                            new AffectedEntities(
                                            store,
                                            evaluator.open(evaluator.newest()),
                                            id -> changed.getOrDefault(id, Map.of()))
                                    .of(view, view.storedFeatures())
                                    .toArray(String[]::new)));
        }
    }

    /** Those of rows are judged by their values, since history may never have had them. */
    @Override
    public void finish(List<StoredTable> tables) {
        for (StoredTable table : tables) {
            Sequence.eachPage(
                    page(table, 0, 0),
                    last -> page(table, last.getLong("run_id"), last.getLong("id")),
                    page -> store.batch(batch -> erase(batch, table, page)));
        }
    }

    private List<Row> page(StoredTable table, long runId, long afterId) {
        return PageOfRows.read(store, """
                SELECT d.*, (SELECT started_us FROM reconciliation WHERE id = run_id) FROM difference d WHERE (run_id, id) > ($1, $2) AND table_id = $3 ORDER BY run_id, id LIMIT $4""", "octet_length(p.content)", PAGE, runId, afterId, table.id(), (long) PAGE)
                .rows();
    }

    private boolean erase(Batch batch, StoredTable table, List<Row> page) {
        ErasureFilter filter = batch.await(ErasureFilter.load(batch, table));
        List<Fields> contents = page.stream()
                .map(row -> Differences.parse(row.getString("content")))
                .toList();
        List<List<Change>> sides = IntStream.range(0, page.size())
                .mapToObj(i -> sides(table, page.get(i), contents.get(i)))
                .toList();
        batch.await(filter.read(sides.stream().flatMap(List::stream).toList()));
        Set<String> owners = filter.erasedOwners(contents.stream()
                .map(content -> content.get("entity"))
                .filter(Objects::nonNull)
                .map(String::valueOf)
                .toList());
        for (int i = 0; i < page.size(); i++) {
            Row row = page.get(i);
            Fields content = contents.get(i);
            List<Change> rest = sides.get(i).stream().map(filter::erase).toList();
            if (rest.stream().anyMatch(Change::isErasedWhole) || owners.contains(content.get("entity"))) {
                batch.send(
                        "UPDATE difference SET " + BLANK + " WHERE run_id = $1 AND id = $2",
                        row.getLong("run_id"),
                        row.getLong("id"));
                continue;
            }
            String before = Json.write(content);
            Differences.withhold(content, definitions.at(row.getLong("started_us")));
            rest.stream().filter(Change::hasErasedValues).forEach(change -> blankErased(table, content, change));
            if (!Json.write(content).equals(before)) {
                batch.send(
                        "UPDATE difference SET content = $3 WHERE run_id = $1 AND id = $2",
                        row.getLong("run_id"),
                        row.getLong("id"),
                        Json.write(content));
            }
        }
        return true;
    }

    /** The rows that a difference shows, as readings of its run. */
    private static List<Change> sides(StoredTable table, Row difference, Fields content) {
        String key = difference.getString("key");
        long micros = difference.getLong("started_us");
        List<Change> sides = new ArrayList<>();
        for (String side : key == null ? List.<String>of() : Differences.SIDES) {
            Map<String, @Nullable String> values = new HashMap<>();
            requireNonNullElse(Json.object(content.get(side)), Map.<String, @Nullable Object>of())
                    .forEach((name, value) -> Stream.ofNullable(columnOf(table, name))
                            .forEach(column -> values.put(column.slot(), Objects.toString(value, null))));
            sides.add(new Change(
                    requireNonNull(key), Op.READ, Origin.REPAIR, null, micros, micros, null, null, values, Set.of()));
        }
        return sides;
    }

    /** It may have had another name at the time of the run. */
    private static @Nullable Column columnOf(StoredTable table, String name) {
        ProtectedColumn column = ProtectedColumn.find(table.table(), name, null);
        return column == null ? null : column.versions().get(0);
    }

    private static void blankErased(StoredTable table, Fields content, Change erased) {
        for (String side : Differences.SIDES) {
            Map<String, @Nullable Object> row = Json.object(content.get(side));
            for (String name : row == null ? List.<String>of() : List.copyOf(row.keySet())) {
                Column column = columnOf(table, name);
                if (row != null && column != null && erased.hasErased(column.identity())) {
                    row.put(name, null);
                }
            }
        }
        content.put("erased", true);
    }

    @Override
    public void prune(StoredTable table, Horizon horizon, boolean held) {
        if (!held) {
            store.batch(batch -> batch.rows(
                    "DELETE FROM difference WHERE table_id = $1 AND run_id = ANY(ARRAY(SELECT id FROM reconciliation WHERE started_us < $2))",
                    table.id(),
                    horizon.versionsMicros()));
        }
    }
}
