package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Definition;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.history.IndexSpec;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.Contract;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The form in which SQL reads a table's staged rows. An image is an array of canonical text: a place for each of the contract's
 * columns, and then one for each entity that the row names. Of the columns, only those are filled that features and
 * {@link OldRange} read. Places count from 1.
 */
final class StagedImages {
    private final Contract contract;
    /** By place. Null for one that nothing reads. */
    private final List<@Nullable Function<RowImage, @Nullable String>> members = new ArrayList<>();

    private final Map<ServedView, List<Integer>> entityPlaces = new HashMap<>();

    /** @param views those of the table */
    StagedImages(StoredTable table, Definition definition, List<ServedView> views) {
        contract = table.contract();
        Set<String> read = new HashSet<>();
        OldRange.columns(contract).forEach(column -> read.add(column.name()));
        for (IndexSpec each : IndexSpec.of(definition.catalog().catalog())) {
            if (each.table().equals(table.name())) {
                read.addAll(each.columns());
                read.addAll(each.purpose() == IndexSpec.Purpose.ROWS ? each.entity() : List.of());
            }
        }
        for (Column column : contract.columns()) {
            int index = members.size();
            members.add(read.contains(column.name()) ? image -> image.value(index) : null);
        }
        for (ServedView view : views) {
            List<Integer> places = new ArrayList<>();
            for (List<Column> columns : view.joins().groupings()) {
                members.add(view.joins().namesEntity() ? null : entityOf(view, columns));
                places.add(members.size());
            }
            entityPlaces.put(view, places);
        }
    }

    private Function<RowImage, @Nullable String> entityOf(ServedView view, List<Column> columns) {
        int[] entity = contract.indexesOf(columns);
        return image -> {
            String text = image.entity(entity);
            return text == null ? null : view.compared(text);
        };
    }

    static int placeOf(StoredTable table, String name) {
        Column column = requireNonNull(table.contract().column(name));
        return table.contract().indexOf(column.name()) + 1;
    }

    /** Those that hold a view's entity, unless that is looked up: one, or one for each role. */
    List<Integer> entityPlaces(ServedView view) {
        return requireNonNull(entityPlaces.get(view));
    }

    /** SQL for the places of all views' entities. */
    String allEntityPlaces() {
        return "generate_series(%d, %d)".formatted(contract.columns().size() + 1, members.size());
    }

    /** Sends images as one column for each place, which spares both sides a parser. Gives the SQL of their array. */
    <T> String addTo(BulkRows<T> bulk, Function<T, @Nullable RowImage> imageOf) {
        List<String> places = new ArrayList<>();
        for (Function<RowImage, @Nullable String> member : members) {
            String column = "place" + places.size();
            places.add(member == null ? "NULL" : column);
            if (member != null) {
                bulk.text(column, item -> {
                    RowImage image = imageOf.apply(item);
                    return image == null ? null : member.apply(image);
                });
            }
        }
        return "ARRAY[" + String.join(", ", places) + "]::text[]";
    }

    /** For {@link BulkRows#texts}, where a row has two images, which could be more columns than a statement may have. */
    @Nullable
    String json(@Nullable RowImage image) {
        return image == null
                ? null
                : Json.write(members.stream()
                        .<@Nullable String>map(member -> member == null ? null : member.apply(image))
                        .toList());
    }
}
