package dev.stichtag.model;

import java.util.List;
import java.util.stream.LongStream;

/** How much the seeded tests do. {@code -Dstichtag.seeds=50} runs more seeds, and with each asks every combination. */
public final class Seeds {
    static final String ALL = "dev.stichtag.model.Seeds#all";

    private static final long COUNT = Long.getLong("stichtag.seeds", 1);

    private Seeds() {}

    public static LongStream all() {
        return LongStream.rangeClosed(1, COUNT);
    }

    static boolean isThorough() {
        return COUNT > 1;
    }

    /** Whom to ask about the instant at this index of {@link Ledger#instants}. Both sides of an edge go to the same. */
    static <T> List<T> asked(List<T> entities, int index) {
        return isThorough() ? entities : List.of(entities.get((index + 1) / 2 % entities.size()));
    }
}
