package dev.stichtag.feature.lineage;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.engine.CountedRow;
import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.Fetcher;
import dev.stichtag.feature.engine.FoundRow;
import dev.stichtag.feature.engine.LookupPlan;
import dev.stichtag.feature.engine.Owners;
import dev.stichtag.feature.engine.PossibleJoins;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.Span;
import dev.stichtag.feature.engine.aggregate.Multiset;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.history.ChangeId;
import dev.stichtag.project.view.ColumnReference;
import dev.stichtag.project.view.Lookup;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** For a feature with lookups. Of all that happened at an instant, the causes are what touched a row whose contribution changed then. */
final class JoinedChanges implements ValueChanges {
    private final ServedView view;
    private final FeaturePlan plan;
    private final FeatureQuery query;
    private final Fetcher fetcher;
    private final List<String> owners;
    private final List<TimelineKey> timelines;

    private record Happenings(Set<Long> instants, Set<LookupPlan.Sought> sought) {}

    /** A move of one change. */
    private record Side(ChangeId change, int weight, TimelineRow row) {}

    JoinedChanges(FeaturePlan plan, FeatureQuery query, Fetcher fetcher) {
        view = plan.view();
        this.plan = plan;
        this.query = query;
        this.fetcher = fetcher;
        owners = fetcher.apart(
                new Owners(view, view.compared(query.entity()), query.visibleMicros(), query.known())::candidates);
        timelines = owners.stream().map(plan::timelineOf).toList();
    }

    @Override
    public Candidates before(long beforeMicros) {
        NewestInstants<Boolean> found = new NewestInstants<>(beforeMicros);
        Map<TimelineKey, Long> lookedUp = new HashMap<>();

        fetcher.forEachChunk(
                timelines, leaf -> !leaf.isHiddenAt(beforeMicros - 1, query.known()), this::happenings, happenings -> {
                    happenings.instants.forEach(at -> found.update(at, old -> true));
                    happenings.sought.forEach(sought -> lookedUp.merge(sought.key(), sought.atMicros(), Math::max));
                });
        fetcher.forEachChunk(
                List.copyOf(lookedUp.keySet()),
                leaf -> !leaf.isHiddenAt(beforeMicros - 1, query.known()),
                (timeline, chunk, page) -> IntStream.range(0, chunk.moveCount())
                        .mapToLong(chunk::instantOf)
                        .filter(at -> at <= requireNonNull(lookedUp.get(timeline.key())))
                        .toArray(),
                instants -> LongStream.of(instants).forEach(at -> found.update(at, old -> true)));
        return found.candidates();
    }

    private Happenings happenings(EntityTimeline timeline, Chunk chunk, Fetcher page) {
        Happenings all = new Happenings(new HashSet<>(), new HashSet<>());
        IntStream.range(0, chunk.moveCount()).forEach(move -> all.instants.add(chunk.instantOf(move)));
        for (int row = 0; row < chunk.size(); row++) {
            PossibleJoins joins =
                    PossibleJoins.of(plan, chunk.row(row), timeline.key().entity(), page);
            all.sought.addAll(joins.sought);
            for (long place : plan.typed().feature().window() == null ? Set.<Long>of() : joins.places) {
                Span.of(plan, query, place, page)
                        .forEach(span -> all.instants.addAll(List.of(span.fromMicros(), span.untilMicros())));
            }
        }
        return all;
    }

    @Override
    public Causes at(long atMicros) {
        Set<Cause> causes = new HashSet<>();
        Map<TimelineKey, List<Side>> sides = new HashMap<>();
        Function<TimelineKey, List<Side>> moved =
                key -> sides.computeIfAbsent(key, none -> sides(List.of(key), atMicros));
        List<ChangeId> ofOwners = changes(
                sides(
                        owners.stream()
                                .flatMap(owner -> Stream.of(plan.timelineOf(owner), view.versionsOf(owner)))
                                .distinct()
                                .toList(),
                        atMicros),
                false);
        Map<String, List<ChangeId>> byKey = ofOwners.stream().collect(Collectors.groupingBy(ChangeId::key));
        Map<TimelineKey, Boolean> sought = new HashMap<>();
        ColumnReference time = plan.typed().feature().time();
        Map<String, CountedRow> rows = new HashMap<>();

        for (CountedRow counted : RowDifference.of(plan, query.asOf(atMicros - 1), query.asOf(atMicros), fetcher)) {
            rows.put(counted.row().key(), counted);
            List<ChangeId> own = byKey.getOrDefault(counted.row().key(), List.of());
            own.forEach(change -> causes.add(new Cause("change", null, change)));
            if (time == null || time.lookup() == null) {
                addEdge(counted, null, counted.row(), own, atMicros, causes);
            }
            for (LookupPlan each : plan.lookups()) {
                Lookup lookup = each.lookup();
                FoundRow found = counted.found(lookup);
                if (found != null && found.key() != null) {
                    List<Side> theirs = moved.apply(found.key());
                    boolean matters = atMicros <= counted.soughtMicros(lookup)
                            || (!theirs.isEmpty()
                                    && sought.computeIfAbsent(found.key(), key -> isSoughtAt(key, atMicros)));
                    changes(matters ? theirs : List.of(), true)
                            .forEach(change -> causes.add(new Cause("change", lookup, change)));
                    if (time != null && lookup.equals(time.lookup()) && found.row() != null) {
                        addEdge(counted, lookup, found.row(), changes(theirs, false), atMicros, causes);
                    }
                }
            }
        }
        return Causes.of(
                causes,
                causes.stream()
                        .filter(cause -> cause.lookup() == null)
                        .collect(Collectors.toMap(
                                cause -> cause,
                                cause -> requireNonNull(rows.get(cause.change().key())))));
    }

    /** Whether any row that was there by an instant looks this key up as of then or later. */
    private boolean isSoughtAt(TimelineKey key, long atMicros) {
        Set<Boolean> found = new HashSet<>();
        fetcher.forEachChunk(
                timelines,
                leaf -> !leaf.isHiddenAt(atMicros, query.known()),
                (timeline, chunk, page) -> IntStream.range(0, chunk.moveCount())
                        .filter(move -> chunk.instantOf(move) <= atMicros && chunk.batchOf(move) <= query.known())
                        .mapToObj(move -> PossibleJoins.of(
                                plan,
                                chunk.row(chunk.rowOf(move)),
                                timeline.key().entity(),
                                page))
                        .anyMatch(joins -> joins.sought.stream()
                                .anyMatch(each -> each.key().equals(key) && each.atMicros() >= atMicros)),
                found::add);
        return found.contains(true);
    }

    /** A version that only comes at the instant does not enter the window then. */
    private void addEdge(
            CountedRow counted,
            @Nullable Lookup lookup,
            TimelineRow version,
            List<ChangeId> changes,
            long atMicros,
            Set<Cause> causes) {
        ChangeId id = new ChangeId(version.key(), version.seq());
        for (Span span : fetcher.complete(page -> Span.of(plan, query, counted.placeMicros(), page))) {
            if ((span.fromMicros() == atMicros || span.untilMicros() == atMicros) && !changes.contains(id)) {
                causes.add(new Cause(span.fromMicros() == atMicros ? "entry" : "expiry", lookup, id));
            }
        }
    }

    private List<Side> sides(List<TimelineKey> keys, long atMicros) {
        List<Side> sides = new ArrayList<>();
        fetcher.forEachChunk(
                keys,
                leaf -> !leaf.isHiddenAt(atMicros, query.known()) && leaf.lastMicros() >= atMicros,
                (timeline, chunk, page) -> IntStream.range(0, chunk.moveCount())
                        .filter(move -> chunk.instantOf(move) == atMicros && chunk.batchOf(move) <= query.known())
                        .mapToObj(move ->
                                new Side(chunk.changeOf(move), chunk.weightOf(move), chunk.row(chunk.rowOf(move))))
                        .toList(),
                sides::addAll);
        return sides;
    }

    /**
     * Those that no late change has taken back.
     *
     * @param ofValues whether one counts only if it changes a value that is read
     */
    private static List<ChangeId> changes(List<Side> sides, boolean ofValues) {
        Multiset effects = new Multiset();
        sides.forEach(side -> effects.add(
                ofValues
                        ? Arrays.asList(side.change, side.row.superseded(), side.row.after())
                        : List.of(side.change, side.row),
                side.weight));
        return effects.elements().stream()
                .map(effect -> (ChangeId) ((List<?>) effect).get(0))
                .distinct()
                .toList();
    }
}
