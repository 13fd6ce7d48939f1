package dev.stichtag.ingest.capture;

import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.ingest.capture.engine.Messages;
import dev.stichtag.project.CaptureSettings;
import dev.stichtag.project.Source;
import dev.stichtag.source.database.SourceDatabase;
import dev.stichtag.source.database.SourceFailure;
import dev.stichtag.source.database.SourceLog;
import dev.stichtag.source.database.TableShape;
import dev.stichtag.store.Leases;
import dev.stichtag.store.StoreFailures;
import dev.stichtag.store.StoreWriter;
import dev.stichtag.value.Dialect;
import dev.stichtag.value.Json;
import dev.stichtag.value.Micros;
import dev.stichtag.value.UserError;
import dev.stichtag.value.Words;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Keeps one source's connector running on the pod that holds its lease, and tests the source before each start. */
public final class CapturedSource implements AutoCloseable {
    private static final Logger LOG = Logger.getLogger(CapturedSource.class);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);
    private static final Duration BETWEEN_TESTS = Duration.ofMinutes(1);
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);

    private final Vertx vertx;
    private final Source source;
    private final List<StoredTable> tables;
    private final ChangeWriter writer;
    private final Watermarks watermarks;
    private final CaptureState state;
    private final Leases leases;
    private @Nullable SourceDatabase database;
    private volatile @Nullable CaptureRun run;
    private SourceLog.@Nullable End awaited;
    private Instant nextStart = Instant.MIN;
    private Instant nextTest = Instant.MIN;
    private Instant nextLook = Instant.MIN;
    private Duration pause = Duration.ZERO;
    private volatile boolean closed;

    public CapturedSource(
            Vertx vertx,
            StoreWriter store,
            Source source,
            StoredCatalog catalog,
            ChangeWriter writer,
            Watermarks watermarks) {
        this.vertx = vertx;
        this.source = source;
        this.writer = writer;
        this.watermarks = watermarks;
        tables = catalog.tablesOf(source.name());
        state = new CaptureState(store, catalog.sourceId(source.name()), tables);
        leases = new Leases(store);
    }

    /** Called again and again, on one thread. */
    public void watch() {
        if (tables.isEmpty() || !leases.hold("capture " + source.name())) {
            stop();
            return;
        }
        try {
            CaptureRun current = run;
            if (current != null && !current.isRunning()) {
                stop();
            }
            if (run == null && Instant.now().isAfter(nextStart)) {
                start();
            } else if (run != null && Instant.now().isAfter(nextTest)) {
                requireReady(database().log());
            }
        } catch (CaptureState.Fenced e) {
            stop();
        } catch (SourceFailure e) {
            fail(e.reason());
        } catch (StoreFailures.Outage e) {
            stop();
            throw e;
        } catch (RuntimeException e) {
            fail("A batch cannot be written. The log says why.");
            throw e;
        }
        if (Instant.now().isAfter(nextLook)) {
            nextLook = Instant.now().plus(BETWEEN_LOOKS);
            look();
        }
    }

    private void fail(String problem) {
        stop();
        nextStart = Instant.now().plus(pause);
        pause = Collections.min(List.of(pause.multipliedBy(2).plusSeconds(1), LONGEST_PAUSE));
        if (state.fail(problem)) {
            LOG.warnf("Capturing %s failed, and is tried again. %s", source, problem);
        }
    }

    private void start() {
        CaptureState.Claim claim = state.claim();
        if (claim == null) {
            return;
        }
        SourceLog log = database().log();
        requireReady(log);
        String position = claim.position();
        String loss = position == null ? null : log.loss(Json.parseObject(position));
        if (loss != null) {
            state.lose(claim, loss);
            LOG.errorf(
                    "Changes of %1$s may be lost, since %2$s. Its watermark holds. Run 'stichtag capture snapshot %1$s'.",
                    source, loss);
            return;
        }
        CaptureRun.Plan plan = position == null ? firstSnapshot(claim, log) : resumption(claim, position, log);
        // Those steps may have outlasted the lease.
        if (leases.hold("capture " + source.name())) {
            run = new CaptureRun(writer, state, claim, plan);
        }
        if (closed) {
            stop();
        }
    }

    private void requireReady(SourceLog log) {
        nextTest = Instant.now().plus(BETWEEN_TESTS);
        List<TableShape> shapes = shapes(tables);
        List<SourceLog.Missing> missing = log.missing(shapes);
        if (!missing.isEmpty()) {
            state.forgetTables(missing.stream()
                    .flatMap(each -> each.unlogged().stream())
                    .map(shape -> tables.get(shapes.indexOf(shape)))
                    .toList());
            // Nothing has to be started, so asking again costs little.
            pause = Duration.ofSeconds(2);
            throw new SourceFailure(Words.printable(missing.get(0).toString()));
        }
    }

    /** Only a slot that is made for it gives a snapshot that ends exactly where the log begins. */
    private CaptureRun.Plan firstSnapshot(CaptureState.Claim claim, SourceLog log) {
        SourceLog.Slot slot = log.slot();
        if (slot != null && !slot.name().equals(claim.slot())) {
            pause = Duration.ofSeconds(2);
            throw new SourceFailure("The replication slot " + slot.name()
                    + " was not made by this store. Choose another debezium.slot.name,"
                    + " or if nobody needs it, run 'stichtag capture drop-slot " + source + "'.");
        }
        state.beginSnapshot(
                claim,
                tables,
                source.wire().dialect() == Dialect.POSTGRES ? CaptureSettings.slot(source.wire()) : null);
        log.release(true);
        LOG.infof("Taking a snapshot of %s", source);
        return new CaptureRun.Plan(new Messages.Start(settings(tables, false), null, List.of()), tables, true);
    }

    /** Tables that are new get a snapshot first, while the log waits. */
    private CaptureRun.Plan resumption(CaptureState.Claim claim, String position, SourceLog log) {
        // A frozen pod's connector would keep the slot.
        log.release(false);
        List<StoredTable> added = tables.stream()
                .filter(table -> !claim.captured().contains(CaptureState.physicalName(table)))
                .toList();
        if (added.isEmpty()) {
            return new CaptureRun.Plan(
                    new Messages.Start(settings(tables, false), position, state.schemaHistory()), added, true);
        }
        state.beginSnapshot(claim, added, null);
        LOG.infof(
                "Taking a snapshot of %s", added.stream().map(StoredTable::name).collect(Collectors.joining(", ")));
        return new CaptureRun.Plan(new Messages.Start(settings(added, true), null, List.of()), added, false);
    }

    private Map<String, String> settings(List<StoredTable> some, boolean snapshotOnly) {
        return ConnectorSetup.of(source, database().address(), shapes(some), snapshotOnly);
    }

    private List<TableShape> shapes(List<StoredTable> some) {
        return database().require(some.stream().map(CaptureState::physicalName).toList());
    }

    /** Notes what the slot retains, and moves the watermark to each end of the log that the connector has reached. */
    private void look() {
        CaptureRun current = run;
        String position = current == null ? null : current.position();
        try {
            SourceLog log = database().log();
            SourceLog.Slot slot = log.slot();
            state.noteRetained(slot == null ? null : slot.retainedBytes());
            if (position != null) {
                pause = Duration.ZERO;
                awaited = awaited == null ? log.end() : awaited;
                if (awaited != null && awaited.isReachedBy().test(Json.parseObject(position))) {
                    watermarks.readThrough(source, awaited.clockMicros() - Micros.of(source.settle()));
                    awaited = null;
                }
            }
        } catch (SourceFailure e) {
            LOG.debugf("%s does not answer, which its connector reports", source);
        }
    }

    private synchronized SourceDatabase database() {
        if (database == null) {
            if (source.url() == null) {
                throw new SourceFailure("Its url is empty. Set the variable that stichtag.yaml names.");
            }
            database = SourceDatabase.connect(vertx, source.wire(), source.url());
        }
        return database;
    }

    /** Every pod gives the same. */
    public CaptureStatus status() {
        return state.status();
    }

    /** Gives up the position in the log. The pod that captures then takes a new snapshot, and a reconciliation follows. */
    public CaptureStatus snapshotAnew() {
        try {
            SourceLog.Slot slot = database().log().slot();
            if (slot != null && slot.active() && status().state().equals("lost")) {
                throw UserError.conflict(
                        "slot_in_use",
                        "a replication slot that nobody else reads",
                        slot.name() + " in use",
                        "If this store is a copy, choose another debezium.slot.name.");
            }
        } catch (SourceFailure e) {
            throw UserError.unavailable("source_unavailable", "to reach " + source, "a failure", e.reason());
        }
        state.forgetPosition();
        return status();
    }

    private void stop() {
        CaptureRun current = run;
        run = null;
        if (current != null) {
            current.stop();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        stop();
        if (database != null) {
            database.close();
        }
    }
}
