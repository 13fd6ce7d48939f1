package dev.stichtag.project;

import dev.stichtag.yaml.Yaml;
import org.jspecify.annotations.Nullable;

/** The schema registry of a source whose records are Avro. */
public record Registry(String url) {

    /** @param expand reads a scalar, with its environment variables filled in */
    static @Nullable Registry read(Yaml node, Settings.Expander expand) {
        String url = expand.text(node.allowOnly("url").get("url"));
        return url == null ? null : new Registry(url);
    }
}
