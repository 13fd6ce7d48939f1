package dev.stichtag.project.contract;

import dev.stichtag.source.debezium.FieldNames;
import dev.stichtag.value.BadValue;
import dev.stichtag.value.ColumnType;
import dev.stichtag.value.HashKey;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A column that must not be stored, in every version of its contract and under every name that it has had.
 *
 * @param versions newest first
 * @param fieldNames the names that it can have in a record, in lower case
 * @param key null if it is dropped
 */
public record ProtectedColumn(
        List<Column> versions,
        Set<String> fieldNames,
        @Nullable HashKey key) {

    /** Returns null if no version declares a column of that name. */
    public static @Nullable ProtectedColumn find(Table table, String name, @Nullable HashKey key) {
        List<Column> all = new ArrayList<>();
        table.versions().forEach(version -> all.addAll(0, version.columns()));
        List<Column> found = all.stream()
                .filter(column -> column.name().equalsIgnoreCase(name)
                        || column.sourceName().equalsIgnoreCase(name))
                .toList();
        for (int size = 0; size < found.size(); ) {
            size = found.size();
            List<Column> known = found;
            found = all.stream()
                    .filter(column -> known.stream().anyMatch(other -> isSame(column, other)))
                    .toList();
        }
        Set<String> fieldNames = found.stream()
                .flatMap(column -> FieldNames.spellings(column.sourceName()).stream())
                .collect(Collectors.toSet());
        return found.isEmpty() ? null : new ProtectedColumn(found, fieldNames, key);
    }

    private static boolean isSame(Column one, Column other) {
        return one.sourceName().equalsIgnoreCase(other.sourceName())
                || one.equals(other.previous())
                || other.equals(one.previous());
    }

    public String name() {
        return versions.get(0).name();
    }

    /** Where history keeps its values, also those from before a contract declared it. */
    public Set<String> slots() {
        Set<String> slots = new TreeSet<>();
        versions.forEach(column -> slots.add(column.slot()));
        fieldNames.forEach(name -> slots.add(UndeclaredColumn.slot(name)));
        return slots;
    }

    WithheldValue.Treatment treatment() {
        return key == null ? WithheldValue.Treatment.DROPPED : WithheldValue.Treatment.HASHED;
    }

    /**
     * Holds the real value to the type and rules of every version, and keeps only the outcome.
     *
     * @param reading the value's canonical text as a type; throws {@link BadValue}
     */
    WithheldValue withhold(Function<ColumnType, String> reading) {
        Map<String, String> hashes = new TreeMap<>();
        Set<String> unfit = new TreeSet<>();
        Set<String> broken = new TreeSet<>();
        boolean unstorable = false;
        for (Column column : versions) {
            try {
                // First, so that a version which widens the text finds a hash.
                ColumnType wide = column.type().kind() == ColumnType.Kind.TEXT ? ColumnType.TEXT : column.type();
                HashKey.Form form = HashKey.Form.of(wide);
                if (key != null && form != null && !hashes.containsKey(Words.of(form))) {
                    hashes.put(Words.of(form), key.hash(wide, reading.apply(wide)));
                }
                String canonical = reading.apply(column.type());
                column.rules().stream()
                        .filter(rule -> !rule.holds().test(canonical))
                        .forEach(rule -> broken.add(rule.text()));
            } catch (BadValue e) {
                unfit.add(column.type().toString());
                unstorable |= !e.isRetyped();
            }
        }
        return new WithheldValue(treatment(), hashes, unfit, unstorable, broken);
    }
}
