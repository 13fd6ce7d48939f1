package dev.stichtag.feature.engine.timeline;

/** What the store has noted of an entity, and every answer about it must say. */
public enum Mark {
    QUARANTINED,
    REPAIRED,
    BEFORE_REPAIR,
    CONTRADICTED,
    ERASED
}
