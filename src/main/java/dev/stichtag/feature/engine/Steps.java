package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.Segment;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import dev.stichtag.value.ByteWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The values that some features of one entity have had. It is kept with the entity's history, until that or a looked-up row's grows. */
final class Steps implements Segment.Checkpoint {
    /** From which each step holds, oldest first. */
    final long[] instants;

    final StepValues values;

    /** For each step; null if none has any. */
    private final @Nullable Findings @Nullable [] findings;

    /** Of the entity's first change; the end of time without one. */
    final long firstMicros;
    /** By who asked, what each step gives it. */
    private final Map<TimelinePlan, StepCells> cells = new ConcurrentHashMap<>(4);
    /** All that it was made from. */
    private List<TimelineKey> keys = List.of();

    private long[] serials = {};
    private long fromBatch = Long.MAX_VALUE;
    private long throughBatch = Long.MIN_VALUE;
    private @Nullable TimelineKey holder;

    /** Takes the values of one instant after another, and leaves out those at which nothing changes. */
    static final class Builder {
        private final LongStream.Builder instants = LongStream.builder();
        private final ByteWriter packed = new ByteWriter();
        private final List<@Nullable Findings> findings = new ArrayList<>();
        private List<@Nullable Object> last = List.of();

        /** @param values see {@link StepValues} */
        void add(long fromMicros, List<@Nullable Object> values, @Nullable Findings found) {
            if (findings.isEmpty()
                    || !values.equals(last)
                    || found != null
                    || findings.get(findings.size() - 1) != null) {
                instants.add(fromMicros);
                StepValues.write(values, packed);
                findings.add(found);
                last = values;
            }
        }

        Steps build(long firstMicros) {
            return new Steps(this, firstMicros);
        }
    }

    private Steps(Builder from, long firstMicros) {
        this.firstMicros = firstMicros;
        instants = from.instants.build().toArray();
        values = new StepValues(from.last.size(), from.packed);
        findings = from.findings.stream().allMatch(Objects::isNull) ? null : from.findings.toArray(Findings[]::new);
    }

    /** They cover at least [from, through]. Null while something is missing. */
    static @Nullable Steps of(
            ServedView view,
            List<FeaturePlan> inputs,
            FeatureQuery query,
            long fromMicros,
            long throughMicros,
            Fetcher fetcher) {
        int misses = fetcher.misses();
        Set<TimelineKey> read = new LinkedHashSet<>();
        List<String> owners = fetcher.noting(
                read,
                () -> new Owners(view, view.compared(query.entity()), Long.MAX_VALUE, query.known())
                        .candidates(fetcher));
        EntityTimeline holder =
                view.excluded(query) != null || !Fetcher.fitsOnePage(owners) ? null : holder(owners, inputs, fetcher);
        if (fetcher.misses() > misses) {
            return null;
        }
        Segment last = holder == null ? null : holder.lastSegment();
        // An owner can belong to several entities, at different times.
        Object name = List.of(inputs, view.compared(query.entity()));
        if (last != null && last.checkpoint(name) instanceof Steps kept && kept.holds(query.known(), fetcher)) {
            return kept;
        }
        Sweep sweep = last == null
                ? new Sweep(view, inputs, query, fromMicros, throughMicros)
                : new Sweep(view, inputs, query, Long.MIN_VALUE, Long.MAX_VALUE);
        Steps steps = fetcher.misses() > misses ? null : fetcher.noting(read, () -> sweep.run(owners, fetcher));
        if (steps != null) {
            steps.keys = List.copyOf(read);
            if (holder != null
                    && last != null
                    && Fetcher.fitsOnePage(steps.keys)
                    && steps.date(query.known(), fetcher)) {
                steps.holder = holder.key();
                last.keep(name, steps);
                steps.grew(fetcher);
            }
        }
        return steps;
    }

    /** The first of its own timelines that has a change. Null if one of them is busy. */
    private static @Nullable EntityTimeline holder(List<String> owners, List<FeaturePlan> inputs, Fetcher fetcher) {
        EntityTimeline first = null;
        boolean isBusy = false;
        for (String owner : owners) {
            for (FeaturePlan plan : inputs) {
                EntityTimeline own = fetcher.timeline(plan.timelineOf(owner));
                isBusy |= own != null && own.isBusy();
                first = first == null && own != null && !own.segments().isEmpty() ? own : first;
            }
        }
        return isBusy ? null : first;
    }

    /** Notes for which histories and batches it holds. Returns false if one is missing. */
    private boolean date(long known, Fetcher fetcher) {
        List<EntityTimeline> timelines =
                keys.stream().map(fetcher::timeline).filter(Objects::nonNull).toList();
        serials = timelines.stream().mapToLong(EntityTimeline::serial).toArray();
        long newest = timelines.stream()
                .flatMap(timeline -> timeline.segments().stream())
                .mapToLong(Segment::lastBatch)
                .max()
                .orElse(0);
        fromBatch = Math.min(newest, known);
        throughBatch = newest <= known ? Long.MAX_VALUE : known;
        return timelines.size() == keys.size();
    }

    private boolean holds(long known, Fetcher fetcher) {
        boolean holds = fromBatch <= known && known <= throughBatch;
        for (int i = 0; i < serials.length; i++) {
            EntityTimeline timeline = fetcher.timeline(keys.get(i));
            holds &= timeline != null && timeline.serial() == serials[i];
        }
        return holds;
    }

    @Nullable
    StepCells cellsOf(TimelinePlan plan) {
        return cells.get(plan);
    }

    /** Returns these cells, or equal ones that it has already. */
    StepCells keep(TimelinePlan plan, StepCells made, Fetcher fetcher) {
        StepCells kept = cells.values().stream().filter(made::isLike).findAny().orElse(made);
        cells.put(plan, kept);
        grew(fetcher);
        return kept;
    }

    private void grew(Fetcher fetcher) {
        EntityTimeline timeline = holder == null ? null : fetcher.timeline(holder);
        if (timeline != null) {
            fetcher.grew(timeline);
        }
    }

    /** Adds what there is to say of the window [start, end]. */
    void tell(long startMicros, long endMicros, FeatureQuery query, Fetcher fetcher, Findings into) {
        into.seen |= firstMicros <= endMicros;
        long first = Math.max(startMicros, firstMicros);
        if (findings != null && first <= endMicros) {
            Arrays.stream(
                            findings,
                            PeriodEnds.countThrough(instants, first) - 1,
                            PeriodEnds.countThrough(instants, endMicros))
                    .filter(Objects::nonNull)
                    .forEach(into::addAll);
        }
        long from = Math.min(startMicros, endMicros);
        fetcher.inPages(
                keys,
                (page, some) -> {
                    Findings marks = new Findings();
                    for (int i = 0; i < some.size(); i++) {
                        EntityTimeline timeline = page.timeline(some.get(i));
                        if (timeline != null) {
                            marks.add(timeline.marks().during(from, query.visibleMicros(), query.known()));
                        }
                    }
                    return marks;
                },
                into::addAll);
    }

    @Override
    public long bytes() {
        long bytes = 300 + 100L * keys.size() + (findings == null ? 8L : 150L) * instants.length + values.bytes();
        for (StepCells each : new HashSet<>(cells.values())) {
            bytes += each.bytes();
        }
        return bytes;
    }
}
