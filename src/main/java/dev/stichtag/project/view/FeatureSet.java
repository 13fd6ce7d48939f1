package dev.stichtag.project.view;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.yaml.FileLine;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * One version of a named list of features, to which a model binds.
 *
 * @param features their names by view, both in the order of the file
 * @param entities the name by which callers give an entity column, under {@code view.column}, where that is another
 */
public record FeatureSet(
        String name, int version, Map<String, List<String>> features, Map<String, String> entities, FileLine place) {
    /** Stands between the name and the version. No name of a view can hold it. */
    public static final String VERSION_MARK = "@";

    /** As callers name it: {@code card_fraud@2}. */
    public String reference() {
        return name + VERSION_MARK + version;
    }

    /** Each as {@code view:feature}. */
    public List<String> members() {
        return features.entrySet().stream()
                .flatMap(view -> view.getValue().stream().map(feature -> view.getKey() + ":" + feature))
                .toList();
    }

    public String entityName(String view, String column) {
        return entities.getOrDefault(view + "." + column, column);
    }

    /** The {@link #entityName} of each entity column of each view. */
    public List<String> entityNames(Map<String, View> views) {
        return features.keySet().stream()
                .flatMap(view ->
                        requireNonNull(views.get(view)).entityNames().stream().map(column -> entityName(view, column)))
                .toList();
    }

    /** Its members, and the features from which those are derived. */
    public Set<String> inputs(Map<String, View> views) {
        Set<String> inputs = new TreeSet<>();
        features.forEach((view, names) -> names.forEach(feature -> addInputs(views, view, feature, inputs)));
        return inputs;
    }

    private static void addInputs(Map<String, View> views, String viewName, String name, Set<String> inputs) {
        View view = views.get(viewName);
        Feature feature = view == null ? null : view.features().get(name);
        if (view == null || feature == null || !inputs.add(viewName + ":" + name)) {
            return;
        }
        for (Operand operand : feature.operands()) {
            DerivedInputs.Use use = view.inputs().uses().get(operand.use());
            if (use != null) {
                addInputs(views, use.view(), operand.name(), inputs);
            }
            (use == null ? Stream.of(operand) : use.entity().stream())
                    .filter(each -> each.kind() == Operand.Kind.FEATURE)
                    .forEach(each -> addInputs(views, viewName, each.name(), inputs));
        }
    }
}
