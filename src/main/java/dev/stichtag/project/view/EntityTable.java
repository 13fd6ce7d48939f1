package dev.stichtag.project.view;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.ForeignKey;
import dev.stichtag.project.contract.Table;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Spelling;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Another table whose key is a view's entity, as {@code accounts} is for payments by account.
 *
 * @param parts for each column of its key, the index of the entity's part
 * @param complete whether it has every entity, as a foreign key promises and a lookup does not
 */
public record EntityTable(Table table, List<Integer> parts, boolean complete) {
    /** The one that a foreign key names, else those that the view looks up by its entity. */
    static List<EntityTable> of(Table own, Joins joins, Collection<Lookup> lookups, Map<String, Table> tables) {
        List<ColumnReference> entity = joins.entity();
        if (entity.isEmpty() || View.isKey(own, joins) || joins.roles().exist()) {
            return List.of();
        }
        Lookup holder = entity.get(0).lookup();
        if (joins.anchor().size() == entity.size()) {
            for (ForeignKey key :
                    (holder == null ? own : holder.table()).contract().foreignKeys()) {
                EntityTable named = named(key, Spelling.lookUp(tables, key.table()), entity);
                if (named != null) {
                    return List.of(named);
                }
            }
        }
        return lookups.stream()
                .filter(lookup -> lookup.latest() == null
                        && lookup.key().size() == entity.size()
                        && lookup.keyColumns().containsAll(entity))
                .map(lookup -> new EntityTable(
                        lookup.table(),
                        lookup.keyColumns().stream().map(entity::indexOf).toList(),
                        false))
                .toList();
    }

    private static @Nullable EntityTable named(ForeignKey key, @Nullable Table table, List<ColumnReference> entity) {
        if (table == null || table.contract().key().size() != entity.size()) {
            return null;
        }
        List<Integer> parts = new ArrayList<>();
        for (Column target : table.contract().key()) {
            IntStream.range(0, key.targets().size())
                    .filter(i ->
                            Objects.equals(table.contract().column(key.targets().get(i)), target))
                    .flatMap(i -> IntStream.range(0, entity.size())
                            .filter(part -> entity.get(part)
                                    .column()
                                    .name()
                                    .equalsIgnoreCase(key.columns().get(i))))
                    .findFirst()
                    .ifPresent(parts::add);
        }
        return parts.size() == entity.size() ? new EntityTable(table, parts, true) : null;
    }

    public List<ComparisonKey> comparisonKeys() {
        return table.contract().key().stream()
                .map(column -> column.comparison().key())
                .toList();
    }

    /** Whether a key may be asked for in another spelling than history holds, so that it needs an index of its own. */
    public boolean hasSeveralSpellings() {
        return table.contract().key().stream()
                .anyMatch(column -> column.comparison().hasSeveralSpellings());
    }
}
