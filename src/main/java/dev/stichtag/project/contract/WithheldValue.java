package dev.stichtag.project.contract;

import dev.stichtag.value.ColumnType;
import dev.stichtag.value.Fields;
import dev.stichtag.value.HashKey;
import dev.stichtag.value.Words;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stands in a record for a value that must not be stored, with all that a contract needs to know of it. No source can
 * send its JSON form, since no object among Debezium's values holds another.
 *
 * @param hashes by {@link HashKey.Form}
 * @param unfit the declared types that cannot hold the value
 * @param unstorable whether the fault is the value's, and not the type's
 * @param broken the texts of the rules that the value breaks
 */
record WithheldValue(
        Treatment treatment, Map<String, String> hashes, Set<String> unfit, boolean unstorable, Set<String> broken) {
    static final WithheldValue NOTHING = new WithheldValue(Treatment.UNDECLARED, Map.of(), Set.of(), false, Set.of());

    private static final String MARK = "__withheld";

    /** What history gets in the value's place. */
    enum Treatment {
        /** Nothing. */
        DROPPED,
        HASHED,
        /** Nothing: should a contract declare the column, its value is unknown. */
        UNDECLARED
    }

    /** Null for any other value. */
    static @Nullable WithheldValue read(@Nullable Object value) {
        if (!(value instanceof Map<?, ?> object && object.get(MARK) instanceof Map<?, ?> fields)) {
            return null;
        }
        Map<String, String> hashes = new TreeMap<>();
        if (fields.get("hashes") instanceof Map<?, ?> byForm) {
            byForm.forEach((form, hash) -> hashes.put(String.valueOf(form), String.valueOf(hash)));
        }
        return new WithheldValue(
                Stream.of(Treatment.values())
                        .filter(treatment -> Words.of(treatment).equals(fields.get("as")))
                        .findFirst()
                        .orElse(Treatment.UNDECLARED),
                hashes,
                texts(fields.get("unfit")),
                Boolean.TRUE.equals(fields.get("unstorable")),
                texts(fields.get("broken")));
    }

    private static Set<String> texts(@Nullable Object list) {
        return list instanceof Collection<?> items
                ? items.stream().map(String::valueOf).collect(Collectors.toCollection(TreeSet::new))
                : Set.of();
    }

    Map<String, Fields> toJson() {
        Fields fields = Fields.of("as", Words.of(treatment));
        if (!hashes.isEmpty()) {
            fields.and("hashes", hashes);
        }
        if (!unfit.isEmpty()) {
            fields.and("unfit", unfit).and("unstorable", unstorable);
        }
        if (!broken.isEmpty()) {
            fields.and("broken", broken);
        }
        return Map.of(MARK, fields);
    }

    /** The same value, for a column whose options may have changed while its record was in the quarantine. */
    WithheldValue as(Treatment now) {
        return new WithheldValue(now, now == Treatment.DROPPED ? Map.of() : hashes, unfit, unstorable, broken);
    }

    /** Adds what another reading of the same value found. */
    WithheldValue and(WithheldValue other) {
        Map<String, String> both = new TreeMap<>(hashes);
        both.putAll(other.hashes);
        return new WithheldValue(
                treatment,
                both,
                union(unfit, other.unfit),
                unstorable || other.unstorable,
                union(broken, other.broken));
    }

    private static Set<String> union(Set<String> left, Set<String> right) {
        return Stream.concat(left.stream(), right.stream()).collect(Collectors.toCollection(TreeSet::new));
    }

    @Nullable
    String hash(ColumnType type) {
        HashKey.Form form = HashKey.Form.of(type);
        return treatment == Treatment.HASHED && form != null ? hashes.get(Words.of(form)) : null;
    }
}
