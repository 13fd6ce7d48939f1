package dev.stichtag.pod;

import static java.util.Objects.requireNonNull;

import dev.stichtag.change.Fields;
import dev.stichtag.change.Micros;
import dev.stichtag.change.Words;
import dev.stichtag.client.Answer;
import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Definitions;
import dev.stichtag.history.Doubts;
import dev.stichtag.history.QuarantineReader;
import dev.stichtag.history.StoredCatalog;
import dev.stichtag.history.StoredTable;
import dev.stichtag.poll.Pollers;
import dev.stichtag.project.Project;
import dev.stichtag.project.Source;
import dev.stichtag.reconcile.Reconciler;
import dev.stichtag.store.Bulk;
import dev.stichtag.store.Known;
import dev.stichtag.store.Store;
import dev.stichtag.watermark.Offsets;
import dev.stichtag.watermark.Watermarks;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** The state of every source and table, for people and as gauges. Not for the event loop. */
public final class Status {
    private static final List<String> RECONCILED = List.of(
            "success.seconds", "due.seconds", "failed", "row.differences", "feature.differences", "derived.faults");

    private final Store store;
    private final Project project;
    private final StoredCatalog catalog;
    private final Definitions definitions;
    private final Watermarks watermarks;
    private final Offsets offsets;
    private final Pollers pollers;
    private final Reconciler reconciler;
    private final Map<List<String>, Double> reconciled = new ConcurrentHashMap<>();
    private final MeterRegistry meters;
    private final List<Meter> gauges = new ArrayList<>();
    private volatile Map<String, TableState> gauged = Map.of();
    private volatile double gaps;
    private volatile double waitingWithoutTable;
    private volatile double refreshedSeconds;

    private record TableState(
            @Nullable Long watermarkMicros,
            @Nullable String breakDetail,
            long quarantined,
            Map<String, Long> byCause,
            List<String> undeclared) {}

    Status(
            Store store,
            Project project,
            StoredCatalog catalog,
            Definitions definitions,
            Watermarks watermarks,
            Offsets offsets,
            Pollers pollers,
            Reconciler reconciler,
            MeterRegistry meters) {
        this.store = store;
        this.project = project;
        this.catalog = catalog;
        this.definitions = definitions;
        this.watermarks = watermarks;
        this.offsets = offsets;
        this.pollers = pollers;
        this.reconciler = reconciler;
        this.meters = meters;
        for (String table : catalog.tables().keySet()) {
            gauge(
                    "stichtag.watermark.seconds",
                    table,
                    state -> state.watermarkMicros == null ? 0 : state.watermarkMicros / 1e6);
            gauge("stichtag.contract.broken", table, state -> state.breakDetail == null ? 0 : 1);
            gauge("stichtag.quarantine.waiting", table, TableState::quarantined);
            gauge("stichtag.contract.undeclared.columns", table, state -> state.undeclared.size());
        }
        gauges.add(Gauge.builder("stichtag.quarantine.waiting", () -> waitingWithoutTable)
                .tag("table", "")
                .register(meters));
        for (Source source : reconciler.sources()) {
            RECONCILED.forEach(name -> gauges.add(Gauge.builder(
                            "stichtag.reconciliation." + name,
                            () -> reconciled.getOrDefault(List.of(source.name(), name), Double.NaN))
                    .tag("source", source.name())
                    .register(meters)));
        }
        gauges.add(Gauge.builder("stichtag.kafka.gaps", () -> gaps).register(meters));
        gauges.add(Gauge.builder("stichtag.status.refreshed.seconds", () -> refreshedSeconds)
                .register(meters));
    }

    private void gauge(String name, String table, ToDoubleFunction<TableState> value) {
        gauges.add(Gauge.builder(name, () -> {
                    TableState state = gauged.get(table);
                    return state == null ? Double.NaN : value.applyAsDouble(state);
                })
                .tag("table", table)
                .register(meters));
    }

    void refreshGauges() {
        List<QuarantineReader.Count> counts = new QuarantineReader(store).counts();
        gauged = tables(counts);
        waitingWithoutTable = counts.stream()
                .filter(count -> count.table() == null)
                .mapToLong(QuarantineReader.Count::waiting)
                .sum();
        gaps = offsets.gaps().size();
        for (Source source : reconciler.sources()) {
            Answer last = new Answer(reconciler.runs().last(catalog.sourceId(source.name()), false));
            Answer success = new Answer(reconciler.runs().last(catalog.sourceId(source.name()), true));
            Instant due = reconciler.due(source);
            for (String name : RECONCILED) {
                double value = switch (name) {
                    case "success.seconds" ->
                        success.isNull()
                                ? 0
                                : Instant.parse(success.get("ended").text()).getEpochSecond();
                    case "due.seconds" -> due == null ? Double.NaN : due.getEpochSecond();
                    case "failed" -> last.isNull() || last.get("state").text().equals("succeeded") ? 0 : 1;
                    default ->
                        last.isNull() ? 0 : last.get(name.replace('.', '_')).number();
                };
                reconciled.put(List.of(source.name(), name), value);
            }
        }
        // While the store is down, the others keep their last values, and only this one tells.
        refreshedSeconds = Instant.now().getEpochSecond();
    }

    void removeGauges() {
        gauges.forEach(meters::remove);
    }

    public Fields toJson() {
        List<QuarantineReader.Count> counts = new QuarantineReader(store).counts();
        Map<String, TableState> tables = tables(counts);
        List<Fields> sources = new ArrayList<>();
        for (Source source : project.sources().values()) {
            Watermarks.State state = watermarks.state(source);
            List<Fields> losses = Caveat.toJson(
                    source.polling() == null
                            ? List.of()
                            : List.of(
                                    Caveat.lossy(source.name(), source.polling().loss())));
            sources.add(Fields.of("source", source.name())
                    .and(state.toJson())
                    .and("caveats", losses)
                    .and("reconciliation", reconciler.runs().last(catalog.sourceId(source.name()), false))
                    .and("polling", source.polling() == null ? null : pollers.status(source))
                    .and(
                            "tables",
                            catalog.tablesOf(source.name()).stream()
                                    .map(table -> table(table, requireNonNull(tables.get(table.name())), state)
                                            .and("caveats", losses))
                                    .toList()));
        }
        Definition serving = definitions.servingOrNull();
        return Fields.of("batch", Known.newest(store))
                .and("sources", sources)
                .and("views", serving == null ? List.of() : serving.views().keySet())
                .and("building", definitions.isBuilding())
                .and(
                        "quarantined",
                        counts.stream()
                                .mapToLong(QuarantineReader.Count::waiting)
                                .sum())
                .and("kafka_gaps", offsets.gaps());
    }

    private static Fields table(StoredTable table, TableState state, Watermarks.State source) {
        return Fields.of("table", table.name())
                .and("contract_version", table.contract().version().toString())
                .and("broken", state.breakDetail != null)
                .and("watermark", Micros.textOrNull(state.watermarkMicros))
                .and(
                        "holding",
                        state.breakDetail == null ? source.holding() : "its contract is broken: " + state.breakDetail)
                .and("quarantined", state.byCause)
                .and("undeclared_columns", state.undeclared);
    }

    private Map<String, TableState> tables(List<QuarantineReader.Count> counts) {
        Map<String, TableState> states = new HashMap<>();
        for (Row row : new Bulk<>(List.copyOf(catalog.tables().values()), Doubts.BROKEN)
                .text("name", StoredTable::name)
                .integer("id", StoredTable::id)
                .integer("source_id", StoredTable::sourceId)
                .integer("contract_id", table -> table.contractId(table.contract()))
                .run(store, """
                        SELECT r.name, (SELECT %s FROM watermark w WHERE w.source_id = r.source_id ORDER BY number DESC LIMIT 1),
                               (SELECT detail FROM quarantine WHERE id = (
                                   SELECT quarantine_id FROM doubt WHERE scope = -r.id AND entity = $1 AND closed_by = 0 ORDER BY event_us LIMIT 1)),
                               ARRAY(SELECT column_name FROM drift d WHERE d.contract_id = r.contract_id ORDER BY 1 LIMIT 100)
                        FROM <rows>""".formatted(Watermarks.ofTable("w", "r.id")))) {
            Map<String, Long> byCause = new TreeMap<>();
            counts.stream()
                    .filter(count -> row.getString(0).equals(count.table()))
                    .forEach(count -> byCause.put(Words.of(count.cause()), count.waiting()));
            states.put(
                    row.getString(0),
                    new TableState(
                            row.getLong(1),
                            row.getString(2),
                            byCause.values().stream().mapToLong(Long::longValue).sum(),
                            byCause,
                            List.of(row.getArrayOfStrings(3))));
        }
        return states;
    }
}
