package dev.stichtag.reconcile;

import dev.stichtag.history.StoredTable;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a run has found so far. Its thread writes it, and another reports it. */
final class RunReport {
    private final Map<String, Map<String, Long>> tables = new TreeMap<>();
    private final List<Reconciliation.NotChecked> notChecked = new ArrayList<>();
    private String phase = "starting";
    private long done;
    private @Nullable Long snapshotMicros;
    private @Nullable String problem;

    /** The counts of each table. */
    enum Count {
        SOURCE_ROWS,
        STREAM_ROWS,
        ROW_DIFFERENCES,
        VALUES_COMPARED,
        FEATURE_DIFFERENCES,
        /** Views whose deltas disagreed with history. */
        DERIVED_FAULTS,
        REPAIRED_ROWS,
        /** Rows whose repair waits for force. */
        HELD_ROWS,
        /** Rows beyond the table's horizon that the source no longer has. */
        ARCHIVED_ROWS
    }

    synchronized void phase(String next) {
        phase = next;
        done = 0;
    }

    synchronized void advance(long rows) {
        done += rows;
    }

    synchronized void snapshot(long micros) {
        snapshotMicros = micros;
    }

    synchronized void problem(String text) {
        problem = problem == null ? text : problem + " " + text;
    }

    synchronized void add(StoredTable table, Count count, long amount) {
        counts(table).merge(Words.of(count), amount, Long::sum);
    }

    synchronized void reset(StoredTable table, Count count) {
        counts(table).put(Words.of(count), 0L);
    }

    synchronized long get(StoredTable table, Count count) {
        return counts(table).getOrDefault(Words.of(count), 0L);
    }

    synchronized long total(Count count) {
        return tables.values().stream()
                .mapToLong(counts -> counts.getOrDefault(Words.of(count), 0L))
                .sum();
    }

    synchronized void notChecked(String what, String reason) {
        notChecked.add(new Reconciliation.NotChecked(what, reason));
    }

    private Map<String, Long> counts(StoredTable table) {
        return tables.computeIfAbsent(table.name(), name -> {
            Map<String, Long> zeros = new LinkedHashMap<>();
            Stream.of(Count.values()).forEach(count -> zeros.put(Words.of(count), 0L));
            return zeros;
        });
    }

    synchronized String toJson() {
        return Json.write(new Reconciliation.Findings(
                phase,
                done,
                Micros.instantOrNull(snapshotMicros),
                problem,
                total(Count.ROW_DIFFERENCES),
                total(Count.FEATURE_DIFFERENCES),
                total(Count.DERIVED_FAULTS),
                total(Count.REPAIRED_ROWS),
                tables,
                notChecked));
    }

    synchronized @Nullable String problem() {
        return problem;
    }
}
