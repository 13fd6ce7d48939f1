package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.aggregate.Multiset;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.Segment;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** Finds the row that a key has at an instant and a batch. */
final class RowSearch {
    private static final Object CHECKPOINT = new Object();

    private static final Object REMEMBERED = new Object();
    private static final int MOST_REMEMBERED = 10_000;

    private final Fetcher fetcher;
    private final long atMicros;
    private final long known;
    private final Validity validity;

    /** A key has one row at a time, so nearly all of a segment cancels. */
    private record Remaining(Multiset rows) implements Segment.Checkpoint {
        @Override
        public long bytes() {
            return 6 * rows.bytes();
        }
    }

    private RowSearch(Fetcher fetcher, long atMicros, long known) {
        this.fetcher = fetcher;
        this.atMicros = atMicros;
        this.known = known;
        validity = new Validity(atMicros, known);
    }

    /** What has been found, by the instant from which it holds. It hangs on the last segment, which every new move replaces. */
    private record Remembered(ConcurrentSkipListMap<Long, FoundRow> rows) implements Segment.Checkpoint {
        @Override
        public long bytes() {
            return 150 + 400L * rows.size();
        }
    }

    static FoundRow find(EntityTimeline timeline, long atMicros, long known, Fetcher fetcher) {
        if (timeline.segments().isEmpty()) {
            return search(timeline, atMicros, known, fetcher);
        }
        Segment last = timeline.lastSegment();
        Remembered remembered = (Remembered) last.checkpoint(REMEMBERED);
        if (remembered == null) {
            remembered = new Remembered(new ConcurrentSkipListMap<>());
            last.keep(REMEMBERED, remembered);
        }
        Map.Entry<Long, FoundRow> earlier = remembered.rows.floorEntry(atMicros);
        if (earlier != null && earlier.getValue().holds(timeline, atMicros, known)) {
            return earlier.getValue();
        }
        FoundRow found = search(timeline, atMicros, known, fetcher);
        if (remembered.rows.size() > MOST_REMEMBERED) {
            remembered.rows.clear();
        }
        remembered.rows.put(found.fromMicros(), found);
        fetcher.grew(timeline);
        return found;
    }

    private static FoundRow search(EntityTimeline timeline, long atMicros, long known, Fetcher fetcher) {
        RowSearch search = new RowSearch(fetcher, atMicros, known);
        Multiset rows = new Multiset();
        timeline.segments().forEach(segment -> search.add(segment, timeline, rows));
        return search.validity.of(timeline, rows);
    }

    private void add(Segment segment, EntityTimeline timeline, Multiset into) {
        if (segment.isHiddenAt(atMicros, known)) {
            validity.note(segment.firstMicros(), segment.firstBatch());
        } else if (timeline.segments().size() > 1 && segment.isWholeAt(atMicros, known)) {
            validity.note(segment.lastMicros(), segment.lastBatch());
            Remaining remaining = (Remaining) segment.checkpoint(CHECKPOINT);
            if (remaining == null) {
                remaining = new Remaining(new Multiset());
                open(segment, timeline, remaining.rows);
                segment.keep(CHECKPOINT, remaining);
                fetcher.grew(timeline);
            }
            into.addAll(remaining.rows);
        } else {
            open(segment, timeline, into);
        }
    }

    private void open(Segment segment, EntityTimeline timeline, Multiset into) {
        if (!segment.parts().isEmpty()) {
            segment.parts().forEach(part -> add(part, timeline, into));
            return;
        }
        Chunk chunk = fetcher.chunk(segment);
        for (int move = 0; move < chunk.moveCount(); move++) {
            validity.note(chunk.instantOf(move), chunk.batchOf(move));
        }
        int[] weights = chunk.weights(atMicros, known);
        for (int row = 0; row < weights.length; row++) {
            if (weights[row] != 0 && !chunk.isSuperseded(row)) {
                into.add(chunk.row(row), weights[row]);
            }
        }
    }
}
