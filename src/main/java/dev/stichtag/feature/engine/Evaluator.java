package dev.stichtag.feature.engine;

import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Receipt;
import dev.stichtag.feature.engine.timeline.TimelineCache;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreReader;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Computes features from timelines. Serving, training sets, lineage, windows and events all come through here. */
public final class Evaluator {
    /** The timelines of so many entities are fetched together, and held at once. */
    private static final int ENTITIES_AT_ONCE = 128;

    /** More tasks than these are no work for the event loop. */
    private static final int FEW_TASKS = 32;

    /** An entity's labels mostly miss the same. So for some rounds, those after one that has missed something wait. */
    private static final int SHORT_ROUNDS = 4;

    private final StoreReader store;
    private final TimelineCache cache;
    private final Executor workers;
    private final @Nullable Batch batch;
    private final Map<ServedView, KnownEntities> entities = new ConcurrentHashMap<>();

    public record Task(ServedView view, List<TypedFeature> features, FeatureQuery query) {}

    /** @param workers for long reads. They are its own, so that those cannot hold up pushed changes */
    public Evaluator(StoreReader store, TimelineCache cache, Executor workers) {
        this(store, cache, workers, null);
    }

    private Evaluator(StoreReader store, TimelineCache cache, Executor workers, @Nullable Batch batch) {
        this.store = store;
        this.workers = workers;
        this.cache = cache;
        this.batch = batch;
    }

    /** One that reads what the store holds, and leaves the cache alone. */
    public Evaluator uncached() {
        return new Evaluator(store, TimelineCache.none(store), workers);
    }

    /** One that also sees what a batch has written. The batch takes its number here. Not for the event loop. */
    public Evaluator within(Batch own) {
        own.number();
        newest();
        return new Evaluator(store, cache, workers, own);
    }

    /** The number of the newest batch. A reader that has no {@code ReadSnapshot} starts with this. Not for the event loop. */
    public long newest() {
        return cache.newest().await().indefinitely().number();
    }

    public KnownEntities entities(Definition definition, ServedView view) {
        return entities.computeIfAbsent(view, none -> new KnownEntities(store, cache, definition, view));
    }

    /** One result for each task, in their order. No thread waits for the store, unless the work is long. */
    public Uni<List<FeatureResult>> evaluate(List<Task> tasks) {
        long known = known(tasks);
        if (tasks.size() > FEW_TASKS || !cache.hasSeen(known)) {
            return onWorker(tasks);
        }
        return evaluate(new TaskGroup(tasks), new Fetcher(store, cache.open(known)));
    }

    private Uni<List<FeatureResult>> evaluate(TaskGroup group, Fetcher fetcher) {
        try {
            int misses = fetcher.misses();
            List<FeatureResult> results = group.run(fetcher);
            if (fetcher.misses() > misses) {
                return fetcher.fetch().chain(() -> evaluate(group, fetcher));
            }
            fetcher.close();
            return Uni.createFrom().item(results);
        } catch (Fetcher.NeedsWorker e) {
            return onWorker(group.tasks);
        }
    }

    private Uni<List<FeatureResult>> onWorker(List<Task> tasks) {
        return Uni.createFrom().item(() -> results(tasks)).runSubscriptionOn(workers);
    }

    /** Not for the event loop. */
    public List<FeatureResult> results(ServedView view, List<TypedFeature> features, List<FeatureQuery> queries) {
        return results(
                queries.stream().map(query -> new Task(view, features, query)).toList());
    }

    /** Not for the event loop. */
    public List<FeatureResult> results(List<Task> tasks) {
        List<FeatureResult> results = new ArrayList<>(tasks.size());
        for (int from = 0; from < tasks.size(); from = results.size()) {
            int until = from + 1;
            for (int count = 1; until < tasks.size() && count <= ENTITIES_AT_ONCE; until++) {
                count += tasks.get(until)
                                .query
                                .entity()
                                .equals(tasks.get(until - 1).query.entity())
                        ? 0
                        : 1;
            }
            TaskGroup group = new TaskGroup(tasks.subList(from, until));
            results.addAll(open(known(group.tasks)).complete(group::run));
        }
        return results;
    }

    /** For whoever needs the rows themselves. Not for the event loop. */
    public Fetcher open(long known) {
        if (batch != null) {
            return new Fetcher(store, cache.openWithin(batch));
        }
        if (!cache.hasSeen(known) && newest() < known) {
            throw Receipt.fromLostFuture();
        }
        return new Fetcher(store, cache.open(known));
    }

    private static long known(List<Task> tasks) {
        long known = 0;
        for (Task task : tasks) {
            known = Math.max(known, task.query.known());
        }
        return known;
    }

    /** Tasks that share a fetcher. Those that are done are not run again. */
    private static final class TaskGroup {
        private final List<Task> tasks;
        private final FeatureResult[] results;
        private int rounds;

        TaskGroup(List<Task> tasks) {
            this.tasks = tasks;
            results = new FeatureResult[tasks.size()];
        }

        List<FeatureResult> run(Fetcher fetcher) {
            Task waiting = null;
            rounds++;
            for (int i = 0; i < results.length; i++) {
                Task task = tasks.get(i);
                if (results[i] == null
                        && (rounds > SHORT_ROUNDS || waiting == null || !haveSameEntity(waiting, task))) {
                    int misses = fetcher.misses();
                    FeatureResult result = new ViewEvaluation(task.view, task.query, fetcher).result(task.features);
                    if (fetcher.misses() == misses) {
                        results[i] = result;
                    } else {
                        waiting = task;
                    }
                }
            }
            return Arrays.asList(results);
        }

        private static boolean haveSameEntity(Task one, Task other) {
            return one.view.equals(other.view) && one.query.entity().equals(other.query.entity());
        }
    }
}
