package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.aggregate.Multiset;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.value.Keys;
import java.util.Comparator;

/** The instants and batches for which the result of a search holds. */
final class Validity {
    private final long atMicros;
    private final long known;
    private long fromMicros = Long.MIN_VALUE;
    private long untilMicros = Long.MAX_VALUE;
    private long fromBatch = Long.MIN_VALUE;
    private long untilBatch = Long.MAX_VALUE;

    Validity(long atMicros, long known) {
        this.atMicros = atMicros;
        this.known = known;
    }

    /** Narrows them by a move that bears on the result. */
    void note(long micros, long batch) {
        if (batch > known) {
            untilBatch = Math.min(untilBatch, batch);
        } else if (micros > atMicros) {
            untilMicros = Math.min(untilMicros, micros);
        } else {
            fromMicros = Math.max(fromMicros, micros);
            fromBatch = Math.max(fromBatch, batch);
        }
    }

    /** Of several rows whose keys compare as equal, the least is taken. */
    FoundRow of(EntityTimeline timeline, Multiset rows) {
        TimelineRow first = rows.elements().stream()
                .map(TimelineRow.class::cast)
                .min(Comparator.comparing(TimelineRow::key, Keys::compare))
                .orElse(null);
        return new FoundRow(timeline.key(), timeline.serial(), first, fromMicros, untilMicros, fromBatch, untilBatch);
    }
}
