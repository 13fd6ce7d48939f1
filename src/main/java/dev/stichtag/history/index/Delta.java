package dev.stichtag.history.index;

import dev.stichtag.source.debezium.LogPosition;
import dev.stichtag.source.debezium.Op;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One step of one key's timeline, as one entity sees it.
 *
 * @param takenBack whether a late change has undone the step, which is then appended again
 * @param seq of the change; negative for a truncate
 * @param atMicros from when the step shows in rows
 * @param op null, like the position, unless it is a change of this entity
 * @param before null if it was {@link State#ABSENT}
 * @param after null unless it becomes {@link State#ALIVE}
 */
public record Delta(
        boolean takenBack,
        String key,
        int seq,
        long atMicros,
        long eventMicros,
        @Nullable Op op,
        @Nullable LogPosition position,
        State was,
        State becomes,
        @Nullable Before before,
        @Nullable PackedRow after) {

    /** What a row is to the entity. The store holds their order. */
    public enum State {
        ABSENT,
        ALIVE,
        DELETED,
        /** Alive in another entity. */
        ELSEWHERE
    }

    /** The last version that had values. */
    public record Before(int seq, long eventMicros, PackedRow row) {}

    public int sign() {
        return takenBack ? -1 : 1;
    }

    public Delta takeBack() {
        return new Delta(true, key, seq, atMicros, eventMicros, op, position, was, becomes, before, after);
    }

    /** Whether its row comes into the entity. */
    public boolean enters() {
        return becomes == State.ALIVE && was != State.ALIVE;
    }

    /** Whether anything that the entity's views read is different afterwards. */
    public boolean changesRow() {
        return was != becomes || !Objects.equals(before == null ? null : before.row, after);
    }
}
