package dev.stichtag.history;

import dev.stichtag.project.contract.RowImage;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.store.StoreReader;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the records of a table that no answer from an instant on needs. Not for the event loop. */
public final class ExpiredVersions {
    private final StoredTable table;
    private final long horizonMicros;
    private final @Nullable Predicate<RowImage> rowExpired;
    private final HistoryRecords records;
    private final VersionOrder ranking;
    private final Timelines timelines;

    /**
     * @param keys those of the page that have something to drop
     * @param busy whether its one key has too many records to read at once
     * @param lastKey null at the end of the table
     */
    public record Page(
            List<String> keys, boolean busy, @Nullable String lastKey) {}

    /**
     * What to drop of one key.
     *
     * @param through see {@link HistoryRewrite#run}
     * @param exactFrom an earlier batch knew the row by a dropped version alone; 0 if none did
     */
    public record Expiry(HistoryRewrite.Edit edit, long through, long exactFrom) {}

    /** @param rowExpired whether a row goes whole; null if none does */
    public ExpiredVersions(
            StoreReader sql, StoredTable table, long horizonMicros, @Nullable Predicate<RowImage> rowExpired) {
        this.table = table;
        this.horizonMicros = horizonMicros;
        this.rowExpired = rowExpired;
        records = new HistoryRecords(sql, table);
        ranking = sql.await(VersionOrder.load(sql, table));
        timelines = new Timelines(table.contract(), ranking, records::ancestorOf);
    }

    public Page pageAfter(@Nullable String key) {
        HistoryRecords.Page page = records.sql.await(records.pageAfter(key));
        String busy = page.busy();
        return new Page(
                List.copyOf((busy == null ? of(page.keys(), true) : of(List.of(busy), true)).keySet()),
                busy != null,
                page.lastKey());
    }

    /** By key, for those that have something to drop. */
    public Map<String, Expiry> of(List<String> keys, boolean busy) {
        if (!busy) {
            return of(records.sql.await(records.all(keys)), true);
        }
        Map<String, List<Version>> near = new HashMap<>();
        List<TimeOrder> horizon = List.of(TimeOrder.after(horizonMicros));
        for (String key : keys) {
            near.put(key, records.sql.await(Excerpt.knownAt(records, ranking, key, Version.PENDING, horizon, false)));
        }
        return of(near, false);
    }

    private Map<String, Expiry> of(Map<String, List<Version>> histories, boolean whole) {
        Map<String, Expiry> expiries = new LinkedHashMap<>();
        histories.forEach((key, versions) -> expiries.computeIfAbsent(
                key,
                same -> whole && hasExpiredWhole(versions)
                        ? new Expiry((change, seq) -> null, Version.PENDING, 0)
                        : expiry(versions, whole)));
        return expiries;
    }

    /** A version without values has only the time of its commit. */
    private boolean hasExpiredWhole(List<Version> versions) {
        List<Change> rows = versions.stream()
                .map(Version::change)
                .filter(change -> !change.op().removes() && !change.isErasedWhole())
                .toList();
        return rowExpired != null
                && (rows.isEmpty()
                        ? versions.stream().allMatch(version -> version.change().eventMicros() <= horizonMicros)
                        : rows.stream().allMatch(change -> rowExpired.test(RowImage.of(table.contract(), change))));
    }

    private @Nullable Expiry expiry(List<Version> versions, boolean whole) {
        if (versions.stream().allMatch(version -> version.change().eventMicros() > horizonMicros)
                || (versions.size() == 1
                        && ranking.truncates().isEmpty()
                        && holdsNoRowBefore(versions.get(0).change()))) {
            return null;
        }
        List<Step> steps = timelines.steps(versions, Version.PENDING);
        int later = VersionOrder.firstWhere(steps, step -> step.atMicros() > horizonMicros);
        if (later == 0) {
            return null;
        }
        Step base = steps.get(later - 1);
        List<Version> ranked = ranking.rank(versions);
        List<Version> ended = ranked.subList(0, ranked.indexOf(base.version())).stream()
                .filter(version -> version.change().op() != Op.TRUNCATE)
                .toList();
        HistoryRewrite.Edit edit = edit(versions, ended, base, whole);
        List<Version> kept = versions.stream()
                .flatMap(old ->
                        Stream.ofNullable(edit.apply(old.change(), old.seq())).map(old::with))
                .toList();
        // Rows of several shards under one key may all be needed.
        if (kept.equals(versions) || !rowsFrom(steps).equals(rowsFrom(timelines.steps(kept, Version.PENDING)))) {
            return null;
        }
        long first = ended.stream()
                .filter(version -> !version.change().isErasedWhole())
                .mapToLong(Version::number)
                .min()
                .orElse(Version.PENDING);
        return new Expiry(
                edit,
                whole || base.after() == null
                        ? Version.PENDING
                        : lastConcerned(base, steps.subList(later, steps.size())),
                first < base.version().number() ? base.version().number() : 0);
    }

    private static boolean holdsNoRowBefore(Change change) {
        return change.evidence().before() == null;
    }

    /** The version at the horizon stays, with all its own values and none of the row before. So does the first record's rank. */
    private HistoryRewrite.Edit edit(List<Version> versions, List<Version> ended, Step base, boolean whole) {
        Set<Integer> read = versions.stream().map(Version::seq).collect(Collectors.toSet());
        Set<Integer> dropped = ended.stream().map(Version::seq).collect(Collectors.toSet());
        boolean all = whole && dropped.size() == versions.size();
        return (change, seq) -> {
            if (read.contains(seq) ? dropped.contains(seq) : change.eventMicros() <= horizonMicros) {
                return seq == 1 && !all ? change.erasedWhole() : null;
            }
            if (seq != base.version().stepSeq() || change.isErasedWhole()) {
                return change;
            }
            RowImage row = base.after();
            Change own = row == null ? change : row.completing(change, column -> true);
            return own.with(own.values(), own.unavailable(), null);
        };
    }

    /** What the row is at the horizon, and after each later step. */
    private List<Optional<RowImage>> rowsFrom(List<Step> steps) {
        int later = VersionOrder.firstWhere(steps, step -> step.atMicros() > horizonMicros);
        return Stream.concat(
                        Stream.of(Optional.ofNullable(
                                later == 0 ? null : steps.get(later - 1).after())),
                        steps.subList(later, steps.size()).stream().map(step -> Optional.ofNullable(step.after())))
                .toList();
    }

    /** Deltas that a busy row got after its version at the horizon, its next one and all that rank below, stay as they are. */
    private long lastConcerned(Step base, List<Step> later) {
        long below = records.sql
                .row("""
                SELECT (SELECT number FROM batch WHERE id = batch_id) FROM %s WHERE key = $1 AND event_us <= $2 ORDER BY seq DESC LIMIT 1""".formatted(records.history), base.version().change().key(), horizonMicros)
                .getLong(0);
        return later.isEmpty() || !ranking.batches().isEmpty()
                ? Version.PENDING
                : Math.max(
                        below,
                        Math.max(base.version().number(), later.get(0).version().number()));
    }
}
