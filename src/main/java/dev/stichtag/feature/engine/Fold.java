package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.Mark;
import dev.stichtag.feature.engine.timeline.Segment;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Folds one timeline for one feature. A segment that lies wholly inside the frame is taken from its checkpoint, and one
 * outside is passed over, so a busy entity costs little more than the rows at the frame's edges.
 */
final class Fold {
    /** A larger state, as that of a distinct count, is not kept. */
    private static final long CHECKPOINT_BYTES = 4096;

    private final FeaturePlan plan;
    private final EntityTimeline timeline;
    private final Frame frame;
    private final Fetcher outer;
    private boolean grown;

    /**
     * What a segment's moves add up to.
     *
     * @param totals null until a window has covered it, and if they are too large
     * @param tooLarge whether they were
     */
    private record Checkpoint(
            long rows,
            long unknown,
            long firstPlace,
            long lastPlace,
            @Nullable Totals totals,
            boolean tooLarge) implements Segment.Checkpoint {
        static final Checkpoint EMPTY = new Checkpoint(0, 0, Long.MAX_VALUE, Long.MIN_VALUE, null, false);

        Checkpoint and(Checkpoint other) {
            return new Checkpoint(
                    rows + other.rows,
                    unknown + other.unknown,
                    Math.min(firstPlace, other.firstPlace),
                    Math.max(lastPlace, other.lastPlace),
                    null,
                    false);
        }

        @Override
        public long bytes() {
            return 90 + (totals == null ? 0 : totals.bytes());
        }
    }

    /** Takes each row that lies in the window, or has looked up no time, and belongs to the entity. */
    interface Rows {
        void take(int row, @Nullable Join join, int weight);
    }

    Fold(FeaturePlan plan, EntityTimeline timeline, Frame frame, Fetcher fetcher) {
        this.plan = plan;
        this.timeline = timeline;
        this.frame = frame;
        outer = fetcher;
    }

    void into(Totals totals) {
        List<Segment> segments = timeline.segments();
        for (int i = segments.size() - 1; i >= 0; i--) {
            add(segments.get(i), totals);
        }
        String excluded = frame.excludedKey();
        for (int i = 0; excluded != null && i < segments.size(); i++) {
            takeOut(segments.get(i), excluded, totals);
        }
    }

    private void takeOut(Segment segment, String key, Totals from) {
        if (!segment.isHiddenAt(frame.visibleMicros(), frame.known())) {
            if (segment.parts().isEmpty() && segment.mayHaveKey(key)) {
                scan(segment, from, key);
            }
            for (int i = 0; i < segment.parts().size(); i++) {
                takeOut(segment.parts().get(i), key, from);
            }
        }
    }

    private void add(Segment segment, Totals into) {
        if (!segment.isHiddenAt(frame.visibleMicros(), frame.known())
                && !(segment.isWholeAt(frame.visibleMicros(), frame.known()) && addWhole(segment, into))) {
            open(segment, into);
        }
    }

    /** Newest first, since that is where most extremes are. */
    private void open(Segment segment, Totals into) {
        if (segment.parts().isEmpty()) {
            scan(segment, into, null);
        }
        for (int i = segment.parts().size() - 1; i >= 0; i--) {
            add(segment.parts().get(i), into);
        }
    }

    /** Returns false if its rows must be looked at. */
    private boolean addWhole(Segment segment, Totals into) {
        Checkpoint checkpoint = checkpoint(segment);
        if (checkpoint == null) {
            return true;
        }
        if (plan.placesRows()
                && (checkpoint.lastPlace < frame.fromMicros() || checkpoint.firstPlace >= frame.untilMicros())) {
            into.rows += checkpoint.rows;
            into.unknown += checkpoint.unknown;
            return true;
        }
        if (plan.looksUpByRow
                || checkpoint.tooLarge
                || (plan.placesRows() && !(frame.holds(checkpoint.firstPlace) && frame.holds(checkpoint.lastPlace)))) {
            return false;
        }
        Totals totals = checkpoint.totals;
        if (totals == null || totals.depth() < into.depth()) {
            int misses = outer.misses();
            totals = new Totals(plan, into.depth());
            new Fold(plan, timeline, Frame.EVERYTHING, outer).open(segment, totals);
            if (outer.misses() == misses) {
                boolean tooLarge =
                        totals.bytes() > Math.min(CHECKPOINT_BYTES, 512 + 8 * segment.moveCount()) + 60L * into.depth();
                keep(
                        segment,
                        new Checkpoint(
                                checkpoint.rows,
                                checkpoint.unknown,
                                checkpoint.firstPlace,
                                checkpoint.lastPlace,
                                tooLarge ? null : totals,
                                tooLarge));
            }
        }
        into.addAll(totals);
        return true;
    }

    /** Null while something is missing. */
    private @Nullable Checkpoint checkpoint(Segment segment) {
        Checkpoint checkpoint = (Checkpoint) segment.checkpoint(plan);
        if (checkpoint != null) {
            return checkpoint;
        }
        int misses = outer.misses();
        checkpoint = !segment.parts().isEmpty()
                ? Checkpoint.EMPTY
                : segment.isSpilled() ? outer.apart(fetcher -> measure(segment, fetcher)) : measure(segment, outer);
        for (Segment part : segment.parts()) {
            checkpoint = checkpoint.and(Objects.requireNonNullElse(checkpoint(part), Checkpoint.EMPTY));
        }
        if (outer.misses() > misses) {
            return null;
        }
        keep(segment, checkpoint);
        return checkpoint;
    }

    private Checkpoint measure(Segment leaf, Fetcher fetcher) {
        Chunk chunk = fetcher.chunk(leaf);
        int[] weights = chunk.weights(Long.MAX_VALUE, Long.MAX_VALUE);
        long[] places = plan.placesRows() ? plan.places(chunk, fetcher) : null;
        long rows = 0;
        long unknown = 0;
        long first = Long.MAX_VALUE;
        long last = Long.MIN_VALUE;
        for (int row = 0; row < weights.length; row++) {
            if (weights[row] != 0 && plan.isRow(chunk, row)) {
                rows += weights[row];
                unknown += plan.lacksValue(chunk, row) ? weights[row] : 0;
                if (places != null && places[row] != Placement.NOWHERE) {
                    first = Math.min(first, places[row]);
                    last = Math.max(last, places[row]);
                }
            }
        }
        return new Checkpoint(rows, unknown, first, last, null, false);
    }

    private void keep(Segment segment, Checkpoint checkpoint) {
        segment.keep(plan, checkpoint);
        grew();
    }

    /** @param takenOut the one key whose rows are taken out; null to add all */
    private void scan(Segment leaf, Totals into, @Nullable String takenOut) {
        if (!leaf.isSpilled()) {
            scan(outer.chunk(leaf), outer, into, takenOut, null);
            return;
        }
        into.addAll(outer.apart(fetcher -> {
            Totals part = new Totals(plan, into.depth());
            scan(fetcher.chunk(leaf), fetcher, part, takenOut, null);
            return part;
        }));
    }

    /** @param rows takes them in place of the totals */
    void scan(Chunk chunk, Fetcher fetcher, Totals into, @Nullable String takenOut, @Nullable Rows rows) {
        int first = takenOut == null ? 0 : chunk.find(takenOut, 0);
        long[] places = first >= 0 && plan.placesRows() ? plan.places(chunk, fetcher) : null;
        if (first < 0 || (plan.placesRows() && places == null)) {
            return;
        }
        Weights weights = fetcher.weights(chunk, frame.visibleMicros(), frame.known());
        int[] selected = fetcher.selection(chunk);
        int count = 0;
        if (takenOut == null && chunk.isPlain()) {
            into.rows += weights.total();
            count = places == null
                    ? weights.select(selected)
                    : weights.select(selected, places, frame.fromMicros(), frame.untilMicros());
        } else {
            for (int row = first;
                    row >= 0 && row < chunk.size();
                    row = takenOut == null ? row + 1 : chunk.find(takenOut, row + 1)) {
                int weight = plan.isRow(chunk, row) ? weights.ofRows()[row] * (takenOut == null ? 1 : -1) : 0;
                into.rows += weight;
                into.unknown += plan.lacksValue(chunk, row) ? weight : 0;
                selected[count] = row;
                count += weight != 0 && (places == null || frame.holds(places[row])) ? 1 : 0;
            }
        }
        if (count > 0 && plan.looksUpByRow) {
            addJoined(chunk, selected, count, weights.ofRows(), takenOut == null ? 1 : -1, fetcher, into, rows);
        } else if (rows != null) {
            for (int i = 0; i < count; i++) {
                rows.take(selected[i], null, weights.ofRows()[selected[i]]);
            }
        } else if (count > 0) {
            add(chunk, selected, count, weights.ofRows(), takenOut == null ? 1 : -1, fetcher, into);
        }
    }

    private void add(Chunk chunk, int[] selected, int count, int[] weights, int sign, Fetcher fetcher, Totals into) {
        if (plan.constant != null) {
            int total = 0;
            for (int i = 0; i < count; i++) {
                total += weights[selected[i]];
            }
            into.add(CellNumbers.NONE, plan.constant, (long) sign * total);
            return;
        }
        KeptCells cells = new KeptCells(chunk, plan.formula);
        for (int i = count - 1; i >= 0; i--) {
            int row = selected[i];
            long number = cells.number(row);
            Object object = number == CellNumbers.NONE ? cells.object(row) : null;
            if (number != CellNumbers.NONE || object != null) {
                into.add(number, object, (long) sign * weights[row]);
            } else if (cells.fill(row, plan, fetcher)) {
                grew();
                into.add(cells.number(row), cells.object(row), (long) sign * weights[row]);
            }
        }
    }

    /** Oldest first, since the earliest instant that was looked up is kept. */
    @SuppressWarnings("ReferenceEquality") // Rows that share a join are noted at once.
    private void addJoined(
            Chunk chunk,
            int[] selected,
            int count,
            int[] weights,
            int sign,
            Fetcher fetcher,
            Totals into,
            @Nullable Rows rows) {
        JoinedCells cells = new JoinedCells(plan, timeline, chunk, frame.known(), fetcher);
        Join join = null;
        long weightOfJoin = 0;
        boolean counts = false;
        for (int i = 0; i < count; i++) {
            int weight = sign * weights[selected[i]];
            JoinedCell cell = cells.at(selected[i], frame.visibleMicros());
            if (cell == null) {
                continue;
            }
            while (rows == null && i + 1 < count && cells.isKeptFor(selected[i + 1], cell)) {
                weight += sign * weights[selected[++i]];
            }
            if (cell.join() != join) {
                note(join, weightOfJoin, cells, into);
                join = cell.join();
                weightOfJoin = 0;
                // A row whose time was to be looked up is shown, though it counts nowhere.
                counts = belongs(join)
                        && (!plan.isWindowed()
                                || plan.placesRows()
                                || frame.holds(join.placeMicros())
                                || (rows != null && join.placeMicros() == Placement.NOWHERE));
            }
            weightOfJoin += weight;
            if (counts && rows != null) {
                rows.take(selected[i], join, weight);
            } else if (counts && weight != 0) {
                into.add(cell.number(), cell.object(), weight);
            }
        }
        note(join, weightOfJoin, cells, into);
        if (cells.hasGrown()) {
            grew();
        }
    }

    private boolean belongs(Join join) {
        return plan.ownerDecidesEntity || frame.entity().equals(join.entity());
    }

    /** What the totals learn of a join beside the values of its rows. */
    private void note(@Nullable Join join, long weight, JoinedCells cells, Totals into) {
        if (join == null || weight == 0) {
            return;
        }
        into.unknown += join.lacking() ? weight : 0;
        into.belonging += belongs(join) ? weight : 0;
        for (int i = 0; i < plan.lookups.size(); i++) {
            LookupPlan lookup = plan.lookups.get(i);
            FoundRow found = requireNonNull(join.found()[lookup.lookup().index()]);
            if (!lookup.isSameForOwner() && found.key() != null) {
                long at = Math.min(join.atMicros()[lookup.lookup().index()], frame.visibleMicros());
                Set<Mark> marks = requireNonNull(cells.lookedUp(found)).marks().at(at, frame.known());
                if (!marks.isEmpty()) {
                    marks.forEach(mark -> into.note(mark, weight));
                }
                if (lookup.isTimed()) {
                    into.lookedUp(i, at, weight);
                }
            }
        }
    }

    private void grew() {
        if (!grown) {
            grown = true;
            outer.grew(timeline);
        }
    }
}
