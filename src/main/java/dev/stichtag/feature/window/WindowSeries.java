package dev.stichtag.feature.window;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.project.view.Window;
import dev.stichtag.store.Batch;
import dev.stichtag.value.Micros;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A tumbling feature whose closed windows are recorded. Features that differ in their names alone have the same id. */
record WindowSeries(ServedView view, TypedFeature feature) {
    static List<WindowSeries> of(Collection<ServedView> views) {
        return views.stream()
                .flatMap(view -> view.features().stream()
                        .filter(view::recordsWindows)
                        .map(feature -> new WindowSeries(view, feature)))
                .toList();
    }

    int id() {
        return view.series(feature).id();
    }

    FeaturePlan plan() {
        return view.plan(feature);
    }

    Window.Tumbling tumbling() {
        return requireNonNull(feature.feature().tumbling());
    }

    boolean revises() {
        return tumbling().late() == Window.Late.REVISE;
    }

    long graceMicros() {
        return Micros.of(tumbling().grace());
    }

    boolean hasLookups() {
        return view.joins().isUsedBy(feature.feature());
    }

    boolean reads(int tableId) {
        return plan().tables().stream().anyMatch(table -> table.id() == tableId);
    }

    void lock(Batch batch) {
        batch.lock("windows " + id());
    }

    /** One result for each, in their order. Not for the event loop. */
    <T> List<FeatureResult> evaluate(Evaluator evaluator, List<T> windows, Function<T, FeatureQuery> query) {
        return evaluator.results(
                view, List.of(feature), windows.stream().map(query).toList());
    }

    /** SQL for the windows {@code w} of series $1 and entity $2 that are due, and closed by batch $3. */
    String due(@Nullable String entity) {
        StringBuilder condition = new StringBuilder(
                "w.series_id = $1 AND w.due AND " + (entity == null ? "$2::text IS NULL" : "w.entity = $2"));
        for (StoredTable table : plan().tables()) {
            condition.append(
                    " AND w.end_us <= (SELECT %s FROM watermark m WHERE m.source_id = %d AND m.number <= $3 ORDER BY m.number DESC LIMIT 1) - %d"
                            .formatted(
                                    Watermarks.ofTable("m", Integer.toString(table.id())),
                                    table.sourceId(),
                                    graceMicros()));
        }
        return condition + " AND NOT " + expired();
    }

    /** SQL for whether retention has dropped what the window {@code w} is made of. */
    String expired() {
        return "EXISTS (SELECT FROM horizon h WHERE h.table_id IN (%s) AND (w.%s < h.versions_us OR w.start_us < h.rows_us))"
                .formatted(
                        plan().tables().stream()
                                .map(table -> Integer.toString(table.id()))
                                .collect(Collectors.joining(", ")),
                        feature.feature().remembers() ? "start_us" : "end_us");
    }
}
