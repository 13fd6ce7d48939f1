package dev.stichtag.feature.engine;

import dev.stichtag.feature.Caveat;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Operand;
import dev.stichtag.project.view.View;
import dev.stichtag.value.ColumnType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** All that some features of a view rest on, through lookups, derived features and other views. */
public final class Dependencies {

    private final Map<Integer, StoredTable> tables = new LinkedHashMap<>();
    private final Map<Integer, StoredTable> counted = new LinkedHashMap<>();
    private final Map<Integer, List<Feature>> stored = new HashMap<>();
    private final Set<RequestValue> request = new LinkedHashSet<>();
    private final Set<String> approximations = new LinkedHashSet<>();
    private final Set<List<String>> visited = new HashSet<>();

    private final List<RowFeature> rowFeatures = new ArrayList<>();
    private final List<OverTimeline> overTimelines = new ArrayList<>(0);
    private final List<StoredTable> allTables;
    private final List<Caveat> inexact;

    public record RequestValue(String name, ColumnType type) {}

    /** A feature that reads rows, with its view. */
    public record RowFeature(View view, Feature feature) {}

    /** A feature over a timeline, and what the features that it reads rest on. */
    record OverTimeline(Feature timeline, Dependencies inputs) {}

    public Dependencies(ServedView view, List<TypedFeature> features) {
        tables.put(view.table().id(), view.table());
        features.forEach(typed -> add(view, typed));
        allTables = List.copyOf(tables.values());
        inexact = approximations.stream()
                .map(detail -> new Caveat(Caveat.Code.INEXACT_COMPARISON, detail))
                .toList();
    }

    private void add(ServedView view, TypedFeature typed) {
        Feature feature = typed.feature();
        approximations.addAll(typed.meaning().approximations());
        if (!visited.add(List.of(view.name(), feature.name()))) {
            return;
        }
        if (feature.isOverTimeline()) {
            overTimelines.add(new OverTimeline(
                    feature,
                    new Dependencies(
                            view,
                            feature.operands().stream()
                                    .map(operand -> view.feature(operand.name()))
                                    .toList())));
        }
        if (feature.isDerived()) {
            feature.operands().forEach(operand -> add(view, operand));
            return;
        }
        tables.put(view.table().id(), view.table());
        stored.computeIfAbsent(view.table().id(), id -> new ArrayList<>()).add(feature);
        rowFeatures.add(new RowFeature(view.view(), feature));
        if (!view.isKeyed()) {
            counted.put(view.table().id(), view.table());
        }
        if (view.joins().isUsedBy(feature)) {
            view.joins().lookups(List.of(feature)).stream()
                    .map(view::table)
                    .forEach(table -> tables.put(table.id(), table));
        }
    }

    private void add(ServedView view, Operand operand) {
        if (operand.kind() == Operand.Kind.REQUEST) {
            request.add(new RequestValue(operand.name(), view.typeOf(operand)));
        } else if (operand.kind() == Operand.Kind.FEATURE) {
            add(view, view.feature(operand.name()));
        } else if (operand.kind() == Operand.Kind.USED) {
            view.use(operand.use()).entity().forEach(part -> add(view, part));
            ServedView other = view.used(operand.use());
            add(other, other.feature(operand.name()));
        }
    }

    /** The view's own comes first. */
    public List<StoredTable> tables() {
        return allTables;
    }

    /** The tables whose rows are aggregated, so that one can be excluded. */
    public List<StoredTable> counted() {
        return List.copyOf(counted.values());
    }

    /** Where the features may compare texts otherwise than the source. */
    public List<Caveat> inexactComparisons() {
        return inexact;
    }

    public Set<RequestValue> request() {
        return request;
    }

    public List<RowFeature> rowFeatures() {
        return rowFeatures;
    }

    /** The features that read a table's deltas as their own. */
    List<Feature> featuresOf(StoredTable table) {
        return stored.getOrDefault(table.id(), List.of());
    }

    List<OverTimeline> overTimelines() {
        return overTimelines;
    }
}
