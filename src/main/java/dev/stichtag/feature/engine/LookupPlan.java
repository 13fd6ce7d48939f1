package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.IndexSpec;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Values;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One lookup of a view, ready to be made. Nothing joined is stored, so the order in which tables' changes came cannot show. */
public final class LookupPlan {
    private final Lookup lookup;
    private final int entityIndexId;
    private final int tableId;
    private final List<ComparisonKey> keys;
    private final boolean byOwner;
    private final boolean sameForOwner;
    private final @Nullable Placement at;
    private final @Nullable LatestSearch latest;

    /** @param atMicros the instant in the lookup's {@code at}; the end of time without one */
    public record Sought(Lookup lookup, TimelineKey key, long atMicros) {}

    LookupPlan(Compiler compiler, ServedView view, Lookup lookup) {
        this.lookup = lookup;
        entityIndexId = view.entityIndexId(lookup, IndexSpec.Purpose.ROWS);
        tableId = view.table(lookup).id();
        keys = lookup.comparisonKeys();
        byOwner = view.joins().isByOwner(lookup);
        sameForOwner = view.joins().isSameForOwner(lookup);
        Lookup.At time = lookup.at();
        at = time == null ? null : new Placement(compiler, time.column(), time.zone());
        latest = lookup.latest() == null ? null : new LatestSearch(compiler, lookup, lookup.latest());
    }

    public Lookup lookup() {
        return lookup;
    }

    List<ComparisonKey> keys() {
        return keys;
    }

    public int entityIndexId() {
        return entityIndexId;
    }

    int tableId() {
        return tableId;
    }

    boolean isSameForOwner() {
        return sameForOwner;
    }

    boolean isTimed() {
        return at != null;
    }

    /** Puts what it finds into the row. No lookup sees beyond the instant that is asked about. Returns null while something is missing. */
    @Nullable
    FoundRow find(JoinedRow from, String owner, long visibleMicros, long known, Fetcher fetcher) {
        int misses = fetcher.misses();
        Sought sought = sought(from, owner, fetcher);
        EntityTimeline timeline = sought == null ? null : fetcher.timeline(sought.key);
        FoundRow found = sought == null || timeline == null
                ? FoundRow.NO_KEY
                : latest != null
                        ? latest.find(from, timeline, Math.min(sought.atMicros, visibleMicros), known, fetcher)
                        : RowSearch.find(timeline, Math.min(sought.atMicros, visibleMicros), known, fetcher);
        if (fetcher.misses() > misses) {
            return null;
        }
        from.atMicros()[lookup.index()] = sought == null ? 0 : sought.atMicros;
        from.found()[lookup.index()] = found;
        return found;
    }

    /** Null if the row names none. */
    @Nullable
    Sought sought(JoinedRow from, String owner, Fetcher fetcher) {
        TimelineKey key = key(from, owner);
        long own = at == null
                ? Long.MAX_VALUE
                : at.of(from.lastValue(requireNonNull(lookup.at()).column()), fetcher);
        return key == null || own == Placement.NOWHERE
                ? null
                : new Sought(
                        lookup,
                        key,
                        at == null ? own : Math.max(Micros.START_OF_TIME, Math.min(own, Placement.LAST_DAY)));
    }

    private @Nullable TimelineKey key(JoinedRow from, String owner) {
        if (byOwner) {
            return new TimelineKey(entityIndexId, TimelineKey.Kind.VERSIONS, owner);
        }
        List<String> parts = new ArrayList<>(lookup.key().size());
        for (Lookup.Part part : lookup.key()) {
            ColumnReference column = part.column();
            String value = column == null ? part.constant() : from.lastValue(column);
            if (value == null) {
                return null;
            }
            parts.add(part.comparison().key().of(column == null ? value : Values.keyPart(column.type(), value)));
        }
        return new TimelineKey(entityIndexId, TimelineKey.Kind.VERSIONS, EntityIndex.stored(Keys.join(parts)));
    }
}
