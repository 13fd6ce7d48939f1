package dev.stichtag.project;

import dev.stichtag.contract.Column;
import dev.stichtag.contract.Table;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Features of one table that share an entity.
 *
 * @param events whether a change of its values is sent out as an event
 */
public record View(String name, Table table, List<Column> entity, Map<String, Feature> features, boolean events) {

    /** Whether the entity is the table's key, so that it has one row at most. */
    public boolean isKeyed() {
        return isKey(table, entity);
    }

    static boolean isKey(Table table, List<Column> entity) {
        return entity.containsAll(table.contract().key());
    }

    public List<String> entityNames() {
        return entity.stream().map(Column::name).toList();
    }

    /** The names of the columns that its features read. */
    public Set<String> columns() {
        Set<String> columns = new TreeSet<>();
        features.values().forEach(feature -> columns.addAll(feature.columns()));
        return columns;
    }
}
