package dev.stichtag.server.console;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.feature.AnswerTime;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.lineage.Lineage;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.Catalog;
import dev.stichtag.project.Project;
import dev.stichtag.project.ProjectOptions;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.view.Window;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Words;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Says what can be asked: the tables and views in force at a batch, and what a receipt holds. Not for the event loop. */
public record ProjectOutline(ReadSnapshots snapshots) {

    public record Outline(
            long batch,
            Instant storedTime,
            List<TableOutline> tables,
            List<ViewOutline> views,
            List<FeatureSetOutline> featureSets,
            @JsonUnwrapped AnswerTime time) {}

    /** @param features their names by view */
    public record FeatureSetOutline(String featureSet, List<String> entity, Map<String, List<String>> features) {}

    public record TableOutline(
            String table, String source, String contractVersion, List<String> key, List<ColumnOutline> columns) {}

    public record ColumnOutline(String column, String type) {}

    /** @param countedTables those of which a row can be excluded */
    public record ViewOutline(
            String view,
            String table,
            List<String> entity,
            Set<String> request,
            List<String> countedTables,
            List<FeatureOutline> features) {}

    public record FeatureOutline(
            String feature,
            String type,
            String aggregate,
            boolean grouped,
            List<String> request,
            boolean listsWindows,
            String over,
            @Nullable String window,
            String zone,
            Map<String, String> definition) {}

    /** @param time instant, latest or of_each_label */
    public record ReceiptContent(
            long batch,
            Instant storedTime,
            String time,
            @Nullable Instant asOf,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            Instant effectiveAt) {}

    /** The contracts and views in force, as {@link Catalog#fromJson} reads them, and this pod's {@link ProjectOptions}. */
    public record ProjectFiles(
            int revision,
            Map<String, String> dialects,
            Map<String, String> files,
            Map<String, SortedMap<String, String>> options) {}

    /** Only the tables and views that the caller may read. */
    public Outline project(ReadTime when, Predicate<String> isTable, Predicate<String> isView) {
        ReadSnapshot snapshot = resolve(when);
        Catalog catalog = snapshot.definition().catalog().catalog();
        return new Outline(
                snapshot.known(),
                Micros.instant(snapshot.receipt().storedMicros()),
                tables(snapshot.definition()).stream()
                        .filter(table -> isTable.test(table.name()))
                        .map(ProjectOutline::table)
                        .toList(),
                snapshot.definition().views().values().stream()
                        .filter(view -> !view.features().isEmpty() && isView.test(view.name()))
                        .sorted(Comparator.comparing(ServedView::name))
                        .map(ProjectOutline::view)
                        .toList(),
                catalog.featureSets().values().stream()
                        .filter(set -> set.features().keySet().stream().allMatch(isView))
                        .map(set -> new FeatureSetOutline(
                                set.reference(),
                                set.entityNames(catalog.views()).stream()
                                        .distinct()
                                        .toList(),
                                set.features()))
                        .toList(),
                snapshot.time());
    }

    public ProjectFiles files(Project project) {
        Catalog catalog = resolve(ReadTime.LATEST).definition().catalog().catalog();
        return new ProjectFiles(
                catalog.revision(),
                catalog.dialectWords(),
                catalog.files(),
                ProjectOptions.of(project).byKind());
    }

    /** Refuses a receipt that this store cannot honour, as a read would. */
    public ReceiptContent receipt(String text) {
        Receipt receipt = Receipt.parse(text);
        resolve(ReadTime.parse(null, null, text));
        return new ReceiptContent(
                receipt.number(),
                Micros.instant(receipt.storedMicros()),
                Words.of(receipt.time()),
                receipt.time() == Receipt.Time.OF_EACH_LABEL ? null : Micros.instant(receipt.asOfMicros()),
                Micros.instantOrNull(receipt.effectiveMicros()));
    }

    private ReadSnapshot resolve(ReadTime when) {
        return snapshots.await(when, ProjectOutline::tables);
    }

    private static List<StoredTable> tables(Definition definition) {
        return definition.catalog().tables().values().stream()
                .sorted(Comparator.comparing(StoredTable::name))
                .toList();
    }

    private static TableOutline table(StoredTable table) {
        return new TableOutline(
                table.name(),
                table.table().source(),
                table.contract().version().toString(),
                table.contract().key().stream().map(Column::name).toList(),
                table.contract().columns().stream()
                        .map(column -> new ColumnOutline(
                                column.name(), Words.of(column.type().kind())))
                        .toList());
    }

    private static ViewOutline view(ServedView view) {
        return new ViewOutline(
                view.name(),
                view.table().name(),
                view.view().entityNames(),
                view.requestNames(),
                new Dependencies(view, view.features())
                        .counted().stream().map(StoredTable::name).toList(),
                view.features().stream().map(typed -> feature(view, typed)).toList());
    }

    private static FeatureOutline feature(ServedView view, TypedFeature typed) {
        return new FeatureOutline(
                typed.name(),
                Words.of(typed.item().kind()),
                Words.of(typed.feature().aggregate()),
                typed.group() != null,
                new Dependencies(view, List.of(typed))
                        .request().stream()
                                .map(value -> Words.lower(value.name()))
                                .distinct()
                                .toList(),
                view.recordsWindows(typed),
                Words.of(typed.feature().over()),
                window(typed.feature().window()),
                typed.feature().zone().getId(),
                Lineage.definition(view, typed));
    }

    private static @Nullable String window(@Nullable Window window) {
        return window == null
                ? null
                : window instanceof Window.Tumbling
                        ? "tumbling"
                        : window instanceof Window.Sliding ? "sliding" : "cumulative";
    }
}
