package dev.stichtag.feature.lineage;

import dev.stichtag.feature.engine.CountedRow;
import dev.stichtag.history.ChangeId;
import dev.stichtag.project.view.Lookup;
import dev.stichtag.value.Keys;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the instants at which one value can have changed, and the changes that are to blame. Not for the event loop. */
interface ValueChanges {
    int LISTED_CAUSES = 100;

    /**
     * @param kind change, entry or expiry
     * @param lookup null for the view's own table
     */
    record Cause(String kind, @Nullable Lookup lookup, ChangeId change) {
        static final Comparator<Cause> ORDER = Comparator.comparing(Cause::kind)
                .thenComparingInt(cause -> cause.lookup == null ? -1 : cause.lookup.index())
                .thenComparing(cause -> cause.change.key(), Keys.BY_LENGTH)
                .thenComparingInt(cause -> cause.change.seq());
    }

    /**
     * @param listed the first of so many
     * @param counted the rows of those that are of the view's own table, if the feature has lookups
     */
    record Causes(List<Cause> listed, long count, Map<Cause, CountedRow> counted) {
        static Causes of(Collection<Cause> all) {
            return of(all, Map.of());
        }

        static Causes of(Collection<Cause> all, Map<Cause, CountedRow> counted) {
            return new Causes(
                    all.stream().sorted(Cause.ORDER).limit(LISTED_CAUSES).toList(), all.size(), counted);
        }

        Causes and(Causes others) {
            return new Causes(
                    of(Stream.concat(listed.stream(), others.listed.stream()).toList()).listed,
                    count + others.count,
                    counted);
        }
    }

    /**
     * @param instants newest first
     * @param fromMicros they are all that lie from here on; {@code Long.MIN_VALUE} if there are no earlier ones
     */
    record Candidates(List<Long> instants, long fromMicros) {}

    Candidates before(long beforeMicros);

    /** @param atMicros one of the last candidates */
    Causes at(long atMicros);
}
