package dev.stichtag.history.watermark;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.quarantine.QuarantineImpact;
import dev.stichtag.project.Source;
import dev.stichtag.store.StoreReader;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Moves the watermarks. A source's watermark W says that every change committed at or before W is stored. Each move is
 * a record with a batch number, so a receipt finds the watermark of its time.
 */
public final class Watermarks {
    private static final String NOT_VOUCHED = "nobody has said that all changes up to a later time are pushed";

    private final StoreWriter store;
    private final StoredCatalog catalog;
    private final StoredOffsets offsets;
    private final OffsetGaps gaps;
    private final Map<String, EndOffsetSampler> samplers = new HashMap<>();

    /** @param holding why the watermark is not further, in words */
    public record State(
            @Nullable Instant watermark,
            @Nullable Instant newestCommit,
            @Nullable String holding,
            boolean stale) {}

    private record Bound(@Nullable Long micros, String reason) {}

    /** @param log null without Kafka */
    public Watermarks(
            StoreWriter store,
            StoredCatalog catalog,
            Collection<Source> sources,
            @Nullable Topics log,
            StoredOffsets offsets) {
        this.store = store;
        this.catalog = catalog;
        this.offsets = offsets;
        gaps = new OffsetGaps(store, catalog, sources);
        if (log != null) {
            sources.forEach(source -> samplers.put(source.name(), new EndOffsetSampler(source, log, offsets)));
        }
        sources.forEach(source -> Staleness.record(store, catalog.sourceId(source.name()), source, feed(source)));
    }

    public OffsetGaps gaps() {
        return gaps;
    }

    /** The SQL for a table's watermark in a row of {@code watermark}. */
    public static String ofTable(String row, String tableId) {
        return "CASE WHEN %1$s.held ? (%2$s)::text THEN (%1$s.held ->> (%2$s)::text)::bigint ELSE %1$s.watermark_us END"
                .formatted(row, tableId);
    }

    /** The SQL for the number of the batch at which a table's watermark reached an instant; null if it has not. */
    public static String reached(StoredTable table, String micros) {
        return "(SELECT wm.number FROM watermark wm WHERE wm.source_id = %d AND wm.watermark_us >= %2$s AND %3$s >= %2$s ORDER BY wm.watermark_us, wm.number LIMIT 1)"
                .formatted(table.sourceId(), micros, ofTable("wm", Integer.toString(table.id())));
    }

    /** Moves a source's watermark as far as is safe now. For one thread. */
    public void advance(Source source) {
        Feed feed = feed(source);
        Staleness.record(store, catalog.sourceId(source.name()), source, feed);
        Bound bound = switch (feed) {
            case KAFKA -> settled(source, consumed(source));
            case CAPTURE -> captured(source);
            case POLL -> polled(source);
            case PUSH -> settled(source, pushed(source));
        };
        move(source, bound, null);
    }

    /** Drops the transaction markers that a source's watermark has passed. */
    public void pruneMarkers(Source source) {
        Instant watermark = state(source).watermark();
        if (watermark != null) {
            TransactionMarkers.prune(store, catalog.sourceId(source.name()), Micros.of(watermark));
        }
    }

    /** Beside Kafka, a source counts as pushed once it has changes in the store, and until it has a topic. */
    private Feed feed(Source source) {
        if (source.polling() != null) {
            return Feed.POLL;
        }
        if (source.captured()) {
            return Feed.CAPTURE;
        }
        if (!samplers.containsKey(source.name())) {
            return Feed.PUSH;
        }
        boolean onlyPushed = rowOf(
                        source,
                        "SELECT streamed_us IS NULL AND EXISTS (SELECT FROM history_start WHERE source_id = $1) FROM source WHERE id = $1")
                .getBoolean(0);
        return onlyPushed
                        && offsets.stored().keySet().stream()
                                .noneMatch(partition -> partition.topic().matches(source.topicPattern()))
                ? Feed.PUSH
                : Feed.KAFKA;
    }

    private Bound consumed(Source source) {
        Long streamed =
                rowOf(source, "SELECT streamed_us FROM source WHERE id = $1").getLong(0);
        if (streamed == null) {
            return new Bound(
                    null,
                    "no commit has been streamed yet; a snapshot comes first, and a quiet source needs heartbeat.action.query");
        }
        EndOffsetSampler sampler = requireNonNull(samplers.get(source.name()));
        sampler.sample(streamed);
        return new Bound(
                sampler.completeMicros(),
                Objects.requireNonNullElse(
                        sampler.obstacle(),
                        "no later commit has arrived; check the connector, and give a quiet source heartbeat.action.query"));
    }

    private Bound captured(Source source) {
        Row row = rowOf(
                source,
                "SELECT streamed_us, position IS NULL, coalesce(lost, problem) FROM source LEFT JOIN capture ON source_id = id WHERE id = $1");
        return new Bound(
                row.getLong(0) == null ? null : row.getLong(0) - Micros.of(source.settle()),
                Objects.requireNonNullElse(
                        row.getString(2),
                        row.getBoolean(1) ? "the snapshot is not whole yet" : "no later commit has been read"));
    }

    /** The poller moves it, by {@link #readThrough}. */
    private Bound polled(Source source) {
        return new Bound(null, PollProgress.holding(store, catalog.tablesOf(source.name())));
    }

    private Bound pushed(Source source) {
        Long pushed =
                rowOf(source, "SELECT pushed_us FROM source WHERE id = $1").getLong(0);
        return source.pushedInOrder() && pushed != null
                ? new Bound(pushed, "no later commit has been pushed")
                : new Bound(null, NOT_VOUCHED + "; see POST /v1/sources/" + source.name() + "/watermark");
    }

    /** Steps back from the newest commit time to one before which no other can still turn up. */
    private Bound settled(Source source, Bound newest) {
        Bound bound = newest;
        // A change can overtake its BEGIN marker, which is on another partition.
        Long newestMarker = rowOf(
                        source, "SELECT max(commit_us) FROM marker WHERE source_id = $1 AND commit_us <= micros(now())")
                .getLong(0);
        long settle = Micros.of(source.settle());
        if (bound.micros != null
                && source.awaitMarkers()
                && newestMarker != null
                && newestMarker > 0
                && newestMarker + 999 < bound.micros) {
            bound = new Bound(
                    newestMarker,
                    "changes arrive without transaction markers; if the connector no longer sends them, set watermark.markers to false");
        }
        return new Bound(bound.micros == null ? null : bound.micros - settle, bound.reason);
    }

    /**
     * Takes a sender's word that it has pushed every change up to an instant, or up to the newest commit stored.
     *
     * @param forced an operator's reason to pass gaps, transactions that their markers show to be incomplete, and
     *     what we have yet to read ourselves
     */
    public State vouch(Source source, @Nullable Long throughMicros, @Nullable String forced) {
        Feed feed = feed(source);
        if (forced == null && feed != Feed.PUSH) {
            throw UserError.conflict(
                    "source_not_pushed",
                    "a source whose changes are pushed",
                    source + ", which stichtag "
                            + (feed == Feed.POLL ? "polls" : feed == Feed.CAPTURE ? "captures" : "reads from Kafka")
                            + " itself",
                    "Its watermark moves as it is read, and 'stichtag status' says what holds it. To pass changes that are lost for good, force it with a reason.");
        }
        Row row = rowOf(source, """
                SELECT micros(clock_timestamp()), greatest(streamed_us, pushed_us, (SELECT max(start_us) FROM history_start WHERE source_id = $1 AND observed))
                FROM source WHERE id = $1""");
        Long through = throughMicros == null ? row.getLong(1) : throughMicros;
        if (through == null || (throughMicros != null && throughMicros > row.getLong(0))) {
            throw UserError.invalid(
                    "invalid_watermark",
                    "an instant that has passed",
                    through == null ? "none, and no commit in the store" : Micros.text(through),
                    "Give the time up to which every change has been pushed, as 'through'.");
        }
        moveThrough(source, new Bound(through, feed == Feed.PUSH ? NOT_VOUCHED : "it was forced this far"), forced);
        return state(source);
    }

    /** All that a polled or captured source held at this instant has been read. */
    public void readThrough(Source source, long micros) {
        moveThrough(source, new Bound(micros, (source.captured() ? captured(source) : polled(source)).reason), null);
    }

    private void moveThrough(Source source, Bound bound, @Nullable String forced) {
        store.batch(batch -> batch.rows(
                "UPDATE source SET vouched_us = greatest(vouched_us, $2) WHERE id = $1",
                catalog.sourceId(source.name()),
                bound.micros));
        move(source, bound, forced);
    }

    /** Whether all that will ever arrive of the commits up to an instant has arrived. A lost change does not count against it. */
    public boolean hasReached(Source source, long micros) {
        return store.row(
                        "SELECT coalesce(reached_us >= $2, false) FROM source WHERE id = $1",
                        catalog.sourceId(source.name()),
                        micros)
                .getBoolean(0);
    }

    public State state(Source source) {
        Row row = rowOf(source, """
                SELECT (SELECT watermark_us FROM watermark WHERE source_id = $1 ORDER BY number DESC LIMIT 1), greatest(streamed_us, pushed_us), holding,
                       (%s < micros(now())) IS TRUE
                FROM source WHERE id = $1""".formatted(Staleness.freshThrough("$1", Long.toString(Long.MAX_VALUE))));
        return new State(
                Micros.instantOrNull(row.getLong(0)),
                Micros.instantOrNull(row.getLong(1)),
                row.getString(2),
                row.getBoolean(3));
    }

    /** @param statement takes the source's id */
    private Row rowOf(Source source, String statement) {
        return store.row(statement, catalog.sourceId(source.name()));
    }

    private void move(Source source, Bound offered, @Nullable String forced) {
        int sourceId = catalog.sourceId(source.name());
        store.inBatch(batch -> {
            batch.lock("watermark " + sourceId);
            Row row = batch.row("""
                    SELECT w.watermark_us, w.held::text, s.vouched_us, micros(clock_timestamp()), s.holding,
                           (SELECT lost FROM capture WHERE source_id = $1) FROM source s
                    LEFT JOIN LATERAL (SELECT * FROM watermark WHERE source_id = s.id ORDER BY number DESC LIMIT 1) w ON true WHERE s.id = $1""", sourceId);
            Long current = row.getLong(0);
            Long target = forced == null ? later(offered.micros, row.getLong(2)) : offered.micros;
            Bound bound = new Bound(target == null ? null : Math.min(target, row.getLong(3)), offered.reason);
            Long reached = bound.micros;
            String gap = forced == null ? OffsetGaps.holding(batch, sourceId, current) : null;
            if (gap != null) {
                bound = new Bound(
                        null,
                        source.captured() && row.getString(5) != null
                                ? row.getString(5) + "; run 'stichtag capture snapshot " + source + "'"
                                : gap);
            } else if (source.awaitMarkers() && forced == null) {
                bound = wholeTransactions(batch, source, current, bound);
            }
            // Only now, since writers need this row too, and checking a backlog of markers takes time.
            batch.rows(
                    "UPDATE source SET reached_us = $2 WHERE id = $1 AND $2 > coalesce(reached_us, 0)",
                    sourceId,
                    reached);
            if (!bound.reason.equals(row.getString(4))) {
                batch.rows("UPDATE source SET holding = $2 WHERE id = $1", sourceId, bound.reason);
            }
            Long next = later(current, bound.micros);
            if (next != null) {
                Map<String, @Nullable Object> heldBefore =
                        row.getString(1) == null ? Map.of() : Json.parseObject(row.getString(1));
                Map<String, @Nullable Object> held = held(batch, sourceId, next, current, heldBefore);
                if (!next.equals(current) || !held.equals(heldBefore)) {
                    batch.rows(
                            "INSERT INTO watermark VALUES ($1, $2, $3, $4::text::jsonb, $5)",
                            sourceId,
                            batch.number(),
                            next,
                            held.isEmpty() ? null : Json.write(held),
                            forced);
                }
            }
        });
    }

    /** Stepping back before one transaction can cut into another, where a source dates each statement by itself. */
    private Bound wholeTransactions(StoreReader sql, Source source, @Nullable Long current, Bound offered) {
        long after = current == null ? 0 : current;
        if (offered.micros == null || offered.micros <= after) {
            return offered;
        }
        int sourceId = catalog.sourceId(source.name());
        // Debezium ends a transaction of SQL Server when it meets the next one, and dates the END with that.
        boolean endsAreLate = source.wire().dialect() == Dialect.SQLSERVER;
        TransactionMarkers.Incomplete incomplete = TransactionMarkers.firstIncomplete(
                sql, sourceId, catalog.tablesOf(source.name()), after, offered.micros, endsAreLate);
        if (incomplete == null) {
            return offered;
        }
        long before = incomplete.commitMicros() - 1;
        long between = endsAreLate ? before : TransactionMarkers.lastBetweenTransactions(sql, sourceId, after, before);
        return new Bound(
                between,
                incomplete.reason()
                        + (between < before ? ", and the transactions before it overlap each other in time" : ""));
    }

    /** A broken table stays just before its first change in the quarantine, or where it was if that is later. */
    private static Map<String, @Nullable Object> held(
            StoreReader sql,
            int sourceId,
            long next,
            @Nullable Long current,
            Map<String, @Nullable Object> heldBefore) {
        Map<String, @Nullable Object> held = new TreeMap<>();
        for (Row row : sql.rows("""
                SELECT t.id::text, (SELECT min(event_us) FROM doubt WHERE scope = -t.id AND entity = $2 AND closed_by = 0)
                FROM source_table t WHERE t.source_id = $1""", sourceId, QuarantineImpact.BROKEN)) {
            if (row.getLong(1) != null) {
                long hold = requireNonNull(
                        later(row.getLong(1) - 1, (Long) heldBefore.getOrDefault(row.getString(0), current)));
                if (hold < next) {
                    held.put(row.getString(0), hold);
                }
            }
        }
        return held;
    }

    private static @Nullable Long later(@Nullable Long left, @Nullable Long right) {
        return left == null ? right : right == null ? left : Long.valueOf(Math.max(left, right));
    }
}
