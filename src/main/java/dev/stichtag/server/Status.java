package dev.stichtag.server;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Definitions;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.history.quarantine.QuarantineReader;
import dev.stichtag.history.watermark.StoredOffsets;
import dev.stichtag.history.watermark.Watermarks;
import dev.stichtag.ingest.capture.CaptureStatus;
import dev.stichtag.ingest.capture.CapturedSource;
import dev.stichtag.ingest.poll.PollStatus;
import dev.stichtag.ingest.poll.Pollers;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.reconcile.Reconciler;
import dev.stichtag.reconcile.Reconciliation;
import dev.stichtag.reconcile.Runs;
import dev.stichtag.store.KnownAt;
import dev.stichtag.store.StoreReader;
import dev.stichtag.value.Micros;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The state of every source and table, as {@code /v1/status} gives it. Not for the event loop. */
public record Status(
        StoreReader store,
        Project project,
        StoredCatalog catalog,
        Definitions definitions,
        Watermarks watermarks,
        StoredOffsets offsets,
        Pollers pollers,
        Map<String, CapturedSource> captures,
        Reconciler reconciler) {

    public record StoreStatus(
            long batch,
            Instant now,
            List<SourceStatus> sources,
            Set<String> views,
            boolean building,
            long quarantined,
            List<StoredOffsets.KafkaGap> kafkaGaps) {}

    /** @param reconciliation the last real run that has ended */
    public record SourceStatus(
            String source,
            @JsonUnwrapped Watermarks.State state,
            List<Caveat> caveats,
            @Nullable Reconciliation reconciliation,
            @Nullable Reconciliation dryRun,
            @Nullable PollStatus polling,
            @Nullable CaptureStatus capture,
            List<TableStatus> tables) {}

    /** @param quarantined by cause */
    public record TableStatus(
            String table,
            String contractVersion,
            boolean broken,
            @Nullable Instant watermark,
            @Nullable String holding,
            Map<String, Long> quarantined,
            List<String> undeclaredColumns,
            List<Caveat> caveats) {}

    public StoreStatus read() {
        List<QuarantineReader.Count> counts = new QuarantineReader(store).counts();
        Map<String, TableState> tables = TableState.ofAll(store, catalog, counts);
        List<SourceStatus> sources = new ArrayList<>();
        for (Source source : project.sources().values()) {
            Watermarks.State state = watermarks.state(source);
            List<Caveat> losses = source.polling() == null
                    ? List.of()
                    : List.of(Caveat.lossy(source.name(), source.polling().loss()));
            sources.add(new SourceStatus(
                    source.name(),
                    state,
                    losses,
                    reconciler.runs().last(catalog.sourceId(source.name()), Runs.Kind.REAL),
                    reconciler.runs().last(catalog.sourceId(source.name()), Runs.Kind.DRY),
                    source.polling() == null ? null : pollers.status(source),
                    source.captured()
                            ? requireNonNull(captures.get(source.name())).status()
                            : null,
                    catalog.tablesOf(source.name()).stream()
                            .map(table -> table(table, requireNonNull(tables.get(table.name())), state, losses))
                            .toList()));
        }
        Definition serving = definitions.servingOrNull();
        return new StoreStatus(
                KnownAt.newest(store),
                Micros.instant(store.clockMicros()),
                sources,
                serving == null ? Set.of() : serving.views().keySet(),
                definitions.isBuilding(),
                counts.stream().mapToLong(QuarantineReader.Count::waiting).sum(),
                offsets.gaps());
    }

    private static TableStatus table(
            StoredTable table, TableState state, Watermarks.State source, List<Caveat> losses) {
        return new TableStatus(
                table.name(),
                table.contract().version().toString(),
                state.breakDetail() != null,
                Micros.instantOrNull(state.watermarkMicros()),
                state.breakDetail() == null ? source.holding() : "its contract is broken: " + state.breakDetail(),
                state.waitingByCause(),
                state.undeclared(),
                losses);
    }
}
