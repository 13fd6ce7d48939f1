package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import org.jspecify.annotations.Nullable;

/**
 * What the rows of a chunk give a feature with lookups. Each row's last cell is kept for the next read, which takes it if the
 * rows that were found still hold.
 */
@SuppressWarnings("ReferenceEquality") // Only what is shared need not be looked at again.
final class JoinedCells {
    private static final int RECENT_LOOKUPS = 6;
    private static final int CELL_BYTES = 32;
    private static final int JOIN_BYTES = 100;
    private static final int ENTITY_BYTES = 80;

    private final FeaturePlan plan;
    private final EntityTimeline timeline;
    private final Chunk chunk;
    private final long known;
    private final Fetcher fetcher;
    private final @Nullable Object[] cells;
    private final @Nullable EntityTimeline[] lookedUp = new EntityTimeline[RECENT_LOOKUPS];

    /** The cells that were given last with two different joins, and the instant of the later. */
    private @Nullable JoinedCell last;

    private @Nullable JoinedCell previous;
    private long lastMicros;
    private boolean grown;

    JoinedCells(FeaturePlan plan, EntityTimeline timeline, Chunk chunk, long known, Fetcher fetcher) {
        this.plan = plan;
        this.timeline = timeline;
        this.chunk = chunk;
        this.known = known;
        this.fetcher = fetcher;
        cells = chunk.slots(plan.formula.joined);
    }

    /** Whether the chunk takes more memory than before. */
    boolean hasGrown() {
        return grown;
    }

    /** Null while something is missing. */
    @Nullable
    JoinedCell at(int row, long visibleMicros) {
        JoinedCell cell = (JoinedCell) cells[row];
        if (cell != null && last != null && cell.join() == last.join() && visibleMicros == lastMicros) {
            return cell;
        }
        if (cell == null || !holds(cell.join(), visibleMicros)) {
            cell = join(row, visibleMicros);
        }
        if (cell != null) {
            previous = last != null && last.join() != cell.join() ? last : previous;
            last = cell;
            lastMicros = visibleMicros;
        }
        return cell;
    }

    /** Whether a row shares the cell that was just given. */
    boolean isKeptFor(int row, JoinedCell cell) {
        return cells[row] == cell;
    }

    private @Nullable JoinedCell join(int index, long visibleMicros) {
        JoinedRow row = JoinedRow.of(fetcher.row(chunk, index), plan.lookups);
        Join join = plan.join(row, timeline.key().entity(), visibleMicros, known, fetcher);
        Cell cell = join == null ? null : plan.cell(row, fetcher);
        if (join == null || cell == null) {
            return null;
        }
        JoinedCell like = last != null && last.join().isLike(join)
                ? last
                : previous != null && previous.join().isLike(join) ? previous : null;
        long number = CellNumbers.of(cell.compact());
        boolean isNew = cells[index] == null;
        Object object = number != CellNumbers.NONE ? null : isNew ? plan.formula.keep(cell, chunk) : cell.compact();
        JoinedCell joined = like != null && like.number() == number && like.object() == object
                ? like
                : new JoinedCell(like == null ? join : like.join(), number, object);
        if (isNew) {
            chunk.grow((joined == like ? 0 : CELL_BYTES)
                    + (like != null ? 0 : JOIN_BYTES + (join.entity() == null ? 0 : ENTITY_BYTES)));
            grown = true;
        }
        cells[index] = joined;
        return joined;
    }

    private boolean holds(Join join, long visibleMicros) {
        for (int i = 0; i < join.found().length; i++) {
            FoundRow found = join.found()[i];
            if (found != null && found.key() != null) {
                EntityTimeline looked = lookedUp(found);
                if (looked == null || !found.holds(looked, Math.min(join.atMicros()[i], visibleMicros), known)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The timeline of a row that has a key. Rows look up the same few again and again. Null while it is missing. */
    @Nullable
    EntityTimeline lookedUp(FoundRow found) {
        for (int i = 0; i < RECENT_LOOKUPS && found.serial() != EntityTimeline.NO_MOVES; i++) {
            EntityTimeline recent = lookedUp[i];
            if (recent != null && recent.serial() == found.serial()) {
                return recent;
            }
        }
        TimelineKey key = requireNonNull(found.key());
        int place = 0;
        for (; place < RECENT_LOOKUPS - 1 && lookedUp[place] != null; place++) {
            if (key.equals(requireNonNull(lookedUp[place]).key())) {
                return lookedUp[place];
            }
        }
        lookedUp[place] = fetcher.timeline(key);
        return lookedUp[place];
    }
}
