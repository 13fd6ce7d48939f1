package dev.stichtag.feature.training;

import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.files.Field;
import dev.stichtag.files.FileFormat;
import dev.stichtag.files.TableWriter;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.EntityTable;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.value.UserError;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Writes all entities of a view as a file of labels: those that the rows alive at each instant name. Where the entities
 * have a table of their own, these are its rows, so that an account without a payment is among them. Not for the event loop.
 */
final class EntityLabels {
    /** Of a table in which an entity has many rows, those that were seen at one instant are held in memory. */
    private static final int MOST_GROUPED = 2_000_000;

    private final ServedView view;
    private final StoredTable table;
    /** Each way in which a row names an entity. */
    private final List<List<Column>> namings;

    EntityLabels(ServedView view) {
        this.view = view;
        EntityTable own = view.view().entityTables().stream()
                .filter(EntityTable::complete)
                .findFirst()
                .orElse(null);
        List<ColumnReference> entity = view.joins().entity();
        Lookup holder = entity.get(0).lookup();
        if (own != null) {
            table = view.catalog().table(own.table().name());
            namings = List.of(IntStream.range(0, entity.size())
                    .mapToObj(part -> table.contract().key().get(own.parts().indexOf(part)))
                    .toList());
        } else if (view.joins().anchor().size() == entity.size()) {
            table = view.table(holder);
            namings = view.joins().roles().exist()
                    ? view.joins().roles().columns()
                    : List.of(view.view().entity());
        } else {
            throw UserError.invalidParameter(
                    "a first view whose entity columns are of one table",
                    view.name() + ", which takes them from several",
                    "List its entities in a file of labels.");
        }
    }

    StoredTable table() {
        return table;
    }

    /** @param names of the entity's columns in the file */
    void write(Path file, List<String> names, TableLabels rows) throws IOException {
        List<Column> entity = view.view().entity();
        List<Field> fields = new ArrayList<>();
        names.forEach(
                name -> fields.add(Field.of(name, entity.get(fields.size()).type())));
        fields.add(new Field(TableLabels.TIME, Field.Kind.INSTANT, 0));
        List<int[]> places = namings.stream()
                .map(columns -> columns.stream()
                        .map(column -> rows.column(column.name()).name())
                        .mapToInt(table.contract()::indexOf)
                        .toArray())
                .toList();
        boolean oneRowEach = namings.size() == 1
                && namings.get(0).containsAll(table.contract().key());
        Map<Long, Set<String>> seen = new HashMap<>();
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
            TableWriter writer = TableWriter.open(FileFormat.PARQUET, out, fields, Map.of());
            rows.forEach(-1, (page, atMicros) -> {
                seen.keySet().retainAll(Set.of(atMicros));
                Set<String> seenThen = seen.computeIfAbsent(atMicros, none -> new HashSet<>());
                for (Step step : page) {
                    RowImage row = TableLabels.rowOf(step);
                    for (int[] columns : places) {
                        String named = row.entity(columns);
                        if (named != null && (oneRowEach || isNew(named, seenThen))) {
                            writer.write(TableLabels.cells(row, columns, atMicros));
                        }
                    }
                }
            });
            writer.close();
        }
    }

    private boolean isNew(String entity, Set<String> seen) {
        if (seen.size() > MOST_GROUPED) {
            throw UserError.tooLarge(
                    "up to 2,000,000 entities that have no table of their own",
                    "more in " + table.name(),
                    "Choose some with --where, or declare the foreign key in the contract.");
        }
        return seen.add(view.compared(entity));
    }
}
