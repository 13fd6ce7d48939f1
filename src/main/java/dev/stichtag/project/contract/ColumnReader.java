package dev.stichtag.project.contract;

import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.source.debezium.UnsentTypes;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.TypeNames;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the columns and the key of one contract version. */
record ColumnReader(Contract.Heading heading, ColumnMapping mapping) {
    private static final List<String> LOGICAL_TYPES =
            List.of("string", "integer", "number", "boolean", "date", "time", "timestamp", "object", "array");
    private static final List<String> KEYS_WE_READ = List.of(
            "physicalName",
            "physicalType",
            "logicalType",
            "logicalTypeOptions",
            "primaryKey",
            "primaryKeyPosition",
            "required",
            "quality",
            "customProperties");

    static Contract read(Contract.Heading heading, Yaml object, List<Contract> earlier) {
        List<Yaml> properties = object.get("properties").items();
        return new ColumnReader(heading, new ColumnMapping(heading, earlier, properties)).read(object, properties);
    }

    private Contract read(Yaml object, List<Yaml> properties) {
        if (properties.size() > OdcsReader.MAX_COLUMNS) {
            object.reject(
                    "The table has more than " + OdcsReader.MAX_COLUMNS + " columns",
                    "Declare only those that you need.");
        }
        Map<String, Column> columns = new LinkedHashMap<>();
        SortedMap<Integer, Column> key = new TreeMap<>();
        for (Yaml property : properties) {
            String name = property.get("name").required("amount");
            if (name == null || !OdcsReader.isName(property, name)) {
                continue;
            }
            Column column = column(property, name);
            if (columns.putIfAbsent(Words.lower(name), column) != null) {
                property.reject("The column " + name + " is declared twice", "Remove one.");
            } else if (property.get("primaryKey").flag(false)) {
                Integer position = property.get("primaryKeyPosition").wholeNumber();
                if (key.put(
                                position == null || position < 0 ? OdcsReader.MAX_COLUMNS + columns.size() : position,
                                column)
                        != null) {
                    property.get("primaryKeyPosition")
                            .reject("Two key columns have the position " + position, "Number them 1, 2, …");
                }
            }
        }
        RuleReader.noteUnenforced(object.get("quality").items(), heading.table());
        if (key.isEmpty()) {
            object.reject(
                    "The table " + heading.table() + " has no key",
                    "Put 'primaryKey: true' on the columns that identify a row.");
        }
        return new Contract(
                heading,
                List.copyOf(columns.values()),
                List.copyOf(key.values()),
                heading.revision() == 1 ? List.of() : ForeignKey.read(object, properties));
    }

    private Column column(Yaml property, String name) {
        OdcsKeys.check(
                property,
                KEYS_WE_READ,
                heading.revision() == 1
                        ? List.of("renamedFrom", "convert")
                        : List.of("renamedFrom", "convert", "collation"));
        String physical =
                Objects.requireNonNullElse(property.get("physicalType").text(), "");
        ColumnType released = TypeNames.ofFirstRevision(physical, heading.dialect());
        ColumnType named = heading.revision() == 1 ? released : TypeNames.physical(physical, heading.dialect());
        ColumnType type = type(property, named);
        String sourceName =
                Objects.requireNonNullElse(property.get("physicalName").text(), name);
        ColumnMapping.Link link = mapping.link(property, name, sourceName, type, !Objects.equals(named, released));
        TextComparison comparison = heading.revision() == 1
                ? TextComparison.PLAIN
                : Collations.of(
                        type, physical, OdcsKeys.custom(property, "collation").text(), heading.dialect());
        RuleReader rules = new RuleReader(property, name, type, comparison);
        return new Column(
                name,
                sourceName,
                link.slot(),
                type,
                physical,
                UnsentTypes.contains(physical, heading.dialect()),
                comparison,
                rules.required(),
                rules.rules(),
                link.previous(),
                link.renamedFrom(),
                link.conversion());
    }

    /** @param type that of its {@code physicalType}, if we know the name */
    private ColumnType type(Yaml property, @Nullable ColumnType type) {
        String physical = property.get("physicalType").text();
        String logical = property.get("logicalType").text();

        ColumnType fallback = logical == null ? null : TypeNames.logical(logical.strip());
        if (logical != null && fallback == null) {
            property.get("logicalType")
                    .reject(
                            "Unknown logicalType " + UserError.quote(logical),
                            Spelling.suggest(logical, LOGICAL_TYPES));
        } else if (type == null && fallback == null) {
            property.get("physicalType")
                    .reject(
                            physical == null
                                    ? "The column has no type"
                                    : "Unknown physicalType " + UserError.quote(physical),
                            "Give its SQL type as 'physicalType', such as numeric(18,2); for an enum or a domain, add a 'logicalType'.");
        }
        if (type != null && type.kind() == ColumnType.Kind.INTEGER && ColumnType.BOOLEAN.equals(fallback)) {
            return ColumnType.BOOLEAN; // MySQL's tinyint(1)
        }
        return type != null ? type : fallback != null ? fallback : ColumnType.TEXT;
    }
}
