package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.Op;
import dev.stichtag.source.debezium.Origin;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A <em>pivot</em> is a version that has all its values, with everything earlier in time below it in rank, and everything
 * later above. The steps between two pivots are the same whatever lies beyond them.
 */
final class Pivots {
    private final VersionOrder ranking;
    private final List<Item> items;
    private final ToIntFunction<TimeOrder> sections;
    private final BitSet pivots = new BitSet();

    /**
     * One change of an {@link Excerpt}.
     *
     * @param version null unless it is one of the records that were read
     * @param omitted whether it stands for records that were not
     */
    record Item(
            int section,
            TimeOrder order,
            Change change,
            @Nullable Version version,
            boolean omitted) {
        static Item stored(int section, Version version) {
            return new Item(section, TimeOrder.of(version.change()), version.change(), version, false);
        }

        static Item omitted(int section, Change change) {
            return new Item(section, TimeOrder.of(change), change, null, true);
        }

        /** One that the timeline gets in another way. */
        static Item given(int section, Change change) {
            return new Item(section, TimeOrder.of(change), change, null, false);
        }
    }

    /** What lies on one side of a change, as far as it bears on the rank. */
    private final class Side {
        final int direction;
        /** The change from the log that is nearest in rank, and the last create. */
        @Nullable
        Change nearest;

        @Nullable
        Change create;
        /** The ingestion times that are nearest, of changes from the log and of plain observations. */
        long loggedMicros;

        long readMicros;
        boolean imported;
        List<Change> sighted = List.of();
        Set<String> tables = Set.of();

        /** @param direction 1 for what comes before, and −1 for what comes after */
        Side(int direction) {
            this.direction = direction;
            loggedMicros = direction > 0 ? Long.MIN_VALUE : Long.MAX_VALUE;
            readMicros = loggedMicros;
        }

        Side with(Change change) {
            Side side = new Side(direction);
            boolean logged = change.fromLog();
            boolean read = !logged && !change.isImported() && !change.ranksBySight();
            String table = change.op() == Op.TRUNCATE ? null : change.evidence().table();
            side.nearest = logged && (nearest == null || direction * ranking.comparePlace(change, nearest) > 0)
                    ? change
                    : nearest;
            side.create = logged && change.op() == Op.CREATE ? change : create;
            side.loggedMicros = logged ? nearer(loggedMicros, change.ingestionMicros()) : loggedMicros;
            side.readMicros = read ? nearer(readMicros, change.ingestionMicros()) : readMicros;
            side.imported = imported || change.isImported();
            side.sighted = change.ranksBySight()
                    ? Stream.concat(sighted.stream(), Stream.of(change)).toList()
                    : sighted;
            side.tables = table == null || tables.contains(table)
                    ? tables
                    : Stream.concat(tables.stream(), Stream.of(table)).collect(Collectors.toSet());
            return side;
        }

        private long nearer(long one, long other) {
            return direction > 0 ? Math.max(one, other) : Math.min(one, other);
        }
    }

    /** @param selfContained whether a change has all the values that the caller reads */
    Pivots(
            VersionOrder ranking,
            List<Item> unsorted,
            ToIntFunction<TimeOrder> sections,
            Predicate<Change> selfContained) {
        this.ranking = ranking;
        this.sections = sections;
        items = unsorted.stream()
                .sorted(Comparator.comparingInt(Item::section).thenComparing(Item::order))
                .toList();
        Side[] after = new Side[items.size() + 1];
        after[items.size()] = new Side(-1);
        for (int i = items.size() - 1; i >= 0; i--) {
            after[i] = after[i + 1].with(items.get(i).change);
        }
        Side before = new Side(1);
        for (int i = 0; i < items.size(); i++) {
            Change change = items.get(i).change;
            pivots.set(
                    i,
                    items.get(i).version != null
                            && hasOwnValues(change, after[i + 1], selfContained)
                            && isAlone(change, before)
                            && separates(change, before, after[i + 1]));
            before = before.with(change);
        }
    }

    /** An observation is compared with the version before it in every column. */
    private static boolean hasOwnValues(Change change, Side after, Predicate<Change> selfContained) {
        return !change.op().removes()
                && (change.unavailable().isEmpty()
                        || (after.readMicros == Long.MAX_VALUE
                                && after.sighted.isEmpty()
                                && selfContained.test(change)));
    }

    /** Whether it leaves no other row under its key, as another shard or a create in its transaction could. */
    private static boolean isAlone(Change change, Side before) {
        Change create = change.fromLog() && change.op() == Op.CREATE ? change : before.create;
        return (create == null || !create.sharesTransactionWith(change))
                && before.tables.stream()
                        .allMatch(table -> table.equals(change.evidence().table()));
    }

    /** A snapshot that saw one change of a row saw all its earlier ones, so a repair need only be compared with the pivot. */
    private boolean separates(Change change, Side before, Side after) {
        if (change.isImported()
                || change.ranksBySight()
                || after.imported
                || before.loggedMicros >= after.readMicros
                || before.readMicros > change.ingestionMicros()
                || change.ingestionMicros() >= after.readMicros) {
            return false;
        }
        if (!change.fromLog()) {
            return before.sighted.isEmpty()
                    && after.sighted.isEmpty()
                    && isBelow(before.nearest, after.nearest)
                    && Math.max(before.loggedMicros, before.readMicros) < change.ingestionMicros()
                    && change.ingestionMicros() <= after.loggedMicros;
        }
        return isBelow(before.nearest, change)
                && isBelow(change, after.nearest)
                && before.sighted.stream()
                        .allMatch(each -> each.origin() != Origin.TOMBSTONE && !ranking.outranks(each, change))
                && after.sighted.stream()
                        .allMatch(each -> each.origin() != Origin.TOMBSTONE && ranking.outranks(each, change));
    }

    private boolean isBelow(@Nullable Change lower, @Nullable Change higher) {
        return lower == null || higher == null || ranking.comparePlace(lower, higher) < 0;
    }

    /**
     * The records from a pivot before each place to one after it, in order of arrival. Null if an omitted record lies
     * nearer to some place than a pivot does.
     */
    @Nullable
    List<Version> enclosing(Collection<TimeOrder> places) {
        BitSet kept = new BitSet();
        for (TimeOrder place : new TreeSet<>(places)) {
            int below = firstWhere(place, order -> order >= 0);
            int above = firstWhere(place, order -> order > 0);
            if (below > 0 && above < items.size() && kept.nextClearBit(below - 1) > above) {
                continue;
            }
            int first = furthestPivot(below - 1, -1);
            int last = furthestPivot(above, 1);
            if (first == Integer.MIN_VALUE || last == Integer.MIN_VALUE) {
                return null;
            }
            kept.set(Math.max(0, first), Math.min(items.size(), last + 1));
        }
        return kept.stream()
                .mapToObj(i -> items.get(i).version)
                .filter(Objects::nonNull)
                .sorted(Comparator.comparingInt(Version::seq))
                .toList();
    }

    /** The index of the first item that compares with a place in this way. */
    private int firstWhere(TimeOrder place, IntPredicate order) {
        int section = sections.applyAsInt(place);
        return VersionOrder.firstWhere(
                items,
                item -> order.test(item.section == section ? item.order.compareTo(place) : item.section - section));
    }

    /** The last pivot before an omitted record, or beyond the end if none is omitted that way. {@code MIN_VALUE} without one. */
    private int furthestPivot(int from, int direction) {
        int found = Integer.MIN_VALUE;
        for (int i = from; i >= 0 && i < items.size(); i += direction) {
            if (items.get(i).omitted) {
                return found;
            }
            found = pivots.get(i) ? i : found;
        }
        return direction < 0 ? -1 : items.size();
    }

    /** The last record of what {@link #enclosing} gives for one place. Null if that reaches the end of the key's history. */
    @Nullable
    Version lastAfter(TimeOrder place) {
        int last = furthestPivot(firstWhere(place, order -> order > 0), 1);
        return last < 0 || last >= items.size() ? null : items.get(last).version;
    }

    /** They stand for the records that were not read. */
    List<Change> omitted() {
        return items.stream().filter(Item::omitted).map(Item::change).toList();
    }
}
