package dev.stichtag.history;

import dev.stichtag.store.Sequence;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.function.ToIntFunction;

/** Reads the newest records of keys, back to one that hides all earlier ones. Most keys need only their last. */
final class NewestRecords {
    /** A key that needs more than these is read as an {@link Excerpt}. */
    static final int LONGEST = 128;

    private static final int SHORTEST = 4;
    private static final int RECORDS_AT_ONCE = 50_000;

    private NewestRecords() {}

    /**
     * Gives the keys that need more.
     *
     * @param anchor the index of the first record that is needed, or −1 for an older one
     */
    static Uni<List<String>> read(
            HistoryRecords records,
            Collection<String> keys,
            ToIntFunction<List<Version>> anchor,
            BiConsumer<String, List<Version>> sink) {
        BiPredicate<String, List<Version>> suffices = (key, versions) -> {
            int first = versions.get(0).seq() == 1 ? 0 : anchor.applyAsInt(versions);
            if (first >= 0) {
                sink.accept(key, List.copyOf(versions.subList(first, versions.size())));
            }
            return first >= 0;
        };
        return look(records, List.copyOf(keys), SHORTEST, suffices)
                .chain(open -> look(records, open, LONGEST, suffices));
    }

    /** Offers each key's newest records, and gives the keys for which those did not suffice. */
    static Uni<List<String>> look(
            HistoryRecords records, List<String> keys, int count, BiPredicate<String, List<Version>> suffices) {
        List<String> open = new ArrayList<>();
        return Sequence.each(
                        Sequence.pages(keys, RECORDS_AT_ONCE / count),
                        some -> records.newest(some, count)
                                .invoke(newest -> newest.forEach((key, versions) -> {
                                    if (!suffices.test(key, versions)) {
                                        open.add(key);
                                    }
                                })))
                .replaceWith(open);
    }
}
