package dev.stichtag.feature;

import dev.stichtag.change.ColumnType;
import dev.stichtag.change.Values;
import dev.stichtag.change.Words;
import dev.stichtag.project.Feature;
import dev.stichtag.project.Window;
import org.jspecify.annotations.Nullable;

/**
 * A feature whose types PostgreSQL has confirmed.
 *
 * @param argument the type of what it aggregates
 * @param fingerprint is the same for features that give the same values, whatever they and their columns are called
 */
public record TypedFeature(Feature feature, ColumnType argument, ColumnType result, String fingerprint) {

    public String name() {
        return feature.name();
    }

    /** Names its rollups, which depend on which window is read. */
    String rollupName() {
        Window.Tumbling tumbling = feature.tumbling();
        return tumbling == null ? fingerprint : fingerprint + " " + Words.of(tumbling.read());
    }

    /** One spelling of a value, whichever way it was computed. */
    public static @Nullable String canonical(ColumnType type, @Nullable String text) {
        if (text == null) {
            return null;
        }
        String value = Values.parse(type, text);
        return type.scale() == ColumnType.ANY ? Values.keyPart(type, value) : value;
    }

    public @Nullable Object toJson(@Nullable String canonical) {
        return Values.toJson(result, canonical);
    }
}
