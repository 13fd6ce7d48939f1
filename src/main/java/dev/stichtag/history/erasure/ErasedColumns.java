package dev.stichtag.history.erasure;

import dev.stichtag.project.contract.Column;
import dev.stichtag.project.contract.ProtectedColumn;
import dev.stichtag.project.contract.Table;
import dev.stichtag.source.debezium.Change;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes the values of some columns out of changes, under every name and type that they have had. */
record ErasedColumns(List<ProtectedColumn> columns) {
    static ErasedColumns of(Table table, List<String> names) {
        return new ErasedColumns(names.stream()
                .flatMap(name -> Stream.ofNullable(ProtectedColumn.find(table, name, null)))
                .toList());
    }

    /** They become null, and the change says that they were erased. One in which they are null stays as it is. */
    Change erase(Change change) {
        Map<String, @Nullable String> values = new LinkedHashMap<>(change.values());
        Set<String> unavailable = new TreeSet<>(change.unavailable());
        for (ProtectedColumn column : change.op().removes() ? List.<ProtectedColumn>of() : columns) {
            Set<String> slots = column.slots();
            if (unavailable.removeAll(slots)
                    || slots.stream().anyMatch(slot -> values.get(slot) != null)
                    || slots.stream().noneMatch(values::containsKey)) {
                Set<String> declared =
                        column.versions().stream().map(Column::slot).collect(Collectors.toCollection(TreeSet::new));
                values.keySet().removeIf(slot -> slots.contains(slot) && !declared.contains(slot));
                declared.forEach(slot -> values.put(slot, null));
                column.versions().stream()
                        .map(Column::identity)
                        .distinct()
                        .forEach(identity -> values.merge(Change.ERASED, identity + "\t", String::concat));
            }
        }
        return eraseBefore(change.with(values, unavailable, change.evidence().before()));
    }

    /** Only in what the change says of the row before it. */
    Change eraseBefore(Change change) {
        Map<String, @Nullable String> before = change.evidence().before();
        return before == null ? change : change.with(change.values(), change.unavailable(), without(before));
    }

    /** They are left out, as in a change that arrives once they are dropped. */
    Change drop(Change change) {
        return eraseBefore(change.with(
                without(change.values()),
                change.unavailable(),
                change.evidence().before()));
    }

    private Map<String, @Nullable String> without(Map<String, @Nullable String> values) {
        Map<String, @Nullable String> rest = new LinkedHashMap<>(values);
        columns.forEach(column ->
                column.slots().stream().filter(slot -> rest.get(slot) != null).forEach(rest::remove));
        return rest;
    }
}
