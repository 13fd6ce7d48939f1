package dev.stichtag.reconcile;

import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.store.PageOfRows;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Json;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Lists what a run found, without the values of columns that are dropped by now. Not for the event loop. */
public record Differences(StoreReader store, Definitions definitions) {
    static final List<String> SIDES = List.of("stream_value", "batch_value");

    /** @param differences each with the members of its {@code kind} */
    public record DifferencePage(
            List<Map<String, @Nullable Object>> differences,
            @Nullable String next) {}

    public DifferencePage page(long runId, long afterId, int limit) {
        PageOfRows page = PageOfRows.read(
                store,
                "SELECT id, content FROM difference WHERE run_id = $1 AND id > $2 ORDER BY id LIMIT $3",
                "octet_length(p.content)",
                limit,
                runId,
                afterId,
                limit + 1L);
        List<Fields> differences =
                page.rows().stream().map(row -> parse(row.getString("content"))).toList();
        if (!differences.isEmpty()) {
            Definition definition =
                    definitions.at(store.row("SELECT started_us FROM reconciliation WHERE id = $1", runId)
                            .getLong(0));
            differences.forEach(difference -> withhold(difference, definition));
        }
        return new DifferencePage(List.copyOf(differences), page.nextId());
    }

    static Fields parse(String content) {
        return Fields.copyOf(Json.parseObject(content));
    }

    static void withhold(Fields difference, Definition definition) {
        ServedView view = definition.views().get(String.valueOf(difference.get("view")));
        boolean hidden = view != null
                && view.features().stream()
                        .anyMatch(feature -> feature.name().equals(difference.get("feature"))
                                && !definition.redaction().allows(view, feature));
        for (String side : SIDES) {
            Map<String, @Nullable Object> row = Json.object(difference.get(side));
            if (hidden) {
                difference.replace(side, null);
            } else if (row != null && difference.get("table") instanceof String table) {
                difference.put(side, definition.redaction().row(table, row));
            }
        }
    }
}
