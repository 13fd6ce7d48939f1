package dev.stichtag.contract;

import dev.stichtag.change.ColumnType;
import dev.stichtag.change.Refusal;
import dev.stichtag.change.Spelling;
import dev.stichtag.change.TypeNames;
import dev.stichtag.change.Words;
import dev.stichtag.yaml.Yaml;
import java.math.BigDecimal;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the columns of one contract version, and ties each to its predecessor in the version before. */
final class Properties {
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

    private final Contract.Heading heading;
    private final @Nullable Contract before;
    private final Set<String> usedSlots = new HashSet<>();
    private final Set<String> renamed = new HashSet<>();

    private Properties(Contract.Heading heading, List<Contract> earlier) {
        this.heading = heading;
        before = earlier.isEmpty() ? null : earlier.get(earlier.size() - 1);
        earlier.forEach(version -> version.columns().forEach(column -> usedSlots.add(column.slot())));
    }

    static Contract read(Contract.Heading heading, Yaml object, List<Contract> earlier) {
        return new Properties(heading, earlier).read(object);
    }

    private Contract read(Yaml object) {
        List<Yaml> properties = object.get("properties").items();
        if (properties.size() > Odcs.MAX_COLUMNS) {
            object.reject(
                    "The table has more than " + Odcs.MAX_COLUMNS + " columns", "Declare only those that you need.");
        }
        for (Yaml property : properties) {
            String oldName = Odcs.custom(property, "renamedFrom").text();
            if (oldName != null) {
                renamed.add(Words.lower(oldName));
            }
        }
        Map<String, Column> columns = new LinkedHashMap<>();
        SortedMap<Integer, Column> key = new TreeMap<>();
        for (Yaml property : properties) {
            String name = property.get("name").required("amount");
            if (name == null || !Odcs.isName(property, name)) {
                continue;
            }
            Column column = column(property, name);
            if (columns.putIfAbsent(Words.lower(name), column) != null) {
                property.reject("The column " + name + " is declared twice", "Remove one.");
            } else if (property.get("primaryKey").flag(false)) {
                Integer position = property.get("primaryKeyPosition").wholeNumber();
                if (key.put(position == null || position < 0 ? Odcs.MAX_COLUMNS + columns.size() : position, column)
                        != null) {
                    property.get("primaryKeyPosition")
                            .reject("Two key columns have the position " + position, "Number them 1, 2, …");
                }
            }
        }
        Rules.noteUnenforced(object.get("quality").items(), heading.table());
        checkKey(object, List.copyOf(key.values()));
        return new Contract(heading, List.copyOf(columns.values()), List.copyOf(key.values()));
    }

    private void checkKey(Yaml object, List<Column> key) {
        if (key.isEmpty()) {
            object.reject(
                    "The table " + heading.table() + " has no key",
                    "Put 'primaryKey: true' on the columns that identify a row.");
        } else if (before != null && !before.key().isEmpty() && !slots(key).equals(slots(before.key()))) {
            object.reject(
                    "The key differs from that of version " + before.version(),
                    "A row's history hangs on its key. Declare a renamed key column with 'renamedFrom', and a table with another key under a new name.");
        }
    }

    private static List<String> slots(List<Column> columns) {
        return columns.stream().map(Column::slot).toList();
    }

    private Column column(Yaml property, String name) {
        for (Yaml entry : property.entries()) {
            String meant = Spelling.nearest(entry.name(), KEYS_WE_READ);
            if (meant != null && !meant.equalsIgnoreCase(entry.name())) {
                entry.reject("Unknown key " + Refusal.quote(entry.name()), "Did you mean '" + meant + "'?");
            }
        }
        ColumnType type = type(property);
        Column previous = previous(property, name);
        Conversion conversion = conversion(Odcs.custom(property, "convert"), previous, name);
        String slot = previous != null && conversion == null
                ? previous.slot()
                : usedSlots.contains(name) ? name + "@" + heading.version() : name;
        String sourceName = property.get("physicalName").text();
        Rules rules = new Rules(property, name, type);
        return new Column(
                name,
                sourceName == null ? name : sourceName,
                slot,
                type,
                rules.required(),
                rules.rules(),
                previous,
                conversion);
    }

    private ColumnType type(Yaml property) {
        String physical = property.get("physicalType").text();
        String logical = property.get("logicalType").text();
        ColumnType type = physical == null ? null : TypeNames.physical(physical, heading.dialect());
        ColumnType fallback = logical == null ? null : TypeNames.logical(logical.strip());
        if (logical != null && fallback == null) {
            property.get("logicalType")
                    .reject("Unknown logicalType " + Refusal.quote(logical), Spelling.suggest(logical, LOGICAL_TYPES));
        } else if (type == null && fallback == null) {
            property.get("physicalType")
                    .reject(
                            physical == null
                                    ? "The column has no type"
                                    : "Unknown physicalType " + Refusal.quote(physical),
                            "Give its SQL type as 'physicalType', such as numeric(18,2); for an enum or a domain, add a 'logicalType'.");
        }
        if (type != null && type.kind() == ColumnType.Kind.INTEGER && ColumnType.BOOLEAN.equals(fallback)) {
            return ColumnType.BOOLEAN; // MySQL's tinyint(1)
        }
        return type != null ? type : fallback != null ? fallback : ColumnType.TEXT;
    }

    private @Nullable Column previous(Yaml property, String name) {
        Yaml renamedFrom = Odcs.custom(property, "renamedFrom");
        String oldName = renamedFrom.text();
        if (before == null) {
            return null;
        }
        Column sameName = renamed.contains(Words.lower(name)) ? null : before.column(name);
        Column previous = oldName == null ? null : before.column(oldName);
        if (oldName != null && previous == null && sameName == null) {
            renamedFrom.reject(
                    "Version " + before.version() + " has no column " + Refusal.quote(oldName),
                    Spelling.suggest(oldName, before.columnNames()));
        }
        return previous == null ? sameName : previous;
    }

    private @Nullable Conversion conversion(Yaml node, @Nullable Column previous, String name) {
        if (!node.allowOnly("multiply", "values").isPresent()) {
            return null;
        }
        if (previous != null && previous.name().equalsIgnoreCase(name) && heading.sinceMicros() == null) {
            node.reject(
                    "Old and new values of " + name + " look alike",
                    "Add the custom property 'since' to the contract, with the time of the migration.");
        }
        SortedMap<String, String> replacements = new TreeMap<>();
        node.get("values")
                .entries()
                .forEach(entry ->
                        replacements.put(entry.name(), Objects.requireNonNullElse(entry.required("new value"), "")));
        String factor = node.get("multiply").text();
        if (factor != null
                && (!factor.matches("-?\\d{1,30}(\\.\\d{1,30})?")
                        || !replacements.isEmpty()
                        || (previous != null && !previous.type().isNumber()))) {
            node.get("multiply")
                    .reject(
                            "'multiply' needs a plain number, an older column of numbers, and no 'values'",
                            "Write it like 'multiply: 0.01'.");
            return null;
        }
        return new Conversion(factor == null ? null : new BigDecimal(factor), replacements);
    }
}
