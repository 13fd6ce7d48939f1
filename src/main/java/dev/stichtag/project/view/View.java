package dev.stichtag.project.view;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.contract.TextComparison;
import dev.stichtag.value.ColumnType;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Features of one table that share an entity.
 *
 * @param events whether a change of its values is sent out as an event
 */
public record View(
        String name,
        Table table,
        Joins joins,
        List<EntityTable> entityTables,
        DerivedInputs inputs,
        Map<String, Feature> features,
        boolean events) {

    /** The columns that name the entity. They may be those of looked-up tables. */
    public List<Column> entity() {
        return joins.entity().stream().map(ColumnReference::column).toList();
    }

    /** Whether the entity is the table's key, so that it has one row at most. */
    public boolean isKeyed() {
        return isKey(table, joins);
    }

    static boolean isKey(Table table, Joins joins) {
        return joins.path().isEmpty()
                && !joins.roles().exist()
                && joins.anchor().stream()
                        .map(ColumnReference::column)
                        .toList()
                        .containsAll(table.contract().key());
    }

    public List<String> entityNames() {
        return entity().stream().map(Column::name).toList();
    }

    /** The names of its table's columns that its features and lookups read, or that spell its entity. */
    public Set<String> columns() {
        Set<String> columns = joins.columnsOf(null, features.values());
        if (!joins.namesEntity()
                && entity().stream().anyMatch(column -> column.comparison().hasSeveralSpellings())) {
            columns.addAll(joins.groupingNames());
        }
        features.values().forEach(feature -> columns.addAll(feature.columns()));
        return columns;
    }

    /** Its own features that read rows, on which one that reads features rests. */
    public List<Feature> inputsOf(Feature derived) {
        Set<String> names = new LinkedHashSet<>();
        collectInputs(derived, names);
        return names.stream()
                .map(features::get)
                .filter(feature -> feature != null && !feature.isDerived())
                .toList();
    }

    private void collectInputs(Feature feature, Set<String> names) {
        for (Operand operand : feature.operands()) {
            Feature input = operand.kind() == Operand.Kind.FEATURE ? features.get(operand.name()) : null;
            if (input != null && names.add(input.name())) {
                collectInputs(input, names);
            }
        }
    }

    /** The type of an operand that is no feature. */
    public ColumnType typeOfGiven(Operand operand) {
        return switch (operand.kind()) {
            case AS_OF -> ColumnType.INSTANT;
            case ENTITY -> entityColumn(operand).type();
            case REQUEST -> requireNonNull(inputs.request().get(operand.name()));
            case FEATURE, USED -> throw new IllegalArgumentException("Only PostgreSQL knows the type of a feature");
        };
    }

    public TextComparison comparisonOfGiven(Operand operand) {
        return operand.kind() == Operand.Kind.ENTITY
                ? entityColumn(operand).comparison().typed()
                : TextComparison.PLAIN;
    }

    /** Those that the entity or a feature needs. */
    public List<Lookup> lookups() {
        return joins.lookups(features.values());
    }

    /** The tables whose rows make up the entity and these features. */
    public List<Table> tables(Collection<Feature> chosen) {
        return Stream.concat(Stream.of(table), joins.lookups(chosen).stream().map(Lookup::table))
                .distinct()
                .toList();
    }

    /** The names of a table's columns that decide the entity of a row. */
    public Set<String> entityColumnsIn(String tableName) {
        Set<String> columns = joinedColumnsIn(tableName, List.of());
        if (!joins.namesEntity() && table.name().equalsIgnoreCase(tableName)) {
            columns.addAll(joins.groupingNames());
        }
        return columns;
    }

    /** The names of a table's columns that a feature reads. */
    public Set<String> columnsIn(String tableName, Feature feature) {
        Set<String> columns =
                feature.lookedUp().isEmpty() ? new TreeSet<>() : joinedColumnsIn(tableName, List.of(feature));
        if (table.name().equalsIgnoreCase(tableName)) {
            columns.addAll(feature.columns());
        }
        return columns;
    }

    private Set<String> joinedColumnsIn(String tableName, List<Feature> chosen) {
        Set<String> columns =
                table.name().equalsIgnoreCase(tableName) ? joins.columnsOf(null, chosen) : new TreeSet<>();
        joins.lookups(chosen).stream()
                .filter(lookup -> lookup.table().name().equalsIgnoreCase(tableName))
                .forEach(lookup -> columns.addAll(joins.columnsOf(lookup, chosen)));
        return columns;
    }

    private Column entityColumn(Operand operand) {
        for (ColumnReference column : joins.entity()) {
            if (column.column().name().equals(operand.name())) {
                return column.column();
            }
        }
        throw new IllegalArgumentException("The entity has no column " + operand.name());
    }
}
