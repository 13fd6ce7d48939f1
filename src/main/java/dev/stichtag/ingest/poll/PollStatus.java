package dev.stichtag.ingest.poll;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How far a polled source has been read. */
public record PollStatus(boolean failing, List<TablePoll> tables) {
    /**
     * @param reading the phase of the pass under way
     * @param hangingSince when a query was sent that should have had its answer by now
     */
    public record TablePoll(
            String table,
            String by,
            @Nullable String reading,
            @Nullable Instant lastPass,
            @Nullable String failure,
            @Nullable Instant failingSince,
            @Nullable Instant hangingSince,
            List<String> warnings) {}
}
