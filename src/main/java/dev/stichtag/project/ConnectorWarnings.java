package dev.stichtag.project;

import dev.stichtag.change.WireSettings;
import dev.stichtag.yaml.Yaml;

/** Names the settings of a connector that lose data before it reaches us. */
public final class ConnectorWarnings {
    private ConnectorWarnings() {}

    /** @param pasted the source's {@code debezium} block, which may be absent */
    static void note(Yaml pasted, WireSettings settings) {
        if (settings.get(WireSettings.DECIMAL_MODE, "").equalsIgnoreCase("double")) {
            pasted.note(
                    "With " + WireSettings.DECIMAL_MODE + "=double, amounts are rounded before they reach us",
                    "Use string.");
        }
    }
}
