package dev.stichtag.search;

import dev.stichtag.change.Refusal;
import dev.stichtag.feature.Moment;
import dev.stichtag.feature.Moments;
import dev.stichtag.feature.When;
import dev.stichtag.project.Index;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Finds the moment at which a search is answered. It is always one that the index has reached, so the answer is exact for
 * its receipt: the one asked for if the index gets there soon, else the last that it has.
 */
final class Standpoints {
    private static final Duration LOOK_AGAIN = Duration.ofMillis(10);

    private final Moments moments;
    private final StoredIndexes indexes;
    private final Indexer indexer;

    /** @param behind whether the moment is earlier than the one asked for */
    record Standpoint(Moment moment, StoredIndex index, boolean behind) {}

    Standpoints(Moments moments, StoredIndexes indexes, Indexer indexer) {
        this.moments = moments;
        this.indexes = indexes;
        this.indexer = indexer;
    }

    Standpoint find(Index declared, When when) {
        long deadline = System.nanoTime() + Indexer.CLOSE.toNanos();
        Standpoint wanted = resolve(declared, when);
        while (wanted == null) {
            if (!await(deadline)) {
                throw unavailable("index_building", declared, "that it is still being built from history");
            }
            wanted = resolve(declared, when);
        }
        Indexer.Progress progress;
        do {
            progress = indexer.progress(wanted.index, wanted.moment.known());
            if (progress.lagMicros() == null) {
                return wanted;
            }
        } while ((progress.isClose() || Question.isReplay(when)) && await(deadline));
        Standpoint earlier = Question.isReplay(when) ? null : earlier(declared, when, progress);
        if (earlier == null
                || indexer.progress(earlier.index, earlier.moment.known()).lagMicros() != null) {
            throw unavailable("index_behind", declared, "that it has only reached batch " + progress.through());
        }
        return new Standpoint(earlier.moment, earlier.index, true);
    }

    private @Nullable Standpoint earlier(Index declared, When when, Indexer.Progress progress) {
        try {
            return resolve(declared, new When(when.asOfMicros(), when.atWatermark(), progress.storedMicros(), null));
        } catch (Refusal e) {
            // At that batch, the table had no definition or no watermark yet.
            return null;
        }
    }

    /** Null while there is no index of that name. */
    private @Nullable Standpoint resolve(Index declared, When when) {
        String table = declared.table();
        while (true) {
            String asked = table;
            Moment moment = moments.resolve(
                            when, definition -> List.of(definition.catalog().table(asked)))
                    .await()
                    .indefinitely();
            StoredIndex index = indexes.inForce(declared.name(), moment.known());
            if (index == null || index.table().name().equals(table)) {
                return index == null ? null : new Standpoint(moment, index, false);
            }
            table = index.table().name();
        }
    }

    private boolean await(long deadlineNanos) {
        indexer.hurry();
        LockSupport.parkNanos(LOOK_AGAIN.toNanos());
        return System.nanoTime() - deadlineNanos < 0;
    }

    private static Refusal unavailable(String code, Index index, String found) {
        return new Refusal(
                Refusal.Kind.UNAVAILABLE,
                code,
                "the index " + index.name() + " to have the batch that is asked about",
                found,
                "Try again shortly. /v1/status shows how far it is.");
    }
}
