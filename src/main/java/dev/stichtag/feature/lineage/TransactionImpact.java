package dev.stichtag.feature.lineage;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.feature.AnswerTime;
import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.feature.Redaction;
import dev.stichtag.feature.RowChange;
import dev.stichtag.feature.engine.EntitySpellings;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.feature.engine.Fetcher;
import dev.stichtag.feature.engine.Owners;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.history.ChangeId;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.IndexSpec;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.Step;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.index.DeltaReader;
import dev.stichtag.project.contract.Column;
import dev.stichtag.project.view.Joins;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.project.view.Reference;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.ComparisonKey;
import dev.stichtag.value.Keys;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The reverse of lineage: the rows and the features that one source transaction changed. Not for the event loop. */
public record TransactionImpact(StoreReader store, ReadSnapshots snapshots, Evaluator evaluator) {
    /** A truncate reaches every entity, and a looked-up row many. Only so many of each view are listed. */
    private static final long ENTITIES_REACHED = 1000;

    private record Touch(String entity, long atMicros) {

        static final Comparator<Touch> ORDER =
                Comparator.comparingLong(Touch::atMicros).thenComparing(Touch::entity);
    }

    /** As many of a transaction's changes to one table as a page holds. */
    private record Found(
            StoredTable table, List<ChangeId> ids, Map<ChangeId, Step> steps, boolean more, boolean erased) {}

    /** A transaction's changes to one table. */
    private record Changed(StoredTable table, List<ChangeId> ids, Collection<Step> steps, long known) {}

    /** @param unlistedViews those of which it may have changed more than is listed */
    public record Impact(
            String source,
            String transaction,
            List<RowChange> changes,
            List<ChangedValue> features,
            List<FailedFeature> failedFeatures,
            Set<String> unlistedViews,
            @Nullable String next,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Caveat> caveats,
            @JsonUnwrapped AnswerTime time) {}

    public record ChangedValue(
            String view,
            String entity,
            String feature,
            Instant at,
            @Nullable Object oldValue,
            @Nullable Object newValue) {}

    public record FailedFeature(String view, String feature, String detail) {}

    /** A page has up to {@code limit} changes of each table, fewer if one table's rows fill it, and the features of their entities. */
    public Impact of(String source, String transaction, ReadTime when, long skipped, int limit) {
        return KnownAt.despiteRewrites(store, () -> trace(source, transaction, when, skipped, limit));
    }

    private Impact trace(String source, String transaction, ReadTime when, long skipped, int limit) {
        ReadSnapshot snapshot = snapshots.await(when, definition -> tables(definition, source, transaction));
        List<RowChange> changes = new ArrayList<>();
        Map<ServedView, Set<Touch>> touches = new LinkedHashMap<>();
        Set<String> unlisted = new TreeSet<>();
        Redaction redaction = snapshot.definition().redaction();
        List<Found> all = tables(snapshot.definition(), source, transaction).stream()
                .map(table -> find(table, snapshot.known(), transaction, skipped, limit))
                .toList();
        int taken = all.stream()
                .filter(Found::more)
                .mapToInt(found -> found.ids.size())
                .min()
                .orElse(limit);
        boolean more = all.stream().anyMatch(Found::more);
        for (Found found : all) {
            StoredTable table = found.table;
            List<ChangeId> ids = found.ids.stream().limit(taken).toList();
            Map<ChangeId, Step> steps = found.steps;
            steps.keySet().retainAll(Set.copyOf(ids));
            Map<ChangeId, Provenance> origins = Provenance.of(store, table, ids);
            origins.values()
                    .forEach(origin -> snapshot.coverage(table)
                            .horizon()
                            .require(table.name(), Micros.of(origin.eventTime()) - 1, snapshot.known()));
            for (ChangeId id : ids) {
                changes.add(RowChange.of(requireNonNull(origins.get(id)), redaction, table, steps.get(id)));
            }
            for (ServedView view : snapshot.definition().views().values()) {
                Set<Touch> touched = touches.computeIfAbsent(view, none -> new TreeSet<>(Touch.ORDER));
                if (!ids.isEmpty()
                        && !touch(view, new Changed(table, ids, steps.values(), snapshot.known()), touched)) {
                    unlisted.add(view.name());
                }
            }
        }
        boolean erased = all.stream().anyMatch(Found::erased);
        if (changes.isEmpty() && skipped == 0 && !erased) {
            throw unknown(source, transaction);
        }
        List<ChangedValue> features = new ArrayList<>();
        List<FailedFeature> failed = new ArrayList<>();
        touches.entrySet().stream()
                .sorted(Comparator.comparing(each -> each.getKey().table().name()))
                .forEach(each -> features.addAll(features(
                        each.getKey(),
                        each.getKey().storedFeatures().stream()
                                .filter(feature -> redaction.allows(each.getKey(), feature))
                                .toList(),
                        around(each.getValue(), snapshot.known()),
                        failed)));
        return new Impact(
                source,
                transaction,
                changes,
                features,
                failed,
                unlisted,
                more ? Long.toString(skipped + taken) : null,
                erased ? List.of(Caveat.erased("this transaction")) : List.of(),
                snapshot.time());
    }

    private Found find(StoredTable table, long known, String transaction, long skipped, int limit) {
        HistoryReader reader = new HistoryReader(store, table, known);
        List<ChangeId> found = reader.changesOf(transaction, skipped, limit + 1);
        List<ChangeId> ids = found.stream().limit(limit).toList();
        Map<ChangeId, Step> outlines =
                reader.outlinesOf(ids.stream().filter(id -> id.seq() > 0).toList());
        List<ChangeId> ofRows = ids.stream().filter(outlines::containsKey).toList();
        List<Step> page =
                reader.pageOfChanges(ofRows.stream().map(outlines::get).toList());
        Map<ChangeId, Step> steps = new HashMap<>();
        IntStream.range(0, page.size()).forEach(i -> steps.put(ofRows.get(i), page.get(i)));
        int fitting = page.size() < ofRows.size() ? ids.indexOf(ofRows.get(page.size())) : ids.size();
        return new Found(
                table,
                ids.subList(0, fitting),
                steps,
                fitting < found.size(),
                reader.hasErased(transaction)
                        || page.stream()
                                .anyMatch(step -> step.version().change().hasErasedValues()));
    }

    private static List<StoredTable> tables(Definition definition, String source, String transaction) {
        List<StoredTable> tables = definition.catalog().tablesOf(source);
        if (tables.isEmpty() || transaction.indexOf(0) >= 0) {
            throw unknown(source, transaction);
        }
        return tables;
    }

    private static UserError unknown(String source, String transaction) {
        return UserError.notFound(
                "unknown_transaction",
                "a transaction of " + source + " that changed a table with a contract",
                UserError.quote(transaction),
                "Use the id that a row's history or a lineage shows.");
    }

    /** Adds the entities that the changes can concern. Returns false if there are more, which no index leads to. */
    private boolean touch(ServedView view, Changed changed, Set<Touch> touches) {
        Joins joins = view.joins();

        if (view.table().id() == changed.table.id()) {
            for (List<Column> columns : joins.groupings()) {
                touches.addAll(entities(
                        view,
                        touches(view.entityIndexId(), columns, joins.groupedByKeys(), changed),
                        null,
                        changed.known));
            }
        }
        boolean complete = true;
        for (Lookup lookup : view.view().lookups()) {
            if (view.table(lookup).id() != changed.table.id()) {
                continue;
            }
            if (Reference.of(view.view(), lookup) != null) {
                complete = false;
                continue;
            }
            Set<Touch> keys = touches(
                    view.entityIndexId(lookup, IndexSpec.Purpose.ROWS),
                    lookup.table().contract().key(),
                    lookup.comparisonKeys(),
                    changed);
            touches.addAll(entities(view, keys, lookup, changed.known));
        }
        return complete;
    }

    /**
     * The entities, just before and at each instant, of the rows that changed then, or of all that lead to a key that did.
     *
     * @param lookup whose keys they are; null for owners
     */
    private Collection<Touch> entities(ServedView view, Set<Touch> starts, @Nullable Lookup lookup, long known) {
        if (!view.joins().namesEntity()) {
            return starts;
        }
        Fetcher fetcher = evaluator.open(known);
        Set<Touch> touches = new TreeSet<>(Touch.ORDER);
        starts.stream()
                .collect(Collectors.groupingBy(Touch::atMicros, Collectors.mapping(Touch::entity, Collectors.toList())))
                .forEach((at, keys) -> {
                    for (Owners owners : List.of(new Owners(view, at - 1, known), new Owners(view, at, known))) {
                        owners.entities(
                                        lookup == null ? keys : owners.of(lookup, keys, fetcher),
                                        moved -> lookup != null || moved == at,
                                        fetcher)
                                .forEach(entity -> touches.add(new Touch(entity, at)));
                    }
                });
        return touches.stream().limit(ENTITIES_REACHED).toList();
    }

    /** The entities of an entity index by these columns that the changes left or entered. */
    private Set<Touch> touches(int entityIndexId, List<Column> groupedBy, List<ComparisonKey> keys, Changed changed) {
        int[] columns = changed.table.contract().indexesOf(groupedBy);
        Set<Touch> touches = new TreeSet<>(Touch.ORDER);
        for (Step step : changed.steps) {
            Stream.of(step.before() == null ? null : step.before().image(), step.after())
                    .filter(Objects::nonNull)
                    .map(image -> image.entity(columns))
                    .filter(Objects::nonNull)
                    .forEach(entity -> touches.add(new Touch(
                            ComparisonKey.of(keys, entity),
                            step.version().change().eventMicros())));
        }
        Set<Integer> truncates =
                changed.ids.stream().map(ChangeId::seq).filter(seq -> seq < 0).collect(Collectors.toSet());
        if (!truncates.isEmpty()) {
            long first = Provenance.of(store, changed.table, changed.ids).values().stream()
                    .mapToLong(Provenance::batch)
                    .min()
                    .orElseThrow();
            TreeSet<Touch> reached = new TreeSet<>(
                    Comparator.comparing(Touch::entity, Keys::compare).thenComparingLong(Touch::atMicros));
            new DeltaReader(entityIndexId).ofBatches(store, first - 1, changed.known, (entity, delta, number) -> {
                if (truncates.contains(delta.seq())
                        && reached.add(new Touch(entity, delta.eventMicros()))
                        && reached.size() > ENTITIES_REACHED) {
                    reached.pollLast();
                }
            });
            touches.addAll(reached);
        }
        return touches;
    }

    /** Each entity without and with the commits of that instant. Both use its windows, so no expiry shows. */
    private static List<FeatureQuery> around(Set<Touch> touches, long known) {
        return touches.stream()
                .flatMap(touch -> Stream.of(
                        new FeatureQuery(touch.entity, touch.atMicros - 1, touch.atMicros, known),
                        FeatureQuery.at(touch.entity, touch.atMicros, known)))
                .toList();
    }

    /** @param failed gets each feature whose expression fails for one of the entities, so that it hides no other */
    private List<ChangedValue> features(
            ServedView view, List<TypedFeature> features, List<FeatureQuery> queries, List<FailedFeature> failed) {
        List<FeatureResult> results = evaluator.results(view, features, queries);
        Map<Integer, UserError> failures = new TreeMap<>();
        results.forEach(result -> result.failures().forEach(failures::putIfAbsent));
        failures.forEach((f, failure) -> failed.add(
                new FailedFeature(view.name(), features.get(f).name(), String.valueOf(failure.getMessage()))));
        UnaryOperator<String> spelled = EntitySpellings.of(
                store, view, queries.stream().map(FeatureQuery::entity).toList());
        List<ChangedValue> changed = new ArrayList<>();
        for (int i = 0; i < queries.size(); i += 2) {
            for (int f = 0; f < features.size(); f++) {
                String old = results.get(i).values().get(f);
                String now = results.get(i + 1).values().get(f);
                if (!failures.containsKey(f) && !Objects.equals(old, now)) {
                    changed.add(new ChangedValue(
                            view.name(),
                            spelled.apply(queries.get(i).entity()),
                            features.get(f).name(),
                            Micros.instant(queries.get(i).edgeMicros()),
                            features.get(f).toJson(old),
                            features.get(f).toJson(now)));
                }
            }
        }
        return changed;
    }
}
