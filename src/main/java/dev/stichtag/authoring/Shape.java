package dev.stichtag.authoring;

import dev.stichtag.change.Refusal;
import dev.stichtag.change.Spelling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A table as its source has it.
 *
 * @param key names of the key's columns in order; none if it has no key, or its records do not tell
 * @param warnings for whoever writes its contract
 */
public record Shape(String physicalName, List<Field> fields, List<String> key, List<String> warnings) {
    /** @param sqlType as the source spells it, which may be the name of an enum or a domain */
    public record Field(String name, String sqlType, boolean nullable) {}

    /** Its name without the schema or database. */
    String simpleName() {
        return physicalName.substring(physicalName.lastIndexOf('.') + 1);
    }

    boolean isNamed(String name) {
        return name.equalsIgnoreCase(physicalName) || name.equalsIgnoreCase(simpleName());
    }

    @Nullable
    Field field(String name) {
        Map<String, Field> byName = new HashMap<>();
        fields.forEach(field -> byName.put(field.name, field));
        return Spelling.lookUp(byName, name);
    }

    Shape withKey(List<String> names) {
        List<String> columns = new ArrayList<>();
        for (String name : names) {
            Field field = field(name.strip());
            if (field == null) {
                throw Refusal.unknown(
                        "column", name, fields.stream().map(Field::name).toList());
            }
            columns.add(field.name);
        }
        return new Shape(physicalName, fields, columns, warnings);
    }
}
