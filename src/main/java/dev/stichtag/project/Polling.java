package dev.stichtag.project;

import dev.stichtag.change.Dialect;
import dev.stichtag.contract.Table;
import dev.stichtag.yaml.Yaml;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a source is polled that grants no replication slot. */
public record Polling(Duration every) {

    /** @param source the source's whole entry; its {@code poll} is read */
    static @Nullable Polling read(Yaml source, Dialect dialect) {
        Duration every = Durations.fixed(source.get("poll").allowOnly("every").get("every"));
        return every == null ? null : new Polling(every);
    }

    /** Checks the settings against the source's contracts. */
    void check(Yaml source, List<Table> tables) {}

    /** What answers on such a source miss, for the caveat and the status. */
    public String loss() {
        return "it misses deletes and intermediate states";
    }
}
