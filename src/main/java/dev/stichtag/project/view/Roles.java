package dev.stichtag.project.view;

import static java.util.Objects.requireNonNull;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.yaml.Names;
import dev.stichtag.project.yaml.Yaml;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Under which entities a row counts, as a transfer does for its payer and its payee.
 *
 * @param columns for each role, the columns that name its entity
 */
public record Roles(List<String> names, List<List<Column>> columns) {
    /** The name under which an entity index holds a row's role. */
    public static final String COLUMN = "$role";

    static final Roles NONE = new Roles(List.of(), List.of());
    private static final int MOST = 10;

    /** Those of the first part of the entity that has any. */
    static List<String> namesIn(Yaml entity) {
        return !entity.isMapping()
                ? List.of()
                : entity.entries().stream()
                        .filter(Yaml::isMapping)
                        .limit(1)
                        .flatMap(part -> part.entries().stream())
                        .map(Yaml::name)
                        .toList();
    }

    /** Reads an {@code entity} that is a mapping. Its entity is empty if that has a mistake. */
    static Joins read(Yaml entity, ViewColumns known) {
        List<String> names = known.roles();
        if (names.size() < 2 || names.size() > MOST) {
            entity.reject(
                    "An entity with roles needs 2 to " + MOST + " of them",
                    "Write it like {account_id: {payer: payer_id, payee: payee_id}}.");
            return new Joins(List.of(), NONE);
        }
        List<List<Column>> columns =
                names.stream().<List<Column>>map(role -> new ArrayList<>()).toList();
        List<ColumnReference> parts = new ArrayList<>();
        for (Yaml part : entity.entries()) {
            Names.check(part, part.name(), "entity column");
            Column first = null;
            for (int i = 0; i < names.size(); i++) {
                Column column = column(
                        part.isMapping()
                                ? part.allowOnly(names.toArray(String[]::new)).get(names.get(i))
                                : part,
                        first,
                        known);
                if (column == null) {
                    return new Joins(List.of(), NONE);
                }
                first = first == null ? column : first;
                columns.get(i).add(column);
            }
            parts.add(new ColumnReference(null, requireNonNull(first).named(part.name())));
        }
        return new Joins(parts, new Roles(names, columns));
    }

    private static @Nullable Column column(Yaml node, @Nullable Column like, ViewColumns known) {
        ColumnReference column = node.required("payer_id") == null ? null : known.read(node);
        if (column == null) {
            return null;
        }
        if (column.lookup() != null || column.type().isComposite()) {
            node.reject(
                    column.name() + " cannot name the entity of a role",
                    "Use a column of the view's own table that holds a single value.");
        } else if (like != null
                && !(like.type().equals(column.type())
                        && like.comparison()
                                .key()
                                .equals(column.column().comparison().key()))) {
            node.reject(
                    column.name() + " is " + column.type() + ", and " + like.name() + " is " + like.type(),
                    "Use columns of one type and collation for all roles.");
        } else {
            return column.column();
        }
        return null;
    }

    public boolean exist() {
        return !names.isEmpty();
    }
}
