package dev.stichtag.feature.engine;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Coverage;
import dev.stichtag.feature.engine.timeline.Mark;
import dev.stichtag.history.StoredTable;
import dev.stichtag.project.view.Feature;
import dev.stichtag.project.view.Window;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The answer to one {@link FeatureQuery}.
 *
 * @param values canonical text, in the order of the features
 * @param failures by the place of each feature whose expression fails, why. Its value is null
 * @param unknown whether a value that the features read is not known
 * @param seen whether the entity has any row or change
 * @param lookedUpMicros by table id, the earliest instant as of which a row was looked up by {@code at}
 */
public record FeatureResult(
        List<@Nullable String> values,
        Map<Integer, UserError> failures,
        Set<Mark> marks,
        boolean unknown,
        boolean seen,
        Map<Integer, Long> lookedUpMicros) {

    /** @throws UserError for the first feature that has failed */
    public FeatureResult orThrow() {
        if (!failures.isEmpty()) {
            throw failures.values().iterator().next();
        }
        return this;
    }

    public List<Caveat> caveats(
            Dependencies dependencies, Function<StoredTable, Coverage> coverages, FeatureQuery query) {
        List<Caveat> caveats = new ArrayList<>(dependencies.inexactComparisons());
        addCaveats(dependencies, coverages, query, query.visibleMicros(), Long.MAX_VALUE, caveats);
        for (Dependencies.OverTimeline over : dependencies.overTimelines()) {
            long start = TimelinePlan.startMicros(over.timeline(), query);
            FeatureQuery earliest =
                    start == Long.MIN_VALUE ? query : query.effectiveAt(null).asOf(start);
            addCaveats(over.inputs(), coverages, earliest, query.visibleMicros(), start, caveats);
            over.inputs()
                    .tables()
                    .forEach(table -> caveats.addAll(coverages.apply(table).expired(start, Long.MAX_VALUE)));
        }
        marks.forEach(mark -> caveats.add(Caveat.of(mark)));
        if (unknown) {
            caveats.add(new Caveat(
                    Caveat.Code.UNAVAILABLE_VALUE,
                    "A value that these features read is not known, and counts as null"));
        }
        return caveats;
    }

    /**
     * @param earliest about the first instant for which the features are read
     * @param sinceMicros from when versions count that are no longer rows, whatever the features are
     */
    private void addCaveats(
            Dependencies dependencies,
            Function<StoredTable, Coverage> coverages,
            FeatureQuery earliest,
            long visibleMicros,
            long sinceMicros,
            List<Caveat> caveats) {
        for (StoredTable table : dependencies.tables()) {
            List<Feature> features = dependencies.featuresOf(table);
            long reach = Math.min(earliest.visibleMicros(), lookedUpMicros.getOrDefault(table.id(), Long.MAX_VALUE));
            long memory = sinceMicros;
            for (Feature feature : features) {
                reach = Math.min(reach, reach(feature, earliest));
                memory = !feature.remembers()
                        ? memory
                        : Math.min(memory, hasStart(feature) ? windowStart(feature, earliest) : Long.MIN_VALUE);
            }
            caveats.addAll(coverages.apply(table).caveats(visibleMicros, reach, Math.min(reach, memory)));
        }
        caveats.addAll(expired(dependencies, coverages, earliest));
    }

    /** The caveats for the tables of which it needs more history than is retained. */
    public List<Caveat> expired(
            Dependencies dependencies, Function<StoredTable, Coverage> coverages, FeatureQuery query) {
        List<Caveat> caveats = new ArrayList<>(0);
        for (StoredTable table : dependencies.tables()) {
            Coverage coverage = coverages.apply(table);
            if (coverage.horizon().versionsMicros() != Long.MIN_VALUE) {
                List<Feature> features = dependencies.featuresOf(table);
                ToLongFunction<Feature> start =
                        feature -> hasStart(feature) ? windowStart(feature, query) : Long.MIN_VALUE;
                // A change at a window's first instant needs the version before it.
                long remembered = features.stream()
                        .filter(Feature::remembers)
                        .mapToLong(feature -> Math.max(start.applyAsLong(feature), Long.MIN_VALUE + 1) - 1)
                        .min()
                        .orElse(Long.MAX_VALUE);
                caveats.addAll(coverage.expired(
                        Math.min(
                                remembered,
                                Math.min(
                                        query.visibleMicros(),
                                        lookedUpMicros.getOrDefault(table.id(), Long.MAX_VALUE))),
                        features.stream().mapToLong(start).min().orElse(Long.MIN_VALUE)));
            }
        }
        return caveats;
    }

    /** The earliest commit time on which a feature depends. Rows are whole from a snapshot on; changes are not. */
    private static long reach(Feature feature, FeatureQuery query) {
        return feature.over() == Feature.Over.ROWS || !hasStart(feature)
                ? query.visibleMicros()
                : windowStart(feature, query);
    }

    private static boolean hasStart(Feature feature) {
        return feature.window() != null && !(feature.window() instanceof Window.Cumulative);
    }

    private static long windowStart(Feature feature, FeatureQuery query) {
        if (feature.window() instanceof Window.Sliding sliding) {
            return sliding.afterMicros(query.edgeMicros(), feature.zone()) + 1;
        }
        return Micros.of(requireNonNull(feature.tumbling())
                .startOfWindowReadAt(Micros.instant(query.edgeMicros()), feature.zone()));
    }
}
