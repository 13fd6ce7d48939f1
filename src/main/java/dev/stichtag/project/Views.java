package dev.stichtag.project;

import dev.stichtag.change.ColumnType;
import dev.stichtag.change.Refusal;
import dev.stichtag.change.Spelling;
import dev.stichtag.contract.Column;
import dev.stichtag.contract.Contract;
import dev.stichtag.contract.Table;
import dev.stichtag.yaml.Mistakes;
import dev.stichtag.yaml.Yaml;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a feature view from its file. */
final class Views {
    private static final int MAX_FEATURES = 500;

    private Views() {}

    /**
     * Returns the view with those features that have no mistake, or null.
     *
     * @param allTablesKnown false if a contract could not be read, so that an unknown table may be no mistake
     */
    static @Nullable View read(
            String name, Yaml file, Map<String, Table> tables, boolean allTablesKnown, Mistakes mistakes) {
        Names.check(file, name, "view");
        file.allowOnly(Stream.concat(
                        FeatureReader.SHARED_KEYS.stream(),
                        Stream.of("table", "entity", "features", "description", "events"))
                .toArray(String[]::new));
        List<Yaml> entries = file.get("features").entries();
        if (entries.isEmpty() || entries.size() > MAX_FEATURES) {
            file.get("features")
                    .reject(
                            "The view has " + entries.size() + " features",
                            "Give it 1 to " + MAX_FEATURES + " under 'features:', each with a 'value'.");
        }
        file.requireValues(FeatureReader.SHARED_KEYS);
        String tableName = file.get("table").required("payments");
        Table table = tableName == null ? null : Spelling.lookUp(tables, tableName);
        if (table == null) {
            if (tableName != null && allTablesKnown) {
                file.get("table")
                        .reject(
                                "No contract has the table " + Refusal.quote(tableName),
                                Spelling.suggest(tableName, tables.keySet()));
            }
            return null;
        }
        List<Column> entity = entity(file.get("entity"), table.contract());
        Map<String, Feature> features = new LinkedHashMap<>();
        for (Yaml entry : entries) {
            int before = mistakes.count();
            if (entry.isMapping()) {
                entry.requireValues(
                        Stream.concat(FeatureReader.SHARED_KEYS.stream(), Stream.of("sliding", "tumbling", "read"))
                                .toList());
            }
            Feature feature = new FeatureReader(entry, file, table.contract())
                    .read(entry, entity.isEmpty() || View.isKey(table, entity));
            if (feature != null && mistakes.count() == before) {
                features.put(feature.name(), feature);
            }
        }
        return new View(name, table, entity, features, file.get("events").flag(false));
    }

    /** Empty if it has a mistake. */
    private static List<Column> entity(Yaml node, Contract contract) {
        if (node.items().isEmpty()) {
            node.reject("'entity' is missing", "Add 'entity:' with the column that names whom the features describe.");
        }
        Set<Column> columns = new LinkedHashSet<>();
        for (Yaml item : node.items()) {
            Column column = column(item, contract);
            if (column != null
                    && (column.type().kind() == ColumnType.Kind.JSON
                            || column.type().kind() == ColumnType.Kind.ARRAY)) {
                item.reject(
                        column.name() + " is " + column.type() + ", and cannot name an entity",
                        "Use a column that holds a single value.");
            } else if (!item.isPresent() || (column != null && !columns.add(column))) {
                item.reject("The entity has an empty or repeated column", "Name each column once.");
            }
        }
        return columns.size() == node.items().size() ? List.copyOf(columns) : List.of();
    }

    static @Nullable Column column(Yaml node, Contract contract) {
        String name = node.text();
        Column column = name == null ? null : contract.column(name.strip());
        if (name != null && column == null) {
            node.reject(
                    contract.table() + " has no column " + Refusal.quote(name),
                    Spelling.suggest(name, contract.columnNames()));
        }
        return column;
    }
}
