package dev.stichtag.feature;

import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.TableOptions;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.View;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Fields;
import dev.stichtag.value.HashKey;
import dev.stichtag.value.Keys;
import dev.stichtag.value.UserError;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Holds answers to the protected columns of this pod's project, under whichever definition they are given. History
 * may have values from before a column was dropped, and no answer shows them.
 */
public final class Redaction {
    /** By table, under every name that they have had. */
    private final Map<String, Set<String>> dropped = new HashMap<>();

    private final Map<String, Set<String>> hashed = new HashMap<>();

    Redaction(Map<String, TableOptions> options, StoredCatalog own) {
        options.forEach((table, each) -> {
            for (ProtectedColumn column : each.protect(own.table(table).table()).columns()) {
                Set<String> names =
                        (column.key() == null ? dropped : hashed).computeIfAbsent(table, none -> new HashSet<>());
                column.versions().forEach(version -> names.add(version.name()));
            }
        });
    }

    private Redaction(Map<String, Set<String>> columns) {
        dropped.putAll(columns);
    }

    /**
     * The features, as view:feature, that read some columns or rows.
     *
     * @param columns by table
     */
    public static List<String> featuresReading(
            Definition definition, Map<String, Set<String>> columns, Set<String> wholeTables) {
        Redaction without = new Redaction(columns);
        return definition.views().values().stream()
                .flatMap(view -> view.features().stream()
                        .filter(feature -> !without.allows(view, feature)
                                || new Dependencies(view, List.of(feature))
                                        .tables().stream()
                                                .map(StoredTable::name)
                                                .anyMatch(wholeTables::contains))
                        .map(feature -> view.name() + ":" + feature.name()))
                .toList();
    }

    public Set<String> dropped(String table) {
        return dropped.getOrDefault(table, Set.of());
    }

    /** A row as answers give it. */
    public @Nullable Fields row(StoredTable table, @Nullable RowImage image) {
        return image == null ? null : row(table.name(), image.toJson());
    }

    public Fields row(String table, Map<String, @Nullable Object> values) {
        Fields row = Fields.copyOf(values);
        dropped(table).forEach(column -> row.replace(column, null));
        return row;
    }

    /** Nobody expects the value of a dropped column, so it is not among them. */
    public List<String> unknownColumns(StoredTable table, @Nullable RowImage image) {
        return image == null
                ? List.of()
                : image.unknownColumns().stream()
                        .filter(column -> !dropped(table.name()).contains(column))
                        .toList();
    }

    /** False if the feature rests on a dropped column, as only one of an earlier definition can. */
    public boolean allows(ServedView view, TypedFeature typed) {
        return dropped.isEmpty()
                || new Dependencies(view, List.of(typed))
                        .rowFeatures().stream().allMatch(each -> allows(each.view(), each.feature()));
    }

    private boolean allows(View view, Feature feature) {
        return dropped.entrySet().stream()
                .allMatch(table -> Collections.disjoint(table.getValue(), view.columnsIn(table.getKey(), feature))
                        && Collections.disjoint(table.getValue(), view.entityColumnsIn(table.getKey())));
    }

    public void require(ServedView view, List<TypedFeature> features) {
        for (TypedFeature feature : features) {
            if (!allows(view, feature)) {
                throw UserError.conflict(
                        "feature_has_dropped_column",
                        "features that read no dropped column",
                        "that " + view.name() + ":" + feature.name() + " read one at that batch",
                        "Ask for the view's other features by name, or with as_of alone once /v1/status shows the views as built.");
            }
        }
    }

    /** Refuses a key with a real value in place of a hash. */
    public void requireHashes(StoredTable table, String key) {
        if (hashed.containsKey(table.name())) {
            List<String> parts = Keys.split(key);
            for (int i = 0; i < parts.size(); i++) {
                requireHash(table.name(), table.contract().key().get(i), parts.get(i));
            }
        }
    }

    /** Only text shows whether it is a hash. The refusal does not repeat the value, since clients log it. */
    public void requireHash(String table, Column column, String value) {
        if (column.type().kind() == ColumnType.Kind.TEXT
                && hashed.getOrDefault(table, Set.of()).contains(column.name())
                && !HashKey.isHash(value)) {
            throw UserError.invalid(
                    "not_a_hash",
                    "'hmac:' and 32 hexadecimal digits for " + table + "." + column.name() + ", which is hashed",
                    "another value",
                    "Send the value's hash under the table's hash_key. See docs/guides/protected-columns.md.");
        }
    }
}
