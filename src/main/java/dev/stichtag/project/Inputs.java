package dev.stichtag.project;

import dev.stichtag.change.ColumnType;
import dev.stichtag.yaml.Place;
import java.util.List;
import java.util.Map;

/**
 * What a view's derived features may read beside its other features.
 *
 * @param request the type of each value that comes with a request, by its name
 */
public record Inputs(Map<String, ColumnType> request, Map<String, Use> uses) {

    /** Another view, and what names its entity. */
    public record Use(String name, String view, List<Operand> entity, Place place) {}
}
