package dev.stichtag.feature.window;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.history.TableChange;
import dev.stichtag.store.Batch;
import dev.stichtag.store.BulkRows;
import dev.stichtag.value.Keys;
import io.vertx.sqlclient.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Works out what happened to closed windows since their last entry.
 *
 * <p>A delta is late if its batch came after the closing, or its commit after the grace. Late deltas are taken batch by
 * batch, and within a batch commit by commit; those of a batch that are older than a commit already taken go together,
 * since only together do they leave each row in one state. A step that does not alter the value is no entry.
 */
record WindowRevisions(Batch batch, Evaluator evaluator, WindowSeries series) {

    private record Point(long known, long visibleMicros) implements Comparable<Point> {
        @Override
        public int compareTo(Point other) {
            return known != other.known
                    ? Long.compare(known, other.known)
                    : Long.compare(visibleMicros, other.visibleMicros);
        }
    }

    private record Candidate(ClosedWindow window, Point point, Set<TableChange> causes) {}

    private record Outcome(@Nullable String value, @Nullable String failure) {}

    /** Appends the entries that the batches up to {@code known} call for, and returns them. */
    List<WindowEntry> record(List<ClosedWindow> windows, long known) {
        Map<ClosedWindow, WindowEntry> last = lastEntries(windows);
        Map<ClosedWindow, SortedMap<LateMoves.Late, Boolean>> late =
                new LateMoves(series, evaluator.open(known), known).of(windows);
        List<Candidate> candidates = new ArrayList<>();
        for (ClosedWindow window : windows) {
            WindowEntry newest = last.get(window);
            steps(window, late.getOrDefault(window, Collections.emptySortedMap()))
                    .forEach((point, causes) -> {
                        if (newest == null || point.compareTo(new Point(newest.known(), newest.visibleMicros())) > 0) {
                            candidates.add(new Candidate(window, point, causes));
                        }
                    });
        }
        List<Outcome> outcomes = evaluate(candidates);
        Set<ClosedWindow> neverFilled = neverFilled(candidates, outcomes);
        List<WindowEntry> entries = new ArrayList<>();
        for (int i = 0; i < candidates.size(); i++) {
            Candidate candidate = candidates.get(i);
            Outcome outcome = outcomes.get(i);
            WindowEntry before = last.get(candidate.window);
            if (before == null
                    ? !neverFilled.contains(candidate.window)
                    : !outcome.equals(new Outcome(before.value(), before.failure()))) {
                WindowEntry entry = new WindowEntry(
                        candidate.window,
                        before == null ? 1 : before.number() + 1,
                        candidate.point.known,
                        candidate.point.visibleMicros,
                        outcome.value,
                        outcome.failure,
                        List.copyOf(candidate.causes));
                entries.add(entry);
                last.put(candidate.window, entry);
            }
        }
        insert(entries);
        return entries;
    }
    /** A change whose step is only rewritten, because an older one arrived before it, is not to blame. */
    private static SortedMap<Point, Set<TableChange>> steps(
            ClosedWindow window, SortedMap<LateMoves.Late, Boolean> rewritten) {
        SortedMap<Point, Set<TableChange>> steps =
                new TreeMap<>(Map.of(new Point(window.closedBy(), window.closesMicros()), Set.of()));
        Set<Long> withNews = rewritten.entrySet().stream()
                .filter(each -> !each.getValue())
                .map(each -> each.getKey().number())
                .collect(Collectors.toSet());
        long visible = window.closesMicros();
        for (LateMoves.Late late : rewritten.keySet().stream()
                .sorted(Comparator.comparingLong((LateMoves.Late each) -> Math.max(each.number(), window.closedBy()))
                        .thenComparingLong(LateMoves.Late::atMicros)
                        .thenComparing(each -> each.change().id().key(), Keys::compare)
                        .thenComparingInt(each -> each.change().id().seq()))
                .toList()) {
            visible = Math.max(visible, late.atMicros());
            Set<TableChange> causes = steps.computeIfAbsent(
                    new Point(Math.max(late.number(), window.closedBy()), visible), point -> new LinkedHashSet<>());
            if (!requireNonNull(rewritten.get(late)) || !withNews.contains(late.number())) {
                causes.add(late.change());
            }
        }
        return steps;
    }

    private Map<ClosedWindow, WindowEntry> lastEntries(List<ClosedWindow> windows) {
        Map<ClosedWindow, WindowEntry> last = new HashMap<>();
        List<Row> rows = new BulkRows<>(
                        IntStream.range(0, windows.size()).boxed().toList(), series.id())
                .integer("$i", i -> i)
                .text("$who", i -> windows.get(i).entity())
                .bigint("$start", i -> windows.get(i).startMicros())
                .run(batch, """
                SELECT r."$i", e.entry, e.known, e.visible_us, e.value, e.failure FROM <rows>, LATERAL (
                    SELECT * FROM window_entry WHERE series_id = $1 AND entity = r."$who" AND start_us = r."$start" ORDER BY entry DESC LIMIT 1) e""");
        for (Row row : rows) {
            ClosedWindow window = windows.get(row.getInteger(0));
            last.put(
                    window,
                    new WindowEntry(
                            window,
                            row.getInteger(1),
                            row.getLong(2),
                            row.getLong(3),
                            row.getString(4),
                            row.getString(5),
                            List.of()));
        }
        return last;
    }

    /** An expression that fails for one window does not keep the others open. */
    private List<Outcome> evaluate(List<Candidate> candidates) {
        return series
                .evaluate(
                        evaluator,
                        candidates,
                        each -> FeatureQuery.ofWindow(
                                each.window.entity(),
                                each.window.startMicros(),
                                each.point.visibleMicros,
                                each.point.known))
                .stream()
                .map(result ->
                        new Outcome(result.values().get(0), result.failures().isEmpty() ? null : WindowEntry.FAILED))
                .toList();
    }

    /** With lookups, a window is also due for entities that its rows never belonged to. Those get no entry. */
    private Set<ClosedWindow> neverFilled(List<Candidate> candidates, List<Outcome> outcomes) {
        if (candidates.isEmpty() || !series.view().joins().namesEntity()) {
            return Set.of();
        }
        Outcome empty = evaluate(
                        List.of(new Candidate(candidates.get(0).window, new Point(0, Long.MIN_VALUE), Set.of())))
                .get(0);
        Set<ClosedWindow> windows =
                candidates.stream().map(Candidate::window).collect(Collectors.toCollection(HashSet::new));
        IntStream.range(0, candidates.size())
                .filter(i -> !outcomes.get(i).equals(empty))
                .forEach(i -> windows.remove(candidates.get(i).window));
        return windows;
    }

    private void insert(List<WindowEntry> entries) {
        new BulkRows<>(entries, batch.id(), series.id())
                .bigint("start_us", entry -> entry.window().startMicros())
                .bigint("end_us", entry -> entry.window().endMicros())
                .bigint("known", WindowEntry::known)
                .bigint("visible_us", WindowEntry::visibleMicros)
                .integer("entry", WindowEntry::number)
                .text("entity", entry -> entry.window().entity())
                .text("value", WindowEntry::value)
                .text("causes", entry -> WindowEntry.toText(series.view(), entry.causes()))
                .text("failure", WindowEntry::failure)
                .run(batch, """
                        INSERT INTO window_entry (batch_id, series_id, start_us, end_us, known, visible_us, entry, entity, value, causes, failure)
                        SELECT $1, $2, * FROM <rows>""");
    }
}
