package dev.stichtag.history.erasure;

import dev.stichtag.history.Horizon;
import dev.stichtag.history.StoredTable;
import dev.stichtag.store.Batch;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What is made from history outside of it, and must lose what history loses. Not for the event loop. */
public interface DerivedData {
    /** Keeps its own writers out until the batch ends. It comes before the table's lock. */
    default void lock(Batch batch, StoredTable table) {}

    /** Is called before some keys' records change, and gives what to do after. */
    default Runnable deriveAnew(Batch batch, StoredTable table, Set<String> keys) {
        return () -> {};
    }

    /**
     * Readers outside the batch still see the deltas as they were.
     *
     * @param changed by entity index, the entities whose deltas an erasure has changed, each with the earliest instant
     */
    default void erase(Batch batch, Map<Integer, Map<String, Long>> changed) {}

    /** Is called before an erasure in these tables counts as done, and again if its pod is killed. */
    default void finish(List<StoredTable> tables) {}

    /**
     * Drops what no answer within the horizon needs.
     *
     * @param held whether some of the table's rows are on hold
     */
    default void prune(StoredTable table, Horizon horizon, boolean held) {}
}
