package dev.stichtag.server.console;

import dev.stichtag.history.StoredTable;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Micros;
import io.vertx.sqlclient.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How many changes a table has stored lately, and the gaps between their three times. It comes from the store, so every
 * pod gives the same. Not for the event loop.
 *
 * <p>History has no index by time, which every write would pay for. It only grows, so this reads its last pages. Where
 * those are not all, a short record can have found room in an earlier one, and the figures are estimates.
 */
public record Traffic(StoreReader store, int pages) {
    public static final Duration LONGEST_SPAN = Duration.ofDays(7);

    /** 8 MB, which is some tens of thousands of changes. */
    public static final int PAGES = 1024;

    private static final int BUCKETS = 60;

    /** Buckets count back from now: each is (end − width, end], and the oldest also holds its start. */
    private static final String BUCKETED = """
            WITH tail AS MATERIALIZED (
                SELECT b.stored_us, h.event_us, h.event_us + h.delay_us::bigint AS ingestion_us, h.origin = '%2$s' AS logged
                FROM %1$s h, LATERAL (SELECT stored_us FROM batch WHERE id = h.batch_id OFFSET 0) b
                WHERE h.ctid >= ('(' || $1::bigint || ',0)')::tid AND b.stored_us <= $2),
            span AS (
                SELECT greatest($3::bigint, CASE WHEN $1 > 0 THEN least(min(stored_us), $2 - %3$d) END) AS from_us FROM tail)
            SELECT s.from_us, least(($2 - t.stored_us) * %3$d / ($2 - s.from_us), %3$d - 1) AS age, count(t.stored_us),
                   percentile_disc(ARRAY[0.5, 1]) WITHIN GROUP (ORDER BY ingestion_us - event_us) FILTER (WHERE logged),
                   percentile_disc(ARRAY[0.5, 1]) WITHIN GROUP (ORDER BY stored_us - ingestion_us) FILTER (WHERE logged),
                   percentile_disc(ARRAY[0.5, 1]) WITHIN GROUP (ORDER BY stored_us - event_us) FILTER (WHERE logged)
            FROM span s LEFT JOIN tail t ON t.stored_us >= s.from_us
            GROUP BY 1, 2 ORDER BY 2 DESC""";

    /** @param estimated whether only the last pages of history were read */
    public record TableTraffic(
            String table, Instant start, Instant end, boolean estimated, long changes, List<TrafficBucket> buckets) {}

    public record TrafficBucket(
            Instant start,
            Instant end,
            long changes,
            @Nullable Delay eventToIngestion,
            @Nullable Delay ingestionToStored,
            @Nullable Delay eventToStored) {}

    public record Delay(long medianUs, long maxUs) {}

    /** The span ends now. It is cut short where the pages do not reach back so far. */
    public TableTraffic of(StoredTable table, Duration span) {
        Row size = store.row(
                "SELECT micros(clock_timestamp()), pg_relation_size($1::text::regclass) / current_setting('block_size')::bigint",
                table.history());
        long now = size.getLong(0);
        long firstPage = Math.max(0, size.getLong(1) - pages);
        List<Row> rows = store.rows(
                BUCKETED.formatted(table.history(), Origin.LOG.code(), BUCKETS), firstPage, now, now - Micros.of(span));
        long from = rows.get(0).getLong(0);
        return new TableTraffic(
                table.name(),
                Micros.instant(from),
                Micros.instant(now),
                firstPage > 0,
                rows.stream().mapToLong(row -> row.getLong(2)).sum(),
                rows.stream()
                        .filter(row -> row.getLong(2) > 0)
                        .map(row -> bucket(row, from, now))
                        .toList());
    }

    private static TrafficBucket bucket(Row row, long fromMicros, long nowMicros) {
        long age = row.getLong(1);
        return new TrafficBucket(
                Micros.instant(nowMicros - (nowMicros - fromMicros) * (age + 1) / BUCKETS),
                Micros.instant(nowMicros - (nowMicros - fromMicros) * age / BUCKETS),
                row.getLong(2),
                gap(row.getArrayOfLongs(3)),
                gap(row.getArrayOfLongs(4)),
                gap(row.getArrayOfLongs(5)));
    }

    private static @Nullable Delay gap(Long @Nullable [] micros) {
        return micros == null ? null : new Delay(micros[0], micros[1]);
    }
}
