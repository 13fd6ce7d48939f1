package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.StoreReader;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One row of a history table: a version that held in [its event time, until).
 *
 * @param untilMicros {@link #OPEN} if it holds until the key's next version
 */
public record ImportedPeriod(Change version, long untilMicros) {
    public static final long OPEN = Long.MAX_VALUE;

    /**
     * The periods that files have brought for these keys, by their starts, without those of the batch being written.
     * Stored periods never overlap, so each end belongs to the version before it.
     */
    public static Uni<Map<String, NavigableMap<Long, ImportedPeriod>>> stored(
            StoreReader sql, StoredTable table, Collection<String> keys) {
        return new HistoryRecords(sql, table).importedFromFiles(keys).map(ImportedPeriod::of);
    }

    private static Map<String, NavigableMap<Long, ImportedPeriod>> of(Map<String, List<Version>> imported) {
        Map<String, NavigableMap<Long, ImportedPeriod>> stored = new HashMap<>();
        imported.forEach((key, versions) -> {
            List<Change> changes = new ArrayList<>();
            versions.stream()
                    .filter(version -> version.number() != Version.PENDING)
                    .forEach(version -> changes.add(version.change()));
            changes.sort(ImportedVersions.ORDER);
            NavigableMap<Long, ImportedPeriod> periods = new TreeMap<>();
            for (Change change : changes) {
                if (change.op() == Op.DELETE && periods.isEmpty()) {
                    // Retention has dropped the version that it ends.
                    continue;
                }
                Change version = change.op() == Op.DELETE ? periods.lastEntry().getValue().version : change;
                periods.put(
                        version.eventMicros(),
                        new ImportedPeriod(version, change.op() == Op.DELETE ? change.eventMicros() : OPEN));
            }
            stored.put(key, periods);
        });
        return stored;
    }

    public long fromMicros() {
        return version.eventMicros();
    }

    /** One of the key's stored periods that cannot be true together with this one, or null. */
    public @Nullable ImportedPeriod contradictionIn(NavigableMap<Long, ImportedPeriod> stored) {
        ImportedPeriod same = stored.get(fromMicros());
        if (same != null
                && (!same.version.agreesWith(version)
                        || (same.untilMicros != untilMicros && same.untilMicros != OPEN && untilMicros != OPEN))) {
            return same;
        }
        Map.Entry<Long, ImportedPeriod> before = stored.lowerEntry(fromMicros());
        if (before != null && before.getValue().holdsAt(fromMicros())) {
            return before.getValue();
        }
        Map.Entry<Long, ImportedPeriod> after = stored.higherEntry(fromMicros());
        return after != null && holdsAt(after.getKey()) ? after.getValue() : null;
    }

    private boolean holdsAt(long laterMicros) {
        return untilMicros != OPEN && laterMicros < untilMicros;
    }
}
