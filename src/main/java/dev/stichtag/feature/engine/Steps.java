package dev.stichtag.feature.engine;

import dev.stichtag.feature.engine.timeline.EntityTimeline;
import dev.stichtag.feature.engine.timeline.Mark;
import dev.stichtag.feature.engine.timeline.Segment;
import dev.stichtag.feature.engine.timeline.TimelineKey;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The values that some features of one entity have had. It is kept with the entity's history, until that or a looked-up row's grows. */
final class Steps implements Segment.Checkpoint {
    private static final int BYTES_PER_VALUE = 70;

    /** Oldest first. */
    final List<Step> all;

    final long[] instants;
    /** Of the entity's first change; the end of time without one. */
    final long firstMicros;
    /** By who asked, what each step gives it. */
    final Map<TimelinePlan, Cell[]> cells = new ConcurrentHashMap<>(4);
    /** All that it was made from. */
    private List<TimelineKey> keys = List.of();

    private long[] serials = {};
    private long fromBatch = Long.MAX_VALUE;
    private long throughBatch = Long.MIN_VALUE;
    private @Nullable TimelineKey holder;

    /** @param values each canonical text, null or a {@link Failure} */
    record Step(
            long fromMicros,
            List<@Nullable Object> values,
            @Nullable Findings findings) {}

    Steps(List<Step> all, long firstMicros) {
        this.all = all;
        this.firstMicros = firstMicros;
        instants = all.stream().mapToLong(Step::fromMicros).toArray();
    }

    /** They cover at least [from, through]. Null while something is missing. */
    static @Nullable Steps of(
            ServedView view,
            List<FeaturePlan> inputs,
            FeatureQuery query,
            long fromMicros,
            long throughMicros,
            Reading reading) {
        int misses = reading.misses();
        Set<TimelineKey> read = new LinkedHashSet<>();
        List<String> owners = reading.noting(
                read,
                () -> new Owners(view, view.compared(query.entity()), Long.MAX_VALUE, query.known())
                        .candidates(reading));
        List<EntityTimeline> own = view.excluded(query) != null || !Reading.fitsOnePage(owners)
                ? List.of()
                : owners.stream()
                        .flatMap(owner -> inputs.stream().map(plan -> reading.timeline(plan.timelineOf(owner))))
                        .filter(Objects::nonNull)
                        .toList();
        EntityTimeline holder = own.stream().anyMatch(EntityTimeline::isBusy)
                ? null
                : own.stream()
                        .filter(each -> !each.segments().isEmpty())
                        .findFirst()
                        .orElse(null);
        if (reading.misses() > misses) {
            return null;
        }
        Segment last = holder == null ? null : holder.lastSegment();
        // An owner can belong to several entities, at different times.
        Object name = List.of(inputs, view.compared(query.entity()));
        if (last != null && last.checkpoint(name) instanceof Steps kept && kept.holds(query.known(), reading)) {
            return kept;
        }
        Sweep sweep = last == null
                ? new Sweep(view, inputs, query, fromMicros, throughMicros)
                : new Sweep(view, inputs, query, Long.MIN_VALUE, Long.MAX_VALUE);
        Steps steps = reading.misses() > misses ? null : reading.noting(read, () -> sweep.run(owners, reading));
        if (steps != null) {
            steps.keys = List.copyOf(read);
            if (holder != null
                    && last != null
                    && Reading.fitsOnePage(steps.keys)
                    && steps.date(query.known(), reading)) {
                steps.holder = holder.key();
                last.keep(name, steps);
                steps.grew(reading);
            }
        }
        return steps;
    }

    /** Notes for which histories and batches it holds. Returns false if one is missing. */
    private boolean date(long known, Reading reading) {
        List<EntityTimeline> timelines =
                keys.stream().map(reading::timeline).filter(Objects::nonNull).toList();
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

    private boolean holds(long known, Reading reading) {
        boolean holds = fromBatch <= known && known <= throughBatch;
        for (int i = 0; i < serials.length; i++) {
            EntityTimeline timeline = reading.timeline(keys.get(i));
            holds &= timeline != null && timeline.serial() == serials[i];
        }
        return holds;
    }

    void grew(Reading reading) {
        EntityTimeline timeline = holder == null ? null : reading.timeline(holder);
        if (timeline != null) {
            reading.grew(timeline);
        }
    }

    /** The place of the step that holds at an instant. */
    int at(long micros) {
        return PeriodEnds.countThrough(instants, micros) - 1;
    }

    void tellMarks(long fromMicros, long throughMicros, long known, Reading reading, Findings findings) {
        reading.inPages(
                keys,
                (page, some) -> {
                    List<Set<Mark>> marks = new ArrayList<>(some.size());
                    for (TimelineKey key : some) {
                        EntityTimeline timeline = page.timeline(key);
                        marks.add(
                                timeline == null
                                        ? Set.of()
                                        : timeline.marks().during(fromMicros, throughMicros, known));
                    }
                    return marks;
                },
                marks -> marks.forEach(findings::add));
    }

    @Override
    public long bytes() {
        return 300
                + 100L * keys.size()
                + (long) BYTES_PER_VALUE
                        * instants.length
                        * (1 + all.get(0).values.size() + cells.size());
    }
}
