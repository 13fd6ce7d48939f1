package dev.stichtag.feature.window;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.Fetcher;
import dev.stichtag.feature.engine.LookupPlan;
import dev.stichtag.feature.engine.Owners;
import dev.stichtag.feature.engine.PossibleJoins;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.history.EntityIndex;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.TableChange;
import dev.stichtag.value.Keys;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Finds what has happened to closed windows after their closing. Not for the event loop. */
final class LateMoves {

    private final FeaturePlan plan;
    private final Fetcher fetcher;
    private final long known;
    private final boolean joined;

    /** One change's step, as one batch wrote it. */
    record Late(long number, long atMicros, TableChange change) {
        static final Comparator<Late> ORDER = Comparator.comparingLong(Late::number)
                .thenComparingLong(Late::atMicros)
                .thenComparing(late -> late.change.id().key(), Keys::compare)
                .thenComparingInt(late -> late.change.id().seq())
                .thenComparingInt(late -> late.change.table().id());
    }

    private record Found(ClosedWindow window, Late late, boolean retracts) {}

    private record OfChunk(List<Found> found, Set<Map.Entry<LookupPlan.Sought, ClosedWindow>> sought) {}

    LateMoves(WindowSeries series, Fetcher fetcher, long known) {
        this.fetcher = fetcher;
        this.known = known;
        plan = series.plan();
        joined = series.hasLookups();
    }

    /** For each window its late steps in their order, each with whether the batch only rewrote it. */
    Map<ClosedWindow, SortedMap<Late, Boolean>> of(List<ClosedWindow> windows) {
        Map<String, NavigableMap<Long, ClosedWindow>> byEntity = new HashMap<>();
        windows.forEach(window -> byEntity.computeIfAbsent(window.entity(), none -> new TreeMap<>())
                .put(window.startMicros(), window));
        List<TimelineKey> owners = Owners.timelinesOf(plan, byEntity.keySet(), known, fetcher);
        long firstClosing =
                windows.stream().mapToLong(ClosedWindow::closesMicros).min().orElseThrow();
        long firstBatch =
                windows.stream().mapToLong(ClosedWindow::closedBy).min().orElseThrow();
        Map<ClosedWindow, SortedMap<Late, Boolean>> late = new HashMap<>();
        Consumer<List<Found>> sink =
                all -> all.forEach(found -> late.computeIfAbsent(found.window, none -> new TreeMap<>(Late.ORDER))
                        .merge(found.late, found.retracts, Boolean::logicalOr));
        Map<TimelineKey, Map<ClosedWindow, LookupPlan.Sought>> lookedUp = new HashMap<>();
        fetcher.forEachChunk(
                owners,
                leaf -> joined || !leaf.isWholeAt(firstClosing, firstBatch),
                (timeline, chunk, page) -> own(timeline.key().entity(), chunk, byEntity, page),
                result -> {
                    sink.accept(result.found);
                    result.sought.forEach(each -> lookedUp.computeIfAbsent(
                                    each.getKey().key(), none -> new HashMap<>())
                            .merge(
                                    each.getValue(),
                                    each.getKey(),
                                    BinaryOperator.maxBy(Comparator.comparingLong(LookupPlan.Sought::atMicros))));
                });
        fetcher.forEachChunk(
                List.copyOf(lookedUp.keySet()),
                leaf -> !leaf.isWholeAt(firstClosing, firstBatch),
                (timeline, chunk, page) -> {
                    List<Found> found = new ArrayList<>();
                    requireNonNull(lookedUp.get(timeline.key()))
                            .forEach((window, sought) -> IntStream.range(0, chunk.moveCount())
                                    .filter(move -> chunk.instantOf(move) <= sought.atMicros())
                                    .forEach(move ->
                                            addIfLate(window, plan.view().table(sought.lookup()), chunk, move, found)));
                    return found;
                },
                sink);
        return late;
    }

    private OfChunk own(
            String owner, Chunk chunk, Map<String, NavigableMap<Long, ClosedWindow>> byEntity, Fetcher page) {
        OfChunk result = new OfChunk(new ArrayList<>(), new HashSet<>());
        long[] places = joined ? null : plan.places(chunk, page);
        for (int move = 0; (joined || places != null) && move < chunk.moveCount(); move++) {
            int row = chunk.rowOf(move);
            PossibleJoins joins = places == null ? PossibleJoins.of(plan, chunk.row(row), owner, page) : null;
            for (String entity :
                    !plan.isRow(chunk, row) ? Set.<String>of() : joins == null ? Set.of(owner) : joins.entities) {
                for (long place : joins == null ? Set.of(requireNonNull(places)[row]) : joins.places) {
                    Map.Entry<Long, ClosedWindow> window = byEntity.getOrDefault(
                                    EntityIndex.stored(entity), Collections.emptyNavigableMap())
                            .floorEntry(place);
                    if (window != null && place < window.getValue().endMicros()) {
                        addIfLate(window.getValue(), plan.view().table(), chunk, move, result.found);
                        (joins == null ? Set.<LookupPlan.Sought>of() : joins.sought)
                                .forEach(sought -> result.sought.add(Map.entry(sought, window.getValue())));
                    }
                }
            }
        }
        return result;
    }

    private void addIfLate(ClosedWindow window, StoredTable table, Chunk chunk, int move, List<Found> into) {
        long number = chunk.batchOf(move);
        if (number <= known && (number > window.closedBy() || chunk.instantOf(move) > window.closesMicros())) {
            into.add(new Found(
                    window,
                    new Late(number, chunk.instantOf(move), new TableChange(table, chunk.changeOf(move))),
                    chunk.retracts(move)));
        }
    }
}
