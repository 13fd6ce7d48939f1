package dev.stichtag.ingest.poll;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.StoredTable;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.ingest.Outcome;
import dev.stichtag.project.PollSettings;
import dev.stichtag.project.Source;
import dev.stichtag.project.contract.Column;
import dev.stichtag.source.database.RowPage;
import dev.stichtag.source.database.SourceDatabase;
import dev.stichtag.source.database.SourceTable;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.Observation;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.store.Batch;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Words;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Takes one table from cursor to cursor: reads a page, and stores both in one batch. For one thread. */
final class PolledTable {
    private static final Logger LOG = Logger.getLogger(PolledTable.class);
    private static final Duration LONGEST_RETRY = Duration.ofSeconds(5);

    private final StoreWriter store;
    private final ChangeWriter writer;
    private final Source source;
    private final PollSettings settings;
    private final StoredTable table;
    private final MeterRegistry meters;
    private final RefusedRows refused;
    private final String method;
    private final boolean secretKey;
    private PollCursor own = PollCursor.NEW;
    private @Nullable Poller poller;
    private long ownStep = -1;

    /** @param secretKey whether the key may be stored only as a hash, so that a place in the table must not be stored */
    PolledTable(
            StoreWriter store,
            ChangeWriter writer,
            Source source,
            StoredTable table,
            boolean secretKey,
            MeterRegistry meters) {
        this.secretKey = secretKey;
        this.store = store;
        this.writer = writer;
        this.source = source;
        this.table = table;
        this.meters = meters;
        settings = requireNonNull(source.polling());
        refused = new RefusedRows(table.contract());
        method = Json.write(List.of(
                table.contract().heading().physicalName(),
                table.contract().key().stream().map(Column::sourceName).toList(),
                by(),
                settings.zone().getId()));
    }

    StoredTable table() {
        return table;
    }

    /** The entry's cursor, unless it was made for another table, key or column. */
    PollCursor cursor(PollCursors.Entry entry) {
        return method.equals(entry.method()) ? entry.cursor() : PollCursor.NEW;
    }

    boolean isDue(PollCursors.Entry entry) {
        long everyMicros = Micros.of(settings.every());
        if (entry.failure() != null) {
            return entry.restedMicros() >= Math.min(everyMicros, Micros.of(LONGEST_RETRY));
        }
        PollCursor cursor = cursor(entry);
        return cursor.pass() != null || cursor.passed() == null || entry.restedMicros() >= everyMicros;
    }

    /**
     * Returns the new cursor.
     *
     * @throws SourceFailure or {@link PollCursors.Overtaken}, with nothing stored
     */
    PollCursor step(SourceDatabase database, PollCursors.Entry entry) {
        boolean continues = entry.step() == ownStep;
        if (!continues) {
            refused.forget();
        }
        Poller kept = continues ? poller : null;
        // After a failure or a pass, the table's shape is read again.
        poller = null;
        Poller current = kept == null ? open(database) : kept;
        Poller.PolledPage polled = current.read(continues ? own : cursor(entry));
        List<String> warnings = current.warnings();
        PollCursor stored = secretKey ? polled.cursor().withoutPlace() : polled.cursor();
        write(polled.page(), batch -> PollCursors.save(batch, table, entry.step(), method, stored, warnings));
        own = polled.cursor();
        ownStep = entry.step() + 1;
        poller = polled.cursor().pass() == null ? null : current;
        warnings.stream().filter(warning -> !entry.warnings().contains(warning)).forEach(LOG::warn);
        if (entry.failure() != null) {
            LOG.infof("Polling %s works again", table.name());
        }
        return polled.cursor();
    }

    private Poller open(SourceDatabase database) {
        SourceTable live = database.table(table.contract());
        return settings.tracked()
                ? new TrackingPoller(live, secretKey ? null : new DeletedRows(store, table, live), settings.pageRows())
                : new ColumnPoller(live, settings, settings.columnOf(table.name()));
    }

    private void write(RowPage page, Function<Batch, Uni<?>> saveCursor) {
        Observation observation = new Observation(
                source.topicPrefix(), table.contract().heading().physicalName(), Origin.POLL, page.readMicros(), null);
        List<Map<String, @Nullable String>> rows = page.rows().stream()
                .filter(row -> !refused.holds(row))
                .collect(Collectors.toCollection(ArrayList::new));
        List<InputRecord> records = Stream.concat(
                        rows.stream().map(observation::present),
                        page.gone().stream().map(observation::absent))
                .toList();
        rows.addAll(page.gone());
        if (records.isEmpty()) {
            store.await(store.transact(batch -> saveCursor.apply(batch).replaceWithVoid()));
        } else {
            List<Outcome> outcomes = writer.observe(records, saveCursor);
            IntStream.range(0, rows.size()).forEach(i -> refused.note(rows.get(i), outcomes.get(i)));
        }
        meters.counter("stichtag.poll.rows", "table", table.name())
                .increment(page.rows().size() + page.gone().size());
    }

    PollStatus.TablePoll status(PollCursors.Entry entry) {
        PollCursor cursor = cursor(entry);
        return new PollStatus.TablePoll(
                table.name(),
                by(),
                cursor.pass() == null ? null : Words.of(cursor.underWay().phase()),
                cursor.passed() == null ? null : Micros.instant(cursor.passed().startMicros()),
                entry.failure(),
                Micros.instantOrNull(entry.failingSinceMicros()),
                Micros.instantOrNull(entry.hangingSinceMicros()),
                entry.warnings());
    }

    private String by() {
        return settings.tracked() ? "change tracking" : settings.columnOf(table.name());
    }
}
