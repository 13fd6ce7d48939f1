package dev.stichtag.feature;

import static java.util.Objects.requireNonNull;

import dev.stichtag.change.Refusal;
import dev.stichtag.change.Spelling;
import dev.stichtag.contract.Contract;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.View;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** A view of a definition in force: its typed features, and where their deltas are. */
public final class ServedView {
    private static final int CACHED_STATEMENTS = 200;

    private final View view;
    private final StoredTable table;
    private final int groupingId;
    private final Map<String, TypedFeature> features;
    private final Map<String, Series> series;
    private final Map<List<Object>, String> statements = new ConcurrentHashMap<>();

    /** The windows of a tumbling feature. They close no earlier than the batch with this number. */
    public record Series(int id, long number) {}

    ServedView(
            View view,
            StoredTable table,
            int groupingId,
            Map<String, TypedFeature> features,
            Map<String, Series> series) {
        this.view = view;
        this.table = table;
        this.groupingId = groupingId;
        this.features = features;
        this.series = series;
    }

    public String name() {
        return view.name();
    }

    public View view() {
        return view;
    }

    public StoredTable table() {
        return table;
    }

    public int groupingId() {
        return groupingId;
    }

    public List<TypedFeature> features() {
        return List.copyOf(features.values());
    }

    /** The named features, or all if none is named. */
    public List<TypedFeature> features(List<String> names) {
        return names.isEmpty()
                ? features()
                : names.stream().map(this::feature).distinct().toList();
    }

    public TypedFeature feature(String name) {
        TypedFeature feature = Spelling.lookUp(features, name);
        if (feature == null) {
            throw Refusal.unknown("feature", name, features.keySet());
        }
        return feature;
    }

    public Series series(TypedFeature tumbling) {
        return requireNonNull(series.get(tumbling.fingerprint()));
    }

    /** The text of an entity, from its parts as a user spelled them. */
    public String entity(List<String> parts) {
        return Contract.keyOf(view.entity(), parts);
    }

    String statement(Object purpose, List<TypedFeature> selected, Supplier<String> make) {
        if (statements.size() > CACHED_STATEMENTS) {
            statements.clear();
        }
        return statements.computeIfAbsent(
                List.of(purpose, selected.stream().map(TypedFeature::name).toList()), key -> make.get());
    }
}
