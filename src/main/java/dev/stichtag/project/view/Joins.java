package dev.stichtag.project.view;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.contract.Column;
import dev.stichtag.value.ComparisonKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a view's rows meet the rows that they look up, and its entity.
 *
 * <p>Rows are found by the <em>anchor</em>: the entity's first column, with those of the same row. If that row is looked
 * up, the <em>path</em> of lookups is walked backwards from it. Either way one arrives at <em>owners</em>, which are the
 * values of the columns by which the view's own table is grouped.
 */
public final class Joins {

    private final List<ColumnReference> entity;
    private final List<ColumnReference> anchor;
    private final List<Lookup> path = new ArrayList<>();
    private final List<ColumnReference> groupedBy;
    private final boolean namesEntity;

    private final Roles roles;

    Joins(List<ColumnReference> entity, Roles roles) {
        this.entity = entity;
        this.roles = roles;
        namesEntity = entity.stream().anyMatch(column -> column.lookup() != null);
        anchor = entity.stream()
                .filter(column -> Objects.equals(column.lookup(), entity.get(0).lookup()))
                .toList();
        List<ColumnReference> columns = anchor;
        while (!columns.isEmpty() && columns.get(0).lookup() != null) {
            Lookup lookup = requireNonNull(columns.get(0).lookup());
            path.add(lookup);
            columns = lookup.keyColumns();
        }
        groupedBy = columns;
    }

    public List<ColumnReference> entity() {
        return entity;
    }

    /** Whether a looked-up column is part of the entity. */
    public boolean namesEntity() {
        return namesEntity;
    }

    public List<ColumnReference> anchor() {
        return anchor;
    }

    /** From the anchor's lookup to the one whose key is in the view's own table. Empty if the anchor is there. */
    public List<Lookup> path() {
        return path;
    }

    /** The columns by which the rows of a lookup of the path are found. */
    public List<ColumnReference> foundBy(Lookup lookup) {
        int step = path.indexOf(lookup);
        return step == 0 ? anchor : path.get(step - 1).keyColumns();
    }

    public Roles roles() {
        return roles;
    }

    /** The columns of the view's own table that give a row its owner: once, or for each role. */
    public List<List<Column>> groupings() {
        return roles.exist()
                ? roles.columns()
                : List.of(groupedBy.stream().map(ColumnReference::column).toList());
    }

    public List<String> groupingNames() {
        return groupings().stream().flatMap(List::stream).map(Column::name).toList();
    }

    /** The comparison keys of {@link #foundBy}. */
    public List<ComparisonKey> foundByKeys(Lookup lookup) {
        return keysAfter(path.indexOf(lookup));
    }

    public List<ComparisonKey> groupedByKeys() {
        return keysAfter(path.size());
    }

    public List<ComparisonKey> entityKeys() {
        return keysOf(entity);
    }

    private List<ComparisonKey> keysAfter(int steps) {
        return steps == 0 ? keysOf(anchor) : path.get(steps - 1).comparisonKeys();
    }

    private static List<ComparisonKey> keysOf(List<ColumnReference> columns) {
        return columns.stream()
                .map(column -> column.column().comparison().key())
                .toList();
    }

    /** Whether the lookup's key is the owner itself. */
    public boolean isByOwner(Lookup lookup) {
        return lookup.latest() == null
                && !roles.exist()
                && lookup.key().size() == groupedBy.size()
                && lookup.keyColumns().equals(groupedBy)
                && lookup.comparisonKeys().equals(groupedByKeys());
    }

    /** Whether all rows of an owner find the same row. */
    public boolean isSameForOwner(@Nullable Lookup lookup) {
        return lookup != null
                && lookup.at() == null
                && lookup.latest() == null
                && (isByOwner(lookup)
                        || lookup.keyColumns().stream().allMatch(column -> isSameForOwner(column.lookup())));
    }

    /** Whether all rows of an owner belong to one entity, which is the anchor. */
    public boolean ownerDecidesEntity() {
        return anchor.size() == entity.size() && (path.isEmpty() || isSameForOwner(path.get(0)));
    }

    public boolean isUsedBy(Feature feature) {
        return !feature.isDerived() && (namesEntity || !feature.lookedUp().isEmpty());
    }

    /** The lookups that the entity and the features need, each after those that it reads. */
    public List<Lookup> lookups(Collection<Feature> features) {
        return references(features).stream()
                .map(ColumnReference::lookup)
                .filter(Objects::nonNull)
                .distinct()
                .sorted(Comparator.comparingInt(Lookup::index))
                .toList();
    }

    /** The columns of one lookup, or with null of the view's own table, that the joins of these features read. */
    public Set<String> columnsOf(@Nullable Lookup lookup, Collection<Feature> features) {
        return references(features).stream()
                .filter(column -> Objects.equals(column.lookup(), lookup))
                .map(column -> column.column().name())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private Set<ColumnReference> references(Collection<Feature> features) {
        Set<ColumnReference> found = new LinkedHashSet<>();
        if (namesEntity) {
            entity.forEach(column -> collect(column, found));
        }
        features.forEach(feature -> feature.lookedUp().forEach(column -> collect(column, found)));
        return found;
    }

    private static void collect(ColumnReference column, Set<ColumnReference> found) {
        Lookup lookup = column.lookup();
        if (found.add(column) && lookup != null) {
            lookup.references().forEach(each -> collect(each, found));
        }
    }
}
