package dev.stichtag.feature.engine.timeline;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.index.Delta;
import java.util.List;

/** What a delta does to a timeline: which of its rows weigh one more or one less from an instant on. */
public final class Moves {
    private Moves() {}

    /** Takes one move. */
    public interface Sink {
        void accept(TimelineRow row, long atMicros, int weight);
    }

    /** @param columns those of the delta's entity index */
    public static void of(Delta delta, TimelineKey.Kind kind, List<String> columns, Sink sink) {
        switch (kind) {
            case VERSIONS -> ofVersions(delta, columns, sink);
            case CHANGES -> {
                if (delta.op() != null) {
                    Delta.Before before = delta.was() == Delta.State.DELETED ? null : delta.before();
                    sink.accept(
                            new TimelineRow(
                                    delta.key(),
                                    delta.seq(),
                                    delta.eventMicros(),
                                    false,
                                    delta.op().code(),
                                    delta.position(),
                                    before == null ? null : new TimelineRow.Image(columns, before.row()),
                                    TimelineRow.Image.of(columns, delta.after())),
                            delta.eventMicros(),
                            delta.sign());
                }
            }
            case ENTRIES -> {
                if (delta.enters()) {
                    sink.accept(
                            new TimelineRow(delta.key(), 0, 0, false, null, null, null, null),
                            delta.atMicros(),
                            delta.sign());
                }
            }
        }
    }

    private static void ofVersions(Delta delta, List<String> columns, Sink sink) {
        if (delta.was() == Delta.State.ALIVE || delta.was() == Delta.State.DELETED) {
            sink.accept(before(delta, delta.was() == Delta.State.DELETED, columns), delta.atMicros(), -delta.sign());
        }
        if (delta.becomes() == Delta.State.ALIVE) {
            sink.accept(
                    new TimelineRow(
                            delta.key(),
                            delta.seq(),
                            delta.eventMicros(),
                            false,
                            null,
                            null,
                            null,
                            TimelineRow.Image.of(columns, delta.after())),
                    delta.atMicros(),
                    delta.sign());
        } else if (delta.becomes() == Delta.State.DELETED) {
            sink.accept(before(delta, true, columns), delta.atMicros(), delta.sign());
        }
    }

    private static TimelineRow before(Delta delta, boolean superseded, List<String> columns) {
        Delta.Before before = requireNonNull(delta.before());
        return new TimelineRow(
                delta.key(),
                before.seq(),
                before.eventMicros(),
                superseded,
                null,
                null,
                null,
                new TimelineRow.Image(columns, before.row()));
    }
}
