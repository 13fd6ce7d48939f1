package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.expression.CompiledExpression;
import dev.stichtag.feature.engine.expression.Inputs;
import dev.stichtag.feature.engine.expression.StoreCalls;
import dev.stichtag.feature.engine.timeline.Chunk;
import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.Segment;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.feature.engine.timeline.TimelineRow;
import dev.stichtag.feature.engine.timeline.WorkingSet;
import dev.stichtag.store.Sequence;
import dev.stichtag.store.StoreReader;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Context;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntToLongFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What one evaluation has at hand. A fold never waits: it notes what it misses and goes on, so that one round trip can
 * fetch all of it. Then it runs again. For one thread at a time.
 */
public final class Fetcher {
    private static final int ITEMS_PER_PAGE = 128;

    private final StoreReader store;
    private final WorkingSet timelines;
    private final StoreCalls calls = new StoreCalls();
    private int misses;
    private Consumer<TimelineKey> listener = key -> {};
    private final @Nullable Weights[] weighed = new Weights[8];
    private int nextWeighed;
    private final @Nullable Rows[] unpacked = new Rows[8];
    private int nextUnpacked;
    private int[] selection = new int[0];

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Rows(Chunk chunk, @Nullable TimelineRow[] rows) {}

    /** What follows is too long for the event loop. */
    static final class NeedsWorker extends RuntimeException {
        NeedsWorker() {
            super(null, null, false, false);
        }
    }

    Fetcher(StoreReader store, WorkingSet timelines) {
        this.store = store;
        this.timelines = timelines;
    }

    /** A result is whole only if this has not risen while it was worked out. */
    int misses() {
        return misses;
    }

    public @Nullable EntityTimeline timeline(TimelineKey key) {
        listener.accept(key);
        EntityTimeline timeline = timelines.get(key);
        misses += timeline == null ? 1 : 0;
        return timeline;
    }

    /** See {@link CompiledExpression#evaluate}. */
    @Nullable
    Object evaluate(CompiledExpression expression, Inputs inputs) {
        Object value = expression.evaluate(inputs, calls);
        misses += value == StoreCalls.PENDING ? 1 : 0;
        return value;
    }

    public Chunk chunk(Segment leaf) {
        if (leaf.isSpilled()) {
            requireWorker();
        }
        return timelines.chunk(leaf);
    }

    /** The features of a view ask for the same, one after the other. */
    Weights weights(Chunk chunk, long visibleMicros, long known) {
        for (Weights each : weighed) {
            if (each != null
                    && each.chunk() == chunk
                    && each.visibleMicros() == visibleMicros
                    && each.known() == known) {
                return each;
            }
        }
        Weights weights = Weights.of(chunk, visibleMicros, known);
        weighed[nextWeighed++ & (weighed.length - 1)] = weights;
        return weights;
    }

    /** They also read the same rows. */
    TimelineRow row(Chunk chunk, int index) {
        @Nullable TimelineRow[] rows = rowsOf(chunk);
        TimelineRow row = rows[index];
        if (row == null) {
            row = chunk.row(index);
            rows[index] = row;
        }
        return row;
    }

    private @Nullable TimelineRow[] rowsOf(Chunk chunk) {
        for (Rows each : unpacked) {
            if (each != null && each.chunk == chunk) {
                return each.rows;
            }
        }
        Rows rows = new Rows(chunk, new TimelineRow[chunk.size()]);
        unpacked[nextUnpacked++ & (unpacked.length - 1)] = rows;
        return rows.rows;
    }

    /** Room for a list of a chunk's rows, until it is asked for again. */
    int[] selection(Chunk chunk) {
        if (selection.length < chunk.size()) {
            selection = new int[chunk.size()];
        }
        return selection;
    }

    void grew(EntityTimeline timeline) {
        timelines.grew(timeline);
    }

    Uni<Void> fetch() {
        List<Uni<Runnable>> all = new ArrayList<>(timelines.load());
        all.addAll(calls.ask(store));
        return Uni.join()
                .all(all)
                .usingConcurrencyOf(3)
                .andFailFast()
                .invoke(results -> results.forEach(Runnable::run))
                .replaceWithVoid();
    }

    void close() {
        timelines.close();
    }

    /** Runs a step until it misses nothing. Not for the event loop. */
    public <T> T complete(Function<Fetcher, T> step) {
        while (true) {
            int before = misses;
            T result = step.apply(this);
            if (misses == before) {
                close();
                return result;
            }
            fetch().await().indefinitely();
        }
    }

    /** The same with a fetcher of its own, which lets go of what it has fetched. So a busy entity takes bounded memory. */
    public <T> T apart(Function<Fetcher, T> step) {
        requireWorker();
        Fetcher part = new Fetcher(store, timelines.another());
        part.listener = listener;
        return part.complete(step);
    }

    static boolean fitsOnePage(List<?> items) {
        return items.size() <= ITEMS_PER_PAGE;
    }

    /** For a step that fetches something for each item. */
    <T, R> void inPages(List<T> items, BiFunction<Fetcher, List<T>, R> step, Consumer<R> sink) {
        if (fitsOnePage(items)) {
            sink.accept(step.apply(this, items));
            return;
        }
        for (List<T> page : Sequence.pages(items, ITEMS_PER_PAGE)) {
            sink.accept(apart(fetcher -> step.apply(fetcher, page)));
        }
    }

    /** Is told of each timeline that is read from now on. */
    public void listen(Consumer<TimelineKey> other) {
        listener = other;
    }

    /** Runs a step, and adds the timelines that it reads to a set. */
    public <T> T noting(Set<TimelineKey> keys, Supplier<T> step) {
        Consumer<TimelineKey> before = listener;
        listener = before.andThen(keys::add);
        try {
            return step.get();
        } finally {
            listener = before;
        }
    }

    /** A number for each row of a chunk, worked out once. They mean nothing, and are not kept, while something is missing. */
    long[] numbers(Chunk chunk, Object owner, IntToLongFunction ofRow) {
        long[] known = chunk.numbers(owner);
        if (known.length >= chunk.size()) {
            return known;
        }
        int before = misses();
        long[] numbers = Arrays.copyOf(known, chunk.size());
        for (int row = known.length; row < numbers.length; row++) {
            numbers[row] = ofRow.applyAsLong(row);
        }
        if (misses() == before) {
            chunk.keep(owner, numbers);
        }
        return numbers;
    }

    /** What is done with one chunk. It may be run again, so it changes nothing but its result. */
    public interface ChunkStep<T> {
        T apply(EntityTimeline timeline, Chunk chunk, Fetcher fetcher);
    }

    /** Goes through whole timelines in bounded memory. Not for the event loop. */
    public <T> void forEachChunk(
            List<TimelineKey> keys, Predicate<Segment> wanted, ChunkStep<T> step, Consumer<T> sink) {
        forEachTimeline(
                keys,
                timeline -> timeline.forEachLeaf(leaf -> {
                    if (wanted.test(leaf)) {
                        sink.accept(apart(fetcher -> {
                            if (!leaf.isSpilled()) {
                                fetcher.grew(timeline);
                            }
                            return step.apply(timeline, fetcher.chunk(leaf), fetcher);
                        }));
                    }
                }));
    }

    /** Not for the event loop. */
    public void forEachTimeline(List<TimelineKey> keys, Consumer<EntityTimeline> action) {
        for (List<TimelineKey> page : Sequence.pages(keys, ITEMS_PER_PAGE)) {
            apart(fetcher -> page.stream()
                            .map(fetcher::timeline)
                            .filter(Objects::nonNull)
                            .toList())
                    .forEach(action);
        }
    }

    static void requireWorker() {
        if (Context.isOnEventLoopThread()) {
            throw new NeedsWorker();
        }
    }
}
