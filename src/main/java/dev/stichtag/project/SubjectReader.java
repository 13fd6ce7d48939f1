package dev.stichtag.project;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.project.contract.Table;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.yaml.Names;
import dev.stichtag.project.yaml.Yaml;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one entry of the section {@code subjects}. */
final class SubjectReader {
    private static final int MOST_OWNED = 200;
    private static final int MOST_LINKS = 1000;

    private final Catalog catalog;
    private final Map<String, TableOptions> options;
    private final List<Declared> declared = new ArrayList<>();
    private int links;

    private record Declared(Yaml node, Table table, Table of) {}

    private SubjectReader(Catalog catalog, Map<String, TableOptions> options) {
        this.catalog = catalog;
        this.options = options;
    }

    static Map<String, Subject> read(Yaml section, Catalog catalog, Map<String, TableOptions> options) {
        Map<String, Subject> subjects = new TreeMap<>();
        for (Yaml entry : section.entries()) {
            Names.check(entry, entry.name(), "subject");
            Subject.Rows rows = new SubjectReader(catalog, options).read(entry.allowOnly("table", "erase", "owns"));
            if (rows != null) {
                subjects.put(entry.name(), new Subject(entry.name(), rows));
            }
        }
        return subjects;
    }

    private Subject.@Nullable Rows read(Yaml entry) {
        Table own = table(entry.get("table"), entry.get("table").required("customers"));
        if (own == null) {
            return null;
        }
        for (Yaml owned : entry.get("owns").entries()) {
            Table table = table(owned, owned.name());
            for (Yaml node : owned.isPresent() ? owned.items() : List.of(owned)) {
                Yaml of = node.allowOnly("by", "of", "erase").get("of");
                Table owner = of.isPresent() ? table(of, of.required(own.name())) : own;
                if (table != null && owner != null) {
                    declared.add(new Declared(node, table, owner));
                }
            }
        }
        if (declared.size() > MOST_OWNED) {
            entry.get("owns").reject("The subject owns more than " + MOST_OWNED + " tables", "Split it.");
            return null;
        }
        // Each is looked at, so that all are reported.
        if (declared.stream().filter(each -> !leadsTo(own, each)).count() > 0) {
            return null;
        }
        Subject.Rows rows = rows(entry, own, own.contract().key());
        if (links > MOST_LINKS) {
            entry.get("owns").reject("More than " + MOST_LINKS + " paths lead to the subject", "Split it.");
        }
        return rows;
    }

    private @Nullable Table table(Yaml node, @Nullable String name) {
        return Table.named(node, name, catalog.tables());
    }

    private boolean leadsTo(Table own, Declared start) {
        Set<Table> owners = new LinkedHashSet<>(List.of(start.of));
        for (int size = 0; size < owners.size(); ) {
            size = owners.size();
            declared.stream()
                    .filter(each -> owners.contains(each.table))
                    .map(Declared::of)
                    .toList()
                    .forEach(owners::add);
        }
        if (owners.contains(start.table) || start.table.equals(own)) {
            start.node.reject(
                    "The ownership of " + start.table.name() + " is a cycle through "
                            + owners.stream().map(Table::name).toList(),
                    "Let each 'of' lead to " + own.name() + ", which nothing owns.");
            return false;
        }
        if (!owners.contains(own)) {
            start.node
                    .get("of")
                    .reject(
                            "The subject does not own " + start.of.name(),
                            "List it under 'owns' too, with an 'of' that leads to " + own.name() + ".");
        }
        return owners.contains(own);
    }

    private Subject.Rows rows(Yaml node, Table table, List<Column> by) {
        return new Subject.Rows(
                table,
                by,
                erased(node.get("erase"), table),
                declared.stream()
                        .filter(each -> each.of.equals(table) && links++ < MOST_LINKS)
                        .map(each -> rows(each.node, each.table, by(each)))
                        .toList());
    }

    private List<Column> by(Declared owned) {
        Yaml node = owned.node.get("by");
        List<Column> key = owned.of.contract().key();
        if (node.items().size() != key.size()) {
            node.reject(
                    "'by' needs a column of " + owned.table.name() + " for each of "
                            + key.stream().map(Column::name).toList() + ", the key of " + owned.of.name(),
                    "Name the columns that refer to it, as in 'by: customer_id'.");
            return List.of();
        }
        List<Column> by = new ArrayList<>();
        for (int i = 0; i < key.size(); i++) {
            Yaml item = node.items().get(i);
            Column column = owned.table.contract().column(item, "customer_id");
            if (column != null
                    && !Lookup.areSpelledAlike(column.type(), key.get(i).type())) {
                item.reject(
                        column.name() + " is " + column.type() + ", and " + owned.of.name() + "."
                                + key.get(i).name() + " is " + key.get(i).type(),
                        "Name the column that holds that key.");
            } else if (column != null
                    && (options.getOrDefault(owned.table.name(), TableOptions.NONE)
                                    .drops(owned.table, column)
                            || !TableOptions.secretOf(options, owned.table, column)
                                    .equals(TableOptions.secretOf(options, owned.of, key.get(i))))) {
                item.reject(
                        column.name() + " and " + owned.of.name() + "."
                                + key.get(i).name() + " are not stored alike, so no row would be found",
                        "Hash both with the same 'hash_key', or protect neither.");
            }
            Stream.ofNullable(column).forEach(by::add);
        }
        return by;
    }

    private static @Nullable List<String> erased(Yaml node, Table table) {
        if (node.isScalar() && "all".equalsIgnoreCase(node.required("all"))) {
            return null;
        }
        if (node.items().isEmpty()) {
            node.reject(
                    "'erase' is missing for " + table.name(), "Add 'erase: all' for whole rows, or a list of columns.");
        }
        Set<String> names = new TreeSet<>();
        for (Yaml item : node.items()) {
            String name = item.required("[memo]");
            ProtectedColumn column = name == null ? null : ProtectedColumn.find(table, name, null);
            if (column == null) {
                table.contract().column(item, "customer_id");
            } else if (table.contract().key().stream().anyMatch(column.versions()::contains)) {
                item.reject(
                        column.name() + " is part of the key of " + table.name() + ", and cannot be erased alone",
                        "Write 'erase: all', which removes the key too.");
            } else {
                names.add(column.name());
            }
        }
        return List.copyOf(names);
    }
}
