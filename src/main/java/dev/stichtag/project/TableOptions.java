package dev.stichtag.project;

import dev.stichtag.yaml.Yaml;
import java.util.List;
import java.util.Map;

/** What must never be stored of one table. */
public record TableOptions(List<String> drop) {

    /** Reads the section {@code tables}, by table name. */
    static Map<String, TableOptions> read(Yaml section, Catalog catalog, Settings.Expander expand) {
        section.entries().forEach(table -> table.allowOnly());
        return Map.of();
    }
}
