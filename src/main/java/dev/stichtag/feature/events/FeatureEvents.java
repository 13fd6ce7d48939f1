package dev.stichtag.feature.events;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.engine.AffectedEntities;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.EntitySpellings;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.FeatureQuery;
import dev.stichtag.feature.engine.FeatureResult;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.feature.engine.ViewEvaluation;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.history.IndexListener;
import dev.stichtag.history.StoredTable;
import dev.stichtag.store.Batch;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.outbox.Outbox;
import dev.stichtag.store.outbox.OutboxEvent;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Words;
import io.smallrye.mutiny.Uni;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The "feature changed" events of one batch.
 *
 * <p>They are worked out after the batch has taken its number. From then on every earlier batch has committed and no
 * later one can, so a value leaves out no concurrent change, and the value before is the one of the number before. The
 * price is that all other batches wait to commit meanwhile.
 */
public final class FeatureEvents implements IndexListener {
    private static final int ENTITIES_PER_PAGE = 200;

    private final Batch batch;
    private final @Nullable Definition definition;
    private final ReadSnapshots snapshots;
    private final Evaluator evaluator;
    private final List<ServedView> views;

    /** The table of each entity index that those views read. */
    private final Map<Integer, StoredTable> tables = new HashMap<>();

    private final Map<Integer, Map<String, Long>> changed = new HashMap<>();

    private boolean timedOut;

    /** Each feature's name is in one of the two maps. */
    private record Result(
            Map<String, @Nullable String> values, Map<String, OutboxEvent.Missing> missing, List<Caveat> caveats) {}

    /** @param timelines those that its values read and the batch has changed */
    private record Difference(
            String entity, Result before, Result after, List<String> changed, Set<TimelineKey> timelines) {}

    /** @param definition null while none is in force */
    public FeatureEvents(Batch batch, @Nullable Definition definition, ReadSnapshots snapshots, Evaluator evaluator) {
        this.batch = batch;
        this.definition = definition;
        this.snapshots = snapshots;
        this.evaluator = evaluator;
        views = definition == null
                ? List.of()
                : definition.views().values().stream()
                        .filter(view -> view.view().events())
                        .toList();
        Set<String> visited = new HashSet<>();
        views.forEach(view -> watch(view, visited));
    }

    private void watch(ServedView view, Set<String> visited) {
        if (visited.add(view.name())) {
            tables.putAll(view.entityIndexes());
            view.view().inputs().uses().keySet().forEach(use -> watch(view.used(use), visited));
        }
    }

    @Override
    public void changed(int entityIndexId, String entity, long atMicros) {
        if (tables.containsKey(entityIndexId)) {
            changed.computeIfAbsent(entityIndexId, none -> new HashMap<>()).merge(entity, atMicros, Math::min);
        }
    }

    private Map<String, Long> changedIn(int entityIndexId) {
        return changed.getOrDefault(entityIndexId, Map.of());
    }

    /** The batch's last step. */
    public Uni<Void> write() {
        return changed.isEmpty() ? Sequence.done() : batch.waiting(this::evaluate);
    }

    /** The engine's long reads wait on a worker. */
    private void evaluate() {
        preload();
        Evaluator within = evaluator.within(batch);
        for (ServedView view : views) {
            List<TypedFeature> features = view.featuresWithoutRequest();
            List<String> entities = new AffectedEntities(batch, within.open(batch.number()), this::changedIn)
                    .of(view, features).stream().sorted().toList();
            if (!entities.isEmpty()) {
                Dependencies dependencies = new Dependencies(view, features);
                ReadSnapshot snapshot = snapshots.within(
                        batch, requireNonNull(definition), dependencies.tables(), edgeMicros(dependencies));
                for (List<String> page : Sequence.pages(entities, ENTITIES_PER_PAGE)) {
                    Outbox.write(
                            batch,
                            events(view, features, snapshot, differences(within, view, features, snapshot, page)));
                }
            }
        }
    }

    /** Brings the timelines into the cache while no other batch has to wait. */
    private void preload() {
        List<TimelineKey> keys = views.stream()
                .flatMap(view -> view.storedFeatures().stream()
                        .flatMap(typed -> changedIn(view.entityIndexId()).keySet().stream()
                                .map(view.plan(typed)::timelineOf)))
                .distinct()
                .toList();
        unlessTimedOut(() -> {
            evaluator.open(evaluator.newest()).forEachTimeline(keys, timeline -> {});
            return keys;
        });
    }

    /** Null if the store took too long, which must not stop the stream. What was too slow is not tried again. */
    private <T> @Nullable T unlessTimedOut(Supplier<T> work) {
        try {
            return timedOut ? null : work.get();
        } catch (StoreFailures.Rejected e) {
            if (!e.isTimeout()) {
                throw e;
            }
            timedOut = true;
            return null;
        }
    }

    /** The store's clock, or a source's if that runs ahead: else a change would not be in its sliding window yet. */
    private long edgeMicros(Dependencies dependencies) {
        return batch.row(
                        "SELECT greatest($2::bigint, max(streamed_us), max(pushed_us)) FROM source WHERE id = ANY($1)",
                        dependencies.tables().stream()
                                .map(StoredTable::sourceId)
                                .toArray(Integer[]::new),
                        batch.stamp().storedMicros())
                .getLong(0);
    }

    /** Both sides have the same window edges, so that the passing of time is no difference. */
    private List<Difference> differences(
            Evaluator within,
            ServedView view,
            List<TypedFeature> features,
            ReadSnapshot snapshot,
            List<String> entities) {
        Dependencies dependencies = new Dependencies(view, features);
        BiFunction<String, Function<Long, Result>, Difference> compare = (entity, at) ->
                difference(entity, features, at.apply(snapshot.known() - 1), at.apply(snapshot.known()));
        List<Difference> all = unlessTimedOut(() -> within.open(snapshot.known())
                .complete(fetcher -> entities.stream()
                        .map(entity -> {
                            Set<TimelineKey> read = new HashSet<>();
                            fetcher.listen(read::add);
                            Difference difference = compare.apply(entity, known -> {
                                FeatureQuery query = new FeatureQuery(
                                        entity, snapshot.visibleMicros(), snapshot.edgeMicros(), known);
                                FeatureResult result = new ViewEvaluation(view, query, fetcher).result(features);
                                return result(
                                        features, result, result.caveats(dependencies, snapshot::coverage, query));
                            });
                            read.stream()
                                    .filter(key ->
                                            changedIn(key.entityIndexId()).containsKey(key.entity()))
                                    .forEach(difference.timelines::add);
                            return difference;
                        })
                        .toList()));
        if (all == null) {
            Result none = new Result(
                    Map.of(),
                    features.stream()
                            .collect(Collectors.toMap(TypedFeature::name, feature -> OutboxEvent.Missing.TIMED_OUT)),
                    List.of());
            all = entities.stream()
                    .map(entity -> compare.apply(entity, known -> none))
                    .toList();
        }
        return all.stream()
                .filter(difference -> !difference.changed.isEmpty() || !difference.after.missing.isEmpty())
                .toList();
    }

    private static Result result(List<TypedFeature> features, FeatureResult evaluated, List<Caveat> caveats) {
        Result result = new Result(new HashMap<>(), new HashMap<>(), caveats);
        for (int f = 0; f < features.size(); f++) {
            if (evaluated.failures().containsKey(f)) {
                result.missing.put(features.get(f).name(), OutboxEvent.Missing.FAILED);
            } else {
                result.values.put(features.get(f).name(), evaluated.values().get(f));
            }
        }
        return result;
    }

    private static Difference difference(String entity, List<TypedFeature> features, Result before, Result after) {
        return new Difference(
                entity,
                before,
                after,
                features.stream()
                        .map(TypedFeature::name)
                        .filter(name -> after.values.containsKey(name)
                                && !(before.values.containsKey(name)
                                        && Objects.equals(before.values.get(name), after.values.get(name))))
                        .toList(),
                new HashSet<>());
    }

    private List<OutboxEvent> events(
            ServedView view, List<TypedFeature> features, ReadSnapshot snapshot, List<Difference> differences) {
        List<EventCauses.Causes> causes = EventCauses.of(
                batch, differences.stream().map(Difference::timelines).toList(), tables);
        UnaryOperator<String> spelled = EntitySpellings.of(
                batch, view, differences.stream().map(Difference::entity).toList());
        return IntStream.range(0, differences.size())
                .mapToObj(i -> event(
                        view,
                        features,
                        spelled.apply(differences.get(i).entity),
                        snapshot,
                        differences.get(i),
                        causes.get(i)))
                .toList();
    }

    private static OutboxEvent event(
            ServedView view,
            List<TypedFeature> features,
            String entity,
            ReadSnapshot snapshot,
            Difference difference,
            EventCauses.Causes causes) {
        Fields values = new Fields();
        Fields previous = new Fields();
        Fields missing = new Fields();

        for (TypedFeature feature : features) {
            String name = feature.name();
            Object value = feature.toJson(difference.after.values().get(name));
            OutboxEvent.Missing reason = OutboxEvent.fits(value, features.size())
                    ? difference.after.missing().get(name)
                    : OutboxEvent.Missing.TOO_LARGE;
            if (reason == null) {
                values.put(name, value);
            } else {
                missing.put(name, Words.of(reason));
            }
            if (difference.changed.contains(name) && difference.before.values().containsKey(name)) {
                Object old = feature.toJson(difference.before.values().get(name));
                if (OutboxEvent.fits(old, features.size())) {
                    previous.put(name, old);
                }
            }
        }
        // With the values in it, a store that replays its input in another order never reuses an id for another result.
        List<?> identity = List.of(
                causes.listed().stream()
                        .map(cause -> Arrays.asList(
                                cause.key(),
                                cause.origin(),
                                cause.position(),
                                cause.eventTime().toString()))
                        .toList(),
                causes.count(),
                causes.arrived() ? 0 : snapshot.known(),
                values);
        return OutboxEvent.of(
                OutboxEvent.Type.FEATURE_CHANGED,
                OutboxEvent.key(view.name(), entity),
                identity,
                Fields.of("view", view.name())
                        .and("entity", entity)
                        .and("changed", difference.changed)
                        .and("values", values)
                        .and("previous", previous)
                        .and("missing", missing)
                        .and("caveats", Caveat.distinct(difference.after.caveats()))
                        .and("causes", causes.listed())
                        .and("cause_count", causes.count())
                        .and("as_of", Micros.text(snapshot.edgeMicros()))
                        .and("batch", snapshot.known())
                        .and("receipt", snapshot.receipt().toString()));
    }
}
