package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads one table's rows and versions from the records alone, as known at one batch. Lives for one request. */
public final class HistoryReader {
    private static final int KEYS_PER_LOOK = 2000;

    private final StoreReader sql;
    private final StoredTable table;
    private final long known;
    private final HistoryRecords records;
    private final VersionOrder ranking;
    private final Timelines timelines;
    private final HistoryRecords outlines;
    private final LargeRecords large;
    private final KeyHistory histories;

    public HistoryReader(StoreReader sql, StoredTable table, long known) {
        this.sql = sql;
        this.table = table;
        this.known = known;
        records = new HistoryRecords(sql, table);
        ranking = sql.await(VersionOrder.load(sql, table)).knownBy(known);
        timelines = new Timelines(table.contract(), ranking, records::ancestorOf);
        outlines = new HistoryRecords(sql, table, LargeRecords.COLUMNS);
        large = new LargeRecords(table, records, ranking, this::listed);
        histories = new KeyHistory(table, outlines, ranking, timelines, known, large::note);
    }

    /** The last step of each key at the instant. A key with none is absent. */
    public Map<String, Step> stepsAt(List<String> keys, long visibleMicros) {
        return sql.await(
                new CurrentSteps(table, records, ranking, known).at(keys, visibleMicros, (key, versions) -> {}));
    }

    /** The same as {@link LargeRecords}. */
    public Map<String, Step> outlinesAt(List<String> keys, long visibleMicros) {
        return sql.await(new CurrentSteps(table, outlines, ranking, known).at(keys, visibleMicros, large::note));
    }

    /** The first of these outlines that fit on a page, each with the values of its row. */
    public List<Step> pageOfRows(List<Step> steps) {
        return large.page(steps, false, known);
    }

    /** The same with the values of the row before each, too. */
    public List<Step> pageOfChanges(List<Step> steps) {
        return large.page(steps, true, known);
    }

    /**
     * SQL for each {@code key} of a range, with its row at an instant as {@code plain}: its packed values, or '' if it is deleted.
     * That is null unless the newest record of all tells it by itself.
     *
     * @param keys a condition on {@code key}
     * @param layoutIds an array of those in which the values are wanted
     */
    public String plainRows(String keys, String visibleMicros, String knownNumber, String layoutIds) {
        String plain = """
                CASE WHEN %s AND n.top AND NOT n.partial AND (n.origin = 'l' OR n.seq = 1) AND n.event_us <= %s AND %s
                THEN CASE WHEN n.op = 'd' THEN '' WHEN n.layout_id = ANY(%s) THEN n.row_values END END""".formatted(
                        ranking.truncates().isEmpty() ? "n.origin <> 'i'" : "false",
                        visibleMicros,
                        KnownAt.by("n.batch_id", knownNumber),
                        layoutIds);
        // The index is searched only for the keys that have a later record than their first.
        return """
                (SELECT key, CASE WHEN later.key IS NULL THEN plain
                    ELSE (SELECT %1$s FROM %2$s n WHERE n.key = later.key ORDER BY n.seq DESC LIMIT 1) END AS plain
                 FROM (SELECT key, %1$s AS plain FROM %2$s n WHERE %3$s AND seq = 1) earliest
                 FULL JOIN (SELECT DISTINCT key FROM %2$s WHERE %3$s AND seq > 1) later USING (key))""".formatted(plain, table.history(), keys);
    }

    /** The ids of the layouts that have just these slots. */
    public Long[] layoutsOf(List<String> slots) {
        return sql.row("SELECT ARRAY(SELECT id FROM layout WHERE slots = $1)", (Object) slots.toArray(String[]::new))
                .getArrayOfLongs(0);
    }

    /** Outlines of the first rows alive at the instant whose keys follow the given one, in the order of the keys' text. */
    public Map<String, Step> rowsAfter(@Nullable String after, int limit, long visibleMicros) {
        Map<String, Step> rows = new LinkedHashMap<>();
        KeysSinceTruncate lists = new KeysSinceTruncate(table, ranking);
        OptionalInt list = sql.await(lists.listAt(sql, visibleMicros));
        for (int look = limit; rows.size() < limit; look = KEYS_PER_LOOK) {
            List<String> keys = list.isEmpty()
                    ? new RecordScan(sql, table).keysAfter(after, look)
                    : sql.await(lists.keysAfter(sql, list.getAsInt(), after, look));
            Map<String, Step> steps = outlinesAt(keys, visibleMicros);
            for (String key : keys) {
                Step step = steps.get(key);
                if (step != null && step.after() != null && rows.size() < limit) {
                    rows.put(key, step);
                }
            }
            if (keys.size() < look) {
                break;
            }
            after = keys.get(keys.size() - 1);
        }
        return rows;
    }

    /** See {@link KeyHistory#page}. */
    public List<Step> history(String key, @Nullable ChangeId after, int limit, long visibleMicros) {
        return histories.page(key, after, limit, visibleMicros);
    }

    /** The versions of a row that were committed at one instant, as outlines. */
    public List<Step> committedAt(String key, long eventMicros) {
        return histories.committedAt(key, eventMicros);
    }

    /** Outlines of the steps that these records of rows have made. */
    public Map<ChangeId, Step> outlinesOf(Collection<ChangeId> ids) {
        return histories.named(ids);
    }

    private List<Step> listed(List<Version> versions) {
        return histories.of(versions);
    }

    /** The records of one source transaction, in the order of their keys. A truncate has the key of the table. */
    public List<ChangeId> changesOf(String transaction, long skipped, int limit) {
        return sql.list(
                row -> new ChangeId(
                        row.getString(0), row.getString(0).equals(Keys.TABLE) ? -row.getInteger(1) : row.getInteger(1)),
                "SELECT key, seq FROM (SELECT * FROM " + table.history()
                        + " WHERE transaction_group(transaction) = transaction_group($1) AND transaction = $1 OFFSET 0) h WHERE "
                        + KnownAt.by("batch_id", "$2") + " AND NOT " + StoredRecord.ERASED_WHOLE
                        + " ORDER BY key, seq OFFSET $3 LIMIT $4",
                transaction,
                known,
                skipped,
                (long) limit);
    }

    /** Whether {@link #changesOf} leaves an erased one out. */
    public boolean hasErased(String transaction) {
        return sql.row(
                        "SELECT EXISTS (SELECT FROM " + table.history()
                                + " WHERE transaction_group(transaction) = transaction_group($1) AND transaction = $1 AND "
                                + StoredRecord.ERASED_WHOLE + ")",
                        transaction)
                .getBoolean(0);
    }

    /** Those that any row has at the instant. */
    public RowMarks marks(long visibleMicros) {
        return RowMarks.of(sql.row(RowMarks.OF_TABLE, new String[] {Keys.TABLE}, table.id(), visibleMicros, known));
    }

    /** Those of each of these rows. */
    public Map<String, RowMarks> marks(Collection<String> keys, long visibleMicros) {
        return sql.rows(RowMarks.OF_KEYS, keys.toArray(String[]::new), table.id(), visibleMicros, known).stream()
                .collect(Collectors.toMap(row -> row.getString(0), RowMarks::of));
    }

    /** Of these keys, those with a change in the quarantine. */
    public Set<String> quarantined(Collection<String> keys) {
        return new HashSet<>(sql.strings(
                "SELECT k" + RowMarks.FROM_KEYS + " WHERE " + RowMarks.IS_QUARANTINED,
                keys.toArray(String[]::new),
                table.id(),
                Long.MAX_VALUE,
                known));
    }

    /** The steps of each key, from the newest back to at least the last one that an observation saw. */
    public Map<String, List<Step>> timelinesBack(List<String> keys, Change observation) {
        Map<String, List<Step>> steps = new HashMap<>();
        Predicate<Version> seen = version -> version.number() <= known
                && version.change().eventMicros() <= observation.eventMicros()
                && ranking.outranks(observation, version.change());
        BiConsumer<String, List<Version>> walk = (key, versions) -> steps.put(key, timelines.steps(versions, known));
        for (String busy : sql.await(NewestRecords.read(
                records,
                keys,
                newest -> ChangeBounds.anchor(newest, List.of(), ranking, change -> false, seen),
                walk))) {
            Excerpt.Focus focus = new Excerpt.Focus(
                    busy,
                    sql.await(records.lastSeq(busy, known)),
                    List.of(TimeOrder.of(observation), TimeOrder.END),
                    true);
            walk.accept(busy, sql.await(Excerpt.at(records, ranking, focus, List.of(observation), change -> false)));
        }
        return steps;
    }

    /** The last of a key's steps that came before an observation, in the order of the source's log. */
    public @Nullable Step lastSeen(List<Step> steps, Change observation) {
        Step last = null;
        for (Step step : steps) {
            Change change = step.version().change();
            if (change.fromLog() && !ranking.outranks(observation, change)) {
                break;
            }
            last = change.fromLog() || change.ingestionMicros() <= observation.ingestionMicros() ? step : last;
        }
        return last;
    }
}
