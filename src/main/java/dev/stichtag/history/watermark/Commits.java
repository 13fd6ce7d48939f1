package dev.stichtag.history.watermark;

import dev.stichtag.source.debezium.Message;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import java.time.Clock;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;

/** What one batch learns of its sources' commits: the newest commit times, and transaction markers. */
public final class Commits {
    /** A commit dated further ahead than this has a wrong clock, and would close windows that are still open. */
    private static final long TOLERATED_MICROS = 60 * Micros.PER_SECOND;

    private final long limitMicros;
    private final SortedMap<Integer, Long> newest = new TreeMap<>();
    private final Map<Mark, Message.Marker> markers = new LinkedHashMap<>();

    private record Mark(int sourceId, long commitMicros, String transaction, boolean end) {}

    public Commits(Clock clock) {
        limitMicros = Micros.of(clock.instant()) + TOLERATED_MICROS;
    }

    public void saw(int sourceId, long commitMicros) {
        if (commitMicros <= limitMicros) {
            newest.merge(sourceId, commitMicros, Math::max);
        }
    }

    /** @param marker with its counts by the names of our tables */
    public void saw(int sourceId, Message.Marker marker) {
        // Debezium 1.x dates no marker. Those are kept, and lie below every watermark.
        long commitMicros = Objects.requireNonNullElse(marker.commitMicros(), 0L);
        if (commitMicros > 0) {
            saw(sourceId, commitMicros);
        }
        markers.put(new Mark(sourceId, commitMicros, marker.transaction(), marker.end()), marker);
        if (marker.end()) {
            markers.remove(new Mark(sourceId, commitMicros, marker.transaction(), false));
        }
    }

    /** @param streamed whether the records came from Kafka, where the end offsets tell what is still to come */
    public void store(Batch batch, boolean streamed) {
        if (!markers.isEmpty()) {
            new BulkRows<>(List.copyOf(markers.entrySet()), batch.id())
                    .bigint("commit_us", each -> each.getKey().commitMicros)
                    .integer("source_id", each -> each.getKey().sourceId)
                    .flag("ended", each -> each.getKey().end)
                    .text("transaction", each -> each.getKey().transaction)
                    .text(
                            "counts",
                            each -> each.getKey().end
                                    ? Json.write(each.getValue().counts())
                                    : null)
                    .send(
                            batch,
                            "INSERT INTO marker SELECT commit_us, $1, source_id, ended, transaction, counts::jsonb FROM <rows> ON CONFLICT DO NOTHING");
        }
        String statement = "UPDATE source SET %1$s = $2 WHERE id = $1 AND (%1$s IS NULL OR %1$s < $2)"
                .formatted(streamed ? "streamed_us" : "pushed_us");
        newest.forEach((sourceId, commitMicros) -> batch.send(statement, sourceId, commitMicros));
    }
}
