package dev.stichtag.history;

import static java.util.Objects.requireNonNull;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.LogPosition;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.source.debezium.RowEvidence;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.Workers;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The records of one key that lie near some places in its history, so that a row with a million versions takes little
 * memory. Of the others, the store gives only their extremes.
 */
final class Excerpt {
    /** A key's first records are not in the indexes by time and by position. */
    private static final int UNINDEXED = 64;

    private static final String INDEXED = "key = $1 AND (seq > " + UNINDEXED + ") IS TRUE AND seq + 0 <= $2";
    private static final String ORDER = "time_order(event_us, position)";
    private static final String LOGGED = "(CASE WHEN origin = 'l' THEN position END)";

    /** So many records below a place, and then so many and twice as many above it. */
    private static final String NEIGHBOURS = """
            SELECT (SELECT %2$s FROM %1$s WHERE %3$s AND %2$s < $3 ORDER BY 1 DESC OFFSET $5 LIMIT 1) AS below,
                (SELECT %2$s FROM %1$s WHERE %3$s AND %2$s > $4 ORDER BY 1 OFFSET $5 LIMIT 1) AS covered,
                (SELECT %2$s FROM %1$s WHERE %3$s AND %2$s > $4 ORDER BY 1 OFFSET 2 * $5 LIMIT 1) AS above""";

    /**
     * For each gap, the extremes of each kind of record in it. Above the last range, the first record, the lowest position and the
     * observations are all that matters, and indexes find those without reading the rest.
     */
    private static final String EXTREMES = """
            SELECT gap, op::text, origin::text, layout_id, min(event_us) AS first_us, max(event_us) AS last_us,
                min(ingestion_us) AS first_seen_us, max(ingestion_us) AS last_seen_us, min(place) AS lowest, max(place) AS highest,
                max(place || transaction) FILTER (WHERE op = 'c') AS last_create
            FROM (
                SELECT gap, op, origin, layout_id, event_us, event_us + delay_us::bigint AS ingestion_us, transaction,
                    encode(position, 'hex') COLLATE "C" AS place
                FROM (
                    SELECT g.i::int - 1 AS gap, h.* FROM unnest($3::bytea[], $4::bytea[]) WITH ORDINALITY g (low, high, i),
                        LATERAL (SELECT * FROM %1$s WHERE %3$s AND %2$s >= low AND %2$s < high OFFSET 0) h
                    UNION ALL
                    (SELECT cardinality($3), * FROM %1$s WHERE $6 AND %3$s AND %4$s IS NOT NULL AND %2$s || '' >= $5
                     AND width_bucket(event_us, $7::bigint[]) = $8 ORDER BY %4$s LIMIT 1)
                    UNION ALL
                    (SELECT cardinality($3), * FROM %1$s WHERE $6 AND %3$s AND %2$s >= $5 ORDER BY %2$s LIMIT 1)
                    UNION ALL
                    SELECT cardinality($3), * FROM %1$s WHERE $6 AND %3$s AND %4$s IS NULL AND %2$s || '' >= $5) h
                OFFSET 0) h
            GROUP BY gap, op, origin, layout_id, width_bucket(event_us, $7)""";

    private final HistoryRecords records;
    private final VersionOrder ranking;
    private final Focus focus;
    /** Where each range starts and ends, in turns. */
    private final List<TimeOrder> edges = new ArrayList<>();

    private List<Version> versions = List.of();

    /**
     * What is wanted of a key.
     *
     * @param throughSeq later records are left out
     * @param between whether all that lies between the places is wanted too
     */
    record Focus(String key, int throughSeq, List<TimeOrder> places, boolean between) {}

    private Excerpt(HistoryRecords records, VersionOrder ranking, Focus focus) {
        this.records = records;
        this.ranking = ranking;
        this.focus = focus;
    }

    /**
     * Reads ever more around the places, until that is enough.
     *
     * @param width how many records on each side to start with
     * @param enough must agree once it has all of them
     */
    static Uni<Void> widen(
            HistoryRecords records,
            VersionOrder ranking,
            Focus focus,
            long width,
            Function<Excerpt, Uni<Boolean>> enough) {
        Excerpt excerpt = new Excerpt(records, ranking, focus);
        return excerpt.load(width)
                .chain(() -> enough.apply(excerpt))
                .chain(done -> done ? Sequence.done() : widen(records, ranking, focus, 8 * width, enough));
    }

    /** The records that give the key's steps at the places. See {@link Pivots}. */
    static Uni<List<Version>> at(
            HistoryRecords records,
            VersionOrder ranking,
            Focus focus,
            List<Change> arriving,
            Predicate<Change> selfContained) {
        List<Version> found = new ArrayList<>();
        return widen(
                        records,
                        ranking,
                        focus,
                        8,
                        excerpt -> excerpt.pivots(arriving, selfContained).map(pivots -> {
                            List<Version> part = pivots.enclosing(focus.places);
                            return part != null && (found.addAll(part) || part.isEmpty());
                        }))
                .replaceWith(found);
    }

    /** The same among the key's records in the batches up to a number, for a caller that reads all values. */
    static Uni<List<Version>> knownAt(
            HistoryRecords records,
            VersionOrder ranking,
            String key,
            long known,
            List<TimeOrder> places,
            boolean between) {
        return records.lastSeq(key, known)
                .chain(seq -> at(records, ranking, new Focus(key, seq, places, between), List.of(), change -> false));
    }

    /** All that it has read, in order of arrival. */
    List<Version> versions() {
        return versions;
    }

    private Uni<Void> load(long width) {
        NavigableSet<TimeOrder> open = new TreeSet<>(focus.places);
        return Sequence.repeat(() -> {
                    TimeOrder last = focus.between ? open.last() : open.first();
                    return records.sql
                            .ask(
                                    NEIGHBOURS.formatted(records.history, ORDER, INDEXED),
                                    focus.key,
                                    focus.throughSeq,
                                    open.first().stored(),
                                    last.stored(),
                                    width)
                            .map(rows -> {
                                addRange(
                                        edge(rows.get(0), "below", TimeOrder.START),
                                        edge(rows.get(0), "above", TimeOrder.END));
                                open.headSet(edge(rows.get(0), "covered", TimeOrder.END), true)
                                        .clear();
                                return !open.isEmpty();
                            });
                })
                .chain(() -> records.list(
                        "(SELECT * FROM %1$s WHERE key = $1 AND seq <= least($2, " + UNINDEXED
                                + ") UNION ALL SELECT h.* FROM unnest($3::bytea[], $4::bytea[]) r (low, high),"
                                + " LATERAL (SELECT * FROM %1$s WHERE " + INDEXED + " AND " + ORDER + " >= low AND "
                                + ORDER + " < high OFFSET 0) h) h",
                        focus.key,
                        focus.throughSeq,
                        everyOther(edges, 0),
                        everyOther(edges, 1)))
                .invoke(found -> versions = found)
                .replaceWithVoid();
    }

    private static TimeOrder edge(Row row, String column, TimeOrder otherwise) {
        return row.getBuffer(column) == null ? otherwise : TimeOrder.of(row.getBuffer(column));
    }

    private void addRange(TimeOrder from, TimeOrder until) {
        if (!edges.isEmpty() && from.compareTo(edges.get(edges.size() - 1)) <= 0) {
            edges.set(edges.size() - 1, until);
        } else {
            edges.addAll(List.of(from, until));
        }
    }

    private static Buffer[] everyOther(List<TimeOrder> places, int first) {
        return IntStream.range(0, places.size() / 2)
                .mapToObj(i -> places.get(2 * i + first).stored())
                .toArray(Buffer[]::new);
    }

    /** @param arriving changes that are not among its records, and rank with them */
    Uni<Pivots> pivots(List<Change> arriving, Predicate<Change> selfContained) {
        List<TimeOrder> gaps =
                Stream.concat(Stream.of(TimeOrder.START), edges.stream()).toList();
        TimeOrder last = edges.get(edges.size() - 1);
        boolean more = !last.equals(TimeOrder.END);
        return records.sql
                .ask(
                        EXTREMES.formatted(records.history, ORDER, INDEXED, LOGGED),
                        focus.key,
                        focus.throughSeq,
                        everyOther(gaps, 0),
                        everyOther(gaps, 1),
                        last.stored(),
                        more,
                        ranking.epochStarts(),
                        ranking.epochAt(last.eventMicros()))
                .emitOn(Workers.POOL)
                .chain(rows -> Layout.of(records.sql, rows).map(layouts -> {
                    List<Pivots.Item> items = new ArrayList<>();
                    for (Row row : rows) {
                        extremes(row, requireNonNull(layouts.get(row.getLong("layout_id"))))
                                .forEach(change -> items.add(Pivots.Item.omitted(2 * row.getInteger("gap"), change)));
                    }
                    for (Version version : versions) {
                        int section = section(TimeOrder.of(version.change()));
                        items.add(
                                section % 2 == 0
                                        ? Pivots.Item.omitted(section, version.change())
                                        : Pivots.Item.stored(section, version));
                    }
                    Stream.concat(
                                    arriving.stream(),
                                    ranking.truncates().stream().map(Version::change))
                            .forEach(change -> items.add(Pivots.Item.given(section(TimeOrder.of(change)), change)));
                    return new Pivots(ranking, items, this::section, selfContained);
                }));
    }

    /** Even in a gap, and odd in a range. The end belongs to the range that reaches it. */
    private int section(TimeOrder place) {
        int found = Collections.binarySearch(edges, place);
        return found < 0 ? -found - 1 : place.equals(TimeOrder.END) ? found : found + 1;
    }

    /** Two changes that stand for all of a kind: none of them is earlier or lower than the one, or later or higher than the other. */
    private List<Change> extremes(Row row, Layout layout) {
        String create = row.getString("last_create");
        String highest = row.getString("highest");
        BiFunction<String, @Nullable String, Change> end = (which, place) -> new Change(
                focus.key,
                requireNonNull(Op.ofCode(row.getString("op"))),
                Origin.ofCode(row.getString("origin")),
                place == null ? null : LogPosition.ofBytes(HexFormat.of().parseHex(place)),
                row.getLong(which + "_us"),
                row.getLong(which + "_seen_us"),
                create == null ? null : create.substring(highest.length()),
                layout.seen(),
                Map.of(),
                Set.of(),
                new RowEvidence(layout.physicalTable(), null, RowEvidence.NO_OFFSET, null, layout.form()));
        return List.of(end.apply("first", row.getString("lowest")), end.apply("last", highest));
    }
}
