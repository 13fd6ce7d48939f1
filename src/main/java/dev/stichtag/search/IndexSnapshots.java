package dev.stichtag.search;

import dev.stichtag.feature.ReadSnapshot;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.ReadTime;
import dev.stichtag.project.SearchIndex;
import dev.stichtag.value.UserError;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Finds the moment at which a search is answered. It is always one that the index has reached, so the answer is exact for
 * its receipt: the one asked for if the index gets there soon, else the last that it has.
 */
record IndexSnapshots(ReadSnapshots snapshots, StoredIndexes indexes, Indexer indexer) {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(10);

    /** @param behind whether the moment is earlier than the one asked for */
    record IndexSnapshot(ReadSnapshot snapshot, StoredIndex index, boolean behind) {}

    IndexSnapshot find(SearchIndex declared, ReadTime when) {
        long deadline = System.nanoTime() + Indexer.CLOSE.toNanos();
        IndexSnapshot wanted = resolve(declared, when);
        while (wanted == null) {
            if (!await(deadline)) {
                throw unavailable("index_building", declared, "that it is still being built from history");
            }
            wanted = resolve(declared, when);
        }
        Indexer.Progress progress;
        do {
            progress = indexer.progress(wanted.index, wanted.snapshot.known());
            if (progress.lagMicros() == null) {
                return wanted;
            }
        } while ((progress.isClose() || SearchQuery.isReplay(when)) && await(deadline));
        IndexSnapshot earlier = SearchQuery.isReplay(when) ? null : earlier(declared, when, progress);
        if (earlier == null
                || indexer.progress(earlier.index, earlier.snapshot.known()).lagMicros() != null) {
            throw unavailable("index_behind", declared, "that it has only reached batch " + progress.through());
        }
        return new IndexSnapshot(earlier.snapshot, earlier.index, true);
    }

    private @Nullable IndexSnapshot earlier(SearchIndex declared, ReadTime when, Indexer.Progress progress) {
        try {
            return resolve(
                    declared, new ReadTime(when.asOfMicros(), when.atWatermark(), progress.storedMicros(), null));
        } catch (UserError e) {
            // At that batch, the table had no definition or no watermark yet.
            return null;
        }
    }

    /** Null while there is no index of that name. */
    private @Nullable IndexSnapshot resolve(SearchIndex declared, ReadTime when) {
        String table = declared.table();
        while (true) {
            String asked = table;
            ReadSnapshot snapshot = snapshots.ofTable(when, asked);
            StoredIndex index = indexes.inForce(declared.name(), snapshot.known());
            if (index == null || index.table().name().equals(table)) {
                return index == null ? null : new IndexSnapshot(snapshot, index, false);
            }
            table = index.table().name();
        }
    }

    private boolean await(long deadlineNanos) {
        indexer.hurry();
        LockSupport.parkNanos(LOOK_AGAIN.toNanos());
        return System.nanoTime() - deadlineNanos < 0;
    }

    private static UserError unavailable(String code, SearchIndex index, String found) {
        return UserError.unavailable(
                code,
                "the index " + index.name() + " to have the batch that is asked about",
                found,
                "Try again shortly. /v1/status shows how far it is.");
    }
}
