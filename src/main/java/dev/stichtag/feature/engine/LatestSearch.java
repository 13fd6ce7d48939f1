package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.aggregate.Multiset;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.Segment;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Lookup;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;

/** Finds, among the rows that share the rest of their key, the one with the greatest last part up to a bound. */
final class LatestSearch {
    private static final int MOST_REMEMBERED = 10_000;

    private final ColumnReference bound;
    private final String target;
    private final Placement ofBound;
    private final Placement ofTarget;
    private final Object remembered = new Object();

    /** Of the last parts in a segment. */
    private record Range(long least, long greatest) implements Segment.Checkpoint {
        @Override
        public long bytes() {
            return 64;
        }
    }

    /** By bound. It hangs on the last segment, which every new move replaces. */
    private record Remembered(Map<Long, FoundRow> rows) implements Segment.Checkpoint {
        @Override
        public long bytes() {
            return 150 + 400L * rows.size();
        }
    }

    LatestSearch(Compiler compiler, Lookup lookup, Lookup.Latest latest) {
        bound = latest.bound();
        target = latest.target().name();
        ofBound = new Placement(compiler, bound, latest.zone());
        ofTarget = new Placement(compiler, new ColumnReference(lookup, latest.target()), latest.zone());
    }

    /** Means nothing while something is missing. */
    FoundRow find(JoinedRow from, EntityTimeline timeline, long atMicros, long known, Reading reading) {
        int misses = reading.misses();
        long limit = ofBound.of(from.lastValue(bound), reading);
        if (timeline.segments().isEmpty() || reading.misses() > misses) {
            return new Validity(atMicros, known).of(timeline, new Multiset());
        }
        Segment last = timeline.lastSegment();
        Remembered earlier =
                last.checkpoint(remembered) instanceof Remembered kept && kept.rows.size() < MOST_REMEMBERED
                        ? kept
                        : new Remembered(new ConcurrentHashMap<>());
        FoundRow found = earlier.rows.get(limit);
        if (found == null || !found.holds(timeline, atMicros, known)) {
            found = new Search(timeline, atMicros, known, reading).upTo(limit);
            if (reading.misses() == misses) {
                earlier.rows.put(limit, found);
                last.keep(remembered, earlier);
                reading.grew(timeline);
            }
        }
        return found;
    }

    private long[] places(Chunk chunk, Reading reading) {
        return reading.numbers(chunk, this, row -> ofTarget.of(chunk.row(row).lastValue(target), reading));
    }

    private Range range(Segment segment, Reading reading) {
        if (segment.checkpoint(this) instanceof Range known) {
            return known;
        }
        int misses = reading.misses();
        LongSummaryStatistics places = (segment.parts().isEmpty()
                        ? LongStream.of(places(reading.chunk(segment), reading))
                        : segment.parts().stream()
                                .map(part -> range(part, reading))
                                .flatMapToLong(part -> LongStream.of(part.least, part.greatest)))
                .summaryStatistics();
        Range range = new Range(places.getMin(), places.getMax());
        if (reading.misses() == misses) {
            segment.keep(this, range);
        }
        return range;
    }

    private final class Search {
        private final EntityTimeline timeline;
        private final long atMicros;
        private final long known;
        private final Reading reading;
        private long limit;
        private long best;

        Search(EntityTimeline timeline, long atMicros, long known, Reading reading) {
            this.timeline = timeline;
            this.atMicros = atMicros;
            this.known = known;
            this.reading = reading;
        }

        /** Goes down through the last parts that rows have ever had, until one has a row now. */
        FoundRow upTo(long highest) {
            Validity validity = new Validity(atMicros, known);
            Multiset rows = new Multiset();
            for (limit = highest;
                    limit != Placement.NOWHERE && rows.elements().isEmpty();
                    limit = best == Placement.NOWHERE ? best : best - 1) {
                best = Placement.NOWHERE;
                visit(timeline.segments(), (chunk, places) -> {
                    for (long place : places) {
                        best = place <= limit ? Math.max(best, place) : best;
                    }
                });
                limit = best;
                visit(timeline.segments(), (chunk, places) -> addRows(chunk, places, validity, rows));
            }
            return validity.of(timeline, rows);
        }

        private void addRows(Chunk chunk, long[] places, Validity validity, Multiset rows) {
            for (int move = 0; move < chunk.moveCount(); move++) {
                int row = chunk.rowOf(move);
                if (places[row] == best && best != Placement.NOWHERE && !chunk.isSuperseded(row)) {
                    validity.note(chunk.instantOf(move), chunk.batchOf(move));
                    if (chunk.instantOf(move) <= atMicros && chunk.batchOf(move) <= known) {
                        rows.add(chunk.row(row), chunk.weightOf(move));
                    }
                }
            }
        }

        /** The chunks that may have a last part in [best, limit], newest first. */
        private void visit(List<Segment> segments, BiConsumer<Chunk, long[]> action) {
            for (int i = segments.size() - 1; i >= 0; i--) {
                Segment segment = segments.get(i);
                Range range = range(segment, reading);
                if (range.least <= limit && range.greatest >= best) {
                    if (segment.parts().isEmpty()) {
                        Chunk chunk = reading.chunk(segment);
                        action.accept(chunk, places(chunk, reading));
                    }
                    visit(segment.parts(), action);
                }
            }
        }
    }
}
