package dev.stichtag.history.watermark;

import dev.stichtag.project.Source;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Micros;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * How far a source's watermark may be behind the clock. The limit is on record by batch, like the watermark, so a receipt
 * is as stale as its answer was.
 */
public final class Staleness {
    private static final Duration DEFAULT_LIMIT = Duration.ofMinutes(5);

    private Staleness() {}

    /** The SQL for the last instant at which a source is not stale, as known at a batch; null without a limit. */
    public static String freshThrough(String sourceId, String number) {
        return """
                (SELECT coalesce((SELECT sw.watermark_us FROM watermark sw WHERE sw.source_id = %1$s AND sw.number <= %2$s ORDER BY sw.number DESC LIMIT 1), sl.stored_us) + sl.limit_us
                 FROM staleness_limit sl WHERE sl.source_id = %1$s AND sl.number <= %2$s ORDER BY sl.number DESC LIMIT 1)""".formatted(sourceId, number);
    }

    static void record(StoreWriter store, int sourceId, Source source, Feed feed) {
        Duration limit = Objects.requireNonNullElseGet(source.staleAfter(), () -> defaultLimit(source, feed));
        Long limitMicros = limit.isZero() ? null : Micros.of(limit);
        if (!Objects.equals(limitMicros, recorded(store, sourceId))) {
            store.batch(batch -> batch.rows(
                    "INSERT INTO staleness_limit VALUES ($1, $2, $3, $4)",
                    sourceId,
                    batch.number(),
                    batch.stamp().storedMicros(),
                    limitMicros));
        }
    }

    /** A sender may push a day at a time, or replay last year, so its silence means nothing unless the user says so. */
    private static Duration defaultLimit(Source source, Feed feed) {
        return switch (feed) {
            case KAFKA, CAPTURE -> DEFAULT_LIMIT.plus(source.settle());
            case POLL ->
                DEFAULT_LIMIT.plus(Objects.requireNonNull(source.polling()).every());
            case PUSH -> Duration.ZERO;
        };
    }

    private static @Nullable Long recorded(StoreWriter store, int sourceId) {
        return store.row(
                        "SELECT (SELECT limit_us FROM staleness_limit WHERE source_id = $1 ORDER BY number DESC LIMIT 1)",
                        sourceId)
                .getLong(0);
    }
}
