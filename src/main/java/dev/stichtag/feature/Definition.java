package dev.stichtag.feature;

import dev.stichtag.history.StoredCatalog;
import java.util.Map;
import java.util.Set;

/** A catalog that is or was in force, ready to answer. */
public record Definition(int id, StoredCatalog catalog, Map<String, ServedView> views, Set<Integer> groupingIds) {}
