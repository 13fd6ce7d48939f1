package dev.stichtag.feature.engine;

import dev.stichtag.feature.ReadSnapshot;

/**
 * One entity at one time.
 *
 * @param visibleMicros commits up to here count
 * @param edgeMicros windows are measured from here
 * @param known the number of the last batch that counts
 * @param oneWindow whether a tumbling feature reads the whole window that holds the edge, whatever its read and late policy
 */
public record FeatureQuery(
        String entity, long visibleMicros, long edgeMicros, long known, boolean oneWindow, RequestInputs inputs) {
    public FeatureQuery(String entity, long visibleMicros, long edgeMicros, long known) {
        this(entity, visibleMicros, edgeMicros, known, false, RequestInputs.NOTHING);
    }

    public FeatureQuery with(RequestInputs other) {
        return new FeatureQuery(entity, visibleMicros, edgeMicros, known, oneWindow, other);
    }

    public FeatureQuery about(String other) {
        return new FeatureQuery(other, visibleMicros, edgeMicros, known, oneWindow, inputs);
    }

    public static FeatureQuery at(String entity, long micros, long known) {
        return new FeatureQuery(entity, micros, micros, known);
    }

    public static FeatureQuery at(String entity, ReadSnapshot snapshot) {
        return new FeatureQuery(entity, snapshot.visibleMicros(), snapshot.edgeMicros(), snapshot.known());
    }

    public static FeatureQuery ofWindow(String entity, long startMicros, long visibleMicros, long known) {
        return new FeatureQuery(entity, visibleMicros, startMicros, known, true, RequestInputs.NOTHING);
    }
}
