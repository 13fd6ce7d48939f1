package dev.stichtag.reconcile;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Definition;
import dev.stichtag.history.HistoryReader;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.erasure.ErasureFilter;
import dev.stichtag.ingest.ChangeWriter;
import dev.stichtag.project.Source;
import dev.stichtag.project.contract.QuarantineCause;
import dev.stichtag.project.contract.RowImage;
import dev.stichtag.project.contract.Validation;
import dev.stichtag.source.database.Snapshot;
import dev.stichtag.source.database.SourceDatabase;
import dev.stichtag.source.debezium.Change;
import dev.stichtag.source.debezium.InputRecord;
import dev.stichtag.source.debezium.Observation;
import dev.stichtag.source.debezium.Origin;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Copies a source's snapshot into stages, through the contracts, and keeps the rows that those refuse. */
final class SnapshotLoader {
    private static final int PAGE = 2000;
    private static final int MAX_REFUSED_KEPT = 10_000;

    private final Reconciler.Parts parts;
    private final Source source;
    private final RunReport report;
    private final Throttle throttle;
    private final StoreWriter store;
    private final Map<StoredTable, Map<String, InputRecord>> refused = new ConcurrentHashMap<>();

    SnapshotLoader(Reconciler.Parts parts, Source source, RunReport report, Throttle throttle) {
        this.parts = parts;
        this.source = source;
        this.report = report;
        this.throttle = throttle;
        store = parts.store();
    }

    SnapshotPosition snapshot(long id, Consumer<StagingTable> staged, Definition definition, List<StoredTable> tables) {
        try (SourceDatabase database =
                        SourceDatabase.connect(parts.vertx(), source.wire(), requireNonNull(source.url()));
                Snapshot snapshot = database.snapshot()) {
            SnapshotPosition point = SnapshotPosition.of(snapshot, source);
            report.snapshot(point.readMicros());
            for (StoredTable table : tables) {
                report.phase("reading " + table.name());
                StagingTable stage = new StagingTable(store, id, table, definition, tables);
                Observation reading = new Observation(
                        source.topicPrefix(),
                        table.contract().heading().physicalName(),
                        Origin.REPAIR,
                        point.readMicros(),
                        point.surely());
                int rate = source.reconciling().rowsPerSecond();
                long started = System.nanoTime();
                report.reset(table, RunReport.Count.SOURCE_ROWS);
                try (PageWorker worker = new PageWorker()) {
                    snapshot.scan(table.contract(), rate == 0 ? PAGE : Math.min(PAGE, rate), rows -> {
                        worker.start(() -> {
                            List<StagingTable.SourceRow> kept = admit(table, reading, rows);
                            stage.add(kept);
                            report.add(table, RunReport.Count.SOURCE_ROWS, kept.size() - rows.size());
                        });
                        report.add(table, RunReport.Count.SOURCE_ROWS, rows.size());
                        report.advance(rows.size());
                        throttle.pause(
                                rate == 0
                                        ? Duration.ZERO
                                        : Duration.ofSeconds(report.get(table, RunReport.Count.SOURCE_ROWS))
                                                .dividedBy(rate)
                                                .minusNanos(System.nanoTime() - started));
                    });
                }
                staged.accept(stage);
            }
            return point;
        }
    }

    /** The rows as the store would take them: without what is erased, and without those that retention drops. */
    private List<StagingTable.SourceRow> admit(
            StoredTable table, Observation reading, List<Map<String, @Nullable String>> rows) {
        List<Validation> verdicts = rows.stream()
                .map(row -> parts.writer().preview(table, source, reading.decoded(row)))
                .toList();
        Function<Validation, @Nullable Change> read = verdict -> verdict instanceof Validation.Admitted admitted
                ? admitted.change()
                : ((Validation.Rejected) verdict).readable();
        ErasureFilter erasures = store.await(ErasureFilter.load(store, table));
        store.await(erasures.read(
                verdicts.stream().map(read).filter(Objects::nonNull).toList()));
        List<StagingTable.SourceRow> kept = new ArrayList<>(rows.size());
        for (int i = 0; i < rows.size(); i++) {
            Change change = read.apply(verdicts.get(i));
            Change rest = change == null ? null : erasures.erase(change);
            RowImage image = rest == null ? null : RowImage.of(table.contract(), rest);
            if (rest != null && image != null && (rest.isErasedWhole() || erasures.hasExpired(image))) {
                continue;
            }
            kept.add(
                    rest != null && verdicts.get(i) instanceof Validation.Admitted admitted
                            ? new StagingTable.SourceRow(rest.key(), admitted.contract(), rest.values(), image, null)
                            : refuse(table, reading, rows.get(i), verdicts.get(i)));
        }
        return kept;
    }

    private StagingTable.SourceRow refuse(
            StoredTable table, Observation reading, Map<String, @Nullable String> row, Validation verdict) {
        Validation.Rejected rejected = (Validation.Rejected) verdict;
        if (rejected.readable() == null || rejected.cause() == QuarantineCause.COLUMN_GONE) {
            throw new RunFailure("The source's " + table.name() + " does not fit its contract: " + rejected.detail()
                    + ". See 'stichtag contract diff'.");
        }
        Map<String, InputRecord> kept = refused.computeIfAbsent(table, none -> new ConcurrentHashMap<>());
        if (kept.size() < MAX_REFUSED_KEPT) {
            kept.put(rejected.readable().key(), reading.present(row));
        }
        return new StagingTable.SourceRow(rejected.readable().key(), null, null, null, rejected.detail());
    }

    /** A row that breaks its contract, and whose change never came, must still cast doubt on its entity. */
    void quarantineRefused(StoredTable table) {
        Map<String, InputRecord> byKey = refused.remove(table);
        if (byKey != null) {
            byKey.keySet()
                    .removeAll(new HistoryReader(store, table, KnownAt.newest(store)).quarantined(byKey.keySet()));
            parts.writer().observe(List.copyOf(byKey.values()), ChangeWriter.NOTHING_MORE);
        }
    }
}
