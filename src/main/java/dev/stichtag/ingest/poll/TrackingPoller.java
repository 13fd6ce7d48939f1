package dev.stichtag.ingest.poll;

import static java.util.Objects.requireNonNull;

import dev.stichtag.ingest.poll.PollCursor.Phase;
import dev.stichtag.source.database.RowPage;
import dev.stichtag.source.database.SourceFailure;
import dev.stichtag.source.database.SourceTable;
import dev.stichtag.source.database.TableShape.Field;
import dev.stichtag.source.database.TrackedChanges.Versions;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Finds changed and deleted rows by SQL Server's Change Tracking.
 *
 * <p>A pass notes the current version first and reads afterwards, so a change in between is read twice and never
 * missed. Where tracking does not reach back to the mark, it reads all rows and then looks for the deleted ones.
 */
final class TrackingPoller implements Poller {
    private static final Logger LOG = Logger.getLogger(TrackingPoller.class);

    private final SourceTable table;
    private final @Nullable DeletedRows deleted;
    private final int pageRows;

    /** @param deleted null if the stored keys may be hashes, which the source cannot look up */
    TrackingPoller(SourceTable table, @Nullable DeletedRows deleted, int pageRows) {
        this.table = table;
        this.deleted = deleted;
        this.pageRows = pageRows;
        if (!Set.copyOf(table.shape().primaryKey())
                .equals(table.key().stream().map(Field::name).collect(Collectors.toSet()))) {
            throw new SourceFailure(
                    "Change Tracking names the rows of " + table.shape().physicalName() + " by their primary key "
                            + table.shape().primaryKey() + ". Make that the contract's key");
        }
    }

    @Override
    public PolledPage read(PollCursor stored) {
        PollCursor cursor = planned(stored);
        List<String> place = cursor.underWay().place();
        RowPage page = switch (cursor.underWay().phase()) {
            case ALL_ROWS, UNDATED -> table.all(place, pageRows);
            case DELETES ->
                deleted == null
                        ? new RowPage(List.of(), List.of(), List.of(), table.clockMicros())
                        : deleted.find(place, pageRows);
            case CHANGES -> table.tracked().after(mark(cursor), place, pageRows);
        };
        // The clean-up may have run during the reading. The rows are true all the same, but some may be missing.
        PollCursor checked = planned(cursor);
        return new PolledPage(page, checked.equals(cursor) ? after(cursor, page.next()) : checked);
    }

    private PollCursor planned(PollCursor cursor) {
        long nowMicros = table.clockMicros();
        PollCursor planned = plan(cursor, table.tracked().versions(), nowMicros);
        if (cursor.passed() != null
                && !planned.equals(cursor)
                && planned.underWay().phase() == Phase.ALL_ROWS) {
            LOG.warnf(
                    "Change Tracking of %s does not reach back to version %d, so the whole table is read again",
                    table.shape().physicalName(), mark(cursor));
        }
        return planned;
    }

    /** The cursor with a pass under way that these versions can serve. */
    static PollCursor plan(PollCursor cursor, Versions versions, long nowMicros) {
        boolean tracked = cursor.passed() != null && versions.include(mark(cursor));
        PollCursor.Pass pass = cursor.pass();
        if (pass != null && (tracked || pass.phase() != Phase.CHANGES)) {
            return cursor;
        }
        return cursor.begin(tracked ? Phase.CHANGES : Phase.ALL_ROWS, nowMicros, versions.current());
    }

    /** A first pass looks for deletes too, since the store may hold rows from a connector or a dump. */
    static PollCursor after(PollCursor cursor, List<String> next) {
        PollCursor.Pass pass = cursor.underWay();
        return next.isEmpty() && pass.phase() == Phase.ALL_ROWS
                ? cursor.begin(Phase.DELETES, pass.startMicros(), pass.mark())
                : cursor.at(next);
    }

    private static long mark(PollCursor cursor) {
        return requireNonNull(requireNonNull(cursor.passed()).mark());
    }

    @Override
    public List<String> warnings() {
        return deleted != null
                ? List.of()
                : List.of("The key of " + table.shape().physicalName()
                        + " may be hashed, so deletes that Change Tracking has cleaned up cannot be found");
    }
}
