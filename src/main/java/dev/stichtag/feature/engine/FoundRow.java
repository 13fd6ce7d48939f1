package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import org.jspecify.annotations.Nullable;

/**
 * The row that a key has, and for which instants and batches that stays so. Many rows look up the same.
 *
 * @param key null if the row that looks up has none
 * @param serial of the timeline
 */
public record FoundRow(
        @Nullable TimelineKey key,
        long serial,
        @Nullable TimelineRow row,
        long fromMicros,
        long untilMicros,
        long fromBatch,
        long untilBatch) {
    static final FoundRow NO_KEY = new FoundRow(null, 0, null, 0, 0, 0, 0);

    boolean holds(EntityTimeline timeline, long atMicros, long known) {
        return serial == timeline.serial()
                && fromMicros <= atMicros
                && (atMicros < untilMicros || untilMicros == Long.MAX_VALUE)
                && fromBatch <= known
                && known < untilBatch;
    }
}
