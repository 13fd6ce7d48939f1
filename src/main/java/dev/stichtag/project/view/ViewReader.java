package dev.stichtag.project.view;

import dev.stichtag.project.contract.Table;
import dev.stichtag.project.expression.ExpressionRewriter;
import dev.stichtag.project.yaml.Mistakes;
import dev.stichtag.project.yaml.Names;
import dev.stichtag.project.yaml.Yaml;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads feature views from their files.
 *
 * @param allTablesKnown false if a contract could not be read, so that an unknown table may be no mistake
 * @param featureNames of every view, as {@link #featureNames(Yaml)} gives them
 */
public record ViewReader(
        Map<String, Table> tables, boolean allTablesKnown, Map<String, List<String>> featureNames, Mistakes mistakes) {
    private static final int MAX_FEATURES = 500;

    /** Also of outcomes, and of the features that have a mistake. */
    public static List<String> featureNames(Yaml file) {
        return Stream.of(
                        variantNames(file.get("features"), false),
                        file.get("derived").entries().stream().map(Yaml::name),
                        variantNames(file.get("outcomes"), true))
                .flatMap(names -> names)
                .toList();
    }

    private static Stream<String> variantNames(Yaml section, boolean outcomes) {
        return section.entries().stream()
                .flatMap(entry -> FeatureReader.variants(entry, outcomes).stream())
                .map(FeatureReader.Variant::name);
    }

    /** Returns the view with those features that have no mistake, or null. */
    public @Nullable View read(String name, Yaml file) {
        Names.check(file, name, "view");
        file.allowOnly(Stream.concat(
                        FeatureReader.SHARED_KEYS.stream(),
                        Stream.of(
                                "table",
                                "entity",
                                "lookups",
                                "request",
                                "uses",
                                "features",
                                "derived",
                                "outcomes",
                                "description",
                                "events"))
                .toArray(String[]::new));
        int count = featureNames(file).size();
        if (count == 0 || count > MAX_FEATURES) {
            file.get("features")
                    .reject(
                            "The view has " + count + " features",
                            "Give it 1 to " + MAX_FEATURES + " under 'features:', each with a 'value'.");
        }
        file.requireValues(FeatureReader.SHARED_KEYS);
        Table table = table(file.get("table"));
        if (table == null) {
            return null;
        }
        ViewColumns columns = new ViewColumns(
                table.contract(),
                LookupReader.read(file, table.contract(), this::table),
                Roles.namesIn(file.get("entity")));
        if (columns.lookups().size() < file.get("lookups").entries().size()) {
            // Each use of the lookup that is missing would be reported too.
            return null;
        }
        Joins joins = file.get("entity").isMapping()
                ? Roles.read(file.get("entity"), columns)
                : joins(file.get("entity"), columns);
        OperandReader operands = new OperandReader(
                name,
                file,
                joins.entity().stream().map(column -> column.column().name()).toList(),
                featureNames);
        Map<String, Feature> features = new LinkedHashMap<>();
        boolean keyed = joins.entity().isEmpty() || View.isKey(table, joins);
        Consumer<String> readAll = section -> file.get(section).entries().forEach(entry -> {
            int before = mistakes.count();
            for (FeatureReader.Variant variant : FeatureReader.variants(entry, section.equals("outcomes"))) {
                add(features, entry, before, new FeatureReader(entry, variant, file, columns, operands).read(keyed));
            }
        });
        readAll.accept("features");
        for (Yaml entry : file.get("derived").entries()) {
            add(features, entry, mistakes.count(), FeatureReader.derived(entry, file, columns, operands));
        }
        readAll.accept("outcomes");
        boolean events = file.get("events").flag(false);
        return new View(
                name,
                table,
                joins,
                EntityTable.of(table, joins, columns.lookups().values(), tables),
                operands.inputs(),
                features,
                events);
    }

    private void add(Map<String, Feature> features, Yaml entry, int mistakesBefore, @Nullable Feature feature) {
        if (feature != null && features.keySet().stream().anyMatch(feature.name()::equalsIgnoreCase)) {
            entry.reject("The view has two features named " + feature.name(), "Rename one.");
        } else if (feature != null && mistakes.count() == mistakesBefore) {
            features.put(feature.name(), feature);
        }
    }

    private @Nullable Table table(Yaml node) {
        String name = node.required("payments");
        return allTablesKnown || name == null ? Table.named(node, name, tables) : Spelling.lookUp(tables, name);
    }

    /** Its entity is empty if that has a mistake. */
    private static Joins joins(Yaml node, ViewColumns known) {
        if (node.items().isEmpty()) {
            node.reject("'entity' is missing", "Add 'entity:' with the column that names whom the features describe.");
        }
        Map<String, ColumnReference> columns = new LinkedHashMap<>();
        for (Yaml item : node.items()) {
            ColumnReference column = known.read(item);
            if (column != null && column.type().isComposite()) {
                item.reject(
                        column.name() + " is " + column.type() + ", and cannot name an entity",
                        "Use a column that holds a single value.");
            } else if (!item.isPresent()
                    || (column != null && columns.put(column.column().name(), column) != null)) {
                item.reject("The entity has an empty or repeated column", "Name each column once.");
            }
        }
        Joins joins = new Joins(
                columns.size() == node.items().size() ? List.copyOf(columns.values()) : List.of(), Roles.NONE);
        for (Lookup lookup : joins.path()) {
            if (!lookup.isReversible()) {
                node.reject(
                        "The entity's rows cannot be found through " + lookup.name()
                                + ", whose key is not made of one table's columns",
                        "Put a column of the view's own table first in 'entity'.");
                return new Joins(List.of(), Roles.NONE);
            }
        }
        return joins;
    }

    static List<Yaml> limited(Yaml section, int most) {
        List<Yaml> entries = section.entries();
        if (entries.size() > most) {
            section.reject("'" + section.name() + "' has more than " + most + " entries", "Split the view.");
        }
        return entries.stream().limit(most).toList();
    }

    /** For a name that stands before a dot in expressions. */
    static void checkQualifier(Yaml entry, String what) {
        Names.check(entry, entry.name(), what);
        if (ExpressionRewriter.QUALIFIERS.stream().anyMatch(entry.name()::equalsIgnoreCase)) {
            entry.reject(
                    UserError.quote(entry.name()) + " has a meaning of its own in expressions",
                    "Rename the " + what + ".");
        }
    }
}
