package dev.stichtag.history;

import dev.stichtag.change.Change;
import dev.stichtag.change.Op;
import dev.stichtag.store.Sql;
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
public record Period(Change version, long untilMicros) {
    public static final long OPEN = Long.MAX_VALUE;

    /**
     * The periods that files have brought for these keys, by their starts, without those of the batch being written.
     * Stored periods never overlap, so each end belongs to the version before it.
     */
    public static Map<String, NavigableMap<Long, Period>> stored(Sql sql, StoredTable table, Collection<String> keys) {
        Map<String, NavigableMap<Long, Period>> stored = new HashMap<>();
        new Records(sql, table).importedFromFiles(keys).forEach((key, versions) -> {
            List<Change> changes = new ArrayList<>();
            versions.stream()
                    .filter(version -> version.number() != Version.PENDING)
                    .forEach(version -> changes.add(version.change()));
            changes.sort(Imported.ORDER);
            NavigableMap<Long, Period> periods = new TreeMap<>();
            for (Change change : changes) {
                Change version = change.op() == Op.DELETE ? periods.lastEntry().getValue().version : change;
                periods.put(
                        version.eventMicros(),
                        new Period(version, change.op() == Op.DELETE ? change.eventMicros() : OPEN));
            }
            stored.put(key, periods);
        });
        return stored;
    }

    public long fromMicros() {
        return version.eventMicros();
    }

    /** One of the key's stored periods that cannot be true together with this one, or null. */
    public @Nullable Period contradictionIn(NavigableMap<Long, Period> stored) {
        Period same = stored.get(fromMicros());
        if (same != null
                && (!same.version.agreesWith(version)
                        || (same.untilMicros != untilMicros && same.untilMicros != OPEN && untilMicros != OPEN))) {
            return same;
        }
        Map.Entry<Long, Period> before = stored.lowerEntry(fromMicros());
        if (before != null && before.getValue().holdsAt(fromMicros())) {
            return before.getValue();
        }
        Map.Entry<Long, Period> after = stored.higherEntry(fromMicros());
        return after != null && holdsAt(after.getKey()) ? after.getValue() : null;
    }

    private boolean holdsAt(long laterMicros) {
        return untilMicros != OPEN && laterMicros < untilMicros;
    }
}
