package dev.stichtag.history;

/** Hears of each entity that gets a delta. */
public interface IndexListener {
    IndexListener NONE = (entityIndexId, entity, atMicros) -> {};

    void changed(int entityIndexId, String entity, long atMicros);
}
