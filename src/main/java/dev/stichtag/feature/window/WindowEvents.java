package dev.stichtag.feature.window;

import static java.util.Objects.requireNonNull;

import dev.stichtag.feature.Caveat;
import dev.stichtag.feature.Coverage;
import dev.stichtag.feature.Definition;
import dev.stichtag.feature.Definitions;
import dev.stichtag.feature.ReadSnapshots;
import dev.stichtag.feature.engine.Dependencies;
import dev.stichtag.feature.engine.EntitySpellings;
import dev.stichtag.feature.engine.Evaluator;
import dev.stichtag.feature.engine.ServedView;
import dev.stichtag.feature.engine.TypedFeature;
import dev.stichtag.history.Provenance;
import dev.stichtag.history.TableChange;
import dev.stichtag.store.Batch;
import dev.stichtag.store.outbox.Outbox;
import dev.stichtag.store.outbox.OutboxEvent;
import dev.stichtag.value.Fields;
import dev.stichtag.value.Micros;
import dev.stichtag.value.Words;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The events of closed and revised windows. They are written with the entries, under the lock of their series. */
record WindowEvents(Definitions definitions, ReadSnapshots snapshots, Evaluator evaluator) {

    /** Features that differ in their names alone share their entries. Each that is in force gets its own events. */
    void write(Batch batch, WindowSeries recorded, List<WindowEntry> entries) {
        List<WindowEntry> revisions = entries.stream()
                .filter(entry -> recorded.revises() || entry.number() == 1)
                .toList();
        if (revisions.isEmpty()) {
            return;
        }
        Definition definition = definitions.serving();
        for (ServedView view : definition.views().values()) {
            for (TypedFeature feature : view.features()) {
                if (feature.fingerprint().equals(recorded.feature().fingerprint())
                        && definition.redaction().allows(view, feature)) {
                    Outbox.write(batch, events(batch, definition, view, feature, revisions));
                }
            }
        }
    }

    private List<OutboxEvent> events(
            Batch batch, Definition definition, ServedView view, TypedFeature feature, List<WindowEntry> entries) {
        Map<TableChange, Provenance> origins = TableChange.describe(
                batch, entries.stream().flatMap(WindowEvents::listedCauses).toList());
        List<Map<Long, Coverage>> coverages = view.plan(feature).tables().stream()
                .map(table -> snapshots.coverages(
                        definition,
                        table,
                        entries.stream().map(WindowEntry::known).distinct().toList()))
                .toList();
        List<WindowCaveats.Found> found = new WindowCaveats(evaluator, new WindowSeries(view, feature))
                .of(entries.stream().map(WindowEvents::asked).toList());
        UnaryOperator<String> spelled = EntitySpellings.of(
                batch,
                view,
                entries.stream().map(entry -> entry.window().entity()).toList());

        List<OutboxEvent> events = new ArrayList<>();
        for (int i = 0; i < entries.size(); i++) {
            WindowEntry entry = entries.get(i);
            List<Caveat> caveats = new ArrayList<>();
            for (Map<Long, Coverage> byNumber : coverages) {
                Coverage coverage = requireNonNull(byNumber.get(entry.known()));
                caveats.addAll(coverage.caveats(entry.visibleMicros(), entry.visibleMicros()));
                caveats.addAll(coverage.reconstructed(
                        entry.visibleMicros(), entry.window().startMicros()));
            }
            caveats.addAll(found.get(i).marks());
            if (found.get(i).readsUnknownValue()) {
                caveats.add(WindowCaveats.UNKNOWN_VALUE);
            }
            caveats.addAll(new Dependencies(view, List.of(feature)).inexactComparisons());
            String entity = spelled.apply(entry.window().entity());
            Fields members = members(view, entity, feature, entry).and("caveats", Caveat.distinct(caveats));
            if (entry.number() > 1) {
                members.and(
                                "causes",
                                listedCauses(entry)
                                        .map(origins::get)
                                        .filter(Objects::nonNull)
                                        .toList())
                        .and("cause_count", entry.causes().size());
            }
            events.add(OutboxEvent.of(
                    entry.number() == 1 ? OutboxEvent.Type.WINDOW_CLOSED : OutboxEvent.Type.WINDOW_REVISED,
                    OutboxEvent.key(view.name(), entity),
                    Arrays.asList(
                            feature.name(),
                            feature.fingerprint(),
                            entry.window().startMicros(),
                            entry.number(),
                            entry.value()),
                    members));
        }
        return events;
    }

    private static WindowCaveats.Asked asked(WindowEntry entry) {
        ClosedWindow window = entry.window();
        return new WindowCaveats.Asked(
                window.entity(), window.startMicros(), window.endMicros(), entry.known(), entry.visibleMicros());
    }

    private static Stream<TableChange> listedCauses(WindowEntry entry) {
        return entry.causes().stream().limit(OutboxEvent.LISTED_CAUSES);
    }

    private static Fields members(ServedView view, String entity, TypedFeature feature, WindowEntry entry) {
        Fields members = Fields.of("view", view.name())
                .and("entity", entity)
                .and("feature", feature.name())
                .and("start", Micros.text(entry.window().startMicros()))
                .and("end", Micros.text(entry.window().endMicros()))
                .and("revision", entry.number())
                .and("as_of", Micros.text(entry.visibleMicros()))
                .and("batch", entry.known());
        Object value = feature.toJson(entry.value());
        if (entry.failure() == null && OutboxEvent.fits(value, 1)) {
            return members.and("value", value);
        }
        return members.and(
                "missing",
                Words.of(entry.failure() == null ? OutboxEvent.Missing.TOO_LARGE : OutboxEvent.Missing.FAILED));
    }
}
