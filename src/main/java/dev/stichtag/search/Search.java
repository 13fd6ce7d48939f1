package dev.stichtag.search;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.history.Catalogs;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.erasure.DerivedData;
import dev.stichtag.project.Project;
import dev.stichtag.project.SearchIndex;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Spelling;
import dev.stichtag.value.UserError;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The retrieval indexes of one pod's project: their answers, their state and their background work. */
public final class Search implements AutoCloseable {
    private final Project project;
    private final MeterRegistry meters;
    private final Map<String, StoredIndex> own = new TreeMap<>();
    private final Map<String, SemanticSearch> semantics = new TreeMap<>();
    private final StoredIndexes indexes;
    private final Indexer indexer;
    private final Searcher searcher;
    private final DerivedData derived;
    private final List<Meter> gauges = new ArrayList<>();
    private final Map<String, State> gauged = new ConcurrentHashMap<>();
    private final Map<String, SemanticSearch.Lag> vectorLags = new ConcurrentHashMap<>();

    /**
     * Work for a thread of its own.
     *
     * @param step returns whether more is waiting
     */
    public record Task(String name, Duration pause, BooleanSupplier step) {}

    /** @param progress of the index that answers, or of the first while it is built */
    public record IndexStatus(
            String index,
            String table,
            List<String> text,
            List<String> filters,
            boolean building,
            @Nullable Long batch,
            @Nullable Double lagSeconds,
            @Nullable VectorStatus vectors) {}

    /** @param answering the model whose vectors are in force */
    public record VectorStatus(
            String model,
            @Nullable String answering,
            long waiting,
            double lagSeconds,
            @Nullable String problem) {}

    private record State(boolean building, Indexer.Progress progress) {
        double lagSeconds() {
            return progress.storedMicros() == null
                    ? Double.NaN
                    : Objects.requireNonNullElse(progress.lagMicros(), 0L) / 1e6;
        }
    }

    public Search(
            StoreWriter store,
            Project project,
            Catalogs catalogs,
            StoredCatalog catalog,
            ReadSnapshots snapshots,
            MeterRegistry meters) {
        this.project = project;
        this.meters = meters;
        indexes = new StoredIndexes(store, catalogs);
        project.indexes().forEach((name, index) -> own.put(name, indexes.provide(catalog, index)));
        indexer = new Indexer(store, indexes, own);
        derived = new ErasedDocuments(store, indexes, own.values());
        searcher = new Searcher(store, new IndexSnapshots(snapshots, indexes, indexer));
        project.indexes().forEach((name, index) -> {
            gauge("stichtag.index.building", name, gauged, state -> state.building ? 1 : 0);
            gauge("stichtag.index.lag.seconds", name, gauged, State::lagSeconds);
            if (index.embedding() != null) {
                semantics.put(name, new SemanticSearch(store, requireNonNull(own.get(name)), index.embedding()));
                gauge("stichtag.vectors.waiting", name, vectorLags, SemanticSearch.Lag::waiting);
                gauge("stichtag.vectors.lag.seconds", name, vectorLags, SemanticSearch.Lag::seconds);
                gauge("stichtag.vectors.failing", name, vectorLags, lag -> lag.problem() == null ? 0 : 1);
            }
        });
    }

    private <T> void gauge(String metric, String index, Map<String, T> states, ToDoubleFunction<T> value) {
        gauges.add(Gauge.builder(metric, () -> {
                    T state = states.get(index);
                    return state == null ? Double.NaN : value.applyAsDouble(state);
                })
                .tag("index", index)
                .register(meters));
    }

    public DerivedData derived() {
        return derived;
    }

    public List<Task> tasks() {
        if (own.isEmpty()) {
            return List.of();
        }
        List<Task> tasks = new ArrayList<>();
        tasks.add(new Task("indexes", Duration.ZERO, () -> {
            indexer.work();
            return false;
        }));
        tasks.add(new Task("index gauges", Duration.ofSeconds(2), () -> {
            own.keySet().forEach(name -> gauged.put(name, state(name)));
            semantics.forEach((name, each) -> vectorLags.put(name, each.lag()));
            return false;
        }));
        semantics.forEach(
                (name, each) -> tasks.add(new Task("vectors " + name, Duration.ofMillis(200), each.embedder()::work)));
        return tasks;
    }

    /** Not for the event loop. */
    public SearchResult answer(String index, SearchQuery search) {
        SearchIndex declared = Spelling.lookUp(project.indexes(), index);
        if (declared == null) {
            throw UserError.notFound(
                    "unknown_index",
                    "the name of an index in stichtag.yaml",
                    UserError.quote(index),
                    Spelling.suggest(index, own.keySet()));
        }
        return searcher.answer(declared, semantics.get(declared.name()), search);
    }

    /** The state of each index. Not for the event loop. */
    public List<IndexStatus> status() {
        List<IndexStatus> all = new ArrayList<>();
        project.indexes().forEach((name, index) -> {
            State state = state(name);
            SemanticSearch vectors = semantics.get(name);
            boolean built = state.progress.storedMicros() != null;
            all.add(new IndexStatus(
                    name,
                    index.table(),
                    index.text(),
                    index.filters(),
                    state.building,
                    built ? state.progress.through() : null,
                    built ? state.lagSeconds() : null,
                    vectors == null ? null : vectors.status()));
        });
        return all;
    }

    private State state(String name) {
        StoredIndex declared = requireNonNull(own.get(name));
        boolean building = indexer.isBuilding(declared);
        StoredIndex answering = Objects.requireNonNullElse(indexes.inForce(name, Long.MAX_VALUE), declared);
        return new State(building, indexer.progress(answering, Long.MAX_VALUE));
    }

    @Override
    public void close() {
        semantics.values().forEach(each -> each.embedder().stop());
        gauges.forEach(meters::remove);
    }
}
