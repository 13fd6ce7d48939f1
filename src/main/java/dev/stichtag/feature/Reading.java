package dev.stichtag.feature;

import static java.util.Objects.requireNonNull;

import dev.stichtag.change.Micros;
import dev.stichtag.project.Feature;
import dev.stichtag.project.Window;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The answer to one {@link Question}.
 *
 * @param values canonical text, in the order of the features
 * @param doubted whether the quarantine holds a change of the entity
 * @param unknown whether a value that the features read is not known
 * @param seen whether the entity has any row or change
 */
public record Reading(List<@Nullable String> values, boolean doubted, boolean unknown, boolean seen, boolean repaired) {

    public List<Caveat> caveats(Coverage coverage, List<TypedFeature> features, Question question) {
        List<Caveat> caveats = coverage.caveats(
                question.visibleMicros(),
                features.stream()
                        .mapToLong(typed -> reach(typed.feature(), question))
                        .min()
                        .orElseThrow());
        if (doubted) {
            caveats.add(new Caveat(Caveat.Code.QUARANTINED_CHANGES, "The quarantine holds a change of this entity"));
        }
        if (repaired) {
            caveats.add(new Caveat(Caveat.Code.REPAIRED, "Reconciliation has repaired a row of this entity"));
        }
        if (unknown) {
            caveats.add(new Caveat(
                    Caveat.Code.UNAVAILABLE_VALUE,
                    "A value that these features read is not known, and counts as null"));
        }
        return caveats;
    }

    /** The earliest commit time on which a feature depends. Rows are whole from a snapshot on; changes are not. */
    private static long reach(Feature feature, Question question) {
        if (feature.over() == Feature.Over.ROWS || feature.window() == null) {
            return question.visibleMicros();
        }
        if (feature.window() instanceof Window.Sliding sliding) {
            return question.edgeMicros() - Micros.of(sliding.length()) + 1;
        }
        return Micros.of(requireNonNull(feature.tumbling())
                .startOfWindowReadAt(Micros.instant(question.edgeMicros()), feature.zone()));
    }
}
