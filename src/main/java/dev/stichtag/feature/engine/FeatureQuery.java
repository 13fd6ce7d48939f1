package dev.stichtag.feature.engine;

import dev.stichtag.feature.ReadSnapshot;
import org.jspecify.annotations.Nullable;

/**
 * One entity at one time.
 *
 * @param visibleMicros commits up to here count
 * @param asOfMicros the instant asked about
 * @param effectiveMicros the business date, if windows are measured from another instant
 * @param known the number of the last batch that counts
 * @param oneWindow whether a tumbling feature reads the whole window that holds the edge, whatever its read and late policy
 */
public record FeatureQuery(
        String entity,
        long visibleMicros,
        long asOfMicros,
        @Nullable Long effectiveMicros,
        long known,
        boolean oneWindow,
        RequestInputs inputs) {
    public FeatureQuery(String entity, long visibleMicros, long asOfMicros, long known) {
        this(entity, visibleMicros, asOfMicros, null, known, false, RequestInputs.NOTHING);
    }

    /** Windows are measured from here. */
    public long edgeMicros() {
        return effectiveMicros == null ? asOfMicros : effectiveMicros;
    }

    public FeatureQuery with(RequestInputs other) {
        return new FeatureQuery(entity, visibleMicros, asOfMicros, effectiveMicros, known, oneWindow, other);
    }

    public FeatureQuery about(String other) {
        return new FeatureQuery(other, visibleMicros, asOfMicros, effectiveMicros, known, oneWindow, inputs);
    }

    public FeatureQuery asOf(long micros) {
        return new FeatureQuery(entity, micros, micros, effectiveMicros, known, oneWindow, inputs);
    }

    public FeatureQuery effectiveAt(@Nullable Long micros) {
        return new FeatureQuery(entity, visibleMicros, asOfMicros, micros, known, oneWindow, inputs);
    }

    public FeatureQuery knownAt(long number) {
        return new FeatureQuery(entity, visibleMicros, asOfMicros, effectiveMicros, number, oneWindow, inputs);
    }

    public static FeatureQuery at(String entity, long micros, long known) {
        return new FeatureQuery(entity, micros, micros, known);
    }

    public static FeatureQuery at(String entity, ReadSnapshot snapshot) {
        return new FeatureQuery(entity, snapshot.visibleMicros(), snapshot.edgeMicros(), snapshot.known())
                .effectiveAt(snapshot.receipt().effectiveMicros());
    }

    public static FeatureQuery ofWindow(String entity, long startMicros, long visibleMicros, long known) {
        return new FeatureQuery(entity, visibleMicros, startMicros, null, known, true, RequestInputs.NOTHING);
    }
}
