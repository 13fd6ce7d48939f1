package dev.stichtag.ingest.poll;

import static java.util.Objects.requireNonNull;

import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.project.Source;
import dev.stichtag.source.database.SourceDatabase;
import dev.stichtag.source.database.SourceFailure;
import dev.stichtag.store.Leases;
import dev.stichtag.store.StoreWriter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.Map;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Gives each table of a source its turn, so that a long pass or a failure holds up no other, and moves the watermark. */
final class PolledSource implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(PolledSource.class);

    private final Vertx vertx;
    private final StoreWriter store;
    private final Source source;
    private final List<PolledTable> tables;
    private final Watermarks watermarks;
    private final MeterRegistry meters;
    private final PollCursors cursors;
    private final Leases leases;
    private volatile @Nullable SourceDatabase database;
    private long vouchedMicros;

    PolledSource(
            Vertx vertx,
            StoreWriter store,
            Source source,
            List<PolledTable> tables,
            Watermarks watermarks,
            MeterRegistry meters) {
        this.vertx = vertx;
        this.store = store;
        this.source = source;
        this.tables = tables;
        this.watermarks = watermarks;
        this.meters = meters;
        cursors = new PollCursors(store);
        leases = new Leases(store);
    }

    /** Reads one page of each table that is due, and returns whether a pass is unfinished. For one thread. */
    boolean poll() {
        if (!holdLease()) {
            return false;
        }
        Map<Integer, PollCursors.Entry> entries = load();
        boolean unfinished = false;
        for (PolledTable table : tables) {
            PollCursors.Entry entry = entry(entries, table);
            if (table.isDue(entry) && holdLease()) {
                unfinished |= step(table, entry);
            }
        }
        moveWatermark();
        return unfinished;
    }

    private boolean holdLease() {
        return leases.hold("polling " + source.name());
    }

    private boolean step(PolledTable table, PollCursors.Entry entry) {
        String name = table.table().name();
        cursors.ask(table.table(), entry.step());
        try {
            boolean unfinished = table.step(database(), entry).pass() != null;
            meters.counter("stichtag.poll.passes", "table", name).increment(unfinished ? 0 : 1);
            return unfinished;
        } catch (PollCursors.Overtaken e) {
            LOG.debugf("Another pod has polled %s meanwhile", name);
        } catch (SourceFailure e) {
            meters.counter("stichtag.poll.failures", "table", name).increment();
            cursors.fail(table.table(), e.reason());
            if (!e.reason().equals(entry.failure())) {
                LOG.warnf("Polling %s failed, and is tried again. %s", name, e.reason());
            }
        }
        return false;
    }

    private SourceDatabase database() {
        SourceDatabase connected = database;
        if (connected == null) {
            connected = SourceDatabase.connect(vertx, source.wire(), requireNonNull(source.url()));
            database = connected;
        }
        return connected;
    }

    /** An observation's event time is its reading, so none is still to come from before the start of a complete pass. */
    private void moveWatermark() {
        Map<Integer, PollCursors.Entry> entries = load();
        long throughMicros = tables.stream()
                .map(table -> table.cursor(entry(entries, table)).passed())
                .mapToLong(passed -> passed == null ? 0 : passed.startMicros() - 1)
                .min()
                .orElse(0);
        if (throughMicros > vouchedMicros) {
            // The source's clock may be ahead of the store's.
            long passedMicros = Math.min(throughMicros, store.clockMicros());
            watermarks.readThrough(source, passedMicros);
            vouchedMicros = passedMicros;
        }
    }

    PollStatus status() {
        Map<Integer, PollCursors.Entry> entries = load();
        return new PollStatus(
                entries.values().stream().anyMatch(entry -> entry.failure() != null),
                tables.stream()
                        .map(table -> table.status(entry(entries, table)))
                        .toList());
    }

    private Map<Integer, PollCursors.Entry> load() {
        return cursors.load(tables.stream().map(PolledTable::table).toList());
    }

    private static PollCursors.Entry entry(Map<Integer, PollCursors.Entry> entries, PolledTable table) {
        return requireNonNull(entries.get(table.table().id()));
    }

    @Override
    public void close() {
        SourceDatabase connected = database;
        if (connected != null) {
            connected.close();
        }
    }
}
