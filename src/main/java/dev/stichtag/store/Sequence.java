package dev.stichtag.store;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Loops whose steps wait for the store, and hold no thread meanwhile. */
public final class Sequence {
    private Sequence() {}

    public static Uni<Void> done() {
        return Uni.createFrom().voidItem();
    }

    /** Starts work whose result is taken later. Statements that are started together share a round trip. */
    public static <T> Uni<T> started(Uni<T> work) {
        // A copy, so that a subscriber who cancels does not end the work.
        CompletableFuture<T> result = work.subscribeAsCompletionStage();
        return Uni.createFrom().completionStage(result::copy);
    }

    /** One step for each item, each after the one before has ended. */
    public static <T> Uni<Void> each(Collection<T> items, Function<T, Uni<?>> step) {
        Iterator<T> rest = items.iterator();
        return rest.hasNext() ? repeat(() -> step.apply(rest.next()).map(ended -> rest.hasNext())) : done();
    }

    /** @param step tells whether to run it again */
    public static Uni<Void> repeat(Supplier<Uni<Boolean>> step) {
        return Multi.createBy()
                .repeating()
                .uni(step::get)
                .until(more -> !more)
                .onItem()
                .ignoreAsUni();
    }

    /** Goes through the pages up to the first that is empty. The next is read, from the last item, once one is done. */
    public static <T> void eachPage(List<T> first, Function<T, List<T>> after, Consumer<List<T>> action) {
        for (List<T> page = first; !page.isEmpty(); page = after.apply(page.get(page.size() - 1))) {
            action.accept(page);
        }
    }

    /** The items in lists of up to so many. */
    public static <T> List<List<T>> pages(Collection<T> items, int size) {
        List<T> all = List.copyOf(items);
        return IntStream.iterate(0, from -> from < all.size(), from -> from + size)
                .mapToObj(from -> all.subList(from, Math.min(all.size(), from + size)))
                .toList();
    }
}
