package dev.stichtag.feature.engine.timeline;

import dev.stichtag.store.Touches;
import org.jspecify.annotations.Nullable;

/**
 * Names a timeline.
 *
 * @param entity as its entity index holds it
 */
public record TimelineKey(int entityIndexId, Kind kind, String entity) {
    // By hand, since every looked-up row asks for it.
    @Override
    public int hashCode() {
        return 31 * Touches.hash(entityIndexId, entity) + kind.ordinal();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TimelineKey key
                && entity.hashCode() == key.entity.hashCode()
                && entityIndexId == key.entityIndexId
                && kind == key.kind
                && entity.equals(key.entity);
    }

    /** What the rows of a timeline are. The store holds their order. */
    public enum Kind {
        /** Each version of a row, while it is the row. A deleted row's last version stays, as superseded. */
        VERSIONS,
        /** Each change, from its commit on. */
        CHANGES,
        /** Each key that has entered the entity, from then on. */
        ENTRIES
    }
}
