package dev.stichtag.history;

import dev.stichtag.source.debezium.Change;
import dev.stichtag.store.Sequence;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Goes through what the batches with numbers in (after, through] did to some keys, in bounded memory. */
final class KeyReplay {
    private static final int SLICE = 5000;
    private static final int TAIL = 64;

    private final HistoryRecords records;
    private final VersionOrder ranking;
    private final long after;
    private final long through;
    private final Predicate<Change> selfContained;
    private final Visitor visitor;
    private final Set<String> heirsDone = new HashSet<>();

    /** Is called for a key once, or for successive runs of batches. */
    interface Visitor {
        /** @param versions enough for a {@link BatchReplay} of these batches */
        void visit(String key, List<Version> versions, long after, long through);
    }

    /** @param selfContained whether a change has all the values that the visitor reads */
    KeyReplay(
            HistoryRecords records,
            VersionOrder ranking,
            long after,
            long through,
            Predicate<Change> selfContained,
            Visitor visitor) {
        this.records = records;
        this.ranking = ranking;
        this.after = after;
        this.through = through;
        this.selfContained = selfContained;
        this.visitor = visitor;
    }

    /** The next keys of the table. Gives the last of them, or nothing at its end. */
    Uni<Optional<String>> page(@Nullable String afterKey) {
        return records.pageAfter(afterKey)
                .call(page -> page.busy() == null ? visit(page.keys()) : inSlices(page.busy()))
                .map(page -> Optional.ofNullable(page.lastKey()));
    }

    /** These keys, and those that took values over from them. No later call goes through one of those again. */
    Uni<Void> withHeirs(Collection<String> keys) {
        Map<String, List<Version>> tails = new HashMap<>();
        return tails(keys, tails)
                .chain(busy -> records.heirsOf(tails.values()).chain(heirs -> {
                    heirsDone.addAll(heirs.keySet());
                    tails.putAll(heirs);
                    return visit(tails)
                            .call(() -> Sequence.each(
                                    busy.stream()
                                            .filter(key -> !heirs.containsKey(key))
                                            .toList(),
                                    this::inSlices));
                }));
    }

    Uni<Void> keys(Collection<String> keys) {
        Map<String, List<Version>> tails = new HashMap<>();
        return tails(keys.stream().filter(key -> !heirsDone.contains(key)).toList(), tails)
                .chain(busy -> visit(tails).call(() -> Sequence.each(busy, this::inSlices)));
    }

    private Uni<List<String>> tails(Collection<String> keys, Map<String, List<Version>> tails) {
        List<Change> truncates = ranking.truncatesIn(after, through);
        boolean anew = ranking.reranksIn(after, through);
        return NewestRecords.read(
                records,
                keys,
                newest -> anew
                        ? -1
                        : ChangeBounds.anchor(
                                newest, truncates, ranking, selfContained, each -> each.number() <= after),
                tails::put);
    }

    private Uni<Void> visit(Map<String, List<Version>> histories) {
        return records.loadAncestors(histories.values())
                .invoke(() -> histories.forEach((key, versions) -> visitor.visit(key, versions, after, through)));
    }

    private Uni<Void> inSlices(String key) {
        return records.lastSeq(key, after)
                .chain(first -> records.lastSeq(key, through)
                        .chain(last -> records.list("%s h WHERE op = 'c' AND partial AND key || '' = $1", key)
                                .chain(heirs -> {
                                    Slices slices = new Slices(key, first, last, heirs);
                                    return Sequence.repeat(slices::next);
                                })));
    }

    /** A key's records, a few thousand at a time, each time with the earlier ones that they can affect. */
    private final class Slices {
        private final String key;
        private final int lastSeq;
        /** Its creates that take values from another key, whose batches change them. */
        private final List<Version> heirs;

        private int doneSeq;
        private long doneNumber = after;

        Slices(String key, int doneSeq, int lastSeq, List<Version> heirs) {
            this.key = key;
            this.doneSeq = doneSeq;
            this.lastSeq = lastSeq;
            this.heirs = heirs;
        }

        Uni<Boolean> next() {
            return records.list("""
                            %1$s h WHERE key = $1 AND seq > $2 AND seq <= coalesce((
                                SELECT seq - 1 FROM %1$s WHERE key = $1 AND seq > (SELECT seq FROM %1$s WHERE key = $1 AND seq > $2 ORDER BY seq OFFSET $4 LIMIT 1) AND seq <= $3
                                        AND batch_id <> (SELECT batch_id FROM %1$s WHERE key = $1 AND seq > $2 ORDER BY seq OFFSET $4 LIMIT 1) ORDER BY seq LIMIT 1), $3)""", key, doneSeq, lastSeq, (long) SLICE).chain(slice -> {
                int seq =
                        slice.isEmpty() ? lastSeq : slice.get(slice.size() - 1).seq();
                long number = seq < lastSeq ? slice.get(slice.size() - 1).number() : through;
                return context(slice.stream().map(Version::change).toList(), number)
                        .map(earlier ->
                                Stream.concat(earlier.stream(), slice.stream()).toList())
                        .call(versions -> records.loadAncestors(List.of(versions)))
                        .map(versions -> {
                            visitor.visit(key, versions, doneNumber, number);
                            doneSeq = seq;
                            doneNumber = number;
                            return seq < lastSeq;
                        });
            });
        }

        private Uni<List<Version>> context(List<Change> slice, long number) {
            List<Change> arriving = Stream.concat(slice.stream(), ranking.truncatesIn(doneNumber, number).stream())
                    .toList();
            List<TimeOrder> places = Stream.concat(
                            arriving.stream(), heirs.stream().map(Version::change))
                    .map(TimeOrder::of)
                    .collect(Collectors.toCollection(ArrayList::new));
            boolean anew = ranking.reranksIn(doneNumber, number);
            if (anew) {
                places.add(TimeOrder.START);
            }
            return isCutByAnEpoch(number)
                    .chain(cut -> records.between(key, cut ? 0 : doneSeq - TAIL, doneSeq)
                            .chain(tail -> {
                                if (tail.size() == doneSeq || places.isEmpty()) {
                                    return Uni.createFrom().item(tail);
                                }
                                VersionOrder known = ranking.knownBy(number);
                                int anchor = anew || !heirs.isEmpty()
                                        ? -1
                                        : ChangeBounds.anchor(tail, arriving, known, selfContained);
                                return anchor >= 0
                                        ? Uni.createFrom().item(tail.subList(anchor, tail.size()))
                                        : Excerpt.at(
                                                records,
                                                known,
                                                new Excerpt.Focus(key, doneSeq, places, false),
                                                slice,
                                                selfContained);
                            }));
        }

        /** An epoch that starts before some of the key's records moves those past all the others. */
        private Uni<Boolean> isCutByAnEpoch(long number) {
            OptionalLong start = ranking.firstEpochIn(doneNumber, number);
            return start.isEmpty()
                    ? Uni.createFrom().item(false)
                    : records.sql
                            .ask(
                                    "SELECT FROM " + records.history + " WHERE key = $1 AND event_us >= $3 AND "
                                            + HistoryRecords.KNOWN + " LIMIT 1",
                                    key,
                                    number,
                                    start.getAsLong())
                            .map(rows -> !rows.isEmpty());
        }
    }
}
