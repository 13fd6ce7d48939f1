package dev.stichtag.project.view;

import dev.stichtag.project.yaml.Names;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Reads the files in {@code feature_sets}, each of which has all versions of one set.
 *
 * @param viewFiles the names of all views, also of those with mistakes, about which nothing more is reported
 */
public record FeatureSetReader(Map<String, View> views, Set<String> viewFiles) {
    private static final int MOST_VERSIONS = 1000;

    public List<FeatureSet> read(String name, Yaml file) {
        Names.check(file, name, "feature set");
        file.allowOnly("description", "entities", "versions");
        List<Yaml> versions = file.get("versions").entries();
        if (versions.isEmpty() || versions.size() > MOST_VERSIONS) {
            file.get("versions")
                    .reject(
                            "A feature set has 1 to " + MOST_VERSIONS + " versions",
                            "Write them like 'versions: {1: {account: [balance]}}'.");
            return List.of();
        }
        Map<String, String> entities = entities(file.get("entities"));
        List<FeatureSet> sets = new ArrayList<>();
        for (Yaml version : versions) {
            if (version.name().matches("[1-9]\\d{0,8}")) {
                sets.add(new FeatureSet(
                        name, Integer.parseInt(version.name()), features(version), entities, version.place()));
            } else {
                version.reject(UserError.quote(version.name()) + " is no version", "Number them 1, 2 and so on.");
            }
        }
        return sets;
    }

    private Map<String, List<String>> features(Yaml version) {
        Map<String, List<String>> features = new LinkedHashMap<>();
        if (version.entries().isEmpty()) {
            version.reject("The version has no features", "List them by view, as in 'account: [balance]'.");
        }
        for (Yaml entry : version.entries()) {
            View view = Spelling.lookUp(views, entry.name());
            if (view != null) {
                features.put(view.name(), features(view, entry));
            } else if (viewFiles.stream().noneMatch(entry.name()::equalsIgnoreCase)) {
                entry.reject(
                        "Unknown view " + UserError.quote(entry.name()), Spelling.suggest(entry.name(), viewFiles));
            }
        }
        return features;
    }

    private static List<String> features(View view, Yaml list) {
        if (list.items().isEmpty()) {
            list.reject(
                    "No feature of " + view.name() + " is listed",
                    "Name each, so that a new feature of the view does not reach the model unasked.");
        }
        List<String> names = new ArrayList<>();
        for (Yaml item : list.items()) {
            Feature feature =
                    item.lookUp(view.features(), item.required("[balance]"), view.name() + " has no feature ");
            if (feature != null && feature.isOutcome()) {
                item.reject(
                        feature.name() + " is an outcome, and cannot be served",
                        "Name it beside the set, in a training set's --features.");
            } else if (feature != null && names.contains(feature.name())) {
                item.reject(feature.name() + " is listed twice", "Remove one.");
            } else if (feature != null) {
                names.add(feature.name());
            }
        }
        return names;
    }

    private Map<String, String> entities(Yaml mapping) {
        Map<String, String> columns = new TreeMap<>();
        views.values()
                .forEach(view -> view.entityNames().stream()
                        .map(column -> view.name() + "." + column)
                        .forEach(column -> columns.put(column, column)));
        Map<String, String> entities = new TreeMap<>();
        for (Yaml entry : mapping.entries()) {
            String column = Spelling.lookUp(columns, entry.name());
            String name = entry.required("customer_id");
            if (column != null && name != null) {
                entities.put(column, name);
            } else if (column == null && views.size() == viewFiles.size()) {
                entry.reject(
                        UserError.quote(entry.name()) + " is no entity column of a view",
                        Spelling.suggest(entry.name(), columns.keySet()));
            }
        }
        return entities;
    }
}
