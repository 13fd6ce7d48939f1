package dev.stichtag.feature.lineage;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.feature.AnswerTime;
import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.Serving;
import dev.stichtag.feature.engine.CountedRow;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeaturePlan;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.Fetcher;
import dev.stichtag.feature.engine.FoundRow;
import dev.stichtag.feature.engine.LookupPlan;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TimelinePlan;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.engine.ViewEvaluation;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.TableChange;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.view.Operand;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Keys;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the changes that an earlier answer did not know, and that bear on an entity's values. Not for the event loop. */
public record MissedChanges(StoreReader store, ReadSnapshots snapshots, Serving serving, Evaluator evaluator) {
    private static final int DESCRIBED_AT_ONCE = 1000;

    public record MissedPage(
            String view,
            String entity,
            List<Provenance> changes,
            @Nullable String next,
            List<Caveat> caveats,
            @JsonUnwrapped AnswerTime time) {}

    private record Move(long atMicros, TableChange change) {
        static final Comparator<Move> ORDER = Comparator.comparingLong(Move::atMicros)
                .thenComparingInt(move -> move.change.table().id())
                .thenComparing(move -> move.change.id().key(), Keys.BY_LENGTH)
                .thenComparingInt(move -> move.change.id().seq());
    }

    /** The earliest first. */
    public MissedPage since(Receipt receipt, Serving.Request request, ReadTime when, long skipped, int limit) {
        return KnownAt.despiteRewrites(store, () -> {
            Serving.Answers answers =
                    serving.answer(when, List.of(request)).await().indefinitely();
            Serving.Answer answer = answers.answers().get(0);
            FeatureQuery query =
                    FeatureQuery.at(answer.entity(), answers.snapshot()).with(answer.inputs());
            long earlier = snapshots
                    .ofTable(ReadTime.of(receipt), answer.view().table().name())
                    .known();
            snapshots.requireRetained(
                    new Dependencies(answer.view(), answer.features()).tables(), query.asOfMicros(), earlier);
            Finder finder = new Finder(Math.min(earlier, query.known()), evaluator.open(query.known()));
            answer.features().forEach(feature -> finder.add(answer.view(), feature, query));
            List<Provenance> changes = describe(finder.moves, earlier, skipped + limit + 1);
            return new MissedPage(
                    answer.view().name(),
                    answer.entity(),
                    changes.stream().skip(skipped).limit(limit).toList(),
                    changes.size() > skipped + limit ? Long.toString(skipped + limit) : null,
                    Caveat.distinct(answer.caveats()),
                    answers.snapshot().time());
        });
    }

    /** A late change also rewrites the moves of changes that were known, and those are left out. */
    private List<Provenance> describe(Set<Move> moves, long earlier, long wanted) {
        List<Provenance> changes = new ArrayList<>();
        for (List<TableChange> page :
                Sequence.pages(moves.stream().map(Move::change).distinct().toList(), DESCRIBED_AT_ONCE)) {
            if (changes.size() < wanted) {
                Map<TableChange, Provenance> origins = TableChange.describe(store, page);
                page.stream()
                        .map(origins::get)
                        .filter(origin -> origin != null && origin.batch() > earlier)
                        .forEach(changes::add);
            }
        }
        return changes;
    }

    /** Gathers the moves since a batch of each row that counts differently now, and of the rows that it looks up. */
    private static final class Finder {
        private final Set<Move> moves = new TreeSet<>(Move.ORDER);
        private final Set<List<String>> visited = new HashSet<>();
        private final long earlier;
        private final Fetcher fetcher;

        Finder(long earlier, Fetcher fetcher) {
            this.earlier = earlier;
            this.fetcher = fetcher;
        }

        void add(ServedView view, TypedFeature feature, FeatureQuery query) {
            if (!visited.add(List.of(view.name(), feature.name(), query.entity()))) {
                return;
            }
            if (feature.feature().isOverTimeline()) {
                add(view, view.timeline(feature), query);
                return;
            }
            if (feature.feature().isDerived()) {
                feature.feature().operands().forEach(operand -> add(view, operand, query));
                return;
            }
            FeaturePlan plan = view.plan(feature, query);
            FeatureQuery then = query.knownAt(earlier);
            Set<String> keys = new HashSet<>();
            Set<TimelineKey> owners = new HashSet<>();
            Map<Lookup, Map<TimelineKey, Long>> sought = new HashMap<>();
            for (CountedRow row : RowDifference.of(plan, then, query, fetcher)) {
                keys.add(row.row().key());
                owners.add(plan.timelineOf(row.owner()));
                for (LookupPlan each : plan.lookups()) {
                    FoundRow found = row.found(each.lookup());
                    if (found != null && found.key() != null) {
                        sought.computeIfAbsent(each.lookup(), none -> new HashMap<>())
                                .merge(found.key(), row.soughtMicros(each.lookup()), Math::max);
                    }
                }
            }
            add(
                    view.table(),
                    owners.stream().collect(Collectors.toMap(key -> key, key -> query.visibleMicros())),
                    keys::contains,
                    query);
            sought.forEach((lookup, until) -> add(view.table(lookup), until, key -> true, query));
        }

        /** If its periods differ, all that was missed up to their end. */
        private void add(ServedView view, TimelinePlan plan, FeatureQuery query) {
            Set<TimelineKey> read = new HashSet<>();
            if (fetcher.noting(
                    read,
                    () -> fetcher.complete(
                            page -> !plan.periods(query, page).equals(plan.periods(query.knownAt(earlier), page))))) {
                read.stream()
                        .filter(key -> key.kind() != TimelineKey.Kind.ENTRIES)
                        .forEach(key -> add(
                                requireNonNull(view.entityIndexes().get(key.entityIndexId())),
                                Map.of(key, plan.endMicros(query)),
                                row -> true,
                                query));
            }
        }

        private void add(ServedView view, Operand operand, FeatureQuery query) {
            if (operand.kind() == Operand.Kind.FEATURE) {
                add(view, view.feature(operand.name()), query);
            } else if (operand.kind() == Operand.Kind.USED) {
                view.use(operand.use()).entity().forEach(part -> add(view, part, query));
                ServedView used = view.used(operand.use());
                if (fetcher.complete(page -> Optional.ofNullable(
                                        new ViewEvaluation(view, query, page).entity(operand.use())))
                                .orElse(null)
                        instanceof String entity) {
                    add(used, used.feature(operand.name()), query.about(entity));
                }
            }
        }

        /** @param until the last instant that matters of each timeline */
        private void add(StoredTable table, Map<TimelineKey, Long> until, Predicate<String> isRow, FeatureQuery query) {
            fetcher.forEachChunk(
                    List.copyOf(until.keySet()),
                    leaf -> !leaf.isHiddenAt(query.visibleMicros(), query.known()),
                    (timeline, chunk, page) -> IntStream.range(0, chunk.moveCount())
                            .filter(move -> chunk.batchOf(move) > earlier
                                    && chunk.batchOf(move) <= query.known()
                                    && chunk.instantOf(move) <= requireNonNull(until.get(timeline.key()))
                                    && isRow.test(chunk.key(chunk.rowOf(move))))
                            .mapToObj(move -> new Move(
                                    chunk.instantOf(move), new TableChange(table, chunk.changeOf(move)).record()))
                            .toList(),
                    moves::addAll);
        }
    }
}
