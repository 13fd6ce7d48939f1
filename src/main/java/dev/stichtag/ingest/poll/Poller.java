package dev.stichtag.ingest.poll;

import dev.stichtag.source.database.RowPage;
import java.util.List;

/** A way to find a table's changed rows. An instance knows the table's shape, and serves one pass at most. */
sealed interface Poller permits ColumnPoller, TrackingPoller {

    /** A page, and the cursor to store with it. */
    record PolledPage(RowPage page, PollCursor cursor) {}

    /** Reads the next page of the pass under way, or the first of a new one. */
    PolledPage read(PollCursor cursor);

    /** What about the table makes polling slow or incomplete. */
    List<String> warnings();
}
