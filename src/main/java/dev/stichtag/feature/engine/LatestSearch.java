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
    FoundRow find(JoinedRow from, EntityTimeline timeline, long atMicros, long known, Fetcher fetcher) {
        int misses = fetcher.misses();
        long limit = ofBound.of(from.lastValue(bound), fetcher);
        if (timeline.segments().isEmpty() || fetcher.misses() > misses) {
            return new Validity(atMicros, known).of(timeline, new Multiset());
        }
        Segment last = timeline.lastSegment();
        Remembered earlier =
                last.checkpoint(remembered) instanceof Remembered kept && kept.rows.size() < MOST_REMEMBERED
                        ? kept
                        : new Remembered(new ConcurrentHashMap<>());
        FoundRow found = earlier.rows.get(limit);
        if (found == null || !found.holds(timeline, atMicros, known)) {
            found = new Search(timeline, atMicros, known, fetcher).upTo(limit);
            if (fetcher.misses() == misses) {
                earlier.rows.put(limit, found);
                last.keep(remembered, earlier);
                fetcher.grew(timeline);
            }
        }
        return found;
    }

    private long[] places(Chunk chunk, Fetcher fetcher) {
        return fetcher.numbers(chunk, this, row -> ofTarget.of(chunk.row(row).lastValue(target), fetcher));
    }

    private Range range(Segment segment, Fetcher fetcher) {
        if (segment.checkpoint(this) instanceof Range known) {
            return known;
        }
        int misses = fetcher.misses();
        LongSummaryStatistics places = (segment.parts().isEmpty()
                        ? LongStream.of(places(fetcher.chunk(segment), fetcher))
                        : segment.parts().stream()
                                .map(part -> range(part, fetcher))
                                .flatMapToLong(part -> LongStream.of(part.least, part.greatest)))
                .summaryStatistics();
        Range range = new Range(places.getMin(), places.getMax());
        if (fetcher.misses() == misses) {
            segment.keep(this, range);
        }
        return range;
    }

    private final class Search {
        private final EntityTimeline timeline;
        private final long atMicros;
        private final long known;
        private final Fetcher fetcher;
        private long limit;
        private long best;

        Search(EntityTimeline timeline, long atMicros, long known, Fetcher fetcher) {
            this.timeline = timeline;
            this.atMicros = atMicros;
            this.known = known;
            this.fetcher = fetcher;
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
                Range range = range(segment, fetcher);
                if (range.least <= limit && range.greatest >= best) {
                    if (segment.parts().isEmpty()) {
                        Chunk chunk = fetcher.chunk(segment);
                        action.accept(chunk, places(chunk, fetcher));
                    }
                    visit(segment.parts(), action);
                }
            }
        }
    }
}
